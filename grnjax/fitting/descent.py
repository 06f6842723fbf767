"""One descent on a weighted squared error plus the prior's."""

import jax
import numpy as np

from grnjax.fitting import shooting
from grnjax.fitting.courses import Rows
from grnjax.fitting.entries import Vector, flattened
from grnjax.fitting.prior import Prior
from grnjax.fitting.quasi_newton import Whitening, descend, group
from grnjax.fitting.shooting import Shots, Unknowns

_EVALUATIONS = 40
_LARGEST_BLOCK = 48


def lower_cost(
    unknowns: Unknowns,
    prior: Prior,
    shots: Shots,
    steps: int,
    target: Rows,
    weight: Rows,
    rng: np.random.Generator,
    tolerance: float,
) -> tuple[Vector, bool]:
    """The unknowns' new entries, and whether little was left to gain."""
    initial, free, followers = flattened(unknowns), np.flatnonzero(prior.spread), prior.leader >= 0
    start, shots = prior.standardised(initial, prior.centre)[free], jax.device_put(shots)

    def unbounded(point: Vector) -> Vector:
        move = np.zeros_like(initial)
        move[free] = prior.spread[free] * (point - start)
        return initial + move + prior.led(move)

    def pull(point: Vector, weight: Rows, target: Rows) -> tuple[Rows, Vector]:
        wanted = unbounded(point)
        vector = np.clip(wanted, prior.lower, prior.upper)
        predicted, gradient = shooting.pull_back(vector, unknowns, shots, steps, weight, target)
        gradient = np.asarray(gradient) * (vector == wanted)
        gradient += np.bincount(prior.leader[followers], gradient[followers], len(gradient))
        return np.asarray(predicted), (gradient * prior.spread)[free]

    def evaluate(point: Vector) -> tuple[float, Vector]:
        predicted, gradient = pull(point, weight, weight * target)
        cost = np.sum(weight * (predicted - target) ** 2) + point @ point
        return cost / 2, gradient + point

    def probe() -> Vector:
        return pull(start, 0 * weight, np.sqrt(weight) * rng.choice((-1.0, 1.0), weight.shape))[1]

    cost, gradient = evaluate(start)
    # Whitening would turn the bounds oblique, so an entry that presses on one sits out the round.
    moving = np.flatnonzero(~prior.blocked(initial, free, -gradient))
    if not np.isfinite(cost + gradient.sum()) or not len(moving):
        return initial, True
    blocks = [moving[block] for block in group(prior.owner[free[moving]], _LARGEST_BLOCK)]
    count = int(1.5 * max(block.shape[1] for block in blocks)) + 6
    whitening = Whitening.of(np.array([probe() for _ in range(count)]), gradient, blocks)
    enough = tolerance * cost + 1e-3
    options = {"evaluations": _EVALUATIONS, "tolerance": enough / 10}
    point, lowest = descend(evaluate, start, cost, gradient, whitening, **options)
    wanted = unbounded(point)
    vector = np.clip(wanted, prior.lower, prior.upper)
    # A descent that a new bound stopped has more to gain once that entry sits out.
    stopped = ((vector != wanted) & (vector != initial)).any()
    return vector, bool(cost - lowest < enough and not stopped)
