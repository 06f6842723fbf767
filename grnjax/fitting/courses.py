"""The data as padded arrays in a model's units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression, mean_by_time
from grnjax.errors import listing, require
from grnjax.models.conditions import Conditions
from grnjax.models.units import Units
from grnjax.preprocess.dynamics import in_units, intervals, require_dynamics

# Counts have Poisson noise below about this many, and relative noise above.
_COUNT_KNEE = 10

Rows = Float[Any, "row gene"]


class Inputs(NamedTuple):
    """The genes that follow their measurements, and the levels of all genes without gaps."""

    genes: Bool[np.ndarray, " gene"]
    levels: Rows


class Courses(NamedTuple):
    """Every series on a grid of its own, padded to one length, and then the steady states.

    A *row* is a point of a series, in the order `[point, series]`, or else a steady state.

    Attributes:
        levels: replicates averaged; 0 where `counts` is.
        counts: how many measurements each level is the mean of.
        conditions: what acted on each row since the point before it.
        knee: errors are measured on the scale asinh(level / knee): absolute below, relative above.
        size: each gene's typical level.
        step: the mean time between two samplings.
        looped: which genes the model lets act on themselves.
        parted: the last row is a start that the series share, and leave in different directions.
        rests: the model must rest there.
    """

    times: Float[np.ndarray, "point series"]
    levels: Float[np.ndarray, "row gene"]
    counts: Float[np.ndarray, "row gene"]
    conditions: Conditions
    knee: Float[np.ndarray, " gene"]
    size: Float[np.ndarray, " gene"]
    step: Any = 1.0
    inputs: Inputs | None = None
    looped: Any = False
    parted: Any = np.False_
    rests: Any = np.False_

    @property
    def timed(self) -> int:
        """The number of rows that belong to series."""
        return self.times.size

    def by_series(self, rows: Any) -> Any:
        """The part of a `[row, ...]` array that belongs to series, as `[point, series, ...]`."""
        return rows[: self.timed].reshape(*self.times.shape, *rows.shape[1:])

    def follows(self) -> Bool[np.ndarray, " gene"]:
        """Which genes are inputs."""
        return np.zeros(len(self.size), bool) if self.inputs is None else self.inputs.genes

    def scored(self, used: Bool[np.ndarray, " row"]) -> Rows:
        """The counts of the measurements that a model must predict."""
        return self.counts * used[:, None] * ~self.follows()

    def without_gaps(self, used: Bool[np.ndarray, " row"]) -> Rows:
        """The `used` levels, joined by straight lines. A gene that a series lacks has its mean."""
        known = (self.counts > 0) & used[:, None]
        levels = np.where(known, self.levels, self.mean(self.counts * known))
        timed, seen = self.by_series(levels), self.by_series(known)
        for lane, gene in np.argwhere(seen.any(0) & ~seen.all(0)):
            times, there = self.times[:, lane], seen[:, lane, gene]
            timed[:, lane, gene] = np.interp(times, times[there], timed[there, lane, gene])
        return levels

    def rows_of(self, lanes: Int[Any, " chosen"]) -> Int[Any, " row"]:
        """The rows of these series, and of the steady states. `lanes` may be traced."""
        points, count = self.times.shape
        timed = (count * np.arange(points)[:, None] + lanes).ravel()
        return lanes.__array_namespace__().concat([timed, np.arange(self.timed, len(self.levels))])

    def linked(self, levels: Any) -> Any:
        """Levels on the scale on which errors are measured."""
        return levels.__array_namespace__().asinh(levels / self.knee)

    def first_levels(self) -> Float[np.ndarray, "series gene"]:
        """Each gene's first measurement in each series, or else its mean."""
        seen = self.by_series(self.counts) > 0
        first = np.take_along_axis(self.by_series(self.levels), seen.argmax(0)[None], 0)[0]
        return np.where(seen.any(0), first, self.mean())

    def mean(self, counts: Any = None) -> Float[np.ndarray, " gene"]:
        counts = self.counts if counts is None else counts
        total = counts.sum(0)
        return np.where(total > 0, (self.levels * counts).sum(0) / np.maximum(total, 1), self.size)

    def spread(self) -> Float[np.ndarray, " gene"]:
        """Each gene's standard deviation: by way of its logarithm, if its levels have one."""
        known, mean = self.counts > 0, self.mean()
        lift = 0.1 * mean
        positive = (lift > 0) & (self.levels > -lift / 2).all(0)
        logs = np.log(np.maximum(self.levels + lift, 1e-300))
        values = np.where(positive, (mean + lift) * logs, self.levels)
        return np.sqrt(mean_where((values - mean_where(values, known)) ** 2, known))

    def half_size(self) -> Float[np.ndarray, " gene"]:
        """Half of each gene's size, on the scale on which errors are measured."""
        return self.linked(self.size) - self.linked(self.size / 2)


