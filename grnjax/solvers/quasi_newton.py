"""Large regularised least squares by L-BFGS, in coordinates that random probes have whitened.

The cost is (|residuals|² + |point|²) / 2. For white noise u, the pull-back J'u has covariance J'J.
So a few dozen backward passes estimate every small diagonal block of the curvature at once, to
the same relative accuracy in stiff and sloppy directions, and the Jacobian is never formed.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

Point = Float[np.ndarray, " parameter"]
Blocks = list[Int[np.ndarray, "block member"]]

_MEMORY = 30


def group(labels: Int[np.ndarray, " parameter"], largest: int) -> Blocks:
    """The parameters that share a label, cut to at most `largest`, and stacked by size."""
    order = np.argsort(labels, kind="stable")
    by_size: dict[int, list[np.ndarray]] = {}
    for members in np.split(order, np.flatnonzero(np.diff(labels[order])) + 1):
        for part in np.array_split(members, -(-len(members) // largest) or 1):
            by_size.setdefault(len(part), []).append(part)
    return [np.stack(parts) for size, parts in by_size.items() if size]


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

    def solve(self, gradient: Point) -> Point:
        """W W' gradient."""
        step = np.zeros_like(gradient)
        for members, factor in zip(self.blocks, self.factors, strict=True):
            step[members] = (factor @ (gradient[members][:, None] @ factor).swapaxes(1, 2))[..., 0]
        return step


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

    It stops early once three steps together have gained less than `tolerance`.
    """
    pairs: list[tuple[Point, Point]] = []
    costs, length = [cost], 1.0
    direction = -whitening.solve(gradient)
    for _ in range(evaluations):
        slope = length * direction @ gradient
        if not slope < 0 or (len(costs) > 3 and costs[-4] - cost < tolerance):
            break
        trial = point + length * direction
        trial_cost, trial_gradient = evaluate(trial)
        finite = np.isfinite(trial_cost) and np.isfinite(trial_gradient).all()
        if not (finite and trial_cost <= cost + 1e-4 * slope):
            # Go to the minimum of the parabola through both costs.
            length *= (
                np.clip(slope / (2 * (cost + slope - trial_cost)), 0.1, 0.5) if finite else 0.1
            )
            continue
        move, bend = trial - point, trial_gradient - gradient
        if move @ bend > 0:
            pairs = [*pairs[1 - _MEMORY :], (move, bend)]
        point, cost, gradient, length = trial, trial_cost, trial_gradient, 1.0
        costs.append(cost)
        direction = -_inverse_curvature(gradient, pairs, whitening)
    return point, cost


def _inverse_curvature(vector: Point, pairs: list[tuple[Point, Point]], first: Whitening) -> Point:
    """Nocedal's two-loop recursion."""
    shares = []
    for move, bend in reversed(pairs):
        shares.append(move @ vector / (move @ bend))
        vector = vector - shares[-1] * bend
    vector = first.solve(vector)
    if pairs:
        move, bend = pairs[-1]
        vector *= move @ bend / (bend @ first.solve(bend))
    for (move, bend), share in zip(pairs, reversed(shares), strict=True):
        vector = vector + (share - bend @ vector / (move @ bend)) * move
    return vector
