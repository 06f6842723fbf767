"""One step of the classical fourth-order rule, for loops too tight for diffrax.

`experiments/numerics/runge_kutta.py` times it against diffrax.
"""

from collections.abc import Callable
from functools import reduce
from typing import TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

State = TypeVar("State")

_STAGES = ((0, 1 / 2, 1 / 6), (1 / 2, 1 / 2, 1 / 3), (1 / 2, 1, 1 / 3), (1, 0, 1 / 6))
"""Shares of a step: a stage's time, and its slope's part in the next probe and in the result."""


def rk4_step(
    field: Callable[[Float[ArrayLike, "..."], State], State],
    t: Float[ArrayLike, "..."],
    state: State,
    size: Float[ArrayLike, "..."],
    *,
    unroll: bool,
) -> State:
    """The pytree `state` at `t + size`. A batch may have a `size` for each member.

    Args:
        unroll: compile `field` four times, which runs and differentiates faster if it is small.
    """

    def stage(carry: tuple[State, State], shares: Array | tuple[float, ...]) -> tuple[State, State]:
        probe, total = carry
        slope = field(t + shares[0] * size, probe)

        def moved(origin: State, share: Float[ArrayLike, ""]) -> State:
            return jax.tree.map(lambda x, k: x + share * size * k, origin, slope)

        return moved(state, shares[1]), moved(total, shares[2])

    if unroll:
        return reduce(stage, _STAGES, (state, state))[1]
    stages = jnp.asarray(_STAGES, jnp.result_type(size))
    return jax.lax.scan(lambda *step: (stage(*step), None), (state, state), stages)[0][1]
