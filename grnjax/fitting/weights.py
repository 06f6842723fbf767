"""How much each measurement counts, judged by the model's present errors."""

from typing import NamedTuple

import numpy as np

from grnjax.fitting.courses import Courses, Rows, mean_where
from grnjax.fitting.penalties import LossName, influence

PRECISION = 5e-6
"""Errors below this share of a gene's size count as none."""
_TEMPER, _ANCHORED = 10, 5
# Each gene's noise takes in this share of the usual gene's.
_POOL = 0.5
_LASTING, _MOST_CORRELATION = 0.3, 0.9
# How far a model may be from resting at a shared start, as a share of the noise.
_AT_REST = 0.03
# Errors, as shares of half a size.
_SMALL, _LARGE = 0.01, 0.1


class Weights(NamedTuple):
    """On the scale on which errors are measured.

    Attributes:
        noise: the standard deviation that a row is taken to have, outliers aside.
        exact: whether no error is left.
        sound: whether the errors are small, or look like noise and not like faults of the model.
    """

    weight: Rows
    noise: Rows
    exact: bool
    sound: bool

    @classmethod
    def of(
        cls,
        courses: Courses,
        loss: LossName,
        errors: Rows,
        counts: Rows,
        gain: float,
        anchored: bool,
    ) -> "Weights":
        noise = noise_of(courses, errors, counts)
        # Or the other genes would be bent into hidden causes of the one that is fitted best.
        unit = courses.half_size()
        usual = np.median((noise / unit)[:, counts.any(0)], axis=1, keepdims=True)
        noise = np.hypot(noise, _POOL * usual * unit) / np.hypot(1, _POOL)
        exact = bool((noise[0] < 2 * PRECISION * courses.half_size())[counts.any(0)].all())
        # Large errors that last, or that need a high gain, are the model's own. Counted in full,
        # they would overrule the prior and be explained by strong false feedback.
        lasting = _lasting(courses, errors * (counts > 0) / noise)
        recurring = _TEMPER * gain + _ANCHORED * anchored + 2 * lasting / (1 - lasting)
        temper = 1 + recurring * min(usual[0, 0] / _LARGE, 1) ** 2
        weight = counts * influence(loss, counts * (errors / noise) ** 2) / noise**2 / temper
        return cls(
            weight,
            noise * np.sqrt(temper / np.maximum(counts, 1)),
            exact,
            lasting < _LASTING or usual[0, 0] < _SMALL,
        )


def noise_of(courses: Courses, errors: Rows, counts: Rows) -> Rows:
    """The standard deviation of one measurement's error: per gene, and apart for steady states."""
    unit = courses.half_size()
    squares, noise = counts * (errors / unit) ** 2, np.empty_like(errors)
    for rows in (slice(courses.timed), slice(courses.timed, len(errors) - int(courses.rests))):
        known = counts[rows] > 0
        variance = mean_where(squares[rows], known)
        variance = mean_where(np.minimum(squares[rows], 16 * variance), known)
        # A gene with few points borrows from the others, or it would be fitted to its noise.
        usual = np.median(variance[known.any(0)]) if known.any() else 1.0
        variance = (known.sum(0) * variance + 4 * usual) / (known.sum(0) + 4)
        noise[rows] = unit * np.sqrt(variance + PRECISION**2)
    if courses.rests:
        noise[-1] = _AT_REST * noise[0]
    return noise


def _lasting(courses: Courses, errors: Rows) -> float:
    """The correlation between neighbouring errors."""
    timed = courses.by_series(errors)
    correlation = (timed[1:] * timed[:-1]).sum() / ((timed**2).sum() + 1e-300)
    return float(np.clip(correlation, 0, _MOST_CORRELATION))
