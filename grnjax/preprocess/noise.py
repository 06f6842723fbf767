"""What a gene does without regulators: a grid of decay rates and kinds of noise.

Given a grid point, a gene is Gaussian with a covariance that all genes share up to a factor. That
is what lets one set of tables serve every target.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.preprocess.gaps import Square
from grnjax.preprocess.points import Points
from grnjax.solvers.factorisations import invert_lower


class Noise(NamedTuple):
    """Variances of what no cause explains, relative to the measurement variance.

    Attributes:
        bursts: transcription that is white in time.
        drift: transcription that is smooth in time.
        common: the same in every series, such as the misfit that replicate cultures share.
        transient: the gene's own response to a treatment, largest where most genes have moved.
        start: its own initial value in each series, even where the other genes start alike.
        background: a course like those of the other genes, whatever makes them resemble each other.
    """

    bursts: float = 0.0
    drift: float = 0.0
    common: float = 0.0
    transient: float = 0.0
    start: float = 0.0
    background: float = 0.0


NOISES = (
    Noise(0.02, start=100),
    Noise(0.2),
    Noise(1.5),
    Noise(drift=0.3),
    Noise(drift=2),
    Noise(drift=12, start=100),
    Noise(0.2, common=2),
    Noise(1.5, common=20),
    Noise(0.1, transient=3),
    Noise(0.1, transient=20),
)
BACKGROUND_NOISES = (Noise(0.2, background=3), Noise(0.2, background=30))
DECAYS = 6
FASTEST, SLOWEST = 2.5, 0.083  # per short step, and per mean step
# In sampling points rather than in time, since people sample densely where things move fast.
LONG_MEMORY, SHORT_MEMORY = 3.0, 1.5
OFFSET_VARIANCE, START_VARIANCE = 1e6, 100.0


class Law(NamedTuple):
    """A gene's distribution at one grid point, for a measurement variance of 1.

    Attributes:
        gain: the shift of the set point that a unit of weight causes.
        response: the levels that a unit of weight on a column causes.
        volume: half the log determinant of the covariance, without its free offsets.
        own: the multiple of each gene's outer product that the background adds to the covariance.
    """

    gain: float
    response: Square
    precision: Square
    volume: float
    own: float


@dataclass(frozen=True, eq=False)
class Grid:
    """Each decay rate with each kind of noise.

    Attributes:
        offsets: patterns whose size is free for each gene: the basal level, and batches.
        alike: whether all series start from one state.
        unrest: the size of a `Noise.transient` at each point.
        background: the genes that a `Noise.background` resembles.
    """

    points: Points
    offsets: Float[np.ndarray, "point offset"]
    alike: bool
    unrest: Float[np.ndarray, " point"]
    background: Float[np.ndarray, "point gene"]
    noises: tuple[Noise, ...]
    decay_count: int = DECAYS

    @cached_property
    def decays(self) -> Float[np.ndarray, " decay"]:
        steps = self.points.intervals[~self.points.first]
        if not len(steps):
            return np.ones(1)
        fastest, slowest = FASTEST / np.quantile(steps, 0.2), SLOWEST / steps.mean()
        return np.geomspace(fastest, slowest, self.decay_count)

    @property
    def gains(self) -> Float[np.ndarray, " decay"]:
        """A weight is a change per step, which moves a slow gene's set point further."""
        return -1 / np.expm1(-self.decays)

    def __len__(self) -> int:
        return len(self.decays) * len(self.noises)

    @property
    def middle(self) -> int:
        """Where a chain starts: with little noise, so that it tries regulators first."""
        return len(self.decays) // 2 * len(self.noises) + 1

    def starts(self, decay: float) -> Float[np.ndarray, "point start"]:
        """What is left of an initial excess: one that all series share, then each one's own."""
        points = self.points
        series = np.zeros(0) if self.alike else np.unique(points.series[points.timed])
        within = np.c_[points.timed, points.series[:, None] == series]
        return np.exp(-decay * points.times)[:, None] * within

    def laws(self) -> Iterator[Law]:
        points = self.points
        apart = np.abs(points.times[:, None] - points.times)
        clock = np.searchsorted(np.unique(points.times), points.times)
        clock = clock * points.rank.max() / max(clock.max(), 1)
        drift = points.together * smooth(points.rank / LONG_MEMORY)
        common = np.outer(points.timed, points.timed) * smooth(clock / SHORT_MEMORY)
        transient = points.together * smooth(points.rank / SHORT_MEMORY)
        transient *= np.outer(self.unrest, self.unrest)
        genes = max(self.background.shape[1], 1)
        background = self.background @ self.background.T / genes
        fixed = OFFSET_VARIANCE * self.offsets @ self.offsets.T + np.diag(1 / points.replicates)
        free_volume = self.offsets.shape[1] * np.log(OFFSET_VARIANCE) / 2
        for decay, gain in zip(self.decays, self.gains, strict=True):
            response, starts = gain * points.relaxation(decay), self.starts(decay)
            baseline = fixed + START_VARIANCE * starts @ starts.T
            bursts = points.together * np.exp(-decay * apart) / -np.expm1(-2 * decay)
            driven = (response @ drive @ response.T for drive in (drift, common))
            parts = (
                bursts,
                *driven,
                transient,
                points.together * np.outer(starts[:, 0], starts[:, 0]),
                background,
            )
            for noise in self.noises:
                terms = (size * part for size, part in zip(noise, parts, strict=True) if size)
                precision, volume = _invert(sum(terms, baseline))
                yield Law(gain, response, precision, volume - free_volume, noise.background / genes)


def smooth(places: Float[np.ndarray, " point"]) -> Square:
    correlation = np.exp(-0.5 * (places[:, None] - places) ** 2)
    # Subnormal numbers would slow every product.
    return correlation * (correlation > 1e-30)


def _invert(covariance: Square) -> tuple[Square, float]:
    factor = np.linalg.cholesky(covariance)
    half = invert_lower(factor)
    return half.T @ half, float(np.log(np.diag(factor)).sum())
