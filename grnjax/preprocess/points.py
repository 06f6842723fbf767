"""The rows of the regression: each distinct time of each series, then each steady state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression

MOST_TIMES = 100
"""A series with more distinct times, such as cells along a pseudotime, is binned to this many."""
MEMORY = 0.5
"""A typical decay rate per short step."""
SHORTEST_STEP = 0.25


@dataclass(frozen=True, eq=False)
class Points:
    """Replicates measure one point, so their labels cannot matter.

    Attributes:
        weights: how much of each sample belongs to each point. A sample that starts two series
            counts half in each.
        series: a number for each series. A steady state is a series of one point.
        times: since the start of the series, in units of `step`.
        step: the geometric mean of the sampling intervals, in the user's unit.
    """

    weights: Float[np.ndarray, "point sample"]
    series: Int[np.ndarray, " point"]
    times: Float[np.ndarray, " point"]
    step: float

    @classmethod
    def of(cls, data: Expression) -> "Points":
        courses = [(s.samples, _binned(s.times)) for s in data.series]
        courses += [(np.array([sample]), np.zeros(1)) for sample in data.steady]
        members, series, times = [], [], []
        for number, (samples, stamps) in enumerate(courses):
            distinct, point = np.unique(stamps, return_inverse=True)
            members.append(np.zeros((len(distinct), len(data.samples))))
            members[-1][point, samples] = 1
            series.append(np.full(len(distinct), number))
            times.append(distinct - distinct[0])
        steps = np.concatenate([np.diff(elapsed) for elapsed in times])
        step = float(np.exp(np.log(steps).mean())) if len(steps) else 1.0
        weights = np.vstack(members)
        elapsed = (np.concatenate(times) / step).round(9)
        return cls(weights / weights.sum(0), np.concatenate(series), elapsed, step)

    def __len__(self) -> int:
        return len(self.times)

    @cached_property
    def first(self) -> Bool[np.ndarray, " point"]:
        return np.diff(self.series, prepend=-1) > 0

    @cached_property
    def timed(self) -> Bool[np.ndarray, " point"]:
        """The points that lie in a series of two or more."""
        return np.bincount(self.series)[self.series] > 1

    @cached_property
    def intervals(self) -> Float[np.ndarray, " point"]:
        """The time since the previous point: infinite for a first one."""
        return np.where(self.first, np.inf, np.diff(self.times, prepend=0))

    @cached_property
    def short_step(self) -> float:
        """The interval where sampling is dense, which hints at how fast genes move."""
        steps = self.intervals[~self.first]
        return max(float(np.quantile(steps, 0.2)), SHORTEST_STEP) if len(steps) else 1.0

    @cached_property
    def rank(self) -> Int[np.ndarray, " point"]:
        """Each point's place in its series."""
        return np.arange(len(self)) - np.flatnonzero(self.first)[self.series]

    @cached_property
    def together(self) -> Bool[np.ndarray, "point point"]:
        return self.series[:, None] == self.series

    @cached_property
    def replicates(self) -> Float[np.ndarray, " point"]:
        return self.weights.sum(1)

    @cached_property
    def replicated(self) -> Bool[np.ndarray, " sample"]:
        member = self.weights > 0
        return member.T @ (member.sum(1) > 1)

    def mean(self, values: Float[np.ndarray, "sample column"]) -> Float[np.ndarray, "point column"]:
        """The mean over each point's samples, ignoring gaps."""
        seen = self.weights @ ~np.isnan(values)
        return self.weights @ np.nan_to_num(values) / np.where(seen > 0, seen, np.nan)

    def spread(
        self, values: Float[np.ndarray, "point column"]
    ) -> Float[np.ndarray, "sample column"]:
        """Each sample's value, from its points."""
        return self.weights.T @ values

    def deviations(
        self, values: Float[np.ndarray, "sample column"]
    ) -> Float[np.ndarray, "sample column"]:
        """Each sample less the mean of its replicates, and 0 in a gap."""
        return np.nan_to_num(values - self.spread(np.nan_to_num(self.mean(values))))

    def over_intervals(
        self, values: Float[np.ndarray, "point column"]
    ) -> Float[np.ndarray, "point column"]:
        """The mean over each interval, leaning to its end as a decaying gene's memory does."""
        span = MEMORY * self.intervals / self.short_step
        early = (1 / span - 1 / np.expm1(np.minimum(span, 50)))[:, None]
        return early * np.roll(values, 1, 0) + (1 - early) * values

    def relaxation(self, rate: float) -> Float[np.ndarray, "point point"]:
        """The map from a set point, constant over each interval, to the level that chases it.

        A series starts at its first set point.
        """
        elapsed = self.times[:, None] - self.times
        carried = np.exp(-rate * np.abs(elapsed)) * (self.together & (elapsed >= 0))
        return carried * -np.expm1(-rate * self.intervals)


def _binned(times: Float[np.ndarray, " sample"]) -> Float[np.ndarray, " sample"]:
    distinct, place = np.unique(times, return_inverse=True)
    if len(distinct) <= MOST_TIMES:
        return times
    bins = place * MOST_TIMES // len(distinct)
    return (np.bincount(bins, times) / np.bincount(bins))[bins]
