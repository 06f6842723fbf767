"""From text about the samples to when and how each was taken."""

import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from grnjax.errors import InputError, listing, require, unknown_name
from grnjax.io.design.replicates import has_replicates, runs_in, sample_labels
from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.covariates import takes_few_values
from grnjax.io.tables.headings import GROUPS, PERTURBATIONS, SHORT_TIMES, role, words
from grnjax.io.tables.sample_names import Named, conditions, find_times, is_counter, split_numbered
from grnjax.io.tables.table import Sheet
from grnjax.io.tables.times import parse_times, unit_of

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
            (NaN for a steady state), the `LABELS` as text, its dose of each stimulus, and the
            `label` that it shares with the samples of its subject or replicate.
        stimuli: the columns of `frame` that hold doses.
        in_order: a step back in time starts a new series.
        in_runs: the series are experiments, of which only a condition says that they are alike.
    """

    source: str
    frame: pd.DataFrame
    stimuli: tuple[str, ...] = ()
    unit: str = ""
    pseudotime: bool = False
    in_order: bool = False
    times_from_names: bool = False
    in_runs: bool = False

    def holding(self, frame: pd.DataFrame) -> "Design":
        return replace(self, frame=frame.reset_index(drop=True))


def read_design(
    sheet: Sheet, names: list[str], time: str | None, notes: list[str], cells: bool = False
) -> Design:
    """The design, with the sheet's rows numbered in order. `cells` are to be pooled."""
    timed, dosed = _time_columns(sheet, time), _dosed(sheet)
    doses = _doses(sheet, dosed)
    sheet = sheet.holding(sheet.about.drop(columns=[h for h in dosed if h not in timed]))
    pseudotime = bool(timed) and role(timed[0]) == "pseudotime"
    frame = pd.DataFrame({"row": np.arange(len(names)), "name": names})
    for label in LABELS:
        lines = [sheet.lines[heading] for heading in sheet.headed(label) if heading not in timed]
        frame[label] = _joined(lines, "+" if label in PERTURBATIONS else "_") if lines else ""
    unknown = [h for h in sheet.headed("sample", "", "gene", "value") if h not in timed]
    if timed:
        frame["time"], unit = _times_in_column(sheet, timed[0])
        if not pseudotime:
            _add_conditions(frame, sheet, unknown, notes)
    else:
        frame["time"], unit = _times_in_names(frame, sheet, unknown, notes)
    _check_conditions(list(dict.fromkeys(frame["condition"])), sheet.source)
    if frame["time"].count() > 2 and frame.groupby("subject")["time"].nunique().max() < 2:
        frame["subject"] = ""  # none was followed in time, so they are replicates
    pooled = cells or pseudotime
    titles = [] if pooled or (timed and not has_replicates(frame)) else unknown
    in_runs = any(frame["subject"]) and bool(runs_in(sheet))
    frame = frame.assign(**doses, label="" if pooled else sample_labels(sheet, frame, titles))
    if len(timed) > 1:
        branches = (frame.assign(time=_times_in_column(sheet, h)[0], condition=h) for h in timed)
        frame = pd.concat(branches, ignore_index=True)
    # Samples with names or replicate numbers of their own are not repeated runs of a series.
    in_order = sheet.in_order and not any(frame["replicate"] + frame["subject"])
    return Design(sheet.source, frame, tuple(doses), unit, pseudotime, in_order, not timed, in_runs)


def _joined(lines: list[list[str]], separator: str) -> list[str]:
    return [separator.join(filter(None, cells)) for cells in zip(*lines, strict=True)]


