"""A long-step simplex for penalised L1 programs, after Barrodale and Roberts (1973).

Each pivot frees one fitted row or one zero coefficient, and moves along that edge until the
objective stops falling, past any number of sign changes. Every basis is feasible, so any is a
warm start.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from grnjax.solvers.l1_basis import (
    FREE,
    Basis,
    Design,
    Program,
    among,
    argmax,
    at,
    block,
    dot,
    extent,
    invert,
    sort_keys,
    spread,
    take,
)

KAPPA = 5.0
PIVOTS_PER_INVERSION = 200


class Outcome(NamedTuple):
    """Where the simplex stopped. `value` is for the scaled columns; `residual` is A v − y."""

    basis: Basis
    value: Float[Array, " column"]
    residual: Float[Array, " row"]
    pivots: Int[Array, ""]
    optimal: Bool[Array, ""]


class Vertex(NamedTuple):
    """The state of a run of pivots.

    Attributes:
        offsets: the residuals, then the coefficient in each slot. Only fitted rows and unused slots
            are 0: a tie is kept a hair to one side, or degenerate vertices would cycle.
        gradient: that of the rows' costs, without the fitted rows.
    """

    basis: Basis
    inverse: Float[Array, "slot slot"]
    offsets: Float[Array, " row+slot"]
    gradient: Float[Array, " column"]


class Edge(NamedTuple):
    """The best way out of a vertex: a row's slot, or a column's number after all the slots."""

    index: Int[Array, ""]
    sign: Float[Array, ""]
    fall: Float[Array, ""]
    """How fast the objective falls along it: 0 at an optimum."""


def simplex(design: Design, program: Program, start: Basis, max_pivots: int) -> Outcome:
    """Solve from `start`, in a few slots for as long as the solution is sparse enough."""
    slots = len(start.rows)
    widths = [width for width in (32, 128) if 1.5 * width < slots]
    value, zero = jnp.zeros_like(program.penalty), jnp.int32(0)
    outcome = Outcome(start, value, -program.y, zero, jnp.array(False))
    for width in [*widths, slots]:
        outcome = _descend(design, program, outcome, width, max_pivots)
    return outcome


def _descend(
    design: Design, program: Program, start: Outcome, width: int, max_pivots: int
) -> Outcome:
    """Go on from `start` in the first `width` slots, until it is optimal or they are all in use."""
    y, over, under, penalty = program
    rows, slots = len(y), len(start.basis.rows)
    eps = jnp.finfo(y.dtype).eps
    size = jnp.abs(y).mean()
    hair = np.random.default_rng(0).uniform(1, 2, rows + width).astype(y.dtype)
    hair = hair * eps * jnp.where(size > 0, size, 1)

    def has_room(basis: Basis) -> Bool[Array, ""]:
        return (basis.columns[:width] < 0).any() if width < slots else jnp.array(True)

    def offsets_of(basis: Basis, coefficients: Array) -> tuple[Array, Array]:
        """The true offsets, and the size below which they are rounding errors."""
        residual = design.mix_columns(basis.columns, coefficients) - y
        noise = eps**0.75 * (jnp.abs(coefficients).sum() + jnp.pad(jnp.abs(y), (0, width)))
        return jnp.concatenate([residual, coefficients]), noise

    def run(state: tuple[Outcome, Array]) -> tuple[Outcome, Array]:
        """Invert the basis afresh, then pivot until the updated inverse is no longer trusted."""
        outcome, sides = state
        guess = Basis(*(index[:width] for index in outcome.basis))
        basis, inverse = invert(block(design.rows, guess), guess)
        offsets, noise = offsets_of(basis, _coefficients(design, y, basis, inverse))
        offsets = jnp.where(jnp.abs(offsets) > noise, offsets, jnp.where(sides < 0, -hair, hair))
        fitted = among(basis.rows, rows)
        offsets = jnp.where(jnp.concatenate([fitted, basis.columns < 0]), 0, offsets)
        pull = _pull(offsets[:rows], over, under)
        vertex = Vertex(basis, inverse, offsets, dot(design.columns, pull))
        load = jnp.abs(pull).sum()

        def pivot(state: tuple[Vertex, Edge, Array]) -> tuple[Vertex, Edge, Array]:
            vertex, moved = _pivot(design, program, *state[:2], hair)
            edge = _best_edge(design, program, vertex, load)
            return vertex, edge._replace(fall=edge.fall * moved), state[2] + moved

        limit = jnp.minimum(PIVOTS_PER_INVERSION, max_pivots - outcome.pivots)
        vertex, edge, pivots = lax.while_loop(
            lambda state: (state[1].fall > 0) & (state[2] < limit) & has_room(state[0].basis),
            pivot,
            (vertex, _best_edge(design, program, vertex, load), jnp.int32(0)),
        )
        basis = vertex.basis
        coefficients = _coefficients(design, y, basis, vertex.inverse)
        offsets, noise = offsets_of(basis, coefficients)
        # Rounding builds up in the updates, and heavy rows that are now fitted hid the light ones.
        trusted = (jnp.abs(offsets - vertex.offsets) <= 4 * noise).all()
        trusted &= jnp.abs(_pull(vertex.offsets[:rows], over, under)).sum() > load / 100
        outcome = Outcome(
            Basis(*(jnp.pad(index, (0, slots - width), constant_values=FREE) for index in basis)),
            spread(coefficients, basis.columns, len(penalty)),
            offsets[:rows],
            outcome.pivots + pivots,
            ~(edge.fall > 0) & (trusted | (pivots == 0)),
        )
        return outcome, vertex.offsets

    def unfinished(state: tuple[Outcome, Array]) -> Bool[Array, ""]:
        basis = state[0].basis
        fits = has_room(basis) & (extent(jnp.maximum(*basis)) <= width)
        return ~state[0].optimal & (state[0].pivots < max_pivots) & fits

    outcome = lax.while_loop(unfinished, run, (start, hair))[0]
    return outcome


def _coefficients(
    design: Design, y: Float[Array, " row"], basis: Basis, inverse: Float[Array, "slot slot"]
) -> Float[Array, " slot"]:
    """The vertex's coefficients, refined once since a product with an inverse is not stable."""
    wanted = take(y, basis.rows)
    rough = dot(inverse, wanted)
    return rough + dot(inverse, wanted - dot(block(design.rows, basis), rough))


