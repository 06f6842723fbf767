"""Everything that may explain a target: regulators, and the causes that compete with them.

A *cause* is a regulator or a stimulus. It comes in several *kinds*, each a column of values, and a
target holds at most one kind of each cause.
"""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from grnjax.methods.bayes.levels import Levels
from grnjax.methods.bayes.points import Points
from grnjax.methods.problem import Problem

LAGS = (0.0, 1.1, 2.8)
"""The mean delay from a regulator's mRNA to its protein, in steps."""
CENTRES = (None, -1.0, 0.0, 1.0)
"""Where a saturating response is steepest, in standard deviations. `None` is linear."""
KINDS = 20
REGULATOR, HIDDEN_STIMULUS, KNOWN_STIMULUS = FAMILIES = range(3)
STEP_HEIGHT = 3.0
LATE = 0.0
STEEP = 1.0


@dataclass(frozen=True, eq=False)
class Columns:
    """The regulators come first among the causes.

    Attributes:
        values: each column's mean over the interval that ends at each point.
        index: the column of each kind of each cause.
        kinds: which kinds each family has.
        slope: each column's mean change per standard deviation of its regulator.
    """

    values: Float[np.ndarray, "column point"]
    index: Int[np.ndarray, "cause kind"]
    family: Int[np.ndarray, " cause"]
    kinds: Float[np.ndarray, "family kind"]
    slope: Float[np.ndarray, " column"]


def build_columns(problem: Problem, points: Points, levels: Levels) -> Columns:
    regulators, slope = _regulators(points, levels.smooth[:, problem.regulators])
    families = [regulators, _hidden_stimuli(points), _known_stimuli(problem, points)]
    index, start = [], 0
    for causes, kinds, _ in (family.shape for family in families):
        place = np.arange(causes)[:, None] * kinds + np.minimum(np.arange(KINDS), kinds - 1)
        index.append(start + place)
        start += causes * kinds
    family = np.repeat(FAMILIES, [len(family) for family in families])
    padding = -len(family) % (8 if len(family) < 512 else 64)
    return Columns(
        np.concatenate([f.reshape(-1, len(points)) for f in families], dtype=np.float32),
        np.pad(np.concatenate(index), ((0, padding), (0, 0))),
        np.pad(family, (0, padding), constant_values=-1),
        np.array([np.arange(KINDS) < family.shape[1] for family in families], float),
        np.pad(slope.ravel(), (0, start - slope.size)),
    )


def _regulators(
    points: Points, levels: Float[np.ndarray, "point regulator"]
) -> tuple[Float[np.ndarray, "regulator kind point"], Float[np.ndarray, "regulator kind"]]:
    columns, slopes = [], []
    for lag in LAGS:
        protein = points.relaxation(1 / lag) @ (levels if LATE else _over_intervals(points, levels)) if lag else levels
        protein = (protein - protein.mean(0)) / (protein.std(0) + 1e-9)
        for centre in CENTRES:
            response = protein if centre is None else 1.5 * np.tanh(STEEP * (protein - centre))
            response = response - response.mean(0)
            columns.append(_over_intervals(points, response).T.astype(np.float32))
            slopes.append((response * protein).mean(0))
    return np.stack(columns, 1), np.stack(slopes, 1)


def _over_intervals(
    points: Points, values: Float[np.ndarray, "point column"]
) -> Float[np.ndarray, "point column"]:
    """The mean over each interval, leaning to its end as a decaying gene's memory does."""
    span = np.minimum(0.5 * points.intervals, 1e9)
    early = (1 / span - 1 / np.expm1(np.minimum(span, 50)))[:, None]
    return early * np.roll(values, 1, 0) + (1 - early) * values


def _hidden_stimuli(points: Points) -> Float[np.ndarray, "series kind point"]:
    """For each series, a step that starts with it and ends at one of the sampled times."""
    ends = np.unique(points.times)[1:]
    if not len(ends):
        return np.zeros((0, 1, len(points)))
    ends = ends[np.linspace(0, len(ends) - 1, min(len(ends), KINDS)).round().astype(int)]
    on = np.clip((ends[:, None] - points.times) / points.intervals + 1, 0, 1) * ~points.first
    series = np.unique(points.series[points.timed])
    return STEP_HEIGHT * on * (points.series == series[:, None, None])


def _known_stimuli(problem: Problem, points: Points) -> Float[np.ndarray, "stimulus kind point"]:
    """Each recorded stimulus, acting at once or through a hidden messenger."""
    if problem.data.stimuli is None:
        return np.zeros((0, 1, len(points)))
    doses = np.nan_to_num(points.mean(problem.data.stimuli))
    doses = STEP_HEIGHT * doses / np.maximum(np.abs(doses).max(0), 1e-300)
    delayed = [_over_intervals(points, points.relaxation(1 / lag) @ doses) for lag in LAGS[1:]]
    return np.stack([doses, *delayed]).transpose(2, 0, 1)
