"""Which sample of the table each row of a sheet means."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.file_names import bare_name
from grnjax.io.tables.headings import role
from grnjax.io.tables.table import Sheet

_NAMING = ("sample", "", "gene", "subject")  # the roles of columns that usually hold the names


def made_distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Repeats of a name become "name (2)", "name (3)", also where some have become so before."""
    counts, result = Counter(), {}
    for name in names:
        stem = re.sub(r" \(\d+\)$", "", name) if name in result else name
        while name in result:
            counts[stem] += 1
            name = f"{stem} ({counts[stem] + 1})"
        result[name] = None
    return tuple(result)


def naming(sheet: Sheet) -> list[str]:
    """The columns that may hold the names, the likeliest first."""
    usual = sheet.headed(*_NAMING)
    others = [
        heading
        for heading, cells in sheet.lines.items()
        if heading not in usual
        and role(heading) not in ("time", "pseudotime")
        and np.isnan(as_numbers(cells[:20])).all()
    ]
    return usual + others


def names_in(sheet: Sheet) -> frozenset[str]:
    """All that may be a sample's name."""
    usual, names = sheet.headed(*_NAMING), set()
    for heading in naming(sheet):
        cells = set(sheet.lines[heading])
        names |= cells if heading in usual or 8 * len(cells) > len(sheet.about) else set()
    return frozenset(names - {""})


def match(names: Sequence[str], sheet: Sheet) -> tuple[str, np.ndarray]:
    """The sheet's column of names, and the place in `names` of each of its rows, or -1."""
    headings = naming(sheet)
    best, most = (headings[0], np.full(len(sheet.about), -1)), 0
    for find in _exactly, _loosely, _within:
        for heading in headings:
            rows = np.array(find(sheet.lines[heading], names))
            if (count := len(set(rows.tolist()) - {-1})) > most:
                best, most = (heading, rows), count
            if most == len(names):
                return best
    return best


def _exactly(cells: list[str], names: Sequence[str]) -> list[int]:
    rows = {name: row for row, name in enumerate(names)}
    return [rows.get(cell, -1) for cell in cells]


def _loosely(cells: list[str], names: Sequence[str]) -> list[int]:
    rows = {_key(name): row for row, name in enumerate(names)}
    rows = rows if len(rows) == len(names) else {}
    exact = zip(cells, _exactly(cells, names), strict=True)
    return [row if row >= 0 else rows.get(_key(cell), -1) for cell, row in exact]


def _within(cells: list[str], names: Sequence[str]) -> list[int]:
    """Names that each hold one of the sheet's, as GSM7_WT.txt holds GSM7, or else none."""
    wanted, found = {_key(cell) for cell in cells} - {""}, defaultdict(list)
    for row, name in enumerate(names if len(names) <= 2000 else ()):
        parts = _key(name).split(".")
        runs = {".".join(parts[a:b]) for b in range(len(parts) + 1) for a in range(b)}
        if held := runs & wanted:
            longest = max(held, key=len)
            if all(f".{other}." in f".{longest}." for other in held):
                found[longest].append(row)
    # A bare number may be part of any name.
    if len(found) < len(wanted) or any(
        len(rows) > 1 or key.isdecimal() for key, rows in found.items()
    ):
        return [-1] * len(cells)
    return [found[_key(cell)][0] if _key(cell) else -1 for cell in cells]


def _key(name: str) -> str:
    """A name without what R and featureCounts do to it."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", bare_name(name).casefold()))
