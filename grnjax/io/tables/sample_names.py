"""The times in sample names, such as `WT_0h_rep1` or `cdc15_10`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from grnjax.errors import listing
from grnjax.io.tables.doubt import UNKNOWN
from grnjax.io.tables.numbering import split_numbered, without_marks
from grnjax.io.tables.times import (
    AMOUNT,
    AT_MIDDLE,
    BASELINE,
    MARKER,
    SECONDS,
    UNIT,
    WINDOW,
    amount,
    duration,
    fills_the_day,
    middle_of,
    unit_of,
)

# A hyphen is a minus only where it cannot be a separator.
_MINUS = r"(?:(?:(?<![^_ .-])|(?<=(?<![A-Za-z])[tT]))-)"
_SIGNED = rf"{_MINUS}?{AMOUNT}"
_END = r"(?:(?![a-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
_WITH_UNIT = re.compile(
    r"(?:(?<![a-z])(?:time|tp|t)[ _.=]?)?(?P<time>\d+:\d\d(?::\d\d)?"
    r"|\d+ h \d\d? min(?: \d\d? s)?|\d+h[ _]?\d\d ?(?:min|m)(?![a-z])|\d+h[1-5]\d(?!\d)"
    rf"|{_SIGNED}(?:[ _.-](?![a-z]+\d|(?:day|week)[ _.]\d))?(?![zc]t)(?:{UNIT}){_END})",
    re.IGNORECASE,
)
_MARKED = [  # a word comes before a letter, so H9_day2 is day 2
    re.compile(rf"(?<![a-z])(?P<time>{length}(?:{MARKER})[ _.=]?-?{AMOUNT})(?![a-z\d])", re.I)
    for length in ("(?=[a-z]{2})", "")
]
_WINDOWS = [  # R writes 2-4h as 2.4h
    re.compile(rf"(?<!\d){window}{_END}", re.IGNORECASE)
    for window in (WINDOW, rf"(?P<from>\d+)[._](?P<to>\d+)[ _]?(?P<unit>{UNIT})")
]
_DAY = re.compile(
    r"(?<![a-z\d])(?:(?:day[ _.-]?|d)(\d+)|(\d+)[ _]?(?:days?|(?-i:d)))(?![a-z\d])", re.I
)
_STAGE = re.compile(r"(?<![A-Za-z\d])(?P<time>[EeP]\d\d?(?:\.(?:[27]?5|0))?)(?![A-Za-z\d])")
_LAST = re.compile(rf"(?P<time>{_SIGNED})$")
_SECOND_LAST = re.compile(rf"(?P<time>{_SIGNED})(?=[ _.-](?:\d+|[a-hA-H])$)")
_NOT_TIMES = re.compile(r"(sample|dose|conc|gsm|[sed]rr|well|lane|cell|patient|gene|\bs)$", re.I)
_HALF_DAY = re.compile(r"\t[ _.-]*([ap]m|morning|evening|noon)(?![a-z])", re.IGNORECASE)
_BELOW_ZERO = re.compile(r"(?<![a-z])(?:minus|neg|pre)[ _.-]?(?=\d)", re.IGNORECASE)
_BEFORE = re.compile(r"\t[ _.-]*(?:before|prior(?: to)?|pre)(?![a-z])", re.IGNORECASE)
_AFTER = re.compile(r"\t[ _.-]*(?:after|post|following|p\.?i\.?)(?![a-z])", re.IGNORECASE)


class Named(NamedTuple):
    """Each name's time as text ("" if it has none), and its rest, with a tab for the time.

    Attributes:
        sure: a unit or a word marks the times.
        remark: what was assumed.
        doubt: why the names allow a second reading.
    """

    times: list[str]
    rests: list[str]
    sure: bool = False
    remark: str = ""
    doubt: str = ""


def find_times(names: Sequence[str]) -> Named | None:
    """The times in the names, if most have one and they differ."""
    names = split_numbered(without_marks(names))
    named = (
        _windows(names, False)
        or _windows(names, True)
        or _days_and_hours(names)
        or _marked(names)
        or _stages(names)
    )
    named = named or _bare(names)
    return named and _with_baselines(_with_clear_decimals(_with_signs(named)))


def one_time(names: Sequence[str]) -> str:
    """The time that the names hold, if it is the same in all."""
    times = set(_cut(without_marks(names), (_WITH_UNIT, _MARKED[0]), 0).times)
    return times.pop() if len(times) == 1 else ""


def in_phrases(cells: Sequence[str]) -> Named:
    """The times in text such as "6 hours post infection"."""
    first, last = (_cut(list(cells), (_WITH_UNIT, *_MARKED), which) for which in (0, -1))
    # Any other number may be a second time, or a part of this one.
    single = [
        time * (rest == other and not re.search(r"\d\S?\t|\t\S?\d|\d[Ee][-+]\t", rest))
        for time, rest, other in zip(first.times, first.rests, last.rests, strict=True)
    ]
    return _with_baselines(_with_signs(first._replace(times=single)))


def _most(times: Sequence[object]) -> bool:
    return 2 * sum(map(bool, times)) > len(times)


def _cut(names: list[str], patterns: Sequence[re.Pattern[str]], which: int) -> Named:
    """Cut from each name the first or last match of the first pattern that has one."""
    times, rests = [], []
    for name in names:
        matches = next(filter(None, (list(p.finditer(name)) for p in patterns)), None)
        if matches is None:
            plain = duration(name) is not None
            times.append(name if plain else "")
            rests.append("\t" if plain else name)
        else:
            # Beside another time, 3D is a culture and T47D a cell line.
            matches = [match for match in matches if not re.search(r"\dD$", match[0])] or matches
            times.append(re.sub(r"[_.-](?=[A-Za-z])|_", " ", matches[which]["time"]))
            rests.append(_around(matches[which]))
    return Named(times, rests)


def _around(match: re.Match[str]) -> str:
    return f"{match.string[: match.start()]}\t{match.string[match.end() :]}"


def _varies(reading: Named) -> bool:
    starts = [bool(_baseline_in(rest)) for rest in reading.rests]
    timed = [bool(time) or start for time, start in zip(reading.times, starts, strict=True)]
    return _most(timed) and len(set(reading.times) - {""}) + any(starts) > 1


def _only(readings: list[Named]) -> Named | None:
    return readings[0] if readings and readings[0].times == readings[-1].times else None


def _marked(names: list[str]) -> Named | None:
    names = [_BELOW_ZERO.sub("-", name) for name in names]
    readings = [_cut(names, (_WITH_UNIT, *_MARKED), which) for which in (0, -1)]
    readings = list(filter(_varies, readings))
    if readings and not _only(readings):
        doubt = "each holds two times"
        return readings[0]._replace(times=[UNKNOWN] * len(names), sure=True, doubt=doubt)
    if readings and all(_HALF_DAY.search(rest) for rest in readings[0].rests):
        doubt = "morning and evening give no hour"
        return readings[0]._replace(times=[UNKNOWN] * len(names), sure=True, doubt=doubt)
    return readings[0]._replace(sure=True) if readings else None


def _bare(names: list[str]) -> Named | None:
    readings = [_plausible(_cut(names, (pattern,), 0)) for pattern in (_LAST, _SECOND_LAST)]
    return _only([reading for reading in readings if _most(reading.times)])


def _windows(names: list[str], mangled: bool) -> Named | None:
    """In WT-1-2h the 1 is a replicate, which goes with every time. Windows follow each other."""
    found = [_WINDOWS[mangled].search(name) for name in names]
    spans = sorted(
        {
            tuple(amount(match[end]) * SECONDS[unit_of(match["unit"])] for end in ("from", "to"))
            for match in filter(None, found)
        }
    )
    gaps = [later[0] - earlier[1] for earlier, later in pairwise(spans)]
    if not _most(found) or not gaps or min(gaps) < 0 or any(start >= end for start, end in spans):
        return None
    if mangled and (len(gaps) < 2 or any(gaps)):
        return None
    others = _cut(names, (_WITH_UNIT,), 0)
    times = [middle_of(m) if m else time for m, time in zip(found, others.times, strict=True)]
    rests = [_around(m) if m else rest for m, rest in zip(found, others.rests, strict=True)]
    return Named(times, rests, True, AT_MIDDLE)


def _days_and_hours(names: list[str]) -> Named | None:
    """Day1_18h and Day2_0h are 6 h apart, but Day7_2h and Day14_2h are cultures of two ages."""
    found = [_DAY.search(name) for name in names]
    matches = [match for match in found if match]
    days = [int(match[1] or match[2]) for match in matches]
    if len(matches) < len(names) or len(set(days)) < 2:
        return None
    within = _cut([_around(match).replace("\t", "_") for match in matches], _HOURS, 0)
    clock = [duration(time) or (0, "") for time in within.times]
    if not all(unit in ("h", "min") for _, unit in clock) or len(set(clock)) < 2:
        return None
    hours = [time / 60 if unit == "min" else time for time, unit in clock]
    # D1 and D2 may be donors, unless the hours are those of a clock.
    lettered = all(match[0][0] == "D" and match[0][1].isdigit() for match in matches)
    round_the_clock = fills_the_day(hours) and max(hours) - min(hours) < 24
    if max(days) - min(days) < len(set(days)) and max(hours) <= 24:
        if round_the_clock and (not lettered or re.match("[ZC]T|\\d+:", within.times[0], re.I)):
            pairs = zip(days, hours, strict=True)
            times = [f"{24 * (day - min(days)) + hour:g} h" for day, hour in pairs]
            return Named(times, within.rests, True, "Days and hours were added up.")
        if round_the_clock or not lettered:
            doubt = "the days may continue one time course, or each start its own"
            return _cut(names, _HOURS, -1)._replace(sure=True, doubt=doubt)
    return _cut(names, _HOURS, -1)._replace(sure=True)


_HOURS = (
    re.compile(rf"(?<![a-z])(?P<time>[zc]t[ _.]?{AMOUNT})(?![a-z\d])", re.IGNORECASE),
    re.compile(rf"(?!\d+[ _]?d){_WITH_UNIT.pattern}", re.IGNORECASE),
)


def _stages(names: list[str]) -> Named | None:
    """E10.5 is a day of gestation, while E1, E2 and E3 are experiments."""
    if not any(re.search(r"E\d+_1(?!\d)", name) for name in names):  # else _5 is a replicate
        names = [re.sub(r"(?<![A-Za-z])(E\d+)[_p]([05])(?!\d)", r"\1.\2", name) for name in names]
    reading = _cut(names, (_STAGE,), 0)
    days = {float(time[1:]) for time in reading.times if time[:1] in ("E", "e")}
    if not days or not _varies(reading) or min(days) < 2 or max(days) > 22:
        return None
    return reading._replace(times=[time.upper() for time in reading.times], sure=True)


def _plausible(reading: Named) -> Named:
    """Keep bare numbers as times only where they do not look like a numbering."""
    groups = defaultdict(set)
    stems = [rest.partition("\t")[0] for rest in reading.rests]
    for stem, time in zip(stems, reading.times, strict=True):
        if found := duration(time):
            groups[stem].add(found[0])
    good = {
        stem
        for stem, times in groups.items()
        if len(times) > 2
        and (not stem or max(times) - min(times) != len(times) - 1)
        and (min(times) == 0 or not stem or all(time % 5 == 0 for time in times))
        and not _NOT_TIMES.search(stem.strip(" _.-"))
        and max(times) < 1e5
    }
    if good and all(min(groups[stem]) > 0 for stem in good):  # T0 starts C5 and N5
        good |= {stem for stem, times in groups.items() if times == {0}}
    kept = [stem in good for stem in stems]
    return Named(
        [time if keep else "" for keep, time in zip(kept, reading.times, strict=True)],
        [
            rest if keep else rest.replace("\t", time)
            for keep, time, rest in zip(kept, reading.times, reading.rests, strict=True)
        ],
    )


def _with_signs(reading: Named) -> Named:
    """Times that a word puts before zero, or whose minus R has made a dot (WT_.30min)."""
    times, rests = list(reading.times), list(reading.rests)
    stems = {rest.partition("\t")[0] for rest in rests}
    dotted = defaultdict(list)
    for row, rest in enumerate(rests):
        stem = rest.partition("\t")[0]
        if re.fullmatch(r"\.\d+", times[row]):
            times[row], stem = times[row][1:], "."
        if _BEFORE.search(rest):
            times[row] = f"-{times[row]}"
        elif times[row][:1].isdigit() and stem.endswith(".") and stem[:-1] in stems:
            dotted[stem[:-1]].append(row)
        rests[row] = _AFTER.sub("\t", _BEFORE.sub("\t", rest))
    unclear = []
    for stem, rows in dotted.items():
        own = [
            row
            for row, rest in enumerate(rests)
            if rest.startswith(f"{stem}\t") and row not in rows
        ]
        # After time zero, .5h is half an hour.
        ahead = own and rows[0] < own[0] and (duration(times[own[0]]) or (1,))[0] == 0
        unclear += [] if ahead else rows
        for row in rows:
            times[row], rests[row] = f"-{times[row]}", rests[row].replace(".\t", "\t")
    signed = reading._replace(times=times, rests=rests)
    if dotted:
        signed = signed._replace(remark="A dot before a time was taken as a minus, as R writes it.")
    return _doubting(signed, unclear, "a dot before the time may be a minus or a decimal point")


def _with_clear_decimals(reading: Named) -> Named:
    """A dot may be a separator (cdc15.30min), an underscore a point (0_5h), and 05 may be 0.5."""
    stems = defaultdict(dict)
    for row, (time, rest) in enumerate(zip(reading.times, reading.rests, strict=True)):
        if re.search(r"\d", time):
            stems[rest.partition("\t")[0]][row] = time
    for stem, times in stems.items():
        dotted = all(re.match(r"\d+\.\d", time) for time in times.values())
        whole = re.fullmatch(r"(.*?)\d+[_,]", stem)
        split = whole and whole[1] in stems and len(set(times.values())) == 1
        if (dotted and re.search(r"[A-Za-z.]$", stem)) or split:
            problem = f"it is unclear where a number starts ({stem}{next(iter(times.values()))})"
            reading = _doubting(reading, list(times), problem)
        numbers = {row: re.findall(r"[\d.:]+", time)[0] for row, time in times.items()}
        padded = [row for row, number in numbers.items() if re.fullmatch(r"0+[1-9]\d*", number)]
        if padded and any(re.fullmatch("[1-9]", number) for number in numbers.values()):
            lost = listing(dict.fromkeys(times[row] for row in padded))
            reading = _doubting(reading, padded, f"{lost} may have lost a decimal point")
    return reading


def _doubting(reading: Named, rows: list[int], doubt: str) -> Named:
    if not rows:
        return reading
    times = [UNKNOWN if row in rows else time for row, time in enumerate(reading.times)]
    return reading._replace(times=times, doubt=reading.doubt or doubt)


def _baseline_in(rest: str) -> re.Match[str] | None:
    if "\t" in rest:
        return None
    return re.search(rf"(?<![a-z])(?:{BASELINE.pattern})(?![a-z])", rest, re.IGNORECASE)


def _with_baselines(reading: Named) -> Named:
    """A sample that is called the baseline, and has no time, is at time 0."""
    found = [_baseline_in(rest) for rest in reading.rests]
    words = dict.fromkeys(repr(match[0]) for match in found if match)
    if not words or any(time.startswith("-") for time in reading.times):
        return reading
    return reading._replace(
        times=["0" if match else time for match, time in zip(found, reading.times, strict=True)],
        rests=[_around(m) if m else rest for m, rest in zip(found, reading.rests, strict=True)],
        remark=f"{reading.remark} Took {listing(words)} as time 0.".strip(),
    )
