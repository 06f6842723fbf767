"""Whether enough of the transient was sampled. Points at a steady state add nothing to a fit."""

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.data.expression import Expression
from grnjax.errors import listing

STEADY_BAND = 0.02
ADVISED_POINTS = 20


def transient_points(
    levels: Float[np.ndarray, "time gene"], noise: Float[np.ndarray, " gene"]
) -> Int[np.ndarray, " gene"]:
    """How many times pass before each gene stays within 2% of its last level, or within noise."""
    last = pd.DataFrame(levels).ffill().to_numpy()[-1]
    away = np.abs(levels - last) > np.maximum(STEADY_BAND * last, 4 * noise)
    return np.max(away * np.arange(1, len(levels) + 1)[:, None], axis=0)


def transient_table(data: Expression, noise: Float[np.ndarray, " gene"]) -> pd.DataFrame:
    """A row per series. A series is transient for as long as its slowest gene is."""
    rows = []
    for series, course in zip(data.series, data.trajectories(), strict=True):
        points = transient_points(course.levels, noise)
        count, total = int(points.max()), len(course.times)
        rows.append(
            {
                "series": series.name,
                "transient_points": count,
                "steady_points": total - count,
                "steady_from": course.times[count],
                "slowest_gene": data.genes[points.argmax()] if count else "",
            }
        )
    return pd.DataFrame(rows)


def sampling_warnings(table: pd.DataFrame, regulators: int) -> tuple[str, ...]:
    count, unknowns = table["transient_points"].sum(), 2 * (regulators + 1)
    wanted = max(ADVISED_POINTS, unknowns)
    if count >= wanted:
        return ()
    return (
        f"Only {count} time points lie in the transient, before the levels settle, and SPEM needs "
        f"{wanted} or more for the {unknowns} unknowns of each gene. Sample earlier and more "
        "densely, or add series that start from other levels.",
    )


def coarseness_warnings(data: Expression, noise: Float[np.ndarray, " gene"]) -> tuple[str, ...]:
    """A spline cannot give the slope of a gene that crosses half of its range in one step."""
    if data.slopes is not None:
        return ()
    steps = np.vstack([np.abs(np.diff(course.levels, axis=0)) for course in data.trajectories()])
    span = np.nanmax(data.levels, 0) - np.nanmin(data.levels, 0)
    fast = np.array(data.genes)[(steps > np.maximum(span / 2, 6 * noise)).any(0)]
    if not len(fast):
        return ()
    return (
        f"The times are too far apart to give the slopes of {listing(fast)}, which can cross half "
        "of their range in one step. Expect false edges. gj.STree needs no slopes.",
    )