def _pull(side: Array, over: Array, under: Array) -> Array:
    """The slope of a row's cost on the given side."""
    return jnp.where(side > 0, over, jnp.where(side < 0, -under, 0))


def _best_edge(design: Design, program: Program, vertex: Vertex, load: Float[Array, ""]) -> Edge:
    """The edge along which the objective falls fastest per unit of length.

    `load`, the sum of the terms in the gradient, says what fall is only rounding.
    """
    (rows, columns), inverse, offsets, gradient = vertex
    eps = jnp.finfo(inverse.dtype).eps
    signs = jnp.sign(offsets[len(program.y) :])
    dual = dot(take(gradient, columns) + take(program.penalty, columns) * signs, inverse)
    reduced = gradient - design.mix_rows(rows, dual)
    active = among(columns, len(gradient))
    row_fall = jnp.maximum(-dual - take(program.over, rows), dual - take(program.under, rows))
    fall = jnp.concatenate([row_fall, jnp.where(active, 0, jnp.abs(reduced) - program.penalty)])
    length = jnp.sqrt(dot(jnp.ones_like(dual), inverse**2))
    rate = fall / jnp.concatenate([length, jnp.full_like(gradient, KAPPA)])
    rate = jnp.where(rate > load * eps**0.75, rate, 0)
    best = argmax(rate)
    sign = -jnp.sign(at(jnp.concatenate([dual, reduced]), best))
    return Edge(best, sign, jnp.where(at(rate, best) > 0, at(fall, best), 0))


