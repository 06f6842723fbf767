"""Times, conditions and replicates in sample names, such as `WT_0h_rep1` or `cdc15_10`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grnjax.io.tables.headings import role
from grnjax.io.tables.times import AMOUNT, MARKER, UNIT, duration

_EXTENSION = re.compile(r"([._](aligned|sorted|sortedbycoord|out|dedup))*\.(bam|sam|cel)$", re.I)
_ADDED = re.compile(r"^X(?=\d)|\.\.\.\d+$|_S\d+_L\d{3}(_R\d)?(_001)?$")  # by R, or by Illumina
_REPLICATE = re.compile(
    r"(?:(?:bio|tech)?rep(?:licate|l)?[ _.#-]?(?:\d+|[a-h](?![a-z]))"
    r"|(?<![a-z])[bt]?r\d\d?(?![a-z\d]))",
    re.IGNORECASE,
)
# A hyphen is a minus only where it cannot be a separator.
_SIGNED = rf"(?:(?:(?<![^_ ])|(?<=(?<![A-Za-z])[tT]))-)?{AMOUNT}"
_WITH_UNIT = re.compile(
    rf"(?:(?<![a-z])(?:time|tp|t)[ _.=]?)?(?P<time>\d+:\d\d(?::\d\d)?"
    rf"|\d+h[ _]?\d\d ?(?:min|m)(?![a-z])|\d+h[1-5]\d(?!\d)"
    rf"|{_SIGNED}(?:[ _.-](?![a-z]+\d|(?:day|week)[ _.]\d))?(?![zc]t)"
    rf"(?:{UNIT})(?:(?![a-z])|(?-i:(?<=[a-z])(?=[A-Z]))))",
    re.IGNORECASE,
)
_MARKED = [  # a word comes before a letter, so H9_day2 is day 2
    re.compile(rf"(?<![a-z])(?P<time>{length}(?:{MARKER})[ _.=]?-?{AMOUNT})(?![a-z\d])", re.I)
    for length in ("(?=[a-z]{2})", "")
]
_LAST = re.compile(rf"(?P<time>{_SIGNED})$")
_SECOND_LAST = re.compile(rf"(?P<time>{_SIGNED})(?=[ _.-](?:\d+|[a-hA-H])$)")
_NOT_TIMES = re.compile(r"(sample|dose|conc|gsm|[sed]rr|well|lane|cell|patient|gene|\bs)$", re.I)


class Named(NamedTuple):
    """Each name's time as text ("" if it has none), and what else the name says."""

    times: list[str]
    rests: list[str]
    sure: bool  # a unit or a word marks the times

    def conditions(self) -> list[str]:
        """Each name's condition. WT1 and WT2 are replicates of WT, unless something else is."""
        labels = conditions(self.rests)
        repeated = len(set(zip(labels, self.times, strict=True))) < len(labels)
        return labels if repeated else _without_counters(labels)


def bare_name(name: str) -> str:
    """A sample's name without the folder and extension of the file that was counted."""
    return _EXTENSION.sub("", re.split(r"[/\\]", name)[-1]) if _EXTENSION.search(name) else name


def _as_typed(name: str) -> str:
    return _ADDED.sub("", bare_name(name))


def is_counter(numbers: Iterable[float], first: Sequence[int] = (0, 1)) -> bool:
    distinct = sorted(set(numbers))
    return any(distinct == list(range(start, start + len(distinct))) for start in first)


def find_times(names: Sequence[str]) -> Named | None:
    """The times in the names, if most have one and only one reading makes sense."""
    names = split_numbered([_REPLICATE.sub(" ", _as_typed(name)).strip(" _.") for name in names])
    readings = [_cut(names, (_WITH_UNIT, *_MARKED), which) for which in (0, -1)]
    readings = [one for one in readings if _most(one.times) and len(set(one.times) - {""}) > 1]
    sure = bool(readings)
    if not sure:
        readings = [_plausible(_cut(names, (pattern,), 0)) for pattern in (_LAST, _SECOND_LAST)]
        readings = [reading for reading in readings if _most(reading.times)]
    if readings and readings[0].times == readings[-1].times and _decimals_clear(readings[0]):
        return readings[0]._replace(sure=sure)
    return None


