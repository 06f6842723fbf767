"""Networks that the user brings: edge lists, matrices and SIF."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import Network
from grnjax.errors import InputError, listing, require
from grnjax.io.reading.grid import BLANK, NUMBER, WORD, Grid
from grnjax.io.reading.header import from_header, headed_by_first_row
from grnjax.io.reading.headings import role, words
from grnjax.io.reading.layout import find_labels, levels_of
from grnjax.io.reading.name_lists import check_names, mismatch, sign_of
from grnjax.io.reading.sources import single_grid
from grnjax.io.reading.table import Hints

_NAME = r"( ?(gene|name|id|symbol|gene ?symbol|node))?"
_COLUMNS = {
    "regulator": rf"(regulators?|source|tfs?|transcription factor|from|parent|gene ?[1a]){_NAME}"
    r"|regulatory ?gene",
    "target": rf"(targets?|to|tg|child|regulated|gene ?[2b]){_NAME}",
    "sign": r"sign|type|effect|mode( of regulation)?|mor|interaction( type)?|regulation|direction",
    "weight": r"weight|edge ?weight|score|value|edge|coefficient|importance|gold|label|prior",
    "forbidden": r"forbidden",
    "called": r"called",
}
_FORBIDDEN = re.compile(r"forbid(den)?|never", re.IGNORECASE)
_YES = ("true", "yes", "1", "1.0", "x", "forbidden")


def read_network(
    source: Any,
    genes: Sequence[str] | None = None,
    regulators: Sequence[str] | None = None,
    *,
    regulators_in: str | None = None,
) -> KnownEdges:
    """Read a gold standard, a prior or a network to complete.

    Args:
        source: an edge list, a matrix or a SIF file; a DataFrame of either of the first two;
            `KnownEdges`; or a `Network` or the folder of a run, whose called edges are taken.
        genes: the measured genes. If given, names that do not match them are refused.
        regulators: the candidate regulators, which show the direction of a matrix.
        regulators_in: "rows" or "columns", for a matrix whose direction nothing else shows.
    """
    require(
        regulators_in in (None, "rows", "columns"),
        f"--regulators-in is rows or columns, not {regulators_in!r}.",
    )
    if isinstance(source, Network):
        source = source.called
    if isinstance(source, str | PathLike) and (Path(source) / "edges.tsv").is_file():
        source = Path(source) / "edges.tsv"
    if isinstance(source, KnownEdges):
        edges = source
    else:
        grid = single_grid(source)
        edges = KnownEdges(_edges(grid, genes, regulators, regulators_in), grid.source)
    if genes is not None and len(edges.table):
        names = pd.unique(edges.table[["regulator", "target"]].to_numpy().ravel()).tolist()
        check_names(edges.source, names, genes)
        if edges.locate(genes, genes).empty:
            measured = set(genes)
            raise mismatch(edges.source, "gene", [n for n in names if n not in measured], genes)
    return edges


def _edges(
    grid: Grid, genes: Sequence[str] | None, regulators: Sequence[str] | None, side: str | None
) -> pd.DataFrame:
    grid = grid.take(
        [not str(cell).startswith("#") for cell in grid.text[:, 0]] | _names_ends(grid)
    )
    headed = np.flatnonzero(_names_ends(grid))
    if len(headed):
        if len(grid.rows) == headed[0] + 1:
            return pd.DataFrame({"regulator": [], "target": []})
        grid = headed_by_first_row(grid.take(slice(headed[0], None)), [])
        columns = {_column(name): place for place, name in reversed([*enumerate(grid.row(0))])}
        return _from_list(grid.take(slice(1, None)), columns)
    require(
        grid.kinds.size and grid.kinds.shape[1] > 1,
        f"{grid.source} is no network. List a regulator and its target on each line.",
    )
    is_word, is_number = grid.kinds == WORD, grid.kinds == NUMBER
    if 2 * is_number[1:, 1].sum() > len(grid.rows) - 1 or not is_word[1:, 1].any():
        if (is_word[:, 1].any() or grid.kinds[0, 0] == BLANK) and len(grid.rows) > 1:
            return _from_matrix(from_header(grid, []), genes, regulators, side)
        require(
            grid.kinds.shape[1] < 4,
            f"{grid.source} is a matrix without gene names. Name its rows and columns.",
        )
    grid = grid.take((grid.kinds[:, :2] > BLANK).all(1))
    require(len(grid.rows), f"{grid.source} lists no edge. Give a regulator and a target a line.")
    middle = set(grid.column(1))
    if ".sif" in grid.source.lower() or all(c.isalpha() and sign_of(c) is not None for c in middle):
        places = range(2, grid.kinds.shape[1])
        require(places, f"{grid.source}: a SIF line is a regulator, a relation and the targets.")
        parts = [(grid.take(grid.kinds[:, place] > BLANK), place) for place in places]
        return pd.concat(
            _from_list(part, {"regulator": 0, "relation": 1, "target": p}) for part, p in parts
        )
    columns = {"regulator": 0, "target": 1}
    if grid.kinds.shape[1] > 2:
        columns["weight"] = 2
        first = grid.row(0)[2]
        if grid.kinds[0, 2] == WORD and sign_of(first) is None and not _FORBIDDEN.fullmatch(first):
            grid = grid.take(slice(1, None))  # a header in other words
    return _from_list(grid, columns)


def _column(heading: str) -> str:
    return next(
        (kind for kind, spelt in _COLUMNS.items() if re.fullmatch(spelt, words(heading))), ""
    )


def _names_ends(grid: Grid) -> np.ndarray:
    """Which rows are the header of an edge list."""
    found = np.zeros(len(grid.rows), bool)
    for row in range(min(len(found), 50)):
        kinds = {_column(cell) for cell in grid.take([row], slice(0, 30)).row(0)}
        plain = {words(cell) for cell in grid.take([row], slice(0, 30)).row(0)}
        found[row] = "regulator" in kinds and ("target" in kinds or "gene" in plain)
    return found


def _from_list(grid: Grid, columns: dict[str, int]) -> pd.DataFrame:
    columns.setdefault("target", columns.get("", 1))
    table = pd.DataFrame({kind: grid.column(place) for kind, place in columns.items() if kind})
    for row in np.flatnonzero((table[["regulator", "target"]] == "").sum(axis=1) == 1):
        raise InputError(f"{grid.place(int(row))} lacks a regulator or a target. Fill it in.")
    present = (table["regulator"] != "").to_numpy(copy=True)
    signs, forbidden = np.zeros(len(table)), np.zeros(len(table), bool)
    for kind in (kind for kind in ("weight", "relation", "sign") if kind in columns):
        cells, numbers = table[kind], grid.numbers[:, columns[kind]]
        meanings = {cell: sign_of(cell) for cell in cells[np.isnan(numbers)].unique()}
        banned = cells.isin([cell for cell in meanings if _FORBIDDEN.fullmatch(cell)]).to_numpy()
        absent = cells.isin([cell for cell in meanings if cell.lower() == "false"]).to_numpy()
        spoken = cells.map(meanings).to_numpy(float)
        unclear = np.isnan(numbers) & np.isnan(spoken) & ~banned & ~absent
        for row in np.flatnonzero(unclear) if kind != "relation" else ():
            raise InputError(
                f"{grid.place(int(row), columns[kind])}: {cells[row]!r} is no sign. Write +, -, "
                "a number, 'forbidden', or nothing."
            )
        # A column of ones and zeros says which pairs are edges, not that they activate.
        signed = kind == "sign" or (numbers < 0).any()
        signs = np.where(np.isnan(numbers), np.nan_to_num(spoken), np.sign(numbers) * signed)
        forbidden |= banned
        present &= ~absent & ((numbers != 0) | (kind == "sign"))
    if "forbidden" in table:
        forbidden |= table["forbidden"].str.lower().isin(_YES).to_numpy(bool)
    if "called" in table:
        present = table["called"].str.lower().isin(_YES).to_numpy(bool)
    table = table[["regulator", "target"]].assign(sign=signs, forbidden=forbidden)
    return table.loc[present | forbidden]


def _from_matrix(
    grid: Grid, genes: Sequence[str] | None, regulators: Sequence[str] | None, side: str | None
) -> pd.DataFrame:
    labels = find_labels(grid, Hints())
    rows, columns = (
        ~is_text & [role(name) != "summary" for name in names]
        for is_text, names in zip(labels, (grid.column(0), grid.row(0)), strict=True)
    )
    corner, down, across = (
        grid.row(0)[0],
        grid.take(rows).column(0),
        grid.take(columns=columns).row(0),
    )
    require(
        len(set(down)) == len(down), f"{grid.source} needs a gene name of its own for each row."
    )
    weights = np.nan_to_num(levels_of(grid.take(rows, columns)))
    rows, columns = np.nonzero(weights)
    ends = np.array(down, object)[rows], np.array(across, object)[columns]
    if set(zip(*ends, strict=True)) == set(zip(*ends[::-1], strict=True)):
        side = side or "rows"
    side = side or _side_by_corner(corner) or _side_by_list(ends, genes, regulators)
    side = side or _side_by_labels(down, across)
    require(
        side,
        f"{grid.source} is a matrix with rows {listing(down, 3)} and columns {listing(across, 3)}. "
        "Say which are the regulators with --regulators-in rows or --regulators-in columns (in "
        "Python, read_network(..., regulators_in=)).",
    )
    first, second = ends if side == "rows" else ends[::-1]
    signs = np.sign(weights[rows, columns]) * (weights < 0).any()
    return pd.DataFrame({"regulator": first, "target": second, "sign": signs})


def _side_by_corner(corner: str) -> str | None:
    """The corner names the rows, as in "target" or "regulator/target"."""
    return {"regulator": "rows", "target": "columns"}.get(_column(re.split(r"[/\\]", corner)[0]))


def _side_by_list(
    ends: tuple[np.ndarray, np.ndarray],
    genes: Sequence[str] | None,
    regulators: Sequence[str] | None,
) -> str | None:
    """The side whose genes with edges are all listed regulators, or are so far more often."""
    if regulators is None:
        return None
    sides = [set(end) if genes is None else set(end) & set(genes) for end in ends]
    rows, columns = (len(side & set(regulators)) / max(len(side), 1) for side in sides)
    high, low = max(rows, columns), min(rows, columns)
    if high > 3 * low or (high == 1 and low < 1 and genes is not None):
        return "rows" if rows > columns else "columns"
    return None


def _side_by_labels(down: list[str], across: list[str]) -> str | None:
    """Regulators are a small part of the genes, and are among the targets themselves."""
    few, many = sorted((down, across), key=len)
    if len(many) >= max(4 * len(few), 100) and len(set(few) & set(many)) >= 0.8 * len(few):
        return "rows" if few is down else "columns"
    return None
