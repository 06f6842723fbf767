"""The least-squares baseline of Kimura et al. (2013)."""

from typing import ClassVar, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.members import blocks_of
from grnjax.methods.vohradsky.observations import Observations, Regressors, check_shared_settings
from grnjax.methods.vohradsky.result import above_threshold, network_of
from grnjax.methods.vohradsky.rex_method import AbstractRexMethod, Searches, State
from grnjax.solvers import rex
from grnjax.solvers.computation import Cost
from grnjax.solvers.rex import seconds_to_draw


class LeastSquares(AbstractRexMethod):
    """Vohradský's model fitted to each gene's slopes by searching all its parameters at once.

    It minimises the squared error of the slopes, plus `penalty` times the summed size of all but
    the `max_regulators` largest weights.

    It is a baseline of Kimura et al. (2013).

    Attributes:
        penalty: larger gives fewer edges.
        max_regulators: how many weights go free of the penalty.
        normalise: work in units taken from the data, with standardised regulators, and with the
            error as a share of the slopes' sum of squares.
        span: as for `Kimura`.
        generations: the most that a search runs.
        patience: a search stops after this many generations without progress.
        tolerance: progress is a fall of the best value by more than this share.
        threshold: an edge is called if its weight is this share of its target's largest.
    """

    uses: ClassVar = frozenset({"steady states", "perturbations"})

    penalty: float = 0.02
    max_regulators: int = 0
    normalise: bool = True
    span: int | None = None
    generations: int = 20_000
    patience: int = 500
    tolerance: float = 1e-3
    threshold: float = 0.05

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """The paper's settings, with any `changes`. It swept the penalty.

        They are max_regulators=5, normalise=False, span=5, generations=100000, patience=1000 and
        tolerance=0.
        """
        paper = {"max_regulators": 5, "normalise": False, "span": 5, "generations": 100_000}
        return cls._of(paper | {"patience": 1000, "tolerance": 0.0} | changes)

    def __check_init__(self) -> None:
        check_shared_settings(self.span, self.threshold)
        require(0 <= self.penalty < np.inf, f"penalty must be 0 or more, not {self.penalty}.")
        require(self.max_regulators >= 0, "max_regulators must be 0 or more.")

    def cost(self, problem: Problem) -> Cost:
        generations = min(self.generations, self.patience + 200 * len(problem.regulators))
        seconds = len(problem.targets) * generations * _seconds_per_generation(problem)
        populations = len(problem.targets) * 160 * (len(problem.regulators) + 3) ** 2
        memory, targets = 4e8 + populations + 2 * _bytes_per_gene(problem), len(problem.targets)
        drawing = targets * generations * seconds_to_draw(len(problem.regulators) + 3)
        return Cost(seconds, memory, targets, drawing + seconds / 30)

    def prepare(self, problem: Problem) -> tuple[Searches, list[np.ndarray]]:
        observed = Observations.of(problem.data, self.span, self.normalise)
        regressors = Regressors.of(problem, observed, centre=self.normalise, scale=self.normalise)
        level, slope, weight = (
            part[:, problem.targets].T.astype(float)
            for part in (observed.levels, observed.slopes, observed.known)
        )
        if self.normalise:
            total = (slope**2).sum(1, keepdims=True)
            weight /= np.where(total > 0, total, 1)
        count = len(problem.regulators)
        penalties = self.penalty * (np.arange(count) < count - self.max_regulators)
        upper = np.append(np.full(count + 1, 5.0 if self.normalise else 30.0), [3.0, 3.0])
        searches = Searches(
            _objective,
            jax.device_put((regressors.levels, penalties)),
            (level, slope, weight, regressors.possible.T),
            rex.Box(-upper, upper),
            problem.target_names,
            problem.seed,
            self.steps_of(_seconds_per_generation(problem)),
            (observed.units, regressors),
        )
        widest = problem.hardware.batch_size(len(problem.targets), _bytes_per_gene(problem))
        return searches, blocks_of(problem, widest)

    def finish(self, problem: Problem, shared: Searches, states: list[State]) -> Network:
        (points, values), (units, regressors) = self.best(shared, states), shared.context
        fitted = (points[:, :-3].T * regressors.possible)[regressors.back]
        fit = regressors.parameters(fitted, points[:, -3], *np.exp(points[:, -2:].T))
        called = above_threshold(fitted, self.threshold)
        return network_of(problem, units, fit, fitted, called, per_target={"objective": values})


def _objective(
    common: tuple[Array, Array], gene: tuple[Array, ...], points: rex.Points
) -> Float[Array, " point"]:
    """A point holds the weights, the bias, ln α and ln β."""
    (levels, penalties), (level, slope, weight, possible) = common, gene
    weights = points[:, :-3] * possible
    bias, alpha, beta = points[:, -3:-2], jnp.exp(points[:, -2:-1]), jnp.exp(points[:, -1:])
    residual = slope + beta * level - alpha * jax.nn.sigmoid(weights @ levels.T + bias)
    size = jnp.abs(weights)
    return residual**2 @ weight + (size * penalties[rex.ranks(size)]).sum(1)


def _seconds_per_generation(problem: Problem) -> float:
    dimension, points = len(problem.regulators) + 3, len(problem.data.samples)
    return 5e-5 + 4 * dimension * (points * (4e-9 + 1e-10 * dimension) + 2e-9 * dimension**2)


def _bytes_per_gene(problem: Problem) -> int:
    dimension = len(problem.regulators) + 3
    return 100 * dimension * len(problem.data.samples) + (5000 + 24 * dimension) * dimension**2
