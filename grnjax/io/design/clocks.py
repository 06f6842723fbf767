"""Times that are given by the clock and the calendar."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.doubt import UNKNOWN, Doubt
from grnjax.io.tables.times import CLOCK, as_clock, fills_the_day, spelt

Times = Float[np.ndarray, " sample"]
Groups = Int[np.ndarray, " sample"]
Place = Callable[[int], str]

_DATE = re.compile(
    r"(\d{4}([-/])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d{4}|\d\d)|\d\d?[- ][A-Za-z]{3}[- ]\d{2,4})"
    r"([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?(Z|[-+]\d\d:?\d\d)?)?"
)


def are_dates(cells: Sequence[str]) -> bool:
    return all(map(_DATE.fullmatch, set(cells)))


def are_clock_times(cells: Sequence[str]) -> bool:
    return all(CLOCK.fullmatch(as_clock(cell)) for cell in set(cells))


def hours_of_dates(cells: Sequence[str], place: Place) -> Times:
    """The hours since the first date's midnight."""
    serials = as_numbers(cells)
    if np.all((serials > 20_000) & (serials < 80_000)):  # a spreadsheet's count of days
        return 24 * (serials - np.floor(serials.min()))
    texts = pd.Series([re.sub(r"(?<=:\d\d)(Z|[-+]\d\d:?\d\d)$", "", cell) for cell in cells])
    readings = []
    for day_first in (False,) if re.match(r"\d{4}", cells[0]) else (True, False):
        moments = pd.to_datetime(texts, format="mixed", dayfirst=day_first, errors="coerce")
        for row in np.flatnonzero(moments.isna()).tolist():
            raise Doubt(f"{place(row)}: {cells[row]!r} is no date. Write it as 2024-03-01.")
        # pandas turns a date round that it cannot read as asked.
        firsts = texts.str.extract(r"^(\d\d?)[-/.]\d").to_numpy(float)[:, 0]
        asked = (moments.dt.day if day_first else moments.dt.month).to_numpy()
        if np.all(np.isnan(firsts) | (firsts == asked)) and (day_first or "." not in cells[0][:3]):
            readings.append(
                (moments - moments.min().normalize()).dt.total_seconds().to_numpy() / 3600
            )
    if not readings or not np.array_equal(readings[0], readings[-1]):
        raise Doubt(
            f"{place(0)}: in {cells[0]!r} the day may come first, or the month. Write dates as "
            "2024-03-01."
        )
    return readings[0]


def since_start(hours: Times, groups: Groups) -> Times:
    """Courses with the same schedule start together, whatever their dates."""
    courses = pd.Series(hours).groupby(groups)
    own = (hours - courses.transform("min").to_numpy()).round(9)
    alike = pd.Series(own).groupby(groups).agg(frozenset).nunique() == 1
    return own if alike and own.any() else (hours - hours.min()).round(9)


def over_days(days: Times, hours: Times, groups: Groups, source: str) -> Times | None:
    """The hours since the first midnight, or None if each day has courses of its own."""
    if pd.Series(days).groupby(groups).nunique().max() < 2:
        return None
    together = 24 * days + hours
    schedules = pd.Series(hours).groupby([groups, days]).agg(frozenset)
    repeated = schedules.groupby(level=0).nunique().max() == 1 and len(schedules.iloc[0]) > 1
    if repeated and np.diff(np.unique(days)).min() > 1:
        return None
    if repeated and not (fills_the_day(hours) and np.diff(np.unique(days)).max() == 1):
        raise Doubt(
            f"{source}: each day has the same hours, so the days may continue one time course, or "
            "be repeats of it. Give the time since the start of each course.",
            [UNKNOWN] * len(hours),
        )
    return together


def check_clock(cells: Sequence[str], minutes: Times, groups: Groups, place: Place) -> None:
    """Refuse a clock that runs on past noon or midnight, judging by the order of the samples."""
    courses = pd.Series(minutes).groupby(groups)
    starts, steps = courses.transform("first").to_numpy(), courses.diff().to_numpy()
    earlier = minutes < starts
    half_day = minutes.min() >= 60 and minutes.max() < 13 * 60
    turn, name = (720, "noon") if half_day else (1440, "midnight")
    for row in np.flatnonzero(earlier & (steps < -turn / 3) & (minutes.max() < 1440)).tolist():
        onward = minutes + turn * earlier
        raise Doubt(
            f"{place(row)}: {cells[row]!r} seems to lie past {name}. Give the time since the "
            "start, or a date and a 24-hour clock.",
            [spelt(time, "min") for time in onward - onward.min()],
        )
