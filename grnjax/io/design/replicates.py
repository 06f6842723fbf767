"""The label that samples of one donor, culture or replicate share."""

import re
from collections.abc import Sequence

import pandas as pd

from grnjax.data.expression import Expression
from grnjax.io.tables.headings import PERTURBATIONS, words
from grnjax.io.tables.sample_names import replicate_labels
from grnjax.io.tables.table import Sheet

_RUNS = re.compile(r"exp|run|trajectory|.*(series|course)")


def runs_in(sheet: Sheet) -> list[str]:
    """The columns that part series without saying that they were treated alike."""
    runs = [heading for heading in sheet.headed("subject") if _RUNS.match(words(heading))]
    return [heading for heading in runs if len(set(sheet.lines[heading])) > 1]


def sample_labels(sheet: Sheet, frame: pd.DataFrame, titles: Sequence[str]) -> list[str]:
    """Each sample's subject, else its run, else its replicate: in a column, or in `titles`."""
    subjects = sheet.headed("subject") if any(frame["subject"]) else []
    people = [sheet.lines[heading] for heading in subjects if not _RUNS.match(words(heading))]
    # With its heading, experiment 1 is not taken for a subject when files are joined.
    runs = [
        [cell and f"{words(heading)} {cell}" for cell in sheet.lines[heading]]
        for heading in runs_in(sheet)
        if heading in subjects
    ]
    replicates = [sheet.lines[heading] for heading in sheet.headed("replicate")]
    labels = [""] * len(frame)
    for lines in filter(None, (people, runs, replicates)):
        cells = zip(labels, *lines, strict=True)
        labels = [label or "_".join(filter(None, parts)) for label, *parts in cells]
    if any(labels):
        return labels
    return next(filter(any, (replicate_labels(sheet.lines[title]) for title in titles)), labels)


def has_replicates(frame: pd.DataFrame) -> bool:
    return any(frame.duplicated(["condition", *PERTURBATIONS, "time"]))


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
