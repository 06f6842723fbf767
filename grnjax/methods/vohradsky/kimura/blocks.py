"""The host's side of the search: a block of targets, and the calls that advance it together."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.kimura.batches import solve_trials
from grnjax.methods.vohradsky.kimura.search import (
    Gene,
    Memory,
    Orders,
    Rules,
    Search,
    TrialResult,
    advance,
    converged,
)
from grnjax.methods.vohradsky.kimura.waves import evolve_in_waves
from grnjax.methods.vohradsky.members import choose, random_stream, rows_of, stack
from grnjax.methods.vohradsky.observations import Observations, Regressors, time_scales
from grnjax.solvers import rex
from grnjax.solvers.l1.basis import Design

# One call holds this much at most, so that every call has one shape.
BATCHES, GENERATIONS = 8, 50
FOLDS = 4


@dataclass(frozen=True, eq=False)
class Setup:
    """What all blocks share.

    Attributes:
        columns: those of the targets; `names` likewise.
        most_trials: how many a GPU solves in one call.
    """

    observed: Observations
    regressors: Regressors
    rules: Rules
    columns: Int[np.ndarray, " target"]
    names: tuple[str, ...]
    seed: int
    population: int
    children: int
    keep_parents: bool
    most_trials: int

    @classmethod
    def of(
        cls,
        problem: Problem,
        observed: Observations,
        *,
        standardise: bool,
        bounds: tuple[float, float] | None,
        tolerance: float,
        **search: Any,
    ) -> "Setup":
        regressors = Regressors.of(problem, observed, centre=True, scale=standardise)
        levels = regressors.levels
        rules = Rules(
            Design.of(np.column_stack([levels, np.ones(len(levels))]), problem.hardware.wide),
            _fold_subsets(observed.series, observed.span, random_stream(problem.seed, "")),
            _natural_box(problem, observed)
            if bounds is None
            else rex.Box(*np.outer(bounds, [1.0, 1.0])),
            np.array(bounds is None),
            np.array(tolerance, float),
        )
        targets = problem.targets, problem.target_names, problem.seed
        return cls(observed, regressors, jax.device_put(rules), *targets, **search)


def _fold_subsets(
    series: Int[np.ndarray, " point"], span: int, rng: np.random.Generator
) -> Float[np.ndarray, "subset point"]:
    """All the points, then all but each fold.

    Smoothing ties neighbours together, so folds are made of whole series, or stretches of a few.
    """
    timed = series >= 0
    blocks = np.unique(series[timed], return_inverse=True)[1]
    if blocks.max() + 1 < 2 * FOLDS:
        blocks = np.arange(len(blocks)) // np.clip(len(blocks) // (2 * FOLDS), 1, span)
    folds = rng.permutation(blocks.max() + 1)[blocks], rng.permutation((~timed).sum())
    return (np.concatenate(folds) % FOLDS != np.arange(-1, FOLDS)[:, None]).astype(float)


def _natural_box(problem: Problem, observed: Observations) -> rex.Box:
    """α from below the peak production to far above; β as slow and as fast as the data can show."""
    step, length = np.array(time_scales(problem.data)) / observed.units.time
    fastest = 2 / step
    if problem.data.slopes is not None:
        fastest = max(fastest, 10 * np.abs(observed.slopes).max())
    return rex.Box(np.array([-0.5, np.log(0.3 / length)]), np.array([3, np.log(fastest)]))


@dataclass(frozen=True, eq=False)
class Block:
    """Some targets. Every array here has them as its first axis, and idle ones cost nothing."""

    setup: Setup
    targets: Int[np.ndarray, " member"]

    @cached_property
    def genes(self) -> Gene:
        setup, observed = self.setup, self.setup.observed
        columns = setup.columns[self.targets]
        penalty = np.where(setup.regressors.possible[:, self.targets].T, 1.0, np.inf)
        return Gene(
            observed.levels[:, columns].T,
            observed.slopes[:, columns].T,
            observed.known[:, columns].T.astype(float),
            np.pad(penalty, ((0, 0), (0, 1))),
        )

    @property
    def noise_limit(self) -> Float[np.ndarray, " member"]:
        """The C near which noise alone starts to give a standardised regulator a weight."""
        return np.sqrt(np.maximum(self.genes.known.sum(1), 1))

    def unsearched(self, log_c: Float[np.ndarray, " member"]) -> Search:
        size, count = self.setup.population, len(self.targets)
        population = rex.Population.of(np.zeros((count, size, 2)), np.zeros((count, size)))
        return Search(population, log_c, stack([Memory.empty(self.setup.rules.design)] * count))

    def populate(self, search: Search, active: Bool[np.ndarray, " member"], attempt: int) -> Search:
        """Give the active members a new random population, which takes in their best so far."""
        box = jax.device_get(self.setup.rules.box)
        points = np.stack(
            [box.sample(rng, self.setup.population) for rng in self._streams(attempt)]
        )
        if attempt:
            points[:, 0] = search.population.best
        search, fits = self.solve(search, trials(points, search.log_c[:, None]), active)
        fresh = rex.Population.of(points, fits.error)
        return search._replace(population=choose(active, fresh, search.population))

    def evolve(
        self, search: Search, generations: Int[np.ndarray, " member"], attempt: int, starts: range
    ) -> Search:
        """Run each member's generations, or fewer if its search converges.

        Args:
            starts: the generations at which new random numbers are drawn. A CPU takes one stretch.
        """
        sizes = GENERATIONS, self.setup.population, self.setup.children, 2
        stretches = [
            stack([rex.Draws.sample(rng, *sizes) for rng in self._streams(attempt, start + 1)])
            for start in starts
        ]
        rules, keep_parents = self.setup.rules, self.setup.keep_parents
        if not rules.design.wide:
            orders = self._no_orders._replace(draws=stretches[0], generations=generations)
            return advance(rules, self.genes, search, orders, keep_parents)[0]

        def errors(owners: np.ndarray, points: np.ndarray) -> np.ndarray:
            nonlocal search
            wanted = trials(points, search.log_c[owners, None])
            search, fits = self._solve_together(search, owners, wanted)
            return fits.error

        draws = jax.tree.map(
            lambda *parts: np.hstack([part[:, : starts.step] for part in parts]), *stretches
        )
        done = partial(converged, gene=self.genes, tolerance=float(rules.tolerance))
        population = evolve_in_waves(
            errors, done, search.population, draws, generations, rules.box, keep_parents
        )
        return search._replace(population=population)

    def solve(
        self,
        search: Search,
        wanted: Float[np.ndarray, "member trial 4"],
        active: Bool[np.ndarray, " member"],
    ) -> tuple[Search, TrialResult]:
        """The fit for each trial of the active members."""
        if self.setup.rules.design.wide:
            search, fits = self._solve_together(search, np.flatnonzero(active), wanted[active])
            # An idle member gets a neighbour's fit, which nothing reads.
            return search, rows_of(fits, np.maximum(active.cumsum() - 1, 0))
        count, width, parts = len(self.targets), self.setup.children, []
        for first in range(0, wanted.shape[1], BATCHES * width):
            chunk = wanted[:, first : first + BATCHES * width]
            size = chunk.shape[1]
            padded = np.pad(chunk, ((0, 0), (0, BATCHES * width - size), (0, 0)), "edge")
            orders = self._no_orders._replace(
                trials=padded.reshape(count, BATCHES, width, 4), batches=active * -(-size // width)
            )
            search, fits = advance(
                self.setup.rules, self.genes, search, orders, self.setup.keep_parents
            )
            parts.append([part.reshape(count, -1, *part.shape[3:])[:, :size] for part in fits])
        return search, TrialResult(*(np.concatenate(part, 1) for part in zip(*parts, strict=True)))

    def _solve_together(
        self,
        search: Search,
        owners: Int[np.ndarray, " row"],
        wanted: Float[np.ndarray, "row trial 4"],
    ) -> tuple[Search, TrialResult]:
        """Rows of trials, each row of one member, as a GPU's batch."""
        setup, memory, owners = self.setup, search.memory, owners.repeat(wanted.shape[1])
        fits, _, optimal = solve_trials(
            setup.rules, self._genes_on_device, owners, wanted.reshape(-1, 4), setup.most_trials
        )
        tally = partial(np.bincount, minlength=len(self.targets))
        memory = memory._replace(
            solved=memory.solved + tally(owners), unsolved=memory.unsolved + tally(owners[~optimal])
        )
        fits = TrialResult(*(part.reshape(*wanted.shape[:2], *part.shape[1:]) for part in fits))
        return search._replace(memory=memory), fits

    @cached_property
    def _genes_on_device(self) -> Gene:
        return jax.device_put(self.genes)

    @cached_property
    def _no_orders(self) -> Orders:
        count, width = len(self.targets), self.setup.children
        draws = rex.Draws(
            np.zeros((count, GENERATIONS, 3), int),
            np.zeros((count, GENERATIONS, width, 2)),
            np.zeros((count, GENERATIONS, width, 3)),
        )
        none = np.zeros(count, int)
        return Orders(np.zeros((count, BATCHES, width, 4)), none, draws, none)

    def _streams(self, *clock: int) -> list[np.random.Generator]:
        setup = self.setup
        return [random_stream(setup.seed, setup.names[target], *clock) for target in self.targets]


def trials(points: np.ndarray, log_c: np.ndarray, subset: np.ndarray | int = 0) -> np.ndarray:
    """Points of the box with their ln C and subset, broadcast together."""
    return np.stack(np.broadcast_arrays(points[..., 0], points[..., 1], log_c, subset), -1)
