"""Donors, animals or cultures that were each followed through the same treatment.

One that is sampled densely has fluctuations of its own, which pass from regulator to target and so
are evidence. One that is sampled sparsely only repeats its condition's course, and is a replicate.
"""

from dataclasses import replace

import numpy as np

from grnjax.data.expression import Expression, Series
from grnjax.preprocess.transforms import logarithm

MOST_TIMES = 12
"""With more, a subject is sampled densely enough to show fluctuations of its own."""


def pooled_subjects(data: Expression) -> Expression:
    """With one series for each condition, if its subjects have no dynamics of their own."""
    groups: dict[tuple, list[Series]] = {}
    for series in data.series:
        groups.setdefault((series.condition, _treatment(data, series)), []).append(series)
    shared = [group for group in groups.values() if len(group) > 1]
    if not (shared and any(data.replicates) and _are_replicates(data, shared)):
        return data
    pooled = []
    for first, *others in groups.values():
        visits = np.hstack([(series.samples, series.times) for series in (first, *others)])
        samples, times = np.unique(visits, axis=1)
        name = first.condition if others and first.condition else first.name
        pooled.append(Series(name, samples.astype(int), times, first.condition))
    return replace(data, series=tuple(pooled))


def _treatment(data: Expression, series: Series) -> tuple:
    """The range of each perturbation and stimulus in a series."""
    given = [part[series.samples] for part in (data.perturbation, data.stimuli) if part is not None]
    return tuple(end(part, 0).tobytes() for part in given for end in (np.min, np.max))


def _are_replicates(data: Expression, groups: list[list[Series]]) -> bool:
    """Whether sampling is sparse, and subjects differ under half as much as times do."""
    varying = np.fmax.reduce(data.levels) > np.fmin.reduce(data.levels)
    levels = data.levels[:, varying]
    logs = np.ma.masked_invalid(logarithm(levels, data.scale != "log" and np.nanmin(levels) >= 0))
    course = lasting = 0.0
    for group in groups:
        samples = np.concatenate([series.samples for series in group])
        times, of_sample = np.unique(np.concatenate([s.times for s in group]), return_inverse=True)
        if len(times) > min(MOST_TIMES, len(samples) / 2):  # or few times are shared
            return False
        means = np.ma.array([logs[samples[of_sample == at]].mean(0) for at in range(len(times))])
        departures = (logs[samples] - means[of_sample]).filled(0)
        course += len(group) * means.var(0).filled(0).sum()
        for own in np.split(departures, np.cumsum([len(series.times) for series in group[:-1]])):
            lasting += (own[1:] * own[:-1]).sum() / len(own)
    return lasting < course / 4
