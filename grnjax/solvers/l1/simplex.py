"""The simplex for L1 programs: runs of pivots between fresh inversions of the basis.

Every basis is feasible, so any is a warm start.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from grnjax.solvers.l1.basis import (
    FREE,
    Basis,
    Design,
    Program,
    block,
    invert,
    invert_at_once,
    refined,
)
from grnjax.solvers.l1.pivot import Edge, Vertex, best_edge, pivot, pull
from grnjax.solvers.slots import among, dot, extent, spread, take


class Outcome(NamedTuple):
    """Where the simplex stopped. `value` is for the scaled columns; `residual` is A v − y."""

    basis: Basis
    value: Float[Array, " column"]
    residual: Float[Array, " row"]
    pivots: Int[Array, ""]
    optimal: Bool[Array, ""]


def simplex(
    design: Design,
    program: Program,
    start: Basis,
    max_pivots: int | None = None,
    shortcut: Callable[[Basis], Basis] | None = None,
) -> Outcome:
    """Solve from `start`, in few slots for as long as the solution is sparse enough.

    Args:
        shortcut: gives a better basis to go on from, should the solution turn out to be dense.
    """
    slots = len(start.rows)
    if max_pivots is None:
        max_pivots = 1000 + 5 * len(program.y) + 100 * slots  # many times what a cold start needs
    outcome = _unsolved(program, start)
    for width in (width for width in (32, 128) if 2 * width < slots):
        outcome = _descend(design, program, outcome, width, max_pivots)
    if shortcut is not None:
        basis = lax.cond(outcome.optimal, lambda basis: basis, shortcut, outcome.basis)
        outcome = outcome._replace(basis=basis)
    return _descend(design, program, outcome, slots, max_pivots)


def few_pivots(design: Design, program: Program, start: Basis, count: int) -> Outcome:
    """Up to `count` pivots, in a fixed number of launches: for a GPU's batch of good guesses.

    A singular `start` stays as it is, with a value of NaN. `simplex` can repair it.
    """
    outcome = _descend(design, program, _unsolved(program, start), len(start.rows), count, True)
    return outcome._replace(optimal=outcome.optimal & jnp.isfinite(outcome.value).all())


def _unsolved(program: Program, start: Basis) -> Outcome:
    value = jnp.zeros_like(program.penalty)
    return Outcome(start, value, -program.y, jnp.int32(0), jnp.array(False))


def _descend(
    design: Design,
    program: Program,
    start: Outcome,
    width: int,
    max_pivots: int,
    fixed: bool = False,
) -> Outcome:
    """Go on from `start` in the first `width` slots, until it is optimal or they are all in use.

    Args:
        fixed: make one run of `max_pivots` turns, in which an optimal vertex stays as it is.
    """
    y, over, under, penalty = program
    rows, slots = len(y), len(start.basis.rows)
    eps, size = jnp.finfo(y.dtype).eps, jnp.abs(y).mean()
    hair = jnp.asarray(np.random.default_rng(0).uniform(1, 2, rows + width), y.dtype)
    hair = hair * eps * jnp.where(size > 0, size, 1)

    def has_room(basis: Basis) -> Bool[Array, ""]:
        return (basis.columns[:width] < 0).any() if width < slots else jnp.array(True)

    def offsets_of(basis: Basis, inverse: Array) -> tuple[Array, Array]:
        """The true offsets, and the size of the terms that make up each."""
        coefficients = refined(block(design.rows, basis), inverse, take(y, basis.rows))
        residual = design.mix_columns(basis.columns, coefficients) - y
        terms = jnp.abs(coefficients).sum() + jnp.pad(jnp.abs(y), (0, width))
        return jnp.concatenate([residual, coefficients]), terms

    def run(state: tuple[Outcome, Array, Array]) -> tuple[Outcome, Array, Array]:
        outcome, sides, drift = state
        guess = Basis(*(index[:width] for index in outcome.basis))
        if fixed:
            basis, inverse = invert_at_once(design.rows, guess)
        else:
            basis, inverse = invert(block(design.rows, guess), guess)
        offsets, terms = offsets_of(basis, inverse)
        tied = jnp.abs(offsets) <= 4 * eps * terms
        offsets = jnp.where(tied, jnp.where(sides < 0, -hair, hair), offsets)
        held = jnp.concatenate([among(basis.rows, rows), basis.columns < 0])
        offsets = jnp.where(held, 0, offsets)
        pulls = pull(offsets[:rows], over, under)
        vertex = Vertex(basis, inverse, offsets, dot(design.columns, pulls))
        load = jnp.abs(pulls).sum()

        def move(state: tuple[Vertex, Edge, Array]) -> tuple[Vertex, Edge, Array]:
            vertex, moved = pivot(design, program, *state[:2], hair)
            edge = best_edge(design, program, vertex, load)
            return vertex, edge._replace(fall=edge.fall * moved), state[2] + moved

        def falling(state: tuple[Vertex, Edge, Array]) -> Bool[Array, ""]:
            return (state[1].fall > 0) & (state[2] < limit) & has_room(state[0].basis)

        limit = jnp.minimum(200 + 2 * width, max_pivots - outcome.pivots)
        first = vertex, best_edge(design, program, vertex, load), jnp.int32(0)
        if fixed:
            vertex, edge, pivots = lax.fori_loop(0, max_pivots, lambda _, state: move(state), first)
        else:
            vertex, edge, pivots = lax.while_loop(falling, move, first)
        offsets, terms = offsets_of(vertex.basis, vertex.inverse)
        # Rounding builds up in the updates, and heavy rows that are now fitted hid the light ones.
        trusted = (jnp.abs(offsets - vertex.offsets) <= drift * terms).all()
        trusted &= jnp.abs(pull(vertex.offsets[:rows], over, under)).sum() > load / 100
        stopped = ~(edge.fall > 0)
        outcome = Outcome(
            Basis(*(jnp.pad(i, (0, slots - width), constant_values=FREE) for i in vertex.basis)),
            spread(offsets[rows:], vertex.basis.columns, len(penalty)),
            offsets[:rows],
            outcome.pivots + pivots,
            stopped & (trusted | (pivots == 0)),
        )
        # An ill-conditioned optimum can never pass a tight check, so each failure loosens it.
        return outcome, vertex.offsets, jnp.where(stopped, 4 * drift, drift)

    def unfinished(state: tuple[Outcome, Array, Array]) -> Bool[Array, ""]:
        basis = state[0].basis
        fits = has_room(basis) & (extent(jnp.maximum(*basis)) <= width)
        return ~state[0].optimal & (state[0].pivots < max_pivots) & fits

    state = start, hair, jnp.array(eps**0.75, y.dtype)
    return (run(state) if fixed else lax.while_loop(unfinished, run, state))[0]
