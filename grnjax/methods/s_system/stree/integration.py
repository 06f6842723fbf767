"""RK4 on log levels, for a batch of trees or for one tree with its sensitivities.

    du_i/dt = P_i − D_i,    P_i = α_i exp(g_i·u − u_i),    D_i = β_i exp(h_i·u − u_i)

The batch is the last axis, where it fills a CPU's vector registers. Log levels are stiff while a
level is low, so each series of each tree takes steps to suit its own fastest rate.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.s_system.stree.courses import Courses
from grnjax.solvers.runge_kutta import rk4_step

Logs = Float[Array, "gene series tree"]

_UNSTABLE = 4.0
"""A step this many times longer than the fastest rate's time is not to be trusted."""
_LOG_RANGE = np.log(1e-9), np.log(1e6)
_EXTRA_FIRST_STEPS = 16


class Stepping(NamedTuple):
    """A step is `reach` over the fastest rate, or as long as `most` steps an interval demand."""

    reach: Float[Any, ""]
    most: Int[Any, ""]


def simulate(
    courses: Courses,
    stepping: Stepping,
    terms: Float[Array, "gene 2 1+regulator tree"],
    starts: Logs,
) -> tuple[Float[Array, "time gene series tree"], Bool[Array, " tree"]]:
    """The log levels at each time, and whether each tree's integration succeeded."""

    def field(logs: Logs, drive: Array) -> Logs:
        production, degradation = _flows(courses, terms, logs)
        return production - degradation + drive[..., None]

    return _integrate(field, starts, lambda logs: logs, courses, stepping, terms)


def errors(
    courses: Courses, stepping: Stepping, terms: Array, starts: Logs
) -> Float[Array, " tree"]:
    """F: each tree's weighted sum of squared errors, or infinity if its integration failed."""
    logs, ok = simulate(courses, stepping, terms, starts)
    residuals = courses.weights[..., None] * (jnp.exp(logs) - courses.levels[..., None])
    return jnp.where(ok, jnp.sum(residuals**2, (0, 1, 2)), jnp.inf)


def sensitivities(
    courses: Courses,
    stepping: Stepping,
    terms: Float[Array, "gene 2 1+regulator"],
    starts: Float[Array, "gene series"],
    slots: Int[Array, " slot"],
) -> tuple[Float[Array, "time gene series"], Float[Array, "time gene series slot+gene"], Array]:
    """One tree's log levels, their derivatives, and whether the integration succeeded.

    The derivatives are by the entries `slots` of the flattened terms, then by the series' start.
    """
    genes, series = starts.shape
    gene, term, column = jnp.unravel_index(slots, terms.shape)

    def marks(index: Array, count: int) -> Array:
        return jnp.pad(
            jax.nn.one_hot(index, count, axis=0, dtype=terms.dtype), [(0, 0), (0, genes)]
        )

    in_term = marks(2 * gene + term, 2 * genes).reshape(genes, 2, 1, -1)
    in_column = marks(column, genes + 1)

    def field(state: tuple[Logs, Array], drive: Array) -> tuple[Logs, Array]:
        logs, tangents = state
        production, degradation = _flows(courses, terms[..., None], logs)
        net = production - degradation
        feature = in_column[0] + sum(logs[j] * in_column[1 + j] for j in range(genes))
        change = (production * in_term[:, 0] - degradation * in_term[:, 1]) * feature
        for j in range(genes):
            g, h = terms[:, 0, 1 + j, None, None], terms[:, 1, 1 + j, None, None]
            change += (production * g - degradation * h) * tangents[j]
        return net + drive[..., None], change - net * tangents

    seed = jnp.eye(genes, len(slots) + genes, len(slots), terms.dtype)
    first = starts[..., None], jnp.repeat(seed[:, None], series, 1)
    (logs, tangents), ok = _integrate(
        field, first, lambda state: state[0], courses, stepping, terms[..., None]
    )
    return logs[..., 0], tangents, ok[0]


def _flows(courses: Courses, terms: Array, logs: Logs) -> tuple[Logs, Logs]:
    def flow(term: Array) -> Logs:
        exponent = sum(term[:, 1 + j, None] * logs[j] for j in range(len(logs)))
        return courses.free[..., None] * jnp.exp(term[:, 0, None] + exponent - logs)

    return flow(terms[:, 0]), flow(terms[:, 1])


def _integrate(
    field: Callable[[Any, Array], Any],
    first: Any,
    logs_of: Callable[[Any], Logs],
    courses: Courses,
    stepping: Stepping,
    terms: Array,
) -> tuple[Any, Bool[Array, " tree"]]:
    # The orders of other genes make a gene stiff only through loops, so they count for less.
    counted = 0.3 + 0.7 * jnp.eye(len(terms), dtype=terms.dtype)[:, None, :, None]
    stiffness = jnp.sum(jnp.abs(terms[:, :, 1:]) * counted, 2)[:, :, None]

    def fastest_rate(logs: Logs) -> Float[Array, "series tree"]:
        production, degradation = _flows(courses, terms, logs)
        rates = production * stiffness[:, 0] + degradation * stiffness[:, 1]
        return jnp.max(rates + jnp.abs(production - degradation), 0)

    def cross(carry: tuple[Any, Array], interval: tuple[Array, ...]) -> tuple[Any, Any]:
        length, drive, most = interval

        def step(carry: tuple[Any, Array, Array, Array]) -> tuple[Any, Array, Array, Array]:
            state, ok, remaining, left = carry
            rate = fastest_rate(logs_of(state))
            # The extra steps of the first interval may grow geometrically from a tiny one.
            even = jnp.minimum(left, stepping.most)
            shortest = remaining / (even * 1.5 ** (left - even)).astype(remaining.dtype)
            size = jnp.clip(stepping.reach / rate, shortest, remaining)
            ok &= size * rate < _UNSTABLE
            state = rk4_step(lambda _, state: field(state, drive), 0.0, state, size, unroll=False)
            return state, ok, jnp.where(ok, remaining - size, 0), left - 1

        state, ok = carry
        start = (state, ok, jnp.where(ok, length[:, None], 0), most)
        state, ok, *_ = jax.lax.while_loop(lambda carry: (carry[2] > 0).any(), step, start)
        return (state, ok), state

    most = stepping.most + _EXTRA_FIRST_STEPS * (jnp.arange(len(courses.intervals)) == 0)
    carry = first, jnp.ones(logs_of(first).shape[1:], bool)
    (_, ok), later = jax.lax.scan(cross, carry, (courses.intervals, courses.drive, most))
    states = jax.tree.map(lambda head, tail: jnp.concatenate([head[None], tail]), first, later)
    change = logs_of(states) - jnp.log(jnp.max(courses.levels, (0, 2)) + 1e-6)[:, None, None]
    bounded = (change > _LOG_RANGE[0]) & (change < _LOG_RANGE[1])
    return states, ok.all(0) & bounded.all((0, 1, 2))
