"""One state of a cell: a table of genes and their levels."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import GAP, NUMBER, WORD, Grid
from grnjax.io.formats.sources import single_grid
from grnjax.io.tables.headings import NOT_DATA, role, words
from grnjax.io.tables.name_lists import check_names

_LAYOUT = "Give a column of genes and a column of their levels."
_CHANGES = re.compile(r"(.+ )?(log ?\d* ?)?(fc|fold|fold ?change|lfc|change)")


def read_target(
    source: Any, known: Mapping[str, str], column: str | None = None, decimal: str | None = None
) -> dict[str, float]:
    """The level of each gene that has one. A gene that is left out, or has a gap, is free.

    Args:
        source: a file or a DataFrame, with the genes down a column or along a row; a mapping; or
            text such as "lexA=0,recA=2".
        known: the gene that each acceptable name stands for.
        column: the heading of the levels, if there are several columns (or rows) of numbers.
    """
    grid = _grid(source, decimal)
    hits = np.array(
        [[cell in known for cell in grid.column(c)] for c in range(len(grid.columns))]
    ).T
    if not hits.any():
        check_names(grid.source, _likely_names(grid), list(known))
        raise InputError(f"{grid.source} names no gene. {_LAYOUT}")
    if _lies_across(grid, hits):
        grid, hits = grid.T, hits.T
    names = int(hits.sum(0).argmax())
    first = int(hits[:, names].argmax())
    levels, top = _level_column(grid, names, first, column)
    listed = grid.column(names)
    rows = [row for row in range(top, len(listed)) if listed[row] and listed[row][0] != "#"]
    found: dict[str, float] = {}
    for row in (row for row in rows if listed[row] in known):
        gene, level = known[listed[row]], grid.numbers[row, levels]
        require(
            grid.kinds[row, levels] != WORD and not np.isinf(level),
            f"{grid.place(row, levels)}: {grid.column(levels)[row]!r} is no level. Write a number, "
            "or leave the cell empty to let the gene go free.",
        )
        require(
            np.isnan(level) or found.setdefault(gene, float(level)) == level,
            f"{grid.place(row)} gives {gene} a second level. Keep one of them.",
        )
    require(found, f"{grid.source} gives no gene a level. {_LAYOUT}")
    measured = [listed[row] for row in rows if grid.kinds[row, levels] == NUMBER]
    if absent := [n for n in measured if n not in known and role(n) not in ("time", "summary")]:
        check_names(grid.source, measured, list(known))
        text = f"{grid.source}: left out {len(absent):,} genes that the model lacks: "
        warnings.warn(f"{text}{listing(absent)}.", stacklevel=3)
    return found


def _grid(source: Any, decimal: str | None) -> Grid:
    if isinstance(source, str) and re.fullmatch(
        r"[^=/\\]+=[-+.\deE]+(,[^=/\\]+=[-+.\deE]+)*", source
    ):
        pairs = [pair.split("=") for pair in re.findall(r"[^,][^=]*=[^,]+", source)]
        source = pd.Series([level for _, level in pairs], [name.strip() for name, _ in pairs])
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(list(source.items()), columns=pd.Index(["gene", "level"]))
    return single_grid(source, re.compile("target", re.IGNORECASE), decimal=decimal)


def _likely_names(grid: Grid) -> Sequence[str]:
    worded = grid.kinds == WORD
    across = worded.sum(1).max() > worded.sum(0).max()
    grid, worded = (grid.T, worded.T) if across else (grid, worded)
    column = int(worded.sum(0).argmax())
    return [name for name in np.array(grid.column(column))[worded[:, column]] if not role(name)]


def _lies_across(grid: Grid, hits: np.ndarray) -> bool:
    """Whether the genes stand in a row. With one gene, its level tells: beside it, or below."""
    if hits.sum(1).max() != hits.sum(0).max():
        return bool(hits.sum(1).max() > hits.sum(0).max())
    row, column = np.argwhere(hits)[0]
    return NUMBER not in grid.kinds[row] and NUMBER in grid.kinds[row:, column]


def _level_column(grid: Grid, names: int, first: int, wanted: str | None) -> tuple[int, int]:
    """The column of the levels, and the first row below the header."""
    filled = [
        column
        for column in range(len(grid.columns))
        if column != names and (grid.kinds[first:, column] == NUMBER).any()
    ]
    require(filled, f"{grid.source} holds no numbers beside its genes. {_LAYOUT}")
    # The header is the last row above the genes with a word over the numbers, or a heading.
    labels = grid.column(names)
    above = [
        row
        for row in range(first)
        if (grid.kinds[row, filled] == WORD).any()
        or role(labels[row]) in ("gene", "time")
        or not labels[row]
    ]
    headings = grid.row(above[-1]) if above else [""] * len(grid.columns)
    if (
        above
        and grid.kinds[above[-1], -1] < GAP
        and role(headings[names]) != "gene"
        and not headings[-1]
    ):
        headings = ["", *headings[:-1]]  # R writes no heading over the row names
    kind = grid.axes[1]
    if wanted is not None:
        chosen = [column for column in filled if headings[column] == wanted]
    else:
        chosen = [c for c in filled if not (c < names and _counts_rows(grid, c, first))]
        changes = [c for c in chosen if _CHANGES.fullmatch(words(headings[c]))]
        require(
            not changes or any(role(headings[c]) == "value" for c in set(chosen) - set(changes)),
            f"{grid.source}: {headings[changes[0]] if changes else ''!r} holds changes. Give the "
            "levels to reach, in the data's units.",
        )
        chosen = [column for column in chosen if column not in changes]
        for keep in (lambda h: role(h) not in NOT_DATA, lambda h: role(h) == "value"):
            chosen = [column for column in chosen if keep(headings[column])] or chosen
    choices = listing(headings[c] or f"{kind} {grid.columns[c]}" for c in filled)
    require(
        len(chosen) == 1,
        f"{grid.source}: cannot tell which {kind} holds the levels, of {choices}. Keep one, or "
        "give its heading with --column (column=).",
    )
    return chosen[0], above[-1] + 1 if above else 0


def _counts_rows(grid: Grid, column: int, first: int) -> bool:
    numbers = grid.numbers[first:, column]
    return bool((np.diff(numbers) == 1).all()) and (grid.kinds[first] == NUMBER).sum() > 1
