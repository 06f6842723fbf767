"""From any source of levels to its tables."""

import re
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pandas as pd

from grnjax.errors import require
from grnjax.io.formats.grid import Grid
from grnjax.io.formats.sources import WORKBOOKS, as_path, data_grids
from grnjax.io.tables.geo import is_geo, read_geo
from grnjax.io.tables.h5ad import open_h5ad, read_anndata
from grnjax.io.tables.header import from_header
from grnjax.io.tables.layout import read_wide
from grnjax.io.tables.table import Hints, Table
from grnjax.io.tables.tidy import read_long

_ONE_SAMPLE = ({"NumReads", "TPM"}, {"est_counts", "tpm"}, {"expected_count", "TPM"})


def read_tables(source: Any, hints: Hints, files: ExitStack, notes: list[str]) -> list[Table]:
    """The source's tables. A file whose values stay on disk is left open in `files`."""
    if hasattr(source, "obs_names"):
        return [read_anndata(source, "the AnnData", hints.sheets, hints.time)]
    if not isinstance(source, pd.DataFrame):
        path = as_path(source)
        if path.suffix.lower() == ".h5ad":
            cells = files.enter_context(open_h5ad(path))
            return [read_anndata(cells, str(path), hints.sheets, hints.time)]
        if path.suffix.lower() not in WORKBOOKS and is_geo(path):
            return [read_geo(path, notes)]
    grids = data_grids(source, hints.sheets, hints.decimal, notes)
    return [_from_grid(grid, hints, notes) for grid in grids]


def _from_grid(whole: Grid, hints: Hints, notes: list[str]) -> Table:
    grid = from_header(whole, notes)
    header = grid.row(0)
    require(len(header) > 1, f"{grid.source} has one column only. Check that it is the table.")
    require(
        not any(columns <= set(header) for columns in _ONE_SAMPLE),
        f"{grid.source} holds one sample. Merge the samples' counts into one table first, for "
        "instance with tximport.",
    )
    table = read_long(grid, hints, notes) or read_wide(grid, hints, notes)
    titles = whole.take(whole.rows < grid.rows[0]).text.ravel().tolist()
    if re.search(r"\b(d|dd|Δ|ΔΔ)?C[tq]\b", " ".join(filter(None, [*titles, header[0]]))):
        return replace(table, scale=table.scale or "perhaps ct")
    return table
