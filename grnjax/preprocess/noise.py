"""What a gene does without regulators: a grid of decay rates and kinds of noise.

Given a grid point, a gene is Gaussian with a covariance that all genes share up to a factor. That
is what lets one set of tables serve every target. Series are linked only by a few patterns, so the
cost grows linearly with their number.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.preprocess.gaps import Square
from grnjax.preprocess.points import Points
from grnjax.solvers.block_diagonal import BlockDiagonal

DECAYS = 6
FASTEST, SLOWEST = 2.5, 0.083  # per short step, and per mean step
OFFSET_VARIANCE, START_VARIANCE = 1e6, 100.0


class Noise(NamedTuple):
    """Variances of transcription that no cause explains, relative to the measurement variance.

    Memories are in samples rather than in time, since people sample densely where things move fast.

    Attributes:
        bursts: white in time.
        drift: smooth over three samples.
        trend: smooth over a quarter of the series.
        departure: a smooth course away from the start, as large as most genes' is by then.
        common: the same in every series, such as the misfit that replicate cultures share.
    """

    bursts: float = 0.0
    drift: float = 0.0
    trend: float = 0.0
    departure: float = 0.0
    common: float = 0.0


class Law(NamedTuple):
    """A gene's distribution at one grid point, for a measurement variance of 1.

    Attributes:
        gain: the shift of the set point that a unit of weight causes.
        response: the levels that a unit of weight on a column causes.
        volume: half the log determinant of the covariance, without its free offsets.
    """

    gain: float
    response: BlockDiagonal
    precision: BlockDiagonal
    volume: float


@dataclass(frozen=True, eq=False)
class Grid:
    """Each decay rate with each kind of noise.

    Attributes:
        offsets: patterns whose size is free for each gene: the basal level, and batches.
        alike: whether all series start from one state.
        unrest: how far a typical gene is from its start, in measurement deviations.
    """

    points: Points
    offsets: Float[np.ndarray, "point offset"]
    alike: bool
    noises: tuple[Noise, ...]
    decay_count: int = DECAYS
    unrest: Float[np.ndarray, " point"] | float = 0.0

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

    def _baseline(
        self, decay: float, replicates: Float[np.ndarray, " point"]
    ) -> tuple[list[Square], Float[np.ndarray, "point pattern"]]:
        """The covariance from measuring, offsets and starts, as blocks and a low-rank factor."""
        points = self.points
        start = np.sqrt(START_VARIANCE) * np.exp(-decay * points.times) * points.timed
        blocks = [
            np.diag(1 / replicates[run])
            + np.outer(start[run], start[run]) * together * (not self.alike)
            for run, together in points.blocks
        ]
        return blocks, np.c_[np.sqrt(OFFSET_VARIANCE) * self.offsets, start]

    def unexplained(self, decay: float) -> BlockDiagonal:
        """The map from levels to what the offsets and starts leave of them."""
        return BlockDiagonal.inverse(*self._baseline(decay, np.ones(len(self.points))))[0]

    def laws(self) -> Iterator[Law]:
        points = self.points
        clock = np.searchsorted(np.unique(points.times), points.times)
        common = points.timed[:, None] * _bumps(
            clock * points.rank.max() / max(clock.max(), 1) / 1.5
        )
        quarters = 4 * points.rank / np.bincount(points.series)[points.series]
        unrest = np.broadcast_to(self.unrest, len(points))
        free_volume = self.offsets.shape[1] * np.log(OFFSET_VARIANCE) / 2
        for decay, gain in zip(self.decays, self.gains, strict=True):
            response, within = points.relaxation(decay, gain), []
            baselines, across = self._baseline(decay, points.replicates)
            for (run, together), block in zip(points.blocks, response.blocks, strict=True):
                apart = np.abs(points.times[run, None] - points.times[run])
                drives = smooth(points.rank[run] / 3), smooth(quarters[run])
                bursts = np.exp(-decay * apart) / -np.expm1(-2 * decay)
                departure = smooth(quarters[run] / 1.5) * np.outer(unrest[run], unrest[run])
                parts = bursts, *(block @ drive @ block.T for drive in drives), departure
                within.append(np.stack(parts, 2) * together[..., None])
            for noise in self.noises:
                shared = [np.sqrt(noise.common) * (response @ common)] if noise.common else []
                blocks = [a + parts @ noise[:4] for a, parts in zip(baselines, within, strict=True)]
                precision, volume = BlockDiagonal.inverse(blocks, np.hstack([across, *shared]))
                yield Law(gain, response, precision, volume - free_volume)


def smooth(places: Float[np.ndarray, " point"]) -> Square:
    return np.exp(-0.5 * (places[:, None] - places) ** 2)


def _bumps(places: Float[np.ndarray, " point"]) -> Float[np.ndarray, "point bump"]:
    """A factor of `smooth(places)`, whose rank does not grow with the number of points."""
    bumps = np.exp(-((places[:, None] - np.arange(-1.5, places.max() + 2, 0.75)) ** 2))
    return bumps / np.linalg.norm(bumps, axis=1, keepdims=True) * (bumps > 1e-9)
