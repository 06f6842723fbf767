"""Training a model's parameters on the data, for a given set of edges."""

WARNING = "The fitted model "
"""How each of a fit's warnings begins."""
