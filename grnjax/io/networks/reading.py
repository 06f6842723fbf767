"""Networks that the user brings: edge lists, matrices and SIF."""

from __future__ import annotations

from collections.abc import Container, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnjax.data.aliases import EdgesLike
from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io.folder import load
from grnjax.io.formats.delimited import UnclearDecimal
from grnjax.io.formats.grid import BLANK, NUMBER, WORD, Grid
from grnjax.io.formats.sources import single_grid
from grnjax.io.networks.collectri import collectri_name, fetch_collectri
from grnjax.io.networks.edge_lists import ENDS, from_bare_list, from_headed_list
from grnjax.io.networks.matrices import from_matrix, with_marks_as_weights
from grnjax.io.record import ARRAYS, EDGES
from grnjax.io.tables.edge_headings import kind_of
from grnjax.io.tables.header import from_header
from grnjax.io.tables.headings import role
from grnjax.io.tables.name_lists import check_names, mismatch, warn_of_near_misses

_TOP = 80  # rows of titles and comments that may stand above a header


def read_network(
    source: EdgesLike,
    genes: Sequence[str] | None = None,
    regulators: Sequence[str] | None = None,
    *,
    regulators_in: str | None = None,
) -> KnownEdges:
    """Read a gold standard, a prior or a network to complete.

    Args:
        source: an edge list, a matrix, or a SIF or GMT file; a DataFrame of either of the first
            two; `KnownEdges`; a `Network` or the folder of a run, whose called edges are taken; or
            "collectri" (human) or "collectri-mouse", which are downloaded once. A list has a
            regulator, a target and perhaps a sign or a weight. The sign "forbidden" rules an edge
            out.
        genes: the measured genes. If given, names that do not match them are refused.
        regulators: the candidate regulators, which show the direction of a matrix.
        regulators_in: "rows" or "columns", for a matrix whose direction nothing else shows.

    Returns:
        The distinct edges. Their `table` has the columns `regulator`, `target`, `sign` and
        `forbidden`.

    Raises:
        InputError: if the source is no network, its direction is open, or no edge joins two of
            `genes`.

    Example:
        table = pd.DataFrame({"TF": ["lexA"], "target": ["recA"], "sign": ["-"]})
        print(gj.read_network(table, genes=["lexA", "recA"]).table)
    """
    listed = None if regulators is None else set(regulators)
    edges = read_edges(source, () if genes is None else set(genes), listed, regulators_in)
    if genes is not None:
        check_edges(edges, genes)
    return edges


def check_edges(edges: KnownEdges, genes: Sequence[str]) -> None:
    """Refuse edges of which none joins measured genes, or whose names just miss."""
    if len(edges.table):
        names = names_of(edges)
        check_names(edges.source, names, genes)
        if edges.locate(genes, genes).empty:
            measured = set(genes)
            raise mismatch(edges.source, "gene", [n for n in names if n not in measured], genes)
        warn_of_near_misses(edges.source, names, genes)


def read_edges(
    source: Any, genes: Container[str], regulators: Container[str] | None, side: str | None
) -> KnownEdges:
    """The edges, whatever their names. `genes` and `regulators` only help to read the layout."""
    require(side in (None, "rows", "columns"), f"--regulators-in is rows or columns, not {side!r}.")
    if isinstance(source, KnownEdges):
        return source
    if isinstance(source, str | PathLike):
        folder = Path(source).expanduser()
        if (folder / EDGES).is_file():
            source = folder / EDGES
        elif (folder / ARRAYS).is_file():
            source = load(folder)
    if isinstance(source, Network):
        source = source.called
    if name := collectri_name(source):
        source = fetch_collectri(name)
    try:
        grid = single_grid(source)
    except UnclearDecimal:  # only a weight's sign counts, and whether it is 0
        grid = single_grid(source, decimal=".")
    return KnownEdges(_edges(grid, genes, regulators, side), name or grid.source)


