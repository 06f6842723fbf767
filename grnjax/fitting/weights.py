"""How much each measurement counts, judged by the model's present errors."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.ndimage import gaussian_filter1d

from grnjax.fitting.courses import Courses, mean_where
from grnjax.fitting.shooting import Rows

PRECISION = 5e-6
"""Errors below this share of a gene's size count as none."""
_TEMPER = 10
# A stretch is disturbed once its mean square error is this many times the gene's usual one.
_DISTURBED = 2
_STRETCH_POINTS = 2


class Weights(NamedTuple):
    """On the scale on which errors are measured.

    Attributes:
        noise: the standard deviation that a row is taken to have, outliers aside.
        trust: below 1 where something that the data do not report seems to act on the gene.
        exact: whether no error is left.
    """

    weight: Rows
    noise: Rows
    trust: Rows
    exact: bool

    @classmethod
    def of(
        cls, courses: Courses, errors: Rows, counts: Rows, gain: Float[np.ndarray, " gene"]
    ) -> "Weights":
        trust = _trust(courses, errors, counts)
        noise = _noise(courses, errors * np.sqrt(trust), counts)
        exact = bool((noise[0] < 2 * PRECISION * courses.half_size()).all())
        variance, temper = noise**2 / trust, _temper(courses, noise[0], gain)
        # Beyond three standard deviations, a measurement's pull fades.
        weight = counts / np.maximum(variance, counts * errors**2 / 9) / temper
        return cls(weight, np.sqrt(variance * temper / np.maximum(counts, 1)), trust, exact)


def _trust(courses: Courses, errors: Rows, counts: Rows) -> Rows:
    """Low along the stretches of a series in which a gene errs far more than it usually does."""
    known = counts > 0
    known[courses.timed :] = False
    squares = np.where(known, counts * (errors / courses.half_size()) ** 2, 0)

    def nearby(rows: Rows) -> Rows:
        series = gaussian_filter1d(courses.by_series(rows), _STRETCH_POINTS, 0, mode="constant")
        return np.vstack([*series, rows[courses.timed :]])

    local, trust = nearby(squares) / np.maximum(nearby(1.0 * known), 1e-9), np.ones_like(errors)
    for _ in range(4):
        usual = mean_where(trust * squares, known) + PRECISION**2
        trust = 1 / np.maximum(local / (_DISTURBED * usual), 1)
    return trust


def _noise(courses: Courses, errors: Rows, counts: Rows) -> Rows:
    """The standard deviation of one measurement's error: per gene, and apart for steady states."""
    unit = courses.half_size()
    squares, noise = counts * (errors / unit) ** 2, np.empty_like(errors)
    for rows in (slice(courses.timed), slice(courses.timed, None)):
        known = counts[rows] > 0
        variance = mean_where(squares[rows], known)
        variance = mean_where(np.minimum(squares[rows], 16 * variance), known)
        # A gene with few points borrows from the others, or it would be fitted to its noise.
        usual = np.median(variance[known.any(0)]) if known.any() else 1.0
        variance = (known.sum(0) * variance + 4 * usual) / (known.sum(0) + 4)
        noise[rows] = unit * np.sqrt(variance + PRECISION**2)
    return noise


def _temper(
    courses: Courses, noise: Float[np.ndarray, " gene"], gain: Float[np.ndarray, " gene"]
) -> Float[np.ndarray, " gene"]:
    """How many of a gene's measurements count as one.

    Large errors that need a high gain are the model's own, and they recur from point to point.
    Counted in full, they would overrule the prior and be explained by strong false feedback.
    """
    return 1 + _TEMPER * gain * np.minimum(noise / (0.1 * courses.half_size()), 1) ** 2
