"""From the search's tables to the network, its edits and its model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from jaxtyping import Bool

from grnjax.data.network import Network, edge_table
from grnjax.methods.linear.dplsq.allocation import allocate
from grnjax.methods.linear.dplsq.plan import Plan
from grnjax.methods.linear.subset_ranking import Ranking, rank_pairs
from grnjax.methods.linear.subset_search import Best
from grnjax.methods.problem import Problem
from grnjax.models.polynomial import Polynomial
from grnjax.models.units import Units


def completed_network(problem: Problem, plan: Plan, best: Best) -> Network:
    search, losses = plan.search, best.losses
    if search.loss.kind == "squares" and plan.totals[1] is None:
        # Each target takes all that it may, even where rounding hides the last gain.
        most = np.array([start.most_added for start in search.starts])
        losses = np.where(np.arange(losses.shape[2]) == most[:, None, None], losses, np.inf)
    dropped, added = allocate(losses, plan.totals).T
    subsets = [
        row[row >= 0].tolist() for row in best.subsets[np.arange(len(added)), dropped, added]
    ]
    starts = [start.members for start in search.starts]
    ranking = rank_pairs(search.loss, starts, subsets, best.with_input)
    given = problem.allowed(self_edges=False) & ~search.addable
    completing = problem.prior is not None
    return problem.network(
        ranking.scores,
        called=ranking.chosen,
        signs=ranking.signs,
        columns={"gain": ranking.gains} | ({"given": given} if completing else {}),
        model=_model(problem, plan, subsets),
        tables={"edits": _edits(problem, given, ranking)} if completing else {},
        warnings=plan.warnings,
    )


def _edits(
    problem: Problem, given: Bool[np.ndarray, "regulator target"], ranking: Ranking
) -> pd.DataFrame:
    """The edges to add and to drop, those that lower the loss most first."""
    edits = edge_table(
        problem.regulator_names,
        problem.target_names,
        given != ranking.chosen,
        np.where(given, -ranking.gains, ranking.gains),
        ranking.signs * ranking.chosen,
        ranking.chosen,
        {},
    )
    edits = edits.assign(edit=np.where(edits["called"], "add", "drop"), gain=edits["score"])
    return edits.loc[:, ["regulator", "target", "edit", "gain", "sign"]]


def _model(problem: Problem, plan: Plan, subsets: Sequence[Sequence[int]]) -> Polynomial:
    """The chosen sets' equations. Under the plain squared error they are in the user's units."""
    regression, units = plan.search.regression, plan.transitions.units
    if plan.search.loss.kind == "squares":
        levels, units = plan.transitions.levels, Units()
        regression = replace(
            regression,
            inputs=levels[:, problem.regulators],
            weights=plan.transitions.intervals,
            own=None if regression.own is None else levels[:, problem.targets],
        )
    count = len(problem.data.genes)
    weight, bias, terms, strength = np.zeros((count, count)), np.zeros(count), [], []
    for j, (target, subset) in enumerate(zip(problem.targets, subsets, strict=True)):
        parents = problem.regulators[subset]
        pairs = list(combinations(parents, 2)) if regression.products else []
        cuts = np.cumsum([1, len(parents), len(pairs)])
        constant, linear, products, own = np.split(regression.fit(subset, j).coefficients, cuts)
        bias[target], weight[parents, target] = constant[0], linear
        weight[target, target] = own.sum()
        terms += [(*pair, target) for pair in pairs]
        strength += list(products)
    genes = problem.data.genes
    return Polynomial(weight, bias, terms, strength, genes=genes, mask=weight != 0, units=units)
