"""From text about the samples to when and how each was taken."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from string import ascii_uppercase

import numpy as np
import pandas as pd

from grnjax.errors import listing
from grnjax.io.design.account import Account
from grnjax.io.design.doses import NOTHING, read_doses
from grnjax.io.design.factors import SERIES, at_several_times, beyond, explain, indicators, joined
from grnjax.io.design.replicates import is_run, sample_labels
from grnjax.io.design.time_columns import Timing
from grnjax.io.design.timing import NamedDoubt, checked_times, read_times
from grnjax.io.tables.codes import Codes, codes_of, follows, go_together
from grnjax.io.tables.doubt import UNKNOWN, Doubt
from grnjax.io.tables.headings import GROUPS, PERTURBATIONS, role, without_slips
from grnjax.io.tables.measures import check_one_measure
from grnjax.io.tables.numbering import REPLICATE, without_marks
from grnjax.io.tables.sample_labels import Labels
from grnjax.io.tables.sample_names import find_times
from grnjax.io.tables.table import Sheet
from grnjax.io.tables.times import spelt

LABELS = (*GROUPS, *PERTURBATIONS)


@dataclass(frozen=True, eq=False)
class Design:
    """How the samples were taken.

    Attributes:
        frame: a row for each use of a sample, with its `row` in the levels, its `name`, its `time`
            (NaN for a steady state), the `LABELS` as text, its dose of each stimulus, and the
            `label` that it shares with the samples of its subject or replicate. With `doubts`,
            `when` holds the time as far as it is known.
        stimuli: the columns of `frame` that hold doses.
        in_order: a step back in time starts a new series.
        in_runs: the series are experiments, of which only a condition says that they are alike.
        guessed: only a bare number or letter in their names marks the replicates.
        doubts: the questions that must be answered before the design is used.
    """

    source: str
    frame: pd.DataFrame
    stimuli: tuple[str, ...] = ()
    unit: str = ""
    pseudotime: bool = False
    in_order: bool = False
    times_from_names: bool = False
    in_runs: bool = False
    guessed: bool = False
    doubts: tuple[str, ...] = ()

    def holding(self, frame: pd.DataFrame) -> "Design":
        return replace(self, frame=frame.reset_index(drop=True))


def read_design(
    sheet: Sheet, names: list[str], time: str | None, notes: list[str], cells: bool = False
) -> Design:
    """The design, with the sheet's rows numbered in order. `cells` are to be pooled."""
    account = Account(sheet)
    frame = pd.DataFrame({"row": np.arange(len(names)), "name": names})
    timing = _timing(account, frame, time)
    doses = read_doses(account)
    frame = frame.assign(time=next(iter(timing.times.values())), **doses)
    _add_columns(account, frame, timing)
    labels = _add_names(account, frame, timing) if timing.named else None
    frame["label"] = sample_labels(account, frame, labels)
    if pooled := cells or timing.pseudotime:
        for heading in list(account.open):
            if timing.pseudotime or sheet.lines[heading] == names:
                account.leave(heading, "cells are kept apart only by a 'condition (...)'")
    elif "when" in frame and not timing.named:
        frame["condition"] = _untimed_conditions(frame)
    explain(account, frame, list(doses))
    if pooled:
        frame["label"] = ""
    elif not account.doubts:
        timing = checked_times(account, timing, names)
    _check_conditions(list(dict.fromkeys(frame["condition"])), account)
    notes += account.notes()

    runs = [h for h, use in account.uses.items() if use == "subject" and is_run(h, sheet.lines[h])]
    named_runs = labels is not None and is_run(labels["subject"][0], labels["subject"])
    # Samples with names or replicate numbers of their own are not repeated runs of a series.
    own = account.named_in_time or any(frame["replicate"] + frame["subject"])
    if len(timing.times) > 1:
        branches = (frame.assign(time=times, condition=h) for h, times in timing.times.items())
        frame = pd.concat(branches, ignore_index=True)
    return Design(
        sheet.source,
        frame,
        tuple(doses),
        timing.unit,
        timing.pseudotime,
        in_order=sheet.in_order and not own,
        times_from_names=not timing.in_column,
        in_runs=bool(runs or named_runs),
        guessed=labels is not None and labels.guessed,
        doubts=tuple(account.doubts),
    )


def _timing(account: Account, frame: pd.DataFrame, time: str | None) -> Timing:
    """The times or, in doubt, stand-ins that let the rest of the design be read."""
    sheet = account.sheet
    moments = codes_of([""] * len(frame), *(sheet.lines[h] for h in sheet.headed("time", "date")))
    lines = [codes_of(sheet.lines[h]) for h in sheet.headed("condition", "subject", "replicate")]
    courses = [line for line in lines if not follows(moments, line)]  # a mouse may die at its time
    try:
        return read_times(account, time, codes_of(np.zeros(len(frame), int), *courses))
    except Doubt as doubt:
        account.doubts.append(str(doubt))
        frame["when"] = known = doubt.times or [UNKNOWN] * len(frame)
        for heading in sheet.headed("time", "pseudotime", "date", "unit"):
            frame[f"note ({heading.strip()})"] = sheet.lines[heading]
            account.leave(heading, "in doubt")
        stand_ins = codes_of([text if text != UNKNOWN else str(n) for n, text in enumerate(known)])
        named = doubt.named if isinstance(doubt, NamedDoubt) else None
        return Timing({"": stand_ins.astype(float)}, named=named, in_column=not named)


