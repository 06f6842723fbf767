"""Penalised L1 programs, and the vertices that solve them.

    minimise  Σ_k over_k max(r_k, 0) + under_k max(−r_k, 0) + Σ_m penalty_m |v_m|,   r = A v − y

A vertex fits as many rows exactly as it has non-zero coefficients. Only that square block of A is
ever inverted, so a sparse solution is cheap however many columns there are.
"""

from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Shaped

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
    def of(cls, matrix: Float[Array, "row column"], wide: bool) -> "Design":
        """A host matrix is prepared on the host, which needs no compiling."""
        xp = matrix.__array_namespace__()
        peak = xp.abs(matrix).max(0)
        size = xp.sqrt(xp.mean((matrix / xp.where(peak > 0, peak, 1)) ** 2, 0))
        scale = xp.where(peak > 0, peak * size, 1)
        return cls(matrix / scale, (matrix / scale).T, scale, wide)

    def mix_rows(
        self, index: Int[Array, " slot"], factors: Float[Array, " slot"]
    ) -> Float[Array, " column"]:
        return _mix(self.rows, index, factors, self.wide)

    def mix_columns(
        self, index: Int[Array, " slot"], factors: Float[Array, " slot"]
    ) -> Float[Array, " row"]:
        return _mix(self.columns, index, factors, self.wide)


class Program(NamedTuple):
    """What differs between programs on one `Design`. `penalty` is for the scaled columns."""

    y: Float[Array, " row"]
    over: Float[Array, " row"]
    under: Float[Array, " row"]
    penalty: Float[Array, " column"]


class Basis(NamedTuple):
    """The rows that a vertex fits exactly, and its non-zero columns. Unused slots hold -1."""

    rows: Int[Array, " slot"]
    columns: Int[Array, " slot"]

    @classmethod
    def empty(cls, rows: int, columns: int) -> "Basis":
        """The vertex v = 0 of a matrix of this shape. A pivot may need one spare slot."""
        return cls(*np.full((2, min(rows + 1, columns)), FREE, np.int32))


def block(matrix: Float[Array, "row column"], basis: Basis) -> Float[Array, "slot slot"]:
    """The basis's square part of the matrix, with zeros in unused slots."""
    used = (basis.rows >= 0)[:, None] & (basis.columns >= 0)
    return jnp.where(used, _gather(matrix, (basis.rows[:, None], basis.columns)), 0)


def invert(
    square: Float[Array, "slot slot"], basis: Basis
) -> tuple[Basis, Float[Array, "slot slot"]]:
    """Gauss-Jordan elimination over the used slots, which gives the inverse of a basis's block.

    Dependent columns and spare rows are dropped, so any guess becomes a valid basis.
    """
    slots = jnp.arange(len(square), dtype=jnp.int32)
    smallest = jnp.finfo(square.dtype).eps ** 0.85

    def eliminate(state: tuple) -> tuple:
        j, table, source, spent = state
        column = at(table, j, axis=1)
        i = argmax(jnp.where(spent, 0, jnp.abs(column)))
        pivot = at(column, i)
        usable = (jnp.abs(pivot) > smallest) & ~at(spent, i)
        row = jnp.where(usable, jnp.where(slots == j, 1, at(table, i)) / pivot, 0)
        here = usable & (slots == i)
        rest = jnp.where(slots == j, 0, table) - column[:, None] * row
        source = jnp.where(usable & (slots == j), i, source)
        return j + 1, jnp.where(here[:, None], row, rest), source, spent | here

    end = extent(basis.columns)
    start = jnp.int32(0), square, jnp.full_like(slots, FREE), basis.rows < 0
    _, table, source, _ = lax.while_loop(lambda state: state[0] < end, eliminate, start)
    kept = source >= 0
    inverse = jnp.where(kept[:, None] & kept, _gather(table, source), 0)
    rows = jnp.where(kept, _gather(basis.rows, source), FREE)
    return Basis(rows, jnp.where(kept, basis.columns, FREE)), inverse


def dot(left: Float[Array, "..."], right: Float[Array, "..."]) -> Float[Array, "..."]:
    return jnp.matmul(left, right, precision="highest")


def at(array: Shaped[Array, "..."], index: Int[Array, ""], axis: int = 0) -> Shaped[Array, "..."]:
    """`array[index]` with the index clamped, which XLA fuses where it would not fuse a gather."""
    return lax.dynamic_index_in_dim(
        array, index, axis, keepdims=False, allow_negative_indices=False
    )


def take(values: Float[Array, " size"], index: Int[Array, " slot"]) -> Float[Array, " slot"]:
    """`values[index]`, with 0 in unused slots."""
    return jnp.where(index >= 0, _gather(values, index), 0)


def spread(
    values: Shaped[Array, " slot"], index: Int[Array, " slot"], size: int
) -> Shaped[Array, " size"]:
    """The reverse of `take`: a vector of zeros, with `values` at `index`."""
    hits = index[:, None] == jnp.arange(size, dtype=index.dtype)
    return dot(values, hits.astype(values.dtype))


def among(index: Int[Array, " slot"], size: int) -> Bool[Array, " size"]:
    """Which of `size` places `index` names."""
    return (index == jnp.arange(size, dtype=index.dtype)[:, None]).any(1)


def extent(index: Int[Array, " slot"]) -> Int[Array, ""]:
    """The number of slots up to the last one in use."""
    return jnp.where(index >= 0, jnp.arange(1, len(index) + 1, dtype=jnp.int32), 0).max()


def sort_keys(values: Float[Array, " size"]) -> tuple[Int[Array, " size"], int]:
    """Distinct integers in the order of non-negative `values`, and the mask of their index bits.

    An integer minimum is vectorised, and XLA's `argmin` is not.
    """
    integer = jnp.int64 if values.dtype == jnp.float64 else jnp.int32
    mask = (1 << len(values).bit_length()) - 1
    bits = lax.bitcast_convert_type(values, integer)
    return bits & ~mask | jnp.arange(len(values), dtype=integer), mask


def argmax(values: Float[Array, " size"]) -> Int[Array, ""]:
    """The place of the largest of non-negative `values`, up to their last few bits."""
    keys, mask = sort_keys(values)
    return (keys.max() & mask).astype(jnp.int32)


def _gather(array: Array, index: Array | tuple[Array, Array]) -> Array:
    return jnp.asarray(array).at[index].get(mode="clip", wrap_negative_indices=False)


def _mix(
    vectors: Float[Array, "vector size"],
    index: Int[Array, " slot"],
    factors: Float[Array, " slot"],
    wide: bool,
) -> Float[Array, " size"]:
    """Σ_i factors_i vectors[index_i], where unused slots have a factor of 0."""
    if wide:
        # Under vmap this is one product of matrices for the whole batch.
        return dot(spread(factors, index, len(vectors)), vectors)
    stride, end = 8, extent(index)

    def add(state: tuple) -> tuple:
        first, total = state
        for slot in (first + offset for offset in range(stride)):
            total += jnp.where(slot < end, at(factors, slot), 0) * at(vectors, at(index, slot))
        return first + stride, total

    start = jnp.int32(0), jnp.zeros_like(vectors[0])
    return lax.while_loop(lambda state: state[0] < end, add, start)[1]
