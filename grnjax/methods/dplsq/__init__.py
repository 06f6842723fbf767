"""Network completion by dynamic programming and least squares."""

from grnjax.methods.dplsq.method import DPLSQ as DPLSQ
