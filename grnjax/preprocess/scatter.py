"""Levels as logarithms, and each gene's scatter about a smooth course."""

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression, Series

_MOST_TERMS = 12
_FLOOR = 0.05  # of a gene's mean, added before taking logs


def is_positive(data: Expression) -> bool:
    """Whether the levels are amounts, in which zero means absent."""
    return data.scale != "log" and not (data.levels < 0).any()


def log_levels(data: Expression) -> Float[np.ndarray, "sample gene"]:
    """Amounts as log2, with a floor in the gene's own units. Other levels stay as they are."""
    if not is_positive(data):
        return data.levels
    mean = _mean(data.levels)
    return np.log2(data.levels / np.where(mean > 0, mean, 1) + _FLOOR)


def noise(data: Expression) -> Float[np.ndarray, " gene"]:
    """The standard deviation on the scale of `log_levels`; NaN if the design cannot measure it."""
    levels = _without_batch_offsets(log_levels(data), data)
    residual, free = np.zeros((2, len(data.genes)))
    for series in data.series:
        values, basis = levels[series.samples], _basis(series)
        seen = ~np.isnan(values)
        centred = np.where(seen, values - _mean(values), 0)
        residual += ((centred - basis @ (basis.T @ centred)) ** 2 * seen).sum(axis=0)
        free += np.maximum(seen.sum(axis=0) - 1 - basis.shape[1], 0)
    rounding = (1e-9 * _mean(np.abs(levels))) ** 2 + 1e-300
    return np.sqrt((residual + rounding) / np.where(free > 0, free, np.nan))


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
