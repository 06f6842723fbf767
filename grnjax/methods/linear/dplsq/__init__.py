"""Network completion by dynamic programming and least squares."""

from grnjax.methods.linear.dplsq.method import DPLSQ as DPLSQ
