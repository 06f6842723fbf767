"""The ranked pool of structures, and the network that it stands for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.data.network import Network
from grnjax.methods.problem import Problem
from grnjax.methods.s_system import evidence
from grnjax.methods.s_system.stree import tuning
from grnjax.methods.s_system.stree.setup import Setup
from grnjax.methods.s_system.stree.trees import Trees
from grnjax.methods.s_system.system import TERMS, poor_fit_warnings, s_system
from grnjax.models.s_system import SSystem
from grnjax.models.units import Units

_TABLE_ROWS = 200
_NEAR_TIE = 4.0


@dataclass(frozen=True, eq=False)
class Pool:
    """The distinct structures that the search kept, best first.

    Attributes:
        rates: α then β, for the user's times and levels, without their known `factors`.
        orders, leaves: g then h, each indexed `[regulator, target]`.
        error: the weighted sum of squared errors, F.
        criterion: what trees are ranked by, less the best tree's. A gap of 6 is strong evidence.
        generations: how many generations each search ran.
    """

    genes: tuple[str, ...]
    rates: Float[np.ndarray, "tree 2 gene"]
    factors: Float[np.ndarray, "2 gene"]
    orders: Float[np.ndarray, "tree 2 gene gene"]
    leaves: Bool[np.ndarray, "tree 2 gene gene"]
    error: Float[np.ndarray, " tree"]
    criterion: Float[np.ndarray, " tree"]
    generations: tuple[int, ...]
    offset: tuple[float, ...]

    def model(self, rank: int = 1) -> SSystem:
        """The equations of the tree at this rank, counted from 1."""
        rates = np.log(self.rates[rank - 1] * self.factors)[:, None]
        terms = np.concatenate([rates, self.orders[rank - 1]], 1).transpose(2, 0, 1)
        return s_system(terms, self.genes, Units(offset=self.offset if any(self.offset) else 0))

    def rank_of(self, model: SSystem) -> int | None:
        """The rank of the tree with this model's leaves, or None if the pool lacks it."""
        same = (self.leaves == (np.stack([model.g, model.h]) != 0)).all((1, 2, 3))
        return int(same.argmax()) + 1 if same.any() else None

    def table(self) -> pd.DataFrame:
        """The best trees, each by the leaves in which it differs from the first."""

        def names(leaves: np.ndarray) -> str:
            return "; ".join(
                f"{self.genes[regulator]} in {TERMS[term]} of {self.genes[target]}"
                for target, regulator, term in np.argwhere(leaves.T)
            )

        leaves = self.leaves[:_TABLE_ROWS]
        return pd.DataFrame(
            {
                "rank": np.arange(len(leaves)) + 1,
                "criterion": self.criterion[:_TABLE_ROWS],
                "error": self.error[:_TABLE_ROWS],
                "leaves": leaves.sum((1, 2, 3)),
                "added": [names(tree & ~leaves[0]) for tree in leaves],
                "removed": [names(leaves[0] & ~tree) for tree in leaves],
            }
        )


def pool_network(
    problem: Problem,
    setup: Setup,
    trees: Trees,
    criteria: Float[np.ndarray, " tree"],
    generations: tuple[int, ...],
    warnings: list[str],
) -> Network:
    """The network of the first of the ranked `trees`, its edges scored against the others."""
    system = setup.system
    terms = system.in_user_units(trees.terms)
    pool = Pool(
        system.data.genes,
        (np.exp(terms[..., 0]) / setup.factors).swapaxes(1, 2),
        setup.factors.T,
        terms[..., 1:].transpose(0, 2, 3, 1),
        trees.leaves.transpose(0, 2, 3, 1),
        trees.error,
        criteria - criteria[0],
        generations,
        tuple(np.ravel(system.units.offset).tolist()),
    )
    edges = evidence.edges_of(trees.leaves, system)
    scores, effects = evidence.edge_scores(criteria[:, None], edges, system.effects(trees.terms))
    if rivals := np.sum((pool.criterion < _NEAR_TIE) & (edges != edges[0]).any((1, 2))):
        warnings.append(
            f"Other networks fit about as well as the best: {rivals} in the table 'pool'. Edges "
            "that score near 0.5 are undecided. Series from other starting levels would help."
        )
    predicted = _predicted(problem, setup, trees.take([0]))
    warnings += poor_fit_warnings(problem.target_names, _unexplained(problem, predicted), "levels")
    return system.network(
        problem,
        trees.terms[0],
        scores,
        effects,
        edges[0],
        details=pool,
        tables={"pool": pool.table()},
        predicted=predicted,
        warnings=tuple(warnings),
    )


def _unexplained(problem: Problem, predicted: np.ndarray) -> Float[np.ndarray, " target"]:
    """The share of each target's variance that the prediction leaves."""
    levels = pd.DataFrame(problem.data.levels[:, problem.targets])
    variance = np.asarray(levels.var())
    return np.asarray(((levels - predicted) ** 2).mean()) / np.where(variance > 0, variance, np.inf)


def _predicted(problem: Problem, setup: Setup, best: Trees) -> Float[np.ndarray, "sample target"]:
    system, courses = setup.system, setup.objective.courses
    levels = system.units.to_user(tuning.levels(setup.objective, best)[..., 0].transpose(2, 0, 1))
    predicted = np.full(problem.data.levels.shape, np.nan)
    for course, number in zip(levels, courses.series, strict=True):
        series = problem.data.series[number]
        times = np.unique(series.times, return_inverse=True)[1]
        predicted[np.ix_(series.samples, system.columns)] = course[times]
    return predicted[:, problem.targets]
