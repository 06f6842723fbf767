"""Whether the levels bear out the design: replicates agree, and neighbours in time are alike."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression, Series
from grnjax.errors import listing
from grnjax.preprocess.samples.medians import median
from grnjax.preprocess.samples.wild import FEWEST_GENES
from grnjax.preprocess.size_factors.counts import MANY_GENES

CHECK_THE_DESIGN = "Check the design: "
_MOST_GENES, _MOST_SAMPLES, _MOST_SERIES = 300, 200, 30

Levels = Float[np.ndarray, "sample gene"]


def comparable(levels: Levels) -> Levels:
    """Some genes, on a scale where their changes are alike in size, whatever the values are."""
    levels = levels[:, :: levels.shape[1] // 2000 + 1]
    if np.any(levels < 0) or not np.any(levels > 0):
        return levels
    return np.log(levels + 0.1 * np.median(levels[levels > 0]))


def _changes(data: Expression) -> Levels:
    """The departures from their median of the genes that vary most, free of library size."""
    logs = comparable(data.levels)
    logs = logs - median(logs, 0)
    if len(data.genes) >= MANY_GENES or not np.nan_to_num(data.levels[:50] % 1).any():
        logs = logs - median(logs)[:, None]
    sizes = np.nan_to_num(logs**2).mean(0)
    chosen = np.argsort(-sizes)[: min(_MOST_GENES, np.count_nonzero(sizes))]
    return logs[:, chosen] / sizes[chosen] ** 0.25  # no one gene is to decide


def _distances(rows: Levels) -> Float[np.ndarray, "sample sample"]:
    """Mean squared differences over the genes that both samples have."""
    values, present = np.nan_to_num(rows), ~np.isnan(rows) * 1.0
    squares, shared = values**2 @ present.T, present @ present.T
    return (squares + squares.T - 2 * values @ values.T) / np.where(shared, shared, np.nan)


def _course(series: Series, changes: Levels) -> tuple[np.ndarray, Levels]:
    times = np.unique(series.times)
    course = np.array([median(changes[series.samples[series.times == t]], 0) for t in times])
    measured = ~np.isnan(course).all(1)
    return times[measured], course[measured]


def _length(distances: np.ndarray, order: np.ndarray) -> float:
    return np.sqrt(np.maximum(distances[order[:-1], order[1:]], 0)).sum()


def separate_courses(data: Expression, changes: Levels | None = None) -> list[str]:
    """The series whose replicates each follow a smooth course of their own."""
    if not data.replicates:
        return []
    changes, found = _changes(data) if changes is None else changes, []
    for series in data.series[:_MOST_SERIES]:
        labels = np.array(data.replicates)[series.samples]
        courses = [
            _course(Series("", series.samples[labels == one], series.times[labels == one]), changes)
            for one in dict.fromkeys(labels[labels != ""])
        ]
        longest = max((times.tolist() for times, _ in courses), key=len, default=[])
        whole = np.array([course for times, course in courses if times.tolist() == longest])
        if len(whole) < 2 or len(longest) < 4:
            continue
        whole = whole[:, :, ~np.isnan(whole).any((0, 1))]
        whole = whole - whole.mean(1, keepdims=True)
        own = whole - whole.mean(0)
        # For noise, steps from one time to the next hold twice the variance.
        rough = (np.diff(own, axis=1) ** 2).sum() / max(2 * (own**2).sum(), 1e-100)
        sure = (1 - rough) * np.sqrt((len(own) - 1) * (len(longest) - 1) * own.shape[2]) > 4
        if sure and rough < 0.6 and (own**2).sum() > (whole**2).sum() / 3:
            found.append(series.name)
    return found


def smoother_as_listed(data: Expression) -> list[float]:
    """The times of a series in the table's order, if its levels follow that order far better."""
    unsorted = [one for one in data.series[:_MOST_SERIES] if not _in_order(one)]
    if not unsorted or (changes := _changes(data)).shape[1] < FEWEST_GENES:
        return []
    chance = max(0.2, 1.2 / np.sqrt(changes.shape[1]))
    for series in unsorted:
        times, course = _course(series, changes)
        if 4 < len(times) <= _MOST_SAMPLES:
            listed = np.argsort([series.samples[series.times == time].min() for time in times])
            distances = _distances(course)
            if _length(distances, listed) < (1 - chance) * _length(distances, np.sort(listed)):
                return times[listed].tolist()
    return []


