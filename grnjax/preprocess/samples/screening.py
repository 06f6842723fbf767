"""Set aside the samples that would mislead every analysis, and name them."""

from dataclasses import replace

import numpy as np

from grnjax.data.expression import Expression
from grnjax.preprocess.samples.agreement import CHECK_THE_DESIGN
from grnjax.preprocess.samples.copies import COUNTED_ONCE, as_measured, misplaced_copies
from grnjax.preprocess.samples.empty import empty_samples
from grnjax.preprocess.samples.wild import wild_samples

_OPENING = "Set aside "


def without_bad_samples(data: Expression, notes: list[str]) -> Expression:
    """With gaps in place of empty, wild and misplaced samples, so that series keep their times.

    A sample that `notes` already names is not named again.
    """
    empty, wild, copies = set(), {}, {}
    while True:
        measured = as_measured(data)
        gaps = np.isnan(data.levels).all(1)
        if rows := np.flatnonzero(empty_samples(measured) & ~gaps).tolist():
            empty.update(rows)
        elif rows := misplaced_copies(measured):
            copies |= rows
        elif rows := wild_samples(measured):
            wild |= rows
        else:
            break
        data = _with_gaps(data, list(rows))

    names = data.samples
    told = " ".join(note for note in notes if note.startswith(_OPENING))
    unnamed = {row for row in np.flatnonzero(gaps).tolist() if f" {names[row]!r}" not in told}
    if empty := sorted(empty | (unnamed - {*wild, *copies})):
        notes.append(
            f"{_OPENING}{', '.join(repr(names[row]) for row in empty)} as empty: every gene is 0, "
            "or most are missing, very low or at one value."
        )
    notes += [
        f"{_OPENING}{names[row]!r} as a copy: it has the same values as {names[of]}."
        for row, of in sorted(copies.items())
    ]
    if wild:
        listed = ", ".join(f"{names[row]!r} ({wild[row]:.1f} times)" for row in sorted(wild))
        notes.append(
            f"{_OPENING}{listed} as wild: the typical gene is that much further than usual from "
            "the replicates and neighbouring times."
        )
    return data


def sample_warnings(data: Expression) -> list[str]:
    """The notes that name the samples and series which do not count, or doubt the design."""
    return [
        note for note in data.notes if note.startswith((_OPENING, COUNTED_ONCE, CHECK_THE_DESIGN))
    ]


def _with_gaps(data: Expression, rows: list[int]) -> Expression:
    levels = data.levels.copy()
    levels[rows] = np.nan
    return replace(data, levels=levels)
