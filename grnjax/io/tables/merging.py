"""Files of one sample each, merged into one table."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.errors import listing, require, unknown_name
from grnjax.io.formats.archives import File
from grnjax.io.formats.delimited import read_delimited
from grnjax.io.formats.grid import NUMBER, WORD, check_size
from grnjax.io.formats.quantifiers import PLAIN, STAR, Quantifier
from grnjax.io.tables.headings import role
from grnjax.io.tables.layout import levels_of
from grnjax.io.tables.name_columns import Column, may_head_names, symbols_beside
from grnjax.io.tables.sample_files import SampleFiles
from grnjax.io.tables.table import Hints, Sheet, Table

_UNASSIGNED = re.compile(
    r"__.*|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique"
)
_TRANSCRIPT = re.compile(r"ENS[A-Z]*T\d|[NX][MR]_\d|FBtr\d|AT\dG\d{5}\.\d")
_STRANDS = (
    "unstranded counts",
    "counts of the forward strand",
    "counts of the reverse strand",
)
_STRANDED = 0.8  # the share of reads on one strand from which a library is stranded


class _Sample(NamedTuple):
    """`levels` has one column, or STAR's three. `others` may hold a second name for the genes."""

    genes: list[str]
    levels: Float[np.ndarray, "gene column"]
    heading: str
    others: list[Column]
    has_tallies: bool


def merge_samples(group: SampleFiles, hints: Hints, notes: list[str]) -> Table:
    kind, files = group.quantifier, group.files
    if hints.values and kind.levels and hints.values != kind.levels:
        kind = kind._replace(levels=hints.values, scale="linear")
    first = _read_sample(files[0], kind, hints.decimal)
    check_size(group.source, len(files) * len(first.genes))
    samples = [first]
    for file in files[1:]:
        sample = _read_sample(file, kind, hints.decimal)
        # Samples share one list of genes, which would otherwise take most of the memory.
        genes = first.genes if sample.genes == first.genes else sample.genes
        samples.append(sample._replace(genes=genes, others=[]))
    counted = any(sample.has_tallies for sample in samples)
    genes, levels = _aligned(samples, files, complete=counted or kind is not PLAIN, notes=notes)
    column = _strand(levels) if kind is STAR else 0
    names = group.names([sample.heading for sample in samples], hints.sample_names)
    taken = _STRANDS[column] if kind is STAR else f"column {kind.levels or 'of numbers'}"
    notes.append(
        f"Merged {len(files):,} {'HTSeq' if counted and kind is PLAIN else kind.name} files, such "
        f"as {files[0]} for {names[0]!r}, and used only their {taken}."
    )
    if group.unused:
        notes.append(f"Left out what holds no sample in {group.source}: {listing(group.unused)}.")
    if _TRANSCRIPT.match(genes[0]):
        notes.append(
            "The rows are transcripts, and each counts as a gene. For genes, sum them first, as "
            "tximport or salmon --geneMap does."
        )
    about = pd.DataFrame({"sample": names}, pd.RangeIndex(1, len(names) + 1), dtype=object)
    return Table(
        levels[:, :, column],
        genes,
        names,
        Sheet(group.source, about, "file"),
        "counts" if counted else kind.scale,
        symbols=symbols_beside(Column("id", first.genes), first.others),
    )


def _read_sample(file: File, kind: Quantifier, decimal: str | None) -> _Sample:
    grid = read_delimited(
        file, decimal if kind is PLAIN else ".", "\t;, " if kind is PLAIN else "\t,"
    )
    grid = grid.take([not name.startswith("#") for name in grid.column(0)])
    grid = grid.take(columns=(grid.kinds >= NUMBER).any(0))
    headings = [""] * len(grid.columns)
    if grid.kinds[0, -1] != NUMBER or role(grid.row(0)[0]) == "gene" or not grid.row(0)[0]:
        headings, grid = grid.row(0), grid.take(slice(1, None))
    if kind.levels and kind.levels not in headings:
        raise unknown_name(f"column of {file}:", kind.levels, headings)
    place = headings.index(kind.levels) if kind.levels else len(headings) - 1
    if kind is STAR:
        place = headings.index("unstranded") if "unstranded" in headings else 1
    tallies = np.array([bool(_UNASSIGNED.fullmatch(name)) for name in grid.column(0)])
    grid = grid.take(~tallies)
    numbers = grid.take(columns=slice(place, place + (3 if kind is STAR else 1)))
    others = [
        Column(headings[column], grid.column(column))
        for column in range(1, place)
        if may_head_names(headings[column]) and WORD in grid.kinds[:, column]
    ]
    heading = headings[place] or headings[0]  # R writes none over the row names
    levels = np.array(levels_of(numbers))
    return _Sample(grid.column(0), levels, heading, others, bool(tallies.any()))


def _aligned(
    samples: Sequence[_Sample], files: Sequence[File], complete: bool, notes: list[str]
) -> tuple[list[str], Float[np.ndarray, "sample gene column"]]:
    """All levels in one order of genes. Each file of a `complete` program lists every gene."""
    if all(sample.genes is samples[0].genes for sample in samples):
        return samples[0].genes, np.stack([sample.levels for sample in samples])
    frames = [
        pd.DataFrame(s.levels, pd.Index(s.genes)).groupby(level=0, sort=False).sum(min_count=1)
        for s in samples
    ]
    genes = pd.Index(dict.fromkeys(gene for frame in frames for gene in frame.index).keys())
    fewest = min(range(len(frames)), key=lambda number: len(frames[number]))
    if lacking := genes.difference(frames[fewest].index, sort=False).tolist():
        fault = f"{files[fewest]} lacks genes that other samples have: {listing(lacking, 3)}"
        require(
            not complete and 2 * len(lacking) < len(genes),
            f"{fault}. It is cut short, or was counted on another annotation. Make it again, or "
            "move it away.",
        )
        notes.append(f"{fault}. They are missing there, not zero.")
    return genes.tolist(), np.stack([frame.reindex(genes).to_numpy() for frame in frames])


def _strand(counts: Float[np.ndarray, "sample gene 3"]) -> int:
    """The column of the strand that holds nearly all reads in every sample, or else 0."""
    totals = np.nansum(counts[:, :, 1:], axis=1)
    holds = (totals >= _STRANDED * totals.sum(1, keepdims=True)).all(0)
    return int(holds.argmax()) + 1 if holds.any() else 0