def _in_order(series: Series) -> bool:
    firsts = np.unique(series.times, return_index=True)[1]
    return bool((np.diff(np.minimum.reduceat(series.samples, firsts)) > 0).all())


def cautions(data: Expression) -> list[str]:
    """Where the levels speak against the design, though they cannot say what is right."""
    if len(data.genes) < FEWEST_GENES:
        return []
    changes = _changes(data)
    found = (*_loose_replicates(data, changes), *_swaps(data, changes), *_unlike_series(data))
    return [CHECK_THE_DESIGN + text for text in found]


def _loose_replicates(data: Expression, changes: Levels) -> Iterator[str]:
    if names := separate_courses(data, changes):
        yield f"the replicates of {listing(names)} each follow a course of their own."
        return
    alike, apart = [], []
    for series in data.series:
        if not len(series.times) > len(set(series.times)) > 1 or len(series.times) > _MOST_SAMPLES:
            continue
        distances, times = _distances(changes[series.samples]), series.times
        labels = np.array(data.replicates or [""] * len(data.samples))[series.samples]
        # Samples of one donor are alike at all times, which says nothing about the design.
        pairs = np.triu((labels != labels[:, None]) | (labels == ""), 1) & ~np.isnan(distances)
        alike += distances[pairs & (times == times[:, None])].tolist()
        apart += distances[pairs & (times != times[:, None])].tolist()
    if len(alike) > 2 and apart and np.median(alike) > 0.9 * np.median(apart) > 0:
        yield (
            "replicates agree no better than samples of different times do. Either few genes "
            "change, or samples are mislabelled, or unlike conditions are pooled."
        )


def _swaps(data: Expression, changes: Levels) -> Iterator[str]:
    for series in data.series[:_MOST_SERIES]:
        if not 5 <= len(set(series.times)) <= 30:
            continue
        times, course = _course(series, changes)
        distances, order = _distances(course), np.arange(len(times))
        lengths = {}
        for first, second in combinations(order, 2):
            swapped = order.copy()
            swapped[[first, second]] = second, first
            lengths[times[first], times[second]] = _length(distances, swapped)
        best = min(lengths, key=lengths.__getitem__, default=None)
        if best and lengths[best] < 0.75 * _length(distances, order):
            yield (
                f"{series.name} runs far more smoothly with the times {best[0]:g} and {best[1]:g} "
                "swapped."
            )


def likeness(profiles: Levels, to: Float[np.ndarray, " gene"]) -> Float[np.ndarray, " sample"]:
    """The correlation of each row with one profile, over the genes."""
    pairs = profiles + 0 * to, to + 0 * profiles
    counts = np.maximum((~np.isnan(pairs[0])).sum(1, keepdims=True), 1)
    one, other = (np.nan_to_num(x - np.nansum(x, 1, keepdims=True) / counts) for x in pairs)
    return (one * other).sum(1) / np.sqrt((one**2).sum(1) * (other**2).sum(1) + 1e-100)


def _unlike_series(data: Expression) -> Iterator[str]:
    """Genes keep their rough order of level in any cell, but not in a column of statistics."""
    if len(data.genes) < 30 or not 2 <= len(data.series) <= _MOST_SERIES:
        return
    logs = comparable(data.levels)
    profiles = np.array([median(logs[series.samples], 0) for series in data.series])
    own = [
        np.median(likeness(logs[s.samples], p)) for s, p in zip(data.series, profiles, strict=True)
    ]
    best = int(np.argmax(own))
    unlike = likeness(profiles, profiles[best]) < 0.2
    if own[best] > 0.9 and unlike.any() and np.mean(data.levels[:, :2000] < 0) < 0.2:
        names = listing(np.array([series.name for series in data.series])[unlike])
        yield (
            f"the genes that are high in {data.series[best].name} are not so in {names}. One of "
            "them may hold statistics, and no expression levels."
        )
