"""The factorisations for which a library's form is slower or deadlocks.

`experiments/numerics/` times each against the library, and shows that JAX's CPU backend deadlocks
when two threads call LAPACK on large batches.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from grnjax.solvers.slots import argmax, at, gather


def sweep(
    table: Float[Array, "size size *batch"], count: int, floor: Float[Array, " *batch"]
) -> tuple[Float[Array, "size size *batch"], Float[Array, " *batch"]]:
    """The sweep operator on the first `count` pivots of a symmetric table, none less than `floor`.

        [[A, B], [Bᵀ, C]]  becomes  [[−A⁻¹, A⁻¹B], [BᵀA⁻¹, C − BᵀA⁻¹B]]

    The second result is the determinant of `A / floor`. The batch is last, so that each step is one
    vectorised loop.
    """
    lift = (..., *[None] * floor.ndim)

    def pivot_row(table: Array, slot: Array | int) -> tuple[Array, ...]:
        pivot, here = jnp.maximum(table[slot, slot], floor), (jnp.arange(len(table)) == slot)[lift]
        row = jnp.where(here, -1, table[slot])
        return pivot, row, row / pivot, (~here).astype(table.dtype)

    # The row is carried, since XLA's CPU code does not vectorise a loop that also looks it up.
    def eliminate(slot: Array, state: tuple) -> tuple:
        table, determinant, (pivot, row, scaled, others) = state
        table = table * others[:, None] * others - scaled[:, None] * row
        return table, determinant * pivot / floor, pivot_row(table, slot + 1)

    start = table, jnp.ones_like(floor), pivot_row(table, 0)
    return jax.lax.fori_loop(0, count, eliminate, start)[:2]


def inverse_cholesky(
    gram: Float[Array, "column column *batch"],
    original: Float[Array, "column column *batch"],
    tolerance: float,
) -> Float[Array, "column column *batch"]:
    """The inverse Cholesky factor, with a row of zeros for each dependent column.

    Args:
        original: the Gram matrix before any other columns were projected out.
        tolerance: a column is dependent if no more than this share of its squared norm is new.
    """
    size = len(gram)
    index = jnp.arange(size).reshape(size, *[1] * (gram.ndim - 2))

    def eliminate(i: Array, matrices: tuple[Array, Array]) -> tuple[Array, Array]:
        gram, inverse = matrices
        new = gram[i, i] > tolerance * original[i, i]
        scale = jax.lax.rsqrt(jnp.where(new, gram[i, i], jnp.inf))
        below, row = jnp.where(index > i, gram[i] * scale, 0), inverse[i] * scale
        inverse = jnp.where(index[:, None] == i, row, inverse - below[:, None] * row)
        return gram - below[:, None] * below, inverse

    identity = jnp.broadcast_to(index[:, None] == index, gram.shape).astype(gram.dtype)
    return jax.lax.fori_loop(0, size, eliminate, (gram, identity))[1]


def invert_independent(
    square: Float[Array, "size size"], barred: Bool[Array, " size"], count: Int[Array, ""]
) -> tuple[Int[Array, " size"], Float[Array, "size size"]]:
    """Gauss-Jordan elimination of the first `count` columns, on rows that are not `barred`.

    Gives each column's pivot row, or -1 if it depends on earlier ones, and the inverse of the block
    of those rows and columns, padded with zeros. The entries of `square` should be of order 1.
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

    start = jnp.int32(0), square, jnp.full_like(slots, -1), barred
    _, table, source, _ = jax.lax.while_loop(lambda state: state[0] < count, eliminate, start)
    kept = source >= 0
    return source, jnp.where(kept[:, None] & kept, gather(table, source), 0)
