"""Among columns that describe genes, which holds identifiers and which symbols."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.gene_names import undo_dates
from grnjax.io.tables.headings import words

_SYMBOLS = re.compile(
    r".*symbols?|hgnc|((external |associated )?gene|gene short|feature|standard|common)? ?names?"
)
_IDENTIFIERS = re.compile(
    r"(((ncbi )?gene|feature|tracking|transcript)( stable)? ?)?ids?( ref| version)?|identifier|ensg"
    r"|.*(ensembl|ensgene|entrez|accession|locus|systematic|\borf\b|probe).*"
)
_EITHER = re.compile(r"|x|row names|genes?|target|description")  # GCT's Description is a symbol
_NO_NAME = frozenset(["", "NA", "N/A", "#N/A", "<NA>", "NaN", "None", "null", "-", "---", ".", "?"])
_PROSE_OR_PLACE = re.compile(r"\w \w|:\d+-\d")
_SERIAL = re.compile(r"\d{3}|^\d+$")


class Column(NamedTuple):
    """`typical` are the rows that show its kind, if not all do."""

    heading: str
    cells: Sequence[str]
    typical: Sequence[int] = ()

    @property
    def claim(self) -> int:
        """1 if the heading says identifiers, -1 if it says symbols, and else 0."""
        said = words(self.heading)
        return -1 if _SYMBOLS.fullmatch(said) else int(bool(_IDENTIFIERS.fullmatch(said)))

    @property
    def serial(self) -> bool:
        """Whether nearly every name holds a long number, as identifiers do."""
        return sum(map(is_serial, self.cells)) >= 0.9 * len(self.cells)

    @property
    def numbers_rows(self) -> bool:
        steps = np.diff(as_numbers(self.cells[:300]))
        return bool(len(steps) and self.cells[0] in ("0", "1") and (steps == 1).all())

    @property
    def rank(self) -> float:
        """How much the cells look like identifiers. They count for more than the heading."""
        ensembl = all(cell.startswith("ENS") for cell in self.cells)
        one_stem = len({re.sub(r"\d+", "0", cell) for cell in self.cells}) == 1 < len(self.cells)
        return 2 * self.serial + ensembl + self.claim / 2 + one_stem / 4


def is_serial(name: str) -> bool:
    return bool(_SERIAL.search(name))


def may_head_names(heading: str) -> bool:
    return bool(Column(heading, ()).claim or _EITHER.fullmatch(words(heading)))


def symbols_beside(genes: Column, others: Iterable[Column]) -> dict[str, str]:
    """The symbol of each identifier, if one of the other columns has the kind that `genes` lack."""
    merits = [(merit, other) for other in others if (merit := _merit(genes, other))]
    if merits:
        return paired(genes, max(merits, key=lambda pair: pair[0])[1])
    if not all(gene.count("|") == 1 for gene in genes.cells):
        return {}
    halves = [Column("", [gene.split("|")[side] for gene in genes.cells]) for side in (0, 1)]
    first, second = _differing(*halves)
    if first.serial == second.serial:
        return {}
    return _as_map(genes.cells, halves[first.serial].cells)


def paired(genes: Column, other: Column) -> dict[str, str]:
    """The symbol of each identifier. If nothing tells the two apart, `genes` are identifiers."""
    ours, theirs = _differing(genes, other)
    identifiers, symbols = (genes, other) if ours.rank >= theirs.rank else (other, genes)
    return _as_map(identifiers.cells, symbols.cells)


def _as_map(identifiers: Sequence[str], symbols: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for identifier, symbol in zip(identifiers, symbols, strict=True):
        if _are_two_names(identifier, symbol):
            found.setdefault(identifier, symbol)
    return dict(zip(found, undo_dates(list(found.values()), []), strict=True))


def _are_two_names(one: str, other: str) -> bool:
    return one != other and one not in _NO_NAME and other not in _NO_NAME


def _differing(one: Column, other: Column) -> tuple[Column, Column]:
    """Some hundreds of the rows with two names: a gene without a symbol may repeat its own."""
    rows = one.typical or range(len(one.cells))
    rows = [row for row in rows if _are_two_names(one.cells[row], other.cells[row])]
    rows = rows[:: len(rows) // 300 + 1]
    return (
        Column(one.heading, [one.cells[row] for row in rows]),
        Column(other.heading, [other.cells[row] for row in rows]),
    )


def _merit(genes: Column, other: Column) -> tuple[int, ...] | None:
    """How well `other` serves as the genes' second name, or None if it holds something else."""
    ours, theirs = _differing(genes, other)
    cells = theirs.cells
    prose = 2 * sum(bool(_PROSE_OR_PLACE.search(cell)) for cell in cells) >= len(cells)
    spelt = bool(np.isnan(as_numbers(cells)).any())
    if not spelt and other.claim < 1:  # levels or positions
        return None
    if prose or other.numbers_rows or abs(ours.rank - theirs.rank) < 0.5:
        return None
    symbols, wanted = (theirs, -1) if theirs.rank < ours.rank else (ours, 1)
    # A strand, a biotype or a unit takes few values.
    few = len(set(cells)) <= max(
        len(set(ours.cells)) / 2, 2 * (not other.heading and len(cells) > 2)
    )
    if (few and other.claim != wanted) or (symbols.serial and symbols.claim >= 0):
        return None
    of_genes = not re.search(r"transcript|protein|exon", other.heading, re.IGNORECASE)
    filled = sum(cell not in _NO_NAME for cell in other.cells)
    return of_genes, other.claim == wanted, spelt, "symbol" in words(other.heading), filled
