"""Turn the user's files and tables into values."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from grnjax.data.aliases import (
    DataLike,
    FilePath,
    GenesLike,
    Numbers,
    Side,
    SourceLike,
    StatedScale,
    SymbolsLike,
    TableLike,
)
from grnjax.data.expression import Expression
from grnjax.data.gene_labels import other_names
from grnjax.errors import listing, require, unknown_name
from grnjax.io.design.joining import concatenate
from grnjax.io.design.knockouts import read_knockouts
from grnjax.io.design.matching import names_in
from grnjax.io.design.sample_sheet import read_sheet
from grnjax.io.design.study import Options, read_study
from grnjax.io.tables.arrays import read_array
from grnjax.io.tables.covariates import set_apart
from grnjax.io.tables.dispatch import read_tables
from grnjax.io.tables.name_lists import TYPED, check_names, read_names
from grnjax.io.tables.name_maps import read_symbols
from grnjax.io.tables.sample_files import gathered
from grnjax.io.tables.scale import SCALES, as_stored, judge_scale, with_scale
from grnjax.io.tables.table import Hints, Sheet, Table
from grnjax.preprocess.samples.agreement import cautions
from grnjax.preprocess.samples.copies import without_copies
from grnjax.preprocess.samples.screening import without_bad_samples
from grnjax.preprocess.selection import most_changing, only, was_cut, without_flat_genes


def read(
    source: DataLike,
    *more: SourceLike,
    samples: TableLike | None = None,
    knockouts: TableLike | Sequence[TableLike] | None = None,
    names: SymbolsLike | None = None,
    genes: GenesLike | None = None,
    top: int | None = None,
    keep: GenesLike | None = None,
    time: str | Numbers | None = None,
    scale: StatedScale | None = None,
    sheet: str | Sequence[str] | None = None,
    decimal: str | None = None,
    genes_in: Side | None = None,
    values: str | None = None,
    reference: str | Sequence[str] | None = None,
    write_samples: FilePath | None = None,
) -> Expression:
    """Read expression time series, with their design.

    Args:
        source: a path, DataFrame, AnnData, array or `Expression`, or a list of them. Genes may lie
            in rows or columns, or the table may be long. An array is `[sample, gene]` or
            `[series, time, gene]`. Without a sample sheet, each source holds series of its own.
        more: further sources.
        samples: a sheet with the columns `sample` and `time`, and as needed `condition`,
            `replicate`, `subject`, `batch`, `knockout` and `stimulus`. Without one, the design is
            read from the table's headings.
        knockouts: a table of perturbed steady states, or a list of them, with strains labelled like
            `wt`, `lexA_KO`, `lexA_KD`, `lexA_OE`, `lexA:0.2` or `lexA+recA`.
        names: the identifiers and symbols of the genes: a table of the two, a GTF or a mapping. It
            fills `symbols`, and renames no gene.
        genes: keep only these: names or a file of them. For an array, the names of its columns.
        top: keep only this many genes, those whose log level changes most.
        keep: genes, such as regulators, that stay even if they change little or not at all.
        time: the column that holds the times. For an array, the times themselves.
        scale: "counts", "linear", "log" (base 2), "ln", "log10" or "ct" (qPCR cycles). It is judged
            if not given. Counts are divided by library size, other logarithms become log2, and
            cycles are negated.
        sheet: the sheets of an Excel workbook to read, or the layer of an AnnData.
        decimal: "." or ",", for a file in which 1,234 could be either.
        genes_in: "rows" or "columns", for a table in which both could be the times.
        values: the column of levels in a long table, or a word such as "TPM" that heads those of a
            wide one.
        reference: the genes to which qPCR cycles are normalised, or "none".
        write_samples: a new file for the design, as a sheet to correct and pass back as `samples`.
            It is written even if the design is then refused.

    Returns:
        The data. Their `notes` say what was changed or left out, such as constant genes, copies and
        bad samples.

    Raises:
        InputError: if a file is missing or could mean two things, or names do not match. The
            message gives the place and the option that settles it.

    Example:
        table = pd.DataFrame({"gene": ["rpoH", "dnaK"], "0h": [1.1, 2.0], "1h": [6.2, 3.9]})
        data = gj.read(table, scale="linear")
        print(data.series[0].times, data.time_unit, *data.notes)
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
            all(given) and all(one is None for one in (samples, values, reference, write_samples)),
            "An Expression has been read already: it has no sample sheet, columns or reference "
            "gene to choose, and joins no files.",
        )
        parts, titles = sources, [f"data{number + 1}" for number in range(len(sources))]
        scales = {part.scale for part in parts}
        require(len(scales) == 1, f"Data on the scales {listing(scales)} cannot be joined.")
        notes += [note for part in parts for note in part.notes]
        choice = _Choice.of(genes, keep, names, parts)
    else:
        about = None if samples is None else read_sheet(samples, decimal, notes)
        column = time if isinstance(time, str) else None
        with ExitStack() as opened:
            if all(isinstance(source, np.ndarray) for source in sources):
                tables, about = [read_array(array, time, genes, about) for array in sources], None
                choice = _Choice.of(None, keep, names, tables)
            else:
                require(
                    time is column,
                    "time= names a column. Only an array takes the times themselves.",
                )
                sheets = tuple(_listed(sheet))
                hints = Hints(column, genes_in, frozenset(), sheets, decimal, values, scale)
                if about is not None:
                    hints, column = _beside_sheet(hints, about)
                tables = [
                    table
                    for one in gathered(sources)
                    for table in read_tables(one, hints, opened, notes)
                ]
                choice = _Choice.of(genes, keep, names, tables)
                tables = [set_apart(one, choice.listed, about, notes) for one in tables]
            options = Options(column, scale, _references(reference), write_samples)
            parts, titles, stated = read_study(tables, about, options, notes)
            scale = cast("StatedScale | None", stated)
    strains = [read_knockouts(one, parts[0].genes, decimal, notes) for one in _listed(knockouts)]
    data = concatenate([*parts, *strains], [*titles, *["knockouts"] * len(strains)], notes)
    if names is not None:
        data = replace(data, symbols={**data.symbols, **choice.symbols})
    if data.symbols and (names is not None or not any(given)):
        _note_symbols(data, notes)

    chosen = choice.measured(data, notes)
    data = unscreened = without_copies(data, notes)
    # A few chosen genes may all respond at once, so samples are judged only on the whole table.
    if not was_cut(notes):
        data = _screened(data, scale or (data.scale if any(given) else None), notes)
    if not any(given):
        notes += cautions(data)
    if not any(given):
        data = with_scale(without_flat_genes(data, choice.listed, notes), scale, notes)
    elif scale is not None or (strains and data.scale == "counts"):
        data = with_scale(data, scale or data.scale, notes)
    if chosen is not None:
        data = only(data, set(chosen), "those listed", notes).select(chosen)
    if top is not None:
        which = f"the {top} that change most" + ", and the listed regulators" * bool(choice.kept)
        data = only(data, most_changing(data, top) | choice.kept, which, notes)
    if data.levels is not unscreened.levels:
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
    symbols: dict[str, str]  # those of `names=`, through which both lists are read

    @classmethod
    def of(
        cls, genes: Any, keep: Any, names: Any, parts: Sequence[Table | Expression]
    ) -> "_Choice":
        known = list(dict.fromkeys(gene for part in parts for gene in part.genes))
        given = {} if names is None else read_symbols(names, known)
        symbols = {key: name for part in parts for key, name in part.symbols.items()} | given
        kept = set() if keep is None else set(read_names(keep, known, symbols, "regulator")[0])
        if genes is None:
            return cls(None, "", kept, given)
        wanted, origin = read_names(genes, known, symbols)
        require(wanted, f"{origin} names no gene. Put one name on each line.")
        return cls(list(wanted), origin, kept, given)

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


