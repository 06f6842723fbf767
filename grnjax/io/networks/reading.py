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
from grnjax.io.folder import EDGES
from grnjax.io.formats.grid import BLANK, NUMBER, WORD, Grid, as_numbers
from grnjax.io.formats.sources import single_grid
from grnjax.io.networks.collectri import collectri_name, fetch_collectri
from grnjax.io.tables.header import from_header, headed_by_first_row
from grnjax.io.tables.headings import role, words
from grnjax.io.tables.layout import find_labels, levels_of
from grnjax.io.tables.name_lists import check_names, mismatch, sign_of, warn_of_near_misses
from grnjax.io.tables.table import Hints

_NAME = r"( ?(gene|name|id|symbol|gene ?symbol|node))?"
_COLUMNS = {
    "regulator": rf"(regulators?|source|tfs?|transcription factor|from|parent|gene ?[1a]){_NAME}"
    r"|regulatory ?gene",
    "target": rf"(targets?|to|tg|child|regulated|gene ?[2b]){_NAME}",
    "gene": r"genes?",
    "sign": r"sign|type|effect|mode( of regulation)?|mor|interaction( type)?|regulation|direction",
    "weight": r"weight|edge ?weight|score|value|edge|coefficient|importance|gold|label|prior",
    "forbidden": r"forbidden",
    "called": r"called",
}
_FORBIDDEN = re.compile(r"forbid(den)?|never", re.IGNORECASE)
_YES = ("true", "yes", "1", "1.0", "x", "forbidden")


