"""How a solve ended, and gradients that respect it."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, Literal, NamedTuple, Protocol

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from grnjax.models.meshes import explaining_shard_map


class Status(IntEnum):
    """How a solve ended.

    Attributes:
        OK: the levels are the answer.
        BLEW_UP: a level grew without bound, or a rate was negative or NaN. Use a bounded model, or
            on a grid more `steps`.
        TOO_MANY_STEPS: the adaptive steps ran out. Give `stiff=True`, or more `max_steps`.
        NO_STEADY_STATE: the trajectory keeps moving. Give times.
        TOO_FEW_STEPS: a fixed step's error is gross. Give more `steps`.
        BAD_TIMES: traced times are out of order, or not finite.
    """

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


class Solve(Protocol):
    def __call__(self, inputs: Any, /, *, differentiated: bool) -> Solution:
        """A solve that is `differentiated` must also keep its derivatives accurate."""
        ...


def guarded(solve: Solve, inputs: Any, mode: Literal["forward", "reverse", "both"]) -> Solution:
    """`solve(inputs)`, whose derivative is zero, and never NaN, if it fails.

    Masking the output is not enough: a zero cotangent times an infinite derivative is NaN.

    Args:
        mode: the ways in which `solve` can be differentiated.
    """
    floats, rest = eqx.partition(inputs, eqx.is_inexact_array)
    if mode == "reverse":
        return _by_vjp(floats, rest, solve)
    return _by_jvp(floats, rest, solve=solve, both=mode == "both")


def _if_ok(status: Array, derivative: Any) -> Any:
    return jax.tree.map(lambda leaf: jnp.where(status == Status.OK, leaf, 0), derivative)


def _of_moving(solve: Solve, *fixed: Any) -> Callable[[Any], Any]:
    return lambda moving: tuple(solve(eqx.combine(moving, *fixed), differentiated=True))


@eqx.filter_custom_jvp
def _by_jvp(floats: Any, rest: Any, *, solve: Solve, both: bool) -> Solution:
    return solve(eqx.combine(floats, rest), differentiated=False)


@_by_jvp.def_jvp
def _tangent(primals: Any, tangents: Any, *, solve: Solve, both: bool) -> Any:
    (floats, rest), (tangent, _) = primals, tangents
    moves = jax.tree.map(lambda _, change: change is not None, floats, tangent)
    moving, fixed = eqx.partition(floats, moves)
    solved = _of_moving(solve, fixed, rest)
    if both:
        levels, push, status = jax.linearize(solved, moving, has_aux=True)
        pushed = push(_if_ok(status, tangent))
    else:
        levels, pushed, status = jax.jvp(solved, (moving,), (tangent,), has_aux=True)
    no_status: Any = None
    return Solution(levels, status), Solution(_if_ok(status, pushed), no_status)


@eqx.filter_custom_vjp
def _by_vjp(floats: Any, rest: Any, solve: Solve) -> Solution:
    return solve(eqx.combine(floats, rest), differentiated=False)


@_by_vjp.def_fwd
def _forward(perturbed: Any, floats: Any, rest: Any, solve: Solve) -> Any:
    moving, fixed = eqx.partition(floats, perturbed)
    levels, pull_back, status = jax.vjp(_of_moving(solve, fixed, rest), moving, has_aux=True)
    return Solution(levels, status), (pull_back, status)


@_by_vjp.def_bwd
def _backward(saved: Any, cotangent: Solution, perturbed: Any, floats: Any, *_: Any) -> Any:
    pull_back, status = saved
    if cotangent.levels is None:
        return jax.tree.map(jnp.zeros_like, floats)
    with explaining_shard_map():
        return _if_ok(status, pull_back(cotangent.levels)[0])
