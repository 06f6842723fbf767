"""ADMM for a large batch of L1 programs on a GPU: few iterations, each on a program's own inverse.

Penalties count as rows, and each row is weighed by its cost over its residual, anew in each round.
The rounds are dear in arithmetic and cheap in launches. From a cold start they leave the simplex
about one pivot, even where most rows have almost no weight, which stalls `admm`'s shared inverse.
"""

import jax.numpy as jnp
from jax import lax
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Float

from grnjax.solvers.l1.admm import RELAXATION
from grnjax.solvers.l1.basis import Basis, Design, Program, ranked_basis
from grnjax.solvers.slots import dot

ROUNDS, ITERATIONS = 6, 16
STIFFNESS = 0.05
# Residuals below this share of a typical one weigh alike. It shrinks with each round.
SOFTNESS, SHRINKAGE = 0.05, 0.35
COEFFICIENT_SOFTNESS = 0.2


def reweighted_basis(design: Design, program: Program) -> Basis:
    """A basis near the optimum. It is only a guess, so single precision serves."""
    matrix, (y, over, under, penalty) = _single(design.rows), map(_single, program)
    rows, columns = matrix.shape
    identity = jnp.eye(columns, dtype=matrix.dtype)
    # No gradient of the rows reaches this, so it forbids a column as infinity does.
    penalty = jnp.minimum(penalty, jnp.sqrt(rows * ((over + under) ** 2).sum()))
    stacked, target = jnp.vstack([matrix, identity]), jnp.pad(y, (0, columns))
    upper, lower = jnp.concatenate([over, penalty]), -jnp.concatenate([under, penalty])
    weight, cost = (over + under) / (over + under).sum(), (upper - lower) / 2
    softness = SOFTNESS * jnp.where(jnp.arange(len(target)) < rows, 1, COEFFICIENT_SOFTNESS)

    def reweigh(number: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        """One round. Its last result is how far outside its bounds each dual would go."""
        miss, offset, dual, _ = state
        reach = (weight * (jnp.abs(offset[:rows]) + 1e-3 * jnp.abs(y))).sum()
        soft = _single(softness * SHRINKAGE**number) * reach
        stiffness = (
            STIFFNESS * (cost + 1e-6 * cost.mean()) / (jnp.abs(offset) * (number > 0) + soft)
        )
        gram = dot(stacked.T * stiffness, stacked) * (1 + 1e-5 * identity)
        root = solve_triangular(
            lax.linalg.cholesky(gram, symmetrize_input=False), identity, lower=True
        )
        inverse, low, high = dot(root.T, root), lower / stiffness, upper / stiffness
        z = offset + dual / stiffness
        for _ in range(ITERATIONS):  # unrolled, since a loop's counter is a launch too
            force = stiffness * (z - 2 * jnp.clip(z, low, high) - miss)
            # Without the barrier, XLA would work out each z again from all earlier iterations.
            z, force = lax.optimization_barrier((z, force))
            # A correction, so that an inexact inverse does not move the fixed point.
            miss += dot(stacked, dot(inverse, dot(force, stacked)))
            z += RELAXATION * (miss - z + jnp.clip(z, low, high))
        pull = jnp.clip(z, low, high)
        return miss, z - pull, pull * stiffness, jnp.maximum(z - high, low - z)

    zeros = jnp.zeros_like(target)
    outside = lax.fori_loop(0, ROUNDS, reweigh, (-target, -target, zeros, zeros))[-1]
    outside = jnp.where(cost > 0, outside, jnp.inf)
    outside = jnp.where(jnp.pad(jnp.isinf(program.penalty), (rows, 0)), -jnp.inf, outside)
    # A vertex has as many zero offsets as columns. Ranking all together halves the worst pivots.
    return ranked_basis(outside[rows:] - jnp.sort(outside)[columns - 1], outside[:rows])


def _single(array: Float[Array, "..."]) -> Float[Array, "..."]:
    return array.astype(jnp.float32)
