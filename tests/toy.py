"""A small method with random steps, two rounds and a float64 state, to test what drives methods."""

import time
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

import grnjax as gj
from grnjax.solvers.computation import Cost


class Walk(NamedTuple):
    key: jax.Array
    position: jax.Array
    steps: int
    goal: int


@jax.jit
def _wander(levels, key, position):
    key, now = jax.random.split(key)
    return key, position + levels.mean(0) + jax.random.normal(now, position.shape)


class Wander(gj.AbstractMethod):
    steps: int = 3
    pause: float = 0.0

    def cost(self, problem):
        return Cost(seconds=100.0 * self.steps, memory=2e8)

    def prepare(self, problem):
        return jnp.asarray(problem.data.levels), list(problem.regulators)

    def init(self, shared, task, key):
        return Walk(key, jnp.zeros(shared.shape[1]), 0, self.steps)

    def step(self, shared, state):
        time.sleep(self.pause)
        key, position = _wander(shared, state.key, state.position)
        assert position.dtype == shared.dtype == state.position.dtype == jnp.float64
        return Walk(key, position, state.steps + 1, state.goal)

    def progress(self, shared, state):
        return state.steps / state.goal

    def finish(self, problem, shared, states):
        if states[0].goal == self.steps:
            return [state._replace(goal=2 * self.steps) for state in states]
        weights = np.array([state.position for state in states])[:, problem.targets]
        return problem.network(abs(weights), signs=weights, called=abs(weights) > 3)


LOAD = np.arange(20_000.0)


class Laden(Wander):
    """Its states also carry a large array that no step changes."""

    def init(self, shared, task, key):
        return super().init(shared, task, key), jnp.asarray(LOAD)

    def step(self, shared, state):
        np.testing.assert_array_equal(state[1], LOAD)
        return super().step(shared, state[0]), state[1] + 0

    def progress(self, shared, state):
        return super().progress(shared, state[0])

    def finish(self, problem, shared, states):
        result = super().finish(problem, shared, [walk for walk, _ in states])
        return [(walk, LOAD) for walk in result] if isinstance(result, list) else result


class Neural(gj.AbstractModel):
    """A model of a user's own, which holds a library's classes."""

    mlp: eqx.nn.MLP
    decay: jax.Array

    def vector_field(self, t, x, stimuli):
        return self.mlp(x) - self.decay * x


def data(seed=0, genes=("a", "b", "c", "d")):
    levels = np.random.default_rng(seed).uniform(size=(6, len(genes)))
    return gj.Expression.from_series([(np.arange(6), levels)], genes)
