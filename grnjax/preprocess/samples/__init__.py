"""Samples that must not count: copies, empty ones and wild ones. `screening.py` runs the rest."""
