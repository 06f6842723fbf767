"""Long tables, in which a gene has many rows."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import GAP, NUMBER, WORD, Grid, check_size
from grnjax.io.tables import wells
from grnjax.io.tables.codes import Codes, codes_of, follows
from grnjax.io.tables.header import unmerge
from grnjax.io.tables.headings import DESIGN, SHORT_TIMES, role, without_slips, words
from grnjax.io.tables.layout import levels_of
from grnjax.io.tables.long_columns import (
    REPLICATE_COLUMN,
    gene_column,
    value_columns,
)
from grnjax.io.tables.measures import measure_of, scale_in, shared_scale
from grnjax.io.tables.name_columns import Column, may_head_names, symbols_beside
from grnjax.io.tables.spike_ins import are_spike_ins, note_controls
from grnjax.io.tables.table import Hints, Sheet, Table, text_frame


def read_long(grid: Grid, hints: Hints, notes: list[str]) -> Table | None:
    """The table, if it has a column of genes beside columns that describe samples."""
    grid = _with_one_header(grid)
    headings, body = grid.row(0), grid.take(slice(1, None))
    roles = _roles(headings, hints)
    if {*DESIGN, "value", "cycles"}.isdisjoint(roles):
        return None
    if (named := gene_column(body, headings, roles)) is None:
        return None
    body, names = _rows_of_genes(body, named)
    count = len(set(names))
    timed = any(role(heading) in ("time", "sample") for heading in headings)
    if not count or not (timed or 2 * count <= len(names)):
        return None
    free = [c for c, kind in enumerate(roles) if kind not in {*DESIGN, "gene"} and c != named]
    measured = value_columns(body, headings, free, hints, count, notes)
    labels = [headings[column] for column in measured]
    scale = scale_in(labels[0]) if len(labels) == 1 else shared_scale(labels)
    if words(labels[0])[:2] in ("ct", "cq", "cp") and REPLICATE_COLUMN.fullmatch(words(labels[0])):
        scale = "ct"
    merged = [c for c, kind in enumerate(roles) if kind in ("time", "condition", "sample")]
    body = _unmerged(body, merged)

    kept = ~are_spike_ins(names.tolist())
    note_controls(list(dict.fromkeys(names[~kept])), notes)
    if cycles := scale in ("ct", "delta ct") or "cycles" in roles:
        kept &= ~wells.without_sample(body, headings, notes)
    require(kept.any(), f"{grid.source} holds only controls. Check the names of the samples.")
    body, (gene_codes, genes) = body.take(kept), pd.factorize(names[kept])
    lines, unused = _descriptions(body, headings, roles, [named, *measured], gene_codes)
    require(lines, f"{grid.source} is a long table with no column 'time' or 'sample'. Add one.")

    # A gene's second row with the same description belongs to a second sample.
    alike = codes_of(*lines.values())
    copy = pd.Series(alike).groupby(codes_of(alike, gene_codes)).cumcount().to_numpy()
    sample_codes = codes_of(copy, alike)
    firsts = np.unique(sample_codes, return_index=True)[1]
    check_size(grid.source, len(firsts) * len(measured) * len(genes))
    values = np.full((len(firsts), len(measured), len(genes)), np.nan)
    values[sample_codes, :, gene_codes] = _levels(body, headings, measured, scale, notes)
    _check_spelling(grid.source, np.asarray(genes), gene_codes, sample_codes)
    rows = np.repeat(firsts, len(measured))
    cells = [body.take(rows, [column]).column(0) for column in lines]
    about = text_frame([headings[column] for column in lines], cells, body.rows[rows])
    if len(measured) > 1:
        heading = "replicate " if REPLICATE_COLUMN.fullmatch(words(labels[0])) else "sample "
        about = about.assign(**{heading: labels * len(values)})

    reasons = "".join(f" Not used, as {why}: {listing(them, 20)}." for why, them in unused.items())
    notes.append(f"Read {grid.source} as a long table of {listing(labels)}.{reasons}")
    firsts = np.unique(gene_codes, return_index=True)[1]
    beside = (
        Column(heading, body.take(columns=[column]).take(firsts).column(0))
        for column, heading in enumerate(headings)
        if column not in (named, *lines, *measured) and may_head_names(heading)
    )
    return Table(
        values.reshape(-1, len(genes)),
        list(genes),
        next((about[h] for h in about if role(h) == "sample"), about.iloc[:, 0]).tolist(),
        Sheet(grid.source, about, in_order=not (copy.any() and (cycles or "sample" in roles))),
        scale,
        symbols=symbols_beside(Column(headings[named], list(genes)), beside),
        wells=len(measured) == 1,
        references=tuple(wells.marked_references(body, headings, np.asarray(genes)[gene_codes])),
    )


def _rows_of_genes(body: Grid, column: int) -> tuple[Grid, np.ndarray]:
    """The rows that name a gene, without empty wells, totals and the lines of a footer."""
    codes, names = pd.factorize(np.array(unmerge(body.column(column)), object))
    is_gene = np.array([bool(name) and role(name) != "summary" for name in names])[codes]
    rows = is_gene & ((body.kinds == NUMBER).any(1) | ((body.kinds >= GAP).sum(1) > 2))
    return body.take(rows), np.asarray(names)[codes[rows]]


def _unmerged(body: Grid, columns: list[int]) -> Grid:
    for column in columns:
        if (body.kinds[:, column] < GAP).any():
            body = replace(body, text=body.text.copy())
            body.text[:, column] = unmerge(body.column(column))
    return body


def _descriptions(
    body: Grid, headings: list[str], roles: list[str], used: list[int], genes: Codes
) -> tuple[dict[int, Codes], dict[str, list[str]]]:
    """The columns that describe samples, and the headings of the others under the reason."""
    lines, unused, samples = {}, defaultdict(list), np.zeros(len(genes), int)
    for column in sorted(range(len(roles)), key=lambda column: roles[column] not in DESIGN):
        heading, kind = headings[column], roles[column]
        if column in used or not heading or wells.rejects(heading):
            continue
        if kind not in DESIGN and not measure_of(heading).stem:
            unused["they are other measures"].append(heading)
            continue
        line = codes_of(body.column(column))
        if kind in DESIGN:
            of_samples = kind in ("time", "sample") or not line.max() or not follows(line, genes)
        else:
            may = kind in ("", "environment") or (
                kind != "vessel" and WORD in body.kinds[:, column]
            )
            of_samples = may and _goes_with_most_genes(line, samples, genes)
        if of_samples:
            lines[column], samples = line, codes_of(samples, line)
        else:
            unused["they describe genes or wells" if line.max() else "they do not vary"].append(
                heading
            )
    return lines, unused


def _goes_with_most_genes(line: Codes, samples: Codes, genes: Codes) -> bool:
    """Whether each value comes with most genes of some sample, unlike a flag on a few wells."""
    if not line.max() or follows(line, genes):
        return False
    parted = codes_of(samples, line)
    part, whole = (
        np.bincount(codes[np.unique(codes_of(codes, genes), return_index=True)[1]])[codes]
        for codes in (parted, samples)
    )
    share = pd.Series(part / whole).groupby(line)
    return bool(share.max().min() > 0.5 and np.mean(part / whole) > 0.75)


def _levels(
    body: Grid, headings: list[str], measured: list[int], scale: str | None, notes: list[str]
) -> Float[np.ndarray, "row column"]:
    cells = body.take(columns=measured)
    kinds = cells.kinds.copy()
    for row, column in np.argwhere(kinds == WORD) if scale == "ct" else ():
        if wells.NO_SIGNAL.fullmatch(str(cells.text[row, column])):
            kinds[row, column] = GAP
    omitted = wells.omitted(body, headings, notes)
    return np.where(omitted[:, None], np.nan, levels_of(replace(cells, kinds=kinds)))


def _check_spelling(source: str, genes: np.ndarray, gene_codes: Codes, sample_codes: Codes) -> None:
    """Names as alike as dl and Dl are two genes if most samples that have the one have both."""
    folded = codes_of(list(map(without_slips, genes)))
    for name in np.flatnonzero(np.bincount(folded) > 1):
        samples = sample_codes[folded[gene_codes] == name]
        if 2 * np.count_nonzero(np.bincount(samples) > 1) > len(set(samples.tolist())):
            continue
        raise InputError(
            f"{source}: are {listing(genes[folded == name])} one gene? Spell them alike, or apart."
        )


def _roles(headings: list[str], hints: Hints) -> list[str]:
    roles = ["time" if heading == hints.time else role(heading) for heading in headings]
    if "time" in roles:
        return roles
    return ["time" if words(h) in SHORT_TIMES else k for h, k in zip(headings, roles, strict=True)]


def _with_one_header(grid: Grid) -> Grid:
    """Fluidigm spreads each heading over rows, as Ct above Value."""
    depth = int(np.argmax((grid.kinds[:4] == NUMBER).any(1)))
    if depth < 2 or len(grid.columns) > 40:
        return grid
    headings = [
        " ".join(pair).strip() for pair in zip(*map(grid.row, (depth - 2, depth - 1)), strict=True)
    ]
    if "cycles" not in map(role, headings):
        return grid
    grid = grid.take(slice(depth - 1, None))
    return replace(grid, text=np.vstack([np.array(headings, object), grid.text[1:]]))
