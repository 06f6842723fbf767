"""What each column of a long table holds: the genes, the levels, or a fact about the samples."""

import re
from itertools import compress

import numpy as np

from grnjax.errors import listing, require, unknown_name
from grnjax.io.formats.grid import NUMBER, Grid
from grnjax.io.tables.codes import codes_of, follows
from grnjax.io.tables.covariates import takes_few_values
from grnjax.io.tables.headings import DESIGN, NOT_DATA, ROW_NUMBERS, role, words
from grnjax.io.tables.layout import text_columns
from grnjax.io.tables.measures import (
    LEVELS,
    VALUES_OPTION,
    best_columns,
    measure_of,
    names_levels,
    one_measure,
)
from grnjax.io.tables.numbering import is_counter
from grnjax.io.tables.sample_names import find_times
from grnjax.io.tables.table import Hints
from grnjax.io.tables.wells import is_task, rejects

REPLICATE_COLUMN = re.compile(r"((bio)?rep(licate)?|r|c[tqp]|value) ?\d+")
_MOST_COLUMNS = 100
_SURE_UNITS = ("Ct", "CT", "Cq", "TPM", "tpm", "RQ")
_OF_GENES = re.compile(r"gene|mirna|rna|protein|assay|primer|amplicon|promoter|reporter|marker")


def gene_column(body: Grid, headings: list[str], roles: list[str]) -> int | None:
    """The column that is headed so or, beside levels alone, the text that varies in a sample."""
    is_text = text_columns(body.take(slice(0, 1000)))
    for column, heading in enumerate(headings):
        if roles[column] == "gene" and (is_text[column] or words(heading) != "target"):
            return column
    rest = [c for c, kind in enumerate(roles) if kind not in {*DESIGN, *NOT_DATA} and headings[c]]
    if len(rest) > _MOST_COLUMNS or not is_text[rest].any():
        return None
    top = body.take(slice(0, 1000))
    filled = [c for c in rest if not is_text[c] and NUMBER in top.kinds[:, c]]
    numeric = [headings[c] for c in filled if words(headings[c]) not in ROW_NUMBERS]
    units = list(filter(names_levels, headings))
    unknown = [h for h in numeric if measure_of(h).stem and not measure_of(h).unit]
    # Cp and DCT are genes too, so a short unit counts only among other measures.
    most = len(numeric) / 2 if any(len(unit) > 3 or unit in _SURE_UNITS for unit in units) else 0
    measured = bool(units) and len(unknown) <= most
    plain = [
        h
        for h in numeric
        if measure_of(h).stem or measure_of(h).summary not in ("statistic", "spread")
    ]
    if len(plain) != 1 and not measured:
        return None
    texts = [c for c in rest if is_text[c] and not (rejects(headings[c]) or is_task(headings[c]))]
    lines = {column: codes_of(body.column(column)) for column in texts}
    described = [body.column(c) for c, kind in enumerate(roles) if kind in DESIGN]
    samples = codes_of(*described) if described else np.zeros(len(body.rows), int)
    found = [
        c for c, line in lines.items() if line.max() + 1 < len(line) and not follows(line, samples)
    ]
    timed = [c for c in found if (named := find_times(top.column(c)[:300])) and named.sure]
    found = [column for column in found if column not in timed] or found
    found = [c for c in found if _OF_GENES.search(words(headings[c]))][:1] or found
    if len({codes_of(lines[column]).tobytes() for column in found}) == 1:  # identifier and symbol
        return found[0]
    require(
        len(found) < 2 or not units,
        f"{body.source} is a long table, but which of {listing(headings[c] for c in found)} holds "
        "the genes? Head that column 'gene'.",
    )
    return None


def value_columns(
    body: Grid, headings: list[str], free: list[int], hints: Hints, genes: int, notes: list[str]
) -> list[int]:
    """The column of levels, or several if each is a replicate or a time, among the `free` ones."""
    top = body.take(slice(0, 5000))
    has_numbers = (top.kinds == NUMBER).any(0) & ~text_columns(top)
    numeric = [column for column in free if has_numbers[column] and headings[column]]
    titles = [headings[column] for column in numeric]
    if hints.values in titles:
        return [numeric[titles.index(hints.values)]]
    best = best_columns(titles, genes)
    others = [
        column
        for column in numeric
        if measure_of(headings[column]).stem
        and role(headings[column]) not in NOT_DATA - {"summary"}
    ]
    chosen = one_measure([headings[column] for column in others], hints.values, genes, notes)
    others = list(compress(others, chosen))
    unnamed = not any(measure_of(heading).unit for heading in best)  # a plain mean, or none
    if unnamed and _are_samples([headings[column] for column in others]):
        return others
    if hints.values is not None:
        raise unknown_name(f"column of levels in {body.source}:", hints.values, titles)
    if unnamed:
        varied = [column for column in others if not _labels_rows(top.numbers[:, column])]
        best += [headings[column] for column in (varied if best else varied or others)]
    best = best or titles
    require(best, f"{body.source} is a long table with no column of levels. Add one.")
    require(
        len(best) == 1 and measure_of(best[0]).summary in (*LEVELS, "contrast"),
        f"{body.source} is a long table, but which of {listing(best)} holds the levels, if any? "
        f"Say so with {VALUES_OPTION}.",
    )
    if rivals := [h for h in titles if h not in best and best_columns([h], genes)]:
        notes.append(f"To read {listing(rivals)} in place of {best[0]}, use {VALUES_OPTION}.")
    return [numeric[titles.index(best[0])]]


def _labels_rows(numbers: np.ndarray) -> bool:
    """Whether the numbers are doses or row numbers rather than measurements."""
    return takes_few_values(numbers) or (len(set(numbers)) == len(numbers) and is_counter(numbers))


def _are_samples(headings: list[str]) -> bool:
    replicates = all(REPLICATE_COLUMN.fullmatch(words(heading)) for heading in headings)
    return len(headings) > 1 and (replicates or find_times(headings) is not None)
