"""A rectangle of cells, each known to be a number, a word or nothing."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import nan
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int, Shaped
from numpy.typing import ArrayLike

from grnjax.errors import require
from grnjax.io.tsv import unescape

MOST_CELLS = 100_000_000
ABSENT, BLANK, GAP, NUMBER, WORD = range(5)  # ABSENT lies past the end of a short row
SPELT_CELLS = 30_000  # the first cells of a table, whose numbers keep their spelling

_GAPS = re.compile(
    r"#?n[./]?[ad]\.?|-?nan|null|none|nil|missing|not detected|undetermined|no c[tq]|<na>|\\n"
    r"|[-–—.?]{1,3}|#(value|num|div/0|null|ref)!",
    re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[A-Za-z][!-~]*[0-9]")  # most words are these, which need no closer look
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, '’\xa0\u202f]\d{3})+(\.\d*)?")
_SWAP_MARKS = str.maketrans(",.", ".,")

Selection = slice | ArrayLike


class Cells(NamedTuple):
    """Some rows of a `Grid`. `text` may stop before columns that hold only numbers."""

    kinds: Int[np.ndarray, "row column"]
    numbers: Float[np.ndarray, "row column"]
    text: Shaped[np.ndarray, "row label"]


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells with their places in the file.

    Attributes:
        numbers: NaN where a cell is no number.
        text: None for a number whose spelling was not kept, which saves most of the memory.
        axes: what the file calls the grid's rows and its columns.
    """

    source: str
    kinds: Int[np.ndarray, "row column"]
    numbers: Float[np.ndarray, "row column"]
    text: Shaped[np.ndarray, "row column"]
    rows: Int[np.ndarray, " row"]
    columns: Int[np.ndarray, " column"]
    axes: tuple[str, str] = ("row", "column")

    @property
    def T(self) -> "Grid":
        cells = self.kinds.T, self.numbers.T, self.text.T
        return Grid(self.source, *cells, self.columns, self.rows, (self.axes[1], self.axes[0]))

    def take(self, rows: Selection = slice(None), columns: Selection = slice(None)) -> "Grid":
        down, across = _as_view(rows), _as_view(columns)
        cells = {
            name: getattr(self, name)[down][:, across] for name in ("kinds", "numbers", "text")
        }
        return replace(self, rows=self.rows[down], columns=self.columns[across], **cells)

    def column(self, column: int) -> list[str]:
        """A column as text. A gap keeps its spelling, since NA may be a name."""
        text, numbers = self.text[:, column].tolist(), self.numbers[:, column]
        if None not in text:
            return text
        spelt = {number: f"{number:.15g}" for number in np.unique(numbers).tolist()}
        return list(map(spelt.get, numbers.tolist(), text))  # pyright: ignore[reportReturnType]

    def row(self, row: int) -> list[str]:
        return self.T.column(row)

    def place(self, row: int, column: int | None = None) -> str:
        parts = [f"{self.axes[0]} {self.rows[row]}"]
        if column is not None:
            parts.append(f"{self.axes[1]} {self.columns[column]}")
        return ", ".join([self.source, *sorted(parts, reverse=True)])


def _as_view(selection: Selection) -> slice | np.ndarray:
    """A run of neighbours as a slice, which copies nothing."""
    if isinstance(selection, slice):
        return selection
    chosen = np.asarray(selection)
    chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(int)
    run = len(chosen) and (np.diff(chosen) == 1).all()
    return slice(chosen[0], chosen[-1] + 1) if run else chosen


def as_numbers(cells: Sequence[str]) -> Float[np.ndarray, " cell"]:
    """The cells that are finite numbers, with NaN for the others."""
    numbers = _floats([cell.replace("_", "|") for cell in cells])
    return np.where(np.isfinite(numbers), numbers, nan)


def check_size(source: str, cells: int) -> None:
    require(
        cells <= MOST_CELLS,
        f"{source} has more than {MOST_CELLS:,} cells, which is the limit. "
        "Keep fewer genes or samples, or give single cells as an .h5ad file.",
    )


def parse_rows(rows: Iterable[list[str]], decimal: str) -> Iterator[Cells]:
    """The rows' cells, a chunk at a time."""
    for number, chunk in enumerate(_chunks(rows)):
        yield _parse(chunk, decimal, keep_spelling=not number)


def lay_out(
    widths: Int[np.ndarray, " row"],
    as_text: Bool[np.ndarray, " cell"],
    words: Sequence[str],
    numbers: Float[np.ndarray, " number"],
    decimal: str,
    spelt_rows: int,
) -> Cells:
    """Rows of cells, each of which is the next of `words` if `as_text`, and else of `numbers`.

    A word that is a number keeps its spelling in the first column and the first `spelt_rows`.
    """
    present = np.arange(widths.max(initial=0)) < widths[:, None]
    worded = present.copy()
    worded[present] = as_text
    rows, columns = np.divmod(np.flatnonzero(worded), max(present.shape[1], 1))
    kinds, values = present * np.int8(NUMBER), np.full(present.shape, nan)
    values[present ^ worded] = numbers
    spelt = (rows < spelt_rows) | (columns == 0)
    kinds[rows, columns], values[rows, columns], texts = _meanings(words, decimal, spelt)
    labels = columns.max(initial=-1) + 1 if present.all() else present.shape[1]
    text = np.empty((len(widths), labels), object)
    text[~present[:, :labels]], text[rows, columns] = "", texts
    return Cells(kinds, values, text)


