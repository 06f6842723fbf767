"""One step of the classical fourth-order rule, for loops too tight for diffrax.

`experiments/numerics/runge_kutta.py` times it against diffrax.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
from jaxtyping import ArrayLike, Float

State = TypeVar("State")
Time = Float[ArrayLike, "..."]
Field = Callable[[Time, State], State]

_STAGES = ((0, 1 / 2, 1 / 6), (1 / 2, 1 / 2, 1 / 3), (1 / 2, 1, 1 / 3), (1, 0, 1 / 6))
"""Shares of a step: a stage's time, and its slope's part in the next probe and in the result."""


def rk4_step(field: Field[State], t: Time, state: State, size: Time, *, unroll: bool) -> State:
    """The pytree `state` at `t + size`. A batch may have a `size` for each member.

    Args:
        unroll: compile `field` four times, which runs and differentiates faster if it is small.
    """
    return rk4_trial(field, t, state, size, unroll=unroll)[0]


def rk4_trial(
    field: Field[State], t: Time, state: State, size: Time, *, unroll: bool
) -> tuple[State, State]:
    """`rk4_step`, and its last stage's slope, from which its error can be estimated."""

    def stage(carry: tuple[State, State], shares: Any) -> tuple[tuple[State, State], State]:
        probe, total = carry
        slope = field(t + shares[0] * size, probe)

        def moved(origin: State, share: Float[ArrayLike, ""]) -> State:
            return jax.tree.map(lambda x, k: x + share * size * k, origin, slope)

        return (moved(state, shares[1]), moved(total, shares[2])), slope

    if unroll:
        (_, total), last = reduce(
            lambda done, s: stage(done[0], s), _STAGES, ((state, state), state)
        )
        return total, last
    stages = jnp.asarray(_STAGES, jnp.result_type(size))
    (_, total), slopes = jax.lax.scan(stage, (state, state), stages)
    return total, jax.tree.map(lambda slope: slope[-1], slopes)
