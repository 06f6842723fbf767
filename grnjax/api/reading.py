"""Turn the user's files and tables into values."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from grnjax.data.expression import Expression
from grnjax.errors import listing, require, unknown_name
from grnjax.io.reading.arrays import read_array
from grnjax.io.reading.assembly import assemble, concatenate, stack
from grnjax.io.reading.design import read_design
from grnjax.io.reading.knockouts import read_knockouts
from grnjax.io.reading.name_lists import check_names, read_names
from grnjax.io.reading.name_lists import read_regulators as read_regulators
from grnjax.io.reading.networks import read_network as read_network
from grnjax.io.reading.sample_sheet import design_for, names_in, read_sheet
from grnjax.io.reading.scale import SCALES, with_scale
from grnjax.io.reading.selection import most_changing, only, without_flat_genes
from grnjax.io.reading.sources import stem
from grnjax.io.reading.table import Hints
from grnjax.io.reading.tables import read_tables


def read(
    source: Any,
    *more: Any,
    samples: Any = None,
    knockouts: Any = None,
    genes: Any = None,
    top: int | None = None,
    keep: Any = None,
    time: Any = None,
    scale: str | None = None,
    sheet: str | Sequence[str] | None = None,
    decimal: str | None = None,
    genes_in: str | None = None,
) -> Expression:
    """Read expression time series. `notes` of the result says what was changed or left out.

    Args:
        source: a path, DataFrame, AnnData, array or `Expression`, or a list of them. Without a
            sample sheet, each source holds series of its own.
        samples: a sheet with the columns `sample` and `time`, and as needed `condition`,
            `replicate`, `subject`, `batch`, `knockout` and `stimulus`.
        knockouts: a table of perturbed steady states, or a list of them.
        genes: keep only these: names or a file of them. For an array, the names of its columns.
        top: keep only this many genes, those that change most.
        keep: genes, such as regulators, that stay even if they change little or not at all.
        time: the column that holds the times. For an array, the times themselves.
        scale: "counts", "linear", "log" or "ct" (qPCR cycles). It is judged if not given.
        sheet: the sheets of an Excel workbook to read, or the layer of an AnnData.
        decimal: "." or ",", for a file in which 1,234 could be either.
        genes_in: "rows" or "columns", for a table in which both could be the times.
    """
    for name, value, choices in (
        ("scale", scale, SCALES),
        ("decimal mark", decimal, (".", ",")),
        ("place of the genes", genes_in, ("rows", "columns")),
    ):
        if value is not None and value not in choices:
            raise unknown_name(name, str(value), choices)
    sources, notes = [*_listed(source), *more], []
    require(sources, "Give at least one table to read.")
    given = [isinstance(source, Expression) for source in sources]
    if any(given):
        require(
            all(given) and samples is None,
            "An Expression has been read already: it takes no sample sheet and joins no files.",
        )
        parts, names = sources, [f"data{number + 1}" for number in range(len(sources))]
        scales = {part.scale for part in parts}
        require(len(scales) == 1, f"Data on the scales {listing(scales)} cannot be joined.")
        notes += [note for part in parts for note in part.notes]
    else:
        parts, names, scale = _read_parts(
            sources, samples, genes, time, scale, _listed(sheet), decimal, genes_in, notes
        )
        genes = None if isinstance(sources[0], np.ndarray) else genes
    strains = [read_knockouts(one, parts[0].genes, decimal, notes) for one in _listed(knockouts)]
    data = concatenate([*parts, *strains], [*names, *["knockouts"] * len(strains)], notes)

    measured = set(data.genes)
    kept = set() if keep is None else set(read_names(keep, measured)[0])
    chosen = None if genes is None else _chosen(genes, data, notes)
    if not any(given):
        data = without_flat_genes(data, kept.union(chosen or ()), notes)
    if not any(given) or scale is not None or (strains and data.scale == "counts"):
        data = with_scale(data, scale or (data.scale if any(given) else None), notes)
    if chosen is not None:
        data = only(data, set(chosen), notes).select(chosen)
    if top is not None:
        data = only(data, most_changing(data, top) | kept, notes)
    notes = tuple(dict.fromkeys(notes))
    return data if notes == data.notes else replace(data, notes=notes)


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _read_parts(
    sources: list[Any],
    samples: Any,
    genes: Any,
    time: Any,
    scale: str | None,
    sheets: list[str],
    decimal: str | None,
    genes_in: str | None,
    notes: list[str],
) -> tuple[list[Expression], list[str], str | None]:
    """The data and the name of each table, and their scale if the user or the files state it."""
    sheet = None if samples is None else read_sheet(samples, decimal, notes)
    column = time if isinstance(time, str) else None
    with ExitStack() as files:
        if all(isinstance(source, np.ndarray) for source in sources):
            tables, sheet = [read_array(array, time, genes, sheet) for array in sources], None
        else:
            require(
                time is column, "time= names a column. Only an array takes the times themselves."
            )
            hints = (
                Hints(column, genes_in) if sheet is None else Hints(None, genes_in, names_in(sheet))
            )
            tables = [
                t for s in sources for t in read_tables(s, hints, sheets, decimal, files, notes)
            ]
        stated = {table.scale for table in tables}
        require(
            scale or "perhaps ct" not in stated,
            f"{tables[0].source} mentions qPCR cycles, which fall as expression rises. Use --scale "
            "ct if the values are cycles, and else --scale linear or log (in Python, scale=).",
        )
        require(scale or len(stated) == 1, "The files are on different scales. Put them on one.")
        if sheet is None:
            designs = [read_design(table.sheet, table.names, column, notes) for table in tables]
        else:
            tables = [stack(tables, notes)]
            designs = [design_for(tables[0], sheet, column, notes)]
        parts = [assemble(*pair, notes) for pair in zip(tables, designs, strict=True)]
    return parts, [stem(table.source) for table in tables], scale or stated.pop()


def _chosen(genes: Any, data: Expression, notes: list[str]) -> list[str]:
    measured = set(data.genes)
    names, origin = read_names(genes, measured)
    require(names, f"{origin} names no gene. Put one name on each line.")
    absent = [name for name in names if name not in measured]
    if absent and origin == "the list":
        data.index(absent)  # names that were typed out are meant, so a slip is an error
    check_names(origin, list(names), data.genes)
    if absent:
        notes.append(f"{origin} names genes that were not measured: {listing(absent)}.")
    return [name for name in names if name in measured]