def _beside_sheet(hints: Hints, about: Sheet) -> tuple[Hints, str | None]:
    """The hints for the tables, and the sheet's column of times.

    If the sheet was written from a table, `time` may still name that table's column.
    """
    own = hints.time in about.lines or not about.headed("time")
    hints, column = replace(hints, sample_names=names_in(about)), hints.time
    return (replace(hints, time=None), column) if own else (hints, None)


def _screened(data: Expression, scale: str | None, notes: list[str]) -> Expression:
    """Without the bad samples, before they can sway the scale and the library sizes."""

    def screen(scale: str, notes: list[str]) -> np.ndarray:
        scaled = replace(data, scale=as_stored(scale))
        return without_bad_samples(scaled, notes).levels

    first, told = scale or judge_scale(data.levels), list(notes)
    levels = screen(first, told)
    if scale or (second := judge_scale(levels)) == first:
        notes[:] = told
    else:
        levels = screen(second, notes)
    return data if levels is data.levels else replace(data, levels=levels)


def _note_symbols(data: Expression, notes: list[str]) -> None:
    others = other_names(data)
    if named := [gene for gene in data.genes if gene in others]:
        notes.append(
            f"{len(named):,} of {len(data.genes):,} genes have both an identifier and a symbol, "
            f"such as {named[0]} ({others[named[0]][0]})."
        )


def _references(reference: str | Sequence[str] | None) -> list[str] | None:
    if reference is None:
        return None
    names = reference.split(",") if isinstance(reference, str) else reference
    return [name.strip() for name in names if name.strip().lower() != "none"]


def _listed(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]
