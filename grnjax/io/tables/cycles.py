"""qPCR cycles: wells that gave no signal, and reference genes."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.data.expression import Expression
from grnjax.errors import listing, require
from grnjax.io.tables.codes import Codes, codes_of
from grnjax.io.tables.table import Table

REFERENCE_OPTION = "--reference GENE (in Python, reference=)"
LAST_CYCLES = (40, 45, 50)
_FAR = 5  # cycles, which replicate wells do not differ by
_HOUSEKEEPING = re.compile(
    r"gapdh|actb|(beta|b|β)?.?actin|act[1278]|b2m|hprt1?|tbp|rplp0|36b4|rpl13a|rpl32|rp49|ppia|ubc"
    r"|gusb|ywhaz|(rn)?1[68]s.*|u6|ubq10|pp2a|ef1.?a|taf10|alg9",
    re.IGNORECASE,
)


def are_failed(values: Float[np.ndarray, "sample gene"]) -> Bool[np.ndarray, "sample gene"]:
    """Instruments write 999, 99, 0 or -1 for a well without a signal."""
    return (values > 60) | (values == 0) | (values == -1)


def without_failed_wells(table: Table, notes: list[str]) -> Table:
    values = np.asarray(table.values[:], float)
    # Differences of cycles may well be 0 or negative.
    raw = table.scale != "delta ct" and np.nanmedian(np.abs(values)) > 12
    failed = are_failed(values) if raw else np.abs(values) > 900
    require(
        failed.mean() < 0.9 and np.nanmedian(np.where(values > 900, 0, values)) <= 60,
        f"The values of {table.source} are too large for qPCR cycles. Choose another --scale.",
    )
    if not failed.any():
        return table
    codes = listing(f"{code:g}" for code in np.unique(values[failed]))
    notes.append(f"Made gaps of {failed.sum():,} failed wells, whose cycle is given as {codes}.")
    return replace(table, values=np.where(failed, np.nan, values))


def without_dropouts(data: Expression, notes: list[str]) -> Expression:
    """The run's last cycle stands for no signal. It is a gap where the gene is plainly there."""
    last = np.fmax.reduce(data.levels, None)
    dropped = np.zeros(data.levels.shape, bool)
    for series in data.series if last in LAST_CYCLES else ():
        ranks = np.unique(series.times, return_inverse=True)[1]
        present = data.levels[series.samples] < last - _FAR
        for row, rank in zip(series.samples, ranks, strict=True):
            before, same, after = (present[ranks == rank + step].any(0) for step in (-1, 0, 1))
            alone = np.sum(ranks == rank) == 1
            dropped[row] |= (data.levels[row] == last) & (before & after if alone else same)
    if not dropped.any():
        return data
    notes.append(
        f"Made gaps of {dropped.sum():,} wells at cycle {last:g} whose replicates or neighbours "
        "gave a clear signal."
    )
    return replace(data, levels=np.where(dropped, np.nan, data.levels))


def relative_to(
    data: Expression, references: Sequence[str], wells: bool, notes: list[str]
) -> Expression:
    """Cycles less the mean of the reference genes' cycles in the same sample.

    `wells` of one name are measurements of one sample, which pair with no reference well.
    """
    if not references:
        usual = [gene for gene in data.genes if _HOUSEKEEPING.fullmatch(gene)]
        hint = f" The table has {listing(usual)}." if usual else ""
        notes.append(f"To normalise to a reference gene, use {REFERENCE_OPTION}.{hint}")
        return data
    cycles = data.levels[:, data.index(references)]
    require(len(data.genes) > len(references), "Every gene is a reference. Name fewer.")
    if wells:
        cycles = np.asarray(pd.DataFrame(cycles).groupby(_samples_of_wells(data)).transform("mean"))
    # Centred, so that a sample which lacks one of several references is not shifted.
    masked = np.ma.masked_invalid(cycles)
    shifts = np.ma.filled((masked - masked.mean(0)).mean(1) + masked.mean(0).mean(), np.nan)
    notes.append(
        f"Subtracted the cycles of {listing(references)} in each sample, and left the reference "
        "out. To keep the plain cycles, use --reference none."
    )
    others = data.select(gene for gene in data.genes if gene not in references)
    return replace(others, levels=others.levels - shifts[:, None])


def _samples_of_wells(data: Expression) -> Codes:
    """A number that wells share if they have one name, replicate, series and time."""
    places = [""] * len(data.samples)
    for series in (*data.series, *data.snapshots):
        for row, time in zip(series.samples, series.times, strict=True):
            places[row] += f"{series.name} {time}"
    names = [re.sub(r" \(\d+\)$", "", name) for name in data.samples]
    return codes_of(names, places, list(data.replicates) or places)
