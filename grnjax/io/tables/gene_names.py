"""Gene names that are missing, repeated, or spoilt by Excel."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.errors import listing, require
from grnjax.io.tables.scale import are_counts

_FAMILIES = {"mar": "MARCH", "sep": "SEPT", "oct": "OCT", "dec": "DEC"}
_MONTHS = {"03": "mar", "09": "sep", "10": "oct", "12": "dec"}
_DATES = re.compile(
    r"(?P<day>\d\d?)-(?P<month>[A-Za-z]{3})(-\d{2,4})?"
    r"|(?P<month2>Mar|Sep|Oct|Dec)-(?P<day2>\d\d)"
    r"|20\d\d-(?P<month3>\d\d)-(?P<day3>\d\d)( 00:00:00)?"
)


def distinct_genes(
    levels: Float[np.ndarray, "sample row"], names: list[str], notes: list[str]
) -> tuple[Float[np.ndarray, "sample gene"], list[str]]:
    """One column for each name: repeats are added if they are counts, and else averaged."""
    names = undo_dates(names, notes)
    if unnamed := names.count(""):
        require(unnamed < len(names), "The table has no gene names. Fill them in.")
        notes.append(f"Left out {unnamed:,} rows without a gene name.")
        levels, names = levels[:, [bool(name) for name in names]], list(filter(None, names))
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if not repeated:
        return levels, names
    groups, counts = (
        pd.DataFrame(levels.T).groupby(np.array(names, object), sort=False),
        are_counts(levels),
    )
    merged = groups.sum(min_count=1) if counts else groups.mean()
    notes.append(
        f"{'Added up' if counts else 'Averaged'} repeated gene names, so that {len(names):,} "
        f"became {len(merged):,} genes: {listing(repeated)}."
    )
    return np.array(merged).T, list(dict.fromkeys(names))


def undo_dates(names: list[str], notes: list[str]) -> list[str]:
    """The names, with the genes restored that Excel had made dates."""
    names, restored, unclear = list(names), [], Counter()
    for place, name in enumerate(names):
        if not (date := _DATES.fullmatch(name)):
            continue
        day = int(date["day"] or date["day2"] or date["day3"])
        month = (date["month"] or date["month2"] or _MONTHS.get(date["month3"], "")).lower()
        gene = f"{_FAMILIES.get(month)}{day}"
        # Both MARC1 and MARCH1 become 1-Mar, and two genes must not be merged.
        if month in _FAMILIES and not (month == "mar" and day < 3) and gene not in names:
            names[place] = gene
            restored.append(f"{name} to {gene}")
        else:
            unclear[name] += 1
            names[place] = name if unclear[name] == 1 else f"{name} ({unclear[name]})"
    if restored:
        notes.append(f"Changed gene names back that Excel had made dates: {listing(restored)}.")
    if unclear:
        notes.append(
            f"Excel made dates of gene names that only you can restore: {listing(unclear)}."
        )
    return names
