"""The tables from which any target's evidence for any set of columns follows.

With R a grid point's response and P its precision, the Gram entry of columns a and b is
`(a Rᵀ P R) · b`. Only the bracket depends on the grid point, so one matrix product gives a Gram row
for each target of a block, whatever their grid points, and no Gram matrix is ever stored.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Float32, Int

from grnjax.methods.bayes.columns import Columns
from grnjax.methods.bayes.priors import Priors
from grnjax.methods.bayes.witnesses import Damping
from grnjax.preprocess.alone import Pooled
from grnjax.preprocess.gaps import Gaps
from grnjax.preprocess.noise import Grid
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


def tabulate(
    grid: Grid, columns: Columns, targets: Pooled, damping: Damping, priors: Priors
) -> Regression:
    (points, count), rows = targets.means.shape, columns.values.shape[1]
    gaps, freedom, scatter = Gaps(targets.missing), targets.freedom, targets.scatter
    deviations = damping(targets.deviations[grid.points.replicated]).T
    weighted = _aligned(len(grid), len(columns.values), rows)
    levels = _aligned(len(grid), count, rows)
    squares, volume = np.empty((2, len(grid), count))
    for number, law in enumerate(grid.laws()):
        fit = gaps.integrate(law.precision, law.volume, targets.means)
        metric = law.precision.between(law.response)
        weighted[number, :, :points] = (metric @ columns.values[:, :points].T).T
        weighted[number, :, points:] = law.gain**2 * columns.values[:, points:]
        levels[number, :, :points] = (law.response.T @ fit.weighted).T
        levels[number, :, points:] = law.gain * deviations
        floor = (
            priors.unexplainable * freedom * np.exp(-2 * law.volume / (points + len(deviations.T)))
        )
        squares[number], volume[number] = fit.squares + scatter + floor, fit.volume
    parts = slice(points), slice(points, None)
    norms = np.stack(
        [np.einsum("gcp,cp->gc", weighted[..., p], columns.values[:, p]) for p in parts]
    )
    scales = np.where(np.arange(rows) < points, 1, np.array(priors.carries, np.float32)[:, None])
    tables = columns.values, columns.lookup, weighted, norms, levels, squares, volume, freedom
    settings = np.array(priors.ridges), scales, np.int32(len(grid.noises))
    return Regression(*jax.device_put((*tables, *settings), may_alias=True))


def _aligned(*shape: int) -> Float32[np.ndarray, "..."]:
    """An empty array that JAX can adopt on a CPU without a copy."""
    size = int(np.prod(shape))
    buffer = np.empty(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)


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
    slots = cross.shape[-1]
    gram, cross = jnp.moveaxis(gram, (-2, -1), (0, 1)), jnp.moveaxis(cross, -1, 0)
    lift = (..., *[None] * squares.ndim)
    top = jnp.concatenate([gram + jnp.eye(slots)[lift] * ridge, cross[:, None]], 1)
    table = jnp.concatenate([top, jnp.concatenate([cross, squares[None]])[None]])
    table, volume = sweep(table, slots, ridge)
    return Solution(
        -jnp.moveaxis(table[:slots, :slots], (0, 1), (-2, -1)),
        jnp.moveaxis(table[slots, :slots], 0, -1),
        jnp.maximum(table[slots, slots], 1e-6 * squares),
        jnp.log(volume) / 2,
    )
