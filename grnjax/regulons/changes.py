"""Each gene's change against its reference."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import stdtrit

from grnjax.data.expression import Expression
from grnjax.errors import require
from grnjax.preprocess.stabilising import expressed, stabilise
from grnjax.regulons import FALSE_SHARE
from grnjax.regulons.comparison import ZERO, Comparison, null_space
from grnjax.regulons.mixed_model import adjusted, estimate

Courses = Float[np.ndarray, "time gene"]


@dataclass(frozen=True, eq=False)
class Changes:
    """One condition's log2 changes, with 95% intervals.

    Attributes:
        genes: the columns of the data that are expressed in these samples.
        error: the standard error of `change`.
        p_value: for no change at any time.
        values: the samples, on a scale on which they differ by about `change`.
    """

    comparison: Comparison
    genes: Int[np.ndarray, " gene"]
    change: Courses
    low: Courses
    high: Courses
    error: Courses
    p_value: Float[np.ndarray, " gene"]
    values: Float[np.ndarray, "sample gene"]

    @classmethod
    def of(cls, data: Expression, comparison: Comparison) -> "Changes":
        genes = np.flatnonzero(expressed(data, comparison.samples))
        require(len(genes), f"No gene is expressed in {comparison.condition.name}.")
        residuals = null_space(comparison.design(comparison.smooth).T)
        values, to_log2 = stabilise(data, comparison.samples, genes, residuals)
        level = np.nanmean(values, 0)
        found = estimate(values, comparison, None if comparison.control == ZERO else level)

        cells, seen = comparison.cells.T, np.isfinite(values)
        means = (cells @ np.where(seen, values, 0) + 1e-9 * level) / (cells @ seen + 1e-9)
        middle = (comparison.treated + comparison.reference) @ means / 2

        def in_log2(change: Courses) -> Courses:
            return to_log2(middle + change / 2) - to_log2(middle - change / 2)

        freedoms, of_gene = np.unique(found.freedom, return_inverse=True)
        margin = stdtrit(freedoms, 0.975)[of_gene] * found.error
        change, low, high = (in_log2(found.change + shift) for shift in (0, -margin, margin))
        slope = (to_log2(middle + 1e-4) - to_log2(middle)) / 1e-4
        scaled = (values - level * (comparison.control != ZERO)) * slope.mean(0)
        return cls(comparison, genes, change, low, high, found.error * slope, found.p_value, scaled)

    @cached_property
    def fdr(self) -> Float[np.ndarray, " gene"]:
        return adjusted(self.p_value)

    @cached_property
    def peak(self) -> Int[np.ndarray, " gene"]:
        """The time of each gene's largest change that is surely there."""
        sure = np.nan_to_num(np.abs(self.change) - np.nan_to_num(self.error), nan=-np.inf)
        return sure.argmax(0)

    @cached_property
    def since(self) -> Float[np.ndarray, " gene"]:
        """The time from which a changed gene's interval stays on one side of 0 until its peak."""
        places, each = np.arange(len(self.change))[:, None], np.arange(len(self.genes))
        unclear = np.where(self.change[self.peak, each] > 0, self.low <= 0, self.high >= 0)
        first = np.where(unclear & (places < self.peak), places + 1, 0).max(0)
        return np.where(self.fdr <= FALSE_SHARE, self.comparison.times[first], np.nan)

    @cached_property
    def filled(self) -> Courses:
        """The changes with straight lines across their gaps; 0 for a gene that has none."""
        filled, times = np.nan_to_num(self.change), self.comparison.times
        seen = np.isfinite(self.change)
        for gene in np.flatnonzero(seen.any(0) & ~seen.all(0)):
            filled[:, gene] = np.interp(times, times[seen[:, gene]], filled[seen[:, gene], gene])
        return filled

    @cached_property
    def noise(self) -> Float[np.ndarray, " gene"]:
        """The mean variance of a change, counting a gap as if the other times were noisier."""
        seen = np.isfinite(self.error)
        total = np.where(seen, self.error**2, 0).sum(0) * len(seen)
        return np.where(seen.any(0), total / np.maximum(seen.sum(0), 1) ** 2, 1e6)

    @cached_property
    def values_filled(self) -> Float[np.ndarray, "sample gene"]:
        """`values`, with each gap at the mean of its replicates or between its neighbours."""
        values, comparison = self.values.copy(), self.comparison
        gapped = np.isnan(values).any(0)
        apart = np.abs(comparison.ranks[:, None] - comparison.ranks)
        apart = apart + 3 * (comparison.arms[:, None] + comparison.arms == 1)
        near, seen = 0.01 ** np.minimum(apart, 100), np.isfinite(values[:, gapped])
        means = near @ np.nan_to_num(values[:, gapped]) / (near @ seen)
        values[:, gapped] = np.where(seen, values[:, gapped], means)
        return values

    @cached_property
    def usable(self) -> Bool[np.ndarray, " gene"]:
        """The genes that were measured at half of the times, and not set by the experimenter."""
        perturbed = np.isin(self.genes, list(self.comparison.condition.perturbed))
        return (np.isfinite(self.error).mean(0) >= 0.5) & ~perturbed

    @property
    def surest(self) -> Int[np.ndarray, " gene"]:
        return np.lexsort((-np.abs(self.filled).max(0), self.p_value))
