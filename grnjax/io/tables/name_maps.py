"""Maps between the identifiers and the symbols of genes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from grnjax.data.gene_labels import unversioned
from grnjax.errors import require
from grnjax.io.formats.grid import BLANK, Grid
from grnjax.io.formats.gtf import is_gtf, read_gtf
from grnjax.io.formats.sources import as_file, single_grid
from grnjax.io.tables.header import headed_by_first_row
from grnjax.io.tables.name_columns import Column, is_serial, may_head_names, paired, symbols_beside
from grnjax.io.tables.name_lists import mismatch

_ENOUGH = 50  # rows from which the kind of a column can be judged
_REMEDY = "Give --names (in Python, names=) a map that has the data's own names in one column."


def read_symbols(source: Any, genes: Sequence[str]) -> dict[str, str]:
    """The symbol of each identifier in a map, with identifiers spelt as `genes` spell them.

    Args:
        source: a table with a column of each kind, as a file or a DataFrame; a GTF; or a mapping.
        genes: the names in the data, of either kind.
    """
    origin, columns = _columns(source, set(genes))
    require(
        len(columns) > 1 and len(columns[0].cells),
        f"{origin} is no map of names. Give an identifier and its symbol on each line, or a GTF.",
    )
    spellings = defaultdict(list)
    for gene in genes:
        spellings[unversioned(gene)].append(gene)
    if len(columns) > 2:
        columns = [column for column in columns if not column.numbers_rows] or columns
    matches = [len(spellings.keys() & map(unversioned, column.cells)) for column in columns]
    if not any(matches):
        names = [name for row in zip(*(c.cells for c in columns[:2]), strict=True) for name in row]
        raise mismatch(origin, "gene", list(filter(None, names)), genes, remedy=_REMEDY)
    own = columns.pop(matches.index(max(matches)))
    measured = [row for row, name in enumerate(own.cells) if unversioned(name) in spellings]
    if len(measured) >= _ENOUGH:  # a table of a genome's features lists more than its genes
        own = own._replace(typical=measured)
    symbols = paired(own, columns[0]) if len(columns) == 1 else symbols_beside(own, columns)
    require(
        symbols,
        f"{origin} has the data's genes, but no column with a second name for them. Keep two "
        "columns: the identifiers and the symbols.",
    )
    spelt: dict[str, str] = {}
    for identifier, symbol in symbols.items():
        for name in spellings.get(unversioned(identifier), [identifier]):
            spelt.setdefault(name, symbol)
    return spelt


def _columns(source: Any, genes: set[str]) -> tuple[str, list[Column]]:
    """What to call the source in a message, and its columns."""
    if isinstance(source, Mapping | pd.Series):
        return "the map of names", _as_columns(source)
    if not isinstance(source, pd.DataFrame):
        path = as_file(source)
        if is_gtf(path):
            return str(path), _as_columns(read_gtf(path))
    # The spaces in a column of descriptions are no delimiters.
    grid = single_grid(source, decimal=".", delimiters="\t,;")
    if 2 * ((grid.kinds > BLANK).sum(1) > 1).sum() < len(grid.rows):
        spaced = single_grid(source, decimal=".", delimiters=" |\t,;")
        grid = max(grid, spaced, key=lambda one: ((one.kinds > BLANK).sum(1) > 1).sum())
    return grid.source, _columns_of(grid, genes, has_header=isinstance(source, pd.DataFrame))


def _as_columns(pairs: Mapping[Any, Any] | pd.Series) -> list[Column]:
    known = {str(key): str(name) for key, name in pairs.items() if pd.isna(name) is False}
    return [Column("id", list(known)), Column("symbol", list(known.values()))]


def _columns_of(grid: Grid, genes: set[str], has_header: bool) -> list[Column]:
    header = None
    for row in range(min(len(grid.rows) - 1, 50)):
        cells = list(filter(None, grid.row(row)))
        has_gene = any(cell in genes or is_serial(cell) for cell in cells)
        if has_gene and len(cells) > 1 and not cells[0].startswith("#"):
            break
        if any(map(may_head_names, cells)):
            header = row
            if len(cells) > 1:
                break
    header = 0 if has_header else header
    headings = None
    if header is not None and len(grid.columns) > 1:
        grid = headed_by_first_row(grid.take(slice(header, None)), [])
        headings, grid = grid.row(0), grid.take(slice(1, None))
    grid = grid.take([not name.startswith("#") for name in grid.column(0)])
    grid = grid.take((grid.kinds > BLANK).sum(1) > 1)
    columns = [
        Column(headings[place] if headings else "", grid.column(place))
        for place in range(len(grid.columns))
    ]
    return [column for column in columns if any(column.cells)]
