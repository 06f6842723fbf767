"""Training a model's parameters on the data, for a given set of edges."""
