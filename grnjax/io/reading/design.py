"""From text about the samples to when and how each was taken."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from grnjax.errors import InputError, listing, require, unknown_name
from grnjax.io.reading.headings import GROUPS, PERTURBATIONS, SHORT_TIMES, TIMES, role, words
from grnjax.io.reading.sample_names import conditions, find_times, is_counter, split_numbered
from grnjax.io.reading.table import Sheet
from grnjax.io.reading.times import parse_times, unit_of

LABELS = (*GROUPS, *PERTURBATIONS)
NOTHING = re.compile(
    r"|0|-|n/?a|nan|none|no|false|wt|wild[ _-]?type|control|ctrl|untreated|mock|vehicle|off",
    re.IGNORECASE,
)
_TIME_OPTION = "--time COLUMN (in Python, time='COLUMN')"


@dataclass(frozen=True, eq=False)
class Design:
    """How the samples were taken.

    Attributes:
        frame: a row for each use of a sample, with its `row` in the levels, its `name`, its `time`
            (NaN for a steady state), the `LABELS` as text, and its dose of each stimulus.
        stimuli: the columns of `frame` that hold doses.
        in_order: a step back in time starts a new series.
    """

    source: str
    frame: pd.DataFrame
    stimuli: tuple[str, ...] = ()
    unit: str = ""
    pseudotime: bool = False
    in_order: bool = False
    times_from_names: bool = False

    def holding(self, frame: pd.DataFrame) -> "Design":
        return replace(self, frame=frame.reset_index(drop=True))


def read_design(sheet: Sheet, names: list[str], time: str | None, notes: list[str]) -> Design:
    """The design, with the sheet's rows numbered in order."""
    about = sheet.about.reset_index(drop=True)
    roles = {heading: role(heading) for heading in about}
    timed = _time_columns(sheet, time)
    frame = pd.DataFrame({"row": np.arange(len(about)), "name": names})
    for label in LABELS:
        headings = [h for h in about if roles[h] == label and h not in timed]
        frame[label] = _joined(about[headings], "+" if label in PERTURBATIONS else "_")
    unknown = [h for h in about if roles[h] in ("", "gene", "sample", "value") and h not in timed]

    if timed:
        units = [h for h in about if roles[h] == "unit" and about[h].map(unit_of).any()]
        cells = about[timed[0]].tolist()
        if units:
            cells = [
                cell and f"{cell} {unit}" for cell, unit in zip(cells, about[units[0]], strict=True)
            ]
        if sheet.in_order and "" in cells and roles[timed[0]] != "pseudotime":
            raise InputError(
                f"{sheet.place(cells.index(''))} has no time. Fill it in, or write 'steady' for a "
                "steady state."
            )
        frame["time"], unit = parse_times(_unnumbered(cells, sheet), timed[0], sheet.place)
        used = (
            _add_conditions(frame, about[unknown], notes) if roles[timed[0]] != "pseudotime" else []
        )
        unknown = [heading for heading in unknown if heading not in used]
    else:
        frame["time"], unit = _times_in_names(sheet, frame, unknown, notes)
        unknown = []
    if frame["time"].notna().sum() > 2 and frame.groupby("subject")["time"].nunique().max() < 2:
        frame["subject"] = ""  # none was followed in time, so they are replicates
    spellings = pd.Series(frame["condition"].unique())
    alike = spellings[spellings.str.casefold().duplicated(keep=False)]
    require(
        alike.empty,
        f"{sheet.source}: are {listing(alike)} one condition? Spell them alike, or apart.",
    )
    if ignored := [
        h for h in unknown if h.strip() and not (about[h].is_unique or len(set(about[h])) == 1)
    ]:
        notes.append(
            f"Did not use {listing(ignored, 10)} of {sheet.source}. A column that sets treatments "
            "apart needs a heading such as 'condition' or 'condition (dose)'."
        )
    doses = _doses(about[[heading for heading in about if roles[heading] == "stimulus"]], sheet)
    pseudotime = bool(timed) and roles[timed[0]] == "pseudotime"
    # Samples with names or replicate numbers of their own are not repeated runs of a series.
    in_order = sheet.in_order and not (frame[["replicate", "subject"]] != "").any(axis=None)
    frame = frame.join(doses)
    design = Design(sheet.source, frame, tuple(doses), unit, pseudotime, in_order, not timed)
    branches = [
        design.frame.assign(time=parse_times(about[h].tolist(), "", sheet.place)[0], condition=h)
        for h in timed
        if len(timed) > 1
    ]
    return design.holding(pd.concat(branches)) if branches else design


def _time_columns(sheet: Sheet, time: str | None) -> list[str]:
    """The column of times, or several if each holds the pseudotime of one branch."""
    about = sheet.about
    if time is not None:
        if time not in about:
            raise unknown_name(f"time column of {sheet.source}:", time, about.columns)
        return [time]
    found = [heading for heading in about if role(heading) == "time"]
    found = found or [heading for heading in about if role(heading) in TIMES]
    found = found or [heading for heading in about if words(heading) in SHORT_TIMES][:1]
    if len(found) > 1 and len({heading.rstrip("0123456789 ._") for heading in found}) == 1:
        require(
            role(found[0]) == "pseudotime" or (about[found].nunique(axis=1) == 1).all(),
            f"{sheet.source} has tables side by side, each with its times. Give each its own file.",
        )
        return found if role(found[0]) == "pseudotime" else found[:1]
    plain = [heading for heading in found if words(heading) == "time"]
    if len(plain) == 1 and len(about[found].drop_duplicates()) == about[plain[0]].nunique():
        return plain
    require(
        len(found) < 2,
        f"{sheet.source} has several columns of times: {listing(found)}. Choose one with "
        f"{_TIME_OPTION}.",
    )
    return found


