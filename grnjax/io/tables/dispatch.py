"""From any source of levels to its tables."""

import re
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import pandas as pd

from grnjax.errors import require
from grnjax.io.formats.anndata import is_anndata, open_anndata
from grnjax.io.formats.grid import Grid
from grnjax.io.formats.sources import as_file, data_grids
from grnjax.io.tables.geo import is_geo, read_geo
from grnjax.io.tables.h5ad import read_anndata
from grnjax.io.tables.header import from_header
from grnjax.io.tables.headings import role
from grnjax.io.tables.layout import read_wide
from grnjax.io.tables.measures import scale_in
from grnjax.io.tables.merging import merge_samples
from grnjax.io.tables.sample_files import SampleFiles
from grnjax.io.tables.table import Hints, Table
from grnjax.io.tables.tidy import read_long
from grnjax.io.tables.wells import named_references

_ONE_SAMPLE = ({"NumReads", "TPM"}, {"est_counts", "tpm"}, {"expected_count", "TPM"})


def read_tables(source: Any, hints: Hints, files: ExitStack, notes: list[str]) -> list[Table]:
    """The source's tables. A file whose values stay on disk is left open in `files`."""
    if isinstance(source, SampleFiles):
        return [merge_samples(source, hints, notes)]
    if hasattr(source, "obs_names"):
        return [read_anndata(source, "the AnnData", hints, notes)]
    if is_anndata(source):
        return [read_anndata(files.enter_context(open_anndata(source)), str(source), hints, notes)]
    if not isinstance(source, pd.DataFrame) and is_geo(source := as_file(source)):
        return [read_geo(source, notes)]
    grids = data_grids(source, hints.sheets, hints.decimal, notes)
    return [_from_grid(grid, hints, notes) for grid in grids]


def _from_grid(whole: Grid, hints: Hints, notes: list[str]) -> Table:
    grid = from_header(whole, notes)
    header = grid.row(0)
    require(len(header) > 1, f"{grid.source} has one column only. Check that it is the table.")
    require(
        not any(columns <= set(header) for columns in _ONE_SAMPLE)
        or any(role(heading) in ("sample", "time") for heading in header),
        f"{grid.source} holds one sample. Give the folder that holds the files of all samples.",
    )
    table = read_long(grid, hints, notes) or read_wide(grid, hints, notes)
    titles = whole.take(whole.rows < grid.rows[0]).text.ravel().tolist()
    corner = "" if header[0] in table.genes else header[0]
    scale = table.scale or _scale_in_title(" ".join(filter(None, [*titles, corner])))
    references = table.references or (named_references(whole, table.genes) if table.wells else ())
    return replace(table, scale=scale, references=tuple(references))


def _scale_in_title(title: str) -> str | None:
    """A title may speak of other things than the values below it, so it only hints."""
    scale = scale_in(title)
    if scale in ("log", "log10", "ln"):
        return f"likely {scale}"
    if scale != "amounts" and re.search(r"\b(d|dd|Δ|ΔΔ)?C[tqp]\b", title):
        return "perhaps ct"
    return scale if scale == "amounts" else None
