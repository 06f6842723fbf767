"""The spike-and-slab prior on edges, and the temperature of the likelihood.

The odds of an edge are its cause's *popularity* times the *weight* of the pair's *class*. A class
gathers the pairs of which the same is known: whether the prior network lists them, and how far the
target moved when the regulator was perturbed. Both factors are learnt, so hubs emerge, and a prior
network counts only as far as the data agree with it.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.bayes.columns import FAMILIES, MRNA_KINDS, REGULATOR, Columns
from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels
from grnjax.preprocess.points import Points

DEGREE = 1.5
"""The number of regulators that a gene is expected to have."""
HUB_SHAPE = 0.6
FEW_POINTS = 60
"""With fewer, targets are not independent witnesses: one lucky regulator would win them all."""
MANY_POINTS = 350
"""With more, the model's own small errors start to look like edges."""
WITH_BACKGROUND = 0.7
"""The share of coincidences that is left where the other genes show what a usual course is."""

Z_EDGES = (1.5, 2.5, 3.5, 5.0, 8.0)
"""The bins of a target's z-score in its regulator's strains."""
UNMOVED_WEIGHT, MOVED_ODDS = 0.35, 0.7
Z_LADDER = (0, 0.15, 0.4, 0.7, 0.9, 1.0)
"""How far each bin's weight starts from that of the unmoved towards the moved, on a log scale."""
PRIOR_WEIGHT, PRIOR_SHAPE = 20.0, 0.7
SIGN_TRUST = 0.9

FORBIDDEN, PLAIN = 0, len(FAMILIES)
"""The classes between these are those of the other families of causes."""
RESPONSES = len(Z_EDGES) + 2
CERTAIN = 100
"""`lean` is stored in hundredths."""


class Prior(NamedTuple):
    """Popularities and weights have gamma priors, with the given means and shapes.

    Attributes:
        lean: from -CERTAIN for an edge that can only repress to CERTAIN for one that activates.
        pairs: how many targets each cause has in each class.
        most_odds: a cap for each class, so that no prior settles an edge without the data.
        hubs: the regulators, the shape of whose popularity is learnt.
        temperature: what the log likelihood is divided by, even if the model fits.
        repetition: a further divisor for series that repeat each other, and so repeat the misfit.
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
    temperature: Float[Array, ""]
    repetition: Float[Array, ""]


def build_prior(
    problem: Problem,
    points: Points,
    levels: Levels,
    columns: Columns,
    responses: Float[np.ndarray, "regulator target"],
    order: Int[np.ndarray, " row"],
    *,
    use_prior: bool,
) -> Prior:
    """`order` gives the target of each row, or -1 for padding."""
    regulators, family = len(responses), np.maximum(columns.family, 0)
    classes = np.tile(family.astype(np.int8), (len(order), 1))
    lean = np.zeros_like(classes)
    by_pair = _classify(problem, levels, responses, use_prior)
    classes[:, :regulators], lean[:, :regulators] = (matrix.T[order] for matrix in by_pair)
    classes *= ((order >= 0) & levels.varying[problem.targets][order])[:, None]

    usual, evenness = min(DEGREE / regulators, 0.3), 1 + (FEW_POINTS / len(points)) ** 4
    # The mean and shape of the popularity of regulators, hidden and known stimuli, and drivers.
    popularity = np.array([(usual, HUB_SHAPE * evenness), (0.05, 3), (0.3, 1), (0.5, 1)])
    moved = UNMOVED_WEIGHT * (MOVED_ODDS / usual / UNMOVED_WEIGHT) ** np.array(Z_LADDER)
    # A strain also moves its regulator's indirect targets. Their direct regulators can compete
    # only if they have strains too, so a few strains count for less.
    coverage = np.isfinite(responses[:, 0]).mean()
    moved, firmness = moved ** np.sqrt(coverage), 3 / max(coverage, 0.1) ** 2
    # The mean and shape of each class's weight, and its cap on the odds.
    others = [(1, 1, 0), (1, 0.5, 20), (1, 1, 20), (1, 1, 20)]
    unlisted = [(1, 2 * evenness, 1), *((weight, firmness, 0.6) for weight in moved)]
    listed = [(PRIOR_WEIGHT * weight, PRIOR_SHAPE, 1) for weight, _, _ in unlisted]
    weight = np.array([*others, *unlisted, *listed])

    pairs = np.stack([(classes == number).sum(0, float) for number in range(len(weight))], 1)
    pairs[:, FORBIDDEN] = 0
    kinds = columns.kinds.copy()
    kinds[REGULATOR, MRNA_KINDS:] &= use_prior
    # Along one or two trajectories, curves agree by coincidence. Strains count twice: as rows of
    # the regression, and through their z-scores.
    coincidence = 10 / len(points) + min(4 / points.first.sum() ** 3, 1)
    temperature = (
        1 + coincidence * (WITH_BACKGROUND if levels.background.size else 1) + 0.3 * coverage
    )
    temperature *= 1 + max(len(points) / MANY_POINTS - 1, 0) / 2
    repetition = 1 + 0.9 * levels.repetition(points)
    gammas = *popularity[family].T, *weight.T, columns.family == REGULATOR, family, kinds
    return Prior._make((classes, lean, pairs, *gammas, np.array(temperature), np.array(repetition)))


def _classify(
    problem: Problem,
    levels: Levels,
    responses: Float[np.ndarray, "regulator target"],
    use_prior: bool,
) -> tuple[Int[np.ndarray, "regulator target"], Int[np.ndarray, "regulator target"]]:
    """Each pair's class and lean."""
    tested = np.isfinite(responses[:, 0])
    classes, lean = np.full(responses.shape, PLAIN, np.int8), np.zeros(responses.shape, np.int8)
    z = responses[tested]
    classes[tested] += 1 + np.searchsorted(Z_EDGES, np.abs(z))
    lean[tested] = CERTAIN * SIGN_TRUST * np.tanh(z * np.abs(z) / 6)
    if use_prior and problem.prior is not None:
        known = problem.prior.locate(problem.regulator_names, problem.target_names)
        classes[known["row"], known["column"]] += RESPONSES
        signed = known.loc[known["sign"] != 0]
        lean[signed["row"], signed["column"]] = CERTAIN * SIGN_TRUST * signed["sign"].to_numpy()
    for row, name in enumerate(problem.regulator_names):
        if name in problem.regulator_signs:
            lean[row] = CERTAIN * problem.regulator_signs[name]
    classes *= problem.allowed(self_edges=False)
    classes *= levels.twins[problem.regulators, None] != levels.twins[problem.targets]
    classes *= levels.varying[problem.regulators, None]
    return classes, lean


def prior_weight(prior: Prior, weight: Float[np.ndarray, " class"]) -> float | None:
    """The factor by which the prior network raised the odds of its edges, if it lists any."""
    pairs = np.asarray(prior.pairs).sum(0)[-RESPONSES:]
    factors = weight[-RESPONSES:] / weight[PLAIN:-RESPONSES]
    return float(np.exp(np.average(np.log(factors), weights=pairs))) if pairs.any() else None
