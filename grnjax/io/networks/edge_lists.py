"""Edge lists: which columns name the regulator and the target."""

import re
from collections.abc import Container
from dataclasses import replace

import numpy as np
import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import ABSENT, BLANK, NUMBER, WORD, Grid
from grnjax.io.networks.edge_values import Field, edges_of
from grnjax.io.networks.matrices import share_listed
from grnjax.io.tables.edge_headings import kind_of
from grnjax.io.tables.header import headed_by_first_row
from grnjax.io.tables.headings import words
from grnjax.io.tables.name_columns import Column
from grnjax.io.tables.signs import sign_of

ENDS = ("regulator", "target")
_SEVERAL = re.compile(r"\s*[;,]\s*(?=[^\W\d])")  # a digit follows in names such as PIP1;2
_ORDERED = re.compile(r"(\D*)(0 \1(?:1)|1 \1(?:2)|a \1b)|x y|i j|u v")  # as in V1, V2 or a, b
_WORDS = re.compile(r"[^\W\d][a-zà-ÿ]{3,}([ _.-][^\W\d]+)*")


def from_headed_list(grid: Grid, genes: Container[str]) -> pd.DataFrame:
    """The edges of a grid whose first row names the column of at least one end."""
    if len(grid.rows) == 1:
        return pd.DataFrame({end: [] for end in ENDS})
    grid = headed_by_first_row(grid, [])
    body = grid.take(slice(1, None))
    fields = [Field(body, n, heading, kind_of(heading)) for n, heading in enumerate(grid.row(0))]
    # A column of yes and no under "regulates" says which pairs are edges.
    fields = [replace(f, kind="weight") if f.kind in ENDS and f.is_flag else f for f in fields]
    targets = _end("target", fields, genes, None)
    regulators = _end("regulator", fields, genes, targets)
    table = edges_of(regulators, targets, [f for f in fields if f not in (regulators, targets)])
    for end, field in zip(ENDS, (regulators, targets), strict=True):
        if re.search(r"s\b|by$", words(field.heading)):
            split = {n: [n] if n in genes else _SEVERAL.split(n) for n in field.distinct}
            table = table.assign(**{end: table[end].map(split.get)}).explode(end)
    return table


def _end(end: str, fields: list[Field], genes: Container[str], other: Field | None) -> Field:
    """The column of one end. Of identifiers and symbols, it is the one that the data have."""

    def hits(field: Field) -> int:
        return sum(name in genes for name in field.distinct)

    def merit(field: Field) -> tuple[int, bool, bool, bool]:
        said = words(field.heading)
        alike = other is not None and _is_serial(field) == _is_serial(other)
        # Beside a column TF, "source" is where the edge was found.
        return hits(field), said != "source", alike, bool(re.search("symbol|name", said))

    free = [field for field in fields if field is not other]
    if options := [field for field in free if field.kind == end]:
        return max(options, key=merit)
    unknown = [field for field in free if not field.kind and not _is_no_name(field)]
    options = [field for field in free if field.kind == "gene"]
    options = [f for f in options if end == "target" or words(f.heading) == "gene"] or [
        field for field in unknown if hits(field) or genes == ()
    ]
    require(
        options and (options[0].kind or len(options) == 1),
        f"{fields[0].grid.source} has no column of {end}s among {listing(f.title for f in fields)}"
        f". Each row needs a regulator and its target: add the column, or head it '{end}'.",
    )
    return max(options, key=merit)


def _is_serial(field: Field) -> bool:
    return Column("", field.distinct[:200]).serial


def _is_no_name(field: Field) -> bool:
    """Whether a column holds numbers, signs, flags or grades such as A to E."""
    numeric = (field.grid.kinds[:, field.place] == WORD).sum() * 2 < len(field.cells)
    graded = all(len(cell) < 2 for cell in field.distinct)
    return bool(numeric) or graded or field.is_flag or field.spells_signs


