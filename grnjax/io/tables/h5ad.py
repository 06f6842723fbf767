"""An AnnData as a table, with `obs` as its sample sheet."""

import re
from typing import Any

import numpy as np
import pandas as pd

from grnjax.errors import listing, unknown_name
from grnjax.io.tables.cell_levels import choose_matrix, on_known_scale
from grnjax.io.tables.headings import DESIGN, SHORT_TIMES, TIMES, role, words
from grnjax.io.tables.name_columns import Column, may_head_names, symbols_beside
from grnjax.io.tables.sample_labels import CELLS_OF_A_SAMPLE
from grnjax.io.tables.table import Hints, Sheet, Table

FEWEST_CELLS = 500  # an AnnData with fewer rows, and with real times, holds bulk samples

_LIBRARY = re.compile(r"orig ident|(channel|hash|hto) ?id")
# What an analysis has found out about each cell, as opposed to how the cell was treated.
_FOUND = re.compile(
    r".*(cluster|leiden|louvain|snn|cell ?type|celltype|annot|ident|label|phase|doublet|scrublet"
    r"|outlier|predicted|score|pct|percent|counts?|genes|feature|umi|umap|tsne|size factor).*"
)
_MOST_LEVELS = 24
# What tells the cells of one sample apart: a number, a well or a barcode.
_CELL = re.compile(r"(.*?[A-Za-z].*?)[_.: -]((?i:s|c|sc|cell_?)?\d+|[A-P]\d\d?|[ACGT]{8,}(-\d+)?)")


def read_anndata(cells: Any, source: str, hints: Hints, notes: list[str]) -> Table:
    matrix = choose_matrix(cells, source, hints.sheets, notes)
    if hints.time is not None and hints.time not in cells.obs:
        raise unknown_name(f"time column of {source}:", hints.time, cells.obs.columns)
    single = cells.n_obs >= FEWEST_CELLS
    obs = cells.obs.rename(columns=str)
    names = cells.obs_names.astype(str).tolist()
    about = _design_of_cells(obs, hints.time, source, notes) if single else _as_text(obs)
    if "" not in about:
        about[""] = _without_cell_numbers(names, keep_apart=not single) or names
    about = about.set_axis(np.arange(len(names)) + 1)
    pooled = single or any(role(heading) == "pseudotime" for heading in about)
    values, scale = on_known_scale(matrix, cells.uns, hints.scale, pooled, notes)
    genes = matrix.var.index.astype(str).tolist()
    described = _as_text(matrix.var.loc[:, [may_head_names(str(h)) for h in matrix.var]])
    others = (Column(str(heading), line.tolist()) for heading, line in described.items())
    symbols = symbols_beside(Column(str(matrix.var.index.name or ""), genes), others)
    return Table(values, genes, names, Sheet(source, about), scale, single, symbols)


def _as_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(object).where(frame.notna(), "").astype(str)


def _without_cell_numbers(names: list[str], keep_apart: bool) -> list[str] | None:
    """The sample of each cell, such as LPS_1h for LPS_1h_S10, if the names are of that kind."""
    parts = [match for name in names if (match := _CELL.fullmatch(name))]
    samples = [match[1] for match in parts]
    if (
        len({match[0] for match in parts}) < len(names)
        or not 1 < len(set(samples)) <= len(names) / CELLS_OF_A_SAMPLE
    ):
        return None
    if not keep_apart:
        return samples
    numbers = pd.Series(samples).groupby(samples).cumcount() + 1
    return [f"{sample}_rep{number}" for sample, number in zip(samples, numbers, strict=True)]


def _design_of_cells(
    obs: pd.DataFrame, time: str | None, source: str, notes: list[str]
) -> pd.DataFrame:
    """The columns that say how cells were taken. Cells that differ in the rest are pooled."""
    kinds = {
        heading: "sample" if _LIBRARY.fullmatch(words(heading)) else role(heading)
        for heading in obs
    }
    levels = _as_text(obs.loc[:, [kind in ("", "sample") for kind in kinds.values()]]).nunique()
    libraries = [h for h in obs if kinds[h] == "sample" and 2 * levels[h] <= len(obs) and h != time]

    def is_treatment(heading: str) -> bool:
        if _FOUND.fullmatch(words(heading)) or not 1 < levels[heading] <= _MOST_LEVELS:
            return False
        return not libraries or obs.groupby(libraries, observed=True)[heading].nunique().max() == 1

    used = [
        heading
        for heading, kind in kinds.items()
        if heading in (time, *libraries)
        or kind in DESIGN - {"sample"}
        or words(heading) in SHORT_TIMES
        or (not kind and is_treatment(heading))
    ]
    about = _as_text(obs.loc[:, used])
    per_cell = [heading for heading in obs if kinds[heading] == "sample" and heading not in used]
    for heading in per_cell:
        if samples := _without_cell_numbers(obs[heading].astype(str).tolist(), keep_apart=False):
            about[""], used = samples, [*used, heading]
    if libraries and not any(heading == time or kinds[heading] in TIMES for heading in used):
        about[""] = about[libraries[0]]  # whose names may hold the times
    if unused := [heading for heading in obs if heading not in used]:
        notes.append(
            f"Pooled the cells of {source} whatever their {listing(unused, 12)}, which describe "
            "single cells. To keep kinds of cell apart, copy their column to obs['condition']."
        )
    # The cells of one library are pooled apart from those of its replicates.
    return about.rename(columns={heading: f"replicate ({heading})" for heading in libraries})
