"""Samples in which the typical gene is far from every sample that should be like it.

The distance between two samples is the median over genes of their log ratio, less the shift that
all genes share, in units of the gene's usual scatter. So neither library size nor a response in
under half of the genes moves it. A sample is wild if it is `WILD` times further from its nearest
neighbour than samples usually are from theirs.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.preprocess.samples.medians import median
from grnjax.preprocess.stabilising import LEAST_READS, Samples, has_logarithm

WILD = 2.2
FEWEST_GENES, MOST_GENES = 6, 500
REACH = 3
"""A sample's neighbours lie up to this many places before or after it in its series."""
MOST_PEERS = 20
"""Of the other samples taken at its time, in any series, it is compared with this many."""
LEAST_SCATTER = 0.01  # of a log level, since a simulation may have none

Rows = Int[np.ndarray, "..."] | int


class _Logs(NamedTuple):
    """Log levels, and the variance that a sample with few reads adds to a gene's `scatter`."""

    values: Samples
    counting: Samples
    scatter: Float[np.ndarray, " gene"]

    def unit(self, one: Rows, other: Rows) -> np.ndarray:
        return np.sqrt(self.scatter**2 + self.counting[one] + self.counting[other])

    def change(self, one: Rows, other: Rows) -> np.ndarray:
        return _centred(self.values[one] - self.values[other])

    def distance(self, one: Rows, other: Rows) -> np.ndarray:
        return median(np.abs(self.change(one, other)) / self.unit(one, other))


def wild_samples(data: Expression) -> dict[int, float]:
    """Each wild sample's row, with how many times too far it lies.

    Of wild neighbours only the worst is given, as it may be the cause of the others' distance.
    """
    measured = np.isfinite(data.levels).sum(1) > 0
    times = np.full(len(measured), np.nan)
    for series in data.series:
        times[series.samples] = series.times
    courses = [series.samples[measured[series.samples]] for series in data.series]
    adjacent = _pairs(courses, 1)
    if not len(adjacent) or (logs := _logs(data, adjacent)) is None:
        return {}

    pairs = np.vstack([_pairs(courses, lag) for lag in range(1, REACH + 1)])
    links = pd.DataFrame(np.vstack([pairs, pairs[:, ::-1]]), columns=pd.Index(["one", "other"]))
    one, other = links.to_numpy().T
    distance = np.tile(logs.distance(*pairs.T), 2)
    across = times[one] != times[other]
    links_of, peers_at = links.groupby("one").indices, pd.Series(times).groupby(times).indices

    # A sample without a replicate is held to the steps between times, which are the larger.
    nearest, step = np.full((2, len(times)), np.nan)
    np.fmin.at(nearest, one, distance)
    np.fmin.at(step, one[across], distance[across])
    spacings = (step, median(step)), (nearest, median(nearest))
    starts = {series.samples[0] for series in data.series}
    least = LEAST_SCATTER / float(median(logs.scatter))

    found = {}
    for row in np.flatnonzero(nearest > WILD * np.fmax(spacings[1][1], least)).tolist():
        mine = links_of[row]
        replicated = not across[mine].all()
        spacing, usual = spacings[replicated]
        closest = other[mine[np.nanargmin(distance[mine])]]
        onward = links_of[closest][other[links_of[closest]] != row]
        peers = peers_at[times[row]]
        peers = _spread(peers[(peers != row) & measured[peers]], MOST_PEERS)
        # Samples lie further apart where a series moves fast, and at a time when all series do.
        local = np.fmin.reduce(distance[onward[across[onward] | replicated]], initial=np.nan)
        if not replicated:  # a random walk gets further in a longer interval
            before = _interval(times, closest, other[onward])
            local *= max(np.sqrt(_interval(times, row, other[mine]) / before), 1)
        usual = np.nanmax(np.r_[usual, least, local, median(np.append(spacing[peers], usual))])
        around = np.setdiff1d(other[np.append(mine, onward)], [row, closest])
        apart = np.nanmin(
            [nearest[row], *logs.distance(row, peers), *_off_course(logs, row, closest, around)]
        )
        responds = not replicated and _is_response(logs, row, closest, row in starts)
        own_batch = bool(data.batches) and data.batches.count(data.batches[row]) == 1
        if apart > WILD * usual and not responds and not own_batch:
            found[row] = float(apart / usual)
    return {
        row: excess
        for row, excess in found.items()
        if all(found.get(neighbour, 0) <= excess for neighbour in other[links_of[row]])
    }


