"""S-tree's steps."""

from typing import ClassVar, NamedTuple, Self

import jax
import numpy as np
from jaxtyping import Float, PRNGKeyArray

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractMethod, Evidence
from grnjax.methods.problem import Problem
from grnjax.methods.s_system.evidence import independent_share
from grnjax.methods.s_system.stree import breeding, tuning
from grnjax.methods.s_system.stree.guidance import promising_structures, restructured
from grnjax.methods.s_system.stree.integration import Stepping
from grnjax.methods.s_system.stree.pool import pool_network
from grnjax.methods.s_system.stree.settings import AbstractSettings
from grnjax.methods.s_system.stree.setup import Setup
from grnjax.methods.s_system.stree.trees import Trees
from grnjax.methods.s_system.system import checked_size
from grnjax.solvers.computation import Cost

_SEARCH_STEPS, _POLISH_STEPS = 20, 100
_VALUES_PER_STEP = 2_000_000
"""A step of the hill climb takes generations until children times measured values reach this."""


class _Search(NamedTuple):
    """One population. `share` is that of the residuals which count as independent."""

    pool: Trees
    seed: np.ndarray
    generation: int = 0
    unchanged: int = 0
    share: float = 1.0


class STree(AbstractSettings, AbstractMethod[Setup, _Search]):
    """Evolve the structure and parameters of an S-system (Cho, Cho and Zhang 2006).

    A tree is scored by integrating it. Each kinetic order that it has is a *leaf*, which settings
    name as `(regulator, target, "production" or "degradation")`. An edge of the prior needs a leaf
    in one of the two terms.

    It suits up to about ten genes that form a closed system, with several series. Its edges gain
    `production_order` and `degradation_order`, and its `model` is an `SSystem`. `tables["pool"]`
    lists the best structures, and `details.model(rank)` gives the equations of any.

    Attributes:
        search: "gradient" fits each child by Levenberg-Marquardt and lets gradients choose most
            mutations. "hill-climb" is the paper's search, from random trees.
        fitness: "likelihood" fits starting levels and each gene's noise too, in any units.
            "relative" is the paper's squared relative error, or mean square if a level is zero.
        required: leaves that every tree has.
        forbidden: leaves that no tree has.
        self_degradation: require each gene in its own degradation.
        factors: known constant factors on rates, as `(gene, term, factor)`.
        max_extra: the most leaves beyond the required ones; by default four per gene.
        production_leaves: the fewest and the most leaves of a production term.
        degradation_leaves: the same for a degradation term.
        max_order: the largest size of a kinetic order.
        max_rate: for "relative", the largest rate before its known factor, in the data's units.
        starts: independent searches, whose pools are merged.
        population: the most trees in a pool.
        children: how many are bred in a generation: an even number. They are tuned together, so a
            GPU wants more.
        generations: the most generations.
        patience: stop once the best tree has not improved for this many generations. None never
            stops early.
        crossover: the probability that two parents swap an equation or a term.
        mutation: the probability that a child's leaf is inserted, deleted or replaced.
        tolerance: the relative error below which the simpler tree wins.
        step_size: for "hill-climb", the standard deviation of a step.
        substeps: for "hill-climb", the most RK4 steps between two times. The first gets 16 more.
        polish: for "hill-climb", refit this many of the best structures by Levenberg-Marquardt at
            the end, and let the simpler win a near tie.
        max_genes: larger systems are refused, as they would take too long.
    """

    uses: ClassVar[frozenset[Evidence]] = frozenset({"perturbations", "prior", "regulator signs"})

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """The paper's search on its five-gene system, with any `changes`.

        It has search="hill-climb", fitness="relative", max_extra=5, max_order=3, starts=1,
        population=10000, children=200 and generations=5000, with no patience and up to 99 leaves in
        a term.
        """
        paper = {
            "search": "hill-climb",
            "fitness": "relative",
            "max_extra": 5,
            "production_leaves": (0, 99),
            "degradation_leaves": (0, 99),
            "max_order": 3.0,
            "starts": 1,
            "population": 10_000,
            "children": 200,
            "generations": 5_000,
            "patience": None,
        }
        return cls._of(paper | changes)

    def cost(self, problem: Problem) -> Cost:
        genes = checked_size(problem, "STree", self.max_genes)
        values = genes * sum(len(series.times) for series in problem.data.series)
        if self.search == "gradient":
            each, generations = 3e-6 * values * genes**2, min(self.generations, 15 + 2 * genes)
        else:
            each, generations = 1e-7 * values * genes**2, self.generations
        seconds = 8 + self.starts * generations * self.children * each
        pools = 100 * self.starts * self.population * genes * (genes + len(problem.data.series))
        return Cost(seconds, 2e8 + pools + 100 * values * (genes**2 + self.children), self.starts)

    def prepare(self, problem: Problem) -> tuple[Setup, range]:
        return Setup.of(self, problem), range(self.starts)

    def init(self, shared: Setup, task: int, key: PRNGKeyArray) -> _Search:
        seed = np.asarray(jax.random.key_data(key))
        rng = np.random.default_rng(seed)
        if self.search == "gradient":
            trees = self._tune(shared, shared.seeds(self.children, rng), rng)
            pool = trees.distinct(self._fitness(shared, trees, 1.0)).take(slice(self.population))
            return _Search(pool, seed, share=self._share(shared, pool, 1.0))
        starts = shared.objective.courses.starts
        trees = breeding.random_trees(shared.rules, self.population, starts, rng)
        batches = (tuning.evaluate(shared.objective, self.stepping, b) for b in self._split(trees))
        return _Search(Trees.joined(batches).take(slice(self.population)), seed)

    def step(self, shared: Setup, state: _Search) -> _Search:
        count = 1
        if self.search == "hill-climb":
            count += _VALUES_PER_STEP // (self.children * shared.objective.courses.value_count)
        for _ in range(count):
            if self.progress(shared, state) < 1:
                state = self._generation(shared, state)
        return state

    def progress(self, shared: Setup, state: _Search) -> float:
        if state.generation >= self.generations or state.unchanged >= (self.patience or np.inf):
            return 1.0
        return state.generation / self.generations

    def finish(self, problem: Problem, shared: Setup, states: list[_Search]) -> Network:
        trees = Trees.joined(state.pool for state in states)
        trees = trees.take(np.isfinite(trees.error))
        require(
            trees.size,
            "STree could integrate none of its trees. With the published settings, scale levels "
            "and time steps to about 1 or raise substeps. Otherwise use the default method.",
        )
        share = float(np.mean([state.share for state in states]))
        trees = trees.distinct(self._fitness(shared, trees, share))
        criteria = trees.misfit
        if self.search == "hill-climb" and self.polish:
            trees = Trees.joined(
                tuning.polish(shared.objective, batch, shared.rules, _POLISH_STEPS, shared.hardware)
                for batch in self._split(trees.take(slice(self.polish)))
            ).take(slice(min(self.polish, trees.size)))
        if self.search == "gradient" or self.polish:
            trees = trees.distinct(_criteria(shared, trees, share))
            criteria = _criteria(shared, trees, share)
        generations = tuple(int(state.generation) for state in states)
        warnings = []
        if self.patience and all(state.unchanged < self.patience for state in states):
            warnings.append(
                f"The best tree was still improving after {self.generations} generations. Raise "
                "the setting generations."
            )
        return pool_network(problem, shared, trees, criteria, generations, warnings)

    def _generation(self, shared: Setup, state: _Search) -> _Search:
        rng = np.random.default_rng([*np.asarray(state.seed), int(state.generation) + 1])
        pool, share, guided = state.pool, float(state.share), self.search == "gradient"
        fitness = self._fitness(shared, pool, share)
        if guided:
            ranks = np.minimum(rng.geometric(0.15, self.children), pool.size) - 1
            parents = np.argsort(fitness, kind="stable")[ranks]
        else:
            parents = rng.integers(pool.size, size=self.children)
        children = breeding.crossover(pool.take(parents), shared.rules, self.crossover, rng)
        children = breeding.mutate(children, shared.rules, self.mutation, rng, 0.1 if guided else 1)
        if guided:
            children = self._with_guided(
                shared, pool, [fitness.argmin(), parents[0]], children, share
            )
        children = self._tune(shared, children, rng)
        scores = self._fitness(shared, children, share)
        pool = breeding.restricted_tournament(pool, fitness, children, scores, self.population, rng)
        improved = scores.min() < fitness.min() - (0.5 if guided else 0)
        if guided and improved:
            share = self._share(shared, pool, share)
        unchanged = 0 if improved else state.unchanged + 1
        return _Search(pool, state.seed, state.generation + 1, unchanged, share)

    def _with_guided(
        self, shared: Setup, pool: Trees, parents: list, bred: Trees, share: float
    ) -> Trees:
        """A third of the children by guided mutation of each parent, and the rest as bred."""
        batches, tried = [], pool.leaves
        for parent in parents:
            terms, leaves, starts, error, _ = pool.take(parent)
            model = tuning.expand_all(shared.objective, terms, starts)
            if np.isfinite(error + model.cost):
                prices = shared.prices / share
                chosen = promising_structures(terms, leaves, model, prices, shared.rules, tried)
                chosen = chosen[: max(self.children // 3, 1)]
                batches.append(Trees.untried(restructured(terms, chosen), chosen, starts))
                tried = np.concatenate([tried, chosen])
        return Trees.joined([*batches, bred]).take(slice(self.children))

    def _tune(self, shared: Setup, trees: Trees, rng: np.random.Generator) -> Trees:
        objective, rules = shared.objective, shared.rules
        if self.search == "gradient":
            return tuning.polish(objective, trees, rules, _SEARCH_STEPS, shared.hardware)
        return tuning.hill_climb(
            objective, self.stepping, trees, rules, shared.factors, self.step_size, rng
        )

    def _fitness(self, shared: Setup, trees: Trees, share: float) -> Float[np.ndarray, " tree"]:
        return _criteria(shared, trees, share) if self.search == "gradient" else trees.error

    def _share(self, shared: Setup, pool: Trees, share: float) -> float:
        courses = shared.objective.courses
        best = pool.take([self._fitness(shared, pool, share).argmin()])
        residuals = np.nan_to_num(tuning.levels(shared.objective, best)[..., 0] - courses.levels)
        residuals = residuals * courses.weights
        counts = np.maximum(np.count_nonzero(courses.weights, (0, 2)), 1)
        variance = np.sum(residuals**2, (0, 2)) / counts + shared.objective.floor
        return independent_share((residuals / np.sqrt(variance)[:, None]).T)

    def _split(self, trees: Trees) -> list[Trees]:
        """Batches of one shape. The last is filled up with trees from the start."""
        rows = np.arange(trees.size + -trees.size % self.children) % trees.size
        return [trees.take(batch) for batch in rows.reshape(-1, self.children)]

    @property
    def stepping(self) -> Stepping:
        """How finely the hill climb integrates."""
        return Stepping(np.float64(0.8), np.int64(self.substeps))


def _criteria(shared: Setup, trees: Trees, share: float) -> Float[np.ndarray, " tree"]:
    return share * trees.misfit + np.sum(trees.leaves * shared.prices, (1, 2, 3))
