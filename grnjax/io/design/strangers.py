"""Columns that stand among the samples, under a heading that does not give them away."""

import numpy as np
import pandas as pd
from jaxtyping import Bool

from grnjax.errors import listing
from grnjax.preprocess.samples.agreement import Levels, comparable, likeness
from grnjax.preprocess.samples.medians import median
from grnjax.preprocess.samples.wild import FEWEST_GENES

Flags = Bool[np.ndarray, " sample"]


def without_strangers(frame: pd.DataFrame, levels: Levels, notes: list[str]) -> pd.DataFrame:
    """The rows of a design that are samples, where only their names said so."""
    levels = levels[:, :: levels.shape[1] // 2000 + 1][frame["row"]]
    untimed = frame["time"].isna().to_numpy()
    unlike = untimed & _unlike(levels, ~untimed) if untimed.any() else untimed
    derived = _summaries(frame, levels)
    for found, reason in (
        (unlike, "no time, and unlike the samples"),
        (derived, "the mean or spread of replicates beside them"),
    ):
        if found.any():
            notes.append(f"Left out {listing(frame['name'][found], 20)}: {reason}.")
    return frame.loc[~(unlike | derived)]


def _unlike(levels: Levels, timed: Flags) -> Flags:
    """Out of the samples' range, fractions among counts, or with another order of the genes."""
    low, high = np.fmin.reduce(levels[timed]), np.fmax.reduce(levels[timed])
    margin = 2 * (high - low) + 0.5 * np.abs(high)
    unlike = ((levels < low - margin) | (levels > high + margin)).mean(1) > 0.3
    fractions = np.count_nonzero(np.nan_to_num(levels % 1), axis=1) > 0
    unlike |= fractions & (not fractions[timed].any())
    if levels.shape[1] >= FEWEST_GENES:
        logs = comparable(levels if (levels[timed] < 0).any() else np.maximum(levels, 0))
        profile = median(logs[timed], 0)
        alike, away = likeness(logs, profile), median(np.abs(logs - profile))
        if (usual := np.median(alike[timed])) > 0.7:
            far = (away > 4 * away[timed].max()) & ((alike < usual - 0.2) | (away > np.log(8)))
            unlike |= (alike < usual / 2) | far
    return unlike


def _summaries(frame: pd.DataFrame, levels: Levels) -> Flags:
    """The columns without a replicate's label that follow from those with one."""
    labelled, found = (frame["label"] != "").to_numpy(), np.zeros(len(frame), bool)
    if labelled.all() or not labelled.any() or levels.shape[1] < 3:
        return found
    complete = levels[:, ~np.isnan(levels[labelled]).any(0)]
    for (_, time), rows in frame.reset_index().loc[labelled].groupby(["condition", "time"]):
        group = complete[rows.index]
        if len(group) < 2 or not np.ptp(group, axis=0).any():
            continue
        spread = group.std(0, ddof=1)
        others = np.flatnonzero(~labelled & (frame["time"] == time))
        for summary in group.mean(0), spread, spread / np.sqrt(len(group)), group.sum(0):
            close = np.abs(complete[others] - summary) <= 0.05 * spread + 1e-9
            found[others] |= close[:, spread > 0].mean(1) > 0.8
    return found
