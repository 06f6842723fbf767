"""Series and samples that were given twice, and are no new evidence."""

from collections import Counter, defaultdict
from dataclasses import replace
from hashlib import blake2b

import numpy as np
from jaxtyping import Int

from grnjax.data.expression import Expression, Series
from grnjax.errors import listing
from grnjax.preprocess.samples.medians import median
from grnjax.preprocess.samples.wild import FEWEST_GENES, Rows

COUNTED_ONCE = "Counted once "


def without_copies(data: Expression, notes: list[str]) -> Expression:
    """Each series, replicate and steady state once. Series may still start from one state."""
    marks = _marks(as_measured(data))
    series, twice = _distinct_series(data, marks)
    repeats: dict[int, int] = {}

    def firsts(rows: np.ndarray, times: np.ndarray) -> list[bool]:
        seen: dict[tuple[float, int], int] = {}
        for row, time in zip(rows.tolist(), times, strict=True):
            first = seen.setdefault((time, int(marks[row])), row)
            if first != row and _is_distinctive(data, row):
                repeats[row] = first
        return [row not in repeats for row in rows]

    kept = [firsts(one.samples, one.times) for one in series]
    series = [_part(one, mask) for one, mask in zip(series, kept, strict=True)]
    steady = data.steady[firsts(data.steady, np.zeros(len(data.steady)))]
    if twice:
        notes.append(f"{COUNTED_ONCE}the series that are copies of others: {listing(twice)}.")
    if repeats:
        names = (f"{data.samples[row]} repeats {data.samples[of]}" for row, of in repeats.items())
        notes.append(f"{COUNTED_ONCE}the samples that are copies of others: {listing(names)}.")
    if not twice and not repeats:
        return data
    left = np.concatenate([steady, *(one.samples for one in series)])
    masks = [(one, np.isin(one.samples, left)) for one in data.snapshots]
    snapshots = tuple(_part(one, mask) for one, mask in masks if mask.any())
    return replace(data, snapshots=snapshots).subset(series, steady)


def misplaced_copies(data: Expression) -> dict[int, int]:
    """The row of each sample that repeats one of another time or series, and of that one.

    Of the two, the copy is the one that is less like its neighbours.
    """
    marks, places = _marks(data), defaultdict(dict)
    for series in data.series:
        for place, row in enumerate(series.samples.tolist()):
            places[marks[row]][row] = series, place
    pairs = [group for group in places.values() if len(group) > 1]
    # Only a simulation without noise has so many equal samples.
    if len(pairs) > max(len(marks) / 20, 3) + len(data.series) / 2:
        return {}
    copies = {}
    for group in pairs:
        starts = sum(series.times[place] == series.times[0] for series, place in group.values())
        times = {series.times[place] for series, place in group.values()}
        if len(group) > 2 or starts > 1 or (len(times) == 1 and _share_a_past(group, marks)):
            continue
        misfits = {row: _misfit(data, one, place, marks) for row, (one, place) in group.items()}
        original, copy = sorted(group, key=lambda row: misfits[row])
        # A simulation that has come to rest also repeats itself, but then all but stands still.
        if _is_distinctive(data, copy) and misfits[original] > 0.01:
            copies[copy] = original
    return copies


def as_measured(data: Expression) -> Expression:
    """Counts as they were sequenced: normalising hides a copy, and fills a failed library."""
    if data.scale != "counts" or data.size_factors is None:
        return data
    levels = (data.levels * data.size_factors[:, None]).round(6)
    return replace(data, levels=levels, size_factors=None)


def _marks(data: Expression) -> Int[np.ndarray, " sample"]:
    """A number that samples share if their levels, and what was done to them, are equal."""
    arrays = [a for a in (data.levels, data.perturbation, data.stimuli) if a is not None]
    firsts: dict[bytes, int] = {}
    marks = np.arange(len(data.samples))
    for row in np.flatnonzero(~np.isnan(data.levels).all(1)).tolist():
        values = np.nan_to_num(np.concatenate([a[row] for a in arrays]), nan=np.inf) + 0.0
        # Dropping the last bits forgives the rounding of a normalisation.
        rounded = (values.view(np.uint64) + 2**15) >> 16
        marks[row] = firsts.setdefault(blake2b(rounded.tobytes()).digest(), row)
    return marks


def _distinct_series(data: Expression, marks: np.ndarray) -> tuple[list[Series], list[str]]:
    """Those that are not wholly part of another, and a phrase for each of the rest."""
    series, holders, kept, twice = data.series, defaultdict(list), set(), []
    points = [set(zip(one.times, marks[one.samples], strict=True)) for one in series]
    shared = Counter(point for own in points for point in own)
    for number in sorted(range(len(series)), key=lambda number: -len(points[number])):
        own = points[number]
        candidates = holders[min(own, key=shared.__getitem__)]
        whole = next((other for other in candidates if own <= points[other]), None)
        if whole is not None and _is_distinctive(data, series[number].samples, 3 * FEWEST_GENES):
            twice.append(f"{series[number].name} repeats {series[whole].name}")
            continue
        kept.add(number)
        for point in own:
            holders[point].append(number)
    return [series[number] for number in sorted(kept)], twice


def _part(series: Series, mask: np.ndarray | list[bool]) -> Series:
    return replace(series, samples=series.samples[mask], times=series.times[mask])


def _is_distinctive(data: Expression, rows: Rows, least: int = FEWEST_GENES - 1) -> bool:
    """Whether the samples have so many different values that no others have them by chance."""
    values = data.levels[rows]
    return len(np.unique(values[np.isfinite(values)])) >= least


def _share_a_past(group: dict[int, tuple[Series, int]], marks: np.ndarray) -> bool:
    """Whether two series are one up to here, as before a treatment."""
    one, other = (set(marks[s.samples[s.times < s.times[place]]]) for s, place in group.values())
    return one == other


def _misfit(data: Expression, series: Series, place: int, marks: np.ndarray) -> float:
    """How far the typical gene is from the samples beside this one, as a share of its range."""
    row = series.samples[place]
    beside = series.samples[max(place - 2, 0) : place + 3]
    beside = beside[marks[beside] != marks[row]]
    span = np.fmax.reduce(data.levels) - np.fmin.reduce(data.levels)
    away = np.abs(data.levels[beside] - data.levels[row]) / np.where(span > 0, span, np.nan)
    return float(median(median(away)))
