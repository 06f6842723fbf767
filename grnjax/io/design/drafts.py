"""The design as a sample sheet, for the user to correct and pass back."""

from collections.abc import Sequence
from contextlib import suppress
from io import StringIO
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from grnjax.errors import InputError, require
from grnjax.io.design.labels import Design
from grnjax.io.design.matching import made_distinct
from grnjax.io.design.series import repeats
from grnjax.io.formats.sources import stem
from grnjax.io.tables.doubt import UNKNOWN, Doubt
from grnjax.io.tables.header import unmerge
from grnjax.io.tables.headings import PERTURBATIONS
from grnjax.io.tables.table import Table
from grnjax.io.tables.times import spelt
from grnjax.io.tsv import write_rows

_ALWAYS = ("sample", "time", "pseudotime", "condition", "replicate")


def draft(tables: Sequence[Table], designs: Sequence[Design]) -> pd.DataFrame:
    """A row for each use of a sample. Each file has its own series, as without a sheet."""
    names = np.array(made_distinct([name for table in tables for name in table.names]), object)
    titles, parts = made_distinct([stem(table.source) for table in tables]), []
    for table, design, title in zip(tables, designs, titles, strict=True):
        own, names = names[: len(table.names)], names[len(table.names) :]
        part = _rows(design, title if len(tables) > 1 else "")
        part.insert(0, "sample", own[design.frame["row"]])
        parts.append(part)
    sheet = pd.concat(parts, ignore_index=True).fillna("")
    for heading in "batch", "series", "subject", "condition":
        if unmerge(cells := sheet[heading].tolist()) != cells:  # its blanks would be filled in
            sheet = sheet.sort_values(heading, key=lambda cells: cells != "", kind="stable")
    return sheet.loc[:, [heading in _ALWAYS or any(sheet[heading]) for heading in sheet]]


def _rows(design: Design, file: str) -> pd.DataFrame:
    frame, runs = design.frame, np.zeros(len(design.frame), int)
    times = frame["when"] if "when" in frame else [spelt(t, design.unit) for t in frame["time"]]
    with suppress(Doubt):  # the user is asked which samples form a series
        runs = runs if "when" in frame else repeats(design)
    subjects = "" if design.in_runs else frame["subject"]
    series = (
        " ".join(filter(None, (file, subject * design.in_runs, str(run or ""))))
        for subject, run in zip(frame["subject"], runs, strict=True)
    )
    stated = (frame["replicate"] != "") | (frame["subject"] != "")
    columns = {
        "pseudotime" if design.pseudotime else "time": times,
        "condition": frame["condition"],
        "replicate": frame["replicate"].where(stated, frame["label"]),
        "subject": subjects,
        "series": list(series),
        "batch": frame["batch"],
        **{kind: frame[kind] for kind in PERTURBATIONS},
        **{
            f"stimulus ({name.removeprefix('stimulus ')})": [f"{dose:.15g}" for dose in frame[name]]
            for name in design.stimuli
        },
        **{heading: frame[heading] for heading in frame if heading.startswith("note (")},
    }
    return pd.DataFrame(columns)


def write_draft(sheet: pd.DataFrame, file: str | PathLike[str]) -> None:
    """Write a new file, since one that exists may hold the user's corrections."""
    path, text = Path(file).expanduser(), StringIO()
    require(
        path.suffix.lower() in (".csv", ".tsv", ".txt", ""),
        f"{path}: a sample sheet is written as text. End its name with .csv or .tsv.",
    )
    write_rows(sheet, text, "," if path.suffix.lower() == ".csv" else "\t")
    content = text.getvalue().encode()
    try:
        with path.open("xb") as new:
            new.write(content)
    except FileExistsError:
        require(
            path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content,
            f"{path} exists already, and was left as it is. Choose another name for the sheet, or "
            "read this one with --samples (in Python, samples=).",
        )
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Check the path.") from None


def offer(doubt: Doubt, sheet: pd.DataFrame | None, file: str | PathLike[str] | None) -> InputError:
    """The refusal, with the way out that serves for any layout."""
    if sheet is None:
        return InputError(
            f"{doubt} Or settle it in a sample sheet: add --write-samples FILE (in Python, "
            "write_samples=) to get one that is filled in as far as known, correct it, and pass it "
            "back with --samples FILE."
        )
    blanks = int((sheet.iloc[:, 1] == UNKNOWN).sum())
    task = (
        f"Replace its {blanks:,} times that read {UNKNOWN}, check the rest"
        if blanks
        else "Correct it"
    )
    return InputError(
        f"{doubt} Wrote the design, as far as it is known, to {file}. {task}, and pass it back "
        f"with --samples {file} (in Python, samples=)."
    )
