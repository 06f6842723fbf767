"""Kimura's method: the settings, and the stages that each block of targets goes through."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Bool, Float, Int, PRNGKeyArray

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.errors import listing, require
from grnjax.methods.base import AbstractMethod
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.kimura.batches import admm_suits, bytes_per_trial
from grnjax.methods.vohradsky.kimura.blocks import GENERATIONS, Block, Setup, trials
from grnjax.methods.vohradsky.kimura.evidence import Evidence, cross_validate
from grnjax.methods.vohradsky.kimura.search import (
    REMEMBERED,
    Search,
    TrialResult,
    converged,
    negligible_error,
)
from grnjax.methods.vohradsky.members import blocks_of, choose
from grnjax.methods.vohradsky.observations import Observations, check_shared_settings
from grnjax.methods.vohradsky.result import above_threshold, network_of, rate_units, twin_warning
from grnjax.solvers.computation import Cost

SEARCHES = 7
"""The most that a gene gets while its C is being chosen."""
RETRIES = 3
"""How many of them may go to looking again for an exact fit."""
EXACT_SLOPES = 64
"""How much larger C starts where the slopes are known, and so hold no noise to guard against."""
WIDE_STRETCHES = 4
"""A GPU's step is this much longer, since at its end all genes wait for the slowest."""
FULL_BATCH_BYTES = 4 * 10**9
CONVINCING_T = 3.0
"""Regulators are chosen from many, so this is above the usual 2."""


class Result(NamedTuple):
    """Each member's best point of the box, with its ln C and its fit."""

    point: Float[np.ndarray, "member 2"]
    log_c: Float[np.ndarray, " member"]
    fit: TrialResult
    solved: Int[np.ndarray, " member"]
    unsolved: Int[np.ndarray, " member"]


@dataclass(frozen=True, eq=False)
class State:
    """A block of targets, part of the way through one of its searches.

    Attributes:
        search: None once all have finished.
        active: the members that take part in this search.
        settled: the members whose C is final.
        generation: how many have been run in this search, or -1 before it has a population.
    """

    targets: Int[np.ndarray, " member"]
    search: Search | None
    active: Bool[np.ndarray, " member"]
    settled: Bool[np.ndarray, " member"]
    attempt: int = 0
    generation: int = -1
    result: Result | None = None
    evidence: Evidence | None = None


