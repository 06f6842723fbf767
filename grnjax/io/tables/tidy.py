"""Long tables, in which a gene has many rows."""

import re

import numpy as np
import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import NUMBER, Grid, check_size
from grnjax.io.tables.header import unmerge
from grnjax.io.tables.headings import DESIGN, NOT_DATA, SHORT_TIMES, role, words
from grnjax.io.tables.layout import levels_of, text_columns
from grnjax.io.tables.name_columns import Column, may_head_names, symbols_beside
from grnjax.io.tables.sample_names import find_times
from grnjax.io.tables.table import Hints, Sheet, Table, text_frame

_REPLICATE = re.compile(r"((bio)?rep(licate)?|r|c[tq]|value) ?\d+")


def read_long(grid: Grid, hints: Hints, notes: list[str]) -> Table | None:
    """The table, if it has a column of genes beside columns that describe samples."""
    headings = grid.row(0)
    roles = [_role(heading, hints) for heading in headings]
    described = [column for column, kind in enumerate(roles) if kind in DESIGN]
    body = grid.take(slice(1, None))
    named = _gene_columns(body, headings, roles) if described or "value" in roles else []
    if not named:
        return None
    names = np.array(unmerge(body.column(named[0])), object)
    rows = (body.kinds == NUMBER).any(1) & [role(name) != "summary" for name in names]
    body, (gene_codes, genes) = body.take(rows), pd.factorize(names[rows])
    timed = any(role(heading) in ("time", "sample") for heading in headings)
    if not len(genes) or not (timed or 2 * len(genes) <= len(gene_codes)):
        return None
    is_text = text_columns(body)
    measured = _value_columns(headings, roles, is_text, named)
    others = [
        column
        for column, kind in enumerate(roles)
        if kind in ("", "environment") and headings[column] and column not in (*named, *measured)
    ]
    require(
        len(measured) == 1 or _are_samples([headings[column] for column in measured]),
        f"{grid.source} is a long table, but which of {listing(headings[c] for c in measured)} "
        "holds the levels? Name that column 'value'.",
    )

    lines = {column: body.column(column) for column in described}
    lines |= {
        c: unmerge(lines[c]) for c in described if roles[c] in ("time", "condition", "sample")
    }
    for column in others:  # what differs between genes describes them, not the samples
        line = body.column(column)
        groups = pd.Series(line).groupby(gene_codes).nunique()
        if groups.min() > 1 and len(set(line)) == groups.max():
            lines[column] = line
    require(lines, f"{grid.source} is a long table with no column 'time' or 'sample'. Add one.")
    about = text_frame([headings[column] for column in lines], list(lines.values()), body.rows)
    # A gene's second row with the same description belongs to a second sample.
    alike = about.groupby(list(about), sort=False).ngroup().to_numpy()
    copy = pd.Series(alike).groupby([alike, gene_codes]).cumcount().to_numpy()
    sample_codes = pd.factorize(copy * len(alike) + alike)[0]
    about = about.iloc[np.unique(sample_codes, return_index=True)[1]]
    check_size(grid.source, len(about) * len(measured) * len(genes))
    values = np.full((len(about), len(measured), len(genes)), np.nan)
    values[sample_codes, :, gene_codes] = levels_of(body.take(columns=measured))
    _check_spelling(grid.source, np.asarray(genes), gene_codes, sample_codes)
    if len(measured) > 1:
        about = about.iloc[np.repeat(np.arange(len(about)), len(measured))]
        labels = [headings[column] for column in measured]
        heading = "replicate " if _REPLICATE.fullmatch(words(labels[0])) else "sample "
        about = about.assign(**{heading: labels * len(values)})

    unused = [h for c, h in enumerate(headings) if h and c not in (named[0], *lines, *measured)]
    notes.append(
        f"Read {grid.source} as a long table of {listing(headings[c] for c in measured)}"
        + (f", without {listing(unused)}." if unused else ".")
    )
    names = next((about[h] for h in about if role(h) == "sample"), about.iloc[:, 0]).tolist()
    sheet = Sheet(grid.source, about, in_order=True)
    scale = "ct" if re.match(r"c[tq] ?\d", words(headings[measured[0]])) else None
    scale = "ct" if roles[measured[0]] == "cycles" else scale
    firsts = np.flatnonzero(~pd.Index(gene_codes).duplicated())
    beside = (
        Column(heading, body.take(columns=[column]).take(firsts).column(0))
        for column, heading in enumerate(headings)
        if heading in unused and may_head_names(heading)
    )
    symbols = symbols_beside(Column(headings[named[0]], list(genes)), beside)
    return Table(values.reshape(-1, len(genes)), list(genes), names, sheet, scale, symbols=symbols)


def _check_spelling(
    source: str, genes: np.ndarray, gene_codes: np.ndarray, sample_codes: np.ndarray
) -> None:
    """Names that differ only in case are two genes, such as dl and Dl, if a sample has both."""
    folded, distinct = pd.factorize(np.array([gene.casefold() for gene in genes], object))
    if len(distinct) == len(genes):
        return
    uses = pd.DataFrame({"name": folded[gene_codes], "sample": sample_codes})
    twins = np.flatnonzero(np.bincount(folded) > 1)
    for name in np.setdiff1d(twins, uses["name"][uses.duplicated()]):
        raise InputError(
            f"{source}: are {listing(genes[folded == name])} one gene? Spell them alike, or apart."
        )


def _role(heading: str, hints: Hints) -> str:
    return "time" if heading == hints.time or words(heading) in SHORT_TIMES else role(heading)


def _gene_columns(body: Grid, headings: list[str], roles: list[str]) -> list[int]:
    """Those headed as genes or, beside a single column of levels, the one other column of text."""
    is_text = text_columns(body.take(slice(0, 1000)))
    named = [
        column
        for column, heading in enumerate(headings)
        if roles[column] == "gene" and (is_text[column] or words(heading) != "target")
    ]
    rest = [c for c, kind in enumerate(roles) if kind not in {*DESIGN, *NOT_DATA} and headings[c]]
    if named or sorted(is_text[rest]) != [False, True]:
        return named
    return [c for c in rest if is_text[c] and len(set(body.column(c))) < len(body.rows)]


def _value_columns(
    headings: list[str], roles: list[str], is_text: np.ndarray, named: list[int]
) -> list[int]:
    numeric = [c for c in range(len(roles)) if not is_text[c] and c not in named and headings[c]]
    plain = [column for column in numeric if roles[column] not in {*DESIGN, *NOT_DATA}]
    for wanted in (
        lambda column: words(headings[column]) == "value",
        lambda column: words(headings[column]) in ("ct", "cq") and len(plain) < 9,
        lambda column: roles[column] in ("value", "cycles"),
        lambda column: column in plain,
        lambda column: words(headings[column]) in ("mean", "average"),
    ):
        if chosen := list(filter(wanted, numeric)):
            return chosen
    return []


def _are_samples(headings: list[str]) -> bool:
    replicates = all(_REPLICATE.fullmatch(words(heading)) for heading in headings)
    return bool(headings) and (replicates or find_times(headings) is not None)