def _interval(times: np.ndarray, row: int, others: Int[np.ndarray, " sample"]) -> float:
    """To the nearest of the other times."""
    gaps = np.abs(times[others] - times[row])
    return gaps[gaps > 0].min(initial=np.inf)


def _off_course(
    logs: _Logs, row: int, closest: int, around: Int[np.ndarray, " sample"]
) -> Float[np.ndarray, " sample"]:
    """The distance from each line through two neighbours. A real response lies along one."""
    unit = logs.unit(row, closest)
    change, courses = logs.change(row, closest) / unit, logs.change(closest, around) / unit
    slopes = np.nansum(courses * change, 1) / (np.nansum(courses**2, 1) + 1e-12)
    return median(np.abs(change - slopes[:, None] * courses))


def _is_response(logs: _Logs, row: int, closest: int, first: bool) -> bool:
    """Whether the genes that move all go one way, as after a switch. Wild ones go both ways.

    A quarter of the genes must also stay where they were. That is not asked of a series' start,
    provided that its genes still differ in level, as those of a failed library do not.
    """
    first &= bool(np.nanstd(logs.values[row]) > np.nanstd(logs.values[closest]) / 2)
    change = (logs.values[row] - logs.values[closest]) / logs.unit(row, closest)
    up, down, still = (change > 2).sum(), (change < -2).sum(), (np.abs(change) <= 2).sum()
    return bool(min(up, down) <= (up + down) / 10 and (first or 3 * still >= up + down))


def _logs(data: Expression, adjacent: Int[np.ndarray, "pair 2"]) -> _Logs | None:
    """Of well-measured genes of all levels; None if there are too few to judge a sample by."""
    typical = median(data.levels, 0)
    amounts = data.scale != "log" and has_logarithm(data)
    usable: Bool[np.ndarray, " gene"] = np.fmax.reduce(data.levels) > np.fmin.reduce(data.levels)
    if amounts:
        usable &= typical > LEAST_READS * (data.scale == "counts")
    if usable.sum() < FEWEST_GENES:
        return None
    order = np.lexsort((np.array(data.genes), typical))
    genes = _spread(order[usable[order]], MOST_GENES)
    values = data.levels[:, genes]
    counting = np.zeros(values.shape)
    if data.scale == "counts":
        counting = 1 / (np.maximum(values, 0) + 1)
        counting = np.maximum(counting - median(counting, 0), 0)
    if amounts:
        floor = 0.5 if data.scale == "counts" else 0.02 * typical[genes]
        values = np.log(np.maximum(values, 0) + floor)
    elif data.scale != "log":
        values = values / np.nanstd(values, 0)
    steps = _centred(values[adjacent[:, 0]] - values[adjacent[:, 1]])
    scatter = 1.48 * median(np.abs(steps), 0)  # as a standard deviation
    return _Logs(values, counting, np.fmax(scatter, LEAST_SCATTER))


def _pairs(courses: list[np.ndarray], lag: int) -> Int[np.ndarray, "pair 2"]:
    pairs = (np.column_stack([rows[:-lag], rows[lag:]]) for rows in courses)
    return np.vstack([np.empty((0, 2), int), *pairs])


def _centred(changes: np.ndarray) -> np.ndarray:
    """Without the shift that all genes share. Too few genes in common give a gap."""
    enough = np.isfinite(changes).sum(-1) >= FEWEST_GENES
    return changes - np.where(enough, median(changes), np.nan)[..., None]


def _spread(items: np.ndarray, most: int) -> np.ndarray:
    return items[:: len(items) // (most + 1) + 1]
