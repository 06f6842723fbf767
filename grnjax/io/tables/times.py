"""Times as people write them."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.errors import InputError
from grnjax.io.formats.grid import as_numbers

SECONDS = {"s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0, "weeks": 604800.0}
_SPELLINGS = {
    "s": "sec(?:ond)?s?|(?-i:s)",
    "min": "min(?:ute)?s?|(?-i:m)|['′]",
    "h": "h(?:ou)?rs?|h(?:p[ift])?|[zc]t",
    "d": "days?|d(?:p[ift]|a[gp])?",
    "weeks": "w(?:ee)?ks?|(?-i:w)",
}
UNIT = "|".join(_SPELLINGS.values())
AMOUNT = r"\d+(?:[.p]\d+)?"
MARKER = r"time[ _.]?point|time|tp|t|[zc]t|day|d|hour|hr|h|week|wk|min"

_PART = re.compile(rf"({AMOUNT}|\.\d+) ?({UNIT})?,? ?", re.IGNORECASE)
_MARKED = re.compile(rf"({MARKER})[ _.=]*(-?{AMOUNT}) ?({UNIT})?", re.IGNORECASE)
_CLOCK = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?")
_NO_TIME = re.compile(r"|n/?a|nan|none|-|ss|steady[ _-]?(state)?", re.IGNORECASE)


def unit_of(spelling: str) -> str:
    matches = (u for u, words in _SPELLINGS.items() if re.fullmatch(words, spelling, re.IGNORECASE))
    return next(matches, "")


def unit_in(heading: str) -> str:
    """The unit in a heading such as "time (min)"."""
    units = [unit_of(word) for word in re.findall(r"[A-Za-z]+", heading)]
    return next(filter(None, reversed(units)), "")


def duration(text: str) -> tuple[float, str] | None:
    """The amount and unit of "30", "2 h", "1h30min", "day 3", "ZT4" or "01:30"."""
    text = re.sub(r"(?<=\d),(?=\d)(?!\d{3}\b)", ".", text.strip().replace("−", "-"))
    sign, text = (-1, text[1:]) if text.startswith("-") else (1, text.removeprefix("+"))
    if clock := _CLOCK.fullmatch(text):
        days, hours, minutes, seconds = (float(part or 0) for part in clock.groups())
        return sign * (1440 * days + 60 * hours + minutes + seconds / 60), "min"
    if marked := _MARKED.fullmatch(text):
        return float(marked[2].lower().replace("p", ".")), unit_of(marked[3] or marked[1])
    if re.fullmatch(r"\d+\.?\d*(e[-+]?\d\d?)?", text, re.IGNORECASE):
        return sign * float(text), ""
    parts = [(float(n.lower().replace("p", ".")), unit_of(u)) for n, u in _PART.findall(text)]
    if _PART.sub("", text) or not parts:
        return None
    if len(parts) == 1:
        return sign * parts[0][0], parts[0][1]
    (first, large), (second, small) = parts[0], parts[1]
    small = small or {"h": "min"}.get(large, "")
    if len(parts) > 2 or not 0 < SECONDS.get(small, 0) < SECONDS.get(large, 0):
        return None
    return sign * (first * SECONDS[large] / SECONDS[small] + second), small


def parse_times(
    cells: Sequence[str], heading: str, place: Callable[[int], str]
) -> tuple[Float[np.ndarray, " sample"], str]:
    """The times in one unit, and that unit. A sample without a time gets NaN."""
    codes, distinct = pd.factorize(np.array(cells, object))
    texts: list[str] = distinct.tolist()

    def fault(code: int | np.integer, problem: str) -> InputError:
        return InputError(f"{place(int(np.argmax(codes == code)))}: {texts[code]!r} {problem}")

    if all(_DATE.fullmatch(text) for text in texts):
        moments = pd.to_datetime(pd.Series(texts), format="ISO8601", errors="coerce")
        for code in np.flatnonzero(moments.isna()):
            raise fault(code, "is no date. Correct it.")
        return ((moments - moments.min()).dt.total_seconds().to_numpy() / 3600)[codes], "h"
    amounts = as_numbers(texts)
    units = np.full(len(texts), unit_in(heading), object)
    for code in np.flatnonzero(np.isnan(amounts)):
        if _NO_TIME.fullmatch(texts[code]):
            continue
        if not (found := duration(texts[code])):
            raise fault(
                code, "is not a time. Write a number, with a unit if you like: 30 min, 2 h."
            )
        amounts[code], units[code] = found[0], found[1] or units[code]
    timed = np.nan_to_num(amounts) != 0
    used = sorted(set(units[timed]) - {""}, key=SECONDS.__getitem__)
    for code in np.flatnonzero(timed & (units == "")) if used else ():
        raise fault(code, "has no unit, while other times have one. Add the unit.")
    for code in range(len(texts)) if used and used[-1] in ("d", "weeks") else ():
        if re.search(r"\d ?m$", texts[code]):
            raise fault(code, "may be minutes or months. Write min, or give it in days.")
    if len(used) > 1:
        amounts *= [SECONDS.get(unit, 0) / SECONDS[used[0]] for unit in units]
    times = amounts[codes]
    if all(_CLOCK.fullmatch(text) for text in texts):
        for row in np.flatnonzero((np.diff(times) < -720) & (times[1:] != times[0])) + 1:
            raise fault(codes[row], "seems to lie past midnight. Give the time since the start.")
    # Rounding lets 0.1 h and 6 min be one time.
    return (times.round(9) if len(used) > 1 else times), used[0] if used else unit_in(heading)
