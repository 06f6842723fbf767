"""From the user's files to values. Nothing here loads JAX.

A file becomes a `Grid` of cells (`sources`), a grid becomes a `Table` with a row per sample
(`layout`), what is said of the samples becomes a design (`design`), and table and design become an
`Expression` (`assembly`). Each step appends what it changed to a list of notes.
"""
