"""The verbs: they turn paths, tables and gene names into values, and call the other rooms."""
