"""Delimited text, plain or compressed."""

import bz2
import csv
import gzip
import lzma
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, TextIO

import pandas as pd

from grnjax.errors import InputError, require
from grnjax.io.formats.grid import Cells, Grid, beside_labels, check_size, from_chunks, parse_rows

MOST_BYTES = 1_000_000_000
MOST_LINES = 20_000_000

_OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SAMPLE = 200_000  # characters from which the delimiter and the decimal mark are learnt
_BLOCK = 2_000_000  # characters that are parsed at once
_NUMBER = re.compile(r"\s*[-+−]?[\d.,]*\d([eE][-+]?\d+)?\s*")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_NOT_TEXT = "is not UTF-8 text. Save it again as 'CSV UTF-8', or as an .xlsx workbook."


@contextmanager
def open_text(path: Path, check: bool = True) -> Iterator[TextIO]:
    """The text of a file, which `check` first holds against the limits."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    try:
        if check:
            _check_limits(path)
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file  # pyright: ignore[reportReturnType]
    except UnicodeDecodeError:
        raise InputError(f"{path} {_NOT_TEXT}") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path} cannot be read: {error}. Check the file.") from None


def _check_limits(path: Path) -> None:
    """Count before parsing, so that a huge file is refused in little time and memory."""
    size, lines, separators = 0, 0, 0
    too_big = f"{path} holds more than the limit of {MOST_BYTES / 1e9:g} GB or {MOST_LINES:,} lines"
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        while block := file.read(1 << 20):
            require(b"\0" not in block, f"{path} {_NOT_TEXT}")
            size += len(block)
            lines += block.count(b"\n" if b"\n" in block else b"\r")
            separators += block.count(max(b"\t,;", key=block[:4096].count))
            require(
                max(size, path.stat().st_size) <= MOST_BYTES and lines <= MOST_LINES,
                f"{too_big}. Keep fewer genes or samples.",
            )
            check_size(str(path), separators)


def read_delimited(path: Path, decimal: str | None = None, delimiters: str = "\t;,| ") -> Grid:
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
        done = 0
        for block in _blocks(lines):
            if done and (plain := _plain_cells(block, delimiter, decimal)):
                yield plain
            else:
                rows = _checked_rows(source, block, delimiter, done)
                yield from parse_rows(rows, decimal, at_top=not done)
            done += len(block)

    return from_chunks(source, chunks())


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    """Runs of lines that end outside quotes. The first, which holds the header, is short."""
    block, room, quotes = [], _SAMPLE, 0
    for line in lines:
        block.append(line)
        room, quotes = room - len(line), quotes + line.count('"')
        if room < 0 and quotes % 2 == 0:
            yield block
            block, room = [], _BLOCK
    if block:
        yield block


def _plain_cells(lines: list[str], delimiter: str, decimal: str) -> Cells | None:
    """Lines of a few labels and then only numbers or NA, which pandas parses far faster."""
    first = lines[0].rstrip("\n").split(delimiter)
    words = (n for n, cell in enumerate(first) if cell != "NA" and not _NUMBER.fullmatch(cell))
    count = 1 + max(words, default=0)
    if 2 * count > len(first) or any(line.count(delimiter) != len(first) - 1 for line in lines):
        return None
    parts = [line.split(delimiter, count) for line in lines]
    labels = _rows_of([delimiter.join(part[:-1]) for part in parts] + [""], delimiter)[:-1]
    if list(map(len, labels)) != [count] * len(lines):
        return None
    # As one column, since pandas pays for each. Its quick parser is exact up to 15 digits.
    column = "".join(part[-1] for part in parts).replace(delimiter, "\n").encode()
    options: dict[str, Any] = {
        "float_precision": "round_trip" if max(map(len, first[count:])) > 15 else "high",
        "keep_default_na": False,
        "na_values": ["NA"],
    }
    try:
        frame = pd.read_csv(
            BytesIO(column), sep="\t", header=None, dtype=float, decimal=decimal, **options
        )
        numbers = frame.to_numpy().reshape(len(lines), len(first) - count)
    except ValueError:
        return None
    return beside_labels(labels, numbers, decimal)


def _checked_rows(source: str, lines: list[str], delimiter: str, above: int) -> Iterator[list[str]]:
    reader, before = _split(lines, delimiter), 0
    try:
        for row in reader:
            if reader.line_num > before + 1:  # a cell may hold a line break, but no whole row
                swallowed = max(cell.count(delimiter) * ("\n" in cell) for cell in row)
                if swallowed >= len(row) - 1:
                    raise csv.Error
            before = reader.line_num
            yield row
    except csv.Error:
        raise InputError(
            f"{source}, row {above + before + 1}: a cell does not end. Close or remove its quote "
            "mark."
        ) from None


def _split(lines: Iterable[str], delimiter: str):  # noqa: ANN202
    lines = map(str.strip, lines) if delimiter == " " else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _rows_of(lines: list[str], delimiter: str) -> list[list[str]]:
    try:
        return list(_split(lines, delimiter))
    except csv.Error:  # with the wrong delimiter a whole line is one overlong cell
        return []


def _find_delimiter(lines: list[str], delimiters: str) -> str:
    """The delimiter that gives rows of one length, and then the most numbers."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    lines = lines[:: len(lines) // 50 + 1]

    def merit(delimiter: str) -> tuple[bool, bool, int]:
        rows = [row for row in _rows_of(lines, delimiter) if len(row) > 1]
        usual = max(Counter(map(len, rows)).values(), default=0)
        numbers = sum(bool(_NUMBER.fullmatch(cell)) for row in rows for cell in row[:50])
        regular = 2 * usual >= len(lines)
        return regular and delimiter in "\t;" and numbers > 0, regular, numbers * bool(rows)

    return max(delimiters, key=merit)


def find_decimal(source: str, cells: Iterable[str], usual: str) -> str:
    """The decimal mark of the numbers among the cells."""
    numbers = [cell.strip() for cell in cells if _NUMBER.fullmatch(cell)]
    votes, unsure = Counter(), []
    for number in numbers:
        marks = [mark for mark in number if mark in ".,"]
        if _THOUSANDS.fullmatch(number):
            unsure.append(number)
        elif marks:
            repeated = marks.count(marks[-1]) > 1  # 1,234,567 has its decimals behind a point
            votes[".,"[(marks[-1] == ",") != repeated]] += 1
    mark = votes.most_common(1)[0][0] if votes else usual
    odd = [number for number in unsure if mark not in number]
    # A stray 0.5 among the times does not show that thousands of 1,234 are whole numbers.
    if len(odd) > 10 * votes[mark]:
        raise InputError(
            f"{source}: {odd[0]!r} may be about {odd[0][:-4]} or a thousand times that. Give the "
            "decimal mark with --decimal , or --decimal . (in Python, decimal=',' or '.')."
        )
    return mark
