"""How a solve ended, and gradients that respect it."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from grnjax.models.meshes import explaining_shard_map


class Status(IntEnum):
    OK = 0
    BLEW_UP = 1
    TOO_MANY_STEPS = 2
    NO_STEADY_STATE = 3
    TOO_FEW_STEPS = 4
    BAD_TIMES = 5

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
    """`solve(inputs)`, whose derivative is zero, and never NaN, if it fails.

    Masking the output is not enough: a zero cotangent times an infinite derivative is NaN.
    """
    floats, rest = eqx.partition(inputs, eqx.is_inexact_array)
    return _guarded_both_ways(floats, rest, solve=solve)


def guarded_in_reverse(solve: Callable[[Any], Solution], inputs: Any) -> Solution:
    """`guarded`, for a solve that has a rule of its own for `grad` and none for `jvp`."""
    return _guarded(*eqx.partition(inputs, eqx.is_inexact_array), solve)


def _if_ok(status: Array, derivative: Any) -> Any:
    return jax.tree.map(lambda leaf: jnp.where(status == Status.OK, leaf, 0), derivative)


def _of_moving(solve: Callable[[Any], Solution], *fixed: Any) -> Callable[[Any], Any]:
    return lambda moving: tuple(solve(eqx.combine(moving, *fixed)))


@eqx.filter_custom_jvp
def _guarded_both_ways(floats: Any, rest: Any, *, solve: Callable[[Any], Solution]) -> Solution:
    return solve(eqx.combine(floats, rest))


@_guarded_both_ways.def_jvp
def _tangent(primals: Any, tangents: Any, *, solve: Callable[[Any], Solution]) -> Any:
    (floats, rest), (tangent, _) = primals, tangents
    moves = jax.tree.map(lambda _, change: change is not None, floats, tangent)
    moving, fixed = eqx.partition(floats, moves)
    levels, push, status = jax.linearize(_of_moving(solve, fixed, rest), moving, has_aux=True)
    return Solution(levels, status), Solution(_if_ok(status, push(_if_ok(status, tangent))), None)  # pyright: ignore[reportArgumentType]


@eqx.filter_custom_vjp
def _guarded(floats: Any, rest: Any, solve: Callable[[Any], Solution]) -> Solution:
    return solve(eqx.combine(floats, rest))


@_guarded.def_fwd
def _forward(perturbed: Any, floats: Any, rest: Any, solve: Callable[[Any], Solution]) -> Any:
    moving, fixed = eqx.partition(floats, perturbed)
    levels, pull_back, status = jax.vjp(_of_moving(solve, fixed, rest), moving, has_aux=True)
    return Solution(levels, status), (pull_back, status)


@_guarded.def_bwd
def _backward(saved: Any, cotangent: Solution, perturbed: Any, floats: Any, *_: Any) -> Any:
    pull_back, status = saved
    if cotangent.levels is None:
        return jax.tree.map(jnp.zeros_like, floats)
    with explaining_shard_map():
        return _if_ok(status, pull_back(cotangent.levels)[0])
