"""The tables from which any target's evidence for any set of columns follows.

With R a grid point's response and P its precision, the Gram entry of columns a and b is
`(a Rᵀ P R) · b`. Only the bracket depends on the grid point, so one matrix product gives a Gram row
for each target of a block, whatever their grid points, and no Gram matrix is ever stored.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Float32, Int

from grnjax.solvers.factorisations import sweep


class Regression(NamedTuple):
    """A row is a point or, after those, a replicate's departure from its point.

    Attributes:
        lookup: the column of each kind of each cause.
        weighted: `column Rᵀ P R`.
        norms: the diagonal of the Gram matrix, as its parts from points and from replicates.
        levels: `target P R`, whose product with a column is their cross moment.
        squares: `target P target`.
        scales: 1 at a point, and the carry at a replicate.
    """

    columns: Float32[Array, "column row"]
    lookup: Int[Array, "cause kind"]
    weighted: Float32[Array, "grid column row"]
    norms: Float32[Array, "2 grid column"]
    levels: Float32[Array, "grid target row"]
    squares: Float[Array, "grid target"]
    volume: Float[Array, "grid target"]
    freedom: Float[Array, " target"]
    ridges: Float[Array, " ridge"]
    scales: Float32[Array, "carry row"]
    noises: Int[Array, ""]

    def at(self, setting: Int[Array, "... 4"]) -> tuple[Array, Array, Array]:
        """The grid point, the ridge, and the factor on each row of a column."""
        decay, noise, ridge, carry = jnp.moveaxis(setting, -1, 0)
        return decay * self.noises + noise, self.ridges[ridge], self.scales[carry]

    def weigh(self, grid: Array, column: Array, scale: Array) -> Float32[Array, "... row"]:
        """What gives the column's Gram entries, when it is multiplied by other columns."""
        return self.weighted[grid, column] * scale**2


def times(left: Array, right: Array) -> Array:
    return jnp.matmul(left, right, precision="highest")


class Moments(NamedTuple):
    """The products of the active columns with each other, and with the target."""

    gram: Float32[Array, "... slot slot"]
    cross: Float32[Array, "... slot"]


class Solution(NamedTuple):
    """A ridge regression on the active columns. Rows of empty slots are zero."""

    inverse: Float[Array, "... slot slot"]
    weights: Float[Array, "... slot"]
    residual: Float[Array, "..."]
    volume: Float[Array, "..."]


def solve(
    gram: Float[Array, "... slot slot"],
    cross: Float[Array, "... slot"],
    squares: Float[Array, "..."],
    ridge: Float[Array, "..."],
) -> Solution:
    """A batch of ridge regressions, by the sweep operator.

    `gram` and `cross` are zero for empty slots, whose rows of the inverse the caller must mask.
    """
    batch, slots = cross.shape[:-1], cross.shape[-1]
    gram, cross = gram.reshape(-1, slots, slots).transpose(1, 2, 0), cross.reshape(-1, slots).T
    top = jnp.concatenate([gram + jnp.eye(slots)[..., None] * ridge.ravel(), cross[:, None]], 1)
    table = jnp.concatenate([top, jnp.concatenate([cross, squares.reshape(1, -1)])[None]])
    table, volume = sweep(table, slots, ridge.ravel())
    return Solution(
        -table[:slots, :slots].transpose(2, 0, 1).reshape(*batch, slots, slots),
        table[slots, :slots].T.reshape(*batch, slots),
        jnp.maximum(table[slots, slots].reshape(batch), 1e-6 * squares),
        jnp.log(volume).reshape(batch) / 2,
    )
