"""From one member of each SVD family to the ranking, the called edges and the model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.data.network import Network
from grnjax.methods.linear.subset_loss import Loss
from grnjax.methods.linear.svd_family import Decomposition, Particular
from grnjax.methods.problem import Problem
from grnjax.models.linear import Linear
from grnjax.solvers.computation import Cost

Matrix = Float[np.ndarray, "regulator target"]
Pick = Callable[[int, int, Particular], Float[np.ndarray, "member regulator"]]
"""The chosen members, given the number of a group, a rank and its particular solutions."""

_MOST_CALLED = 10


class _Consensus(NamedTuple):
    """The members' mean, weighted by one over their noise, and the member of the highest rank."""

    weights: Matrix
    decay: Float[np.ndarray, " target"]
    precision: Float[np.ndarray, " target"]
    fullest: Matrix


def linear_cost(problem: Problem) -> Cost:
    """The forecast for the decomposition and the refits."""
    rows, regulators = len(problem.data.samples), len(problem.regulators)
    targets = len(problem.targets)
    seconds = targets * (3e-3 + 1e-8 * rows * regulators)
    return Cost(seconds, 80 * regulators * targets + 26 * len(problem.data.genes) ** 2)


def linear_network(
    problem: Problem,
    decomposition: Decomposition,
    pick: Pick,
    *,
    weigh_evidence: bool,
    warnings: Sequence[str] = (),
) -> Network:
    """Pairs are ranked by the size of their weight.

    With `weigh_evidence`, and where a refit calls the edges, they are ranked by the geometric mean
    of that size, in units of the noise, and of their |t| in the refit.
    """
    settings, regression = decomposition.settings, decomposition.regression
    consensus, allowed = _consensus(decomposition, pick), problem.allowed(self_edges=False)
    weights, decay, scores = consensus.weights, consensus.decay, np.abs(consensus.weights)
    signs = weights
    if settings.top is not None:
        called = np.zeros_like(allowed)
        order = np.argsort(np.where(allowed, -scores, np.inf), None, kind="stable")
        called.flat[order[: settings.top]] = True
        called &= scores > 0
    elif settings.threshold is not None:
        called = scores >= settings.threshold
    else:
        called, evidence, weights, decay = _refit(decomposition, consensus, allowed)
        if weigh_evidence:
            scores = np.sqrt(scores * consensus.precision * evidence)
        signs = np.where(called, weights, signs)
    assert regression.own is not None
    fitted = (regression.inputs @ weights + regression.own * decay) * regression.weights[:, None]
    rates = regression.weights @ (regression.responses - fitted) / np.sum(regression.weights**2)
    count, targets = len(problem.data.genes), problem.targets
    weight, bias = np.zeros((count, count)), np.zeros(count)
    weight[np.ix_(problem.regulators, targets)], bias[targets] = weights, rates * settings.basal
    weight[targets, targets] += decay
    genes, units = problem.data.genes, decomposition.units
    return problem.network(
        scores,
        called=called,
        signs=signs,
        columns={"weight": consensus.weights},
        model=Linear(weight, bias, genes=genes, mask=weight != 0, units=units),
        warnings=tuple(warnings),
    )


def _consensus(decomposition: Decomposition, pick: Pick) -> _Consensus:
    regression = decomposition.regression
    shape = regression.inputs.shape[1], regression.responses.shape[1]
    whole = _Consensus(np.zeros(shape), np.zeros(shape[1]), np.zeros(shape[1]), np.zeros(shape))
    for number, group in enumerate(decomposition.groups):
        targets, averaged = group.targets, 0
        for rank in group.ranks:
            particular = decomposition.particular(group, rank, targets)
            whole.fullest[:, targets] = members = pick(number, rank, particular).T
            # Beyond half the rows, a family fits the noise and hides how large it is.
            if not averaged or rank <= len(regression.weights) / 2:
                whole.weights[:, targets] += members / particular.noise
                whole.decay[targets] += particular.decay / particular.noise
                whole.precision[targets] += 1 / particular.noise
                averaged += 1
        whole.weights[:, targets] /= whole.precision[targets]
        whole.decay[targets] /= whole.precision[targets]
        whole.precision[targets] /= averaged
    return whole


def _refit(
    decomposition: Decomposition,
    consensus: _Consensus,
    allowed: Bool[np.ndarray, "regulator target"],
) -> tuple[Bool[np.ndarray, "regulator target"], Matrix, Matrix, Float[np.ndarray, " target"]]:
    """The called edges, each pair's |t| given those, and their least-squares weights and decay."""
    regression, rows = decomposition.regression, decomposition.measured
    loss = Loss(regression, "extended-bic", rows, 0 * rows, allowed.sum(0))
    evidence, weights = np.zeros(allowed.shape), np.zeros(allowed.shape)
    called, decay = np.zeros_like(allowed), np.zeros(len(rows))
    for j in range(len(rows)):
        candidates, proposals = np.flatnonzero(allowed[:, j]), {()}
        most = min(_MOST_CALLED, rows[j] - regression.terms(0) - 1)
        for member in consensus.weights[candidates, j], consensus.fullest[candidates, j]:
            order = candidates[np.argsort(-np.abs(member), kind="stable")]
            proposals |= {tuple(order[:size].tolist()) for size in range(most + 1)}
        least, subset = min((loss.of(subset, (), j), subset) for subset in proposals)
        for regulator in subset[::-1]:
            without = tuple(other for other in subset if other != regulator)
            least, subset = min((least, subset), (loss.of(without, (), j), without))
        fit = regression.fit(subset, j)
        called[subset, j], weights[subset, j] = True, fit.coefficients[1:-1]
        decay[j] = fit.coefficients[-1]
        evidence[:, j] = loss.t_values(subset, j)
    return called, evidence, weights, decay
