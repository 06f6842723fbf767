"""Each gene's smooth course through each series, and how far it stands out from the noise."""

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression, Series

_MOST_TERMS = 12
_FLOOR = 0.05  # of a gene's mean, added before taking logs


class Responses(NamedTuple):
    """Fitted courses on the scale of `log_levels`.

    Attributes:
        courses: for each series, the fit at its distinct times.
        noise: the standard deviation about the fit; NaN if the design cannot measure it.
        p_value: of the F test that the gene is constant within every series.
    """

    courses: list[Float[np.ndarray, "time gene"]]
    noise: Float[np.ndarray, " gene"]
    p_value: Float[np.ndarray, " gene"]


def is_positive(data: Expression) -> bool:
    """Whether the levels are amounts, in which zero means absent."""
    return data.scale != "log" and not (data.levels < 0).any()


def log_levels(data: Expression) -> Float[np.ndarray, "sample gene"]:
    """Amounts as log2, with a floor in the gene's own units. Other levels stay as they are."""
    if not is_positive(data):
        return data.levels
    mean = _mean(data.levels)
    return np.log2(data.levels / np.where(mean > 0, mean, 1) + _FLOOR)


def responses(data: Expression) -> Responses:
    levels, genes = _without_batch_offsets(log_levels(data), data), len(data.genes)
    courses, terms = [], 0
    explained, residual, free = np.zeros((3, genes))
    for series in data.series:
        values = levels[series.samples]
        seen, centre = ~np.isnan(values), _mean(values)
        centred = np.where(seen, values - centre, 0)
        basis = _basis(series)
        fit = basis @ (basis.T @ centred)
        courses.append(centre + fit[np.unique(series.times, return_index=True)[1]])
        explained += (fit**2).sum(axis=0)
        residual += ((centred - fit) ** 2 * seen).sum(axis=0)
        free += np.maximum(seen.sum(axis=0) - 1 - basis.shape[1], 0)
        terms += basis.shape[1]
    # The constant keeps rounding error in a constant gene from looking like a response.
    rounding = (1e-9 * _mean(np.abs(levels))) ** 2 + 1e-300
    free, terms = np.where(free > 0, free, np.nan), max(terms, 1)
    variance = (residual + rounding) / free
    p_value = _f_tail(explained / terms / variance, terms, free)
    return Responses(courses, np.sqrt(variance), np.nan_to_num(p_value, nan=1.0))


def _f_tail(ratio: np.ndarray, terms: int, free: np.ndarray) -> np.ndarray:
    """Paulson's approximation. Every run comes here, and SciPy's is slow to import."""
    above, below, root = 2 / (9 * terms), 2 / (9 * free), np.cbrt(ratio)
    normal = ((1 - below) * root - (1 - above)) / np.sqrt(above + below * root**2)
    return np.array([math.erfc(value) for value in normal / np.sqrt(2)]) / 2


def _basis(series: Series) -> Float[np.ndarray, "sample term"]:
    """Orthonormal, centred cosines in the rank of time, since labs sample where change is fast."""
    times, rank = np.unique(series.times, return_inverse=True)
    terms = min(len(times) - 1, max(len(rank) // 3, 1), _MOST_TERMS)
    cosines = np.cos(np.pi * np.outer(rank + 0.5, np.arange(terms + 1)) / len(times))
    return np.linalg.qr(cosines)[0][:, 1:]


def _without_batch_offsets(levels: np.ndarray, data: Expression) -> np.ndarray:
    """Remove what the batches add, as far as replicates in different batches reveal it."""
    if len(set(data.batches)) < 2 or not data.series:
        return levels
    member = (np.array(data.batches)[:, None] == np.unique(data.batches)).astype(float)
    replicates = [s.samples[s.times == time] for s in data.series for time in np.unique(s.times)]

    def contrasts(values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.vstack([values[rows] - _mean(values[rows]) for rows in replicates]))

    return levels - member @ np.linalg.lstsq(contrasts(member), contrasts(levels))[0]


def _mean(values: np.ndarray) -> np.ndarray:
    """The mean of each column without its gaps; 0 for an empty one."""
    return np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
