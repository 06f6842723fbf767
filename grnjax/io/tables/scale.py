"""What the values are: counts, levels, logarithms or qPCR cycles."""

from dataclasses import replace
from typing import get_args

import numpy as np
from jaxtyping import Float

from grnjax.data.aliases import StatedScale
from grnjax.data.expression import Expression, Scale
from grnjax.errors import listing, require
from grnjax.preprocess.size_factors.counts import (
    FEWEST_GENES,
    MANY_GENES,
    median_of_ratios,
    size_factors,
)

SCALES: tuple[str, ...] = get_args(StatedScale)
_TO_LOG2 = {"ln": 1 / np.log(2), "log10": np.log2(10), "ct": -1.0}
OTHERWISE = "If they are not, use --scale (in Python, scale=)."


def as_stored(scale: str) -> Scale:
    """The scale that `with_scale` gives values of one of the `SCALES`."""
    return "counts" if scale == "counts" else "linear" if scale == "linear" else "log"


def are_counts(values: np.ndarray, least: float = 30) -> bool:
    """Whole numbers, or mostly so, as the estimates of salmon and RSEM are."""
    values = _some(values)
    values = values[values != 0]
    if not len(values) or values.min() < 0 or values.max() < least:
        return False
    whole = np.mean(values == np.round(values))
    return bool(whole == 1 or (len(values) > 2000 and whole > 0.4 and values.max() > 500))


def _some(values: np.ndarray) -> np.ndarray:
    """Enough of the measured values to judge them all."""
    values = values.ravel("K")[:: values.size // 500_000 | 1]
    return values[~np.isnan(values)]


def judge_scale(levels: Float[np.ndarray, "sample gene"]) -> Scale:
    values = _some(levels)
    if not len(values):
        return "linear"
    if are_counts(values) and levels.shape[1] >= FEWEST_GENES:
        return "counts"
    if np.mean(values < 0) > 0.02 and values.min() < -0.1 * values.max():
        return "log" if np.abs(values).max() < 50 else "linear"
    if levels.shape[1] < MANY_GENES or not 3 < values.max() < 25:
        return "linear"
    # On a log scale the well expressed genes vary little beside their level.
    complete = np.nan_to_num(levels[:, :5000], nan=float(np.median(values)))
    means, spreads = complete.mean(0), complete.std(0)
    high = means >= np.quantile(means, 0.8)
    return "log" if np.median(spreads[high] - 0.25 * means[high]) < 0 else "linear"


def with_scale(data: Expression, given: str | None, notes: list[str]) -> Expression:
    """The data on their given or judged scale, with counts normalised."""
    scale = given or judge_scale(data.levels)
    if scale in _TO_LOG2:
        did = (
            "as qPCR cycles, and negated them" if scale == "ct" else f"as {scale}, and scaled them"
        )
        notes.append(f"Took the values {did} to give log2 levels.")
        return replace(data, levels=_TO_LOG2[scale] * data.levels, scale="log")
    if scale == "log" and not given:
        notes.append(f"The values look like logarithms, and were taken as log2. {OTHERWISE}")
    if scale == "linear" and not given and len(data.genes) >= MANY_GENES:
        sizes = np.exp(median_of_ratios(data.levels[:, :5000]))
        if sizes.max() > 1.5 * sizes.min():
            notes.append(
                f"The samples differ {sizes.max() / sizes.min():.2g}-fold in overall level. If "
                "that is library size, use --scale counts (in Python, scale='counts')."
            )
    if scale != "counts":
        return replace(data, scale=as_stored(scale))
    require(not (data.levels < 0).any(), "Counts cannot be negative. Choose another --scale.")
    empty = np.nansum(data.levels, axis=1) == 0
    sizes = size_factors(data)
    notes.append(
        f"Took the values as counts, and divided them by library sizes from {sizes.min():.2f} to "
        f"{sizes.max():.2f}. {OTHERWISE}"
    )
    if names := np.array(data.samples)[empty & ~np.isnan(data.levels).all(1)].tolist():
        notes.append(f"Marked samples without reads as missing: {listing(names)}.")
    levels = data.levels / np.where(empty, np.nan, sizes)[:, None]
    earlier = 1 if data.size_factors is None else data.size_factors
    return replace(data, levels=levels, scale=scale, size_factors=earlier * sizes)
