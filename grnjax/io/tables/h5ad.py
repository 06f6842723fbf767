"""AnnData objects and files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from grnjax.errors import InputError, import_extra, require, unknown_name
from grnjax.io.tables.headings import DESIGN, SHORT_TIMES, role, words
from grnjax.io.tables.name_columns import Column, may_head_names, symbols_beside
from grnjax.io.tables.table import Sheet, Table

FEWEST_CELLS = 500  # an AnnData with fewer rows, and with real times, holds bulk samples


@contextmanager
def open_h5ad(path: Path) -> Iterator[Any]:
    """An AnnData whose main matrix stays on disk."""
    anndata = import_extra("anndata", "anndata", f"Reading {path}")
    try:
        cells = anndata.read_h5ad(path, backed="r")
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is no sound .h5ad file ({error}). Write it again.") from None
    try:
        yield cells
    finally:
        cells.file.close()


def read_anndata(cells: Any, source: str, layers: Sequence[str], time: str | None) -> Table:
    require(len(layers) < 2, f"Choose one layer of {source}.")
    if layers and layers[0] not in cells.layers:
        raise unknown_name(f"layer of {source}:", layers[0], cells.layers)
    values: Any = cells.layers[layers[0]] if layers else cells.X
    if values is None or not all(cells.shape):
        raise InputError(f"{source} has no X. Name a layer with --sheet NAME (in Python, sheet=).")
    if getattr(values, "format", "") == "csc":  # its rows cannot be sliced cheaply
        values = values[:].tocsr()
    if time is not None and time not in cells.obs:
        raise unknown_name(f"time column of {source}:", time, cells.obs.columns)
    single = cells.n_obs >= FEWEST_CELLS
    used = [
        heading
        for heading in cells.obs
        if not single or heading == time or role(heading) in DESIGN or words(heading) in SHORT_TIMES
    ]
    about = cells.obs[used].astype(object)
    about = about.where(about.notna(), "").astype(str)
    names = cells.obs_names.astype(str).tolist()
    if single:  # the cells of one library are pooled apart from those of its replicates
        about = about.rename(columns={h: f"replicate ({h})" for h in used if role(h) == "sample"})
    about = about.assign(**{"": names}).set_axis(np.arange(len(names)) + 1)
    genes = cells.var_names.astype(str).tolist()
    scale = "log" if "log1p" in cells.uns and not layers else None
    others = (
        Column(str(heading), line.astype(str).where(line.notna(), "").tolist())
        for heading, line in cells.var.items()
        if may_head_names(str(heading))
    )
    symbols = symbols_beside(Column(str(cells.var_names.name or ""), genes), others)
    return Table(values, genes, names, Sheet(source, about), scale, single, symbols)
