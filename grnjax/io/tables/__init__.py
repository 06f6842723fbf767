"""From a grid of cells to a `Table`: levels and labels with a row per sample.

Each step appends what it changed to a list of notes. Nothing here loads JAX.
"""
