"""What moves measurements without moving genes: batches, library sizes and stray values."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy.linalg import null_space, orth

from grnjax.methods.bayes.alone import Alone, Samples
from grnjax.methods.bayes.points import Points

SIZE_SPREADS = np.geomspace(0.01, 2, 24)
SIZE_ROUNDS = 4
LEAST_SPREAD, LEAST_EVIDENCE, LEAST_GENES = 0.05, 10.0, 8


class Correction(NamedTuple):
    """measured = clean * scale + shift. Each is broadcast over samples and genes."""

    scale: Samples | float = 1.0
    shift: Samples | float = 0.0

    def apply(self, measured: Samples) -> Samples:
        return (measured - self.shift) / self.scale

    def undo(self, clean: Samples) -> Samples:
        return clean * self.scale + self.shift

    def then(self, effect: Samples, positive: bool) -> "Correction":
        """Also remove an effect on the scale of `logarithm`."""
        if positive:
            return self._replace(scale=self.scale * np.exp(effect))
        return self._replace(shift=self.shift + self.scale * effect)


def logarithm(levels: Samples, positive: bool) -> Samples:
    """The scale on which nuisances add."""
    return np.log(levels + 0.02 * np.nanmean(levels, 0)) if positive else levels


def quantile(levels: Samples, share: float) -> Float[np.ndarray, " gene"]:
    """Ignoring gaps. NumPy's own `nanquantile` loops over the genes."""
    place = share * np.maximum(np.isfinite(levels).sum(0) - 1, 0)
    around = np.stack([np.floor(place), np.ceil(place)]).astype(int)
    return np.take_along_axis(np.sort(levels, 0), around, 0).mean(0)


def batch_correction(
    levels: Samples, labels: tuple[str, ...], points: Points, positive: bool
) -> tuple[Correction, Float[np.ndarray, "point offset"]]:
    """Align the batches. Also give the offsets that replicates cannot measure, which stay free."""
    member = np.array(labels)[:, None] == np.unique(labels)
    if member.shape[-1] < 2:
        return Correction(), np.ones((len(points), 1))
    batches = [levels[rows] for rows in member.T]
    centres = np.array([quantile(batch, 0.5) for batch in batches])
    if positive:
        centres += 0.05 * np.array([quantile(batch, 1) for batch in batches])
        logs = np.ma.log(np.ma.masked_invalid(centres))
        correction = Correction().then(member @ (logs - logs.mean(0)).filled(0), positive)
    else:
        # Platforms differ in their range too.
        ranges = np.ma.log([_roughness(batch) for batch in batches])
        scales = np.exp((ranges - ranges.mean()).filled(0))
        correction = Correction(member @ scales[:, None], member @ np.nan_to_num(centres))
    design = points.deviations(member.astype(float))
    excess = points.deviations(logarithm(correction.apply(levels), positive))
    effects = member @ (np.linalg.pinv(design, 1e-8) @ excess)
    unmeasured = null_space(design.T @ design + 0.0, 1e-8) if design.any() else np.eye(len(batches))
    offsets = orth(points.mean(member @ unmeasured), 1e-8) * np.sqrt(len(points))
    return correction.then(effects, positive), offsets


def _roughness(batch: Samples) -> float:
    """The spread of a typical gene, or 0 if there are too few samples to tell."""
    if len(batch) < 4:
        return 0.0
    return float(np.ma.median(np.ma.masked_invalid(batch).std(0)))


def size_factors(logs: Samples, alone: Alone) -> Float[np.ndarray, " sample"] | None:
    """The log library size of each sample, or `None` if they do not clearly differ.

    A shift of all genes that is smooth in time may be biology, so each gene's own noise model
    decides how much of a shift is rough. Dividing by a median would erase it from a small panel.
    """
    points, (samples, genes) = alone.grid.points, logs.shape
    if genes < LEAST_GENES:
        return None
    averaging = points.weights / points.replicates[:, None]
    within = points.deviations(np.eye(samples))
    # A steady state may truly shift most genes, so it cannot show that sizes differ.
    telling = points.weights[points.timed].any(0) | (not points.timed.any())
    sizes = np.zeros(samples)
    for _ in range(SIZE_ROUNDS):
        cleaned = logs - sizes[:, None]
        lone = alone.fit(cleaned)
        trust = 1 / np.maximum(lone.variance, 0.2 * np.median(lone.variance))
        by_law = np.bincount(lone.best, trust, len(alone.laws))
        precision = sum(t * law.precision for t, law in zip(by_law, alone.laws, strict=True))
        precision = averaging.T @ precision @ averaging + trust.sum() * within
        pull = (
            averaging.T @ lone.weighted + points.deviations(cleaned)
        ) @ trust + precision @ sizes
        strengths, axes = np.linalg.eigh(precision[np.ix_(telling, telling)])
        total = np.maximum(strengths, 0) + SIZE_SPREADS[:, None] ** -2
        gains = (pull[telling] @ axes) ** 2 / total - np.log(total * SIZE_SPREADS[:, None] ** 2)
        spread, evidence = SIZE_SPREADS[gains.sum(1).argmax()], gains.sum(1).max() / 2
        if spread < LEAST_SPREAD or evidence < LEAST_EVIDENCE:
            return None
        sizes = np.linalg.solve(precision + np.eye(samples) / spread**2, pull)
    return sizes


def strays(levels: Samples, points: Points) -> Bool[np.ndarray, "sample gene"]:
    """A gene's highest or lowest value in its series, if it is further out than the rest span."""
    timed = points.weights[points.timed].any(0)
    stray = np.zeros(levels.shape, bool)
    if timed.sum() < 20:
        return stray
    for values in (levels[timed], -levels[timed]):
        ordered = np.sort(np.nan_to_num(values, nan=-np.inf), 0)
        span = ordered[-2] - np.fmin.reduce(values)
        stray[timed] |= (values > ordered[-2] + 2 * span) & (span > 0)
    return stray
