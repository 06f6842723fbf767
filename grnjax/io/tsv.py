"""Tables whose text stays text in a spreadsheet."""

import os
from io import StringIO
from pathlib import Path
from typing import TextIO

import pandas as pd

from grnjax.io.atomic import atomic

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _is_formula(text: str) -> bool:
    # Looking past apostrophes lets a name that really starts with one survive the round trip.
    bare = text.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) and bare not in ("+", "-")


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run."""
    return f"'{text}" if _is_formula(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_formula(text) else text


def write_rows(frame: pd.DataFrame, file: TextIO, separator: str = "\t") -> None:
    """Write a table without its index, with escaped text and with `true` and `false`."""
    frame = frame.set_axis([escape(str(name)) for name in frame.columns], axis=1)
    for place, (_, column) in enumerate(list(frame.items())):
        if column.dtype.kind == "b":
            frame.isetitem(place, column.map({True: "true", False: "false"}))
        elif column.dtype.kind == "O":
            texts = {cell: escape(cell) for cell in column.unique() if isinstance(cell, str)}
            if any(cell != text for cell, text in texts.items()):
                frame.isetitem(place, column.astype(object).map(lambda c, t=texts: t.get(c, c)))
    frame.to_csv(file, sep=separator, index=False, float_format="%.7g", lineterminator="\n")


def table_text(frame: pd.DataFrame, name: str) -> str:
    """A table as the file `name` holds it: comma-separated for .csv, and else tab-separated."""
    write_rows(frame, text := StringIO(), "," if name.lower().endswith(".csv") else "\t")
    return text.getvalue()


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table atomically, whatever is in its place."""
    with atomic(path) as partial:
        partial.write_text(table_text(frame, Path(path).name), encoding="utf-8", newline="")