class Kimura(AbstractMethod[Setup, State]):
    """Vohradský's model by a two-dimensional search over linear programs (Kimura et al. 2013).

    For a gene's maximal rate α and decay rate β, the logit of its production is linear in the
    weights, which an L1 program then finds. REXstar/JGG searches α and β alone.

    Its edges gain `weight`, per unit of the regulator, and include self-edges. `tables["kinetics"]`
    has each target's `alpha`, `beta`, `C` and squared error `S`. Its `model` is a `Vohradsky`, if
    every gene is a target.

    Attributes:
        C: the weight of the data against the L1 penalty; larger gives more edges. By default each
            gene's is cross-validated, and edges are ranked along a path of C instead of by weight.
        normalise: work in units taken from the data, and penalise standardised weights. Without it,
            give `C` and `bounds`.
        bounds: the range of ln α and ln β. By default it covers the rates that the data can show.
        span: how many neighbouring times the smoother looks at. By default a tenth of a series, and
            at least 4.
        generations: the most that one search runs.
        population: the members of a search.
        children: how many are bred in a generation.
        survivors: who may take the parents' places: the "best" of parents and children, or the best
            "children" as in Kobayashi's original.
        tolerance: a search stops once half its members are within this share of the least error. 0
            runs every generation.
        threshold: an edge is called only if its weight is at least this share of its target's
            largest.
    """

    uses: ClassVar = frozenset({"steady states", "perturbations"})

    C: float | None = None
    normalise: bool = True
    bounds: tuple[float, float] | None = None
    span: int | None = None
    generations: int = 1000
    population: int = 40
    children: int = 6
    survivors: Literal["best", "children"] = "best"
    tolerance: float = 0.01
    threshold: float = 0.05

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """The paper's settings, with any `changes`.

        They are C=2000, normalise=False, bounds=(-3, 3), span=5, generations=250 and tolerance=0.
        It took C = 20 for its noisy networks.
        """
        paper = {"C": 2000.0, "normalise": False, "bounds": (-3.0, 3.0), "span": 5}
        return cls._of(paper | {"generations": 250, "tolerance": 0.0} | changes)

    def __check_init__(self) -> None:
        check_shared_settings(self.span, self.threshold)
        require(self.C is None or 0 < self.C < np.inf, f"C must be positive, not {self.C}.")
        require(
            self.normalise or None not in (self.C, self.bounds),
            "Without normalise, give both C and bounds, or start from Kimura.published().",
        )
        require(
            self.bounds is None
            or (len(self.bounds) == 2 and -99 < self.bounds[0] < self.bounds[1] < 99),
            f"bounds must be two rising logarithms, such as (-3, 3), not {self.bounds}.",
        )
        require(
            min(self.population, self.children) >= 3 and self.generations >= 0,
            "population and children must be 3 or more, and generations 0 or more.",
        )
        require(self.tolerance >= 0, f"tolerance must be 0 or more, not {self.tolerance}.")

    def cost(self, problem: Problem) -> Cost:
        points, regulators, targets = _sizes(problem)
        programs = self.population + (3 + self.children) * self.generations
        if self.tolerance:
            programs = min(programs, 700) * (2 if self.C is None else 1)
        pairs = regulators * targets
        memory = 50 * points * len(problem.data.genes) + 150 * pairs + self._bytes_per_gene(problem)
        seconds, on_gpu = targets * programs * _seconds_per_program(points, regulators), np.inf
        if admm_suits(points, regulators):
            # Each size of batch is compiled too, and the Gram matrices are most of the arithmetic.
            on_gpu = 35 + targets * programs * (4e-6 + 2e-12 * points * regulators**2)
        return Cost(seconds, 5e8 + memory, targets, on_gpu)

    def prepare(self, problem: Problem) -> tuple[Setup, list[np.ndarray]]:
        # A gene has about three generations' children in a wave.
        widest = _most_trials(problem) // (5 * self.children // 2) if problem.hardware.wide else 1
        return self.setup(problem), blocks_of(problem, max(widest, 1))

    def setup(self, problem: Problem) -> Setup:
        return Setup.of(
            problem,
            Observations.of(problem.data, self.span, self.normalise),
            standardise=self.normalise,
            bounds=self.bounds,
            tolerance=self.tolerance,
            population=self.population,
            children=self.children,
            keep_parents=self.survivors == "best",
            most_trials=_most_trials(problem),
        )

    def init(self, shared: Setup, task: np.ndarray, key: PRNGKeyArray) -> State:
        block, everyone = Block(shared, task), np.ones(len(task), bool)
        first = self.C or block.noise_limit * (EXACT_SLOPES if shared.observed.exact else 1)
        search = block.unsearched(np.log(first) * everyone)
        return State(task, search, everyone, everyone & (self.C is not None))

    def step(self, shared: Setup, state: State) -> State:
        block, search, done = Block(shared, state.targets), state.search, state.generation
        assert search is not None
        if done < 0:
            search = block.populate(search, state.active, state.attempt)
            return replace(state, search=search, generation=0)
        moving = state.active & ~converged(search.population, block.genes, self.tolerance)
        if done >= self.generations or not moving.any():
            return self._conclude(block, state, search)
        affordable = 0.3 / _seconds_per_program(*shared.regressors.levels.shape) / self.children
        stretch = int(np.clip(affordable, 1, GENERATIONS))
        stretches = WIDE_STRETCHES if shared.rules.design.wide else 1
        count = min(stretches * stretch, self.generations - done)
        starts = range(done, done + count, stretch)
        search = block.evolve(search, moving * count, state.attempt, starts)
        return replace(state, search=search, generation=done + count)

    def _conclude(self, block: Block, state: State, search: Search) -> State:
        """Fit the best point, and search again for the genes that turn out to want another C."""
        point, log_c = search.population.best, search.log_c
        search, fits = block.solve(search, trials(point, log_c)[:, None], state.active)
        fit = jax.tree.map(lambda part: part[:, 0], fits)
        result = Result(point, log_c, fit, search.memory.solved, search.memory.unsolved)
        state = replace(state, result=choose(state.active, result, state.result or result))
        choosing = state.active & ~state.settled
        if not choosing.any():
            return replace(state, search=None)
        search, wanted, evidence = cross_validate(block, search, choosing)
        if state.evidence and not block.setup.observed.exact:
            # The sparse path around the first C ranks noisy edges best, whatever C fits best.
            evidence = evidence._replace(score=state.evidence.score)
        state = replace(state, evidence=choose(choosing, evidence, state.evidence or evidence))
        inexact = fit.error > 1e3 * negligible_error(block.genes)
        # Known slopes promise an exact fit, so a search that finds none may have lost its way.
        retrying = block.setup.observed.exact and state.attempt < RETRIES
        wanted = log_c if retrying else wanted
        active = choosing & inexact & ((wanted != log_c) | retrying)
        if not active.any():
            return replace(state, search=None)
        # A C that fell is final, unless it fell as far as it could and is still large.
        falling = (log_c - wanted > np.log(7)) & (np.exp(wanted) > 1.5 * block.noise_limit)
        settled = ~active | (wanted < log_c) & ~falling | (state.attempt + 2 >= SEARCHES)
        search = search._replace(log_c=np.where(active, wanted, log_c))
        following = {"attempt": state.attempt + 1, "generation": -1}
        return replace(state, search=search, active=active, settled=settled, **following)

    def progress(self, shared: Setup, state: State) -> float:
        if state.search is None:
            return 1.0
        share = (state.generation + 1) / (self.generations + 2)
        return share if self.C else 1 - 0.5**state.attempt * (1 - share / 2)

    def finish(self, problem: Problem, shared: Setup, states: list[State]) -> Network:
        def joined(trees: list[Any]) -> Any:
            return jax.tree.map(
                lambda *parts: np.concatenate(parts)[: len(problem.targets)], *trees
            )

        result, back = joined([state.result for state in states]), shared.regressors.back
        fitted = result.fit.weights[:, :-1].T[back]
        scores, called = fitted, above_threshold(fitted, self.threshold)
        if self.C is None:
            score, t, stable = (part.T[back] for part in joined([s.evidence for s in states]))
            scores = np.where(fitted == 0, score, np.copysign(score, fitted))
            called &= stable & (t >= CONVINCING_T)
        observed, bias = shared.observed, result.fit.weights[:, -1]
        fit = shared.regressors.parameters(
            fitted, bias, result.fit.alpha, np.exp(result.point[:, 1])
        )

        lower, upper = jax.device_get(shared.rules.box)
        on_bound = (np.minimum(result.point - lower, upper - result.point) < 1e-3).any(1)
        per_target = {
            "C": np.exp(result.log_c),
            "S": result.fit.error * rate_units(problem, observed.units) ** 2,
            "on_bound": on_bound,
            "programs": result.solved,
        }
        warnings = twin_warning(problem, observed) + self._warnings(problem, on_bound, result)
        return network_of(
            problem, observed.units, fit, scores, called, per_target=per_target, warnings=warnings
        )

    def _warnings(self, problem: Problem, on_bound: np.ndarray, result: Result) -> tuple[str, ...]:
        names, warnings = np.array(problem.target_names), []
        if self.bounds and on_bound.any():
            warnings.append(
                f"α or β ended on a bound for {listing(names[on_bound])}. The bounds may not suit "
                "the units of these data: widen them, or use the defaults."
            )
        if (unsolved := result.unsolved > 0).any():
            warnings.append(
                f"Some linear programs for {listing(names[unsolved])} stopped short of their "
                "optimum, so these fits may not be the best."
            )
        return tuple(warnings)

    def _bytes_per_gene(self, problem: Problem) -> int:
        points, regulators, _ = _sizes(problem)
        slots = min(points, regulators) + 1
        return self.children * 8 * (5 * slots * regulators + 20 * points) + 16 * REMEMBERED * slots


def _sizes(problem: Problem) -> tuple[int, int, int]:
    return len(problem.data.samples), len(problem.regulators), len(problem.targets)


def _most_trials(problem: Problem) -> int:
    """A power of two. More than fill a GPU would only leave fewer tasks for other GPUs."""
    each = bytes_per_trial(*_sizes(problem)[:2])
    most = problem.hardware.batch_size(max(FULL_BATCH_BYTES // each, 1), each)
    return 1 << most.bit_length() - 1


def _seconds_per_program(points: int, regulators: int) -> float:
    return 2e-5 + 2.5e-9 * points * regulators + 1e-6 * regulators
