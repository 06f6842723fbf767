"""What is known of each pair beforehand.

A *class* gathers the pairs of which the same is known: whether the prior network lists them, and
how far the target moved when the regulator was perturbed. Its *weight* multiplies their odds. The
weight is learnt, so such knowledge counts only as far as the time courses agree with it.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.methods.bayes.columns import Columns
from grnjax.methods.bayes.priors import Priors
from grnjax.methods.bayes.witnesses import Witnesses
from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels

ABSENT, NO_EDGE, PLAIN = range(3)
"""A cause that cannot explain the target; one that cannot regulate it; one that may."""
MOVES = {0: 0, 1.5: 0.15, 2.5: 0.4, 3.5: 0.7, 5: 0.9, 8: 1}
"""From each z-score on: how far the expected weight is from the unmoved's towards the moved's."""
HEAD_STARTS = 0.7 * 1.25 ** np.arange(9)
"""From each of these on, a pair is in a class whose odds a strain's time course has fixed."""
STEEPNESS = 4
"""Those odds grow as this power of the head start."""
LISTED = 1 + len(MOVES) + len(HEAD_STARTS)
"""What the prior network adds to a class."""


class Pairs(NamedTuple):
    """The pairs, and a gamma prior on the weight of each class.

    Attributes:
        lean: from -100 for an edge that can only repress to 100 for one that activates.
        counts: how many targets each cause has in each class.
        most_odds: a cap, so that no class settles an edge without the time courses.
    """

    classes: Int[np.ndarray, "target cause"]
    lean: Int[np.ndarray, "target cause"]
    counts: Float[np.ndarray, "class cause"]
    weight: Float[np.ndarray, " class"]
    firmness: Float[np.ndarray, " class"]
    most_odds: Float[np.ndarray, " class"]

    @property
    def led(self) -> Bool[np.ndarray, "target cause"]:
        """The pairs that a strain's time course makes likelier than not by itself."""
        unlisted = np.r_[self.most_odds[:-LISTED], self.most_odds[PLAIN:-LISTED]]
        return (unlisted > 1)[self.classes]

    def prior_weight(self, weight: Float[np.ndarray, " class"]) -> float | None:
        """The factor by which the prior network raised the odds of its edges, if it lists any."""
        learnt = PLAIN + np.arange(1 + len(MOVES))
        pairs, factors = (
            self.counts[learnt + LISTED].sum(1),
            weight[learnt + LISTED] / weight[learnt],
        )
        return float(np.exp(np.average(np.log(factors), weights=pairs))) if pairs.any() else None


def classify(
    problem: Problem,
    levels: Levels,
    columns: Columns,
    witnesses: Witnesses,
    responses: Float[np.ndarray, "regulator target"],
    ahead: Float[np.ndarray, "regulator target"],
    priors: Priors,
) -> Pairs:
    regulators, targets = len(responses), problem.targets
    classes, lean = np.zeros((2, len(columns.family), len(targets)), np.int8)
    classes[:regulators], classes[regulators : columns.unpadded] = PLAIN, NO_EDGE
    tested = np.flatnonzero(np.isfinite(responses[:, 0]))
    z = responses[tested]
    classes[tested] += np.searchsorted(list(MOVES), np.abs(z), "right").astype(np.int8)
    lean[tested] = 100 * priors.sign_trust * np.tanh(z * np.abs(z) / 6)
    timed, ahead = ahead.any(1), ahead.copy()
    ahead[timed] = _by_habit(ahead[timed] / priors.head_start) * priors.head_start
    led = np.nonzero(np.abs(ahead) >= HEAD_STARTS[0])
    classes[led] = PLAIN + len(MOVES) + np.searchsorted(HEAD_STARTS, np.abs(ahead[led]), "right")
    lean[led] = 100 * priors.sign_trust * np.sign(ahead[led])
    if problem.prior is not None:
        known = problem.prior.locate(problem.regulator_names, problem.target_names)
        classes[known["row"], known["column"]] += LISTED
        signed = known.loc[known["sign"] != 0]
        lean[signed["row"], signed["column"]] = 100 * priors.sign_trust * signed["sign"].to_numpy()
    for row, name in enumerate(problem.regulator_names):
        if name in problem.regulator_signs:
            lean[row] = 100 * problem.regulator_signs[name]
    classes[:regulators][~problem.allowed(self_edges=False)] = NO_EDGE
    genes = np.r_[problem.regulators, witnesses.genes][:, None]
    classes[: len(genes)] *= (levels.twins[genes] != levels.twins[targets]) & levels.varying[genes]
    classes[len(genes) :][: len(witnesses.serves)] *= witnesses.serves[:, targets]
    classes *= levels.varying[targets]

    # A strain also moves its regulator's indirect targets. Their direct regulators can compete
    # only if they have strains too, so a few strains count for less.
    unmoved, coverage = 1 / 3, len(tested) / regulators
    moved = priors.moved_odds / min(priors.degree / regulators, 0.3)
    weights = (unmoved * (moved / unmoved) ** np.array([*MOVES.values()])) ** np.sqrt(coverage)
    firmness = 6 / max(coverage, 0.1) ** 2
    unlisted = [(1, 1e6, 1), *((weight, firmness, 0.6) for weight in weights)]
    listed = [(priors.listed_weight * weight, 0.7, 1) for weight, _, _ in unlisted]
    fixed = (HEAD_STARTS / priors.head_start) ** STEEPNESS
    unlisted += [(1e9, 1e6, odds) for odds in fixed]
    listed += [(1e9, 1e6, max(3 * odds, 1)) for odds in fixed]
    table = np.array([(1, 1, 0), (1, 1, 0), *unlisted, *listed])
    counts = np.stack([(classes == number).sum(1, float) for number in range(len(table))])
    counts[ABSENT] = 0
    return Pairs(classes.T, lean.T, counts, *table.T)


def _by_habit(
    ahead: Float[np.ndarray, "regulator target"],
) -> Float[np.ndarray, "regulator target"]:
    """Most of a regulator's direct effects have one sign, which its clear head starts show."""
    clear = ahead * (np.abs(ahead) > 1)
    habit = clear.sum(1, keepdims=True) / (np.abs(clear).sum(1, keepdims=True) + 4)
    return ahead * (1 + habit * np.sign(ahead)) ** (1 / STEEPNESS)