def mean_where(
    values: Float[np.ndarray, "row gene"], known: Bool[np.ndarray, "row gene"]
) -> Float[np.ndarray, " gene"]:
    """Each gene's mean over its `known` rows, or 0 if it has none."""
    return np.where(known, values, 0).sum(0) / np.maximum(known.sum(0), 1)


def in_model_units(
    data: Expression, genes: Sequence[str], stimuli: Sequence[str], units: Units
) -> Expression:
    """The model's genes and stimuli alone, with levels and times in its units."""
    missing = [name for name in stimuli if name not in data.stimulus_names]
    require(not missing, f"The data lack the model's stimuli {listing(missing)}. Add their doses.")
    data = data.select(genes)
    columns = [data.stimulus_names.index(name) for name in stimuli]
    return replace(
        in_units(data, units),
        stimuli=None if data.stimuli is None or not columns else data.stimuli[:, columns],
        stimulus_names=tuple(stimuli),
    )


def mean_step(data: Expression) -> float:
    """The mean time between two samplings. The median would mislead when early ones are dense."""
    require_dynamics(data, "Fitting")
    return float(intervals(data).mean())


def typical_size(levels: Float[np.ndarray, "sample gene"]) -> Float[np.ndarray, " gene"]:
    """A high level of each gene that one outlier does not set; 1 for a gene that is never on."""
    frame = pd.DataFrame(np.abs(levels))
    size = np.maximum(frame.quantile(0.95).to_numpy(), frame.max().to_numpy() / 10)
    return np.where(size > 0, size, 1.0)


def conditions_of(data: Expression, samples: Int[np.ndarray, " row"]) -> Conditions:
    perturbed = data.perturbation is not None and (data.perturbation != 1).any()
    signals = data.perturbation if perturbed else None, data.stimuli
    return Conditions(*(None if s is None else np.nan_to_num(s[samples]) for s in signals))


def arrange(
    data: Expression, units: Units, inputs: Sequence[str] = (), relative: bool = False
) -> tuple[Courses, Int[np.ndarray, " sample"]]:
    """The courses of data that are `in_model_units`, and the row that each sample lies in.

    With `relative`, errors are relative whatever the scale of the data.
    """
    step = mean_step(data)
    grids = [_refined(np.unique(series.times), step) for series in data.series]
    points, lanes, genes = max(map(len, grids)), len(grids), len(data.genes)
    times = np.stack([np.pad(grid, (0, points - len(grid)), "edge") for grid in grids], 1)
    steady, timed = data.steady, points * lanes
    levels, counts = np.zeros((2, timed + len(steady), genes))
    sources = np.concatenate([np.zeros(timed, int), steady])
    rows = np.zeros(len(data.samples), int)
    present = ~np.isnan(data.levels)
    for lane, series in enumerate(data.series):
        own = np.searchsorted(times[:, lane], series.times) * lanes + lane
        rows[series.samples] = own
        levels[np.unique(own)] = np.nan_to_num(mean_by_time(series, data.levels))
        np.add.at(counts, own, present[series.samples])
        sources[lane:timed:lanes] = series.samples[np.searchsorted(series.times, times[:, lane])]
    rows[steady] = timed + np.arange(len(steady))
    levels[timed:], counts[timed:] = np.nan_to_num(data.levels[steady]), present[steady]
    size = typical_size(data.levels)
    knee = size / 100 if relative else 1e3 * size
    if units.log2:
        knee = np.fmin(pd.DataFrame(data.levels).min().to_numpy(), size) / 2
    elif data.scale == "counts":
        knee = np.maximum(_COUNT_KNEE / np.array(units.scale), size / 100)
    courses = Courses(
        times, levels, counts, conditions_of(data, sources), knee, size, np.array(step)
    )
    if len(inputs):
        follows = np.isin(np.arange(genes), data.index(inputs))
        measured = courses.without_gaps(np.ones(len(levels), bool))
        courses = courses._replace(inputs=Inputs(follows, measured))
    return courses, rows


def held_out(courses: Courses, share: float, seed: int) -> Bool[np.ndarray, " row"]:
    """Whole series if there are four or more, and otherwise the end of each."""
    held = np.zeros(len(courses.levels), bool)
    measured = courses.by_series(courses.counts).any(-1)
    lengths, chosen = measured.sum(0), courses.by_series(held)
    lanes = np.flatnonzero(lengths > 1)
    if share and len(lanes) >= 4:
        count = max(round(share * len(lanes)), 1)
        chosen[:, np.random.default_rng(seed).choice(lanes, count, replace=False)] = True
    else:
        chosen[:] = measured.cumsum(0) > lengths - np.floor(share * lengths)
    return held


def _refined(times: Float[np.ndarray, " time"], step: float) -> Float[np.ndarray, " point"]:
    """The times, with points added so that no interval is much longer than `step`."""
    parts = np.maximum(np.round(np.diff(times) / step), 1).astype(int)
    places = np.concatenate([[0], parts.cumsum()])
    return np.interp(np.arange(places[-1] + 1), places, times)
