"""A file that lists genes: which column names them, which rows count, and with what sign."""

import re
import warnings
from collections.abc import Container
from typing import Literal

import numpy as np
from jaxtyping import Bool

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import Grid
from grnjax.io.tables.edge_headings import kind_of, warn_of_unused
from grnjax.io.tables.headings import words
from grnjax.io.tables.name_columns import Column
from grnjax.io.tables.signs import are_flags, no_flags, says_yes, sign_of, spells_sign

Purpose = Literal["regulator", "target", "gene"]

_NAMED = re.compile(r"x|v1|(regulator|tf|transcription factor|gene|target|symbol|name)s?( \w+)?")
_SORTS = re.compile(r"|(\w+ )?(type|class|role|kind|category|group|function|status)")
_ENDS: tuple[str, ...] = ("regulator", "target")


def read_list(grid: Grid, known: Container[str], purpose: Purpose) -> dict[str, int]:
    """The listed names, each with its sign or 0."""
    columns = _columns(grid, known, purpose)
    if not columns:
        return {}
    chosen, is_network = _name_columns(columns, known, purpose)
    if is_network:
        names = [name for column in chosen for name in column.cells if name]
        _report(grid.source, columns, chosen, f"the {purpose}s of a network")
        return dict.fromkeys(names, 0)
    (names,) = chosen
    others = [column for column in columns if column is not names]
    wanted, flags = _wanted_rows(grid.source, names, others, purpose)
    measured = [row for row in np.flatnonzero(wanted).tolist() if names.cells[row] in known]
    others = [column for column in others if not any(column is flag for flag in flags)]
    beside = columns[(next(n for n, c in enumerate(columns) if c is names) + 1) % len(columns)]
    signs, signing = _signs(grid.source, others, measured, beside)
    _report(grid.source, columns, [names, *flags, *signing], "names, signs and flags")
    listed: dict[str, set[int]] = {}
    for row in np.flatnonzero(wanted).tolist():
        name, sign = names.cells[row], signs.get(row, 0)
        if name not in known and " " in name and sign_of(name.split()[-1]) is not None:
            name, written = name.rsplit(None, 1)
            sign = sign_of(written) or 0
        listed.setdefault(name, set()).add(sign)
    return {name: sum(own) for name, own in listed.items()}  # both signs cancel


def _columns(grid: Grid, known: Container[str], purpose: Purpose) -> list[Column]:
    """The columns that hold anything, without comments, titles and the header."""
    rows = [grid.row(row) for row in range(len(grid.rows))]
    rows = [row for row in rows if not row[0].startswith("#") or _is_remarked_header(row)]
    if len(rows) == 1 and all(sign_of(cell) is None for cell in rows[0][1:2]):
        rows = [[cell] for cell in rows[0]]
    first = next((n for n, row in enumerate(rows[:20]) if any(cell in known for cell in row)), 20)
    headers = [n for n, row in enumerate(rows[:first]) if _is_header(row, rows[n + 1 : n + 50])]
    # TF is also the gene of transferrin, which regulates none.
    if (
        not headers
        and first < len(rows) - 1
        and purpose == "regulator"
        and {cell for cell in rows[first] if cell in known} == {"TF"}
    ):
        headers = [first]
    headings = rows[headers[-1]] if headers else [""] * len(grid.columns)
    rows = [row for row in rows[max(headers, default=-1) + 1 :] if not row[0].startswith("#")]
    if rows and headers and not headings[-1] and all(row[-1] for row in rows) and headings[0]:
        counted = Column("", [row[0] for row in rows]).numbers_rows
        headings = ["", *headings[:-1]] if counted else headings  # R heads no row names
    lines = zip(headings, zip(*rows, strict=True), strict=False)
    columns = [Column(heading.lstrip("# "), cells) for heading, cells in lines if any(cells)]
    return columns[1:] if len(columns) > 1 and _is_index(columns[0], known) else columns


def _is_index(column: Column, known: Container[str]) -> bool:
    """Whether a column is the row numbers that R and pandas write before the names."""
    numbered = not column.heading and all(map(str.isdecimal, column.cells))
    return column.numbers_rows or (numbered and not any(cell in known for cell in column.cells))


def _is_remarked_header(row: list[str]) -> bool:
    return sum(map(bool, row)) > 1 and bool(kind_of(row[0]))


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """A heading is not repeated down its column, as the TF of a column of kinds is."""
    return any(
        (_NAMED.fullmatch(words(cell)) or kind_of(cell) in (*_ENDS, "gene"))
        and (place == 0 or not any(other[place] == cell for other in below))
        and (place == 0 or cell not in ("x", "X") or not row[0])
        for place, cell in enumerate(row)
    )


def _name_columns(
    columns: list[Column], known: Container[str], purpose: Purpose
) -> tuple[list[Column], bool]:
    """The columns of the names, and whether the file is a list of edges."""
    hits = {id(column): sum(cell in known for cell in column.cells) for column in columns}
    ranked = sorted(columns, key=lambda column: -hits[id(column)])
    named = [column for column in ranked if not are_flags(column.cells)]
    ends = {kind_of(column.heading): column for column in reversed(named)}
    if "gene" in ends and len(ends.keys() & _ENDS) == 1 and _are_linked(ends, known):
        ends = dict.fromkeys(_ENDS, ends["gene"]) | ends
    if not any(column.heading for column in columns) and len(columns) > 1:
        pair = dict(zip(_ENDS, columns, strict=False))
        ends = pair if _are_linked(pair, known) else {}
    if ends.keys() >= set(_ENDS) and hits[id(ends["target"])] + hits[id(ends["regulator"])]:
        return [ends[end] for end in _ENDS if purpose in (end, "gene")], True
    return ranked[:1], False


