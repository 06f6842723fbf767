"""ADMM for L1 programs: a rough solution by products of matrices, for the simplex to finish.

The program is split as A v − y = r and v = w, so that one inverse serves every program on a design.
Under `vmap` all of them take the same steps, and no member of the batch waits for another.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Float

from grnjax.solvers.l1.basis import Basis, Design, Program, block, invert, ranked_basis
from grnjax.solvers.l1.pivot import pull
from grnjax.solvers.slots import among, dot, spread, take

ITERATIONS = 200
RELAXATION = 1.6
# The weight of v = w against that of a column in A v − y = r.
COUPLING = 0.1


def admm_basis(design: Design, program: Program, start: Basis) -> Basis:
    """A basis near the optimum, from iterations that begin at the vertex of `start`."""
    y, over, under, penalty = program
    coupling = COUPLING * len(y)
    gram = dot(design.columns, design.rows)
    shared = jnp.linalg.inv(gram + coupling * jnp.eye(len(gram), dtype=gram.dtype))
    weight = (over + under) / 2

    def iterate(_: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        r, w, row_dual, column_dual = state
        # The step follows the size of the residuals, which makes it free of units.
        reach = (weight * jnp.abs(r)).sum() / weight.sum() + 1e-3 * jnp.abs(y).mean()
        step = reach / weight.mean()
        v = dot(design.columns, y + r - step * row_dual) + coupling * w - step * column_dual
        v = dot(shared, v)
        rough_r = RELAXATION * (dot(design.rows, v) - y) + (1 - RELAXATION) * r + step * row_dual
        rough_w = RELAXATION * v + (1 - RELAXATION) * w + step * column_dual / coupling
        row_dual = jnp.clip(rough_r / step, -under, over)
        column_dual = jnp.clip(rough_w * coupling / step, -penalty, penalty)
        r, w = rough_r - step * row_dual, rough_w - step * column_dual / coupling
        return r, w, row_dual, column_dual

    state = lax.fori_loop(0, ITERATIONS, iterate, _at_vertex(design, program, start))
    _, w, row_dual, column_dual = state
    # A coefficient is in use if its dual is on a bound, and a row is fitted if its dual is not.
    use = jnp.where(jnp.abs(column_dual) >= penalty, jnp.abs(w), 0)
    inside = jnp.minimum(over - row_dual, row_dual + under) / weight.mean()
    miss = jnp.abs(dot(design.rows, w) - y) + jnp.where(weight > 0, 0, jnp.inf)
    return ranked_basis(use, jnp.where(inside > 0, -inside, miss))


def _at_vertex(design: Design, program: Program, basis: Basis) -> tuple[Float[Array, " _"], ...]:
    """The residuals, coefficients and duals of a vertex: a fixed point, if it is optimal."""
    y, over, under, penalty = program
    (rows, columns), inverse = invert(block(design.rows, basis), basis)
    coefficients = dot(inverse, take(y, rows))
    w = spread(coefficients, columns, len(penalty))
    r = jnp.where(among(rows, len(y)), 0, dot(design.rows, w) - y)
    pulls = pull(r, over, under)
    force = take(dot(design.columns, pulls), columns)
    force += take(penalty, columns) * jnp.sign(coefficients)
    row_dual = jnp.clip(pulls - spread(dot(force, inverse), rows, len(y)), -under, over)
    return r, w, row_dual, jnp.clip(-dot(design.columns, row_dual), -penalty, penalty)