def _pivot(
    design: Design, program: Program, vertex: Vertex, edge: Edge, hair: Float[Array, " row+slot"]
) -> tuple[Vertex, Bool[Array, ""]]:
    """Move to the lowest point of an edge. An edge that crosses nothing was rounding error."""
    (rows, columns), inverse, offsets, gradient = vertex
    _, over, under, penalty = program
    count, width = len(over), len(rows)
    slots, places = jnp.arange(width, dtype=jnp.int32), jnp.arange(count + width, dtype=jnp.int32)

    # A new column takes a free slot on either side of the inverse, as if its zero were a row.
    new, column = edge.index >= width, edge.index - width
    opened = jnp.where(new, jnp.where(columns < 0, slots, width).min(), width)
    freed = jnp.where(new, jnp.where(rows < 0, slots, width).min(), edge.index)
    columns = jnp.where(slots == opened, column, columns)
    push = jnp.where(new, -take(at(design.columns, column), rows), slots == freed)
    direction = dot(inverse, push) + (slots == opened)
    speed = edge.sign * jnp.concatenate([design.mix_columns(columns, direction), direction])

    jump = jnp.concatenate([over + under, 2 * take(penalty, columns)]) * jnp.abs(speed)
    moving = jnp.abs(speed) > jnp.finfo(speed.dtype).eps ** 0.7 * jnp.abs(direction).sum()
    crossing = moving & (jnp.sign(offsets) * speed < 0) & (jump > 0)
    steps = jnp.where(crossing, -offsets / speed, jnp.inf)
    keys, mask = sort_keys(steps)
    search = _sorted_search if design.wide else _stepwise_search
    last, gradient = search(
        design, keys, mask, jump, (over + under) * jnp.sign(speed[:count]), edge.fall, gradient
    )
    stop = (last & mask).astype(jnp.int32)
    step, on_row, released = at(steps, stop), stop < count, at(rows, freed)

    def term(row: Array, side: Array) -> Array:
        return _pull(side, at(over, row), at(under, row)) * at(design.rows, row)

    gradient += term(released, edge.sign * ~new) - term(stop, at(speed, stop) * on_row)
    sides = jnp.where(keys < last, -1, keys > last) * jnp.sign(offsets)
    sides = jnp.where(places == jnp.where(new, count + opened, released), edge.sign, sides)
    distance = sides * (offsets + step * speed)

    closed = slots == stop - count
    entering = jnp.where(on_row, take(at(design.rows, stop), columns), closed)
    change = jnp.where(slots == freed, on_row, -dot(entering, inverse))
    change /= edge.sign * at(speed, stop)
    inverse = jnp.where(slots == freed, 0, inverse) + direction[:, None] * change
    rows = jnp.where(slots == freed, jnp.where(on_row, stop, FREE), rows)
    following = Vertex(
        Basis(rows, jnp.where(closed, FREE, columns)),
        jnp.where(closed[:, None], 0, inverse),
        sides * jnp.where(distance > 0, distance, hair),
        gradient,
    )
    moved = step < jnp.inf
    return jax.tree.map(lambda a, b: jnp.where(moved, a, b), following, vertex), moved


def _stepwise_search(design, keys, mask, jump, flip, fall, gradient):
    """Cross one breakpoint after another while the objective falls: few, from a warm start."""
    never = sort_keys(jnp.full(1, jnp.inf, jump.dtype))[0][0]

    def cross(state: tuple) -> tuple:
        _, key, fall, gradient = state
        place = (key & mask).astype(jnp.int32)
        gradient += jnp.where(place < len(flip), at(flip, place), 0) * at(design.rows, place)
        return key, jnp.where(keys > key, keys, never).min(), fall - at(jump, place), gradient

    first = keys.min()
    last, _, _, gradient = lax.while_loop(
        lambda state: (state[2] > 0) & (state[1] < never), cross, (first, first, fall, gradient)
    )
    return last, gradient


def _sorted_search(design, keys, mask, jump, flip, fall, gradient):
    """The same by one sort, so that no member of a batch waits for another."""
    never = sort_keys(jnp.full(1, jnp.inf, jump.dtype))[0][0]
    order = jnp.sort(keys)
    passed = (jnp.cumsum(jump[order & mask]) < fall).sum()
    last = order[jnp.clip(passed, 0, jnp.maximum((order < never).sum() - 1, 0))]
    return last, gradient + dot(jnp.where(keys[: len(flip)] <= last, flip, 0), design.rows)
