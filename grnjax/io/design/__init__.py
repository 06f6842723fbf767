"""From tables, and what is said of their samples, to one `Expression`. Nothing here loads JAX."""
