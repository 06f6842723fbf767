"""The times in one column, or in several that add up or compete."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from grnjax.errors import listing
from grnjax.io.design import clocks
from grnjax.io.design.account import Account
from grnjax.io.design.clocks import Groups, Times
from grnjax.io.design.factors import is_technical
from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.codes import codes_of, follows, go_together
from grnjax.io.tables.doubt import UNKNOWN, Doubt
from grnjax.io.tables.headings import words
from grnjax.io.tables.numbering import is_counter, split_numbered
from grnjax.io.tables.sample_names import Named, find_times, in_phrases
from grnjax.io.tables.table import Sheet
from grnjax.io.tables.times import (
    AT_MIDDLE,
    WINDOW,
    can_read,
    fills_the_day,
    parse_times,
    spelt,
    unit_of,
)

TIME_OPTION = "--time COLUMN (in Python, time='COLUMN')"


class Timing(NamedTuple):
    """The times of each branch, of which only a pseudotime has several.

    Attributes:
        named: if the times stood among other words, their column and what was found in it.
    """

    times: dict[str, Times]
    unit: str = ""
    pseudotime: bool = False
    named: tuple[str, Named] | None = None
    in_column: bool = True


def from_columns(account: Account, found: list[str], groups: Groups, chosen: bool) -> Timing:
    """The times in the columns that are headed so. The user may have `chosen` the one."""
    if len(found) > 1 and (added := _days_and_hours(account, found, groups)):
        return added
    heading = _best(account.sheet, found)
    for other in found:
        if other != heading:
            account.leave(other, f"{heading!r} gives the times")
    if not chosen and (better := _behind_ranks(account, heading)):
        account.leave(heading, "it only counts the times")
        return better
    return _in_column(account, heading, groups)


def several_columns(sheet: Sheet, found: list[str]) -> Doubt:
    return Doubt(
        f"{sheet.source} has several columns of times: {listing(found)}. Choose one with "
        f"{TIME_OPTION}, or combine them."
    )


def _parsed(sheet: Sheet, heading: str) -> tuple[Times, str] | None:
    with suppress(Doubt):
        return parse_times(sheet.lines[heading], heading, sheet.place)


def _are_ranks(sheet: Sheet, heading: str) -> bool:
    """T1, T2, T3 give the order of the times, and no more."""
    times, unit = _parsed(sheet, heading) or (None, "")
    return times is not None and not unit and is_counter(times[~np.isnan(times)])


def _best(sheet: Sheet, found: list[str]) -> str:
    """Of several columns, the one that settles the others. They must agree, or only count."""
    if len(found) == 1:
        return found[0]
    lines = {heading: codes_of(sheet.lines[heading]) for heading in found}
    if len({heading.rstrip("0123456789 ._") for heading in found}) == 1:
        if any(len(set(row)) > 1 for row in zip(*(sheet.lines[h] for h in found), strict=True)):
            raise Doubt(
                f"{sheet.source} has tables side by side, each with its times. Give each its own "
                "file."
            )
        return found[0]
    finest = [h for h in found if all(follows(line, lines[h]) for line in lines.values())]
    plain = sorted(finest, key=lambda heading: words(heading) != "time")
    times = {heading: parsed[0] for heading in plain if (parsed := _parsed(sheet, heading))}
    real = [heading for heading in times if not _are_ranks(sheet, heading)]
    if not all(_agree(times[real[0]], times[heading]) for heading in real):
        real = [heading for heading in real if not clocks.are_clock_times(sheet.lines[heading])]
        finest = finest if len(real) == 1 or (real and words(real[0]) == "time") else []
    if not finest:
        raise several_columns(sheet, found)
    return (real or list(times) or plain)[0]


def _agree(times: Times, others: Times) -> bool:
    """Whether two columns differ in their unit and origin at most."""
    one, other = ((t - np.nanmin(t)) / (np.nanmax(t) - np.nanmin(t) or 1) for t in (times, others))
    return np.allclose(one, other, atol=0.005, equal_nan=True)


def _behind_ranks(account: Account, heading: str) -> Timing | None:
    """The real times, if the column only counts them and another one, or the names, have them."""
    sheet = account.sheet
    if not _are_ranks(sheet, heading):
        return None
    ranks, order = codes_of(sheet.lines[heading]), parse_times(sheet.lines[heading], "", str)[0]
    for other in account.headed("", "sample"):
        cells = sheet.lines[other]
        named = None if all(map(can_read, set(cells))) else find_times(cells)
        with suppress(Doubt):
            times, unit = parse_times(named.times if named else cells, other * (not named), str)
            line = codes_of(list(map(str, times)))
            rising = np.all(np.diff(times[np.argsort(order)]) >= 0)
            if unit and rising and go_together(line, ranks):
                if np.array_equal(times, order):
                    return None
                if named:
                    account.remarks.append(f"Read the times from the names in {other!r}.")
                else:
                    account.use(other, "time")
                return Timing({"": times}, unit)
    return None


def _days_and_hours(account: Account, found: list[str], groups: Groups) -> Timing | None:
    """A column of days and one of the hours within them, such as `day` and `ZT`."""
    sheet = account.sheet
    parsed = {h: one for h in found if (one := _parsed(sheet, h)) and not np.isnan(one[0]).any()}
    daily = [heading for heading, (_, unit) in parsed.items() if unit == "d"]
    if len(found) != 2 or len(parsed) != 2 or len(daily) != 1:
        return None
    (other,) = set(found) - set(daily)
    by_clock = clocks.are_clock_times(sheet.lines[other])
    days, hours = parsed[daily[0]][0], parsed[other][0] / (60 if by_clock else 1)
    restarts = not follows(codes_of(sheet.lines[daily[0]]), codes_of(sheet.lines[other]))
    if not (by_clock and hours.max() < 24) and not (restarts and fills_the_day(hours)):
        return None
    if not by_clock and (parsed[other][1] not in ("", "h") or np.diff(np.unique(days)).max() != 1):
        return None
    added = clocks.over_days(days - days.min(), hours, groups, sheet.source)
    if added is None:
        return None
    account.use(daily[0], "days, to which the hours are added")
    account.use(other, "time")
    return Timing({"": added.round(9)}, "h")


def _in_column(account: Account, heading: str, groups: Groups) -> Timing:
    sheet, cells = account.sheet, account.use(heading, "time")
    cells = split_numbered(cells) if sheet.axis == "column" else cells  # as R numbers a header
    if sheet.in_order and "" in cells:
        raise Doubt(
            f"{sheet.place(cells.index(''))} has no time. Fill it in, or write 'steady' for a "
            "steady state.",
            [cell or UNKNOWN for cell in cells],
        )
    if UNKNOWN in cells:
        raise Doubt(f"{sheet.place(cells.index(UNKNOWN))}: replace the ? by the time.", cells)
    if clocks.are_dates(cells):
        return Timing(
            {"": clocks.since_start(clocks.hours_of_dates(cells, sheet.place), groups)}, "h"
        )
    cells, named = _with_units(account, heading, cells), None
    if not all(map(can_read, set(cells))):
        named = in_phrases(cells)
        pairs = zip(cells, named.times, strict=True)
        cells = [cell if can_read(cell) or not time else time for cell, time in pairs]
        account.remarks += [named.remark] if named.remark else []
    times, unit = parse_times(cells, heading, sheet.place)
    if any(re.fullmatch(WINDOW, cell, re.IGNORECASE) for cell in set(cells)):
        account.remarks.append(AT_MIDDLE)
    if clocks.are_clock_times(cells):
        unheaded = [h for h in account.headed("") if clocks.are_dates(sheet.lines[h])]
        dates = account.headed("date") + [h for h in unheaded if not is_technical(h)]
        for dated in [h for h in dates if len(set(sheet.lines[h])) > 1][:1]:
            days = clocks.hours_of_dates(sheet.lines[dated], sheet.place) // 24
            if (added := clocks.over_days(days, times / 60, groups, sheet.source)) is not None:
                account.use(dated, "the date of the clock times")
                return Timing({"": clocks.since_start(added, groups)}, "h")
        clocks.check_clock(cells, times, groups, sheet.place)
    return Timing({"": times}, unit, named=named and (heading, named))


def _with_units(account: Account, heading: str, cells: list[str]) -> list[str]:
    """The times with the units of a column of their own, which is the nearest one after them."""
    lines = account.sheet.lines
    later = list(lines)[list(lines).index(heading) :]
    # One letter may be a sex or a genotype, unless the heading says that it is a unit.
    worded = [h for h in lines if all(map(unit_of, set(lines[h]))) and max(map(len, lines[h])) > 2]
    for other in sorted(account.headed("unit") + worded, key=lambda other: other not in later):
        units = [re.sub(r"\(s\)", "", unit) for unit in lines[other]]
        if any(map(unit_of, set(units))):
            account.use(other, "the unit of time")
            rows = zip(cells, as_numbers(cells), units, strict=True)
            return [spelt(n, u) if unit_of(u) and not np.isnan(n) else c for c, n, u in rows]
    return cells
