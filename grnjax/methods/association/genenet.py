"""The baseline of shrunken partial correlations."""

import numpy as np
from scipy.special import betainc

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.association.samples import AbstractAssociation, standardised
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import Cost


class GeneNet(AbstractAssociation):
    """Partial correlations from a correlation matrix that is shrunk towards the identity.

    After Schäfer and Strimmer (2005). It takes all samples as independent, and its edges are
    undirected.

    Attributes:
        shrinkage: the weight of the identity. None estimates it from the data.
        threshold: call the pairs whose partial correlation is at least this large. None calls those
            that stand out from the bulk of all pairs, at a false discovery rate of 20%.
    """

    shrinkage: float | None = None
    threshold: float | None = None

    def __check_init__(self) -> None:
        for name in ("shrinkage", "threshold"):
            value = getattr(self, name)
            require(value is None or 0 <= value <= 1, f"{name} must be from 0 to 1, not {value}.")

    def cost(self, problem: Problem) -> Cost:
        genes = len(problem.involved)
        return Cost(1e-10 * genes**2 * (genes + len(problem.data.samples) + 3e3), 80 * genes**2)

    def solve(self, problem: Problem) -> Network:
        samples = self.samples(problem)
        z = standardised(samples.levels)
        count, identity = len(z), np.eye(z.shape[1])
        correlation = z.T @ z / (count - 1) * (1 - identity)
        shrinkage = self.shrinkage
        if shrinkage is None:
            signal, squares = np.sum(correlation**2), z**2
            products = np.sum(squares.sum(1) ** 2) - np.sum(squares**2)
            variance = count / (count - 1) ** 3 * (products - signal * (count - 1) ** 2 / count)
            shrinkage = min(variance / signal, 1.0) if signal else 1.0
        # Just short of the ends, the matrix has an inverse and the pairs still have an order.
        shrinkage = np.clip(shrinkage, 1e-9, 1 - 1e-6)
        precision = np.linalg.inv((1 - shrinkage) * correlation + identity)
        scale = np.sqrt(np.diag(precision))
        partial = -(precision + precision.T) / 2 / scale / scale[:, None]
        scores = np.abs(partial)
        threshold = self.threshold
        if threshold is None:
            varies = z.any(0)
            threshold = _discovery_threshold(scores[np.triu(np.outer(varies, varies), 1)], count)
        return self.undirected(problem, samples, scores, scores >= threshold, partial)


def _discovery_threshold(sizes: np.ndarray, samples: int) -> float:
    """Benjamini and Hochberg's cut, under a null law whose width is fitted to the median pair.

    Among few pairs the median may be an edge, so the law is no wider than a plain correlation's.
    """
    if not len(sizes):
        return np.inf
    sizes = np.sort(np.minimum(sizes, 1))[::-1]
    freedom = max((0.6745 / max(np.median(sizes), 1e-12)) ** 2, samples - 2)
    p_values = betainc(freedom / 2, 0.5, 1 - sizes**2)
    passed = sizes[p_values <= 0.2 * np.arange(1, len(sizes) + 1) / len(sizes)]
    return float(passed.min(initial=np.inf))
