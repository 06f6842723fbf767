"""The undirected baselines, which ignore time."""
