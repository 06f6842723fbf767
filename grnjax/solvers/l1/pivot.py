"""One pivot of the long-step simplex, after Barrodale and Roberts (1973).

A pivot frees one fitted row or one zero coefficient, and moves along that edge until the objective
stops falling, past any number of sign changes.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from grnjax.solvers.l1.basis import FREE, Basis, Design, Program
from grnjax.solvers.slots import among, argmax, at, dot, sort_keys, take

# The length counted for the edge of a new column, whose true length is too dear to find. Above 1,
# it settles the present columns before adding one, which halves the pivots on sparse problems.
NEW_COLUMN_LENGTH = 5.0


class Vertex(NamedTuple):
    """The state of a run of pivots.

    Attributes:
        offsets: the residuals, then the coefficient in each slot. Only fitted rows and unused slots
            are 0: a tie is kept a hair to one side, or degenerate vertices would cycle.
        gradient: that of the rows' costs, without the fitted rows.
    """

    basis: Basis
    inverse: Float[Array, "slot slot"]
    offsets: Float[Array, " offset"]
    gradient: Float[Array, " column"]


class Edge(NamedTuple):
    """A way out of a vertex.

    Attributes:
        place: the slot of a fitted row, or a column's number counted on from the last slot.
        fall: how fast the objective falls along it. It is 0 at an optimum.
    """

    place: Int[Array, ""]
    sign: Float[Array, ""]
    fall: Float[Array, ""]


class _Crossings(NamedTuple):
    """Where the offsets change sign along an edge, and what each change does.

    Attributes:
        keys: the `sort_keys` of the step to each, with their `mask`; `never` or more if none.
        rise: what it takes off the objective's rate of fall.
        flip: the multiple of its row that it adds to the gradient.
    """

    keys: Int[Array, " offset"]
    mask: int
    never: Int[Array, ""]
    rise: Float[Array, " offset"]
    flip: Float[Array, " row"]


def pull(side: Array, over: Array, under: Array) -> Array:
    """The slope of a row's cost on the given side."""
    return jnp.where(side > 0, over, jnp.where(side < 0, -under, 0))


def best_edge(design: Design, program: Program, vertex: Vertex, load: Float[Array, ""]) -> Edge:
    """The edge along which the objective falls fastest per unit of length.

    `load`, the summed size of the terms in the gradient, says what fall is only rounding.
    """
    (rows, columns), inverse, offsets, gradient = vertex
    signs = jnp.sign(offsets[len(program.y) :])
    dual = dot(take(gradient, columns) + take(program.penalty, columns) * signs, inverse)
    reduced = gradient - design.mix_rows(rows, dual)
    row_fall = jnp.maximum(-dual - take(program.over, rows), dual - take(program.under, rows))
    column_fall = jnp.where(among(columns, len(gradient)), 0, jnp.abs(reduced) - program.penalty)
    fall = jnp.concatenate([row_fall, column_fall])
    length = jnp.sqrt(dot(jnp.ones_like(dual), inverse**2))
    rate = fall / jnp.concatenate([length, jnp.full_like(gradient, NEW_COLUMN_LENGTH)])
    rate = jnp.where(rate > load * jnp.finfo(rate.dtype).eps ** 0.8, rate, 0)
    best = argmax(rate)
    sign = -jnp.sign(at(jnp.concatenate([dual, reduced]), best))
    return Edge(best, sign, jnp.where(at(rate, best) > 0, at(fall, best), 0))


def pivot(
    design: Design, program: Program, vertex: Vertex, edge: Edge, hair: Float[Array, " offset"]
) -> tuple[Vertex, Bool[Array, ""]]:
    """Move to the lowest point of an edge, if it has one: an endless fall is rounding error."""
    (rows, columns), inverse, offsets, gradient = vertex
    _, over, under, penalty = program
    count, width = len(over), len(rows)
    slots, places = jnp.arange(width, dtype=jnp.int32), jnp.arange(count + width, dtype=jnp.int32)

    # A new column takes a free slot on either side of the inverse, as if its zero were a row.
    new, column = edge.place >= width, edge.place - width
    opened = jnp.where(new, jnp.where(columns < 0, slots, width).min(), width)
    freed = jnp.where(new, jnp.where(rows < 0, slots, width).min(), edge.place)
    columns = jnp.where(slots == opened, column, columns)
    push = jnp.where(new, -take(at(design.columns, column), rows), slots == freed)
    direction = dot(inverse, push) + (slots == opened)
    speed = edge.sign * jnp.concatenate([design.mix_columns(columns, direction), direction])

    rise = jnp.concatenate([over + under, 2 * take(penalty, columns)]) * jnp.abs(speed)
    moving = jnp.abs(speed) > jnp.finfo(speed.dtype).eps ** 0.7 * jnp.abs(direction).sum()
    crosses = moving & (jnp.sign(offsets) * speed < 0) & (rise > 0)
    steps = jnp.where(crosses, -offsets / speed, jnp.inf)
    keys, mask = sort_keys(steps)
    never = lax.bitcast_convert_type(jnp.array(jnp.inf, steps.dtype), keys.dtype)
    crossings = _Crossings(keys, mask, never, rise, (over + under) * jnp.sign(speed[:count]))
    cross = _cross_at_once if design.wide else _cross_in_turn
    last, gradient = cross(design, crossings, edge.fall, gradient)
    stop = (last & mask).astype(jnp.int32)
    step, on_row, released = at(steps, stop), stop < count, at(rows, freed)

    def term(row: Array, side: Array) -> Array:
        return pull(side, at(over, row), at(under, row)) * at(design.rows, row)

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
    moved = (step < jnp.inf) & (edge.fall > 0)
    return jax.tree.map(partial(jnp.where, moved), following, vertex), moved


def _cross_in_turn(
    design: Design, crossings: _Crossings, fall: Array, gradient: Float[Array, " column"]
) -> tuple[Int[Array, ""], Float[Array, " column"]]:
    """The key of the crossing that ends the fall, and the gradient past it. Few are passed."""
    keys, mask, never, rise, flip = crossings

    def cross(state: tuple) -> tuple:
        _, key, fall, gradient = state
        place = (key & mask).astype(jnp.int32)
        gradient += jnp.where(place < len(flip), at(flip, place), 0) * at(design.rows, place)
        return key, jnp.where(keys > key, keys, never).min(), fall - at(rise, place), gradient

    first = keys.min()
    last, _, _, gradient = lax.while_loop(
        lambda state: (state[2] > 0) & (state[1] < never), cross, (first, first, fall, gradient)
    )
    return last, gradient


def _cross_at_once(
    design: Design, crossings: _Crossings, fall: Array, gradient: Float[Array, " column"]
) -> tuple[Int[Array, ""], Float[Array, " column"]]:
    """The same by one sort, so that no member of a batch waits for another."""
    keys, mask, never, rise, flip = crossings
    order = jnp.sort(keys)
    passed = (jnp.cumsum(rise[order & mask]) < fall).sum()
    last = at(order, jnp.minimum(passed, (order < never).sum() - 1))
    return last, gradient + dot(jnp.where(keys[: len(flip)] <= last, flip, 0), design.rows)
