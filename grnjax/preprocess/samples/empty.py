"""Samples that show next to nothing of the genes which the others show."""

from collections import defaultdict

import numpy as np
from jaxtyping import Bool, Int

from grnjax.data.expression import Expression, Series
from grnjax.preprocess.samples.medians import median
from grnjax.preprocess.samples.wild import FEWEST_GENES
from grnjax.preprocess.stabilising import LEAST_READS, has_logarithm

FAINT = {"counts": 0.1, "linear": 0.01}
"""A gene is absent below this share of its usual level, unless it has `LEAST_READS` even so."""

Flags = Bool[np.ndarray, " sample"]


def empty_samples(data: Expression) -> Flags:
    """The samples in which most genes are missing, absent or at one and the same value."""
    missing = np.isfinite(data.levels).sum(1) == 0
    amounts = data.scale != "log" and has_logarithm(data)
    blank = np.zeros(len(missing), bool)
    # A knockout may well silence a small panel, so only counts tell a failed steady state.
    steady = [data.steady] if data.scale == "counts" else []
    for rows in (*(series.samples for series in data.series), *steady):
        if len(rows := rows[~missing[rows]]):
            blank[rows] |= _blank(data, rows, amounts)
    if blank.any():
        blank &= ~_by_design(data, blank, missing)
    return missing | blank


def _blank(data: Expression, rows: Int[np.ndarray, " sample"], amounts: bool) -> Flags:
    """Judged within a series, since files may differ in their genes and units.

    What is usual is the upper quartile, which is a good sample's even if half of them failed.
    """
    levels, upper = data.levels[rows], 3 * len(rows) // 4
    shown = np.isfinite(levels) & (levels != median(levels)[:, None])
    if data.scale == "log":
        usual = np.sort(np.nan_to_num(levels, nan=-np.inf), 0)[upper]
        shown &= levels >= usual + np.log2(FAINT["linear"])
    elif amounts:
        usual = np.sort(np.nan_to_num(levels), 0)[upper]
        counted = data.scale == "counts"
        floor = np.minimum(FAINT[data.scale] * usual, LEAST_READS if counted else np.inf)
        shown &= (levels >= floor) & (usual > LEAST_READS * counted)
    genes = shown.sum(1)
    expected = np.sort(genes)[upper]
    return (genes <= expected / 3) & (expected >= FEWEST_GENES - 2)


def _by_design(data: Expression, blank: Flags, missing: Flags) -> Flags:
    """Blank samples that are a state of the system, or the reference of ratios."""
    meant, at_time = np.zeros(len(blank), bool), defaultdict(set)
    for series in data.series:
        for row, time in zip(series.samples, series.times, strict=True):
            if not missing[row]:
                at_time[time].add(row)
    for rows in map(list, at_time.values()):
        meant[rows] |= len(rows) > 2 and blank[rows].all()
    if data.scale == "counts":
        return meant & (np.nansum(data.levels, 1) > 0)
    for series in data.series:
        if len(filled := np.flatnonzero(~(blank | missing)[series.samples])):
            first, last = series.times[filled[[0, -1]]]
            for end, edge in ((series.times < first, first), (series.times > last, last)):
                rows = series.samples[end]
                if blank[rows].any() and _is_state(data, series, blank, rows[blank[rows]][0], edge):
                    meant[rows] = True
    return meant


def _is_state(data: Expression, series: Series, blank: Flags, row: int, edge: float) -> bool:
    """Whether a series plausibly starts or ends at a blank sample, which lies next to `edge`."""
    state, levels = data.levels[row], data.levels[series.samples]
    if np.isnan(state).mean() > np.isnan(levels).mean() + 0.5:
        return False
    # Ratios to the start lie on both sides of its 0, 1 or 100%.
    constant = median(state)
    if row in series.samples[series.times < edge] and constant in (0, 1, 100):
        above, below = (levels > constant).sum(), (levels < constant).sum()
        if min(above, below) > (above + below) / 10:
            return True
    # Else the typical gene must be on its way there, or all but reach it at another time.
    away = np.abs(levels - state)
    furthest = np.fmax.reduce(away)
    away = away / np.where(furthest > 0, furthest, np.nan)
    beside = median(median(away[series.times == edge], 0))
    nearest = median(np.fmin.reduce(away[~blank[series.samples]]))
    return bool(beside < 1 / 2 or nearest < 1 / 10)
