"""Integration on a fixed grid. It loads no diffrax, so a fit starts sooner."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from grnjax.models.base import AbstractModel, State
from grnjax.models.conditions import Conditions, Schedule
from grnjax.solvers.runge_kutta import rk4_step


def grid_states(
    model: AbstractModel,
    state: State,
    times: Float[Array, " time"],
    conditions: Conditions,
    steps: int,
    noise: Any,
    key: PRNGKeyArray | None,
) -> Float[Array, "time state"]:
    """The whole state at each time, by `steps` equal steps between two times."""

    def interval(x: State, span: Any) -> tuple[State, State]:
        t0, t1, key = span
        x = advance(model, x, t0, t1, conditions, steps, noise, key)
        return x, x

    keys = None if noise is None or key is None else jax.random.split(key, len(times) - 1)
    # The backward pass keeps a state per requested time, and redoes the steps between.
    _, states = jax.lax.scan(jax.checkpoint(interval), state, (times[:-1], times[1:], keys))
    return jnp.concatenate([state[None], states])


def advance(
    model: AbstractModel,
    state: State,
    t0: Any,
    t1: Any,
    conditions: Conditions,
    steps: Any,
    noise: Any = None,
    key: PRNGKeyArray | None = None,
) -> State:
    """The state at `t1`. Only a Python number of `steps` can be differentiated in reverse."""
    size = (t1 - t0) / steps

    def step(number: Any, x: State) -> State:
        t = t0 + number * size
        # A schedule keeps one value through a step, so a jump on the grid is exact.
        args = Conditions(*(s(t + size / 2) if isinstance(s, Schedule) else s for s in conditions))
        moved = rk4_step(lambda t, x: model(t, x, args), t, x, size, unroll=True)
        if key is None:
            return moved
        kick = jnp.sqrt(size) * jax.random.normal(jax.random.fold_in(key, number), x.shape, x.dtype)
        return model.confine(moved + noise * model.noise_scale(t, x, args) * kick)

    return jax.lax.fori_loop(0, steps, step, state)
