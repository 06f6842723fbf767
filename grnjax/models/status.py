"""How a solve ended, and gradients that respect it."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int


class Status(IntEnum):
    OK = 0
    BLEW_UP = 1
    TOO_MANY_STEPS = 2
    NO_STEADY_STATE = 3

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


class Solution(NamedTuple):
    """The genes' levels, with a `Status`.

    The levels are always finite. Unless the status is OK they are no answer, and their gradient
    is zero.
    """

    levels: Float[Array, "... gene"]
    status: Int[Array, "..."]

    @property
    def ok(self) -> Bool[Array, "..."]:
        return self.status == Status.OK


def guarded(solve: Callable[[Any], Solution], inputs: Any) -> Solution:
    """`solve(inputs)`, whose reverse-mode gradient is zero, and never NaN, if it fails.

    Masking the output is not enough: a zero cotangent times an infinite derivative is NaN.
    """
    floats, rest = eqx.partition(inputs, eqx.is_inexact_array)
    return _guarded(floats, rest, solve)


@eqx.filter_custom_vjp
def _guarded(floats: Any, rest: Any, solve: Callable[[Any], Solution]) -> Solution:
    return solve(eqx.combine(floats, rest))


@_guarded.def_fwd
def _forward(perturbed: Any, floats: Any, rest: Any, solve: Callable[[Any], Solution]) -> Any:
    moving, fixed = eqx.partition(floats, perturbed)

    def levels_and_status(moving: Any) -> tuple[Array, Array]:
        solution = solve(eqx.combine(moving, fixed, rest))
        return solution.levels, solution.status

    levels, pull_back, status = jax.vjp(levels_and_status, moving, has_aux=True)
    return Solution(levels, status), (pull_back, status)


@_guarded.def_bwd
def _backward(saved: Any, cotangent: Solution, perturbed: Any, floats: Any, *_: Any) -> Any:
    pull_back, status = saved
    if cotangent.levels is None:
        return jax.tree.map(jnp.zeros_like, floats)
    (gradient,) = pull_back(cotangent.levels)
    return jax.tree.map(lambda leaf: jnp.where(status == Status.OK, leaf, 0), gradient)