def _time_columns(sheet: Sheet, time: str | None) -> list[str]:
    """The column of times, or several if each holds the pseudotime of one branch."""
    if time is not None:
        if time not in sheet.lines:
            raise unknown_name(f"time column of {sheet.source}:", time, sheet.lines)
        return [time]
    found = sheet.headed("time") or sheet.headed("pseudotime")
    if len(found) < 2:
        return found or [heading for heading in sheet.lines if words(heading) in SHORT_TIMES][:1]
    moments = set(zip(*(sheet.lines[heading] for heading in found), strict=True))
    if len({heading.rstrip("0123456789 ._") for heading in found}) == 1:
        if role(found[0]) == "pseudotime":
            return found
        require(
            all(len(set(moment)) == 1 for moment in moments),
            f"{sheet.source} has tables side by side, each with its times. Give each its own file.",
        )
    plain = [heading for heading in found if words(heading) == "time"]
    require(
        plain and len(moments) == len(set(sheet.lines[plain[0]])),
        f"{sheet.source} has several columns of times: {listing(found)}. Choose one with "
        f"{_TIME_OPTION}.",
    )
    return plain[:1]


def _times_in_column(sheet: Sheet, heading: str) -> tuple[np.ndarray, str]:
    cells = _unnumbered(sheet.lines[heading], sheet)
    if sheet.in_order and "" in cells and role(heading) != "pseudotime":
        raise InputError(
            f"{sheet.place(cells.index(''))} has no time. Fill it in, or write 'steady' for a "
            "steady state."
        )
    for units in (sheet.lines[other] for other in sheet.headed("unit")):
        if any(map(unit_of, set(units))):
            cells = [cell and f"{cell} {unit}" for cell, unit in zip(cells, units, strict=True)]
    return parse_times(cells, heading, sheet.place)


def _unnumbered(times: list[str], sheet: Sheet) -> list[str]:
    """Only a header has had its repeated cells numbered."""
    return split_numbered(times) if sheet.axis == "column" else times


def _add_conditions(
    frame: pd.DataFrame, sheet: Sheet, unknown: list[str], notes: list[str]
) -> None:
    """Look for conditions under other headings, so that unlike samples are not pooled."""
    if frame.groupby("condition")["time"].nunique().max() == 1 and (
        named := find_times(frame["condition"].tolist())
    ):
        frame["condition"] = named.conditions()  # DESeq2's groups, such as WT_0h
    for heading in unknown:
        cells = sheet.lines[heading]
        distinct = len(set(cells))
        if not any(frame.duplicated(["condition", "subject", "replicate", *PERTURBATIONS, "time"])):
            return
        if not any(frame["condition"] + frame["subject"]):
            named = find_times(cells) if np.isnan(as_numbers(cells)).any() else None
            is_factor = not named and 2 * distinct <= len(cells) and role(heading) != "sample"
            labels = cells if is_factor else named.conditions() if named else conditions(cells)
            spans = frame["time"].groupby(np.array(labels, object)).nunique()
            if named and distinct == len(cells):
                frame["replicate"] = cells
            if len(spans) > 1 and np.mean(np.array(spans) > 1) >= 0.5:
                frame["condition"] = labels
                place = heading or "the names"
                notes.append(f"Took {listing(spans.index)} in {place} as conditions.")
                continue
        if 1 < distinct < len(cells) and role(heading) != "sample":
            notes.append(
                f"Did not use {heading!r} of {sheet.source}. If it sets treatments apart, head it "
                f"'condition ({heading})'."
            )


def _times_in_names(
    frame: pd.DataFrame, sheet: Sheet, unknown: list[str], notes: list[str]
) -> tuple[np.ndarray, str]:
    """Read the times out of the labels, and put the conditions that they name into `frame`."""
    grouped = sheet.headed("condition")
    lines = {heading: sheet.lines[heading] for heading in unknown + grouped}
    found = {heading: named for heading in lines if (named := _as_times(sheet, heading))}
    found = {heading: named for heading, named in found.items() if named.sure} or found
    require(
        len({tuple(named.times) for named in found.values()}) == 1,
        f"{sheet.source}: cannot tell the times of the samples {listing(frame['name'], 4)}. Put "
        "them in the names (WT_30min_rep1), or give a sheet with the columns 'sample' and 'time' "
        "with --samples FILE (in Python, samples=). If a column holds the times, name it with "
        f"{_TIME_OPTION}.",
    )
    heading, named = next(iter(found.items()))
    times, unit = parse_times(named.times, "", sheet.place)
    factors = [h for h in lines if h not in found and 2 * len(set(lines[h])) <= len(frame)]
    parts = [lines[h] if h in grouped else conditions(lines[h]) for h in factors]
    frame["condition"] = labels = _joined(_informative([*parts, named.conditions()]), "_")
    if len(set(described := _joined(list(lines.values()), " "))) == len(frame):
        frame["replicate"] = described
    if named.times != lines[heading]:
        row = int(np.nanargmax(times))
        moment = f"{times[row]:g} {unit}".strip() + (f" of {labels[row]!r}" if labels[row] else "")
        notes.append(f"Read times from the sample names: {lines[heading][row]!r} is time {moment}.")
    return times, unit


