"""Steps from one time point to the next, for the methods that regress on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.models.units import Units
from grnjax.preprocess import dynamics
from grnjax.preprocess.slopes import pooled_slopes


@dataclass(frozen=True, eq=False)
class Transitions:
    """A row for each two consecutive times of a series, or for each time if slopes are known.

    All genes share the rows, so gaps are bridged by straight lines.

    Attributes:
        levels: at the earlier time.
        intervals: the time to the later one; 1 where slopes are known.
        series: a number for each row's series, ascending.
        measured: for each gene, the number of rows that rest on no gap.
    """

    levels: Float[np.ndarray, "row gene"]
    slopes: Float[np.ndarray, "row gene"]
    intervals: Float[np.ndarray, " row"]
    series: Int[np.ndarray, " row"]
    measured: Int[np.ndarray, " gene"]

    @classmethod
    def of(cls, data: Expression, fewest: int) -> "Transitions":
        """Raises `InputError` for fewer rows than `fewest`."""
        pooled = pooled_slopes(data, "forward", fewest=fewest)
        known = ~np.isnan(pooled.slopes)
        slopes, intervals = np.nan_to_num(pooled.slopes), np.ones(len(known))
        if data.slopes is None:
            intervals = dynamics.intervals(data)
            ends = np.concatenate([course.levels[1:] for course in data.trajectories()])
            follows = np.append(pooled.series[1:] == pooled.series[:-1], False)[:, None]
            last = np.where(np.isnan(ends), pooled.levels, ends)
            ends = np.where(follows, np.roll(pooled.levels, -1, 0), last)
            slopes = (ends - pooled.levels) / intervals[:, None]
        return cls(pooled.levels, slopes, intervals, pooled.series, known.sum(0))

    @cached_property
    def flat(self) -> Bool[np.ndarray, " gene"]:
        """The genes whose level never changes, up to rounding."""
        return ~dynamics.varies(self.levels)

    @cached_property
    def units(self) -> Units:
        """Those in which each gene has mean 0 and variance 1, and a typical interval is 1."""
        size = np.abs(self.levels).max(0)
        size[size == 0] = 1
        spread = size * np.where(self.flat, 1, (self.levels / size).std(0))
        offset = np.where(self.flat, self.levels[0], self.levels.mean(0))
        return Units(spread, offset, float(np.median(self.intervals)))

    @cached_property
    def standard(self) -> "Transitions":
        """The same in `units`. A flat gene is exactly 0."""
        units = self.units
        return Transitions(
            units.to_model(self.levels) * ~self.flat,
            self.slopes / units.scale * units.time * ~self.flat,
            self.intervals / units.time,
            self.series,
            self.measured,
        )
