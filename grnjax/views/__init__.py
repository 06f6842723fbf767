"""Plots, summaries and the HTML report."""
