"""Filling the tables of `Regression`, one grid point at a time.

The products are written for NumPy and JAX alike. A GPU makes them where the tables will stay, and
a CPU in NumPy, which needs no compiling.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import methodcaller
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float32

from grnjax.methods.bayes.columns import Columns
from grnjax.methods.bayes.priors import Priors
from grnjax.methods.bayes.regression import Regression
from grnjax.methods.bayes.witnesses import Damping
from grnjax.preprocess.alone import Pooled
from grnjax.preprocess.gaps import Gaps
from grnjax.preprocess.noise import Grid
from grnjax.solvers.block_diagonal import BlockDiagonal
from grnjax.solvers.devices import usable_cores
from grnjax.solvers.hardware import Hardware

CHUNK = 2**17
"""How many values a CPU takes at once, so that they stay in its cache."""
DENSE = 320
"""Up to this many points, one dense product is quicker than one for each block."""


class _Matrix(NamedTuple):
    """A `BlockDiagonal` as a tree of arrays, with the factor that replicates' rows get instead."""

    blocks: list[Any]
    lowered: Any
    beyond: Any

    @classmethod
    def of(cls, matrix: BlockDiagonal, beyond: float, dtype: type) -> "_Matrix":
        if matrix.starts[-1] <= DENSE:
            matrix = BlockDiagonal([matrix @ np.eye(matrix.starts[-1])])
        # Subnormal numbers would slow every product.
        blocks = [dtype(block * (np.abs(block) > 1e-20)) for block in matrix.blocks]
        return cls(blocks, None if matrix.lowered is None else dtype(matrix.lowered), dtype(beyond))

    @property
    def points(self) -> int:
        return sum(map(len, self.blocks))

    def after(self, rows: Any) -> Any:
        """`rows @ self`."""
        xp, ends = rows.__array_namespace__(), np.cumsum([len(block) for block in self.blocks])
        *runs, replicates = xp.split(rows, ends, axis=1)
        parts = [*map(xp.matmul, runs, self.blocks)]
        parts += [self.beyond * replicates] if replicates.size else []
        product = xp.concat(parts, axis=1) if len(parts) > 1 else parts[0]
        if self.lowered is not None:
            lowered = xp.pad(self.lowered, ((0, replicates.shape[1]), (0, 0)))
            product -= rows @ lowered @ lowered.T
        return product


def _weighted(metric: _Matrix, columns: Any) -> tuple[Any, Any]:
    weighted, xp = metric.after(columns), columns.__array_namespace__()
    parts = slice(metric.points), slice(metric.points, None)
    return weighted, xp.stack([xp.vecdot(weighted[:, p], columns[:, p]) for p in parts], axis=1)


def _levels(law: tuple[_Matrix, _Matrix], targets: Any) -> tuple[Any, Any]:
    (precision, response), xp = law, targets.__array_namespace__()
    weighted, points = precision.after(targets), slice(precision.points)
    squares = xp.vecdot(weighted[:, points], targets[:, points])
    return response.after(weighted.astype(np.float32)), squares


def tabulate(
    grid: Grid,
    columns: Columns,
    targets: Pooled,
    damping: Damping,
    priors: Priors,
    hardware: Hardware,
) -> Regression:
    (points, count), rows = targets.means.shape, columns.values.shape[1]
    deviations = damping(targets.deviations[grid.points.replicated])
    values = np.ascontiguousarray(np.vstack([targets.means, deviations]).T)
    lacking = np.flatnonzero(targets.missing.any(0))
    gaps, means = Gaps(targets.missing[:, lacking]), targets.means[:, lacking]
    kind = _OnDevice if hardware.wide else _OnHost
    weighted, levels = kind(_weighted, columns.values, len(grid)), kind(_levels, values, len(grid))
    volume, floors = np.empty((len(grid), count)), np.empty((len(grid), 1))
    for number, law in enumerate(grid.laws()):
        fit = gaps.integrate(law.precision, law.volume, means)
        volume[number], floors[number] = law.volume, np.exp(-2 * law.volume / rows)
        volume[number, lacking] = fit.volume
        weighted.add(_Matrix.of(law.precision.between(law.response), law.gain**2, np.float32))
        levels.replace(lacking, fit.filled.T)
        levels.add(
            (
                _Matrix.of(law.precision, 1, np.float64),
                _Matrix.of(law.response, law.gain, np.float32),
            )
        )
    norms = np.moveaxis(np.array(weighted.summaries), 2, 0)
    squares = np.array(levels.summaries) + targets.scatter
    squares += priors.unexplainable * targets.freedom * floors
    scales = np.where(np.arange(rows) < points, 1, np.array(priors.carries, np.float32)[:, None])
    tables = columns.values, columns.lookup, weighted.table, norms, levels.table, squares, volume
    settings = targets.freedom, np.array(priors.ridges), scales, np.int32(len(grid.noises))
    return Regression(*jax.device_put((*tables, *settings), may_alias=True))


class _OnHost:
    """A table with a layer of `function(matrices, rows)` for each grid point, and its summaries."""

    def __init__(self, function: Any, rows: np.ndarray, layers: int) -> None:
        self.function, self.rows, self.summaries = function, rows, []
        self.table = _aligned(layers, *rows.shape)
        # Getting the memory from the system takes longer than the products, and cores can share it.
        with ThreadPoolExecutor(usable_cores()) as pool:
            pool.map(methodcaller("fill", 0), self.table)

    def replace(self, which: np.ndarray, starts: np.ndarray) -> None:
        self.rows[which, : starts.shape[1]] = starts

    def add(self, matrices: Any) -> None:
        layer, parts = self.table[len(self.summaries)], []
        size = max(CHUNK // self.rows.shape[1], 256)
        for first in range(0, len(layer), size):
            chunk = slice(first, first + size)
            layer[chunk], summary = self.function(matrices, self.rows[chunk])
            parts.append(summary)
        self.summaries.append(np.concatenate(parts))


class _OnDevice:
    def __init__(self, function: Any, rows: np.ndarray, layers: int) -> None:
        self.function, self.rows, self.summaries = function, jnp.asarray(rows), []
        self.table = jnp.zeros((layers, *rows.shape), jnp.float32)

    def replace(self, which: np.ndarray, starts: np.ndarray) -> None:
        self.rows = self.rows.at[which, : starts.shape[1]].set(starts)

    def add(self, matrices: Any) -> None:
        layer = len(self.summaries)
        self.table, summary = fill_layer(self.function, self.table, layer, matrices, self.rows)
        self.summaries.append(summary)


@partial(jax.jit, static_argnums=0, donate_argnums=1)
def fill_layer(function: Any, table: Any, layer: int, matrices: Any, rows: Any) -> tuple[Any, Any]:
    with jax.default_matmul_precision("highest"):
        values, summary = function(matrices, rows)
    return table.at[layer].set(values), summary


def _aligned(*shape: int) -> Float32[np.ndarray, "..."]:
    """An empty array that JAX can adopt on a CPU without a copy."""
    size = int(np.prod(shape))
    buffer = np.empty(size + 16, np.float32)
    start = -buffer.ctypes.data % 64 // 4
    return buffer[start : start + size].reshape(shape)