def names_of(edges: KnownEdges) -> list[str]:
    return list(dict.fromkeys(edges.table[["regulator", "target"]].to_numpy().ravel()))


def _edges(
    grid: Grid, genes: Container[str], regulators: Container[str] | None, side: str | None
) -> pd.DataFrame:
    remarks = np.array([str(cell).startswith("#") for cell in grid.text[:, 0]], bool)
    grid = with_marks_as_weights(grid, remarks)
    rows = range(min(len(grid.rows), _TOP))
    for ends in 2, 1:
        header = next((row for row in rows if _ends_named(grid, row, genes) >= ends), None)
        if header is not None:
            headed = grid.take(
                np.append(header, np.flatnonzero(~remarks[header + 1 :]) + header + 1)
            )
            if not _heads_matrix(headed, genes, sure=ends == 2):
                return from_headed_list(headed, genes)
            return from_matrix(from_header(headed, []), genes, regulators, side)
    grid = grid.take(~remarks)
    require(
        grid.kinds.size and grid.kinds.shape[1] > 1,
        f"{grid.source} is no network. List a regulator and its target on each line.",
    )
    second = grid.kinds[:, 1]
    if len(second) > 1 and (second[1:] == NUMBER).sum() > (second[1:] == WORD).sum():
        if (second == WORD).any() or grid.kinds[0, 0] == BLANK:
            grid = from_header(grid, [])
            if _heads_matrix(grid, genes, sure=False):
                return from_matrix(grid, genes, regulators, side)
            return from_headed_list(grid, genes)
        require(
            grid.kinds.shape[1] < 4 or grid.numbers[:, 1].min() > 1,  # or else Entrez identifiers
            f"{grid.source} is a matrix without gene names. Name its rows and columns.",
        )
    elif _heads_matrix(grid, genes, sure=True):
        return from_matrix(from_header(grid, []), genes, regulators, side)
    return from_bare_list(grid, genes, regulators)


def _ends_named(grid: Grid, row: int, genes: Container[str]) -> int:
    """How many ends of an edge a row heads. Genes may be named Gene1 or TF too."""
    top = grid.take([row], slice(0, 60))
    cells, below = top.row(0), grid.text[row + 1 :, :2]
    kinds = {kind_of(cell): cell for cell in cells}
    named = [kinds[end] for end in ENDS if end in kinds]
    if not named or NUMBER in top.kinds or sum(map(bool, cells)) < 2:
        return 0
    if not set(below[(below != cells[:2]).any(1)].ravel().tolist()).isdisjoint(named):
        return 0
    if len(named) == 1 and "gene" not in kinds:
        if any(cell in genes for cell in cells if cell not in named):
            return 0
        # Only a full row, at the top of the table, is taken for a header on one word's account.
        counts = (grid.kinds[: row + 2] > BLANK).sum(1)
        is_first = counts[:row].max(initial=0) < max(counts[row], 2) >= counts[-1] - 1
        return int(is_first and not cells[0].startswith("# "))
    return 2


def _heads_matrix(grid: Grid, genes: Container[str], sure: bool) -> bool:
    """Whether the first row names genes over columns of numbers. To be `sure` takes several."""
    body = grid.kinds[1:200]
    numeric = (body == NUMBER).sum(0) > (body == WORD).sum(0)
    numeric[0] &= not numeric.all()  # then it holds the names
    headings = np.array(grid.row(0), object)[numeric & (grid.kinds[0] > BLANK)].tolist()
    if sure:
        names = [h for h in headings if not kind_of(h) and not h.lstrip("-")[:1].isdigit()]
        measured = sum(name in genes for name in names)
        return 2 * measured > len(headings) > 1 or (len(names) > 12 and numeric.mean() > 0.8)
    down, other = set(grid.column(0)[1:]), ("value", "annotation")
    names = [h for h in headings if h in genes or h in down or not (kind_of(h) or role(h) in other)]
    return 2 * len(names) > len(headings) and bool(numeric[1] or len(names) > 1)