def from_bare_list(
    grid: Grid, genes: Container[str], regulators: Container[str] | None
) -> pd.DataFrame:
    """SIF, GMT, or a list whose columns are the regulator, the target and perhaps more."""
    grid = grid.take(columns=(grid.kinds > BLANK).any(0))
    grid = grid.take((grid.kinds > BLANK).sum(1) > 1)
    require(len(grid.rows), f"{grid.source} lists no edge. Give a regulator and a target a line.")
    if len(grid.columns) > 2 and _numbers_rows(grid):
        grid = grid.take(columns=slice(1, None))
    middle = set(grid.column(1)) - {""}
    related = all(sign_of(cell) is not None and not cell[-1].isdigit() for cell in middle)
    if related or re.search(r"\.(sif|gmt)(\.\w+)?$", grid.source, re.IGNORECASE):
        return _from_relations(grid)
    grid = _without_header(grid.take((grid.kinds[:, :2] > BLANK).all(1)), genes)
    kinds = [*ENDS, "weight", *[""] * len(grid.columns)]
    first, second, *rest = (Field(grid, n, "", kinds[n]) for n in range(len(grid.columns)))
    if (
        rest
        and ABSENT in grid.kinds
        and 2 * sum(n in genes for n in rest[0].cells) > sum(map(bool, rest[0].cells))
    ):
        raise InputError(
            f"{grid.source} has several genes on a line. Give one regulator and one target a line."
        )
    if regulators is not None and len(first.distinct) > 2:
        shares = [share_listed(field.distinct, genes, regulators) for field in (first, second)]
        require(
            shares[1] < 1 or shares[0] > 0.5,
            f"{grid.source} seems to list the target first: its second column has only listed "
            "regulators, and its first mostly others. Head the columns 'regulator' and 'target'.",
        )
    return edges_of(first, second, rest)


def _numbers_rows(grid: Grid) -> bool:
    below = grid.take(slice(int(grid.kinds[0, 0] != NUMBER), None))
    return (
        Column("", below.column(0)).numbers_rows
        and WORD in below.kinds[:, 2]
        and WORD in below.kinds[:, 1]
    )


def _from_relations(grid: Grid) -> pd.DataFrame:
    """Lines of a regulator, a relation or a description, and any number of targets."""
    require(
        len(grid.columns) > 2,
        f"{grid.source} has one column of genes. Each line needs a regulator and its target.",
    )
    tables = []
    for place in range(2, len(grid.columns)):
        part = grid.take(grid.kinds[:, place] > BLANK)
        ends = Field(part, 0, "", "regulator"), Field(part, place, "", "target")
        tables.append(edges_of(*ends, [Field(part, 1, "", "relation")]))
    return pd.concat(tables)


def _without_header(grid: Grid, genes: Container[str]) -> Grid:
    """Without a first row such as V1, V2. One in unknown words may say that the target is first."""
    top, below = grid.row(0), grid.take(slice(1, None))
    names = {*below.column(0), *below.column(1)}
    if not names or any(name in genes or name in names for name in top[:2]):
        return grid
    third = Field(grid.take(slice(0, 2)), min(2, len(top) - 1), "", "").meanings
    heads_values = len(top) > 2 and np.isnan(third[0]) and not np.isnan(third[1])
    if _ORDERED.fullmatch(" ".join(map(words, top[:2]))):
        unlike = heads_values or any(name in genes for name in names) or top[0] in ("V1", "X1", "0")
        return below if unlike and WORD in below.kinds[:, 0] else grid
    is_worded = all(map(_WORDS.fullmatch, top[:2])) and not any(map(_WORDS.fullmatch, names))
    require(
        not (heads_values or is_worded or any(map(kind_of, top[:2]))),
        f"{grid.source}: which of {top[0]!r} and {top[1]!r} regulates the other? Head the columns "
        "'regulator' and 'target'.",
    )
    return grid