def _unnumbered(times: list[str], sheet: Sheet) -> list[str]:
    """Only a header has had its repeated cells numbered."""
    return split_numbered(times) if sheet.axis == "column" else times


def _joined(columns: pd.DataFrame, separator: str) -> list[str]:
    lines = [columns[heading].tolist() for heading in columns] or [[""] * len(columns)]
    return [separator.join(filter(None, cells)) for cells in zip(*lines, strict=True)]


def _add_conditions(frame: pd.DataFrame, unknown: pd.DataFrame, notes: list[str]) -> list[str]:
    """Look for conditions under other headings, so that unlike samples are not pooled."""
    if frame.groupby("condition")["time"].nunique().max() == 1 and (
        named := find_times(frame["condition"].tolist())
    ):
        frame["condition"] = conditions(named.rests)  # DESeq2's groups, such as WT_0h
    labelled = (frame[["condition", "subject"]] != "").any(axis=None)
    if labelled or not frame.duplicated(["replicate", *PERTURBATIONS, "time"]).any():
        return []
    for heading in unknown:
        cells = unknown[heading].tolist()
        named = find_times(cells)
        labels = pd.Series(conditions(named.rests if named else cells))
        if not named and 2 * len(set(cells)) <= len(cells) and role(heading) != "sample":
            labels = pd.Series(cells)
        spans = frame["time"].groupby(labels).nunique()
        if named and len(set(cells)) == len(cells):
            frame["replicate"] = cells
        if len(spans) > 1 and 2 * (spans > 1).sum() >= len(spans):
            frame["condition"] = labels
            notes.append(f"Took {listing(spans.index)} in {heading or 'the names'} as conditions.")
            return [heading]
    return []


def _times_in_names(
    sheet: Sheet, frame: pd.DataFrame, unknown: list[str], notes: list[str]
) -> tuple[np.ndarray, str]:
    """Read the times out of the labels, and put the conditions that they name into `frame`."""
    about = sheet.about
    grouped = [heading for heading in about if role(heading) == "condition"]
    lines = {heading: about[heading].tolist() for heading in unknown + grouped}
    readings = {heading: _reading(heading, line, sheet) for heading, line in lines.items()}
    found = {heading: reading for heading, reading in readings.items() if reading}
    found = {heading: reading for heading, reading in found.items() if reading[2]} or found
    if not found or len({tuple(times) for times, _, _ in found.values()}) > 1:
        raise InputError(
            f"{sheet.source}: cannot tell the times of the samples {listing(frame['name'], 4)}. "
            "Put them in the names (WT_30min_rep1), or give a sheet with the columns 'sample' and "
            "'time' with --samples FILE (in Python, samples=). If a column holds the times, name "
            f"it with {_TIME_OPTION}."
        )
    heading, (texts, rests, _) = next(iter(found.items()))
    times, unit = parse_times(texts, "", sheet.place)
    others = [h for h in unknown if h not in found and 2 * len(set(lines[h])) <= len(about)]
    parts = [conditions(lines[h]) for h in others]
    if heading in grouped or not grouped:
        frame["condition"] = _joined(pd.DataFrame([*parts, conditions(rests)]).T, "_")
    measures = {c for c in frame["condition"].unique() if role(c) == "value"}
    require(
        len(measures) < 2, f"{sheet.source} mixes {listing(sorted(measures))}. Keep one of them."
    )
    described = _joined(about[list(lines)], " ")
    if len(set(described)) == len(described):
        frame["replicate"] = described
    if texts != lines[heading]:
        row = int(np.nanargmax(times))
        condition = frame["condition"].iloc[row]
        notes.append(
            f"Read the times from the sample names: {lines[heading][row]!r} is time "
            + f"{times[row]:g} {unit}".strip()
            + (f" of {condition!r}." if condition else ".")
        )
    return times, unit


def _reading(
    heading: str, cells: list[str], sheet: Sheet
) -> tuple[list[str], list[str], bool] | None:
    """A line of labels as times, as what else it says, and as whether it surely holds times."""
    numbers = pd.to_numeric(pd.Series(cells), errors="coerce")
    if numbers.notna().all():
        # Plain numbers may also be sample numbers, or the levels of a table without a header.
        labelled = role(heading) == "gene" or heading.strip().lower() in ("", "id", "name", "x")
        counts = is_counter(numbers, first=(0, 1) if sheet.axis == "row" else (1,))
        numbered = counts and (sheet.axis == "row" or sheet.about.shape[1] > 1)
        if numbered or role(heading) in ("sample", "condition") or numbers.nunique() < 2:
            return None
        if not sheet.in_order or not (labelled or numbers.min() == 0):
            return None
        return _unnumbered(cells, sheet), [""] * len(cells), False
    named = find_times(cells)
    return named and (named.times, named.rests, named.sure)


def _doses(columns: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    """A column of doses for each stimulus: a number is a dose, and a word names a stimulus."""
    doses = {}
    for heading in columns:
        name = re.sub(r"(?i)^stimul(us|i)[\W_]+(?=\w)", "", heading).strip()
        cells = columns[heading].map(lambda c: "0" if NOTHING.fullmatch(c) else c)
        cells = cells.replace(r"(?i)^(yes|true|on|\+)$", "1", regex=True)
        numbers = pd.to_numeric(cells, errors="coerce")
        for row in np.flatnonzero(np.isinf(numbers)):
            raise InputError(f"{sheet.place(int(row))}: the dose is infinite. Correct it.")
        if numbers.fillna(0).any():
            doses[f"stimulus {name}"] = numbers.fillna(0).astype(float)
        for word in cells[numbers.isna()].unique():
            doses[f"stimulus {word}"] = (cells == word).astype(float)
    return pd.DataFrame(doses, index=columns.index)
