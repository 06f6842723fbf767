"""The prior on edges.

The odds of an edge are its cause's *popularity* times the *weight* of the pair's *class*. A class
gathers the pairs of which the same is known: whether the prior network lists them, and how far the
target moved when the regulator was perturbed. Both factors are learnt, so hubs emerge, and a prior
network counts only as far as the data agree with it.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.bayes.columns import REGULATOR, Columns
from grnjax.methods.bayes.levels import Levels
from grnjax.methods.problem import Problem

DEGREE = 1.5
"""The number of regulators that a gene is expected to have."""
STIMULUS_ODDS, STIMULUS_SHAPE, STIMULUS_CLASS = 0.05, 3.0, 0.5
Z_EDGES = (1.5, 2.5, 3.5, 5.0, 8.0)
Z_ODDS = 0.7
Z_LOW = 0.2
Z_POWERS = (0, 0.15, 0.4, 0.7, 0.9, 1.0)
Z_SHAPE, Z_LEAN, Z_MOST = 3.0, 0.9, 10.0
BASE_SHAPE, MOST = 2.0, 1.0
PRIOR_WEIGHT, PRIOR_SHAPE = 20.0, 0.7
PRIOR_LEAN = 0.9
FORBIDDEN, PLAIN = 0, 4
"""The classes between these are those of the other families of causes."""
RESPONSES = len(Z_EDGES) + 2
CLASSES = PLAIN + 2 * RESPONSES
CERTAIN = 100
"""`lean` is stored in hundredths."""


class Beliefs(NamedTuple):
    """Popularities and weights have gamma priors, with the given means and shapes.

    Attributes:
        lean: from -CERTAIN for an edge that can only repress to CERTAIN for one that activates.
        pairs: how many targets each cause has in each class.
        most_odds: a cap for each class, so that no prior settles an edge without the data.
        hubs: the regulators, the shape of whose popularity is learnt.
    """

    classes: Int[Array, "target cause"]
    lean: Int[Array, "target cause"]
    pairs: Float[Array, "cause class"]
    popularity: Float[Array, " cause"]
    popularity_shape: Float[Array, " cause"]
    weight: Float[Array, " class"]
    weight_shape: Float[Array, " class"]
    most_odds: Float[Array, " class"]
    hubs: Bool[Array, " cause"]
    family: Int[Array, " cause"]
    kinds: Bool[Array, "family kind"]


def twins(levels: Levels) -> Int[np.ndarray, " gene"]:
    """A number for each gene, which copies of one gene share."""
    probe = np.random.default_rng(0).standard_normal((2, len(levels.standard)))
    marks = (probe @ np.nan_to_num(levels.standard)).round(6).T
    return np.unique(marks + 0.0, axis=0, return_inverse=True)[1].ravel()


def build_beliefs(
    problem: Problem,
    levels: Levels,
    columns: Columns,
    responses: Float[np.ndarray, "regulator target"],
    order: Int[np.ndarray, " row"],
    *,
    use_prior: bool,
) -> Beliefs:
    """`order` gives the target of each row, or -1 for padding."""
    tested = np.isfinite(responses[:, 0])
    classes, lean = np.full(responses.shape, PLAIN, np.int8), np.zeros(responses.shape, np.int8)
    z = responses[tested]
    classes[tested] += 1 + np.searchsorted(Z_EDGES, np.abs(z))
    lean[tested] = CERTAIN * Z_LEAN * np.tanh(z * np.abs(z) / 6)
    if use_prior and problem.prior is not None:
        known = problem.prior.locate(problem.regulator_names, problem.target_names)
        classes[known["row"], known["column"]] += RESPONSES
        signed = known.loc[known["sign"] != 0]
        lean[signed["row"], signed["column"]] = CERTAIN * PRIOR_LEAN * signed["sign"].to_numpy()
    for row, name in enumerate(problem.regulator_names):
        if name in problem.regulator_signs:
            lean[row] = CERTAIN * problem.regulator_signs[name]
    copy = twins(levels)
    classes *= problem.allowed(self_edges=False)
    classes *= copy[problem.regulators, None] != copy[problem.targets]
    classes *= levels.varying[problem.regulators, None]

    regulators, family = len(classes), np.maximum(columns.family, 0)
    table = np.tile(family.astype(np.int8), (len(order), 1))
    table[:, :regulators] = classes.T[order]
    table *= ((order >= 0) & levels.varying[problem.targets][order])[:, None]
    leans = np.zeros_like(table)
    leans[:, :regulators] = lean.T[order]
    pairs = np.stack([(table == number).sum(0, float) for number in range(CLASSES)], 1)
    pairs[:, FORBIDDEN] = 0

    usual = min(DEGREE / regulators, 0.3)
    by_response = np.r_[1, Z_LOW * (Z_ODDS / usual / Z_LOW) ** np.array(Z_POWERS)]
    most = np.r_[MOST, np.full(RESPONSES - 1, Z_MOST)]
    kinds = columns.kinds.copy()
    kinds[REGULATOR, columns.mrna_kinds :] &= use_prior
    return Beliefs(
        table,
        leans,
        pairs,
        np.array([usual, STIMULUS_ODDS, 0.3, 0.5])[family],
        np.array([1.0, STIMULUS_SHAPE, 1.0, 1.0])[family],
        np.r_[1, 1, 1, 1, by_response, PRIOR_WEIGHT * by_response],
        np.r_[
            1,
            STIMULUS_CLASS,
            1,
            1,
            BASE_SHAPE,
            [Z_SHAPE] * (RESPONSES - 1),
            [PRIOR_SHAPE] * RESPONSES,
        ],
        np.r_[0, 20, 20, 20, most, most],
        columns.family == REGULATOR,
        family,
        kinds,
    )


def prior_weight(beliefs: Beliefs, weight: Float[np.ndarray, " class"]) -> float | None:
    """The factor by which the prior network raised the odds of its edges, if it lists any."""
    pairs = np.asarray(beliefs.pairs).sum(0)[-RESPONSES:]
    factors = weight[-RESPONSES:] / weight[PLAIN:-RESPONSES]
    return float(np.exp(np.average(np.log(factors), weights=pairs))) if pairs.any() else None
