"""Simulated data with a known network."""
