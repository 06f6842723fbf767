"""The label that samples of one donor, culture or replicate share."""

from collections.abc import Sequence

import pandas as pd

from grnjax.data.expression import Expression
from grnjax.io.design.account import Account
from grnjax.io.tables.headings import RUNS, words
from grnjax.io.tables.sample_labels import Labels


def is_run(heading: str, cells: Sequence[str]) -> bool:
    """Whether a column parts series without saying that they were treated alike."""
    return bool(RUNS.match(words(heading))) and len(set(cells)) > 1


def sample_labels(account: Account, frame: pd.DataFrame, named: Labels | None) -> list[str]:
    """Each sample's subject, else its run, else its replicate: in a column, or in its name."""
    lines = account.sheet.lines
    subjects = [heading for heading, use in account.uses.items() if use == "subject"]
    people = [lines[heading] for heading in subjects if not RUNS.match(words(heading))]
    # With its heading, experiment 1 is not taken for a subject when files are joined.
    runs = [
        [cell and f"{words(heading)} {cell}" for cell in lines[heading]]
        for heading in subjects
        if is_run(heading, lines[heading])
    ]
    replicates = [lines[heading] for heading, use in account.uses.items() if use == "replicate"]
    labels = [""] * len(frame)
    for found in filter(None, (people, runs, replicates)):
        cells = zip(labels, *found, strict=True)
        labels = [label or "_".join(filter(None, parts)) for label, *parts in cells]
    if any(labels) or named is None:
        return labels
    return named["subject"] if any(named["subject"]) else named["replicate"]


def joined_labels(parts: Sequence[Expression], names: Sequence[str]) -> tuple[str, ...]:
    """A donor is the same in every file, but replicate 1 of one file is not that of another."""
    labelled = sum(any(part.replicates) for part in parts)
    labels = []
    for part, name in zip(parts, names, strict=True):
        # A subject's series is named after it.
        ends = [series.name.removeprefix(series.condition).strip() for series in part.series]
        subjects = {"", *ends, *(word for end in ends for word in end.split("_"))}
        labels += [
            label if labelled == 1 or label in subjects else f"{name} {label}"
            for label in part.replicates or [""] * len(part.samples)
        ]
    return tuple(labels) if labelled else ()
