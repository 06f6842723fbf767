"""The size factors of counts."""

import warnings

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression

FEWEST_GENES = 10  # fewer say nothing about library size
MANY_GENES = 200  # so many cannot all move together


def size_factors(data: Expression) -> Float[np.ndarray, " sample"]:
    """What to divide each sample's counts by."""
    sizes = median_of_ratios(data.levels)
    if len(data.genes) < MANY_GENES:
        sizes = _rough_part(sizes, data) * (len(data.genes) >= FEWEST_GENES)
    return np.exp(sizes)


def median_of_ratios(counts: Float[np.ndarray, "sample gene"]) -> Float[np.ndarray, " sample"]:
    """The log of the median ratio of each sample to the geometric mean, as in DESeq."""
    detected = (counts > 0).sum(0)
    usual = np.flatnonzero(detected >= np.quantile(detected, 0.5))
    counts = counts[:, usual[np.argsort(-np.nansum(counts, axis=0)[usual], kind="stable")[:10_000]]]
    logs = np.log(np.where(counts > 0, counts, np.nan))
    with warnings.catch_warnings(action="ignore"):  # a sample without reads has no median
        sizes = np.nanmedian(logs - np.nanmean(logs, axis=0), axis=1)
        return np.nan_to_num(sizes - np.nanmean(sizes))


def _rough_part(sizes: Float[np.ndarray, " sample"], data: Expression) -> np.ndarray:
    """The part of the log sizes that is not a drift which the genes of a small panel share.

    The drift is a random walk along each series and is the same in replicates, while library size
    is independent in each sample. The likelihood sets the ratio of their variances.
    """
    walks = [
        (series.samples[part], np.unique(series.times[part], return_inverse=True)[1] + 1.0)
        for series in data.series
        for part in np.array_split(np.arange(len(series.times)), len(series.times) // 500 + 1)
    ]
    walks += [(np.array([sample]), np.ones(1)) for sample in data.steady]
    bases = [np.linalg.eigh(np.minimum.outer(steps, steps)) for _, steps in walks]
    parts = [vectors.T @ sizes[rows] for (rows, _), (_, vectors) in zip(walks, bases, strict=True)]
    ratios = np.geomspace(1e-4, 1e4, 33)
    variances = 1 + ratios[:, None] * np.concatenate([values for values, _ in bases]).clip(0)
    misfit = np.mean(np.concatenate(parts) ** 2 / variances, axis=1) + 1e-300
    ratio = ratios[np.argmin(np.log(misfit) + np.log(variances).mean(1))]
    rough, uses = np.zeros(len(sizes)), np.zeros(len(sizes))
    for (rows, _), (values, vectors), part in zip(walks, bases, parts, strict=True):
        rough[rows] += vectors @ (part / (1 + ratio * values.clip(0)))
        uses[rows] += 1
    return rough / uses
