"""Where a table starts."""

from itertools import pairwise

import numpy as np

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import ABSENT, BLANK, GAP, NUMBER, WORD, Grid
from grnjax.io.tables.headings import role


def from_header(grid: Grid, notes: list[str]) -> Grid:
    """The grid from its header down, without titles and blank columns."""
    filled = grid.kinds > BLANK
    counts, width = filled.sum(1), filled.shape[1]
    if counts.max() < 2:
        return grid.take(columns=filled.any(0))
    ends = width - np.argmax(filled[:, ::-1], axis=1)
    usual_end, usual_count = (int(np.median(sizes[counts > 1])) for sizes in (ends, counts))
    full = (
        (ends >= usual_end)
        & (2 * (counts + ~filled[:, 0]) > usual_count)
        & (counts >= min(2, usual_count - 1))
    )
    remarks = [str(cell).startswith("#") for cell in grid.text[:200, 0]]
    start = int(np.argmax(full))
    while start + 1 < len(remarks) and remarks[start] and not _holds_data(grid, start + 1):
        start += 1 + int(np.argmax(full[start + 1 :]))
    if start and _holds_data(grid, start) and counts[start - 1] >= max(usual_count - 1, 2):
        start -= 1  # a header that stops one cell early
    while start and _spans(filled[start - 1]):
        start -= 1
    if start and not all(remarks[:start]):
        title = " ".join(filter(None, grid.row(0)))[:60]
        notes.append(
            f"Skipped what stands above row {grid.rows[start]} of {grid.source}: {title!r}."
        )
    return headed_by_first_row(grid.take(slice(start, None)), notes)


def headed_by_first_row(grid: Grid, notes: list[str]) -> Grid:
    """The grid without blank columns, stray lines and repeats of its header."""
    grid = grid.take(columns=(grid.kinds > BLANK).any(0))
    require(len(grid.columns) > 1, f"{grid.source} has one column only.")
    if (lone := grid.kinds[1:, 1] == ABSENT).any() and not lone.all():
        notes.append(
            f"Skipped lines of one cell in {grid.source}: {listing(grid.text[1:, 0][lone])}."
        )
        grid = grid.take(np.append(True, ~lone))
    require(len(grid.rows) > 1, f"{grid.source} has a header and nothing below it.")
    if grid.kinds[0, 0] == WORD:
        grid.text[0, 0] = grid.text[0, 0].lstrip("# ")
    if grid.kinds[0, -1] == ABSENT:
        _shift_header(grid)
    return _without_repeated_headers(grid)


def _without_repeated_headers(grid: Grid) -> Grid:
    header = grid.row(0)
    again = (np.flatnonzero(grid.text[2:, 0] == header[0]) + 2).tolist() if role(header[0]) else []
    for row in again:
        require(
            grid.row(row) == header,
            f"{grid.place(row)} starts a second table. Give each table a file of its own.",
        )
    return grid.take(np.delete(np.arange(len(grid.rows)), again))


def _holds_data(grid: Grid, row: int) -> bool:
    kinds, first = grid.kinds[row], grid.row(row)[0]
    heads_table = not first or first.startswith("#") or role(first) in ("gene", "time")
    return (kinds[1:] == NUMBER).any() and not heads_table


def _spans(filled: np.ndarray) -> bool:
    """Whether a row looks like merged cells that each head several columns."""
    places = np.flatnonzero(filled[1:])
    return len(places) > 1 and np.diff(places).min() > 1


def _shift_header(grid: Grid) -> None:
    """Give a heading to the row names, for which R writes none."""
    longer = grid.kinds[:, -1] > ABSENT
    if grid.kinds[0, -2] == ABSENT or 2 * longer.sum() < len(longer):
        row = int(np.argmax((grid.kinds[:, grid.kinds[0] == ABSENT] >= GAP).any(1)))
        raise InputError(
            f"{grid.place(row)} has more cells than the header. Look for a stray separator in it, "
            "or give every column a heading."
        )
    for cells, blank in (grid.kinds, BLANK), (grid.numbers, np.nan), (grid.text, ""):
        cells[0] = np.append(np.array([blank], cells.dtype), cells[0, :-1])


def unmerge(cells: list[str]) -> list[str]:
    """Repeat each label over the blanks after it, if they look like merged cells."""
    filled = np.array(cells, object) != ""
    if not filled[0] or filled.sum() < 2 or (filled & np.append(filled[1:], True)).any():
        return cells
    if any(one == other for one, other in pairwise(filter(None, cells))):  # LPS, blank, LPS, blank
        return cells
    return [cells[i] for i in np.maximum.accumulate(np.where(filled, np.arange(len(cells)), 0))]
