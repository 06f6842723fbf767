"""Missing values of Gaussian genes that share one covariance."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.solvers.block_diagonal import BlockDiagonal

Square = Float[np.ndarray, "point point"]


class Marginal(NamedTuple):
    """Genes under one Gaussian law, with their gaps integrated out.

    Attributes:
        filled: the levels, with each gap at its expected value.
        weighted: the precision times those.
    """

    filled: Float[np.ndarray, "point gene"]
    weighted: Float[np.ndarray, "point gene"]
    squares: Float[np.ndarray, " gene"]
    volume: Float[np.ndarray, " gene"]


class Gaps:
    """The genes that lack points, grouped by how many, so that each group is one batched solve."""

    def __init__(self, missing: Bool[np.ndarray, "point gene"]) -> None:
        counts = missing.sum(0)
        self.count, self.groups = len(counts), []
        for count in np.unique(counts[counts > 0]):
            genes = np.flatnonzero(counts == count)
            self.groups.append((genes, np.nonzero(missing.T[genes])[1].reshape(-1, count)))

    def integrate(
        self,
        precision: Square | BlockDiagonal,
        volume: float,
        levels: Float[np.ndarray, "point gene"],
    ) -> Marginal:
        """`volume` is half the log determinant of the covariance. A gap may hold any number."""
        weighted, volumes = precision @ levels, np.full(levels.shape[1], volume)
        if self.groups:
            levels = levels.copy()
            for genes, rows in self.groups:
                block = precision[rows[:, :, None], rows[:, None, :]]
                excess = np.linalg.solve(block, weighted[rows, genes[:, None]][..., None])
                levels[rows, genes[:, None]] -= excess[..., 0]
                volumes[genes] += np.linalg.slogdet(block)[1] / 2
            weighted = precision @ levels
        return Marginal(levels, weighted, np.einsum("pg,pg->g", weighted, levels), volumes)

    def variances(
        self, precision: Square, sums: Float[np.ndarray, "sum point"]
    ) -> Float[np.ndarray, "sum gene"]:
        """What the gaps add to the variance of weighted sums of the filled levels."""
        variances = np.zeros((len(sums), self.count))
        for genes, rows in self.groups:
            weights = sums.T[rows]
            block = precision[rows[:, :, None], rows[:, None, :]]
            variances[:, genes] = (weights * np.linalg.solve(block, weights)).sum(1).T
        return variances
