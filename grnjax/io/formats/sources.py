"""From a path or a DataFrame to its grids."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.folder import RECORD, REPORT
from grnjax.io.formats.delimited import read_delimited
from grnjax.io.formats.excel import read_workbook
from grnjax.io.formats.grid import NUMBER, Grid, from_frame

WORKBOOKS = (".xlsx", ".xlsm")
SAMPLE_SHEETS = re.compile(r"sample|meta|design|coldata|pheno", re.IGNORECASE)
_OTHER_SHEETS = re.compile(rf"{SAMPLE_SHEETS.pattern}|read ?me|notes?$|legend", re.IGNORECASE)


def as_path(source: Any) -> Path:
    require(
        isinstance(source, str | PathLike),
        f"Cannot read a {type(source).__name__}. Give a path or a DataFrame.",
    )
    path = Path(source).expanduser()
    if (path / RECORD).is_file():
        raise InputError(f"{path} holds a run, not data. Its {REPORT} says what was read.")
    require(not path.is_dir(), f"{path} is a folder. Name the files in it.")
    if not path.exists():
        near = get_close_matches(path.name, [one.name for one in path.parent.glob("*")], 1, 0.8)
        remedy = f"Did you mean {path.with_name(near[0])}?" if near else "Check the path."
        raise InputError(f"{path}: no such file. {remedy}")
    require(path.is_file(), f"{path} is not a plain file. Save it to one first.")
    return path


def stem(source: str) -> str:
    """A short name for a file or a sheet."""
    sheet = re.search(r", sheet '(.*)'$", source)
    return sheet[1] if sheet else re.sub(r"(\.[A-Za-z]\w{1,3}){1,2}$", "", Path(source).name)


def data_grids(
    source: Any, sheets: Sequence[str], decimal: str | None, notes: list[str]
) -> list[Grid]:
    """The grids that hold levels: one, or the chosen sheets of a workbook."""
    grids = _grids(source, sheets, decimal)
    if sheets or len(grids) == 1:
        return list(grids.values())
    numeric = [
        name
        for name, grid in grids.items()
        if (grid.kinds == NUMBER).sum() > 3 and not _OTHER_SHEETS.search(name)
    ]
    require(
        len(numeric) == 1,
        f"{source} has the sheets {listing(grids, 12)}. Name each one to read with --sheet NAME "
        "(in Python, sheet=[NAME, ...]).",
    )
    others = [name for name in grids if name not in numeric]
    notes.append(f"Read the sheet {numeric[0]!r} of {source}, and not {listing(others)}.")
    return [grids[numeric[0]]]


def single_grid(source: Any, sheet: re.Pattern[str] | None = None, **options: Any) -> Grid:
    """The one grid of a source. Of several sheets, it is the one whose name matches `sheet`."""
    grids = _grids(source, (), **options)
    names = [name for name in grids if len(grids) == 1 or (sheet and sheet.search(name))]
    if len(names) != 1:
        raise InputError(
            f"{source} has the sheets {listing(grids)}. Save the one you mean as a file of its own."
        )
    return grids[names[0]]


def _grids(
    source: Any, sheets: Sequence[str], decimal: str | None = None, **options: Any
) -> dict[str, Grid]:
    if isinstance(source, pd.DataFrame):
        return {"": from_frame(source, decimal or ".")}
    path = as_path(source)
    if path.suffix.lower() in WORKBOOKS:
        grids = read_workbook(path, sheets, decimal)
    else:
        grids = {"": read_delimited(path, decimal, **options)}
    require(any(grid.kinds.size for grid in grids.values()), f"{path} is empty. Check the path.")
    return grids
