"""What a gene does without regulators: a grid of decay rates and kinds of noise.

Given a grid point, a gene is Gaussian with a covariance that all genes share up to a factor. That
is what lets one set of tables serve every target.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy.linalg import lapack

from grnjax.methods.bayes.points import Points

Square = Float[np.ndarray, "point point"]


class Noise(NamedTuple):
    """Variances of unexplained transcription per step, relative to the measurement variance.

    Attributes:
        bursts: white in time.
        drift: smooth in time, such as a gene's own transient response to a treatment.
        common: the same in every series, such as the misfit that replicate cultures share.
    """

    bursts: float = 0.0
    drift: float = 0.0
    common: float = 0.0
    transient: float = 0.0


NOISES = (
    Noise(0.02),
    Noise(0.2),
    Noise(1.5),
    Noise(drift=0.3),
    Noise(drift=2),
    Noise(drift=12),
    Noise(0.2, common=2),
    Noise(1.5, common=20),
    Noise(0.1, transient=3),
    Noise(0.1, transient=20),
)
DECAYS = 6
FAST, SLOW = 2.5, 0.083
MEMORY, COMMON_MEMORY = 3.0, 1.5  # in sampling points, since people sample densely where it matters
FREE = 1e6  # the variance of an offset that the data alone set
START = 100.0
GAIN = 1.0
OWN_MEMORY = 1.5


class Law(NamedTuple):
    """A gene's distribution at one grid point, for a measurement variance of 1.

    Attributes:
        response: the level that a unit of weight on a column causes.
        volume: half the log determinant of the covariance, without its free offsets.
    """

    gain: float
    response: Square
    precision: Square
    volume: float


class Fit(NamedTuple):
    """Genes under one `Law`, with their gaps integrated out."""

    filled: Float[np.ndarray, "point gene"]
    weighted: Float[np.ndarray, "point gene"]
    squares: Float[np.ndarray, " gene"]
    volume: Float[np.ndarray, " gene"]


@dataclass(frozen=True, eq=False)
class Grid:
    """Attributes:
    offsets: patterns whose size is free for each gene: the basal level, and batches.
    alike: whether all series start from one state.
    """

    points: Points
    offsets: Float[np.ndarray, "point offset"]
    alike: bool
    noises: tuple[Noise, ...]
    decay_count: int = DECAYS
    unrest: Float[np.ndarray, " point"] | None = None

    @cached_property
    def decays(self) -> Float[np.ndarray, " decay"]:
        steps = self.points.intervals[~self.points.first]
        if not len(steps):
            return np.ones(1)
        return np.geomspace(FAST / np.quantile(steps, 0.2), SLOW / steps.mean(), self.decay_count)

    def __len__(self) -> int:
        return len(self.decays) * len(self.noises)

    @property
    def middle(self) -> int:
        """Where a chain starts: with little noise, so that it tries regulators first."""
        return len(self.decays) // 2 * len(self.noises) + 1

    def gains(self) -> Float[np.ndarray, " decay"]:
        """The shift of the set point that a unit of weight causes."""
        return (-np.expm1(-self.decays)) ** -GAIN

    def starts(self, decay: float) -> Float[np.ndarray, "point start"]:
        """What is left of an initial excess: one that all series share, then each one's own."""
        points = self.points
        series = np.unique(points.series[points.timed]) if not self.alike else np.zeros(0)
        within = np.c_[points.timed, points.series[:, None] == series]
        return np.exp(-decay * points.times)[:, None] * within

    def laws(self) -> Iterator[Law]:
        """Each decay rate with each kind of noise."""
        points = self.points
        apart = np.abs(points.times[:, None] - points.times)
        drift = points.together * np.exp(
            -0.5 * ((points.rank[:, None] - points.rank) / MEMORY) ** 2
        )
        clock = np.searchsorted(np.unique(points.times), points.times)
        clock = clock * points.rank.max() / max(clock.max(), 1)
        common = np.exp(-0.5 * ((clock[:, None] - clock) / COMMON_MEMORY) ** 2)
        common *= np.outer(points.timed, points.timed)
        unrest = np.zeros(len(points)) if self.unrest is None else self.unrest
        transient = (
            points.together
            * np.exp(-0.5 * ((points.rank[:, None] - points.rank) / OWN_MEMORY) ** 2)
            * np.outer(unrest, unrest)
        )
        offsets = FREE * self.offsets @ self.offsets.T
        for decay, gain in zip(self.decays, self.gains(), strict=True):
            relaxation = points.relaxation(decay)
            response = gain * relaxation
            kept = -np.expm1(-decay)
            parts = (
                points.together * np.exp(-decay * apart) / -np.expm1(-2 * decay),
                relaxation @ drift @ relaxation.T / kept**2,
                relaxation @ common @ relaxation.T / kept**2,
                transient,
            )
            starts = self.starts(decay)
            baseline = offsets + START * starts @ starts.T
            for noise in self.noises:
                covariance = baseline + np.diag(1 / points.replicates)
                for variance, part in zip(noise, parts, strict=True):
                    if variance:
                        covariance += variance * part
                precision, volume = _invert(covariance)
                volume -= self.offsets.shape[1] * np.log(FREE) / 2
                yield Law(gain, response, precision, volume)


def _invert(covariance: Square) -> tuple[Square, float]:
    factor, _ = lapack.dpotrf(covariance, lower=True)
    half, _ = lapack.dpotri(factor, lower=True)
    return half + np.tril(half, -1).T, float(np.log(np.diag(factor)).sum())


class Gaps:
    """The genes that lack points, grouped by how many, so that each group is one batched solve."""

    def __init__(self, missing: Bool[np.ndarray, "point gene"]) -> None:
        counts = missing.sum(0)
        self.groups = []
        for count in np.unique(counts[counts > 0]):
            genes = np.flatnonzero(counts == count)
            self.groups.append((genes, np.nonzero(missing.T[genes])[1].reshape(-1, count)))

    def fit(self, law: Law, levels: Float[np.ndarray, "point gene"]) -> Fit:
        """`levels` may hold any finite value in a gap."""
        weighted, volume = law.precision @ levels, np.full(levels.shape[1], law.volume)
        if self.groups:
            levels = levels.copy()
            for genes, rows in self.groups:
                block = law.precision[rows[:, :, None], rows[:, None, :]]
                excess = np.linalg.solve(block, weighted[rows, genes[:, None]][..., None])
                levels[rows, genes[:, None]] -= excess[..., 0]
                volume[genes] += np.linalg.slogdet(block)[1] / 2
            weighted = law.precision @ levels
        return Fit(levels, weighted, np.einsum("pg,pg->g", weighted, levels), volume)