def _are_linked(ends: dict[str, Column], known: Container[str]) -> bool:
    """Whether two columns name the ends of edges, and not one gene twice or a gene and a fact."""
    one, other = (ends[kind].cells for kind in (*_ENDS, "gene") if kind in ends)
    pairs = {pair for pair in zip(one, other, strict=True) if pair[0] != pair[1]}
    both = sum(first in known and second in known for first, second in pairs)
    sides = [Column("", side) for side in zip(*pairs, strict=True)]
    return 2 * both > len(pairs) and sides[0].serial == sides[1].serial


def _wanted_rows(
    source: str, names: Column, others: list[Column], purpose: Purpose
) -> tuple[Bool[np.ndarray, " row"], list[Column]]:
    """The rows that are flagged, or all; and the columns of flags."""
    wanted, flags = np.array([bool(name) for name in names.cells]), []
    for column in others:
        yes = _flagged(source, column, purpose)
        if yes is None and len(others) == 1:
            yes = _flagged_in_other_words(source, column)
        if yes is not None:
            wanted &= yes
            flags.append(column)
    if flags and not wanted.any():
        raise InputError(f"{source} flags no gene in {listing(f.heading for f in flags)}.")
    return wanted, flags


def _flagged(source: str, column: Column, purpose: Purpose) -> Bool[np.ndarray, " row"] | None:
    """The rows that a column picks, if it has flags such as is_TF, or kinds such as TF."""
    kind, distinct = kind_of(column.heading), set(column.cells)
    own = () if purpose == "gene" else (purpose, f"is {purpose}")
    if kind in ("chosen", "dropped", *own):
        odd = no_flags(column.cells)
        if not odd:
            return says_yes(column.cells) != (kind == "dropped")
        require(
            kind in _ENDS and len(odd) == len(distinct - {""}),  # a second name for the genes
            f"{source}: {odd[0]!r} under {column.heading!r} is neither yes nor no. Write 1 or 0.",
        )
    sorts = _SORTS.fullmatch(words(column.heading)) and len(distinct) <= 12
    kinds = {cell: kind_of(cell) for cell in distinct} if sorts else {}
    if own and purpose in kinds.values():
        return np.array([kinds[cell] == purpose or cell == "both" for cell in column.cells])
    return None


def _flagged_in_other_words(source: str, column: Column) -> Bool[np.ndarray, " row"] | None:
    """Only a bare yes and no beside the names can mean nothing but which genes to take."""
    yes = says_yes(column.cells)
    if kind_of(column.heading) or not are_flags(column.cells) or yes.all():
        return None
    require(
        not column.heading and not any(cell[:1].isdigit() for cell in column.cells),
        f"{source}: the column {column.heading or 'beside the names'} holds "
        f"{listing(sorted(set(column.cells) - {''}))}. If it says which genes to take, head it "
        "'include'. If it gives signs, write + and -. Else delete it.",
    )
    return yes


def _signs(
    source: str, columns: list[Column], rows: list[int], beside: Column
) -> tuple[dict[int, int], list[Column]]:
    """The signs in these rows, and the columns that give them."""
    kinds = {kind_of(column.heading): column for column in columns if are_flags(column.cells)}
    marks = [(kinds[k], sign) for k, sign in (("activates", 1), ("represses", -1)) if k in kinds]
    if marks:
        signs = sum(says_yes(column.cells) * sign for column, sign in marks)
        return dict(enumerate(np.asarray(signs).tolist())), [column for column, _ in marks]
    for column in sorted(columns, key=lambda column: column is not beside):
        cells, kind = [column.cells[row] for row in rows], kind_of(column.heading)
        spelt = any(map(spells_sign, set(cells)))
        if not _may_hold_signs(column) or not (spelt or kind in ("sign", "effect")):
            continue
        unclear = [cell for cell in cells if sign_of(cell) is None]
        if not unclear:
            return {row: sign_of(column.cells[row]) or 0 for row in rows}, [column]
        if spelt and 2 * len(unclear) <= len(cells):
            text = f"{source}: {unclear[0]!r} is no sign, so none is used. Write +, - or nothing."
            warnings.warn(text, stacklevel=2)
    return {}, []


def _may_hold_signs(column: Column) -> bool:
    """A strand has + and - too, and the up and down of a gene's own change are not its effect."""
    if re.search(r"strand|change|log ?2? ?fc|\bde\b|express", words(column.heading)):
        return False
    return not {cell.casefold() for cell in column.cells} <= {"up", "down", "ns", ""}


def _report(source: str, columns: list[Column], used: list[Column], what: str) -> None:
    unused = [
        repr(column.heading) if column.heading else f"the column with {max(column.cells)!r}"
        for column in columns
        if not any(column is other for other in used)
    ]
    warn_of_unused(source, unused, what)
