"""From the user's files to values. Nothing here loads JAX.

A file becomes a `Grid` of cells (`sources`), a grid becomes a `Table` with a row per sample
(`dispatch`, `layout`, `tidy`), what is said of the samples becomes a design (`design`), table and
design become an `Expression` (`assembly`), and several become one (`joining`).
Each step appends what it changed to a list of notes.
"""
