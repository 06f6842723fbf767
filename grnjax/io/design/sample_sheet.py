"""Sample sheets, and which sample of the table each of their rows means."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.design.labels import Design, read_design
from grnjax.io.formats.sources import SAMPLE_SHEETS, single_grid
from grnjax.io.tables.header import from_header, unmerge
from grnjax.io.tables.headings import role
from grnjax.io.tables.name_lists import mismatch
from grnjax.io.tables.sample_names import bare_name
from grnjax.io.tables.table import Sheet, Table, text_frame
from grnjax.io.tables.times import parse_times

_NAMING = ("sample", "", "gene", "subject")  # the roles of columns that may hold the names
_LINKED = {"condName", "prevCol", "del.t"}


def read_sheet(source: Any, decimal: str | None, notes: list[str]) -> Sheet:
    grid = from_header(single_grid(source, SAMPLE_SHEETS, decimal=decimal), notes)
    headings, body = grid.row(0), grid.take(slice(1, None))
    lines = [body.column(column) for column in range(len(headings))]
    merged = [role(heading) in ("condition", "subject", "batch") for heading in headings]
    lines = [unmerge(line) if m else line for line, m in zip(lines, merged, strict=True)]
    return Sheet(grid.source, text_frame(headings, lines, body.rows))


def names_in(sheet: Sheet) -> frozenset[str]:
    """All that may be a sample's name."""
    return frozenset(name for heading in sheet.headed(*_NAMING) for name in sheet.lines[heading])


def design_for(table: Table, sheet: Sheet, time: str | None, notes: list[str]) -> Design:
    """The sheet's design, pointing at the table's rows."""
    if set(sheet.about) >= _LINKED:
        sheet = _follow_links(sheet)
    repeated = [name for name, count in Counter(table.names).items() if count > 1]
    require(
        not repeated,
        f"{table.source} has several samples named {listing(repeated)}, so {sheet.source} cannot "
        "tell them apart. Give each a name of its own.",
    )
    names, rows = _match(table, sheet)
    absent = list(dict.fromkeys(np.array(names, object)[rows < 0]))
    unlisted = np.array(table.names, object)[np.setdiff1d(np.arange(len(table.names)), rows)]
    if absent and len(unlisted):
        raise mismatch(sheet.source, "sample", absent, unlisted.tolist(), table.source)
    if absent:
        notes.append(f"{sheet.source} lists samples that were not measured: {listing(absent)}.")
    if len(unlisted):
        notes.append(f"Left out samples that {sheet.source} does not list: {listing(unlisted)}.")
    design = read_design(sheet, names, time, notes, table.single_cells)
    frame = design.frame.assign(row=rows[design.frame["row"]])
    frame = frame.loc[frame["row"] >= 0].drop_duplicates(list(frame.columns.drop("label")))
    clashes = frame.duplicated(["row", "condition", "subject"])
    require(
        not clashes.any(),
        f"{sheet.source} lists {listing(frame['name'][clashes])} more than once in one series. "
        "Keep one row for each.",
    )
    return design.holding(frame.assign(name=np.array(table.names, object)[frame["row"]]))


def _match(table: Table, sheet: Sheet) -> tuple[list[str], np.ndarray]:
    """The sheet's column of names, and the table's row for each (-1 if it has none)."""
    exact = {name: row for row, name in enumerate(table.names)}
    loose = {_key(name): row for row, name in enumerate(table.names)}
    loose = loose if len(loose) == len(exact) else {}
    options = []
    for names in (sheet.lines[heading] for heading in sheet.headed(*_NAMING)):
        rows = [exact[name] if name in exact else loose.get(_key(name), -1) for name in names]
        options.append((names, np.array(rows)))
    require(options, f"{sheet.source} needs a column 'sample' with the names of the samples.")
    return max(options, key=lambda option: len(set(option[1].tolist()) - {-1}))


def _key(name: str) -> str:
    """A name without what R and featureCounts do to it."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", bare_name(name).casefold()))


def _follow_links(sheet: Sheet) -> Sheet:
    """The Inferelator's layout, where each sample names the one before it, as a plain sheet."""
    about = sheet.about
    names, before = about["condName"].tolist(), about["prevCol"].tolist()
    steps = parse_times(about["del.t"].tolist(), "", sheet.place)[0]
    links = {name: row for row, name in enumerate(names) if before[row] not in ("", "NA")}
    for row in links.values():
        require(
            before[row] in names and steps[row] > 0,
            f"{sheet.place(row)}: prevCol must name a sample and del.t must be positive.",
        )
    uses, parents = [], {before[row] for row in links.values()}
    for last in (name for name in links if name not in parents):
        chain = [(last, 0.0)]
        while (name := chain[-1][0]) in links and len(chain) <= len(names):
            chain.append((before[links[name]], chain[-1][1] - steps[links[name]]))
        first, start = chain[-1]
        uses += [(name, str(time - start), f"{first} to {last}") for name, time in chain[::-1]]
    timed = Counter((name, series) for name, _, series in uses)
    if max(timed.values(), default=1) > 1 or set(links) - {name for name, _ in timed}:
        raise InputError(f"{sheet.source}: the links in prevCol run in a circle. Correct them.")
    uses += [(name, "", "") for name in names if name not in links and name not in parents]
    lines = about.index[[names.index(name) for name, _, _ in uses]]
    return sheet.holding(pd.DataFrame(uses, lines, pd.Index(["sample", "time (min)", "series"])))
