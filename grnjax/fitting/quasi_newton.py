"""Large regularised least squares by L-BFGS, in coordinates that random probes have whitened.

The cost is (|residuals|² + |point|²) / 2. For white noise u, the pull-back J'u has covariance J'J.
So a few dozen backward passes estimate every small diagonal block of the curvature at once, to
the same relative accuracy in stiff and sloppy directions, and the Jacobian is never formed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.optimize import OptimizeResult, minimize

Point = Float[np.ndarray, " parameter"]
Blocks = list[Int[np.ndarray, "block member"]]

_MEMORY = 30


def group(labels: Int[np.ndarray, " parameter"], largest: int) -> Blocks:
    """The parameters that share a label, cut to at most `largest`, and stacked by size."""
    order = np.argsort(labels, kind="stable")
    _, firsts, run, lengths = np.unique(
        labels[order], return_index=True, return_inverse=True, return_counts=True
    )
    place, parts = np.arange(len(order)) - firsts[run], -(-lengths[run] // largest)
    block = firsts[run] + place * parts // lengths[run]
    sizes = np.bincount(block)[block]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes)]


class Whitening(NamedTuple):
    """A block-diagonal matrix W, such that W W' approximates the inverse curvature."""

    blocks: Blocks
    factors: list[Float[np.ndarray, "block member member"]]

    @classmethod
    def of(
        cls, probes: Float[np.ndarray, "probe parameter"], gradient: Point, blocks: Blocks
    ) -> "Whitening":
        """Each block is damped until its own Newton step is no longer than 1."""
        dampings = np.geomspace(1, 1e16, 49)[:, None, None]
        factors = []
        for members in blocks:
            count, size = len(probes), members.shape[1]
            part = probes.T[members] / np.sqrt(max(count - size, 1))
            values, vectors = np.linalg.eigh(part @ part.swapaxes(1, 2))
            values = np.maximum(values, 1e-15 * values[:, -1:])
            pull = np.einsum("bij,bi->bj", vectors, gradient[members])
            short = ((pull / (values + dampings)) ** 2).sum(-1) <= 1
            short[-1] = True
            factors.append(vectors / np.sqrt(values + dampings[short.argmax(0), 0])[:, None])
        return cls(blocks, factors)

    def times(self, vector: Point, transposed: bool = False) -> Point:
        """W vector, or W' vector."""
        product = np.zeros_like(vector)
        for members, factor in zip(self.blocks, self.factors, strict=True):
            factor = factor.swapaxes(1, 2) if transposed else factor
            product[members] = (factor @ vector[members][..., None])[..., 0]
        return product


def descend(
    evaluate: Callable[[Point], tuple[float, Point]],
    point: Point,
    cost: float,
    gradient: Point,
    whitening: Whitening,
    *,
    evaluations: int,
    tolerance: float,
) -> tuple[Point, float]:
    """The best point found, and its cost. A point that is not finite is never accepted.

    It stops early once three steps together have gained less than `tolerance`. The optimiser is
    SciPy's: optax's is as accurate here, but adds over a second of compiling for each size.
    """
    # SciPy's first step has length 1, which this unit makes the whitened Newton step.
    unit = np.linalg.norm(whitening.times(gradient, transposed=True))
    costs = [cost]

    def whitened(move: Point) -> tuple[float, Point]:
        trial = point + whitening.times(unit * move)
        value, slope = evaluate(trial) if move.any() else (cost, gradient)
        if not np.isfinite(value + slope.sum()):
            return 2 * cost, np.zeros_like(move)
        return value, unit * whitening.times(slope, transposed=True)

    def stop_if_stalled(intermediate_result: OptimizeResult) -> None:
        costs.append(intermediate_result.fun)
        if len(costs) > 3 and costs[-4] - costs[-1] < tolerance:
            raise StopIteration

    found = minimize(
        whitened,
        np.zeros_like(point),
        jac=True,
        method="L-BFGS-B",
        callback=stop_if_stalled,
        options={"maxcor": _MEMORY, "maxfun": evaluations, "ftol": 0, "gtol": 0},
    )
    return point + whitening.times(unit * found.x), costs[-1]
