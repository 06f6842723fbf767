"""Extending a prior: what a known edge looks like in these data, learnt by folds of genes."""
