"""From the user's levels to standardised ones with roughly Gaussian noise, and back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.data.expression import Expression
from grnjax.methods.bayes.noise import Gaps, Grid, Noise
from grnjax.methods.bayes.points import Points

Samples = Float[np.ndarray, "sample gene"]

POWERS = (1.0, 0.5, 0.0)
OFFSET = 0.02
DENOISE = 0.0
PLAIN = (Noise(0.2), Noise(3), Noise(drift=3))


class Transform(NamedTuple):
    """A Box-Cox transform, after which each gene has mean 0 and variance 1."""

    power: float
    offset: Float[np.ndarray, " gene"]
    centre: Float[np.ndarray, " gene"]
    spread: Float[np.ndarray, " gene"]

    @classmethod
    def of(cls, levels: Samples, power: float) -> "Transform":
        size = np.nanmean(np.abs(levels), 0)
        offset = OFFSET * np.full(len(size), size.mean()) * (power != 1)
        bent = _bend(levels + offset, power)
        return cls(power, offset, np.nanmean(bent, 0), np.nanstd(bent, 0))

    def apply(self, levels: Samples) -> Samples:
        return (_bend(levels + self.offset, self.power) - self.centre) / self.spread

    def undo(self, standard: Samples) -> Samples:
        bent = standard * self.spread + self.centre
        if self.power == 1:
            return bent
        return (np.exp(bent) if self.power == 0 else np.maximum(bent / 2, 0) ** 2) - self.offset

    def log_slope(self, levels: Samples) -> Float[np.ndarray, " gene"]:
        """The mean log derivative of `apply`."""
        bending = 0 if self.power == 1 else np.nanmean(np.log(levels + self.offset), 0)
        return (self.power - 1) * bending - np.log(self.spread)


def _bend(levels: Samples, power: float) -> Samples:
    return levels if power == 1 else np.log(levels) if power == 0 else 2 * np.sqrt(levels)


class Pooled(NamedTuple):
    """Replicates reduced to their means, and to their scatter with its degrees of freedom."""

    means: Float[np.ndarray, "point gene"]
    missing: Bool[np.ndarray, "point gene"]
    scatter: Float[np.ndarray, " gene"]
    spare: Float[np.ndarray, " gene"]

    @classmethod
    def of(cls, points: Points, standard: Samples) -> "Pooled":
        means = points.mean(standard)
        missing, means = np.isnan(means), np.nan_to_num(means)
        scatter = np.nansum((standard - points.spread(means)) ** 2, 0)
        spare = np.maximum((points.weights > 0) @ np.isfinite(standard).astype(float) - 1, 0)
        return cls(means, missing, scatter, spare.sum(0))

    def freedom(self, grid: Grid) -> Float[np.ndarray, " gene"]:
        return np.maximum((~self.missing).sum(0) + self.spare - grid.offsets.shape[1], 1)


@dataclass(frozen=True, eq=False)
class Levels:
    """Attributes:
    varying: the genes that change at all. The other fields hold 0 for the rest.
    standard: the transformed samples.
    smooth: each gene at each point as a regulator, with its gaps filled.
    """

    transform: Transform
    varying: Bool[np.ndarray, " gene"]
    standard: Samples
    smooth: Float[np.ndarray, "point gene"]
    offsets: Float[np.ndarray, "point offset"]
    alike: bool


def standardise(data: Expression, points: Points) -> Levels:
    highest, lowest = np.fmax.reduce(data.levels), np.fmin.reduce(data.levels)
    varying = highest - lowest > 1e-9 * np.abs(highest)
    levels = data.levels[:, varying]
    offsets = np.ones((len(points), 1))
    grids = [Grid(points, offsets, alike, PLAIN) for alike in (False, True)]
    powers = POWERS if data.scale != "log" and np.nanmin(levels) >= 0 else (1.0,)
    transforms = [Transform.of(levels, power) for power in powers]
    stacked = Pooled.of(points, np.hstack([t.apply(levels) for t in transforms]))
    slopes = np.concatenate([t.log_slope(levels) for t in transforms])
    evidence = _evidence(grids[0], stacked).max(0) + stacked.freedom(grids[0]) * slopes
    transform = transforms[np.argmax(evidence.reshape(len(powers), -1).sum(1))]
    pooled = Pooled.of(points, transform.apply(levels))
    scores = [_evidence(grid, pooled) for grid in grids]
    alike = bool(scores[1].max(0).sum() > scores[0].max(0).sum())
    best, gaps = scores[alike].argmax(0), Gaps(pooled.missing)
    smooth = np.zeros((len(points), len(varying)))
    cleaned = pooled.means.copy()
    for number, law in enumerate(grids[alike].laws()):
        noise = gaps.fit(law, pooled.means).weighted / points.replicates[:, None]
        cleaned[:, best == number] -= DENOISE * noise[:, best == number]
    smooth[:, varying] = cleaned
    standard = np.zeros(data.levels.shape)
    standard[:, varying] = transform.apply(levels)
    return Levels(transform, varying, standard, smooth, offsets, alike)


def _evidence(grid: Grid, pooled: Pooled) -> Float[np.ndarray, "grid gene"]:
    gaps, freedom = Gaps(pooled.missing), pooled.freedom(grid)
    fits = (gaps.fit(law, pooled.means) for law in grid.laws())
    return np.array(
        [-f.volume - freedom / 2 * np.log(f.squares + pooled.scatter + 1e-9) for f in fits]
    )
