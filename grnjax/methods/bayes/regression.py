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
from grnjax.preprocess.alone import Pooled
from grnjax.preprocess.gaps import Gaps
from grnjax.preprocess.noise import Grid
from grnjax.solvers.factorisations import sweep

UNEXPLAINABLE = 0.01
"""The share of a gene's variance that no model may claim to explain."""
MOST_LEVERAGE = 0.95
BACKGROUND_TOLL, TOLL_FREE = 0.1, 40
"""The log evidence by which the background must win, per point beyond the first few. It holds a
target's siblings, which often say more of their regulator's protein than its own mRNA does."""
RIDGES = (0.01, 0.1, 0.3, 1.0)
"""The measurement variance over the prior variance of a weight."""


class Regression(NamedTuple):
    """A row is a point or, after those, a replicate's departure from its point.

    Attributes:
        lookup: the column of each kind of each cause. A sweep sees only its block's view.
        weighted: `column Rᵀ P R`.
        norms: the diagonal of the Gram matrix.
        levels: `target P R`, whose product with a column is their cross moment.
        squares: `target P target`.
    """

    columns: Float32[Array, "column row"]
    lookup: Int[Array, "view cause kind"]
    views: Int[Array, " block"]
    weighted: Float32[Array, "grid column row"]
    norms: Float32[Array, "grid column"]
    levels: Float32[Array, "grid target row"]
    squares: Float[Array, "grid target"]
    volume: Float[Array, "grid target"]
    freedom: Float[Array, " target"]
    ridges: Float[Array, " ridge"]


def tabulate(
    grid: Grid, columns: Columns, targets: Pooled, views: Int[np.ndarray, " block"]
) -> Regression:
    """`views` gives each block's view of the columns."""
    (points, count), rows = targets.means.shape, columns.values.shape[1]
    gaps, freedom, scatter = Gaps(targets.missing), targets.freedom, targets.scatter
    deviations = targets.deviations[grid.points.replicated].T
    weighted = _aligned(len(grid), len(columns.values), rows)
    levels = _aligned(len(grid), count, rows)
    squares, volume = np.empty((2, len(grid), count))
    for number, law in enumerate(grid.laws()):
        fit = gaps.integrate(law.precision, law.volume, targets.means)
        metric = law.response.T @ law.precision @ law.response
        metric *= np.abs(metric) > 1e-20  # subnormal numbers are slow
        weighted[number, :, :points] = columns.values[:, :points] @ metric.astype(np.float32)
        weighted[number, :, points:] = law.gain**2 * columns.values[:, points:]
        levels[number, :, :points] = fit.weighted.T @ law.response
        levels[number, :, points:] = law.gain * deviations
        floor = UNEXPLAINABLE * freedom * np.exp(-2 * law.volume / (points + len(deviations.T)))
        squares[number], volume[number] = fit.squares + scatter + floor, fit.volume
        if law.own:
            volume[number] += _left_out(law.own, fit.squares, squares[number], freedom)
            volume[number] += BACKGROUND_TOLL * max(points - TOLL_FREE, 0)
    norms = np.einsum("gcp,cp->gc", weighted, columns.values)
    index = columns.index, views
    tables = columns.values, *index, weighted, norms, levels, squares, volume, freedom
    return Regression(*jax.device_put((*tables, np.array(RIDGES)), may_alias=True))


def _left_out(
    own: float,
    between: Float[np.ndarray, " target"],
    squares: Float[np.ndarray, " target"],
    freedom: Float[np.ndarray, " target"],
) -> Float[np.ndarray, " target"]:
    """The log evidence that a target loses once it is taken out of the background.

    It is a rank-one change. `between` is the part of `squares` that lies between points.
    """
    leverage = np.minimum(own * between, MOST_LEVERAGE)
    growth = between / squares * leverage / (1 - leverage)
    return (freedom * np.log1p(growth) + np.log1p(-leverage)) / 2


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
