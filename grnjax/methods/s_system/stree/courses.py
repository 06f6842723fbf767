"""The measured series as padded arrays, with the weight of every value."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.methods.s_system.system import System
from grnjax.solvers.smoothing import local_linear

_ADDITIVE_NOISE = 0.3
"""Errors are taken to grow as the level plus this share of the gene's mean."""
_ZERO_START = 1e-3
"""Where a series starts at zero, integration starts from this share of the gene's highest level."""


class Courses(NamedTuple):
    """A short series is padded with intervals of no length and values of no weight.

    Attributes:
        weights: the factor on each error; zero at a gap.
        starts: the log of each series' first levels.
        free: 0 for a gene whose transcription was tampered with. Its own equation does not hold
            in that series, so it follows its measured levels, whose log has the slope `drive`.
        series: each series' place in the data.
    """

    intervals: Float[Any, "interval series"]
    levels: Float[Any, "time gene series"]
    weights: Float[Any, "time gene series"]
    starts: Float[Any, "gene series"]
    free: Float[Any, "gene series"]
    drive: Float[Any, "interval gene series"]
    series: Int[Any, " series"]

    @classmethod
    def of(cls, system: System, *, scaled: bool) -> "Courses":
        """Unless `scaled`, errors are relative, or plain mean squares if any level is zero."""
        data, courses = system.data, system.data.trajectories()
        used = [number for number, course in enumerate(courses) if len(course.times) > 1]
        shape = (max(len(course.times) for course in courses), system.size, len(used))
        intervals = np.zeros((shape[0] - 1, len(used)))
        levels, filled, free = np.full(shape, np.nan), np.ones(shape), np.ones(shape[1:])
        for column, number in enumerate(used):
            times, measured, _ = courses[number]
            intervals[: len(times) - 1, column] = np.diff(times)
            levels[: len(times), :, column] = measured
            filled[: len(times), :, column] = local_linear(times, measured, 4).levels
            if data.perturbation is not None:
                free[:, column] = (data.perturbation[data.series[number].samples] == 1).all(0)
        filled = np.where(np.isnan(filled), np.nanmean(data.levels, 0)[:, None], filled)
        filled = np.maximum(filled, system.floor[:, None])
        present = ~np.isnan(levels) & (free > 0)
        if scaled:
            weights = 1 / (filled + _ADDITIVE_NOISE)
        elif (levels == 0).any():
            weights = max(present.sum(), 1) ** -0.5
        else:
            weights = 1 / levels
        lowest = np.maximum(_ZERO_START * np.nanmax(data.levels, 0), system.floor)[:, None]
        logs = np.log(np.where(np.isnan(levels), filled, np.where(levels > 0, levels, lowest)))
        drive = np.diff(logs, axis=0) / np.where(intervals > 0, intervals, np.inf)[:, None]
        weights = np.where(present, weights, 0)
        drive *= 1 - free
        return cls(intervals, np.nan_to_num(levels), weights, logs[0], free, drive, np.array(used))

    @property
    def value_count(self) -> int:
        """The number of measured values."""
        return max(int((self.weights > 0).sum()), 1)
