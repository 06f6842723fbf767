"""Indexing by slots, of which those that hold -1 are unused.

None of these needs a sort or a scatter, so a loop made of them can be compiled as a single kernel.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int, Shaped


def dot(left: Float[Array, "..."], right: Float[Array, "..."]) -> Float[Array, "..."]:
    return jnp.matmul(left, right, precision="highest")


def at(array: Shaped[Array, "..."], index: Int[Array, ""], axis: int = 0) -> Shaped[Array, "..."]:
    """`array[index]` with the index clamped."""
    return lax.dynamic_index_in_dim(
        array, index, axis, keepdims=False, allow_negative_indices=False
    )


def take(values: Float[Array, " size"], index: Int[Array, " slot"]) -> Float[Array, " slot"]:
    """`values[index]`, with 0 in unused slots."""
    return jnp.where(index >= 0, gather(values, index), 0)


def spread(
    values: Float[Array, " slot"], index: Int[Array, " slot"], size: int
) -> Float[Array, " size"]:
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


def gather(array: Array, index: Array | tuple[Array, Array]) -> Array:
    return jnp.asarray(array).at[index].get(mode="clip", wrap_negative_indices=False)


def mix(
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
