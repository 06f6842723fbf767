"""The rows of the regression: each distinct time of each series, then each steady state."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.solvers.block_diagonal import BlockDiagonal

MOST_TIMES = 100
"""A series with more distinct times, such as cells along a pseudotime, is binned to this many."""
BLOCK = 32
"""Short series share a block of about this many points, since each block costs a call."""


@dataclass(frozen=True, eq=False)
class Points:
    """Replicates measure one point, so their labels cannot matter.

    Attributes:
        visits: each sample and its point, sorted by point. A sample that starts two series visits
            both, and counts half in each.
        series: a number for each series. A steady state is a series of one point.
        times: since the start of the series, in units of `step`.
        step: the geometric mean of the sampling intervals, in the user's unit.
    """

    visits: Int[np.ndarray, "2 visit"]
    series: Int[np.ndarray, " point"]
    times: Float[np.ndarray, " point"]
    step: float

    @classmethod
    def of(cls, data: Expression) -> "Points":
        courses = [(s.samples, _binned(s.times)) for s in data.series]
        courses += [(np.array([sample]), np.zeros(1)) for sample in data.steady]
        visits, times, count = [], [], 0
        for samples, stamps in courses:
            distinct, point = np.unique(stamps, return_inverse=True)
            visits.append(np.unique([count + point, samples], axis=1)[::-1])
            times.append(distinct - distinct[0])
            count += len(distinct)
        steps = np.concatenate([np.diff(elapsed) for elapsed in times])
        step = float(np.exp(np.log(steps).mean())) if len(steps) else 1.0
        series = np.repeat(np.arange(len(times)), [len(elapsed) for elapsed in times])
        return cls(np.hstack(visits), series, (np.concatenate(times) / step).round(9), step)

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
        return max(float(np.quantile(steps, 0.2)), 0.25) if len(steps) else 1.0

    @cached_property
    def rank(self) -> Int[np.ndarray, " point"]:
        """Each point's place in its series."""
        return np.arange(len(self)) - np.flatnonzero(self.first)[self.series]

    @cached_property
    def blocks(self) -> list[tuple[slice, Bool[np.ndarray, "point point"]]]:
        """Runs of whole series, and which two points of each run share a series."""
        starts = np.flatnonzero(self.first)
        starts = starts[np.diff(starts // BLOCK, prepend=-1) > 0]
        runs = map(slice, starts, [*starts[1:], len(self)])
        return [(run, self.series[run, None] == self.series[run]) for run in runs]

    @cached_property
    def shares(self) -> Float[np.ndarray, " visit"]:
        return 1 / np.bincount(self.visits[0])[self.visits[0]]

    @cached_property
    def replicates(self) -> Float[np.ndarray, " point"]:
        return np.bincount(self.visits[1], self.shares)

    @cached_property
    def replicated(self) -> Bool[np.ndarray, " sample"]:
        return self.spread(np.bincount(self.visits[1])[:, None] > 1)[:, 0] > 0

    def mean(self, values: Float[np.ndarray, "sample column"]) -> Float[np.ndarray, "point column"]:
        """The mean over each point's samples, ignoring gaps."""
        seen = self._add(~np.isnan(values), *self.visits)
        return self._add(np.nan_to_num(values), *self.visits) / np.where(seen > 0, seen, np.nan)

    def spread(
        self, values: Float[np.ndarray, "point column"]
    ) -> Float[np.ndarray, "sample column"]:
        """Each sample's value, from its points."""
        return self._add(values, *self.visits[::-1])

    def _add(
        self, values: np.ndarray, source: Int[np.ndarray, " visit"], goal: Int[np.ndarray, " visit"]
    ) -> np.ndarray:
        order = np.argsort(goal, kind="stable")
        terms = values[source[order]] * self.shares[order, None]
        starts = np.flatnonzero(np.diff(goal[order], prepend=-1))
        return terms if len(starts) == len(terms) else np.add.reduceat(terms, starts)

    def deviations(
        self, values: Float[np.ndarray, "sample column"]
    ) -> Float[np.ndarray, "sample column"]:
        """Each sample less the mean of its replicates, and 0 in a gap."""
        return np.nan_to_num(values - self.spread(np.nan_to_num(self.mean(values))))

    def over_intervals(
        self, values: Float[np.ndarray, "point column"]
    ) -> Float[np.ndarray, "point column"]:
        """The mean over each interval, leaning to its end as the memory of a typical gene does."""
        span = self.intervals / self.short_step / 2
        early = (1 / span - 1 / np.expm1(np.minimum(span, 50)))[:, None]
        return early * np.roll(values, 1, 0) + (1 - early) * values

    def relaxation(self, rate: float, gain: float = 1.0) -> BlockDiagonal:
        """The map from a set point, constant over each interval, to the level that chases it.

        A series starts at its first set point.
        """
        blocks = []
        for run, together in self.blocks:
            carried = np.exp(-rate * np.abs(self.times[run, None] - self.times[run]))
            blocks.append(
                np.tril(carried * together) * gain * -np.expm1(-rate * self.intervals[run])
            )
        return BlockDiagonal(blocks)

    def set_points(
        self, levels: Float[np.ndarray, "point gene"], rate: float
    ) -> Float[np.ndarray, "point gene"]:
        """What `relaxation` maps to these levels."""
        kept = np.exp(-rate * self.intervals)[:, None]
        return (levels - kept * np.roll(levels, 1, 0)) / (1 - kept)


def _binned(times: Float[np.ndarray, " sample"]) -> Float[np.ndarray, " sample"]:
    distinct, place = np.unique(times, return_inverse=True)
    if len(distinct) <= MOST_TIMES:
        return times
    bins = place * MOST_TIMES // len(distinct)
    return (np.bincount(bins, times) / np.bincount(bins))[bins]
