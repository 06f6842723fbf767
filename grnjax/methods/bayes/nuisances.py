"""What moves measurements without moving genes: batches and stray values."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.methods.bayes.alone import Alone, Samples
from grnjax.methods.bayes.noise import OFFSET_VARIANCE
from grnjax.methods.bayes.points import Points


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
    strengths, contrasts = np.linalg.eigh(design.T @ design)
    unmeasured = points.mean(member @ contrasts[:, strengths < 1e-8])
    axes, lengths, _ = np.linalg.svd(unmeasured, full_matrices=False)
    offsets = axes[:, lengths > 1e-8] * np.sqrt(len(points))
    correction = correction.then(effects, positive)
    if offsets.shape[1] > 1:
        # The medians also differ by biology, which a model of each gene's course allows for.
        logs = logarithm(correction.apply(levels), positive)
        logs = logs - np.nanmean(logs, 0)
        fits = (Alone(points, offsets, alike=alike).fit(logs) for alike in (False, True))
        lone = max(fits, key=lambda fit: fit.evidence.sum())
        left = OFFSET_VARIANCE * offsets @ (offsets.T @ lone.weighted)
        correction = correction.then(points.spread(left - left.mean(0)), positive)
    return correction, offsets


def _roughness(batch: Samples) -> float:
    """The spread of a typical gene, or 0 if there are too few samples to tell."""
    if len(batch) < 4:
        return 0.0
    return float(np.ma.median(np.ma.masked_invalid(batch).std(0)))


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
