"""From a file or a DataFrame to a `Grid` of cells. Nothing here loads JAX."""
