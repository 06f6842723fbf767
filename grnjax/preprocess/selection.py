"""Which genes are kept."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from grnjax.data.expression import Expression
from grnjax.errors import listing, require
from grnjax.preprocess.samples.medians import median
from grnjax.preprocess.stabilising import Samples


def without_flat_genes(data: Expression, keep: Collection[str], notes: list[str]) -> Expression:
    """Leave out the genes that are empty or constant, unless they are listed or perturbed."""
    flat = ~(np.fmax.reduce(data.levels) > np.fmin.reduce(data.levels))
    require(not flat.all(), "No gene's level differs between the samples. Check the table.")
    flat &= [gene not in keep for gene in data.genes]
    if data.perturbation is not None:
        flat &= (data.perturbation == 1).all(0)
    if not flat.any():
        return data
    genes = np.array(data.genes, object)
    notes.append(
        f"Left out {flat.sum():,} of {len(genes):,} genes that are constant or empty: "
        f"{listing(genes[flat])}."
    )
    return data.select(genes[~flat])


def most_changing(data: Expression, top: int) -> set[str]:
    """The genes whose log level, at the median of its replicates, varies most."""
    require(isinstance(top, int | np.integer) and top > 0, f"--top must be 1 or more, not {top}.")
    levels = data.levels
    if data.scale != "log" and (levels > 0).any():
        # The floor keeps the noise of barely expressed genes from looking like a large change.
        floor = 20 if data.scale == "counts" else 0.25 * np.median(levels[levels > 0])
        levels = np.log(np.maximum(levels, 0) + floor)
    levels = _without_lone_extremes(levels, data)
    times = [s.samples[s.times == time] for s in data.series for time in np.unique(s.times)]
    points = np.vstack([levels[data.steady], *(median(levels[rows], 0) for rows in times)])
    means = np.nansum(points, 0) / np.maximum((~np.isnan(points)).sum(0), 1)
    change = np.nansum((points - means) ** 2, 0)
    return {data.genes[column] for column in np.lexsort((data.genes, -change))[:top]}


def _without_lone_extremes(levels: Samples, data: Expression) -> Samples:
    """A gene's highest and lowest values in its series, no further out than the others span."""
    timed = np.setdiff1d(np.arange(len(levels)), data.steady)
    if len(timed) < 5:
        return levels
    lowest, next_lowest = np.sort(levels[timed], 0)[:2]
    highest, next_highest = -np.sort(-levels[timed], 0)[:2]
    bounds = 2 * next_lowest - highest, 2 * next_highest - lowest
    # A step away from the only sample of the start is the commonest response of all.
    starts = {row for s in data.series for row in s.samples[s.times == s.times[0]]}
    rows = np.setdiff1d(timed, list(starts) if len(starts) == 1 else [])
    levels = levels.copy()
    levels[rows] = np.clip(levels[rows], *bounds)
    return levels


def was_cut(notes: Iterable[str]) -> bool:
    """Whether the notes say that `only` chose these genes from more."""
    return any(re.match(r"Kept [\d,]+ of [\d,]+ genes", note) for note in notes)


def only(data: Expression, chosen: Collection[str], which: str, notes: list[str]) -> Expression:
    """The chosen genes, without the steady states whose perturbed gene is not among them."""
    kept = np.array([gene in chosen for gene in data.genes])
    if kept.all():
        return data
    notes.append(f"Kept {kept.sum():,} of {len(kept):,} genes: {which}.")
    if data.perturbation is not None:
        hidden = (data.perturbation[data.steady][:, ~kept] != 1).any(1)
        if hidden.any() and (data.series or not hidden.all()):
            notes.append(f"Left out {hidden.sum():,} steady states that perturb other genes.")
            data = data.subset(data.series, data.steady[~hidden])
    return data.select(np.array(data.genes, object)[kept])
