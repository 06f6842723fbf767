"""Trials on a GPU: those of all genes as one batch, from which the solved ones are dropped.

Each call has a fixed number of launches, and the host waits only to see what is left.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.vohradsky.kimura.search import Gene, Rules, TrialResult, pose
from grnjax.methods.vohradsky.members import padded, rows_of
from grnjax.solvers.l1.basis import Basis
from grnjax.solvers.l1.reweighted import reweighted_basis
from grnjax.solvers.l1.simplex import few_pivots, simplex

PIVOTS, PASSES = 4, 12
SMALLEST_BATCH = 64


class Answers(NamedTuple):
    fit: TrialResult
    basis: Basis
    optimal: Bool[Any, " trial"]


def admm_suits(points: int, regulators: int) -> bool:
    """Whether to invert a Gram matrix for each trial. Otherwise the simplex starts from nothing."""
    return regulators <= min(4 * points, 500)


def bytes_per_trial(points: int, regulators: int) -> int:
    slots = min(points, regulators) + 1
    admm = 4 * regulators * (points + 5 * regulators) * admm_suits(points, regulators)
    return admm + 48 * slots**2 + 200 * (points + regulators)


def solve_trials(
    rules: Rules,
    genes: Gene,
    owners: Int[np.ndarray, " trial"],
    trials: Float[np.ndarray, "trial 4"],
    most: int,
) -> Answers:
    """Solve each trial for the gene that `owners` names, up to `most` in a call."""

    def in_batches(function: Callable[..., Any], *asked: Any) -> Answers:
        count, parts = len(asked[0]), []
        for first in range(0, count, most):
            # Powers of two, so that few shapes are compiled.
            size = min(max(1 << (count - first - 1).bit_length(), SMALLEST_BATCH), most)
            batch = padded(rows_of(asked, slice(first, first + most)), size)
            parts.append(function(rules, genes, *batch))
        return jax.tree.map(lambda *part: np.concatenate(part)[:count], *jax.device_get(parts))

    points, columns = rules.design.rows.shape
    if not admm_suits(points, columns - 1):
        cold = padded(rows_of(Basis.empty(points, columns), np.newaxis), len(trials))
        return in_batches(_finish, owners, trials, cold)
    answers = in_batches(lambda *batch: _pivot(*batch, _guess(*batch)), owners, trials)

    def go_on(function: Callable[..., Any], unfinished: Bool[np.ndarray, " trial"]) -> None:
        if len(left := np.flatnonzero(unfinished)):
            further = in_batches(function, *rows_of((owners, trials, answers.basis), left))
            for whole, part in zip(*map(jax.tree.leaves, (answers, further)), strict=True):
                whole[left] = part

    for _ in range(PASSES):
        go_on(_pivot, ~answers.optimal & np.isfinite(answers.fit.weights).all(1))
    go_on(_finish, ~answers.optimal)  # a singular guess, or ties that defeat short passes
    return answers


@jax.jit
@partial(jax.vmap, in_axes=(None, None, 0, 0))
def _guess(rules: Rules, genes: Gene, owner: Int[Array, ""], trial: Float[Array, "4"]) -> Basis:
    return reweighted_basis(rules.design, pose(rules, rows_of(genes, owner), trial)[0])


def _batched(solver: Callable[..., Any]) -> Callable[..., Answers]:
    def solve_trial(rules: Rules, genes: Gene, owner: Array, trial: Array, start: Basis) -> Answers:
        program, judge = pose(rules, rows_of(genes, owner), trial)
        outcome = solver(rules.design, program, start)
        return Answers(judge(outcome), outcome.basis, outcome.optimal)

    return jax.jit(jax.vmap(solve_trial, (None, None, 0, 0, 0)))


_pivot, _finish = _batched(partial(few_pivots, count=PIVOTS)), _batched(simplex)
