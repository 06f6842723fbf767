"""The sparsest member of the SVD family, by the gravitation field algorithm."""

from collections.abc import Sequence
from math import ceil
from typing import Literal, NamedTuple, Self

import numpy as np
from jaxtyping import Float, PRNGKeyArray

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractMethod
from grnjax.methods.linear import sparsest
from grnjax.methods.linear.svd_family import (
    PUBLISHED,
    AbstractFamilySettings,
    Decomposition,
    Particular,
)
from grnjax.methods.linear.svd_network import linear_cost, linear_network
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import Cost, host_seed
from grnjax.solvers.hardware import Hardware

# About three seconds' worth of entries to update.
_STEP_ENTRIES = 1.5e9


class _Shared(NamedTuple):
    decomposition: Decomposition
    hardware: Hardware


class _Task(NamedTuple):
    """One family of `size` targets of a group, from its `first` on."""

    group: int
    rank: int
    first: int
    size: int


class _State(NamedTuple):
    """After the last generation, `members` holds only the lightest."""

    task: _Task
    seed: int
    generation: int
    members: Float[np.ndarray, "member target regulator"] | None
    optimal: bool = True


class GFA(AbstractMethod[_Shared, _State], AbstractFamilySettings):
    """The linear model dx/dt = x W + b of least L1 norm (after Zheng et al. 2012).

    A singular value decomposition of the levels gives the family of all W that fit the slopes
    equally well. A search then looks for its sparsest member.

    Its edges gain `weight`, the W that was found, and its `model` is a `Linear`.

    Attributes:
        normalise: give each gene variance 1, and fit its decay apart from the edges.
        basal: fit b. Otherwise it is 0.
        rank: search one family, which keeps at most this many singular values.
        tolerance: singular values below this share of the largest count as 0.
        threshold: call the edges whose weight is at least this large. With neither it nor `top`, an
            information criterion decides on a refit.
        top: call this many edges instead.
        search: "gfa", the gravitation field algorithm; "ga", a genetic algorithm; "sa", simulated
            annealing; or "exact", the optimum by `l1_solve`.
        families: how many families of lower rank to search and average. These leave room for noise,
            and exist however many samples there are. 1 searches only that of full rank.
        population: the dusts of each target, or the individuals, or the annealing steps of a
            generation.
        generations: how often they move.
        groups: how many groups the dusts form. It must divide `population`.
        pace: the share of the way to its group's centre that a dust moves.
        rotation: the probability that a dust also gets a random kick.
        descent: the size, against a kick's, of a further step down the group's mean slope.
        max_hours: a search that is forecast to need more hours of one CPU core is refused.
    """

    search: Literal["gfa", "ga", "sa", "exact"] = "gfa"
    families: int = 6
    population: int = 20
    generations: int = 600
    groups: int = 2
    pace: float = 0.1
    rotation: float = 0.5
    descent: float = 3.0
    max_hours: float = 1.0

    def __check_init__(self) -> None:
        for name in ("families", "population", "generations", "groups"):
            require(
                getattr(self, name) >= 1, f"{name} must be 1 or more, not {getattr(self, name)}."
            )
        require(
            self.search != "gfa"
            or (self.population % self.groups == 0 and self.population > self.groups),
            f"{self.population} dusts do not form {self.groups} equal groups of two or more. "
            "Change population or groups.",
        )
        require(0 < self.pace <= 1, f"pace must be above 0 and at most 1, not {self.pace}.")
        require(0 <= self.rotation <= 1, f"rotation must be from 0 to 1, not {self.rotation}.")
        require(0 <= self.descent < np.inf, f"descent must be 0 or more, not {self.descent}.")
        require(self.max_hours > 0, f"max_hours must be positive, not {self.max_hours}.")

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """One family in the user's units and random kicks alone, with any `changes`.

        It has normalise=False, basal=False, threshold=0.5, families=1, population=60, groups=6,
        pace=0.3 and descent=0.
        """
        search = {"families": 1, "population": 60, "groups": 6, "pace": 0.3, "descent": 0.0}
        return cls._of(PUBLISHED | search | changes)

    def cost(self, problem: Problem) -> Cost:
        regulators, targets = len(problem.regulators), len(problem.targets)
        rank = min(regulators, len(problem.data.samples), self.rank or regulators)
        families = 1 if self.rank or self.families == 1 else self.families + 1
        each = self.generations * (self.population + self.groups * rank / 16)
        if self.search == "ga":
            each = self.generations * self.population * (6 + regulators / 5)
        elif self.search == "exact":
            each = 5 * rank**2
        rest, entries = linear_cost(problem), families * regulators * targets
        seconds = rest.seconds + 1e-9 * each * entries
        require(
            seconds <= 3600 * self.max_hours,
            f"GFA's search is too large: {regulators:,} regulators and {targets:,} targets need "
            f"about {seconds / 3600:,.1f} hours of one CPU core. Choose fewer genes with "
            f"--regulators or --top, or raise max_hours (now {self.max_hours:g}).",
        )
        draws = 64 * sparsest.STRETCH * self.population * regulators
        blocks = families * ceil(targets / _cached_block(self.population, regulators))
        # The decomposition and the refits are done once, on the host.
        tasks = min(blocks, ceil(seconds / rest.seconds))
        on_gpu = np.inf if self.search == "exact" else rest.seconds + (seconds - rest.seconds) / 30
        return Cost(seconds, rest.memory + 8 * entries + 2 * draws, tasks, on_gpu)

    def prepare(self, problem: Problem) -> tuple[_Shared, Sequence[_Task]]:
        decomposition = Decomposition.of(self, problem, self.families)
        largest = max(len(group.targets) for group in decomposition.groups)
        each = 16 * self.population * len(problem.regulators)
        narrow = _cached_block(self.population, len(problem.regulators))
        most = problem.hardware.batch_size(largest, each, narrow)
        full, tasks = ceil(largest / ceil(largest / most)), []
        for number, group in enumerate(decomposition.groups):
            count = len(group.targets)
            size = full if count > full / 4 else 1
            ranks = [rank for rank in group.ranks if 0 < rank < group.free.sum()]
            tasks += [
                _Task(number, r, first, size) for r in ranks for first in range(0, count, size)
            ]
        return _Shared(decomposition, problem.hardware), tasks

    def init(self, shared: _Shared, task: _Task, key: PRNGKeyArray) -> _State:
        return _State(task, host_seed(key), 0, None)

    def step(self, shared: _Shared, state: _State) -> _State:
        task, group = state.task, shared.decomposition.groups[state.task.group]
        targets = group.targets.take(task.first + np.arange(task.size), mode="clip")
        families = shared.decomposition.particular(group, task.rank, targets).families
        if self.search == "exact":
            rows, optimal = map(np.asarray, sparsest.solve_exactly(families, shared.hardware))
            return _State(task, state.seed, self.generations, rows[None], bool(optimal.all()))
        settings = self.population, self.groups, self.pace, self.rotation, self.descent
        tuning = sparsest.Tuning(self.search, self.generations, *settings)
        random, members = np.random.default_rng([state.seed, state.generation]), state.members
        if members is None:
            members = sparsest.scatter(families, tuning, random)
        stretches = ceil(_STEP_ENTRIES / (sparsest.STRETCH * self.population * families.start.size))
        last = min(state.generation + stretches * sparsest.STRETCH, self.generations)
        for done in range(state.generation, last, sparsest.STRETCH):
            members = sparsest.evolve(families, members, done, tuning, random)
        if last == self.generations:
            members = sparsest.lightest(families, members)[None]
        return state._replace(generation=last, members=np.asarray(members))

    def progress(self, shared: _Shared, state: _State) -> float:
        return state.generation / self.generations

    def finish(self, problem: Problem, shared: _Shared, states: list[_State]) -> Network:
        def pick(group: int, rank: int, particular: Particular) -> np.ndarray:
            rows = particular.families.start.copy()
            for task, _, _, members, _ in states:
                if task[:2] == (group, rank) and members is not None:
                    block = rows[task.first : task.first + task.size]
                    block[:] = members[0, : len(block)]
            return rows

        warnings = []
        if not states:
            warnings.append(
                "There was nothing to search: the data leave no choice among the least-squares "
                "solutions, so the weights are those of MinNorm."
            )
        if not all(state.optimal for state in states):
            warnings.append("The exact search reached its limit of pivots before some optima.")
        return linear_network(
            problem, shared.decomposition, pick, weigh_evidence=True, warnings=warnings
        )


def _cached_block(population: int, regulators: int) -> int:
    """How many targets stay in a CPU's cache."""
    return max(2**17 // (population * regulators), 8)
