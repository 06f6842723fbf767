"""A scale like log2 on which a gene's noise does not depend on its level."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression

LEAST_READS = 5
DISPERSIONS = (1e-3, 1.0)
MOST_NEGATIVE = 0.1
"""Amounts from which a background was subtracted have at most this share of negative values."""

Samples = Float[np.ndarray, "sample gene"]


def has_logarithm(data: Expression) -> bool:
    """Whether the levels are amounts or their logarithms, so that a ratio means something."""
    return data.scale != "linear" or bool(np.mean(data.levels < 0) <= MOST_NEGATIVE)


def expressed(data: Expression, samples: Int[np.ndarray, " sample"]) -> Bool[np.ndarray, " gene"]:
    """The genes that two of the samples show. It ignores their labels, and so biases no test."""
    levels = data.levels[samples]
    if data.scale == "counts":
        return (levels >= LEAST_READS).sum(0) >= 2
    amounts = data.scale == "linear" and has_logarithm(data)
    return (levels > 0 if amounts else np.isfinite(levels)).sum(0) >= 2


def stabilise(
    data: Expression,
    samples: Int[np.ndarray, " sample"],
    genes: Int[np.ndarray, " gene"],
    residuals: Float[np.ndarray, "sample contrast"],
) -> tuple[Samples, Callable[[np.ndarray], np.ndarray]]:
    """The values on that scale, and the way from it to log2.

    `residuals` are orthonormal contrasts of the samples that hold nothing but noise.
    """
    levels = data.levels[np.ix_(samples, genes)]
    if data.scale == "log" or not has_logarithm(data):
        return levels, lambda values: values
    if data.scale == "linear":
        # A zero lies below what the table can detect, even if its gene is otherwise high.
        positive = np.where(levels > 0, levels, np.nan)
        least = np.minimum(np.fmin.reduce(positive), np.nanquantile(positive, 0.01))
        return np.log2(np.maximum(levels, least / 2)), lambda values: values

    # Negative binomial counts have the variance mean / size + dispersion * mean². A quarter of a
    # read keeps shallow libraries from looking low on the new scale.
    per_read = (
        np.ones(len(samples)) if data.size_factors is None else 1 / data.size_factors[samples]
    )
    levels, read = levels + per_read[:, None] / 4, per_read.mean()
    knee = read / _dispersion(levels, read, residuals)

    def forward(levels: np.ndarray | float) -> np.ndarray:
        return 2 * np.arcsinh(np.sqrt(levels / knee)) / np.log(2)

    def to_log2(values: np.ndarray) -> np.ndarray:
        # Below the value of no read, which only an interval can reach, it goes on straight.
        none = forward(read / 4)
        above = np.maximum(values, none) * np.log(2) / 2
        log_sinh = above + np.log1p(-np.exp(-2 * above)) - np.log(2)  # which cannot overflow
        return 2 * log_sinh / np.log(2) + np.minimum(values - none, 0) / np.tanh(above)

    return forward(levels), to_log2


def _dispersion(levels: Samples, read: float, residuals: np.ndarray) -> float:
    """That of a typical well-expressed gene."""
    if not residuals.size:
        return float(np.sqrt(np.prod(DISPERSIONS)))
    means = np.nanmean(levels, 0)
    high = means >= np.median(means)
    logs = np.nan_to_num(np.log(levels[:, high] / means[high]))
    excess = ((residuals.T @ logs) ** 2).mean(0) - read / means[high]
    return float(np.clip(np.median(excess), *DISPERSIONS))
