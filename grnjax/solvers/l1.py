"""Exact, differentiable L1 regression: the one interface to the L1 solvers."""

from enum import IntEnum
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from grnjax.solvers.hardware import Hardware
from grnjax.solvers.l1_basis import Basis, Design, Program, block, dot, invert, spread, take
from grnjax.solvers.l1_simplex import simplex


class L1Status(IntEnum):
    OPTIMAL = 0
    PIVOT_LIMIT = 1
    """The value is a vertex on the way. Its basis can start another call."""
    INVALID = 2
    """An input is NaN or infinite, or a weight is negative. The value and its gradients are 0."""


class L1Solution(NamedTuple):
    """A minimiser, with its `L1Status`. `basis` starts a similar program warm."""

    value: Float[Array, " column"]
    objective: Float[Array, ""]
    basis: Basis
    status: Int[Array, ""]
    pivots: Int[Array, ""]

    @property
    def ok(self) -> Array:
        return self.status == L1Status.OPTIMAL


def pivot_limit(rows: int, columns: int) -> int:
    """Several times what a cold start needs."""
    return 1000 + 5 * rows + 100 * min(rows, columns)


@partial(jax.jit, static_argnames=("max_pivots", "hardware"))
def l1_solve(
    matrix: Float[ArrayLike, "row column"],
    y: Float[ArrayLike, " row"],
    over: Float[ArrayLike, "#row"] = 1.0,
    under: Float[ArrayLike, "#row"] = 1.0,
    *,
    penalty: Float[ArrayLike, "#column"] = 0.0,
    basis: Basis | None = None,
    max_pivots: int | None = None,
    hardware: Hardware | None = None,
) -> L1Solution:
    """Weighted quantile regression with an L1 penalty, solved to an exact vertex.

        minimise  Σ_k over_k max(r_k, 0) + under_k max(−r_k, 0) + Σ_m penalty_m |v_m|
        where     r = matrix @ v − y

    The matrix may have any shape and rank. An infinite penalty holds a coefficient at 0, and zero
    weights leave a row out. To solve many programs on one matrix, `vmap` or `lax.map` over the
    other arguments. Derivatives are exact: they are those of the vertex, with its basis held.

    Args:
        basis: that of an earlier solution of the same shape, to start from.
        hardware: what to shape the work for, by default the default device.
    """
    dtype = jnp.result_type(matrix, y, float)
    matrix, y = jnp.asarray(matrix, dtype), jnp.asarray(y, dtype)
    if matrix.ndim != 2 or y.shape != matrix.shape[:1] or not matrix.size:
        raise ValueError(
            f"Expected a [row, column] matrix and a y for each row, got {matrix.shape} and {y.shape}."
        )
    rows, columns = matrix.shape
    over, under, penalty = (
        jnp.broadcast_to(jnp.asarray(weight, dtype), (size,))
        for weight, size in ((over, rows), (under, rows), (penalty, columns))
    )
    finite = jnp.isfinite(matrix).all()
    valid = finite & jnp.isfinite(y + over + under).all() & (penalty >= 0).all()
    valid &= (jnp.minimum(over, under) >= 0).all()
    # The matrix is masked by itself alone, so that it stays shared under vmap.
    matrix = jnp.where(finite, matrix, 0)
    y, over, under, penalty = (jnp.where(valid, part, 0) for part in (y, over, under, penalty))

    design = Design.of(lax.stop_gradient(matrix), (hardware or Hardware.detect()).wide)
    program = lax.stop_gradient(Program(y, over, under, penalty / design.scale))
    start = Basis.empty(rows, columns) if basis is None else basis
    start = start._replace(
        columns=jnp.where(jnp.isinf(take(penalty, start.columns)), -1, start.columns)
    )
    limit = pivot_limit(rows, columns) if max_pivots is None else max_pivots
    outcome = simplex(design, program, start, limit)

    value = _vertex(matrix / design.scale, y, outcome.basis) / design.scale
    residual = dot(matrix, value) - y
    objective = jnp.where(residual > 0, over * residual, -under * residual).sum()
    objective += (jnp.where(value == 0, 0, penalty) * jnp.abs(value)).sum()
    status = jnp.where(outcome.optimal, L1Status.OPTIMAL, L1Status.PIVOT_LIMIT)
    status = jnp.where(valid, status, L1Status.INVALID)
    return L1Solution(value, objective, outcome.basis, status, outcome.pivots)


def _vertex(
    matrix: Float[Array, "row column"], y: Float[Array, " row"], basis: Basis
) -> Float[Array, " column"]:
    """The v that fits the basis's rows exactly, differentiable to any order."""
    basis, inverse = invert(block(lax.stop_gradient(matrix), basis), basis)

    def refined(inverse: Array, apply, wanted: Array) -> Array:  # noqa: ANN001
        rough = dot(inverse, wanted)
        return rough + dot(inverse, wanted - apply(rough))

    coefficients = lax.custom_linear_solve(
        partial(dot, block(matrix, basis)),
        take(y, basis.rows),
        partial(refined, inverse),
        partial(refined, inverse.T),
    )
    return spread(coefficients, basis.columns, matrix.shape[1])
