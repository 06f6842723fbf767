"""A network as a matrix with gene names on both sides."""

import re
from collections.abc import Collection, Container
from dataclasses import replace

import numpy as np
import pandas as pd
from jaxtyping import Bool

from grnjax.errors import listing, require
from grnjax.io.formats.grid import ABSENT, GAP, NUMBER, WORD, Grid
from grnjax.io.tables.edge_headings import kind_of, warn_of_unused
from grnjax.io.tables.headings import role, words
from grnjax.io.tables.layout import levels_of
from grnjax.io.tables.name_columns import Column
from grnjax.io.tables.signs import are_flags, says_yes, sign_of


def from_matrix(
    grid: Grid, genes: Container[str], regulators: Container[str] | None, side: str | None
) -> pd.DataFrame:
    """The edges of a grid that starts with its header."""
    headings, body = grid.row(0), grid.take(slice(1, None))
    is_text = (body.kinds == WORD).sum(0) > (body.kinds == NUMBER).sum(0)
    # Names may be numbers too, but then they stand first, and under no gene's name.
    is_text[0] |= not (is_text.any() and headings[0]) or bool(kind_of(headings[0]))
    labels = [
        Column(headings[place], body.column(place)) for place in np.flatnonzero(is_text).tolist()
    ]
    # CellOracle's base network has a row for each peak near a gene, and a column for each TF.
    by_peak = any(words(label.heading) == "peak id" for label in labels)
    names = max(labels, key=lambda label: _merit(label, genes))
    columns = ~is_text & [not _is_sum(name) for name in headings]
    has_numbers = (body.kinds[:, columns] == WORD).sum(1) <= columns.sum() / 2
    rows = has_numbers & [not _is_sum(name) for name in names.cells]
    down, across = np.array(names.cells, object)[rows], np.array(headings, object)[columns]
    require(
        by_peak or len(set(down)) == len(down),
        f"{grid.source} needs a gene name of its own for each row.",
    )
    unused = [*np.array(headings, object)[~columns], *np.array(names.cells, object)[~rows]]
    unused = [repr(name) for name in unused if name and name != names.heading]
    warn_of_unused(grid.source, unused, "gene names and weights")
    weights = np.nan_to_num(levels_of(body.take(rows, columns)))
    rows, columns = np.nonzero(weights)
    ends = down[rows], across[columns]
    if by_peak:
        side = side or "columns"
    elif set(zip(*ends, strict=True)) == set(zip(*ends[::-1], strict=True)):
        side = side or "rows"
    side = side or _side_by_corner(names.heading) or _side_by_list(ends, genes, regulators)
    side = side or _side_by_labels(down.tolist(), across.tolist())
    fewer = (
        "rows" if 2 * len(down) < len(across) else "columns" if 2 * len(across) < len(down) else ""
    )
    likely = fewer and f"The {fewer} are far fewer, so they are probably the regulators. "
    require(
        side,
        f"{grid.source} is a matrix with rows {listing(down, 3)} and columns {listing(across, 3)}. "
        f"{likely}"
        "Say which are the regulators with --regulators-in rows or --regulators-in columns (in "
        "Python, read_network(..., regulators_in=)).",
    )
    first, second = ends if side == "rows" else ends[::-1]
    signs = np.sign(weights[rows, columns]) * (weights < 0).any()
    return pd.DataFrame({"regulator": first, "target": second, "sign": signs})


def with_marks_as_weights(grid: Grid, remarks: Bool[np.ndarray, " row"]) -> Grid:
    """A matrix of TRUE and FALSE, crosses, or + and -, as numbers. Any other grid as it is."""
    top = int(remarks.argmin())
    body = np.s_[top + 1 :, 1:]
    worded = np.isin(grid.kinds[body], (GAP, WORD))
    if len(grid.columns) < 3 or not worded.any() or NUMBER in grid.kinds[top]:
        return grid
    codes, marks = pd.factorize(grid.text[body][worded])
    marks, headings = marks.tolist(), grid.row(top)[1:]
    if len(marks) > 6 or any(kind_of(h) or (h and sign_of(h) is not None) for h in headings):
        return grid
    signs = [sign_of(mark) for mark in marks]
    # A dash may also be an empty cell, unless there is a + and other cells are empty.
    is_signed = all(signs) and 1 in signs and not worded.all()
    if not (is_signed or (are_flags(marks) and says_yes(marks).any())):
        return grid
    weights = signs if is_signed else says_yes(marks)
    kinds, numbers = grid.kinds.copy(), grid.numbers.copy()
    numbers[body][worded] = np.array(weights, float)[codes]
    filled = kinds[body] > ABSENT
    kinds[body][filled], numbers[body] = NUMBER, np.nan_to_num(numbers[body])
    return replace(grid, kinds=kinds, numbers=numbers)


def share_listed(names: Collection[str], genes: Container[str], listed: Container[str]) -> float:
    """The share of the measured names that are listed."""
    measured = [name for name in set(names) if name in genes] or set(names)
    return sum(name in listed for name in measured) / max(len(measured), 1)


def _merit(label: Column, genes: Container[str]) -> tuple[int, bool]:
    is_name = not label.numbers_rows and words(label.heading) != "peak id"
    return is_name * sum(cell in genes for cell in set(label.cells)), is_name


def _is_sum(name: str) -> bool:
    return role(name) == "summary"


def _side_by_corner(corner: str) -> str | None:
    """The corner names the rows, as in "target" or "regulator/target"."""
    return {"regulator": "rows", "target": "columns"}.get(kind_of(re.split(r"[/\\]", corner)[0]))


def _side_by_list(
    ends: tuple[np.ndarray, np.ndarray], genes: Container[str], regulators: Container[str] | None
) -> str | None:
    """The side whose genes with edges are all listed regulators, or are so far more often."""
    if regulators is None:
        return None
    rows, columns = (share_listed(end.tolist(), genes, regulators) for end in ends)
    high, low = max(rows, columns), min(rows, columns)
    if high > 3 * low or (high == 1 and low < 1 and genes != ()):
        return "rows" if rows > columns else "columns"
    return None


def _side_by_labels(down: list[str], across: list[str]) -> str | None:
    """Regulators are a small part of the genes, and are among the targets themselves."""
    few, many = sorted((down, across), key=len)
    if len(many) >= max(4 * len(few), 100) and len(set(few) & set(many)) >= 0.8 * len(few):
        return "rows" if few is down else "columns"
    return None
