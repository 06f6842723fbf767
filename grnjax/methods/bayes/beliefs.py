"""The prior on edges.

The odds of an edge are its cause's *popularity* times the *weight* of the pair's *class*. A class
gathers the pairs of which the same is known: whether the prior network lists them, and how far the
target moved when the regulator was perturbed. Both factors are learnt, so hubs emerge, and a prior
network counts only as far as the data agree with it.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Float, Int

from grnjax.methods.bayes.columns import HIDDEN_STIMULUS, KNOWN_STIMULUS, REGULATOR, Columns
from grnjax.methods.bayes.levels import Levels
from grnjax.methods.bayes.points import Points
from grnjax.methods.problem import Problem

DEGREE = 1.5
HUB_SHAPE = 0.3
STIMULUS_ODDS, STIMULUS_SHAPE = 0.05, 3.0
Z_EDGES = (1.5, 2.5, 3.5, 5.0, 8.0)
Z_WEIGHTS = (0.2, 0.5, 2.0, 8.0, 25.0, 50.0)
Z_SHAPE = 3.0
Z_LEAN = 0.9
BASE_SHAPE = 2.0
PRIOR_WEIGHT, PRIOR_SHAPE = 20.0, 0.7
FORBIDDEN, STIMULATED, DOSED, PLAIN = range(4)
RESPONSES = 1 + len(Z_WEIGHTS)
CLASSES = PLAIN + 2 * RESPONSES
CERTAIN = 100
"""`lean` is stored in hundredths."""


class Beliefs(NamedTuple):
    """Each `..._shape` is that of a gamma prior with the given mean."""

    classes: Int[Array, "target cause"]
    lean: Int[Array, "target cause"]
    pairs: Float[Array, "cause class"]
    popularity: Float[Array, " cause"]
    popularity_shape: Float[Array, " cause"]
    weight: Float[Array, " class"]
    weight_shape: Float[Array, " class"]
    most_odds: Float[Array, " class"]
    family: Int[Array, " cause"]
    kinds: Float[Array, "family kind"]


def build_beliefs(
    problem: Problem, points: Points, levels: Levels, columns: Columns, order: np.ndarray, *, prior: bool
) -> Beliefs:
    """`order` gives the target of each row, or -1 for padding."""
    regulators, family = len(problem.regulators), columns.family
    response, lean = _responses(problem, points, levels)
    classes = (PLAIN + response).astype(np.int8)
    if prior and problem.prior is not None:
        known = problem.prior.locate(problem.regulator_names, problem.target_names)
        classes[known["row"], known["column"]] += RESPONSES
        signed = known.loc[known["sign"] != 0]
        lean[signed["row"], signed["column"]] = 90 * signed["sign"]
    for row, name in enumerate(problem.regulator_names):
        if name in problem.regulator_signs:
            lean[row] = CERTAIN * problem.regulator_signs[name]
    classes *= problem.allowed(self_edges=False) & levels.varying[problem.regulators, None]

    others = np.select([family == HIDDEN_STIMULUS, family == KNOWN_STIMULUS], [STIMULATED, DOSED])
    table = np.tile(others.astype(np.int8), (len(order), 1))
    table[:, :regulators] = classes.T[order]
    table *= ((order >= 0) & levels.varying[problem.targets][order])[:, None]
    leans = np.zeros_like(table)
    leans[:, :regulators] = lean.T[order]

    by_response = np.r_[1, Z_WEIGHTS]
    shapes = np.r_[BASE_SHAPE, np.full(len(Z_WEIGHTS), Z_SHAPE)]
    return Beliefs(
        table,
        leans,
        np.stack([(table == number).sum(0, dtype=float) for number in range(CLASSES)], 1) * (np.arange(CLASSES) > 0),
        np.where(family == REGULATOR, min(DEGREE / regulators, 0.3), STIMULUS_ODDS),
        np.where(family == REGULATOR, HUB_SHAPE, STIMULUS_SHAPE),
        np.r_[1, 1, 4, by_response, PRIOR_WEIGHT * by_response],
        np.r_[1, 0.5, 1, shapes, np.full(RESPONSES, PRIOR_SHAPE)],
        np.r_[0, 10, 10, 1, np.full(RESPONSES - 1, 10), 1, np.full(RESPONSES - 1, 10)],
        np.maximum(family, 0),
        columns.kinds,
    )


def _responses(
    problem: Problem, points: Points, levels: Levels
) -> tuple[Int[np.ndarray, "regulator target"], Int[np.ndarray, "regulator target"]]:
    """How far each target moved in each regulator's strains (0: no strain), and which way."""
    data, shape = problem.data, (len(problem.regulators), len(problem.targets))
    response, lean = np.zeros(shape, np.int8), np.zeros(shape, np.int8)
    if data.perturbation is None:
        return response, lean
    steady = data.steady
    factors = data.perturbation[steady]
    values = np.where(factors == 1, levels.standard[steady], np.nan)[:, problem.targets]
    if len(steady) < 5:
        return response, lean
    gap = values - np.nanmedian(values, 0)
    z = np.nan_to_num(gap / (1.4826 * np.nanmedian(np.abs(gap), 0) + 1e-9))
    alone = (factors != 1).sum(1) == 1
    push = (np.clip(factors - 1, -1, 1) * alone[:, None])[:, problem.regulators]
    rows = np.flatnonzero(push.any(0))
    score = push[:, rows].T @ z / np.linalg.norm(push[:, rows], axis=0)[:, None]
    response[rows] = 1 + np.searchsorted(Z_EDGES, np.abs(score))
    lean[rows] = CERTAIN * Z_LEAN * np.tanh(score * np.abs(score) / 6)
    return response, lean
