"""Where the times stand: in columns, or in the names."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from grnjax.errors import listing, unknown_name
from grnjax.io.design import clocks
from grnjax.io.design.account import Account
from grnjax.io.design.clocks import Groups
from grnjax.io.design.time_columns import TIME_OPTION, Timing, from_columns, several_columns
from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.codes import codes_of
from grnjax.io.tables.doubt import UNKNOWN, Doubt
from grnjax.io.tables.headings import SHORT_TIMES, role, words
from grnjax.io.tables.numbering import is_counter, split_numbered
from grnjax.io.tables.sample_names import Named, find_times, one_time
from grnjax.io.tables.table import Sheet
from grnjax.io.tables.times import (
    parse_times,
)
from grnjax.preprocess.samples.agreement import CHECK_THE_DESIGN

_BRANCH = re.compile(r"(lineage|curve|branch|path) ?\d+")


class NamedDoubt(Doubt):
    def __init__(self, message: str, heading: str, named: Named) -> None:
        super().__init__(message, named.times)
        self.named = heading, named


def read_times(account: Account, time: str | None, groups: Groups) -> Timing:
    """`groups` are the courses that the other columns tell apart."""
    sheet = account.sheet
    if time is not None and time not in sheet.lines:
        raise unknown_name(f"time column of {sheet.source}:", time, sheet.lines)
    found = _varying(sheet, sheet.headed("time")) if time is None else [time]
    found = [heading for heading in found if words(heading) not in ("month", "duration")] or found
    if not found or role(found[0]) == "pseudotime":
        found = found or sheet.headed("pseudotime") or _branches(sheet)
        if found:
            return _pseudotime(account, found)
    if time is None and (not found or len(set(sheet.lines[found[0]])) == 1):
        dated = [h for h in sheet.headed("", "sample", "gene") if clocks.are_dates(sheet.lines[h])]
        named = None if dated and len(sheet.lines) == 1 else _in_names(account)
        sure = named is not None and named[1].sure
        # An age or a date is the time only if nothing else is.
        short = [h for h in sheet.lines if words(h) in SHORT_TIMES - ({"age"} if sure else set())]
        found = found or _varying(sheet, short)[:1]
        if named and (not found or (sure and len(set(sheet.lines[found[0]])) == 1)):
            return _from_names(account, *named)
        dates = [h for h in sheet.headed("date") if clocks.are_dates(sheet.lines[h])]
        found = found or (dates or dated * (len(sheet.lines) == 1))[:1]
    if not found:
        raise _no_times(sheet)
    return from_columns(account, found, groups, chosen=time is not None)


def checked_times(account: Account, timing: Timing, names: list[str]) -> Timing:
    """The times, with the unit of the names if those hold the same numbers.

    Say if the times only count, or if the names hold times in another order than the column.
    """
    (times,) = timing.times.values()
    named = find_times(names) if timing.in_column and len(names) <= 2000 else None
    if named and named.sure:
        with suppress(Doubt):
            own, unit = parse_times(named.times, "", str)
            both = pd.DataFrame({"own": own, "given": times, "name": names}).dropna()
            both = both.sort_values(["own", "given"])
            for row in np.flatnonzero(np.diff(both["given"]) < 0)[: bool(unit)]:
                account.remarks.append(
                    f"{CHECK_THE_DESIGN}{account.sheet.source} puts {both['name'].iloc[row]} after "
                    f"{both['name'].iloc[row + 1]}, against the times in their names."
                )
            if not timing.unit and both["own"].nunique() > 1 and both["own"].equals(both["given"]):
                timing = timing._replace(unit=unit)
    known = set(times[~np.isnan(times)])
    if not timing.unit and len(known) > 2 and is_counter(known, first=(1,)):
        account.remarks.append("The times count 1, 2, 3 without a unit, so they are evenly spaced.")
    return timing


def _varying(sheet: Sheet, headings: list[str]) -> list[str]:
    return [heading for heading in headings if len(set(sheet.lines[heading])) > 1] or headings[:1]


def _branches(sheet: Sheet) -> list[str]:
    """Slingshot's columns, each with the pseudotime of one lineage."""
    found = [heading for heading in sheet.lines if _BRANCH.fullmatch(words(heading))]
    return [
        heading for heading in found if np.nan_to_num(as_numbers(sheet.lines[heading]) % 1).any()
    ]


def _pseudotime(account: Account, found: list[str]) -> Timing:
    sheet = account.sheet
    if len({heading.rstrip("0123456789 ._") for heading in found}) > 1:
        raise several_columns(sheet, found)
    times = {h: parse_times(account.use(h, "pseudotime"), "", sheet.place)[0] for h in found}
    return Timing(times, pseudotime=True)


def _no_times(sheet: Sheet) -> Doubt:
    names = max(sheet.lines.values(), key=lambda cells: len(set(cells)))
    if only := one_time(names):
        return Doubt(single_time(sheet.source, only), [only] * len(names))
    return Doubt(
        f"{sheet.source}: cannot tell the times of the samples {listing(names, 4)}. Put them in "
        f"the names (WT_30min_rep1), or name their column with {TIME_OPTION}."
    )


def single_time(source: str, time: str) -> str:
    return (
        f"{source}: all samples are at one time ({time}), so there is no time course. Add the "
        "other times, or give each sample the time 'steady' if these are steady states."
    )


def _in_names(account: Account) -> tuple[str, Named] | None:
    """The first column whose cells hold times, if the others that do agree with it."""
    sheet = account.sheet
    headings = sheet.headed("sample", "", "gene", "value", "condition")
    found = {heading: named for heading in headings if (named := _as_times(sheet, heading))}
    found = {heading: named for heading, named in found.items() if named.sure} or found
    found = {heading: named for heading, named in found.items() if not named.doubt} or found
    readings = {tuple(_amounts(named)) for named in found.values()}
    return next(iter(found.items())) if len(readings) == 1 else None


def _amounts(named: Named) -> list[str]:
    with suppress(Doubt):
        return list(map(str, parse_times(named.times, "", str)[0]))
    return named.times


def _from_names(account: Account, heading: str, named: Named) -> Timing:
    sheet = account.sheet
    try:
        if named.doubt:
            example = listing(sheet.lines[heading], 4)
            raise Doubt(f"{sheet.source}: cannot tell the times of {example}: {named.doubt}.")
        times, unit = parse_times(named.times, "", sheet.place)
        if clocks.are_clock_times(named.times):
            clocks.check_clock(named.times, times, codes_of(named.rests), sheet.place)
    except Doubt as doubt:
        known = [time or UNKNOWN for time in doubt.times or named.times]
        raise NamedDoubt(str(doubt), heading, named._replace(times=known)) from None
    account.remarks += [named.remark] if named.remark else []
    return Timing({"": times}, unit, named=(heading, named), in_column=False)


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
    return Named(split_numbered(cells) if sheet.axis == "column" else cells, ["\t"] * len(cells))
