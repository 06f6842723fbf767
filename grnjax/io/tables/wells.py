"""What a qPCR instrument's export says about each well, and about its reference genes."""

import re
from collections.abc import Callable

import numpy as np
from jaxtyping import Bool

from grnjax.errors import listing
from grnjax.io.formats.grid import Grid
from grnjax.io.tables.headings import role, words

Flags = Bool[np.ndarray, " row"]

_YES, _NO = r"true|yes|y|x|1|checked|omit(ted)?|exclude[d]?|wahr|vrai", r"false|no|n|0|falsch|faux"
_REJECTING = {  # a heading, and the cells under it that throw a row out
    r"omit(ted)?|exclud(e|ed)|outlier|discard(ed)?|failed|drop|remove": _YES,
    r"include[d]?|keep|use": _NO,
    r"amp status|(ct )?call|qc( status| flag)?": r"no amp|fail(ed)?",
}
_TASKS = ("task", "content", "type", "sample type", "well type", "target type", "detector type")
_NO_SAMPLE = re.compile(
    r"(ntc|nrt|nac|no ?-?rt|-rt|rt-|no template( control)?|h2o|water|blank|empty|std|standard"
    r"|(neg|pos)(ative|itive)? (ctrl|control))([ _-]?\d+)?",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"(endo(genous)?( control)?|ref(erence)?( unknown)?|housekeeping)", re.I)
_REFERENCE_LINE = re.compile(r"[#* ]*(?:endogenous controls?|reference genes?)\W+(\w.*)", re.I)
NO_SIGNAL = re.compile(r"undet\w*\.?|invalid|no amp\w*|neg(ative)?|fail(ed)?|> ?\d\d(\.0+)?", re.I)


def rejects(heading: str) -> Callable[[str], object] | None:
    """The test of a cell, if the column says which rows were thrown out."""
    found = (cells for title, cells in _REJECTING.items() if re.fullmatch(title, words(heading)))
    return next((re.compile(cells, re.IGNORECASE).fullmatch for cells in found), None)


def is_task(heading: str) -> bool:
    return words(heading) in _TASKS


def _where(cells: list[str], test: Callable[[str], object]) -> Flags:
    passed = set(filter(test, set(cells)))
    return np.array([cell in passed for cell in cells], bool)


def omitted(body: Grid, headings: list[str], notes: list[str]) -> Flags:
    """The rows that the user or the instrument threw out."""
    rows = np.zeros(len(body.rows), bool)
    for column, heading in enumerate(headings):
        if (test := rejects(heading)) and (found := _where(body.column(column), test)).any():
            notes.append(
                f"Made gaps of the rows that {heading!r} rejects: {listing(body.rows[found])}."
            )
            rows |= found
    return rows


def without_sample(body: Grid, headings: list[str], notes: list[str]) -> Flags:
    """The wells of water, of standards and of other controls of the reaction."""
    rows = np.zeros(len(body.rows), bool)
    for column, heading in enumerate(headings):
        if is_task(heading) or role(heading) == "sample" or words(heading) == "name":
            cells = body.column(column)
            rows |= _where(cells, _NO_SAMPLE.fullmatch if is_task(heading) else _is_control)
    if rows.any():
        notes.append(f"Left out wells that hold no sample, in rows {listing(body.rows[rows])}.")
    return rows


def _is_control(name: str) -> bool:
    return not name or bool(_NO_SAMPLE.fullmatch(name) or re.search(r"(?i)[ _](no ?|-)rt$", name))


def marked_references(body: Grid, headings: list[str], genes: np.ndarray) -> list[str]:
    """The genes of the wells whose task is to be the reference."""
    tasks = [body.column(column) for column, heading in enumerate(headings) if is_task(heading)]
    found = {gene: None for cells in tasks for gene in genes[_where(cells, _REFERENCE.fullmatch)]}
    return list(found) if len(found) < len(set(genes)) else []


def named_references(whole: Grid, genes: list[str]) -> list[str]:
    """The genes in a line such as "Endogenous Control = GAPDH", above or below the table."""
    rows = {*range(len(whole.rows))[:60], *range(len(whole.rows))[-12:]}
    lines = (" ".join(filter(None, whole.take([row]).row(0))) for row in sorted(rows))
    named = [found[1] for line in lines if (found := _REFERENCE_LINE.fullmatch(line))]
    return [gene for gene in genes if gene in (*named, *re.split(r"[ ,;]+", " ".join(named)))]
