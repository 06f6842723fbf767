"""The samples that were treated alike."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.data.expression import Expression, Series

FEWEST_GENES = 10
"""Fewer could agree in two samples, or all be 0 in one, by chance."""


class Condition(NamedTuple):
    """The samples of all series that were treated alike.

    Attributes:
        cultures: a label for each sample's donor or replicate, or else for its series.
        perturbed: the factor on each gene whose transcription the experimenter set, by column.
        declared: whether the user named it as a condition.
        starts_others: whether it is only the shared start of other conditions.
    """

    name: str
    samples: Int[np.ndarray, " sample"]
    times: Float[np.ndarray, " sample"]
    cultures: tuple[str, ...]
    perturbed: Mapping[int, float]
    declared: bool
    starts_others: bool

    @classmethod
    def of(
        cls, name: str, series: Sequence[Series], data: Expression, originals: np.ndarray
    ) -> "Condition":
        labels = data.replicates or [""] * len(data.samples)
        uses = {
            (int(sample), float(time)): labels[sample] or one.name * (len(series) > 1)
            for one in series
            for sample, time in zip(originals[one.samples], one.times, strict=True)
        }
        samples, times = map(np.array, zip(*uses, strict=True))
        own, perturbed = np.concatenate([one.samples for one in series]), {}
        if data.perturbation is not None:
            factors = data.perturbation[own]
            for gene in np.flatnonzero((factors != 1).any(0)):
                perturbed[int(gene)] = float(factors[factors[:, gene] != 1, gene].mean())
        starts = not np.ptp(times) and not np.isin(own, data.steady).any()
        cultures, declared = tuple(uses.values()), bool(series[0].condition)
        return cls(name, samples, times, cultures, perturbed, declared, bool(starts))

    def from_first_measured(self, data: Expression) -> "Condition":
        """Without its first times if they are empty, and so no reference for the later ones."""
        measured = self.times[~np.isnan(data.levels[self.samples]).all(1)]
        if not len(measured) or (kept := self.times >= measured.min()).all():
            return self
        cultures = tuple(compress(self.cultures, kept))
        return self._replace(samples=self.samples[kept], times=self.times[kept], cultures=cultures)


def conditions_of(data: Expression) -> list[Condition]:
    """Series without a condition are separate experiments, unless they are named subjects."""
    groups, dosed = defaultdict(list), any(one.condition for one in data.series)
    for number, series in enumerate((*data.series, *data.snapshots) if data.series else ()):
        key = number
        if dosed and data.stimuli is not None and not data.stimuli[series.samples].any():
            key = "untreated"
        elif data.replicates and {data.replicates[s] for s in series.samples} == {series.name}:
            key = "all subjects"
        groups[series.condition or key].append(series)
    originals = originals_of(data)
    return [
        Condition.of(key if isinstance(key, str) else series[0].name, series, data, originals)
        for key, series in groups.items()
    ]


def originals_of(data: Expression) -> Int[np.ndarray, " sample"]:
    """For each sample, the first one of its time with the same levels. A copy is no replicate."""
    originals, firsts = np.arange(len(data.samples)), {}
    for series in (*data.series, *data.snapshots) if len(data.genes) >= FEWEST_GENES else ():
        for sample, time in zip(series.samples, series.times, strict=True):
            originals[sample] = firsts.setdefault(
                (time, hash(data.levels[sample].tobytes())), sample
            )
    return originals


def empty_samples(data: Expression) -> Int[np.ndarray, " empty"]:
    """The samples in which no gene was detected."""
    possible = data.scale == "linear" and len(data.genes) >= FEWEST_GENES
    return np.flatnonzero(possible & (data.levels == 0).all(1))
