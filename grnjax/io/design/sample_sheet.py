"""Sample sheets, and the design that they give a table."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.design.factors import is_technical, states_conditions
from grnjax.io.design.labels import Design, read_design
from grnjax.io.design.matching import made_distinct, match, naming
from grnjax.io.design.sdrf import from_sdrf, is_sdrf
from grnjax.io.formats.sources import SAMPLE_SHEETS, as_file, single_grid
from grnjax.io.tables.doubt import Doubt
from grnjax.io.tables.geo import geo_sheet, is_geo
from grnjax.io.tables.header import from_header, unmerge
from grnjax.io.tables.headings import TIMES, role
from grnjax.io.tables.name_lists import mismatch
from grnjax.io.tables.table import Sheet, Table, text_frame
from grnjax.io.tables.times import parse_times
from grnjax.io.tables.wells import rejects

_LINKED = {"condName", "prevCol", "del.t"}


def read_sheet(source: Any, decimal: str | None, notes: list[str]) -> Sheet:
    if not isinstance(source, pd.DataFrame) and is_geo(file := as_file(source, SAMPLE_SHEETS)):
        return geo_sheet(file)
    grid = from_header(single_grid(source, SAMPLE_SHEETS, decimal=decimal), notes)
    if "time" not in map(role, grid.row(0)) and role(grid.row(0)[0]) in ("sample", ""):
        grid = grid.T if "time" in map(role, grid.take(slice(0, 30)).column(0)) else grid
    headings, body = grid.row(0), grid.take(slice(1, None))
    lines = [body.column(column) for column in range(len(headings))]
    merged = [role(heading) in ("condition", "subject", "batch") for heading in headings]
    lines = [unmerge(line) if m else line for line, m in zip(lines, merged, strict=True)]
    sheet = Sheet(grid.source, text_frame(headings, lines, body.rows), grid.axes[0])
    return from_sdrf(sheet) if is_sdrf(sheet) else sheet


def design_for(table: Table, sheet: Sheet, time: str | None, notes: list[str]) -> Design:
    """The sheet's design, pointing at the table's rows."""
    if set(sheet.about) >= _LINKED:
        sheet = _follow_links(sheet)
    if not naming(sheet):
        raise Doubt(f"{sheet.source} needs a column 'sample' with the names of the samples.")
    sheet, heading, rows = _measured(table, sheet, notes)
    sheet, rows = _one_row_each(sheet, rows, notes)
    sheet, rows = _without_rejected(sheet, heading, rows, notes)
    sheet = _with_own_columns(sheet, table, rows, notes)
    design = read_design(sheet, sheet.lines[heading], time, notes, table.single_cells)
    frame = design.frame.assign(row=rows[design.frame["row"]])
    frame = frame.drop_duplicates(list(frame.columns.drop("label")))
    clashes = frame.duplicated(["row", "condition", "subject"])
    if clashes.any() and not design.doubts:
        raise Doubt(
            f"{sheet.source} lists {listing(frame['name'][clashes])} more than once in one series. "
            "Keep one row for each."
        )
    return design.holding(frame.assign(name=np.array(table.names, object)[frame["row"]]))


def _measured(table: Table, sheet: Sheet, notes: list[str]) -> tuple[Sheet, str, np.ndarray]:
    """The sheet's rows that have a sample, its column of names, and the sample of each row."""
    distinct = made_distinct(table.names)
    heading, rows = match(distinct, sheet)
    lines, names = np.arange(len(rows)), np.array(sheet.lines[heading], object)
    repeated = [name for name, count in Counter(table.names).items() if count > 1]
    if repeated and not any(distinct[row] != table.names[row] for row in rows[rows >= 0]):
        about = table.sheet.about
        if not table.wells or len(about.drop_duplicates()) > len(set(table.names)):
            raise Doubt(
                f"{table.source} has several samples named {listing(repeated)}, so {sheet.source} "
                "cannot tell them apart. Give each a name of its own."
            )
        own = np.array(table.names, object)
        copies = [np.flatnonzero(own == own[row]) if row >= 0 else [-1] for row in rows]
        lines, rows = np.repeat(lines, list(map(len, copies))), np.concatenate(copies)
    absent = list(dict.fromkeys(names[lines[rows < 0]]))
    unlisted = np.array(distinct, object)[np.setdiff1d(np.arange(len(distinct)), rows)]
    if absent and len(unlisted):
        raise Doubt(str(mismatch(sheet.source, "sample", absent, unlisted.tolist(), table.source)))
    if absent:
        notes.append(f"{sheet.source} lists samples that were not measured: {listing(absent)}.")
    if len(unlisted):
        notes.append(f"Left out samples that {sheet.source} does not list: {listing(unlisted)}.")
    return sheet.holding(sheet.about.iloc[lines[rows >= 0]]), heading, rows[rows >= 0]


def _one_row_each(sheet: Sheet, rows: np.ndarray, notes: list[str]) -> tuple[Sheet, np.ndarray]:
    """Archives have a row for each run or file of a sample, which differ in remarks alone."""
    if len(set(rows.tolist())) == len(rows):
        return sheet, rows
    varies = sheet.about.groupby(rows).nunique().max() > 1
    varying = [str(heading) for heading in sheet.about if varies[heading]]
    samples = pd.Series(rows)
    for heading in varying:
        # A shared start has a row for each series, whose label other samples have too.
        recurs = samples.groupby(sheet.about[heading].to_numpy()).nunique().max() > 1
        if role(heading) in TIMES or (recurs and not is_technical(heading)):
            return sheet, rows
    firsts = np.sort(np.unique(rows, return_index=True)[1])
    if varying:
        notes.append(f"Merged the rows of {sheet.source} that differ only in {listing(varying)}.")
    return sheet.holding(sheet.about.iloc[firsts].drop(columns=varying)), rows[firsts]


def _without_rejected(
    sheet: Sheet, names: str, rows: np.ndarray, notes: list[str]
) -> tuple[Sheet, np.ndarray]:
    for heading in list(sheet.lines):
        if test := rejects(heading):
            out = np.array([bool(test(cell)) for cell in sheet.lines[heading]])
            require(not out.all(), f"{heading!r} of {sheet.source} rejects every sample. Mend it.")
            if out.any():
                rejected = listing(sheet.about[names][out])
                notes.append(f"Left out what {heading!r} of {sheet.source} rejects: {rejected}.")
                sheet, rows = sheet.holding(sheet.about.loc[~out].drop(columns=heading)), rows[~out]
    return sheet, rows


def _with_own_columns(sheet: Sheet, table: Table, rows: np.ndarray, notes: list[str]) -> Sheet:
    """The table's own columns may part the samples further, unless the sheet says `condition`."""
    skipped = {"sample", "replicate", "batch", "unit", "date", *TIMES}
    lines = {h: cells for h, cells in table.sheet.lines.items() if cells != table.names}
    lines = {} if table.single_cells else {h: c for h, c in lines.items() if len(set(c)) > 1}
    kept = [
        h for h in lines if role(h) not in skipped and h not in sheet.lines and not is_technical(h)
    ]
    kept = [] if states_conditions(sheet) else kept
    if unused := [heading for heading in lines if heading not in kept and heading.strip()]:
        notes.append(
            f"Did not use {listing(unused)} of {table.source}, as {sheet.source} is given."
        )
    added = {f"the table's {h}".strip(): np.array(lines[h], object)[rows] for h in kept}
    return sheet.holding(sheet.about.assign(**added))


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
