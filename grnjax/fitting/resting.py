"""A start that the series share and leave in different directions, which is thus a steady state.

Errors that are small beside the series' moves are amplified by feedback. A model that is not held
to this state may settle far from it, and then perturbs a cell that nobody has seen.
"""

from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from grnjax.fitting.courses import Courses, Inputs, mean_where
from grnjax.models.conditions import Conditions

_FEWEST_SERIES = 4
# The variance between the starts, as a share of that between the series later on.
_MOST_SCATTER = 0.6
# A start's variance, in mean squared moves, that is no noise; and the share of such genes.
_APART, _MOST_APART = 4, 0.05
# The share of the moves that all series have in common: over all genes, and for one that rests.
_MOST_COMMON, _MOST_COMMON_IN_GENE = 0.35, 0.65
# A gene that does not rest still regulates from its start, so its level is there, without weight.
_WEIGHTLESS = 1e-9


def with_rest(courses: Courses) -> Courses:
    """With the unperturbed series' start as the last steady state, if the data show it at rest."""
    factors, doses = courses.conditions
    lanes = np.ones(courses.times.shape[1], bool)
    if factors is not None:
        lanes = (courses.by_series(factors) == 1).all((0, 2))
    counts = courses.by_series(courses.counts)[:, lanes]
    # A stimulus that acts on every start leaves open under which dose the cell had rested.
    undosed = doses is None or (courses.by_series(doses)[0, lanes] == 0).any(0).all()
    if not undosed or counts[0].any(1).sum() < _FEWEST_SERIES:
        return courses
    levels = courses.by_series(courses.levels)[:, lanes]
    resting = _resting(courses.linked(levels), counts > 0)
    if not resting.any():
        return courses
    total = counts[0].sum(0)
    rest = np.where(
        total > 0, (levels[0] * counts[0]).sum(0) / np.maximum(total, 1), courses.mean()
    )

    def extended(rows: Any, last: np.ndarray | float) -> Any:
        return None if rows is None else np.vstack([rows, np.broadcast_to(last, rows.shape[1:])])

    inputs = courses.inputs
    return courses._replace(
        levels=extended(courses.levels, rest),
        counts=extended(courses.counts, np.where(resting, 1, _WEIGHTLESS)),
        conditions=Conditions(extended(factors, 1), extended(doses, 0)),
        inputs=inputs and Inputs(inputs.genes, extended(inputs.levels, rest)),
        parted=np.True_,
        rests=np.True_,
    )


def released(courses: Courses) -> Courses:
    """Without the resting state, but in the same shapes, so that no code is compiled again."""
    counts = courses.counts.copy()
    counts[-1] = 0
    return courses._replace(counts=counts, rests=np.False_)


def _resting(
    levels: Float[np.ndarray, "point series gene"], known: Bool[np.ndarray, "point series gene"]
) -> Bool[np.ndarray, " gene"]:
    """The genes that begin at rest. A drift of the cell's own would show in every series."""
    known = known & known[0]
    count = known.sum(1)

    def over_series(values: np.ndarray) -> Float[np.ndarray, "point gene"]:
        return mean_where(values.swapaxes(0, 1), known.swapaxes(0, 1))

    def later(values: Float[np.ndarray, "point gene"]) -> Float[np.ndarray, " gene"]:
        return mean_where(values[1:], count[1:] >= _FEWEST_SERIES)

    def variance(values: np.ndarray) -> Float[np.ndarray, "point gene"]:
        return over_series((values - over_series(values)[:, None]) ** 2)

    spread, moves = variance(levels), levels - levels[0]
    differing = later(variance(moves) * count / np.maximum(count - 1, 1))
    moved = later(over_series(moves**2))
    judged = later(spread) > 0
    if not judged.any():
        return judged
    common = 1 - differing / np.where(moved > 0, moved, np.inf)
    # What sets a series apart from the start, as a morphogen does, lasts and so dwarfs its moves.
    apart = spread[0] > _APART * moved
    shared = np.median(spread[0, judged] / later(spread)[judged]) < _MOST_SCATTER
    shared &= apart[judged].mean() < _MOST_APART
    return (
        shared & (common[judged].mean() < _MOST_COMMON) & judged & (common < _MOST_COMMON_IN_GENE)
    )