def _untimed_conditions(frame: pd.DataFrame) -> list[str]:
    """For a sheet to fill in: what names such as WT_1 and KO_2 share, if no column says it."""
    stems = [re.sub(r"[\W_]*\d+[A-Za-z]?$", "", n) for n in without_marks(frame["name"].tolist())]
    shared = (
        len(set(stems)) > 1 and min(Counter(stems).values()) > 1 and not any(frame["condition"])
    )
    return stems if shared else frame["condition"].tolist()


def _add_columns(account: Account, frame: pd.DataFrame, timing: Timing) -> None:
    """The labels under headings that say what they are."""
    lines, times = account.sheet.lines, codes_of(pd.factorize(frame["time"])[0] + 1)
    timed = frame["time"].notna().to_numpy()

    def at_one_time(heading: str) -> bool:
        return any(timed) and follows(times[timed], codes_of(lines[heading])[timed])

    for label in LABELS:
        headings = account.headed(label) + (_counting(account) if label == "replicate" else [])
        headings = [h for h in headings if not (timing.named and h == timing.named[0])]
        parts = []
        for heading in headings:
            cells, nested = lines[heading], label in SERIES[:2] and at_one_time(heading)
            if nested and label == "subject" and timed.sum() > 2:
                account.leave(heading, "none was followed in time, so they are replicates")
                continue
            if nested and label == "condition":
                named = find_times(cells)
                if named and go_together(codes_of(named.times), times):
                    cells = Labels(cells, named)["condition"]  # DESeq2's groups, such as WT_0h
                elif not all(map(at_one_time, headings)):
                    continue  # it numbers groups of replicates, and may yet set some apart
                elif times.max() > 1:
                    _check_stages(account, heading, frame["time"].to_numpy(), times)
            account.use(heading, label)
            parts.append(cells)
        if label == "condition" and (flagged := indicators(account)):
            parts.append(flagged)
        frame[label] = joined(parts, "+" if label in PERTURBATIONS else "_") if parts else ""


def _check_stages(account: Account, heading: str, moments: np.ndarray, times: Codes) -> None:
    """WT_early, WT_mid and WT_late may be one series, or two that share their start."""
    cells = account.sheet.lines[heading]
    lasting = at_several_times([cell.replace(" ", "_") for cell in cells], times)
    untreated = NOTHING.fullmatch(cells[int(np.nanargmin(moments))])
    if follows(codes_of(cells), codes_of(lasting, times)) and not untreated:
        account.ask(
            f"each value of {heading!r} ({listing(dict.fromkeys(cells), 4)}) occurs at one time "
            "only. If they name the times, give the samples of a time course one condition. If "
            "they are treatments, list the first sample once for each."
        )


def _counting(account: Account) -> list[str]:
    """The lines that hold rep1, rep2 under any heading, or 1, 2 or A, B in a row of the header."""
    found = []
    for heading in account.headed("", "gene"):
        cells = set(account.sheet.lines[heading])
        counts = (set(map(str, range(1, len(cells) + 1))), set(ascii_uppercase[: len(cells)]))
        unheaded = account.sheet.axis == "column" and (not heading.strip() or role(heading))
        if 2 * len(cells) <= len(account.sheet.about) and (
            all(map(REPLICATE.fullmatch, cells)) or (unheaded and cells in counts)
        ):
            found.append(heading)
    return found


def _add_names(account: Account, frame: pd.DataFrame, timing: Timing) -> Labels:
    """What else the cells say in which the times stood."""
    assert timing.named
    sheet, (heading, named) = account.sheet, timing.named
    cells = sheet.lines[heading]
    labels = Labels(cells, named)
    known, own = frame["condition"].tolist(), labels["condition"]
    numbered = go_together(codes_of(own), codes_of(frame["replicate"].tolist()))
    if labels.doubt and numbered:  # the column of replicates says what LPS1 and LPS2 are
        own = [label.rstrip("0123456789") for label in own]
    if timing.in_column:  # in "6 h after infection", the same words stand beside every time
        later = {label for label, time in zip(own, frame["time"], strict=True) if time} - {""}
        own = own if len(later) > 1 else [""] * len(own)
    else:
        account.use(heading, "sample" if role(heading) != "condition" else "time and condition")
        account.named_in_time = len(set(zip(*sheet.lines.values(), strict=True))) == len(frame)
    frame["condition"] = joined([known, beyond(own, joined([known, frame["subject"].tolist()]))])
    for label in "subject", "batch":
        frame[label] = (
            joined([frame[label].tolist(), labels[label]])
            if not any(frame[label])
            else frame[label]
        )
    if not timing.in_column and frame.groupby("subject")["time"].nunique().max() < 2:
        frame["subject"] = ""
    if labels.doubt and not (any(known) or numbered):
        account.ask(labels.doubt)
    if not (timing.in_column or account.doubts or named.times == cells):
        row = int(np.nanargmax(frame["time"]))
        moment = spelt(frame["time"].iloc[row], timing.unit)
        account.remarks.append(
            f"Read the design from the sample names: {cells[row]!r} is time {moment}"
            f"{labels.explain(row)}."
        )
    return labels


def _check_conditions(labels: list[str], account: Account) -> None:
    for heading, use in account.uses.items():
        if use == "condition":
            check_one_measure(
                list(dict.fromkeys(account.sheet.lines[heading])), account.sheet.source
            )
    check_one_measure(labels, account.sheet.source)
    plain = {label: without_slips(label) for label in labels}
    folded = Counter(plain.values())
    if alike := [label for label in labels if folded[plain[label]] > 1]:
        account.ask(f"are {listing(alike)} one condition? Spell them alike, or apart.")
