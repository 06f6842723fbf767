"""Excel workbooks."""

import struct
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import timedelta
from io import BytesIO, StringIO
from typing import Any

from grnjax.errors import InputError, import_extra, require, unknown_name
from grnjax.io.formats.archives import File
from grnjax.io.formats.delimited import find_decimal
from grnjax.io.formats.grid import ABSENT, BLANK, Grid, from_chunks, parse_rows

MOST_BYTES = 300_000_000

_XLS_STARTS, _XLSX_START = (b"\xd0\xcf\x11\xe0", b"\x09\x08\x10\x00"), b"PK\x03\x04"
_DAMAGE = (zipfile.BadZipFile, LookupError, ValueError, SyntaxError, OSError, struct.error)

Sheets = Iterator[tuple[str, list[Sequence[object]]]]


def is_workbook(path: File) -> bool:
    """Instruments and sequencing services also give the ending .xls to plain text."""
    if path.suffix.lower() != ".xls":
        return path.suffix.lower() in (".xlsx", ".xlsm")
    with path.open("rb") as file:
        return file.read(4) in (*_XLS_STARTS, _XLSX_START)


def read_workbook(path: File, sheets: Sequence[str], decimal: str | None) -> dict[str, Grid]:
    """The named sheets, or all that are visible and not empty."""
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            content = file.read(MOST_BYTES + 1)
            _check_size(path, len(content))
            read = _xls_sheets if content.startswith(_XLS_STARTS) else _xlsx_sheets
            grids = {
                name: _grid(f"{path}, sheet {name!r}", rows, decimal)
                for name, rows in read(path, content, sheets)
            }
    except InputError:
        raise
    except _DAMAGE as error:
        raise _unsound(path, error) from None
    return {name: grid for name, grid in grids.items() if grid.kinds.size}


def _xlsx_sheets(path: File, content: bytes, wanted: Sequence[str]) -> Sheets:
    import openpyxl  # only now, since it takes long to import

    with zipfile.ZipFile(BytesIO(content)) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
    book = openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True)
    visible = {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}
    for name in _chosen(path, wanted, visible):
        book[name].reset_dimensions()  # other programs state them wrongly
        yield name, list(book[name].iter_rows(values_only=True))


def _xls_sheets(path: File, content: bytes, wanted: Sequence[str]) -> Sheets:
    xlrd = import_extra("xlrd", "excel", f"Reading {path}")
    try:
        book = xlrd.open_workbook(file_contents=content, logfile=StringIO())
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError) as error:
        raise _unsound(path, error) from None

    def value(cell: Any) -> object:
        """What openpyxl gives for the same cell."""
        if cell.ctype == xlrd.XL_CELL_DATE:
            is_duration = cell.value < 366  # no experiment is dated 1900
            if is_duration:
                return timedelta(seconds=round(cell.value * 86_400))
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        whole = cell.ctype == xlrd.XL_CELL_NUMBER and cell.value.is_integer()
        return int(cell.value) if whole else cell.value

    for name in _chosen(path, wanted, {one.name: not one.visibility for one in book.sheets()}):
        yield name, [[*map(value, row)] for row in book.sheet_by_name(name).get_rows()]


def _chosen(path: File, wanted: Sequence[str], visible: dict[str, bool]) -> Sequence[str]:
    for name in wanted:
        if name not in visible:
            raise unknown_name(f"sheet of {path}:", name, visible)
    return wanted or [name for name, shown in visible.items() if shown]


def _check_size(path: File, size: int) -> None:
    require(
        size <= MOST_BYTES,
        f"{path} unpacks to more than the limit of {MOST_BYTES // 10**6} MB. Save it as CSV.",
    )


def _unsound(path: File, cause: Exception) -> InputError:
    return InputError(
        f"{path} is no sound {path.suffix} workbook ({cause}). Save it again, without a password."
    )


def _grid(source: str, rows: list[Sequence[object]], decimal: str | None) -> Grid:
    typed = (cell for row in rows[:200] for cell in row if isinstance(cell, str))
    mark = decimal or find_decimal(source, typed, ".")  # of numbers that were stored as text

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return str(cell).replace(".", mark)
        if isinstance(cell, timedelta):
            minutes, seconds = divmod(round(cell.total_seconds()), 60)
            return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        return "" if cell is None else str(cell)

    grid = from_chunks(source, parse_rows(([*map(spell, row)] for row in rows), mark))
    grid.kinds[grid.kinds == ABSENT] = BLANK  # a sheet has no short rows, only unstored cells
    return grid
