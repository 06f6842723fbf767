"""The values: validated once, when they are made. Nothing here loads JAX."""
