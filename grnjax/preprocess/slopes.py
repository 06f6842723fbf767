"""Levels and slopes pooled over series, for the methods that match slopes."""

from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.data.expression import Expression, Trajectory
from grnjax.errors import require
from grnjax.solvers import smoothing

Estimator = Literal["local-linear", "spline", "natural-spline", "smoothing-spline", "forward"]


class Slopes(NamedTuple):
    """A row for each distinct time of each series, replicates averaged.

    Attributes:
        levels: smoothed where the estimator smooths. Gaps are filled in, so there is no NaN: from
            the series if it has the gene at all, else with the gene's mean, else with 0.
        slopes: NaN where the gene was not measured. Leave those rows out of that gene's fit.
        measured: the levels as measured, with NaN for gaps.
        series: each row's place in `data.series`.
        samples: a row of `data.levels` that was taken at that time of that series.
    """

    levels: Float[np.ndarray, "point gene"]
    slopes: Float[np.ndarray, "point gene"]
    measured: Float[np.ndarray, "point gene"]
    times: Float[np.ndarray, " point"]
    series: Int[np.ndarray, " point"]
    samples: Int[np.ndarray, " point"]


def pooled_slopes(
    data: Expression, estimator: Estimator = "local-linear", *, span: int = 5, fewest: int = 3
) -> Slopes:
    """Estimate slopes within each series, or take `data.slopes` with the raw levels if known.

    Args:
        estimator: "local-linear" over `span` neighbours; an interpolating "spline" (not-a-knot)
            or "natural-spline"; a cross-validated "smoothing-spline"; or "forward" differences,
            which have no row for the last time of a series.
        fewest: the number of rows below which the data are refused.
    """
    parts = []
    for number, (series, course) in enumerate(zip(data.series, data.trajectories(), strict=True)):
        if len(course.times) > 1 or course.slopes is not None:
            levels, slopes = _estimate(course, estimator, span)
            samples = series.samples[np.searchsorted(series.times, course.times)]
            numbers = np.full(len(samples), number)
            part = (levels, slopes, course.levels, course.times, numbers, samples)
            parts.append([array[: len(slopes)] for array in part])
    count = sum(len(part[0]) for part in parts)
    require(
        count >= max(fewest, 1),
        f"Too few time points: this method needs at least {max(fewest, 1)} slopes per gene, and "
        f"the data give {count}. A series needs two or more distinct times. Add time points or "
        "series, or check that the times were read as you meant (grnjax inspect).",
    )
    pooled = Slopes(*map(np.concatenate, zip(*parts, strict=True)))
    missing = np.isnan(pooled.levels)
    means = np.nansum(pooled.levels, 0) / np.maximum((~missing).sum(0), 1)
    return pooled._replace(
        levels=np.where(missing, means, pooled.levels),
        slopes=np.where(np.isnan(pooled.measured), np.nan, pooled.slopes),
    )


def _estimate(course: Trajectory, estimator: Estimator, span: int) -> smoothing.Smoothed:
    times, levels, known = course
    if known is not None:
        return smoothing.Smoothed(_filled(times, levels), known)
    match estimator:
        case "local-linear":
            return smoothing.local_linear(times, levels, span)
        case "spline":
            return smoothing.interpolating_spline(times, levels)
        case "natural-spline":
            return smoothing.interpolating_spline(times, levels, "natural")
        case "smoothing-spline":
            return smoothing.smoothing_spline(times, levels)
        case "forward":
            differences = np.diff(levels, axis=0) / np.diff(times)[:, None]
            return smoothing.Smoothed(_filled(times, levels), differences)
    raise ValueError(f"Unknown slope estimator {estimator!r}.")


def _filled(times: smoothing.Times, levels: smoothing.Curves) -> smoothing.Curves:
    """The levels with straight lines across their gaps."""
    filled, gaps = levels.copy(), np.isnan(levels)
    for gene in np.flatnonzero(gaps.any(0) & ~gaps.all(0)):
        present = ~gaps[:, gene]
        filled[:, gene] = np.interp(times, times[present], levels[present, gene])
    return filled