def replicate_labels(names: Sequence[str]) -> list[str]:
    """The number or letter of each name's replicate, or "". It is no part of time or condition."""
    typed = [_as_typed(name) for name in names]
    # Technical replicates of one culture share its label.
    marks = [[m for m in _REPLICATE.findall(name) if m[0] not in "tT"] for name in typed]
    if any(marks):
        return [_count_in(found[0]) if found else "" for found in marks]
    if (named := find_times(names)) is None:
        return [""] * len(names)
    if all(name != short for name, short in zip(typed, split_numbered(typed), strict=True)):
        return [name[-1] for name in typed]
    dropped = []
    for rest, condition in zip(named.rests, named.conditions(), strict=True):
        tokens = Counter(token for half in rest.split("\t") for token in _tokens(half))
        dropped.append(list(tokens - Counter(condition.split("_"))))
    for end in (-1, 0):
        tokens = [row[end] for row in dropped if row]
        if len(set(tokens)) < len(tokens):  # else they number the samples
            return [_count_in(row[end]) if row else "" for row in dropped]
    return [""] * len(names)


def _count_in(token: str) -> str:
    """The 2 of rep02 or WT2, or the B of repB."""
    number = re.search(r"\d+$", token)
    return str(int(number[0])) if number else token[-1]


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


def _decimals_clear(reading: Named) -> bool:
    """False where a dot may be a separator (cdc15.30min), or an underscore a point (0_5h)."""
    stems = defaultdict(list)
    for time, rest in zip(reading.times, reading.rests, strict=True):
        if time[:1].isdigit():
            stems[rest.partition("\t")[0]].append(time)
    for stem, times in stems.items():
        if re.search(r"[A-Za-z.]$", stem) and all(re.search(r"\d\.\d", time) for time in times):
            return False
        whole = re.fullmatch(r"(.*?)\d+[_,]", stem)
        if whole and whole[1] in stems and len(set(times)) == 1:
            return False
    return True


def conditions(rests: Sequence[str]) -> list[str]:
    """What is left of names without their time and the numbering of samples and replicates.

    A tab marks where the time stood. A single letter numbers replicates only after the time.
    """
    halves = [_REPLICATE.sub(" ", rest).partition("\t")[::2] for rest in rests]
    before, after = ([_tokens(half[side]) for half in halves] for side in (0, 1))
    for rows, end in (after, -1), (after, 0), (before, -1), (before, 0):
        ends = [row[end] for row in rows if row]
        shorter = _unnumbered(ends, letters=rows is after)
        for row in filter(None, rows):
            token = row.pop(end)
            if kept := shorter.get(token, token):
                row.insert(len(row) if end else 0, kept)
    return ["_".join(first + last) for first, last in zip(before, after, strict=True)]


def _without_counters(labels: list[str]) -> list[str]:
    """The labels without a number that counts 1, 2, 3 at the end of their first or last word."""
    rows = [label.split("_") for label in labels]
    for place in (-1, 0):
        found = [re.fullmatch(r"(.*[A-Za-z])-?([1-9]\d?)", row[place]) for row in rows]
        numbered = [(match[1], int(match[2])) for match in found if match]
        if len(numbered) == len(rows) and _count_replicates(numbered):
            for row, (stem, _) in zip(rows, numbered, strict=True):
                row[place] = stem
            return ["_".join(row) for row in rows]
    return labels


def _count_replicates(numbered: list[tuple[str, int]]) -> bool:
    numbers = defaultdict(set)
    for stem, number in numbered:
        numbers[stem].add(number)
    # Patient1 and Dose1 say what they count, and P1 may.
    if any(role(stem) in ("subject", "condition", "batch") for stem in numbers):
        return False
    if [*map(len, numbers)] == [1] or min(map(len, numbers.values())) < 2:
        return False
    each_from_one = all(
        is_counter(seen, first=(1,)) or (1 in seen and max(seen) == len(seen) + 1)  # one failed
        for seen in numbers.values()
    )
    return each_from_one or is_counter((number for _, number in numbered), first=(1,))


def _tokens(text: str) -> list[str]:
    """A hyphen belongs to a name such as Col-0, unless hyphens also set off the time."""
    text = text.replace("-", " ") if text.strip("-") != text else text
    return re.findall(r"(?:\d+\.(?=\d+[A-Za-zµμ%]))?[^\s_.]+", text)


def _unnumbered(tokens: list[str], letters: bool) -> dict[str, str]:
    """What remains of tokens that count 1, 2, 3 or a, b, c, or give each sample its own number."""
    distinct = set(tokens)
    numbered = {
        token: re.fullmatch(r"(?:([A-Za-z]{2,})|[A-Za-z]?)\d+", token) for token in distinct
    }
    if len(distinct) == len(tokens) > 2 and all(numbered.values()):
        return {token: match[1] or "" for token, match in numbered.items() if match}
    counts = [{token: int(token) for token in distinct if token.isdecimal()}]
    if letters:
        counts.append({t: ord(t.lower()) - 96 for t in distinct if re.fullmatch("[A-Za-z]", t)})
    # One number may be missing, as when a replicate has failed.
    counts = [one for one in counts if all(0 < n <= len(one) + 1 for n in one.values())]
    return {token: "" for one in counts for token in one}
