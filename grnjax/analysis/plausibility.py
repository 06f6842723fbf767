"""How plausibly each plan reaches the goal, given that a fitted model's effect sizes are rough.

A perturbation takes a regulator far outside the levels that the model was trained on. Which genes
then move is better known than how far. So a plan's whole response, and its effect on each direct
target with all that follows from it, are taken as uncertain, and the goal's likelihood ranks them.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.analysis.goal import FEW_COUNTS, LEAST_SPREAD
from grnjax.analysis.steering import Lever, Plan, Steering
from grnjax.data.expression import Expression
from grnjax.preprocess.stabilising import has_logarithm

# Standard deviations, as shares of the whole response and of the effect on one target.
_WHOLE, _PER_TARGET = 0.3, 0.7
_MOST_TARGETS = 48
# In median misses: about three standard deviations.
_OUTLYING = 4.5
# A further lever must explain this share of the noise, or else of its plan's score.
_PRICE_IN_NOISE, _PRICE_IN_SCORE = 0.5, 0.15
# A strength that was tuned to the target costs this share of a further lever.
_TUNED = 0.3
# Noise is relative above this share of a gene's mean, and absolute below.
_LIFT = 0.3

Levels = Float[np.ndarray, "... gene"]


class Evidence(NamedTuple):
    """The target, with NaN for a free gene; the model's data; and each state's direct targets."""

    target: Float[np.ndarray, " gene"]
    data: Expression
    targets_of: Callable[[int], Int[np.ndarray, " target"]]


def plausibility(
    steering: Steering,
    plans: Sequence[Plan],
    control: Float[np.ndarray, " gene"],
    levels: Float[np.ndarray, "plan gene"],
    evidence: Evidence,
) -> Float[np.ndarray, " plan"]:
    """The log of the target's likelihood under each plan, over that under none."""
    scaled, states = _noise_scale(evidence.data), len(steering.cell.state)
    given = ~np.isnan(evidence.target)
    wanted = (scaled(evidence.target) - scaled(control))[given]
    moves = scaled(levels) - scaled(control)
    # What even the best plan leaves is taken as noise, but a few large misses do not count in it.
    misses = min(np.abs(wanted - moves[:, given]), key=lambda miss: miss @ miss)
    misses = np.minimum(misses, _OUTLYING * np.median(misses))
    noise = np.sqrt(max(np.mean(misses**2), 1e-6 * np.mean(wanted**2), 1e-12))

    def moved_targets(plan: Plan, move: np.ndarray) -> list[int]:
        places = [lever.place for lever, _ in plan if lever.place < states]
        targets = {gene for place in places for gene in evidence.targets_of(place).tolist()}
        sizes = np.where(given, np.abs(move), np.inf)
        return sorted(targets - {*places}, key=lambda gene: -sizes[gene])[:_MOST_TARGETS]

    targets = list(map(moved_targets, plans, moves))
    relays = sorted({gene for genes in targets for gene in genes})
    knockouts = [((Lever(gene, 0, 0, ()), 0.0),) for gene in relays]
    resting, *outcomes = scaled(steering.outcomes([(), *knockouts])[0])
    # What follows from a unit change in each target.
    follows = {}
    for gene, outcome in zip(relays, outcomes, strict=True):
        change = np.nan_to_num(outcome - resting)
        follows[gene] = change / change[gene] if change[gene] else np.arange(len(change)) == gene

    def cost(plan: Plan, move: np.ndarray, genes: list[int]) -> float:
        errors = [_WHOLE * move, *(_PER_TARGET * move[gene] * follows[gene] for gene in genes)]
        # However rough the model, a gene that is knocked out is gone.
        gone = np.isin(np.arange(len(move)), [lever.place for lever, value in plan if not value])
        errors, miss = (np.array(errors) * ~gone)[:, given] / noise, (wanted - move[given]) / noise
        directions, sizes, _ = np.linalg.svd(errors.T, full_matrices=False)
        excused = ((miss @ directions) ** 2 * sizes**2 / (1 + sizes**2)).sum()
        return miss @ miss - excused + np.log1p(sizes**2).sum()

    scores = (wanted @ wanted / noise**2 - np.array([*map(cost, plans, moves, targets)])) / 2
    # Among hundreds of further levers, one will always patch some error of the model.
    price = np.minimum(_PRICE_IN_NOISE * len(wanted) / 2, _PRICE_IN_SCORE * np.abs(scores))
    tuned = np.array([sum(value != 0 for _, value in plan) for plan in plans])
    return scores - price * (np.array([*map(len, plans)]) - 1 + _TUNED * tuned)


def _noise_scale(data: Expression) -> Callable[[Levels], Levels]:
    """Levels in units of each gene's usual change from one sample to the next.

    Amounts count by their logarithms, or one gene's manifold rise would outweigh all else.
    """

    def amounts(levels: Levels) -> Levels:
        return np.exp2(levels) if data.scale == "log" else np.maximum(levels, 0)

    lift = _LIFT * np.asarray(pd.DataFrame(amounts(data.levels)).mean())
    lift = np.fmax(np.where(lift > 0, lift, 1), FEW_COUNTS * (data.scale == "counts"))
    logs = has_logarithm(data)

    def linked(levels: Levels) -> Levels:
        return np.log2(amounts(levels) + lift) if logs else levels

    levels = linked(data.levels)
    steps = np.vstack([np.diff(levels[one.samples], axis=0) for one in data.series] or [levels])
    noise = np.sqrt(np.asarray(pd.DataFrame(steps**2).mean()))
    usual = 1 if logs else np.asarray(pd.DataFrame(np.abs(levels)).mean())
    noise = np.fmax(noise, LEAST_SPREAD * usual)
    return lambda levels: linked(levels) / np.where(noise > 0, noise, 1)