def from_chunks(source: str, parsed: Iterable[Cells]) -> Grid:
    """The grid of the rows that are not blank."""
    chunks, height, width = [], 0, 0
    for chunk in parsed:
        height, width = height + len(chunk.kinds), max(width, chunk.kinds.shape[1])
        check_size(source, height * width)
        chunks.append(chunk)
    kinds = np.zeros((height, width), np.int8)
    numbers, text = np.empty(kinds.shape), np.empty(kinds.shape, object)
    while chunks:
        chunk = chunks.pop()
        down, across = chunk.kinds.shape
        height -= down
        for whole, part, padding in zip((kinds, numbers, text), chunk, (0, nan, ""), strict=True):
            whole[height : height + down, : part.shape[1]] = part
            whole[height : height + down, across:] = padding
    grid = Grid(source, kinds, numbers, text, np.arange(len(kinds)) + 1, np.arange(width) + 1)
    return grid.take((kinds > BLANK).any(1))


def from_frame(frame: pd.DataFrame, decimal: str = ".") -> Grid:
    """The grid that the frame would be as a file, without an index that only counts the rows."""
    source = "the DataFrame"
    check_size(source, frame.size)
    heads = [[_spell(cell) for cell in row] for row in frame.columns.to_frame().to_numpy().T]
    counts_rows = frame.index.name is None and frame.index.dtype.kind == "i"
    if not (counts_rows and frame.index.equals(pd.RangeIndex(len(frame)))):
        corners = [[""] * frame.index.nlevels for _ in heads]
        corners[-1] = [_spell(name) for name in frame.index.names]
        if not corners[-1][0]:
            for corner, name in zip(corners, frame.columns.names, strict=True):
                corner[0] = _spell(name)
        heads = [corner + head for corner, head in zip(corners, heads, strict=True)]
        parts = [frame.index.to_frame(index=False), frame.reset_index(drop=True)]
        frame = pd.concat(parts, axis=1)
    top, width = len(heads), frame.shape[1]
    require(width, f"{source} is empty.")
    numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    shape = top + len(frame), width
    cells = np.empty(shape, np.int8), np.empty(shape), np.empty(shape, object)
    kinds, numbers, text = cells
    numbers[top:, numeric] = frame.iloc[:, numeric].to_numpy(float, na_value=nan)
    kinds[top:] = np.where(np.isnan(numbers[top:]), np.int8(BLANK), np.int8(NUMBER))
    text[kinds == BLANK] = ""
    words = [
        [_spell(cell) for cell in row] for row in frame.iloc[:, ~numeric].astype(object).values
    ]
    for place, rows in (np.s_[:top], heads), (np.s_[top:, ~numeric], words):
        for whole, part in zip(cells, _parse(rows, decimal, keep_spelling=True), strict=True):
            whole[place] = part.reshape(whole[place].shape)
    return Grid(source, *cells, np.arange(shape[0]) + 1, np.arange(width) + 1)


def _spell(cell: Any) -> str:
    return "" if pd.isna(cell) is True else str(cell)


def _chunks(rows: Iterable[list[str]]) -> Iterator[list[list[str]]]:
    chunk, widest = [], 1
    for row in rows:
        if len(row) > widest:
            widest = len(row)
        if chunk and len(chunk) * widest > SPELT_CELLS:
            yield chunk
            chunk = []
        chunk.append(row)
    if chunk:
        yield chunk


def _parse(rows: list[list[str]], decimal: str, keep_spelling: bool) -> Cells:
    widths, words = np.array([len(row) for row in rows], int), list(chain.from_iterable(rows))
    every = np.ones(len(words), bool)
    return lay_out(widths, every, words, np.empty(0), decimal, keep_spelling * len(rows))


def _meanings(
    cells: Sequence[str], decimal: str, spelt: Bool[np.ndarray, " cell"]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The kind, number and text of each cell. Each distinct cell is looked at once."""
    codes, uniques = pd.factorize(np.fromiter(cells, object, len(cells)))
    is_name = np.fromiter(map(bool, map(_IDENTIFIER.fullmatch, uniques)), bool, len(uniques))
    kinds, numbers = np.full(len(uniques), WORD, np.int8), np.full(len(uniques), nan)
    text, unsure = np.array(uniques, object), ~is_name
    kinds[unsure], numbers[unsure], text[unsure] = _examined(uniques[unsure].tolist(), decimal)
    kinds, text = kinds[codes], text[codes]
    text[(kinds == NUMBER) & ~spelt] = None
    return kinds, numbers[codes], text


def _examined(distinct: list[str], decimal: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    # Python would read the sample name 0_1 as a number.
    joined = "\0".join(distinct)
    mended = joined.replace("_", "|").replace("−", "-")
    mended = mended.translate(_SWAP_MARKS) if decimal == "," else mended
    spelling = distinct if mended == joined else mended.split("\0")[: len(distinct)]
    numbers = _floats(spelling)
    kinds = np.full(len(distinct), NUMBER, np.int8)
    text = np.fromiter(map(str.strip, spelling), object, len(distinct))
    for code in np.flatnonzero(np.isnan(numbers)).tolist():
        word = distinct[code].strip()
        if _GROUPED.fullmatch(number := text[code]):
            text[code] = re.sub(r"[^-\d.]", "", number)
            numbers[code] = float(text[code])
        else:
            kinds[code] = BLANK if not word else GAP if _GAPS.fullmatch(word) else WORD
            text[code] = unescape(normalize("NFC", word))
    return kinds, numbers, text


def _floats(cells: list[str]) -> np.ndarray:
    """Convert at the speed of C, stopping only at the cells that are no numbers."""
    numbers, rest = [], iter(cells)
    while len(numbers) < len(cells):
        try:
            numbers.extend(map(float, rest))
        except ValueError:
            numbers.append(nan)
    return np.fromiter(numbers, float, len(numbers))
