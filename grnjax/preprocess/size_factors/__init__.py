"""Library sizes.

`counts` takes them out of values that are known to be counts, as they are read. `shifts` tests any
table for what is left, and finds nothing unless the evidence is clear.
"""
