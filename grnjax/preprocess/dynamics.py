"""Whether the data change in time, and the data in a model's units."""

from dataclasses import replace

import numpy as np
from jaxtyping import Bool, Float

from grnjax.data.expression import Expression
from grnjax.errors import require
from grnjax.models.units import Units


def varies(levels: Float[np.ndarray, "sample gene"]) -> Bool[np.ndarray, " gene"]:
    """Whether each gene changes by more than rounding. Gaps are ignored."""
    high, low = np.fmax.reduce(levels), np.fmin.reduce(levels)
    return high - low > 1e-12 * np.fmax(abs(high), abs(low))


def intervals(data: Expression) -> Float[np.ndarray, " interval"]:
    """The times between neighbouring samplings, series after series."""
    return np.concatenate([[], *(np.diff(np.unique(series.times)) for series in data.series)])


def require_dynamics(data: Expression, who: str) -> None:
    require(
        len(intervals(data)),
        f"{who} needs a series with two or more distinct times. Check that the times were read as "
        "you meant (grnjax inspect).",
    )


def in_units(data: Expression, units: Units) -> Expression:
    """The data with a model's levels and times. Known slopes of logarithms are dropped."""
    slopes = None if data.slopes is None or units.log2 else data.slopes * units.time / units.scale
    return replace(
        data,
        levels=units.to_model(data.levels),
        slopes=slopes,
        series=tuple(replace(series, times=series.times / units.time) for series in data.series),
    )
