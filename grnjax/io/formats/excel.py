"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path

from grnjax.errors import InputError, import_extra, require, unknown_name
from grnjax.io.formats.delimited import find_decimal
from grnjax.io.formats.grid import ABSENT, BLANK, Grid, from_chunks, parse_rows

MOST_BYTES = 300_000_000


def read_workbook(path: Path, sheets: Sequence[str], decimal: str | None) -> dict[str, Grid]:
    """The named sheets, or all that are visible and not empty."""
    openpyxl = import_extra("openpyxl", "excel", f"Reading {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        require(
            size <= MOST_BYTES,
            f"{path} unpacks to more than the limit of {MOST_BYTES // 10**6} MB. Save it as CSV.",
        )
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for name in sheets:
                if name not in book.sheetnames:
                    raise unknown_name(f"sheet of {path}:", name, book.sheetnames)
            grids = {}
            for name in sheets or [s.title for s in book.worksheets if s.sheet_state == "visible"]:
                book[name].reset_dimensions()  # other programs state them wrongly
                rows = list(book[name].iter_rows(values_only=True))
                grids[name] = _grid(f"{path}, sheet {name!r}", rows, decimal)
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise InputError(f"{path} is no sound .xlsx workbook ({error}). Save it again.") from None
    return {name: grid for name, grid in grids.items() if grid.kinds.size}


def _grid(source: str, rows: list[Sequence[object]], decimal: str | None) -> Grid:
    typed = (cell for row in rows[:200] for cell in row if isinstance(cell, str))
    mark = decimal or find_decimal(source, typed, ".")  # of numbers that were stored as text

    def spell(cell: object) -> str:
        if isinstance(cell, float):
            return str(cell).replace(".", mark)
        return "" if cell is None else str(cell)

    spelt = ([*map(spell, row)] for row in rows)
    grid = from_chunks(source, parse_rows(spelt, mark, at_top=True))
    grid.kinds[grid.kinds == ABSENT] = BLANK  # a sheet has no short rows, only unstored cells
    return grid