def _informative(lines: list[list[str]]) -> list[list[str]]:
    """The lines without copies, since a name often repeats its condition."""
    return [list(line) for line in dict.fromkeys(map(tuple, lines))]


def _as_times(sheet: Sheet, heading: str) -> Named | None:
    cells = sheet.lines[heading]
    numbers = as_numbers(cells)
    if np.isnan(numbers).any():
        return find_times(cells)
    # Plain numbers may also number the samples, or be the levels of a table without a header.
    if sheet.axis == "row":
        numbered = is_counter(numbers)
    else:
        numbered = is_counter(numbers, first=(1,)) and len(sheet.lines) > 1
    headed = role(heading) == "gene" or words(heading) in ("", "id", "name", "x")
    if numbered or not sheet.in_order or role(heading) in ("sample", "condition"):
        return None
    if np.ptp(numbers) == 0 or not (headed or numbers.min() == 0):
        return None
    return Named(_unnumbered(cells, sheet), [""] * len(cells), sure=False)


def _check_conditions(labels: list[str], source: str) -> None:
    folded = Counter(label.casefold() for label in labels)
    alike = [label for label in labels if folded[label.casefold()] > 1]
    require(not alike, f"{source}: are {listing(alike)} one condition? Spell them alike, or apart.")
    measures = [label for label in labels if role(label) == "value"]
    require(len(measures) < 2, f"{source} mixes {listing(measures)}. Keep one of them.")


def _dosed(sheet: Sheet) -> list[str]:
    """The columns of stimuli, of a dose with no drug beside it, and of a set temperature."""
    drugs = {words(heading) for heading in sheet.lines} & {"drug", "agent", "treatment"}
    doses = [h for h in sheet.headed("condition") if words(h) == "dose" and not drugs]
    return [
        *sheet.headed("stimulus"),
        *(h for h in doses if not np.isnan(as_numbers(sheet.lines[h])).any()),
        *(h for h in sheet.headed("environment") if _is_held(h, sheet.lines[h])),
    ]


def _is_held(heading: str, cells: list[str]) -> bool:
    """A lab sets the temperature and the pH, but only measures a culture's density."""
    return words(heading).startswith(("temp", "ph")) and takes_few_values(as_numbers(cells), 2)


def _doses(sheet: Sheet, headings: list[str]) -> dict[str, np.ndarray]:
    """Each stimulus in each sample: a number is a dose, and a word names a stimulus."""
    doses = {}
    for heading in headings:
        name = re.sub(r"(?i)^stimul(?:us|i)(?: ?\((.+)\)$|[\W_]+(?=\w))", r"\1", heading.strip())
        cells = ["0" if NOTHING.fullmatch(cell) else cell for cell in sheet.lines[heading]]
        cells = [re.sub(r"(?i)^(yes|true|on|\+)$", "1", cell) for cell in cells]
        numbers, texts = as_numbers(cells), np.array(cells, object)
        if np.nan_to_num(numbers).any():
            doses[f"stimulus {name}"] = np.nan_to_num(numbers)
        for word in dict.fromkeys(texts[np.isnan(numbers)]):
            doses[f"stimulus {word}"] = (texts == word).astype(float)
    return doses
