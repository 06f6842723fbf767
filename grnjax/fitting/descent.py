"""One descent on a weighted squared error plus the prior's."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int

from grnjax.fitting import shooting
from grnjax.fitting.courses import Courses
from grnjax.fitting.families import Prior
from grnjax.fitting.quasi_newton import Blocks, Whitening, descend, group
from grnjax.fitting.shooting import Rows, Unknowns

Vector = Float[np.ndarray, " entry"]

_EVALUATIONS = 40
_LARGEST_BLOCK = 48


class Setup(NamedTuple):
    """What stays the same while one model is trained. See `Prior` for the last four."""

    courses: Courses
    like: Unknowns
    guesses: list[Vector]
    spread: Vector
    owner: Int[np.ndarray, " entry"]
    pool: Int[np.ndarray, " entry"]
    leader: Int[np.ndarray, " entry"]

    @classmethod
    def of(cls, priors: Sequence[Prior], courses: Courses) -> "Setup":
        """The first prior counts. The models of the others are further places to start from."""
        prior, starts = priors[0], courses.first_levels()
        # A start says little about any other parameter, so each is a block of its own.
        alone = -2 - np.arange(starts.size)
        return cls(
            courses,
            Unknowns(prior.model, starts),
            [Unknowns(other.model, starts).vector() for other in priors],
            np.concatenate([prior.spread, np.tile(courses.size, len(starts))]),
            np.concatenate([prior.owner, alone]),
            np.pad(prior.pool, (0, starts.size)),
            np.pad(prior.leader, (0, starts.size), constant_values=-1),
        )

    def led(self, vector: Vector) -> Vector:
        """For each entry, the value of its leader, or 0."""
        return np.where(self.leader >= 0, vector[self.leader], 0)

    def standardised(self, vector: Vector, centre: Vector) -> Vector:
        """The distance of each trained entry from the prior's centre, in standard deviations."""
        free, offset = self.spread > 0, vector - centre
        return (offset - self.led(offset))[free] / self.spread[free]


def puller(predict: Any, like: Unknowns, inputs: Any, steps: int | None) -> Callable[..., Any]:
    inputs = jax.device_put(inputs)

    def pull(vector: Vector, weight: Rows, target: Rows) -> Any:
        outputs = shooting.pull_back(predict, vector, like, inputs, steps, weight, target)
        return tuple(map(np.asarray, outputs))

    return pull


def lower_cost(
    pull: Callable[[Vector, Rows, Rows], tuple[Rows, Vector]],
    target: Rows,
    weight: Rows,
    setup: Setup,
    initial: Vector,
    centre: Vector,
    rng: np.random.Generator,
    tolerance: float,
) -> tuple[Vector, bool]:
    """Lower the weighted squared error plus the prior's, and say if little was left to gain."""
    free, nothing = np.flatnonzero(setup.spread), np.zeros_like(target)
    start, followers = setup.standardised(initial, centre), setup.leader >= 0

    def vector(point: Vector) -> Vector:
        move = np.zeros_like(initial)
        move[free] = setup.spread[free] * (point - start)
        return initial + move + setup.led(move)

    def standardise(gradient: Vector) -> Vector:
        through = np.bincount(setup.leader[followers], gradient[followers], len(gradient))
        return ((gradient + through) * setup.spread)[free]

    def evaluate(point: Vector) -> tuple[float, Vector]:
        predicted, gradient = pull(vector(point), weight, weight * target)
        cost = np.sum(weight * (predicted - target) ** 2) + point @ point
        return cost / 2, standardise(gradient) + point

    def probe() -> Vector:
        white = np.sqrt(weight) * rng.choice((-1.0, 1.0), weight.shape)
        return standardise(pull(initial, nothing, white)[1])

    cost, gradient = evaluate(start)
    if not np.isfinite(cost + gradient.sum()):
        return initial, True
    blocks: Blocks = group(setup.owner[free], _LARGEST_BLOCK)
    count = int(1.5 * max(block.shape[1] for block in blocks)) + 6
    whitening = Whitening.of(np.array([probe() for _ in range(count)]), gradient, blocks)
    enough = tolerance * cost + 1e-3
    options = {"evaluations": _EVALUATIONS, "tolerance": enough / 10}
    point, lowest = descend(evaluate, start, cost, gradient, whitening, **options)
    return vector(point), bool(cost - lowest < enough)
