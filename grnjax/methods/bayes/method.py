"""The method's settings, and its steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import jax
import numpy as np
from jaxtyping import PRNGKeyArray

from grnjax.data.network import Network
from grnjax.methods.base import AbstractMethod, Evidence
from grnjax.methods.bayes import chain, noise, columns as C
from grnjax.methods.bayes.beliefs import build_beliefs
from grnjax.methods.bayes.columns import build_columns
from grnjax.methods.bayes.levels import Pooled, standardise
from grnjax.methods.bayes.points import Points
from grnjax.methods.bayes.posterior import Draws
from grnjax.methods.bayes.regression import tabulate
from grnjax.methods.problem import Problem


class State(NamedTuple):
    walker: chain.Walker
    key: PRNGKeyArray
    done: int


class Bayes(AbstractMethod):
    false_share: float = 0.1
    sweeps: int = 100
    chains: int = 2
    max_regulators: int = 10
    copies: int = 2
    block: int = 64

    gives_probabilities: ClassVar[bool] = True
    uses: ClassVar[frozenset[Evidence]] = frozenset(
        ("steady states", "perturbations", "stimuli", "prior", "regulator signs")
    )

    def prepare(self, problem: Problem) -> tuple[tuple, Sequence[int]]:
        data = problem.data
        points = Points.of(data)
        levels = standardise(data, points)
        columns = build_columns(problem, points, levels)
        count = len(problem.targets)
        blocks = -(-count // self.block)
        block = -(-count // blocks)
        order = np.r_[np.arange(count), np.full(blocks * block - count, -1)]
        standard = levels.standard
        if data.perturbation is not None:
            standard = np.where(data.perturbation == 1, standard, np.nan)
        grid = noise.Grid(points, levels.offsets, levels.alike, noise.NOISES)
        tables = tabulate(grid, columns, Pooled.of(points, standard[:, problem.targets[order]]))
        beliefs = jax.device_put(build_beliefs(problem, points, levels, columns, order, prior=True))
        shape = chain.Shape(block, self.copies, len(grid.noises))
        return (tables, beliefs, shape, grid, levels, columns), range(self.chains)

    def init(self, shared, task, key):
        tables, beliefs, shape, *_ = shared
        middle = len(tables.norms) // shape.noises // 2 * shape.noises + 1
        return State(chain.start(tables, beliefs, self.max_regulators, 20, middle), key, 0)

    def step(self, shared, state):
        tables, beliefs, shape, *_ = shared
        span = np.array([0, self.sweeps, self.sweeps // 5, self.sweeps // 25])
        knobs = np.array(list(chain.KNOBS.values()), float)
        walker = chain.advance(tables, beliefs, state.walker, state.key, span, knobs, shape)
        return State(walker, state.key, self.sweeps)

    def progress(self, shared, state):
        return state.done / self.sweeps

    def finish(self, problem, shared, states) -> Network:
        *_, grid, levels, columns = shared
        count, regulators = len(problem.targets), len(problem.regulators)
        total = len(states) * (self.sweeps - self.sweeps // 5)
        chance = sum(np.asarray(s.walker.chance) for s in states)[:count, :regulators].T / total
        signed = sum(np.asarray(s.walker.signed) for s in states)[:count, :regulators].T
        chance = np.minimum(chance, 1)
        ranked = np.sort(chance, None)[::-1]
        good = (np.cumsum(1 - ranked) <= self.false_share * np.arange(1, ranked.size + 1)) & (ranked > 0.5)
        called = chance >= (ranked[good][-1] if good.any() else 2)
        kept = jax.tree.map(lambda *x: np.concatenate(x)[:, :count], *(s.walker.kept for s in states))
        held, step = kept.held, grid.points.step
        on = (held.cause >= 0) & (held.cause < regulators)
        decay = held.grid // len(grid.noises)
        slope = columns.slope[columns.index[held.cause, held.kind]]
        details = Draws(
            np.where(on, held.cause, -1),
            on * kept.weights * slope * grid.gains()[decay][..., None],
            on * np.take(C.LAGS, held.kind // len(C.CENTRES), mode="clip") * step,
            grid.decays[decay] / step,
            np.sqrt(kept.variance),
            *levels.transform,
        )
        global LAST
        LAST = shared, states
        return problem.network(chance, called=called, signs=signed, details=details)
