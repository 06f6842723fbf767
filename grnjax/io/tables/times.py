"""Times as people write them."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.doubt import UNKNOWN, Doubt

_DAY = 86400.0
SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "d": _DAY, "weeks": 7 * _DAY}
SECONDS |= {"months": 365.25 / 12 * _DAY, "years": 365.25 * _DAY}
_SPELLINGS = {
    "s": "sec(?:ond)?s?|(?-i:s)",
    "min": "min(?:ute)?s?|mpi|(?-i:m(?![MLJVWo]|Osm|Gy))|['′]",  # 150mM is a dose
    "h": "h(?:ou)?rs?|h(?:p[aefist]|a[it])?|[zc]t",
    "d": "days?|div|d(?:p[acfist]|a[fgipst])?",
    "weeks": "w(?:ee)?ks?|wp[ic]|(?-i:w)",
    "months": "months?|mo",
    "years": "y(?:ea)?rs?",
}
UNIT = "|".join(_SPELLINGS.values())
AMOUNT = r"\d+(?:[.p]\d+)?"
MARKER = r"time[ _.]?point|time|tp|t|[zc]t|day|div|d|hour|hr|h|week|wk|month|min"
CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
WINDOW = rf"(?P<from>{AMOUNT})(?:{UNIT})? ?(?:-|–|to) ?(?P<to>{AMOUNT})[ _]?(?P<unit>{UNIT})"
AT_MIDDLE = "A window of collection counts at its middle."
BASELINE = re.compile(
    r"base ?line|basal|initial|un(treated|stim(ulated)?|induced)|(?-i:UT)|before([ _-]?treatment)?"
    r"|pre([ _-]?(treat(ment)?|dose|infection|stim(ulation|ulus)?|induction|exercise))?",
    re.IGNORECASE,
)

_PART = re.compile(rf"({AMOUNT}|\.\d+)[ _-]?({UNIT})?\.?,? ?", re.IGNORECASE)
_MARKED = re.compile(rf"({MARKER})[ _.=]*([-+]?{AMOUNT}) ?({UNIT})?", re.IGNORECASE)
_STAGE = re.compile(r"(E|GD|P|PND?)[ _]?(\d\d?(?:\.\d+)?)")
_HALF_DAY = re.compile(r"(\d\d?)((?::\d\d){0,2}) ?([ap])\.?m\.?", re.IGNORECASE)
_NO_TIME = re.compile(r"|n/?a|nan|none|-|-?inf|ss|steady[ _-]?(state)?", re.IGNORECASE)


@lru_cache(maxsize=1024)
def unit_of(spelling: str) -> str:
    matches = (u for u, words in _SPELLINGS.items() if re.fullmatch(words, spelling, re.IGNORECASE))
    return next(matches, "")


def unit_in(heading: str) -> str:
    """The unit in a heading such as "time (min)"."""
    units = [unit_of(word) for word in re.findall(r"[A-Za-z]+", heading)]
    return next(filter(None, reversed(units)), "")


def amount(text: str) -> float:
    return float(text.lower().replace("p", "."))


def as_clock(text: str) -> str:
    """A time such as 1:30 pm on the 24-hour clock. Other text stays as it is."""
    if not (half := _HALF_DAY.fullmatch(text)):
        return text
    return f"{int(half[1]) % 12 + 12 * (half[3] in 'pP')}{half[2] or ':00'}"


def duration(text: str) -> tuple[float, str] | None:
    """The amount and unit of "30", "2 h", "1h30min", "day 3", "ZT4" or "01:30"."""
    text = re.sub(r"(?<=\d),(?=\d)(?!\d{3}\b)", ".", text.strip().replace("−", "-"))
    sign, text = (-1, text[1:]) if text.startswith("-") else (1, text.removeprefix("+"))
    if clock := CLOCK.fullmatch(as_clock(text)):
        days, hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return sign * (1440 * days + 60 * hours + minutes + seconds / 60), "min"
    if marked := _MARKED.fullmatch(text):
        return sign * amount(marked[2]), unit_of(marked[3] or marked[1])
    if re.fullmatch(r"\d+\.?\d*(e[-+]?\d\d?)?", text, re.IGNORECASE):
        return sign * float(text), ""
    if not _PART.match(text) or _PART.sub("", text):
        return None
    parts = [(amount(number), unit_of(unit)) for number, unit in _PART.findall(text)]
    if len(parts) == 1:
        return sign * parts[0][0], parts[0][1]
    if [unit for _, unit in parts] == ["h", ""]:
        parts[1] = parts[1][0], "min"
    sizes = [SECONDS.get(unit, 0) for _, unit in parts]
    if not all(large > small > 0 for large, small in pairwise(sizes)):
        return None
    seconds = sum(number * size for (number, _), size in zip(parts, sizes, strict=True))
    return sign * seconds / sizes[-1], parts[-1][1]


def middle_of(window: re.Match[str]) -> str:
    """The time that stands for a `WINDOW` of collection, such as 2-4 h."""
    return f"{(amount(window['from']) + amount(window['to'])) / 2:g} {window['unit']}"


def is_timeless(text: str) -> bool:
    return bool(_NO_TIME.fullmatch(text))


def can_read(text: str) -> bool:
    return bool(is_timeless(text) or _one_time(text))


def _one_time(text: str) -> tuple[float, str] | None:
    if stage := _STAGE.fullmatch(text):
        return float(stage[2]), "d"
    if window := re.fullmatch(WINDOW, text, re.IGNORECASE):
        return duration(middle_of(window))
    return duration(text)


def parse_times(
    cells: Sequence[str], heading: str, place: Callable[[int], str]
) -> tuple[Float[np.ndarray, " sample"], str]:
    """The times in one unit, and that unit. A sample without a time gets NaN."""
    codes, distinct = pd.factorize(np.array(cells, object))
    texts: list[str] = distinct.tolist()
    amounts = as_numbers(texts)
    units = np.full(len(texts), unit_in(heading), object)
    unread = []
    for code in np.flatnonzero(np.isnan(amounts)):
        if found := _one_time(texts[code]):
            amounts[code], units[code] = found[0], found[1] or units[code]
        elif not is_timeless(texts[code]):
            unread.append(code)

    def refuse(faulty: Sequence[int] | np.ndarray, problem: str) -> None:
        if len(faulty):
            known = np.array(list(map(spelt, amounts, units)), object)
            known[faulty] = UNKNOWN
            where = place(int(np.argmax(codes == faulty[0])))
            raise Doubt(f"{where}: {texts[faulty[0]]!r} {problem}", known[codes].tolist())

    refuse(unread, "is not a time. Write a number, with a unit if you like: 30 min, 2 h.")
    timed = np.nan_to_num(amounts) != 0
    used = sorted(set(units[timed]) - {""}, key=SECONDS.__getitem__)
    if used:
        bare = np.flatnonzero(timed & (units == ""))
        refuse(bare, "has no unit, while other times have one. Add the unit.")
    if used and SECONDS[used[-1]] >= _DAY:
        short = [code for code, text in enumerate(texts) if re.search(r"\d ?m$", text)]
        refuse(short, "may be minutes or months. Write min or months.")
        stages = {code: text[0] for code, text in enumerate(texts) if _STAGE.fullmatch(text)}
        born = [code for code, letter in stages.items() if letter == "P"]
        if len(born) < len(stages):
            refuse(born, "counts from birth, and other times from conception. Count all from one.")
    if len(used) < 2:
        return amounts[codes], used[0] if used else unit_in(heading)
    amounts *= [SECONDS.get(unit, 0) / SECONDS[used[0]] for unit in units]
    return amounts[codes].round(9), used[0]  # rounding lets 0.1 h and 6 min be one time


def spelt(time: float, unit: str) -> str:
    """A time as a sample sheet holds it."""
    if np.isnan(time):
        return ""
    return f"{np.format_float_positional(time, trim='-')} {unit}".strip()


def fills_the_day(hours: Sequence[float] | np.ndarray) -> bool:
    """Whether hours go round the clock, so that those of the next day continue them."""
    hours = np.unique(hours)
    if len(hours) < 2 or hours[0] < 0 or hours[-1] > 24:
        return False
    return bool(hours[0] + 24 - hours[-1] <= np.diff(hours).max())
