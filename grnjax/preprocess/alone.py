"""Each gene on its own, without a network. Transforms and nuisances are judged by this model."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.preprocess.gaps import Gaps
from grnjax.preprocess.noise import Grid, Law, Noise
from grnjax.preprocess.points import Points

Samples = Float[np.ndarray, "sample gene"]

NOISES = (Noise(0.1), Noise(3), Noise(drift=4))
DECAYS = 4


class Pooled(NamedTuple):
    """Replicates as their means and their deviations from those.

    Attributes:
        freedom: the number of values, less the free offsets.
    """

    means: Float[np.ndarray, "point gene"]
    missing: Bool[np.ndarray, "point gene"]
    deviations: Samples
    freedom: Float[np.ndarray, " gene"]

    @classmethod
    def of(cls, grid: Grid, levels: Samples) -> "Pooled":
        points, means = grid.points, grid.points.mean(levels)
        values = np.bincount(points.visits[0]) @ np.isfinite(levels)
        freedom = np.maximum(values - grid.offsets.shape[1], 1.0)
        return cls(np.nan_to_num(means), np.isnan(means), points.deviations(levels), freedom)

    @property
    def scatter(self) -> Float[np.ndarray, " gene"]:
        return np.einsum("sg,sg->g", self.deviations, self.deviations)


class Lone(NamedTuple):
    """Each gene at its best grid point.

    Attributes:
        variance: that of a measurement.
        weighted: the precision times the means. It is the estimated measurement error of a point,
            times its number of replicates.
        filled: the means, with each gap at its expected value.
    """

    evidence: Float[np.ndarray, " gene"]
    variance: Float[np.ndarray, " gene"]
    weighted: Float[np.ndarray, "point gene"]
    filled: Float[np.ndarray, "point gene"]


class Alone:
    def __init__(
        self, points: Points, offsets: Float[np.ndarray, "point offset"], *, alike: bool
    ) -> None:
        self.grid = Grid(points, offsets, alike, NOISES, DECAYS)

    @cached_property
    def laws(self) -> list[Law]:
        return list(self.grid.laws())

    def fit(self, levels: Samples) -> Lone:
        pooled = Pooled.of(self.grid, levels)
        gaps, scatter, genes = Gaps(pooled.missing), pooled.scatter, levels.shape[1]
        blanks = np.zeros(genes), np.zeros_like(pooled.means), np.zeros_like(pooled.means)
        lone = Lone(np.full(genes, -np.inf), *blanks)
        for law in self.laws:
            fit = gaps.integrate(law.precision, law.volume, pooled.means)
            variance = np.maximum((fit.squares + scatter) / pooled.freedom, 1e-12)
            evidence = -fit.volume - pooled.freedom / 2 * np.log(variance)
            better = evidence > lone.evidence
            found = evidence, variance, fit.weighted, fit.filled
            for kept, new in zip(lone, found, strict=True):
                np.copyto(kept, new, where=better)
        return lone
