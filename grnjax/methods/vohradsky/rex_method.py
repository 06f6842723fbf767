"""What the baselines share that search all their parameters at once by REXstar/JGG."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import equinox as eqx
import jax
import numpy as np
from jax import lax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from grnjax.errors import require
from grnjax.methods.base import AbstractMethod
from grnjax.methods.vohradsky.members import choose, random_stream, stack
from grnjax.solvers import rex

Objective = Callable[[Any, Any, rex.Points], rex.Values]


class Searches(NamedTuple):
    """Independent searches in one box.

    Attributes:
        objective: takes `common`, one search's entry of `each`, and a batch of points.
        names: one for each search, which seeds it.
        generations: how many make up one step.
        context: whatever else the method needs to finish.
    """

    objective: Objective
    common: Any
    each: Any
    box: rex.Box
    names: tuple[str, ...]
    seed: int
    generations: int
    context: Any


@dataclass(frozen=True, eq=False)
class State:
    """A block of searches. `stalled` counts each one's generations since it passed `record`."""

    members: Int[np.ndarray, " member"]
    population: rex.Population
    record: Float[np.ndarray, " member"]
    stalled: Int[np.ndarray, " member"]
    generation: int = 0


class AbstractRexMethod(AbstractMethod[Searches, State]):
    """A task is a block of searches. Each ends when `patience` generations bring no progress."""

    generations: eqx.AbstractVar[int]
    patience: eqx.AbstractVar[int]
    tolerance: eqx.AbstractVar[float]

    def __check_init__(self) -> None:
        require(
            min(self.generations, self.patience) > 0, "generations and patience must be 1 or more."
        )
        require(0 <= self.tolerance < 1, f"tolerance must lie in [0, 1), not {self.tolerance}.")

    def steps_of(self, seconds_per_generation: float) -> int:
        """How many generations to run in one step."""
        return int(
            np.clip(0.5 / seconds_per_generation, 1, min(100, self.generations, self.patience))
        )

    def init(self, shared: Searches, task: np.ndarray, key: PRNGKeyArray) -> State:
        size, children, _ = _sizes(shared)
        points = np.stack([shared.box.sample(rng, size) for rng in _streams(shared, task, 0)])
        # In broods, since a whole population's temporaries may not fit in memory.
        padded = np.pad(points, ((0, 0), (0, -size % children), (0, 0)), "edge")
        evaluate = partial(_evaluate, shared.objective, shared.common, _each(shared, task))
        values = [evaluate(brood) for brood in np.split(padded, padded.shape[1] // children, 1)]
        population = rex.Population.of(points, np.concatenate(values, 1)[:, :size])
        return State(task, population, np.asarray(population.least), np.zeros(len(task), int))

    def step(self, shared: Searches, state: State) -> State:
        count, members = shared.generations, state.members
        streams = _streams(shared, members, state.generation + 1)
        draws = stack([rex.Draws.sample(rng, count, *_sizes(shared)) for rng in streams])
        data = shared.objective, shared.common, _each(shared, members)
        evolved = jax.device_get(_evolve(*data, shared.box, state.population, draws))
        population = choose(state.stalled < self.patience, evolved, state.population)
        better = population.least < (1 - self.tolerance) * state.record
        return replace(
            state,
            population=population,
            record=np.where(better, population.least, state.record),
            stalled=np.where(better, 0, state.stalled + count),
            generation=state.generation + count,
        )

    def progress(self, shared: Searches, state: State) -> float:
        ended = state.stalled.min() >= self.patience
        return 1.0 if ended else min(state.generation / self.generations, 1.0)

    def best(self, shared: Searches, states: list[State]) -> tuple[np.ndarray, np.ndarray]:
        """Each search's best point, and its value."""
        count = len(shared.names)
        points = np.concatenate([state.population.best for state in states])
        return points[:count], np.concatenate([state.population.least for state in states])[:count]


def _sizes(shared: Searches) -> tuple[int, int, int]:
    dimension = len(shared.box.lower)
    return (
        rex.POPULATION_PER_DIMENSION * dimension,
        rex.CHILDREN_PER_DIMENSION * dimension,
        dimension,
    )


def _streams(shared: Searches, members: np.ndarray, clock: int) -> list[np.random.Generator]:
    return [random_stream(shared.seed, shared.names[member], clock) for member in members]


def _each(shared: Searches, members: np.ndarray) -> Any:
    return jax.tree.map(lambda part: part[members], shared.each)


@partial(jax.jit, static_argnums=0)
def _evaluate(objective: Objective, common: Any, each: Any, points: Array) -> Array:
    return jax.vmap(partial(objective, common))(each, points)


@partial(jax.jit, static_argnums=0)
def _evolve(
    objective: Objective,
    common: Any,
    each: Any,
    box: rex.Box,
    populations: rex.Population,
    draws: rex.Draws,
) -> rex.Population:
    def search(own: Any, population: rex.Population, draws: rex.Draws) -> rex.Population:
        generation = partial(rex.generation, partial(objective, common, own), box=box)
        return lax.scan(lambda now, draw: (generation(now, draw), None), population, draws)[0]

    return jax.vmap(search)(each, populations, draws)
