"""What a file says that its values are, held against the values."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from grnjax.errors import InputError, require
from grnjax.io.tables.cycles import are_failed
from grnjax.io.tables.scale import OTHERWISE, SCALES, judge_scale
from grnjax.io.tables.table import Table

_CHOICES = (
    "Say what they are with --scale ct (Ct or ΔCt, which fall as expression rises), --scale log "
    "(log2; also ln or log10) or --scale linear (in Python, scale=)."
)


def stated_scale(tables: Sequence[Table], notes: list[str]) -> str | None:
    """One of `SCALES`, or None if the values alone show it. Where they cannot, it asks."""
    stated = {_of_table(table, notes) for table in tables}
    require(len(stated) == 1, "The files are on different scales. Put them on one.")
    return stated.pop()


def _of_table(table: Table, notes: list[str]) -> str | None:
    said = table.scale
    if said in (*SCALES, "delta ct"):
        return "ct" if said == "delta ct" else said
    require(said != "perhaps ct", f"{table.source} mentions qPCR cycles. {_CHOICES}")
    if said == "amounts" or table.single_cells or not isinstance(table.values, np.ndarray):
        return None
    values = table.values[:, :: table.values.shape[1] // 2000 + 1]
    cycles = _may_be_cycles(values)
    if said == "likely ct":
        if cycles or _lie_within(np.where(are_failed(values), np.nan, values), 5, 50):
            return "ct"
    elif said and _lie_within(values, -40, 40) and not _are_whole(values):
        if said.endswith(("ln", "log10")) or judge_scale(table.values) != "log":
            scale = said.removeprefix("likely ")
            base = "log2" if scale == "log" else scale
            notes.append(f"Took the values as {base}, as {table.source} suggests. {OTHERWISE}")
            return scale
        return None
    if (cycles or _may_be_logarithms(values)) and judge_scale(table.values) == "linear":
        low, high = np.nanquantile(np.where(are_failed(values), np.nan, values), [0.01, 0.99])
        raise InputError(
            f"{table.source}: the values lie between {low:.3g} and {high:.3g} and change little, "
            f"as qPCR cycles and logarithms do. {_CHOICES}"
        )
    return None


def _lie_within(values: np.ndarray, low: float, high: float) -> bool:
    """All but a few, which may be an annotation's or a slip."""
    measured = values[~np.isnan(values)]
    return bool(len(measured) and np.mean((low <= measured) & (measured <= high)) > 0.97)


def _are_whole(values: np.ndarray) -> bool:
    return not np.nan_to_num(values % 1).any()


def _spreads(values: Float[np.ndarray, "sample gene"]) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the standard deviation of each gene that varies and is mostly above zero."""
    values = values[:, np.fmax.reduce(values) > np.fmin.reduce(values)]
    means, deviations = np.nanmean(values, 0), np.nanstd(values, 0)
    return means[means > 0], deviations[means > 0]


def _evidence_of_linear(means: np.ndarray, deviations: np.ndarray) -> float:
    """The log odds that genes vary in proportion to their level, rather than all alike."""
    alike, in_proportion = (np.log(one).var() + 0.01 for one in (deviations, deviations / means))
    return len(means) / 2 * np.log(alike / in_proportion)


def _may_be_cycles(values: Float[np.ndarray, "sample gene"]) -> bool:
    failed = are_failed(values)
    values = np.where(failed, np.nan, values) if len(np.unique(values[failed])) < 3 else values
    if values.size < 8 or not _lie_within(values, 5, 50) or _are_whole(values):
        return False
    means, deviations = _spreads(values)
    if len(means) < 2 or not 15 < np.median(means) < 38:
        return False
    return bool(np.median(deviations / means) < 0.13 and _evidence_of_linear(means, deviations) < 6)


def _may_be_logarithms(values: Float[np.ndarray, "sample gene"]) -> bool:
    if values.size < 16 or not _lie_within(values, -8, 20) or _are_whole(values):
        return False
    means, deviations = _spreads(values)
    high = means >= np.median(means) if len(means) > 2 else []
    if not any(high) or np.median(means[high]) < 4:
        return False
    change, linear = np.median((deviations / means)[high]), _evidence_of_linear(means, deviations)
    return bool(linear < (5 if change < 0.1 else 2 if change < 0.15 else -3) and change < 0.25)
