"""Batch effects: what moves a group of measurements without moving the genes."""

import numpy as np
from jaxtyping import Float

from grnjax.preprocess.alone import Alone, Samples
from grnjax.preprocess.noise import OFFSET_VARIANCE
from grnjax.preprocess.points import Points
from grnjax.preprocess.transforms import Correction, logarithm, quantile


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
