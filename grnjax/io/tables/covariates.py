"""Numbers that stand among the genes but describe the samples, such as IPTG or OD600."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from grnjax.errors import listing
from grnjax.io.tables.headings import ROW_NUMBERS, SURROUNDINGS, TIMES, role, words
from grnjax.io.tables.numbering import is_counter
from grnjax.io.tables.table import Sheet, Table

_EDGE = 100  # in a large table, such columns stand before or after the genes
_MOST_UNNAMED = 5
_CONCENTRATION = re.compile(
    r".+[ _.(\[](?:[mnuµμ]M|[mnuµμ]?g[ _./]?(?:per[ _.])?m?[lL]"
    r"|U[_./]m[lL]|%|pct|percent|ppm|Gy)[)\]]?"
)
_OF_THE_CULTURE = re.compile(
    r"blank|background|media|cell (count|number)|cfu|biomass|humidity|volume|dilution|co2"
    r"|(.+ )?temp(erature)? ?(\d{3}|c)?|t \d{3}|a(bs)? ?(59|6\d)\d",
    re.I,
)


def set_apart(
    table: Table, listed: Collection[str], sheet: Sheet | None, notes: list[str]
) -> Table:
    """Move such columns to the table's own sheet, or leave them out. A `listed` name is a gene.

    A column is known by its heading, or by taking a few values in a pattern while the genes do not.
    """
    if not isinstance(table.values, np.ndarray) or table.single_cells:
        return table
    count, timed = len(table.genes), table.sheet.headed(*TIMES)
    times = table.sheet.lines[timed[0]] if timed else []
    columns = [c for c in range(count) if min(c, count - 1 - c) < _EDGE]
    roles = {c: role(table.genes[c]) for c in columns if table.genes[c] not in listed}
    dosed = [c for c in roles if not roles[c] and _CONCENTRATION.fullmatch(table.genes[c])]
    roles |= dict.fromkeys(dosed if 2 * len(dosed) < len(roles) else (), "environment")
    if table.sheet.axis == "row":
        roles |= {c: "environment" for c in roles if _is_no_gene(table, c) and not roles[c]}
    named = [c for c, kind in roles.items() if kind in {"stimulus", *SURROUNDINGS}]
    others = [column for column in columns if column not in named]
    coarse = [column for column in others if takes_few_values(table.values[:, column])]
    if len(coarse) > _MOST_UNNAMED or 2 * len(coarse) >= len(others):
        coarse = []
    whole = not np.nan_to_num(table.values[:, np.setdiff1d(others, coarse).astype(int)] % 1).any()
    unnamed = [c for c in coarse if c in roles and _is_set(table.values[:, c], times, whole)]
    if table.sheet.axis == "row" and not whole:
        roles |= {c: "stimulus" for c in coarse if c in roles and set(table.values[:, c]) == {0, 1}}
        unnamed = [c for c in coarse if c in unnamed or roles.get(c) == "stimulus"]
    if sheet is not None and table.sheet.axis == "column":  # rows under sample names are genes
        unnamed = [c for c in unnamed if f"stimulus ({table.genes[c]})" in sheet.lines]
    if not others or not (named or unnamed):
        return table

    lines, stimuli, unused = {}, [], []
    for column in sorted(named + unnamed):
        name, values, kind = table.genes[column], table.values[:, column], roles[column]
        cells = ["" if np.isnan(value) else f"{value:.15g}" for value in values]
        was_set = kind == "stimulus" or (takes_few_values(values) and _is_set(values, times, False))
        if sheet is not None or not was_set:
            unused.append(name)
            lines |= {name: cells} if was_set else {}
        elif kind == "vessel":
            lines[f"{'batch' if 'plate' in name.lower() else 'subject'} ({name})"] = cells
        elif not kind and is_counter(values, first=(1,)):  # it numbers groups, and is no dose
            lines[f"condition ({name})"] = [f"{name} {cell}" for cell in cells]
        else:
            lines[f"stimulus_{name}"] = cells
            stimuli.append(name)
    labels = [table.genes[c] for c in named + unnamed if table.genes[c] not in stimuli + unused]
    remedy = "If one is a gene, list it with --genes or --regulators (in Python, genes= or keep=)."
    for names, fate in (
        (stimuli, "Took as doses of a stimulus, not as genes"),
        (labels, "Took as labels of the samples, not as genes"),
        (unused, "Left out what describes the samples"),
    ):
        if names:
            notes.append(f"{fate}: {listing(names)}. {remedy}")
    kept = np.delete(np.arange(count), named + unnamed)
    return replace(
        table,
        values=table.values[:, kept],
        genes=[table.genes[column] for column in kept],
        sheet=table.sheet.holding(table.sheet.about.assign(**lines)),
    )


def _is_no_gene(table: Table, column: int) -> bool:
    """A measurement of the culture, or a count of rows or replicates among fractions."""
    name, values = table.genes[column], table.values[:, column]
    if _OF_THE_CULTURE.fullmatch(words(name)) or re.fullmatch(r"T ?[(\[].?C[)\]]", name):
        return True
    numbers_rows = np.array_equal(values, np.arange(len(values)) + 1)
    return name == "n" or (numbers_rows and words(name) in ROW_NUMBERS)


def takes_few_values(values: Float[np.ndarray, " sample"], each: int = 3) -> bool:
    """Whether the values are clearly different ones, with `each` samples apiece on average."""
    distinct, counts = np.unique(values, return_counts=True)
    if not np.isfinite(distinct).all():
        return False
    apart = np.ptp(distinct) > 0.03 * np.abs(distinct).max()  # a thermostat wobbles
    return bool(apart and counts.min() > 1 and each * len(distinct) <= len(values))


def _is_set(values: Float[np.ndarray, " sample"], times: list[str], among_counts: bool) -> bool:
    """Whether the values change in a few steps, or all occur at every time.

    A rare transcript's counts may step by chance, so among counts they must be balanced too.
    """
    counts = np.unique(values, return_counts=True)[1]
    balanced = counts.min() == counts.max()
    steps = 2.5 * (1 + np.count_nonzero(np.diff(values))) <= len(values)
    pairs = set(zip(times, values, strict=False))
    crossed = bool(times) and len(pairs) == len(set(times)) * len(counts)
    return bool((balanced and crossed) or (steps and (balanced or not among_counts)))
