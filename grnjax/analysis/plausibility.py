"""How plausibly each plan reaches the goal, given that a fitted model's effect sizes are rough.

A perturbation takes a regulator far outside the levels that the model was trained on. Which genes
then move is better known than how far. So a plan's whole response, and its effect on each direct
target with all that follows from it, are taken as uncertain, and the goal's likelihood ranks them.
"""

from collections.abc import Callable, Sequence

import numpy as np
from jaxtyping import Float, Int

from grnjax.analysis.steering import Lever, Plan, Steering

# Standard deviations, as shares of the whole response and of the effect on one target.
_WHOLE, _PER_TARGET = 0.3, 0.7
_MOST_TARGETS = 48
# A further lever must explain this share of the noise, or else of its plan's score.
_PRICE_IN_NOISE, _PRICE_IN_SCORE = 0.5, 0.15


def plausibility(
    steering: Steering,
    plans: Sequence[Plan],
    control: Float[np.ndarray, " gene"],
    levels: Float[np.ndarray, "plan gene"],
    targets_of: Callable[[int], Int[np.ndarray, " target"]],
) -> Float[np.ndarray, " plan"]:
    """The log of the goal's likelihood under each plan, over that under none."""
    goal, states = steering.goal, len(steering.cell.state)
    wanted, moves = -goal.gaps(control), goal.linked(levels) - goal.linked(control)
    misses = wanted - goal.weight * moves
    # What even the best plan leaves is taken as noise.
    left = max((misses**2).sum(1).min(), 1e-6 * wanted @ wanted)
    noise = np.sqrt(left / np.count_nonzero(goal.weight))

    def moved_targets(plan: Plan, move: np.ndarray) -> list[int]:
        places = [lever.place for lever, _ in plan if lever.place < states]
        targets = {gene for place in places for gene in targets_of(place).tolist()} - {*places}
        sizes = np.where(goal.weight > 0, np.abs(goal.weight * move), np.inf)
        return sorted(targets, key=lambda gene: -sizes[gene])[:_MOST_TARGETS]

    targets = list(map(moved_targets, plans, moves))
    relays = sorted({gene for genes in targets for gene in genes})
    knockouts = [((Lever(gene, 0, 0, ()), 0.0),) for gene in relays]
    resting, *outcomes = goal.linked(steering.outcomes([(), *knockouts])[0])
    # What follows from a unit change in each target.
    follows = {}
    for gene, outcome in zip(relays, outcomes, strict=True):
        change = np.nan_to_num(outcome - resting)
        follows[gene] = change / change[gene] if change[gene] else np.arange(len(change)) == gene

    def cost(move: np.ndarray, miss: np.ndarray, genes: list[int]) -> float:
        errors = [_WHOLE * move, *(_PER_TARGET * move[gene] * follows[gene] for gene in genes)]
        directions, sizes, _ = np.linalg.svd((goal.weight * errors).T / noise, full_matrices=False)
        along = miss / noise @ directions
        excused = (along**2 * sizes**2 / (1 + sizes**2)).sum()
        return miss @ miss / noise**2 - excused + np.log1p(sizes**2).sum()

    scores = (wanted @ wanted / noise**2 - np.array([*map(cost, moves, misses, targets)])) / 2
    # Among hundreds of further levers, one will always patch some error of the model.
    price = np.minimum(_PRICE_IN_NOISE * left / noise**2 / 2, _PRICE_IN_SCORE * np.abs(scores))
    return scores - price * np.array([len(plan) - 1 for plan in plans])
