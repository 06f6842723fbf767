"""From the user's levels to standardised ones with roughly Gaussian noise, and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.errors import require
from grnjax.preprocess.alone import Alone, Samples
from grnjax.preprocess.batches import batch_correction
from grnjax.preprocess.outliers import find_outliers
from grnjax.preprocess.points import Points
from grnjax.preprocess.size_factors.shifts import log_sizes_of_shifts
from grnjax.preprocess.transforms import Correction, Transform, log_offsets, logarithm


@dataclass(frozen=True, eq=False)
class Levels:
    """The data without their outliers, batch effects and library sizes, standardised.

    Attributes:
        varying: the genes that change. The arrays below hold 0 for the rest.
        correction: of the varying genes, as is `transform`.
        standard: the transformed samples.
        course: each gene at each point, with gaps filled.
        noise: the standard deviation of a measurement, as a share of the gene's own.
        offsets: the patterns whose size is free for each gene.
        alike: whether all series start from one state.
        outlier: the values that were treated as gaps.
        amplitude: that of the log level without its noise, or 1 where levels have no logarithm.
        size_spread: the standard deviation of the log library sizes that were removed.
    """

    varying: Bool[np.ndarray, " gene"]
    correction: Correction
    transform: Transform
    standard: Samples
    course: Float[np.ndarray, "point gene"]
    noise: Float[np.ndarray, " gene"]
    offsets: Float[np.ndarray, "point offset"]
    alike: bool
    outlier: Bool[np.ndarray, "sample gene"]
    amplitude: Float[np.ndarray, " gene"]
    size_spread: float

    @cached_property
    def twins(self) -> Int[np.ndarray, " gene"]:
        """A number for each gene, which the copies of one gene share."""
        probe = np.random.default_rng(0).standard_normal((2, len(self.standard)))
        marks = (probe @ np.nan_to_num(self.standard)).round(6).T
        return np.unique(marks + 0.0, axis=0, return_inverse=True)[1].ravel()

    def unrest(self, points: Points) -> Float[np.ndarray, " point"]:
        """How far genes are from the start of each point's series, in measurement deviations."""
        moved = (self.course - self.course[points.first][points.series])[:, self.varying]
        return np.sqrt((moved**2).mean(1)) / np.median(self.noise[self.varying])

    def repetition(self, points: Points) -> float:
        """How many others repeat the series of a typical point, each counted by r⁴.

        Series that repeat each other also repeat what the model gets wrong.
        """
        course, sizes = self.course - self.course.mean(0), np.bincount(points.series)
        stride, squares = -(-len(sizes) // 256), np.bincount(points.series, (course**2).sum(1))
        products = np.zeros((len(sizes), len(sizes[::stride])))
        for time in np.unique(points.times):
            now = np.flatnonzero(points.timed & (points.times == time))
            some = now[points.series[now] % stride == 0]
            rows, columns = points.series[now, None], points.series[some]
            products[rows, columns // stride] += course[now] @ course[some].T * (rows != columns)
        correlation = products / np.sqrt(np.outer(squares, squares[::stride]) + 1e-24)
        return float(stride * (correlation.clip(0) ** 4).sum(1) @ sizes / len(points))

    @property
    def positive(self) -> bool:
        return self.transform.offset is not None

    def natural(self, course: Float[np.ndarray, "point gene"]) -> Float[np.ndarray, "point gene"]:
        """In the user's units, but without nuisances."""
        levels = np.zeros(course.shape)
        levels[:, self.varying] = self.transform.undo(course[:, self.varying])
        return levels

    def restore(self, standard: Samples) -> Samples:
        """In the user's units; NaN for a gene that does not vary."""
        levels = np.full(standard.shape, np.nan)
        levels[:, self.varying] = self.correction.undo(
            self.transform.undo(standard[:, self.varying])
        )
        return levels


def untouched(data: Expression, levels: Samples) -> Samples:
    """With a gap wherever the experimenter, rather than the network, set the gene's level."""
    return levels if data.perturbation is None else np.where(data.perturbation == 1, levels, np.nan)


def standardise(data: Expression, points: Points) -> Levels:

    outlier = find_outliers(data.levels, points)
    measured = np.where(outlier, np.nan, data.levels)
    varying = _varies(measured)
    require(
        varying.any(),
        "No gene's level changes between samples, so there is nothing to learn from. "
        "Check that the right columns were read.",
    )
    measured = measured[:, varying]
    positive = data.scale != "log" and bool(np.nanmin(measured) >= 0)
    free = np.isfinite(untouched(data, data.levels)[:, varying])
    free |= free.sum(0) < 3

    def unperturbed(levels: Samples) -> Samples:
        return np.where(free, levels, np.nan)

    correction, offsets = batch_correction(measured, data.batches, points, positive)
    alone = Alone(points, offsets, alike=False)
    logs = logarithm(correction.apply(measured), positive)
    logs -= np.nanmean(logs, 0)
    has_logs = positive or data.scale == "log"
    unit = 1 if has_logs else np.median(np.nanstd(logs, 0))
    sizes = log_sizes_of_shifts(unperturbed(logs) / unit, alone)
    correction = correction.then(unit * sizes[:, None], positive)
    clean = correction.apply(measured)
    offset = log_offsets(clean, free, alone, data.scale == "counts") if positive else None
    transform = Transform.of(clean, offset)
    standard = transform.apply(clean)

    lone = alone.fit(standard)
    from_one_state = Alone(points, offsets, alike=True).fit(standard)
    alike = bool(from_one_state.evidence.sum() > lone.evidence.sum())
    lone = from_one_state if alike else lone
    amplitude = transform.spread * np.sqrt(np.maximum(1 - lone.variance, 0.1))
    if offset is not None:
        amplitude *= 1 + offset / np.nanmean(clean, 0)

    def widen(values: np.ndarray) -> np.ndarray:
        full = np.zeros((*values.shape[:-1], len(varying)))
        full[..., varying] = values
        return full

    return Levels(
        varying,
        correction,
        transform,
        widen(standard),
        widen(lone.filled),
        widen(np.sqrt(lone.variance)),
        offsets,
        alike,
        outlier,
        widen(amplitude) if has_logs else np.ones(len(varying)),
        float(sizes.std()),
    )


def _varies(levels: Samples) -> Bool[np.ndarray, " gene"]:
    highest, lowest = np.fmax.reduce(levels), np.fmin.reduce(levels)
    return highest - lowest > 1e-9 * np.abs(highest)
