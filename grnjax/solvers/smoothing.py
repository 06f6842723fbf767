"""Levels and slopes of sampled curves, for many curves at once.

Every smoother takes distinct, ascending times and a `[time, curve]` array in which NaN marks a gap.
Gaps between measurements are filled in. Before a curve's first measurement and after its last, the
level is held and the slope is NaN. A curve with one measurement has no slope; with none, no level.
"""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from jaxtyping import Float

Times = Float[np.ndarray, " time"]
Curves = Float[np.ndarray, "time curve"]

SMALLEST_SPAN = 4
"""With fewer neighbours, evenly spaced times leave one point under the tricube kernel."""


class Smoothed(NamedTuple):
    levels: Curves
    slopes: Curves


def local_linear(times: Times, values: Curves, span: int) -> Smoothed:
    """A line through each time's neighbours, with tricube weights (Cleveland 1979).

    The weights fall to zero at the `span`-th nearest measurement, the time itself included.
    """
    if span < SMALLEST_SPAN:
        raise ValueError(f"span must be at least {SMALLEST_SPAN}, got {span}.")
    return _by_gap_pattern(partial(_local_linear, span=span), times, values)


def interpolating_spline(
    times: Times, values: Curves, ends: Literal["natural", "not-a-knot"] = "not-a-knot"
) -> Smoothed:
    """The cubic spline through the measurements. Natural ends have no curvature."""
    return _by_gap_pattern(partial(_spline, ends=ends), times, values)


def smoothing_spline(times: Times, values: Curves) -> Smoothed:
    """The cubic smoothing spline, each curve's penalty chosen by generalised cross-validation."""

    def smooth(known: Times, measured: Curves, at: Times) -> Smoothed:
        return _spline(known, _cross_validated(known, measured), at, ends="natural")

    return _by_gap_pattern(smooth, times, values)


def _by_gap_pattern(
    smooth: Callable[[Times, Curves, Times], Smoothed], times: Times, values: Curves
) -> Smoothed:
    """Smooth the curves that share their gaps together, as they share the linear algebra."""
    levels, slopes = np.full((2, *values.shape), np.nan)
    present = ~np.isnan(values)
    groups: dict[bytes, list[int]] = {}
    for curve, pattern in enumerate(np.packbits(present.T, axis=1)):
        groups.setdefault(pattern.tobytes(), []).append(curve)
    for curves in groups.values():
        rows = np.flatnonzero(present[:, curves[0]])
        if len(rows) == 1:
            levels[:, curves] = values[rows[0], curves]
        elif len(rows):
            first, last = rows[0], rows[-1]
            measured = values[rows[:, None], curves]
            # Taking off the first value keeps a constant curve's slope exactly zero.
            fit = smooth(times[rows], measured - measured[0], times[first : last + 1])
            held = np.clip(np.arange(len(times)), first, last) - first
            levels[:, curves] = fit.levels[held] + measured[0]
            slopes[first : last + 1, curves] = fit.slopes
    return Smoothed(levels, slopes)


def _local_linear(known: Times, measured: Curves, at: Times, span: int) -> Smoothed:
    width = min(span, len(known))
    # A window moves on once the point that would enter is nearer than the one that would leave.
    starts = np.searchsorted((known[:-width] + known[width:]) / 2, at)
    window = starts[:, None] + np.arange(width)
    offset = known[window] - at[:, None]
    reach = np.abs(offset).max(1, keepdims=True) * (span / width)
    weight = (1 - np.abs(offset / reach) ** 3) ** 3
    weight /= weight.sum(1, keepdims=True)
    centre = (weight * offset).sum(1, keepdims=True)
    tilt = weight * (offset - centre)
    tilt /= (tilt * (offset - centre)).sum(1, keepdims=True)
    levels, slopes = np.zeros((2, len(at), measured.shape[1]))
    for rows, level_weight, slope_weight in zip(
        window.T, (weight - centre * tilt).T, tilt.T, strict=True
    ):
        levels += level_weight[:, None] * measured[rows]
        slopes += slope_weight[:, None] * measured[rows]
    return Smoothed(levels, slopes)


def _spline(known: Times, measured: Curves, at: Times, ends: str) -> Smoothed:
    from scipy.interpolate import CubicSpline

    unit = known[-1] - known[0]
    spline = CubicSpline((known - known[0]) / unit, measured, bc_type=ends)
    where = (at - known[0]) / unit
    return Smoothed(spline(where), spline(where, 1) / unit)


def _cross_validated(times: Times, values: Curves) -> Curves:
    """The smoothing spline's values at the knots.

    In the eigenvectors of the cubic kernel a penalty only shrinks each coefficient, so one
    decomposition serves every curve and every penalty.
    """
    if len(times) < 4:
        return values
    times = (times - times[0]) / (times[-1] - times[0])
    curved = np.linalg.qr(np.vander(times, 2), mode="complete")[0][:, 2:]
    strength, rotation = np.linalg.eigh(curved.T @ np.abs(times[:, None] - times) ** 3 @ curved)
    strength = np.maximum(strength, 1e-13 * strength[-1])
    basis = curved @ rotation
    coefficients = basis.T @ values
    penalties = np.geomspace(1e-4 * strength[0], 1e3 * strength[-1], 80)[:, None]
    removed = penalties / (penalties + strength)
    error = removed**2 @ coefficients**2 / removed.sum(1, keepdims=True) ** 2
    return values - basis @ (removed[error.argmin(0)].T * coefficients)
