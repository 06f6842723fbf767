"""Exact, differentiable L1 regression: the one interface to the L1 solvers."""

from enum import IntEnum
from functools import partial
from typing import Literal, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, ArrayLike, Float, Int

from grnjax.errors import unknown_name
from grnjax.solvers.hardware import Hardware
from grnjax.solvers.l1.admm import admm_basis
from grnjax.solvers.l1.basis import FREE, Basis, Design, Program, block, invert, refined
from grnjax.solvers.l1.simplex import simplex
from grnjax.solvers.slots import dot, spread, take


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


@partial(jax.jit, static_argnames=("algorithm", "max_pivots", "hardware"))
def l1_solve(
    matrix: Float[ArrayLike, "row column"],
    y: Float[ArrayLike, " row"],
    over: Float[ArrayLike, "#row"] = 1.0,
    under: Float[ArrayLike, "#row"] = 1.0,
    *,
    penalty: Float[ArrayLike, "#column"] = 0.0,
    basis: Basis | None = None,
    algorithm: Literal["auto", "simplex", "admm"] = "auto",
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
        matrix: the predictors, with a row per observation.
        y: the observations.
        over, under: the cost of a fit above, or below, each observation.
        penalty: the cost of each coefficient's size.
        basis: that of an earlier solution of the same shape, to start from.
        algorithm: "simplex"; or "admm", which iterates on one inverse that a batch shares, then
            hands over to the simplex. "auto" turns to it when a large program with no `basis`
            proves to be dense.
        max_pivots: the most steps of the simplex. The default is many times what a cold start
            needs.
        hardware: what to shape the work for, by default the default device.

    Returns:
        The minimiser `value`, its `objective`, its `basis`, the number of `pivots`, and a `status`.
        Its `ok` is false at the pivot limit, and for input that is NaN or a weight below 0.

    Raises:
        ValueError: if the shapes do not agree, or the algorithm is unknown.

    Example:
        levels = np.random.default_rng(0).normal(size=(30, 5))
        print(gj.l1_solve(levels, 2 * levels[:, 0], penalty=1.0).value)
    """
    dtype = jnp.result_type(matrix, y, float)
    matrix, y = jnp.asarray(matrix, dtype), jnp.asarray(y, dtype)
    if matrix.ndim != 2 or y.shape != matrix.shape[:1] or not matrix.size:
        raise ValueError(
            f"Expected a matrix and a y for each of its rows, got {matrix.shape} and {y.shape}."
        )
    if algorithm not in ("auto", "simplex", "admm"):
        raise unknown_name("algorithm", algorithm, ("auto", "simplex", "admm"))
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
        columns=jnp.where(jnp.isinf(take(penalty, start.columns)), FREE, start.columns)
    )
    admm = partial(admm_basis, design, program)
    shortcut = admm if algorithm == "auto" and basis is None and _admm_pays(design) else None
    start = admm(start) if algorithm == "admm" else start
    outcome = simplex(design, program, start, max_pivots, shortcut)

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
    square = block(matrix, basis)
    fixed = lax.stop_gradient(square)
    coefficients = lax.custom_linear_solve(
        partial(dot, square),
        take(y, basis.rows),
        lambda _, wanted: refined(fixed, inverse, wanted),
        lambda _, wanted: refined(fixed.T, inverse.T, wanted),
    )
    return spread(coefficients, basis.columns, matrix.shape[1])


def _admm_pays(design: Design) -> bool:
    """ADMM's inverse is dear for many more columns than rows. A GPU makes its products cheap."""
    rows, columns = design.rows.shape
    return min(rows, columns) > (64 if design.wide else 256) and columns <= 4 * rows
