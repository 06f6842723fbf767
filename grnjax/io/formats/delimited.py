"""Delimited text: its delimiter, its decimal mark and its cells."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from grnjax.errors import InputError
from grnjax.io.formats.archives import File
from grnjax.io.formats.grid import SPELT_CELLS, Cells, Grid, check_size, from_chunks, lay_out
from grnjax.io.formats.numerals import Numerals
from grnjax.io.formats.text import not_text, open_text

_SAMPLE = 200_000  # characters from which the delimiter and the decimal mark are learnt
_BLOCK = 400_000  # characters that are parsed at once, which stay in the cache
_NUMBER = re.compile(r"\s*[-+−]?[\d.,]*\d([eE][-+]?\d+)?\s*")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
# Control characters that stand in for what quotes held. All three count as white space.
_NOTHING, _LINE_BREAK, _DELIMITER = "\x1d", "\x1e", "\x1f"


class UnclearDecimal(InputError):
    """Numbers such as 1,234 could have either decimal mark."""


def read_delimited(path: File, decimal: str | None = None, delimiters: str = "\t;,| ") -> Grid:
    with open_text(path) as file:
        lines = file.readlines(_SAMPLE)
        lines += [file.readline() for _ in range(3 - len(lines))]  # a wide header is no sample
        sample = [line for line in lines if line.strip()]
        delimiter = _find_delimiter(sample, delimiters)
        cells = (cell for row in _rows_of(sample, delimiter) for cell in row)
        decimal = decimal or find_decimal(str(path), cells, "," if delimiter == ";" else ".")
        file.seek(0)
        return parse_lines(str(path), file, delimiter, decimal)


def parse_lines(source: str, lines: Iterable[str], delimiter: str, decimal: str = ".") -> Grid:
    def chunks() -> Iterator[Cells]:
        above = 0
        for block in _blocks(lines):
            cells = _cells_of(source, _unquoted(block, delimiter), delimiter, decimal, above)
            above += len(cells.kinds)
            yield cells

    return from_chunks(source, chunks())


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    """Runs of lines that end outside quotes."""
    block, size, quotes = [], 0, 0
    for line in lines:
        block.append(line)
        size, quotes = size + len(line), quotes + ('"' in line and line.count('"'))
        if size > _BLOCK and quotes % 2 == 0 and len(block) > 2:
            yield block
            block, size = [], 0
    if block:
        yield block


def _cells_of(source: str, text: str, delimiter: str, decimal: str, above: int) -> Cells:
    """The cells of unquoted text, which has `above` rows before it in its file."""
    if "\0" in text:
        raise not_text(source)
    numerals = Numerals(text, delimiter, decimal)
    widths = numerals.row_widths
    check_size(source, len(widths) * widths.max())
    # Names such as 007 or 2310009E13 look like numbers, and stand at the top or on the left.
    top = 0 if above else max(SPELT_CELLS // widths.max() + 1, 3)
    as_text = ~numerals.plain
    as_text[: widths[:top].sum()] = as_text[widths.cumsum() - widths] = True
    numbers, words = numerals.split(as_text)
    if _LINE_BREAK in text or _DELIMITER in text:
        rows = np.repeat(np.arange(len(widths)), widths)[as_text]
        for place, word in enumerate(words):
            # A cell may hold a line break, but no whole row.
            if _LINE_BREAK in word and word.count(_DELIMITER) >= widths[rows[place]] - 1:
                raise InputError(
                    f"{source}, row {above + rows[place] + 1}: a cell does not end. Close or "
                    "remove its quote mark."
                )
        words = [_restored(word, delimiter) for word in words]
    return lay_out(widths, as_text, words, numbers, decimal, spelt_rows=top)


def _unquoted(lines: list[str], delimiter: str) -> str:
    """The lines without their quotes, so that each delimiter and line break left ends a cell."""
    text = "".join(lines).removesuffix("\n")
    if '"' in text:
        inside = f"[^{re.escape(delimiter)}\n]"
        # A pattern that starts with the quote mark itself is found many times faster.
        opening = f'(?<!{inside}) *"' if ' "' in text else f'"(?<!{inside}")'
        parts = re.split(f'{opening}((?:[^"]++|"")*+)"?', text)
        parts[1::2] = [
            cell.replace('""', '"').replace(delimiter, _DELIMITER).replace("\n", _LINE_BREAK)
            or _NOTHING
            for cell in parts[1::2]
        ]
        text = "".join(parts)
    if delimiter == " ":
        text = "\n".join(re.sub("  +", " ", line.strip(" \t")) for line in text.split("\n"))
    return text


def _restored(cell: str, delimiter: str) -> str:
    return cell.replace(_DELIMITER, delimiter).replace(_LINE_BREAK, "\n")


def _rows_of(lines: list[str], delimiter: str) -> list[list[str]]:
    rows = _unquoted(lines, delimiter).split("\n")
    return [_restored(row.replace(delimiter, "\0"), delimiter).split("\0") for row in rows]


def _find_delimiter(lines: list[str], delimiters: str) -> str:
    """The delimiter that gives rows of one length, and then the most numbers."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = lines[:: len(lines) // 50 + 1]

    split = {mark: [r for r in _rows_of(lines, mark) if len(r) > 1] for mark in delimiters}
    # Semicolons also join the references or synonyms within a cell of another kind of table.
    even = {mark for mark, rows in split.items() if len(rows) == len(lines) and _is_even(rows)}
    if "\t" in even or ("," in even and ";" not in even and len(lines) > 1):
        delimiters = delimiters.replace(";", "")
    if even - {" "} and " " not in even:  # the spaces are those of cells such as "2 h"
        delimiters = delimiters.replace(" ", "")

    def merit(delimiter: str) -> tuple[bool, bool, int]:
        rows = split[delimiter]
        usual = max(Counter(map(len, rows)).values(), default=0)
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for row in rows for cell in row[:50])
        regular = 2 * usual >= len(lines)
        return regular and delimiter in "\t;" and numbers > 0, regular, numbers * bool(rows)

    return max(delimiters, key=merit)


def _is_even(rows: list[list[str]]) -> bool:
    return len(set(map(len, rows))) == 1 and all(any(row[1:]) for row in rows)


def find_decimal(source: str, cells: Iterable[str], usual: str) -> str:
    """The decimal mark of the numbers among the cells."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    numbers = [cell.strip() for cell in marked if _NUMBER.fullmatch(cell)]
    votes, unsure = Counter(), []
    for number in numbers:
        marks = [mark for mark in number if mark in ".,"]
        if _THOUSANDS.fullmatch(number):
            unsure.append(number)
        else:
            repeated = marks.count(marks[-1]) > 1  # 1,234,567 has its decimals behind a point
            votes[".,"[(marks[-1] == ",") != repeated]] += 1
    mark = votes.most_common(1)[0][0] if votes else usual
    odd = [number for number in unsure if mark not in number]
    # A stray 0.5 among the times does not show that thousands of 1,234 are whole numbers.
    if len(odd) > 10 * votes[mark]:
        raise UnclearDecimal(
            f"{source}: {odd[0]!r} may be about {odd[0][:-4]} or a thousand times that. Give the "
            "decimal mark with --decimal , or --decimal . (in Python, decimal=',' or '.')."
        )
    return mark
