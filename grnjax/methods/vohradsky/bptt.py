"""The two baselines of Kimura et al. (2013) that fit whole trajectories."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractMethod
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.free_run import Courses, FreeRun, error
from grnjax.methods.vohradsky.members import choose, random_stream
from grnjax.methods.vohradsky.observations import check_shared_settings
from grnjax.methods.vohradsky.rex_method import AbstractRexMethod, Searches, State
from grnjax.solvers import rex
from grnjax.solvers.computation import Cost
from grnjax.solvers.rex import seconds_to_draw

PUBLISHED = {"normalise": False, "exponential": False}
ITERATIONS_PER_STEP = 200


@dataclass(frozen=True, eq=False)
class Descents:
    """A batch of starts on their way down."""

    points: Float[np.ndarray, "start parameter"]
    errors: Float[np.ndarray, " start"]
    moving: np.ndarray
    iterations: int = 0


class BPTTLS(AbstractMethod[FreeRun, Descents]):
    """Back-propagation through time, minimised by Polak-Ribière conjugate gradients.

    It is a baseline of Kimura et al. (2013). It fits Vohradský's model to free runs from each
    series' first levels.

    Attributes:
        starts: how many random starts to descend from. The best one is kept.
        max_weight: weights and biases start between this and its negative.
        iterations: the most that a descent takes, the trials of its line searches included.
        tolerance: a descent stops when 200 iterations lower the error by less than this share.
        normalise: work in units taken from the data.
        exponential: solve the decay exactly over each step, which never diverges. The paper's Euler
            step does once β Δt exceeds 2.
        threshold: an edge is called if its weight is this share of its target's largest.
    """

    uses: ClassVar = frozenset({"perturbations"})

    starts: int = 8
    max_weight: float = 0.5
    iterations: int = 4000
    tolerance: float = 1e-3
    normalise: bool = True
    exponential: bool = True
    threshold: float = 0.05

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """One start and Euler steps in the data's own units, with any `changes`.

        It has normalise=False, exponential=False, starts=1 and max_weight=30.
        """
        return cls._of(PUBLISHED | {"starts": 1, "max_weight": 30.0} | changes)

    def __check_init__(self) -> None:
        _check(self.max_weight, self.threshold)
        require(min(self.starts, self.iterations) > 0, "starts and iterations must be 1 or more.")
        require(0 <= self.tolerance < 1, f"tolerance must lie in [0, 1), not {self.tolerance}.")

    def cost(self, problem: Problem) -> Cost:
        seconds = 4 * self.starts * self.iterations * _seconds_per_run(problem)
        return Cost(seconds, 5e8 + self.starts * _bytes_per_descent(problem), -(-self.starts // 4))

    def prepare(self, problem: Problem) -> tuple[FreeRun, list[np.ndarray]]:
        run = FreeRun.of(problem, self.normalise, self.exponential)
        width = problem.hardware.batch_size(self.starts, _bytes_per_descent(problem), narrow=4)
        points = run.box(self.max_weight).sample(random_stream(problem.seed, ""), self.starts)
        batches = -(-self.starts // width)
        return run, list(np.resize(points, (batches, width, points.shape[1])))

    def init(self, shared: FreeRun, task: np.ndarray, key: PRNGKeyArray) -> Descents:
        return Descents(task, np.full(len(task), np.inf), np.ones(len(task), bool))

    def step(self, shared: FreeRun, state: Descents) -> Descents:
        count = min(ITERATIONS_PER_STEP, self.iterations)
        points, errors = jax.device_get(_descend(shared.courses, state.points, count))
        better = state.moving & (errors < state.errors)
        kept = choose(better, (points, errors), (state.points, state.errors))
        moving = better & (errors < (1 - self.tolerance) * state.errors)
        return Descents(*kept, moving, state.iterations + count)

    def progress(self, shared: FreeRun, state: Descents) -> float:
        return min(state.iterations / self.iterations, 1.0) if state.moving.any() else 1.0

    def finish(self, problem: Problem, shared: FreeRun, states: list[Descents]) -> Network:
        best = min(states, key=lambda state: state.errors.min())
        point = best.points[best.errors.argmin()]
        return shared.network(problem, point, best.errors.min(), self.threshold)


class BPTTGA(AbstractRexMethod):
    """The same error as `BPTTLS`, minimised over all parameters at once by REXstar/JGG.

    The population grows with the square of the number of genes, so it suits about ten at most.

    Attributes:
        max_weight: weights and biases are searched between this and its negative.
        generations: the most that the search runs.
        patience: it stops after this many generations without progress.
        tolerance: progress is a fall of the least error by more than this share.
        normalise, exponential, threshold: as for `BPTTLS`.
    """

    uses: ClassVar = frozenset({"perturbations"})

    max_weight: float = 30.0
    generations: int = 10_000
    patience: int = 500
    tolerance: float = 1e-2
    normalise: bool = True
    exponential: bool = True
    threshold: float = 0.05

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """Euler steps in the data's own units and a long search, with any `changes`.

        It has normalise=False, exponential=False, generations=100000, patience=1000 and
        tolerance=0.
        """
        stopping = {"generations": 100_000, "patience": 1000, "tolerance": 0.0}
        return cls._of(PUBLISHED | stopping | changes)

    def __check_init__(self) -> None:
        _check(self.max_weight, self.threshold)

    def cost(self, problem: Problem) -> Cost:
        genes = len(problem.involved)
        dimension = genes * (genes + 3)
        memory = 1000 * dimension**2 + 100 * dimension * genes * len(problem.data.samples)
        seconds = self.generations * _seconds_per_generation(problem)
        drawing = self.generations * seconds_to_draw(dimension)
        return Cost(seconds, 4e8 + memory, gpu_seconds=drawing + seconds / 30)

    def prepare(self, problem: Problem) -> tuple[Searches, list[np.ndarray]]:
        run = FreeRun.of(problem, self.normalise, self.exponential)
        box, step = run.box(self.max_weight), self.steps_of(_seconds_per_generation(problem))
        searches = Searches(_errors, run.courses, (), box, ("",), problem.seed, step, run)
        return searches, [np.array([0])]

    def finish(self, problem: Problem, shared: Searches, states: list[State]) -> Network:
        points, errors = self.best(shared, states)
        return shared.context.network(problem, points[0], errors[0], self.threshold)


def _errors(courses: Courses, _: Any, points: rex.Points) -> rex.Values:
    return jax.vmap(partial(error, courses))(points)


@partial(jax.jit, static_argnames="iterations")
def _descend(courses: Courses, points: rex.Points, iterations: int) -> tuple[Array, Array]:
    import optimistix as optx

    def descend(point: Array) -> tuple[Array, Array]:
        solver = optx.NonlinearCG(rtol=1e-12, atol=1e-12)
        solution = optx.minimise(
            lambda point, _: error(courses, point), solver, point, max_steps=iterations, throw=False
        )
        return solution.value, error(courses, solution.value)

    return jax.vmap(descend)(points)


def _check(max_weight: float, threshold: float) -> None:
    check_shared_settings(None, threshold)
    require(0 < max_weight < np.inf, f"max_weight must be positive, not {max_weight}.")


def _seconds_per_run(problem: Problem) -> float:
    genes = len(problem.involved)
    return len(problem.data.samples) * genes * (1.5e-8 + 2e-10 * genes)


def _seconds_per_generation(problem: Problem) -> float:
    dimension = len(problem.involved) * (len(problem.involved) + 3)
    return 4 * dimension * (_seconds_per_run(problem) + 2e-8 * dimension + 1e-10 * dimension**2)


def _bytes_per_descent(problem: Problem) -> int:
    return 100 * len(problem.involved) * (len(problem.involved) + len(problem.data.samples))
