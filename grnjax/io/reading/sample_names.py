"""Times, conditions and replicates in sample names, such as `WT_0h_rep1` or `cdc15_10`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grnjax.io.reading.times import AMOUNT, MARKER, UNIT, duration

_EXTENSION = re.compile(r"([._](aligned|sorted|sortedbycoord|out|dedup))*\.(bam|sam|cel)$", re.I)
_REPLICATE = re.compile(
    r"(?:(?:bio|tech)?rep(?:licate|l)?[ _.#-]?(?:\d+|[a-h](?![a-z]))|(?<![a-z])[bt]?r\d+(?![a-z]))",
    re.IGNORECASE,
)
# A hyphen is a minus only where it cannot be a separator.
_SIGNED = rf"(?:(?<![^_ tT])-)?{AMOUNT}"
_WITH_UNIT = re.compile(
    rf"(?:(?<![a-z])(?:time|tp|t)[ _.=]?)?(?P<time>\d+:\d\d(?::\d\d)?"
    rf"|\d+h[ _]?\d\d ?(?:min|m)(?![a-z])|\d+h[1-5]\d(?!\d)"
    rf"|{_SIGNED}[ _.-]?(?![zc]t)(?:{UNIT})(?![a-z]))",
    re.IGNORECASE,
)
_MARKED = re.compile(rf"(?<![a-z])(?P<time>(?:{MARKER})[ _.=]?-?{AMOUNT})(?![a-z\d])", re.I)
_LAST = re.compile(rf"(?P<time>{_SIGNED})$")
_SECOND_LAST = re.compile(rf"(?P<time>{_SIGNED})(?=[ _.-](?:\d+|[a-hA-H])$)")
_NOT_TIMES = re.compile(r"(sample|dose|conc|gsm|[sed]rr|well|lane|cell|patient|gene|\bs)$", re.I)


class Named(NamedTuple):
    """Each name's time as text ("" if it has none), and what else the name says."""

    times: list[str]
    rests: list[str]
    sure: bool  # a unit or a word marks the times


def bare_name(name: str) -> str:
    """A sample's name without the folder and extension of the file that was counted."""
    return _EXTENSION.sub("", re.split(r"[/\\]", name)[-1]) if _EXTENSION.search(name) else name


def is_counter(numbers: Iterable[float], first: Sequence[int] = (0, 1)) -> bool:
    distinct = sorted(set(numbers))
    return distinct[0] in first and distinct == [distinct[0] + n for n in range(len(distinct))]


def find_times(names: Sequence[str]) -> Named | None:
    """The times in the names, if most have one and only one reading makes sense."""
    names = [re.sub(r"^X(?=\d)|\.\.\.\d+$", "", bare_name(name)) for name in names]  # R's changes
    names = split_numbered([_REPLICATE.sub(" ", name).strip(" _.") for name in names])
    for patterns in (_WITH_UNIT, _MARKED), (_LAST,):
        sure = len(patterns) > 1
        if sure:
            readings = [_cut(names, patterns, which) for which in (0, -1)]
            readings = [r for r in readings if _most(r.times) and len(set(r.times) - {""}) > 1]
        else:
            readings = [_plausible(_cut(names, (p,), 0)) for p in (_LAST, _SECOND_LAST)]
            readings = [reading for reading in readings if _most(reading.times)]
        if readings:
            alike = readings[0].times == readings[-1].times
            return readings[0]._replace(sure=sure) if alike and _dots_clear(readings[0]) else None
    return None


def _most(times: list[str]) -> bool:
    return 2 * sum(map(bool, times)) > len(times)


def split_numbered(names: list[str]) -> list[str]:
    """Make 0, 0.1, 30, 30.1 replicates: R and pandas number repeated names so."""
    copies = defaultdict(set)
    parts = [re.fullmatch(r"(.*\d)\.(\d)", name) for name in names]
    for name, part in zip(names, parts, strict=True):
        copies[part[1] if part else name].add(int(part[2]) if part else -1)
    numbered = [seen - {-1} for seen in copies.values() if seen != {-1}]
    if len(numbered) < max(2, 0.7 * len(copies)) or not all(
        is_counter(seen, first=(1,)) and len(seen) < 9 for seen in numbered
    ):
        return names
    return [part[1] if part else name for name, part in zip(names, parts, strict=True)]


def _cut(names: list[str], patterns: Sequence[re.Pattern[str]], which: int) -> Named:
    """Cut from each name the first or last match of the first pattern that has one."""
    times, rests = [], []
    for name in names:
        matches = next(filter(None, (list(p.finditer(name)) for p in patterns)), None)
        if matches is None:
            plain = duration(name) is not None
            times.append(name if plain else "")
            rests.append("" if plain else name)
        else:
            match = matches[which]
            times.append(re.sub(r"[_.-](?=[A-Za-z])|_", " ", match["time"]))
            rests.append(f"{name[: match.start()]}\t{name[match.end() :]}")
    return Named(times, rests, sure=False)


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
    pairs = zip(stems, reading.times, strict=True)
    return reading._replace(times=[time if stem in good else "" for stem, time in pairs])


def _dots_clear(reading: Named) -> bool:
    """False for cdc15.0min, cdc15.30min, where the dot may part a name from a time."""
    dotted = defaultdict(list)
    for time, rest in zip(reading.times, reading.rests, strict=True):
        stem = rest.partition("\t")[0]
        if time[:1].isdigit() and re.search(r"[A-Za-z.]$", stem):
            dotted[stem].append(bool(re.search(r"\d\.\d", time)))
    return not any(len(flags) > 1 and all(flags) for flags in dotted.values())


def conditions(rests: Sequence[str]) -> list[str]:
    """What is left of the names once the numbering of samples and replicates is taken out."""
    rests = [_REPLICATE.sub(" ", rest) for rest in rests]
    tokens = [re.findall(r"[^\s_.]+(?:\.\d+(?=[A-Za-zµμ]))?", rest) for rest in rests]
    tokens = [[token.strip("-") for token in row if token.strip("-")] for row in tokens]
    timed = ["\t" in rest for rest in rests]
    for end in (-1, -1, 0):
        ends = [row[end] for row, cut in zip(tokens, timed, strict=True) if row and cut]
        labels = {token for token in ends if _is_numbering(token, ends)}
        tokens = [(r[:-1] if end else r[1:]) if r and r[end] in labels else r for r in tokens]
    return ["_".join(row) for row in tokens]


def _is_numbering(token: str, column: list[str]) -> bool:
    """Whether the token is one of 1, 2, 3 or a, b, c, or a label that no two samples share."""
    if re.fullmatch(r"[A-Za-z]*\d+", token) and len(set(column)) == len(column) > 2:
        return True
    if token.isdigit():
        return is_counter((int(other) for other in column if other.isdigit()), first=(1,))
    letters = [ord(other.lower()) - 96 for other in column if re.fullmatch("[A-Za-z]", other)]
    return bool(re.fullmatch("[A-Za-z]", token)) and is_counter(letters, first=(1,))