def read_gold(source: Any, network: Network) -> KnownEdges:
    """Read a gold standard beside the network that it is to judge."""
    genes = network.data.genes
    listed = network.regulators if len(network.regulators) < len(genes) else None
    return read_network(source, genes, listed)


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
            `KnownEdges`; a `Network` or the folder of a run, whose called edges are taken; or
            "collectri" or "collectri-mouse", which are downloaded once.
        genes: the measured genes. If given, names that do not match them are refused.
        regulators: the candidate regulators, which show the direction of a matrix.
        regulators_in: "rows" or "columns", for a matrix whose direction nothing else shows.
    """
    edges = read_edges(source, genes, regulators, regulators_in)
    if genes is not None and len(edges.table):
        names = names_of(edges)
        check_names(edges.source, names, genes)
        if edges.locate(genes, genes).empty:
            measured = set(genes)
            raise mismatch(edges.source, "gene", [n for n in names if n not in measured], genes)
        warn_of_near_misses(edges.source, names, genes)
    return edges


def read_edges(
    source: Any, genes: Sequence[str] | None, regulators: Sequence[str] | None, side: str | None
) -> KnownEdges:
    """The edges, whatever their names. `genes` and `regulators` only help to read the layout."""
    require(side in (None, "rows", "columns"), f"--regulators-in is rows or columns, not {side!r}.")
    if isinstance(source, KnownEdges):
        return source
    if isinstance(source, Network):
        source = source.called
    if name := collectri_name(source):
        source = fetch_collectri(name)
    if isinstance(source, str | PathLike) and Path(source, EDGES).expanduser().is_file():
        source = Path(source, EDGES)
    grid = single_grid(source)
    return KnownEdges(_edges(grid, genes, regulators, side), name or grid.source)


def names_of(edges: KnownEdges) -> list[str]:
    return list(dict.fromkeys(edges.table[["regulator", "target"]].to_numpy().ravel()))


def _edges(
    grid: Grid, genes: Sequence[str] | None, regulators: Sequence[str] | None, side: str | None
) -> pd.DataFrame:
    header = next((row for row in range(min(len(grid.rows), 50)) if _heads_list(grid, row)), None)
    remarks = np.array([str(cell).startswith("#") for cell in grid.text[:, 0]], bool)
    if header is not None:
        grid = grid.take(np.append(header, np.flatnonzero(~remarks[header + 1 :]) + header + 1))
        if len(grid.rows) == 1:
            return pd.DataFrame({"regulator": [], "target": []})
        grid = headed_by_first_row(grid, [])
        columns = {_column(name): place for place, name in reversed([*enumerate(grid.row(0))])}
        return _from_list(grid.take(slice(1, None)), {"target": columns.get("gene", 1)} | columns)
    grid = grid.take(~remarks)
    require(
        grid.kinds.size and grid.kinds.shape[1] > 1,
        f"{grid.source} is no network. List a regulator and its target on each line.",
    )
    second = grid.kinds[:, 1]
    if len(second) > 1 and (second[1:] == NUMBER).sum() > (second[1:] == WORD).sum():
        if (second == WORD).any() or grid.kinds[0, 0] == BLANK:
            return _from_matrix(from_header(grid, []), genes, regulators, side)
        require(
            grid.kinds.shape[1] < 4,
            f"{grid.source} is a matrix without gene names. Name its rows and columns.",
        )
    return _from_bare_list(
        grid.take((grid.kinds[:, :2] > BLANK).all(1)), () if genes is None else genes
    )


def _column(heading: str) -> str:
    kinds = (kind for kind, spelt in _COLUMNS.items() if re.fullmatch(spelt, words(heading)))
    return next(kinds, "")


def _heads_list(grid: Grid, row: int) -> bool:
    """Whether a row is the header of an edge list, and not one of genes named Gene1 and Gene2."""
    cells = grid.take([row], slice(0, 30)).row(0)
    names = {_column(cell): cell for cell in cells}
    if "regulator" not in names or not {"target", "gene"} & set(names) or NUMBER in grid.kinds[row]:
        return False
    below = grid.text[row + 1 :, :2]
    below = set(below[(below != cells[:2]).any(1)].ravel().tolist())
    return names["regulator"] not in below and names.get("target", names["regulator"]) not in below


def _from_bare_list(grid: Grid, genes: Sequence[str]) -> pd.DataFrame:
    """SIF, or a list whose columns are the regulator, the target and perhaps a sign or weight."""
    require(len(grid.rows), f"{grid.source} lists no edge. Give a regulator and a target a line.")
    width = grid.kinds.shape[1]
    related = all(cell.isalpha() and sign_of(cell) is not None for cell in set(grid.column(1)))
    if related or re.search(r"\.sif(\.\w+)?$", grid.source, re.IGNORECASE):
        require(width > 2, f"{grid.source}: a SIF line is a regulator, a relation and the targets.")
        return pd.concat(
            _from_list(
                grid.take(grid.kinds[:, place] > BLANK),
                {"regulator": 0, "relation": 1, "target": place},
            )
            for place in range(2, width)
        )
    if width == 2:
        return _from_list(grid, {"regulator": 0, "target": 1})
    cells = grid.take(slice(0, 2)).column(2)
    names = {*genes, *grid.column(0)[1:], *grid.column(1)[1:]}
    unlike = np.isnan(_meanings(cells[:1])).all() and not np.isnan(_meanings(cells[1:])).all()
    if unlike and names.isdisjoint(grid.row(0)[:2]):
        grid = grid.take(slice(1, None))  # a header in other words
    return _from_list(grid, {"regulator": 0, "target": 1, "weight": 2})


def _meanings(cells: list[str]) -> np.ndarray:
    """Each cell as a number, with -inf for a forbidden edge and NaN if it means nothing."""
    numbers = as_numbers(cells)
    texts = np.array(cells, object)[np.isnan(numbers)]
    meant = {text: -np.inf if _FORBIDDEN.fullmatch(text) else sign_of(text) for text in set(texts)}
    numbers[np.isnan(numbers)] = np.array([meant[text] for text in texts], float)
    return numbers


def _from_list(grid: Grid, columns: dict[str, int]) -> pd.DataFrame:
    lines = {kind: grid.column(place) for kind, place in columns.items() if kind}
    named = np.array([lines["regulator"], lines["target"]], object) != ""
    for row in np.flatnonzero(named[0] != named[1]).tolist():
        raise InputError(f"{grid.place(row)} lacks a regulator or a target. Fill it in.")

    def says_yes(kind: str) -> np.ndarray:
        return np.array([cell.lower() in _YES for cell in lines[kind]], bool)

    present = named[0] & says_yes("called") if "called" in lines else named[0]
    forbidden = says_yes("forbidden") if "forbidden" in lines else np.zeros(len(present), bool)
    signs = np.zeros(len(present))
    for kind in (kind for kind in ("weight", "relation", "sign") if kind in lines):
        meanings, numbers = _meanings(lines[kind]), grid.numbers[:, columns[kind]]
        unclear = np.flatnonzero(np.isnan(meanings)).tolist()
        if 0 < len(unclear) < len(meanings) and kind != "relation":  # all of them: other matter
            raise InputError(
                f"{grid.place(unclear[0], columns[kind])}: {lines[kind][unclear[0]]!r} is no sign. "
                "Write +, -, a number, 'forbidden', or nothing."
            )
        forbidden |= meanings == -np.inf
        # A column of ones and zeros says which pairs are edges, not that they activate.
        signed = np.isnan(numbers) | (kind == "sign") | (numbers < 0).any()
        signs = np.where(signed & np.isfinite(meanings), np.sign(meanings), 0)
        if kind == "weight" and "called" not in lines:
            present &= (numbers != 0) & (np.char.lower(np.array(lines[kind], str)) != "false")
    table = pd.DataFrame({end: lines[end] for end in ("regulator", "target")})
    return table.assign(sign=signs, forbidden=forbidden).loc[present | forbidden]


def _from_matrix(
    grid: Grid, genes: Sequence[str] | None, regulators: Sequence[str] | None, side: str | None
) -> pd.DataFrame:
    labels = find_labels(grid, Hints())
    rows, columns = (
        ~is_text & [role(name) != "summary" for name in names]
        for is_text, names in zip(labels, (grid.column(0), grid.row(0)), strict=True)
    )
    down, across = grid.take(rows).column(0), grid.take(columns=columns).row(0)
    require(
        len(set(down)) == len(down), f"{grid.source} needs a gene name of its own for each row."
    )
    weights = np.nan_to_num(levels_of(grid.take(rows, columns)))
    rows, columns = np.nonzero(weights)
    ends = np.array(down, object)[rows], np.array(across, object)[columns]
    if set(zip(*ends, strict=True)) == set(zip(*ends[::-1], strict=True)):
        side = side or "rows"
    side = side or _side_by_corner(grid.row(0)[0]) or _side_by_list(ends, genes, regulators)
    side = side or _side_by_labels(down, across)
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
