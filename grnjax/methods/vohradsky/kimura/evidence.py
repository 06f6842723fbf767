"""From one gene's fits along a path of C: which C to take, and how sure each edge is."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy.special import expit

from grnjax.methods.vohradsky.kimura.blocks import FOLDS, Block, trials
from grnjax.methods.vohradsky.kimura.search import Gene, Search, TrialResult, negligible_error
from grnjax.methods.vohradsky.members import stack

HALVINGS = 3
RANKED_STEPS = HALVINGS + 2
PATIENCE = 3
LARGEST_C = 1e5
WORTHWHILE = 0.97
"""A denser network must cut the held-out error to this share."""


class Evidence(NamedTuple):
    """For each regulator of one target.

    Attributes:
        score: signed: its share of the target's regulation times the root of its t statistic, both
            averaged over the first steps of the path.
        t: the size of its t statistic at the chosen C, allowing for autocorrelation.
        stable: whether every fold gives it one sign at the chosen C.
    """

    score: Float[np.ndarray, " regulator"]
    t: Float[np.ndarray, " regulator"]
    stable: Bool[np.ndarray, " regulator"]


def cross_validate(
    block: Block, search: Search, active: Bool[np.ndarray, " member"]
) -> tuple[Search, Float[np.ndarray, " member"], Evidence]:
    """At each member's best (α, β): the ln C that predicts held-out points best, and the evidence.

    The path doubles C from an eighth of the present one, and goes past twice it while that helps.
    """
    count, best = len(active), search.population.best
    subsets, floors = np.arange(FOLDS + 1), negligible_error(block.genes)
    steps, rising, lengths = [], active.copy(), np.zeros(count, int)
    while rising.any():
        log_c = search.log_c + (len(steps) - HALVINGS) * np.log(2)
        search, fits = block.solve(search, trials(best[:, None], log_c[:, None], subsets), rising)
        steps.append(fits)
        lengths += rising
        if len(steps) >= RANKED_STEPS:
            errors = np.array([fit.held_out.sum(1) + floors for fit in steps])
            # Correlated regulators can hold the error level for a while before they lower it.
            recent = errors.argmin(0) >= len(steps) - PATIENCE
            changing = np.abs(errors[-1] / errors[-2] - 1) > 1e-3
            rising &= recent & changing & (errors[-1] < 1.1 * errors.min(0))
            rising &= log_c < np.log(LARGEST_C)

    regressors = block.setup.regressors
    paths, chosen, evidence = stack(steps), np.zeros(count, int), []
    for member, length in enumerate(np.maximum(lengths, 1)):
        path = TrialResult(*(part[:length, member] for part in paths))
        errors = path.held_out.sum(1) + floors[member]
        chosen[member] = np.argmax(WORTHWHILE * errors <= errors.min())
        gene = Gene(*(part[member] for part in block.genes))
        own, beta = regressors.own[:, block.targets[member]], float(np.exp(best[member, 1]))
        evidence.append(_weigh(regressors.levels, gene, beta, path, own, chosen[member]))
    return search, search.log_c + (chosen - HALVINGS) * np.log(2), stack(evidence)


def _weigh(
    standardised: Float[np.ndarray, "point regulator"],
    gene: Gene,
    beta: float,
    path: TrialResult,
    own: Bool[np.ndarray, " regulator"],
    chosen: int,
) -> Evidence:
    """Weigh a `[step, subset]` array of fits whose weights are for `standardised` levels.

    Weights do not compare across targets, and shares do. A target's weight on itself mostly makes
    up for errors in its decay rate, so it is not counted against the other regulators.
    """
    weights = np.asarray(path.weights)[..., :-1]
    size = np.abs(weights)
    total = (size * ~own).sum(-1, keepdims=True) + own * size
    share = (weights / np.maximum(total, 1e-9))[:RANKED_STEPS].mean((0, 1))
    fits = zip(path.alpha[:, 0], path.weights[:, 0], strict=True)
    ts, lags = zip(*(_t_statistics(standardised, gene, beta, *fit) for fit in fits), strict=True)
    ts = np.array(ts) * np.isfinite(gene.penalty[:-1])
    t = ts[:RANKED_STEPS].mean(0)
    # The small constant lets `t` rank the regulators that no fit used.
    score = (np.abs(share) + 0.003) * np.sqrt(np.abs(t)) * np.sign(np.where(share == 0, t, share))
    # Neighbouring residuals that agree are fewer independent points than they seem.
    deflated = np.abs(ts[chosen]) * np.sqrt((1 - lags[chosen]) / (1 + lags[chosen]))
    return Evidence(score, deflated, np.abs(np.sign(weights[chosen]).mean(0)) == 1)


def _t_statistics(
    standardised: np.ndarray, gene: Gene, beta: float, alpha: float, weights: np.ndarray
) -> tuple[Float[np.ndarray, " regulator"], float]:
    """Each regulator's t, and the residuals' autocorrelation, in a least-squares fit of S.

    The fit is linearised at the L1 solution. A regulator not in use is tested as if added alone.
    """
    rows = np.asarray(gene.known) > 0
    levels, level, slope = standardised[rows], gene.level[rows], gene.slope[rows]
    used, drive = np.flatnonzero(weights[:-1]), levels @ weights[:-1]
    activity = expit(drive + weights[-1])
    gain = alpha * activity * (1 - activity)
    effects = gain[:, None] * levels
    response = slope + beta * level - alpha * activity + gain * drive
    model = np.column_stack([effects[:, used], gain, level, np.ones(len(level))])
    if len(level) <= model.shape[1]:
        return np.zeros(levels.shape[1]), 0.0
    model /= np.maximum(np.linalg.norm(model, axis=0), 1e-300)
    inverse = np.linalg.inv(model.T @ model + 1e-9 * np.eye(model.shape[1]))
    estimate = inverse @ (response @ model)
    residual = response - model @ estimate
    variance = (residual @ residual + 1e-14 * (slope @ slope)) / (len(level) - model.shape[1])
    overlap, size = model.T @ effects, (effects**2).sum(0)
    novel = np.maximum(size - (overlap * (inverse @ overlap)).sum(0), 1e-6 * size)
    t = residual @ effects / np.sqrt(novel * variance + 1e-300)
    t[used] = (estimate / np.sqrt(np.diag(inverse) * variance + 1e-300))[: len(used)]
    return t, np.clip(residual[1:] @ residual[:-1] / (residual @ residual + 1e-300), 0, 0.9)
