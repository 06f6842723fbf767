"""Penalised L1 programs, and the vertices that solve them.

    minimise  Σ_k over_k max(r_k, 0) + under_k max(−r_k, 0) + Σ_m penalty_m |v_m|,   r = A v − y

A vertex fits as many rows exactly as it has non-zero coefficients. Only that square block of A is
ever inverted, so a sparse solution is cheap however many columns there are.
"""

from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from grnjax.solvers.factorisations import invert_independent
from grnjax.solvers.slots import dot, extent, gather, mix

FREE = -1


class Design(eqx.Module):
    """A matrix as the solvers want it, prepared once for all the programs that share it.

    Attributes:
        rows: the matrix, each column divided by its `scale` so that tolerances can be absolute.
        columns: its transpose, as both are read a vector at a time.
        wide: whether many programs run in step, as on a GPU.
    """

    rows: Float[Array, "row column"]
    columns: Float[Array, "column row"]
    scale: Float[Array, " column"]
    wide: bool = eqx.field(static=True)

    @classmethod
    def of(cls, matrix: Float[Any, "row column"], wide: bool) -> "Design":
        """A host matrix is prepared on the host, which needs no compiling."""
        xp = matrix.__array_namespace__()
        peak = xp.abs(matrix).max(0)
        size = xp.sqrt(xp.mean((matrix / xp.where(peak > 0, peak, 1)) ** 2, 0))
        scale = xp.where(peak > 0, peak * size, 1)
        return cls(matrix / scale, (matrix / scale).T, scale, wide)

    def mix_rows(
        self, index: Int[Array, " slot"], factors: Float[Array, " slot"]
    ) -> Float[Array, " column"]:
        return mix(self.rows, index, factors, self.wide)

    def mix_columns(
        self, index: Int[Array, " slot"], factors: Float[Array, " slot"]
    ) -> Float[Array, " row"]:
        return mix(self.columns, index, factors, self.wide)


class Program(NamedTuple):
    """What differs between programs on one `Design`. `penalty` is for the scaled columns."""

    y: Float[Array, " row"]
    over: Float[Array, " row"]
    under: Float[Array, " row"]
    penalty: Float[Array, " column"]


class Basis(NamedTuple):
    """The rows that a vertex fits exactly, and its non-zero columns. Unused slots hold -1."""

    rows: Int[Any, " slot"]
    columns: Int[Any, " slot"]

    @classmethod
    def empty(cls, rows: int, columns: int) -> "Basis":
        """The vertex v = 0 of a matrix of this shape. A pivot may need one spare slot."""
        return cls(*np.full((2, min(rows + 1, columns)), FREE, np.int32))


def ranked_basis(use: Float[Array, " column"], miss: Float[Array, " row"]) -> Basis:
    """The columns whose `use` is positive, with as many of the rows that `miss` least."""
    slots = len(Basis.empty(len(miss), len(use)).rows)
    columns, rows = jnp.argsort(-use)[:slots], jnp.resize(jnp.argsort(miss), (slots,))
    kept = (use[columns] > 0) & (jnp.arange(slots) < len(miss))
    return Basis(*(jnp.where(kept, index, FREE).astype(jnp.int32) for index in (rows, columns)))


def block(matrix: Float[Array, "row column"], basis: Basis) -> Float[Array, "slot slot"]:
    """The basis's square part of the matrix, with zeros in unused slots."""
    used = (basis.rows >= 0)[:, None] & (basis.columns >= 0)
    return jnp.where(used, gather(matrix, (basis.rows[:, None], basis.columns)), 0)


def invert(
    square: Float[Array, "slot slot"], basis: Basis
) -> tuple[Basis, Float[Array, "slot slot"]]:
    """The inverse of a basis's block, with the basis in the order that it refers to.

    Dependent columns and spare rows are dropped, so any guess becomes a valid basis.
    """
    source, inverse = invert_independent(square, basis.rows < 0, extent(basis.columns))
    kept = source >= 0
    rows = jnp.where(kept, gather(basis.rows, source), FREE)
    return Basis(rows, jnp.where(kept, basis.columns, FREE)), inverse


def invert_at_once(
    matrix: Float[Array, "row column"], basis: Basis
) -> tuple[Basis, Float[Array, "slot slot"]]:
    """As `invert`, in a few launches for a whole batch. That of a singular basis is NaN."""
    basis = Basis(*-jnp.sort(-jnp.stack(basis)))
    used = basis.columns >= 0
    inverse = jnp.linalg.inv(block(matrix, basis) + jnp.diag(~used))
    sound = (jnp.abs(inverse) < jnp.finfo(inverse.dtype).eps ** -0.6).all()
    return basis, jnp.where(sound, jnp.where(used[:, None] & used, inverse, 0), jnp.nan)


def refined(
    square: Float[Array, "slot slot"], inverse: Float[Array, "slot slot"], y: Float[Array, " slot"]
) -> Float[Array, " slot"]:
    """Solve square @ x = y, with one correction since a product with an inverse is not stable."""
    rough = dot(inverse, y)
    return rough + dot(inverse, y - dot(square, rough))
