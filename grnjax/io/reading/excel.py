"""Excel workbooks."""

import warnings
import zipfile
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import pandas as pd

from grnjax.errors import InputError, import_extra, require, unknown_name
from grnjax.io.reading.grid import ABSENT, BLANK, Grid, from_rows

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
                rows = ([*map(_spell, row)] for row in book[name].iter_rows(values_only=True))
                rows = (
                    ([_with_point(cell) for cell in row] for row in rows)
                    if decimal == ","
                    else rows
                )
                grids[name] = _padded(from_rows(f"{path}, sheet {name!r}", rows))
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise InputError(f"{path} is no sound .xlsx workbook ({error}). Save it again.") from None
    return {name: grid for name, grid in grids.items() if grid.kinds.size}


def _spell(cell: object) -> str:
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    return "" if cell is None else str(cell)


def _with_point(cell: str) -> str:
    """Numbers that were typed as text may have commas, while the real ones have points."""
    return cell.replace(",", ".") if cell.lstrip("-").replace(",", "", 1).isdigit() else cell


def _padded(grid: Grid) -> Grid:
    """A sheet has no short rows: it only does not store blank cells."""
    grid.kinds[grid.kinds == ABSENT] = BLANK
    return grid
