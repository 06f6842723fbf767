"""The baseline of a first-order, linear Gaussian dynamic Bayesian network."""

from dataclasses import replace

import numpy as np

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractDirectMethod
from grnjax.methods.linear.subset_fits import Regression, select_greedily
from grnjax.methods.linear.subset_loss import Loss
from grnjax.methods.linear.subset_ranking import rank_pairs
from grnjax.methods.linear.subset_search import Start, SubsetSearch
from grnjax.methods.linear.transitions import Transitions
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import Cost

_EXHAUSTIVE_SECONDS = 10


class DBN(AbstractDirectMethod):
    """Regress each gene's next level on the set of present levels that has the least BIC.

    The search is exhaustive if that takes a few seconds, and is otherwise forward selection.

    This first-order dynamic Bayesian network ignores the length of the intervals, and gives no
    model.

    Attributes:
        max_regulators: the largest set. A gene's own level may be one of them, but is no edge.
    """

    max_regulators: int = 3

    def __check_init__(self) -> None:
        require(
            1 <= self.max_regulators <= 30,
            f"max_regulators must be from 1 to 30, not {self.max_regulators}.",
        )

    def cost(self, problem: Problem) -> Cost:
        pairs = len(problem.data.genes) * len(problem.targets)
        seconds = 1e-9 * pairs * self.max_regulators * (50 + len(problem.data.samples))
        return Cost(seconds, (80 + 16 * self.max_regulators) * pairs, gpu_seconds=seconds / 10)

    def solve(self, problem: Problem) -> Network:
        rows = Transitions.of(replace(problem.data, slopes=None), fewest=3).standard
        following = rows.levels + rows.slopes * rows.intervals[:, None]
        # A target that is no candidate regulator may still depend on its own level.
        genes = problem.involved
        regulators = np.searchsorted(genes, problem.regulators)
        allowed = genes[:, None] == problem.targets
        allowed[regulators] |= problem.allowed(self_edges=False)
        regression = Regression(
            rows.levels[:, genes], np.ones(len(following)), following[:, problem.targets]
        )
        measured = rows.measured[problem.targets]
        loss = Loss(regression, "bic", measured, 0 * measured, allowed.sum(0))
        sizes = np.clip(np.minimum(measured - 2, allowed.sum(0)), 0, self.max_regulators)
        starts = [Start((), (), 0, int(size)) for size in sizes]
        search = SubsetSearch(loss, starts, allowed, problem.hardware)
        subsets, with_input = (
            _exhaustive(search) if search.seconds < _EXHAUSTIVE_SECONDS else _greedy(search)
        )
        ranking = rank_pairs(loss, [()] * len(subsets), subsets, with_input)
        return problem.network(
            ranking.scores[regulators],
            called=ranking.chosen[regulators],
            signs=ranking.signs[regulators],
        )


def _exhaustive(search: SubsetSearch) -> tuple[list[list[int]], np.ndarray]:
    best = search.run()
    sizes = best.losses[:, 0].argmin(1)
    return [
        best.subsets[j, 0, size, :size].tolist() for j, size in enumerate(sizes)
    ], best.with_input


def _greedy(search: SubsetSearch) -> tuple[list[list[int]], np.ndarray]:
    limits = np.array([start.most_added for start in search.starts])
    picks, errors = select_greedily(search.regression, search.addable, max(limits.max(), 1))
    targets = np.arange(len(limits))
    for step, table in enumerate(errors):
        table[:] = np.where(step < limits, search.loss(table, targets, 0, step + 1), np.inf)
    empty = [search.loss.of((), (), j) for j in range(len(limits))]
    sizes = np.vstack([empty, errors.min(1)]).argmin(0)
    return [picks[:size, j].tolist() for j, size in enumerate(sizes)], errors.min(0)
