"""Which samples form a series."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from grnjax.data.expression import Series
from grnjax.errors import listing
from grnjax.io.design.doses import NOTHING
from grnjax.io.design.labels import Design
from grnjax.io.design.timing import single_time
from grnjax.io.tables.doubt import Doubt
from grnjax.io.tables.headings import PERTURBATIONS
from grnjax.io.tables.times import spelt


def find_series(design: Design, notes: list[str]) -> tuple[list[Series], list[Series]]:
    """A series for each condition and subject, whose repeated times are replicates.

    Those that have a condition but only one time come apart, as snapshots.
    """
    frame = design.frame.loc[design.frame["time"].notna()]
    series = []
    for (condition, subject), group in frame.groupby([_treatments(design), "subject"], sort=False):
        name = " ".join(filter(None, (condition, subject)))
        rows, times = group["row"].to_numpy(), group["time"].to_numpy()
        blocks = _blocks(times, design.source) if design.in_order else [slice(None)]
        for number, block in enumerate(blocks, 1):
            label = f"{name or 'series'}{' ' * bool(name)}{number}" if len(blocks) > 1 else name
            series.append(Series(label or "series1", rows[block], times[block], condition))
    series = _share_starts(series, notes)
    moving = [one for one in series if one.times[0] < one.times[-1]]
    if series and not moving:
        if frame["time"].nunique() == 1:
            raise Doubt(single_time(design.source, spelt(series[0].times[0], design.unit)))
        raise Doubt(
            f"{design.source}: no series has two different times (the series are "
            f"{listing(one.name for one in series)}). Samples of one time course must share their "
            "condition and subject."
        )
    timed = np.concatenate([np.empty(0, int), *(one.samples for one in moving)])
    if loose := dict.fromkeys(design.frame["name"][~np.isin(design.frame["row"], timed)]):
        notes.append(f"Took samples that lie in no series as steady states: {listing(loose)}.")
    return moving, [one for one in series if one.condition and one.times[0] == one.times[-1]]


def repeats(design: Design) -> np.ndarray:
    """For each row of the design, which run of its series it is in from 1, or 0 if there is one."""
    frame, runs = design.frame, np.zeros(len(design.frame), int)
    timed = frame.loc[frame["time"].notna()]
    for _, group in timed.groupby([_treatments(design), "subject"]) if design.in_order else ():
        blocks = _blocks(group["time"].to_numpy(), design.source)
        for number, block in enumerate(blocks if len(blocks) > 1 else [], 1):
            runs[group.index[block]] = number
    return runs


def _treatments(design: Design) -> pd.Series:
    """Each sample's condition, with the perturbations and stimuli that set it apart."""
    frame = design.frame
    labels: pd.Series = frame.loc[:, "condition"]
    for column in (*PERTURBATIONS, *design.stimuli):
        if column in design.stimuli:
            name = column.removeprefix("stimulus ")
            cells = frame[column].map(lambda dose, name=name: f"{name}={dose:g}" if dose else "")
            # A stimulus may change along a series, so it parts only samples of one time.
            within = [labels, frame["subject"], frame["time"]]
            if design.in_order and _changes_within_runs(frame.assign(dose=cells)):
                continue
        else:
            cells = frame[column].map(
                lambda c, k=column: "" if NOTHING.fullmatch(c) else f"{c} {k}"
            )
            within = [labels, frame["subject"], frame["time"].where(frame["subject"] != "", 0)]
        differs = cells.groupby(within).transform("nunique").gt(1)
        parted = differs.groupby([labels, frame["subject"]]).transform("any")
        labels = (labels + " " + cells.where(parted, "")).str.strip()
    return labels


def _changes_within_runs(frame: pd.DataFrame) -> bool:
    """Whether the rows are whole time courses, one after another, in which a dose is switched."""
    steps = frame["time"].diff()
    runs = frame.groupby(steps.lt(0).cumsum())
    whole = runs["time"].first().nunique() == 1 and 0 not in steps.to_numpy()
    return whole and bool(runs["dose"].nunique().gt(1).any())


def _blocks(times: np.ndarray, source: str) -> list[slice]:
    """The runs between the places where time turns back."""
    steps = np.sign(np.diff(times))
    turns = np.flatnonzero(steps == (-1 if steps.sum() >= 0 else 1)) + 1
    blocks = [slice(*ends) for ends in zip([0, *turns], [*turns, len(times)], strict=True)]
    shortest = min(len(set(times[block])) for block in blocks)
    if len(set(times)) == len(times) and shortest < 4:
        return [slice(None)]
    starts = {times[block].min() for block in blocks}
    if not (len(blocks) == 1 or shortest > 3 or (shortest > 1 and len(starts) == 1)):
        raise Doubt(
            f"{source}: the times repeat and are out of order "
            f"({listing(f'{time:g}' for time in times)}). Add a column 'series' for separate time "
            "courses, or 'replicate' for replicates of one."
        )
    return blocks


def _share_starts(series: list[Series], notes: list[str]) -> list[Series]:
    """Start series that lack the first time from samples that were taken only then."""
    first = min((one.times[0] for one in series), default=0)
    starts = [one for one in series if one.times[-1] == first]

    def likeness(start: Series, one: Series) -> int:
        return len(set(re.split("[ _]", start.name)) & set(re.split("[ _]", one.name)))

    shared, series = [], list(series)
    for number, one in enumerate(series):
        best = max((likeness(start, one) for start in starts), default=0)
        nearest = [start for start in starts if likeness(start, one) == best]
        if one.times[0] > first and len(nearest) == 1:
            samples = np.append(nearest[0].samples, one.samples)
            series[number] = replace(one, samples=samples, times=[*nearest[0].times, *one.times])
            shared.append(one.name)
    late = [one.name for one in series if first < one.times[0] < one.times[-1]]
    if late and any(one.times[0] == first and NOTHING.fullmatch(one.condition) for one in series):
        notes.append(
            f"No sample of {listing(late)} is at time {first:g}. If the control's is also their "
            "start, list it once more for each in a sample sheet."
        )
    if shared:
        notes.append(f"The samples taken only at time {first:g} start {listing(shared)}.")
    return series
