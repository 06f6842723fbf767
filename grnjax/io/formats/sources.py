"""From a path or a DataFrame to its grids."""

import re
import zipfile
from collections.abc import Sequence
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grnjax.errors import InputError, listing, require, unknown_name
from grnjax.io.formats.archives import File, files_in, is_archive, open_archive
from grnjax.io.formats.delimited import read_delimited
from grnjax.io.formats.excel import is_workbook, read_workbook
from grnjax.io.formats.grid import NUMBER, Grid, from_frame
from grnjax.io.record import RECORD, REPORT

SAMPLE_SHEETS = re.compile(r"sample|meta|design|coldata|pheno", re.IGNORECASE)
_OTHER_SHEETS = re.compile(rf"{SAMPLE_SHEETS.pattern}|read ?me|notes?$|legend", re.IGNORECASE)
_TAR = re.compile(r"\.(tar(\.(gz|bz2|xz))?|tgz)$", re.IGNORECASE)
_NO_TABLE = re.compile(
    r"(^|/)(read ?me|licen[cs]e)[^/]*$|\.(md|pdf|docx?|png|html)$", re.IGNORECASE
)


def as_path(source: Any) -> Path:
    require(
        isinstance(source, str | PathLike),
        f"Cannot read a {type(source).__name__}. Give a path or a DataFrame.",
    )
    path = Path(source).expanduser()
    if (path / RECORD).is_file():
        raise InputError(f"{path} holds a run, not data. Its {REPORT} says what was read.")
    require(
        not path.is_dir(),
        f"{path} is a folder without a file of counts for each sample. Name the files in it.",
    )
    if not path.exists():
        near = get_close_matches(path.name, [one.name for one in path.parent.glob("*")], 1, 0.8)
        remedy = f"Did you mean {path.with_name(near[0])}?" if near else "Check the path."
        raise InputError(f"{path}: no such file. {remedy}")
    require(path.is_file(), f"{path} is not a plain file. Save it to one first.")
    require(not _TAR.search(path.name), f"{path} is a tar archive. Unpack it first.")
    return path


def as_folder(source: Any) -> File | None:
    """The source as a folder, if it is one that holds no run, or is an archive."""
    if not isinstance(source, str | PathLike):
        return None
    path = Path(source).expanduser()
    if is_archive(path):
        return open_archive(path)
    return path if path.is_dir() and not (path / RECORD).is_file() else None


def as_file(source: Any, like: re.Pattern[str] | None = None) -> File:
    """A file, which may be named like data.zip/counts.csv, or the one table in an archive.

    Of several, it is the one whose name matches `like`, or else the one that is no sample sheet.
    """
    if isinstance(source, zipfile.Path):
        return source
    path = Path(source).expanduser() if isinstance(source, str | PathLike) else Path()
    archive = next(filter(is_archive, (path, *path.parents)), None)
    if archive is None:
        return as_path(source)
    root = open_archive(archive)
    files = {str(file).removeprefix(str(root)): file for file in files_in(root)}
    require(files, f"{archive} is empty. Check the path.")
    if archive == path:
        tables = [name for name in files if not _NO_TABLE.search(name)] or list(files)
        pattern = like or SAMPLE_SHEETS
        fitting = [name for name in tables if bool(pattern.search(files[name].name)) == bool(like)]
        require(
            len(fitting or tables) == 1,
            f"{archive} holds {listing(tables)}. Name the one to read, as {archive / tables[0]}.",
        )
        return files[(fitting or tables)[0]]
    if (name := path.relative_to(archive).as_posix()) not in files:
        raise unknown_name(f"file in {archive}:", name, files)
    return files[name]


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
    source = source if isinstance(source, pd.DataFrame) else as_file(source, sheet)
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
    path = as_file(source)
    if is_workbook(path):
        grids = read_workbook(path, sheets, decimal)
    else:
        grids = {"": read_delimited(path, decimal, **options)}
    require(any(grid.kinds.size for grid in grids.values()), f"{path} is empty. Check the path.")
    return grids
