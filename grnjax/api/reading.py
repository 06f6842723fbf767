"""Turn the user's files and tables into values."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import other_names
from grnjax.errors import listing, require, unknown_name
from grnjax.io.design.assembly import assemble
from grnjax.io.design.joining import concatenate, stack, without_repeats
from grnjax.io.design.knockouts import read_knockouts
from grnjax.io.design.labels import read_design
from grnjax.io.design.sample_sheet import design_for, names_in, read_sheet
from grnjax.io.formats.sources import stem
from grnjax.io.tables.arrays import read_array
from grnjax.io.tables.covariates import set_apart
from grnjax.io.tables.dispatch import read_tables
from grnjax.io.tables.name_lists import TYPED, check_names, read_names
from grnjax.io.tables.name_maps import read_symbols
from grnjax.io.tables.scale import SCALES, judge_scale, with_scale
from grnjax.io.tables.table import Hints, Sheet, Table
from grnjax.preprocess.samples.copies import without_copies
from grnjax.preprocess.samples.screening import without_bad_samples
from grnjax.preprocess.selection import most_changing, only, was_cut, without_flat_genes


def read(
    source: Any,
    *more: Any,
    samples: Any = None,
    knockouts: Any = None,
    names: Any = None,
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
        names: the identifiers and symbols of the genes: a table of the two, a GTF or a mapping.
            It fills `symbols`, and renames no gene.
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
        parts, titles = sources, [f"data{number + 1}" for number in range(len(sources))]
        scales = {part.scale for part in parts}
        require(len(scales) == 1, f"Data on the scales {listing(scales)} cannot be joined.")
        notes += [note for part in parts for note in part.notes]
        choice = _Choice.of(genes, keep, parts)
    else:
        about = None if samples is None else read_sheet(samples, decimal, notes)
        column = time if isinstance(time, str) else None
        with ExitStack() as opened:
            if all(isinstance(source, np.ndarray) for source in sources):
                tables, about = [read_array(array, time, genes, about) for array in sources], None
                choice = _Choice.of(None, keep, tables)
            else:
                require(
                    time is column,
                    "time= names a column. Only an array takes the times themselves.",
                )
                hints = Hints(column, genes_in, sheets=tuple(_listed(sheet)), decimal=decimal)
                if about is not None:
                    hints = replace(hints, time=None, sample_names=names_in(about))
                tables = [
                    table for one in sources for table in read_tables(one, hints, opened, notes)
                ]
                choice = _Choice.of(genes, keep, tables)
                tables = [set_apart(one, choice.listed, about is not None, notes) for one in tables]
            scale = scale or _stated_scale(tables)
            parts, titles = _assemble_all(tables, about, column, notes)
    strains = [read_knockouts(one, parts[0].genes, decimal, notes) for one in _listed(knockouts)]
    data = concatenate([*parts, *strains], [*titles, *["knockouts"] * len(strains)], notes)
    if names is not None:
        data = replace(data, symbols={**data.symbols, **read_symbols(names, data.genes)})
    if data.symbols and (names is not None or not any(given)):
        _note_symbols(data, notes)

    chosen = choice.measured(data, notes)
    data = without_copies(data, notes)
    # A few chosen genes may all respond at once, so samples are judged only on the whole table.
    if not was_cut(notes):
        data = _screened(data, scale or (data.scale if any(given) else None), notes)
    screened = data
    if not any(given):
        data = with_scale(without_flat_genes(data, choice.listed, notes), scale, notes)
    elif scale is not None or (strains and data.scale == "counts"):
        data = with_scale(data, scale or data.scale, notes)
    if chosen is not None:
        data = only(data, set(chosen), "those listed", notes).select(chosen)
    if top is not None:
        which = f"the {top} that change most" + ", and the listed regulators" * bool(choice.kept)
        data = only(data, most_changing(data, top) | choice.kept, which, notes)
    if data is not screened:
        # Judge the data as they are returned, so that reading them again changes nothing.
        data = without_copies(data, notes)
        data = data if was_cut(notes) else without_bad_samples(data, notes)
    notes = tuple(dict.fromkeys(notes))
    inputs = (*sources, samples, *_listed(knockouts), names)
    files = [Path(one).name for one in inputs if isinstance(one, str | PathLike)]
    files = tuple(dict.fromkeys([*(name for part in parts for name in part.files), *files]))
    unchanged = (notes, files) == (data.notes, data.files)
    return data if unchanged else replace(data, notes=notes, files=files)


class _Choice(NamedTuple):
    """The names in `genes=`, with what to call that list in a message, and those in `keep=`."""

    wanted: list[str] | None
    origin: str
    kept: set[str]

    @classmethod
    def of(cls, genes: Any, keep: Any, parts: Sequence[Table | Expression]) -> "_Choice":
        known = {gene for part in parts for gene in part.genes}
        kept = set() if keep is None else set(read_names(keep, known)[0])
        if genes is None:
            return cls(None, "", kept)
        names, origin = read_names(genes, known)
        require(names, f"{origin} names no gene. Put one name on each line.")
        return cls(list(names), origin, kept)

    @property
    def listed(self) -> set[str]:
        return self.kept.union(self.wanted or ())

    def measured(self, data: Expression, notes: list[str]) -> list[str] | None:
        """The wanted genes that the data have."""
        if self.wanted is None:
            return None
        known = set(data.genes)
        absent = [name for name in self.wanted if name not in known]
        if self.origin == TYPED:
            data.index(absent)  # names that were typed out are meant, so a slip is an error
        check_names(self.origin, self.wanted, data.genes)
        if absent:
            notes.append(f"{self.origin} names genes that were not measured: {listing(absent)}.")
        return [name for name in self.wanted if name in known]


def _screened(data: Expression, scale: str | None, notes: list[str]) -> Expression:
    """Without the bad samples, before they can sway the scale and the library sizes."""

    def screen(scale: str, notes: list[str]) -> np.ndarray:
        scaled = replace(data, scale="log" if scale == "ct" else scale)
        return without_bad_samples(scaled, notes).levels

    levels = screen(scale or judge_scale(screen(judge_scale(data.levels), [])), notes)
    return data if levels is data.levels else replace(data, levels=levels)


def _note_symbols(data: Expression, notes: list[str]) -> None:
    others = other_names(data)
    if named := [gene for gene in data.genes if gene in others]:
        notes.append(
            f"{len(named):,} of {len(data.genes):,} genes have both an identifier and a symbol, "
            f"such as {named[0]} ({others[named[0]][0]})."
        )


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _stated_scale(tables: list[Table]) -> str | None:
    """What the files themselves say that their values are, if anything."""
    stated = {table.scale for table in tables}
    require(
        "perhaps ct" not in stated,
        f"{tables[0].source} mentions qPCR cycles, which fall as expression rises. Use --scale "
        "ct if the values are cycles, and else --scale linear or log (in Python, scale=).",
    )
    require(len(stated) == 1, "The files are on different scales. Put them on one.")
    return stated.pop()


def _assemble_all(
    tables: list[Table], about: Sheet | None, time: str | None, notes: list[str]
) -> tuple[list[Expression], list[str]]:
    """The data and the name of each table. A sample sheet joins them into one."""
    if about is None:
        tables = [without_repeats(table, notes, listed=False) for table in tables]
        designs = [read_design(t.sheet, t.names, time, notes, t.single_cells) for t in tables]
    else:
        tables = [without_repeats(stack(tables, notes), notes, listed=True)]
        designs = [design_for(tables[0], about, time, notes)]
    parts = [assemble(*pair, notes) for pair in zip(tables, designs, strict=True)]
    return parts, [stem(table.source) for table in tables]
