"""What the methods that fit an S-system share.

    dX_i/dt = α_i Π_j X_j^g_ij − β_i Π_j X_j^h_ij

A gene's equation is a `[term, 1 + regulator]` array: production then degradation, each the log of
its rate followed by its kinetic orders. An order that is present is a *leaf*.
"""
