"""GEO DataSet (.soft) and series-matrix files."""

import csv
import re
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd

from grnjax.errors import require
from grnjax.io.formats.archives import File
from grnjax.io.formats.delimited import parse_lines
from grnjax.io.formats.text import open_text
from grnjax.io.tables.headings import role
from grnjax.io.tables.layout import levels_of
from grnjax.io.tables.name_columns import Column, may_head_names, symbols_beside
from grnjax.io.tables.table import Sheet, Table

_INTERVAL = re.compile(r"([\d.]+) ?(\w+) interval #(\d+)")


def is_geo(path: File) -> bool:
    with open_text(path, check=False) as file:
        return file.read(12).startswith(("^DATA", "^SERIES", "!Series_"))


def read_geo(path: File, notes: list[str]) -> Table:
    with open_text(path) as file:
        head = list(takewhile(lambda line: "_table_begin" not in line, file))
        lines = takewhile(lambda line: "_table_end" not in line, file)
        grid = parse_lines(str(path), lines, "\t")
    header = grid.row(0) if len(grid.rows) > 1 else []
    samples = [column for column, name in enumerate(header) if name.startswith("GSM")]
    require(
        samples,
        f"{path} holds no table of levels. Take the DataSet or series-matrix file from GEO or, "
        "for RNA-seq, the counts among its supplementary files.",
    )
    body = replace(grid, rows=grid.rows + len(head) + 1).take(slice(1, None))
    names = [header[column] for column in samples]
    about = _described(head).reindex(names).fillna("").rename_axis("sample").reset_index()
    genes = body.column(header.index("IDENTIFIER") if "IDENTIFIER" in header else 0)
    notes.append(f"Read {path} as a GEO file of {len(genes):,} probes and {len(names)} samples.")
    sheet = Sheet(str(path), about.set_axis(grid.columns[samples]), "column")
    others = (
        Column(heading, body.column(column))
        for column, heading in enumerate(header)
        if may_head_names(heading)
    )
    symbols = symbols_beside(Column("symbol" if "IDENTIFIER" in header else "id", genes), others)
    levels = levels_of(body.take(columns=samples)).T
    # Arrays are deposited as intensities, which run to thousands, or as their logarithms.
    said = " ".join(line for line in head if re.match(r"!\w*(data_processing|value_type)", line))
    if re.search(r"\b(d|delta ?)?C[tq]\b|RT-PCR", said):
        scale = "perhaps ct"
    else:
        base = (
            "log10" if re.search(r"log ?10", said, re.IGNORECASE) and "log2" not in said else "log"
        )
        scale = f"likely {base}" if np.nanmax(levels, initial=0) < 25 else None
    return Table(levels, genes, names, sheet, scale, symbols=symbols)


def geo_sheet(path: File) -> Sheet:
    """What a GEO file says of its samples. For RNA-seq it holds no more than that."""
    with open_text(path) as file:
        about = _described(list(takewhile(lambda line: "_table_begin" not in line, file)), True)
    require(len(about), f"{path} describes no samples. Take the series-matrix file from GEO.")
    about = about.fillna("").rename_axis("sample").reset_index()
    return Sheet(str(path), about.set_axis(about.index + 2), "column")


def _described(head: list[str], every_name: bool = False) -> pd.DataFrame:
    return _subsets(head) if head[0].startswith("^") else _characteristics(head, every_name)


def _subsets(head: list[str]) -> pd.DataFrame:
    """A DataSet groups its samples into subsets, each of one type such as time or agent."""
    about = defaultdict(dict)
    for block in "".join(head).split("^SUBSET")[1:]:
        fields = dict(re.findall(r"!subset_(\w+) = (.*)", block))
        for sample in fields.get("sample_id", "").split(","):
            about[fields.get("type", "")][sample.strip()] = fields.get("description", "").strip()
    steps = {sample: _INTERVAL.fullmatch(text) for sample, text in about.get("time", {}).items()}
    steps = {sample: step for sample, step in steps.items() if step}
    first = min((int(step[3]) for step in steps.values()), default=0)
    for sample, step in steps.items():
        about["time"][sample] = f"{float(step[1]) * (int(step[3]) - first):g} {step[2]}"
    frame = pd.DataFrame(about)
    # Every other kind of subset is a factor of the experiment.
    others = [kind for kind in frame if not role(kind) and kind != "age"]
    return frame.rename(columns={kind: f"condition ({kind})" for kind in others})


def _characteristics(head: list[str], every_name: bool) -> pd.DataFrame:
    """A series matrix has a title for each sample, and lines of `key: value` cells.

    With `every_name`, also the lines in which a table of counts may have found its headings.
    """
    rows = list(csv.reader((line for line in head if line.startswith("!Sample_")), delimiter="\t"))
    samples = next((row[1:] for row in rows if row[0] == "!Sample_geo_accession"), [])
    about = defaultdict(dict)
    for number, (field, *cells) in enumerate(rows):
        for sample, cell in zip(samples, cells, strict=False):
            key, colon, value = cell.partition(":")
            if field in ("!Sample_title", "!Sample_source_name_ch1"):
                about[field.split("_")[1]][sample] = cell
            elif field == "!Sample_characteristics_ch1" and cell:
                about[key.strip() if colon else f"characteristic {number}"][sample] = (
                    value.strip() if colon else cell
                )
            elif every_name and field == "!Sample_description":
                about[f"description ({number})"][sample] = cell.removeprefix("Library name: ")
    frame = pd.DataFrame(about, pd.Index(samples))
    for key in frame:  # a treatment that only some samples have is one that the others lack
        frame[key] = frame[key].fillna("none" if role(key) == "condition" else "")
    return frame.loc[:, frame.nunique() > 1]
