"""Integration on a fixed grid. It loads no diffrax, so a fit starts sooner."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from grnjax.models.base import AbstractModel, State, spread_of
from grnjax.models.conditions import Conditions, Schedule
from grnjax.models.jacobians import fastest_rate
from grnjax.solvers.runge_kutta import rk4_trial

# The rule stops damping where rate * step is 2.79. The rate is known only roughly.
_STABLE = 2.5


class _Extremes(NamedTuple):
    """Each state's largest estimated error, move and level in any step so far."""

    error: State
    move: State
    level: State

    def resolved(self) -> Bool[Array, ""]:
        """Whether the errors are well below the moves: for decay, while rate * step < 1.9."""
        largest = self.move.max()
        # A state that hardly moves is judged by its level, and one that is near 0 by the others.
        slack = jnp.clip(0.1 * self.level, 1e-3 * largest, largest)
        rounding = 100 * jnp.finfo(self.level.dtype).eps * self.level
        return (self.error <= (self.move + slack) / 2 + rounding).all()


def grid_states(
    model: AbstractModel,
    state: State,
    times: Float[Array, " time"],
    conditions: Conditions,
    steps: int,
    noise: Any,
    key: PRNGKeyArray | None,
) -> tuple[Float[Array, "time state"], Bool[Array, ""]]:
    """The whole state at each time, and whether the steps were short enough to mean anything.

    It takes `steps` equal steps from each time, or jump of a schedule, to the next. So a jump is
    exact wherever it falls, and has a gradient.
    """
    knots, pieces, places = _knots(times, conditions)

    def interval(carry: tuple[State, _Extremes], span: Any) -> tuple[Any, State]:
        t0, t1, pieces, key = span
        signals = (
            jnp.asarray(signal.values)[piece] if isinstance(signal, Schedule) else signal
            for signal, piece in zip(conditions, pieces, strict=True)
        )
        carry = _steps(model, carry, t0, t1, Conditions(*signals), steps, noise, key)
        return carry, carry[0]

    keys = None if noise is None or key is None else jax.random.split(key, len(knots) - 1)
    first = state, _Extremes(*[jnp.zeros_like(state)] * 3)
    # The backward pass keeps a state per knot, and redoes the steps between.
    (_, extremes), states = jax.lax.scan(
        jax.checkpoint(interval), first, (knots[:-1], knots[1:], pieces, keys)
    )
    return jnp.concatenate([state[None], states])[places], extremes.resolved()


def stable(
    model: AbstractModel,
    end: State,
    times: Float[Array, " time"],
    conditions: Conditions,
    steps: int,
) -> Bool[Array, ""]:
    """Whether the steps damp a nudge. Genes at rest show no error, but their derivatives do."""
    floats, rest = eqx.partition((model, end, times, conditions), eqx.is_inexact_array)
    model, end, times, conditions = eqx.combine(jax.lax.stop_gradient(floats), rest)
    longest = jnp.abs(jnp.diff(_knots(times, conditions)[0])).max(initial=0) / steps
    return longest * fastest_rate(lambda x: model(times[-1], x, conditions), end) < _STABLE


def advance(
    model: AbstractModel, state: State, t0: Any, t1: Any, conditions: Conditions, steps: Any
) -> State:
    """The state at `t1`, unchecked. Only a Python number of `steps` has a reverse gradient."""
    if any(isinstance(signal, Schedule) for signal in conditions):
        return grid_states(model, state, jnp.stack([t0, t1]), conditions, steps, None, None)[0][-1]
    return _steps(model, (state, None), t0, t1, conditions, steps, None, None)[0]


def _knots(
    times: Float[Array, " time"], conditions: Conditions
) -> tuple[Float[Array, " knot"], list[Int[Array, " knot-1"] | None], Any]:
    """The times and jumps in order, each schedule's piece between them, and the times' places."""
    schedules = {n: s for n, s in enumerate(conditions) if isinstance(s, Schedule)}
    pieces: list[Any] = [None] * len(conditions)
    if not schedules:
        return times, pieces, slice(None)
    forward = times[-1] >= times[0]
    sign = jnp.where(forward, 1, -1)
    jumps = jnp.concatenate([jnp.asarray(s.times, times.dtype) for s in schedules.values()])
    jumps = jnp.where(sign * jumps < sign * times[0], times[0], jumps)
    jumps = jnp.where(sign * jumps > sign * times[-1], times[-1], jumps)
    knots = jnp.concatenate([times, jumps])
    order = jnp.argsort(sign * knots, stable=True)
    # Counting jumps, not comparing times, gives an interval of no length its side of the jump.
    begin = len(times)
    for number, schedule in schedules.items():
        count = len(schedule.times)
        passed = jnp.cumsum((order >= begin) & (order < begin + count))[:-1]
        pieces[number], begin = jnp.where(forward, passed, count - passed), begin + count
    return knots[order], pieces, jnp.argsort(order)[: len(times)]


def _steps(
    model: AbstractModel,
    carry: tuple[State, Any],
    t0: Any,
    t1: Any,
    conditions: Conditions,
    steps: Any,
    noise: Any,
    key: PRNGKeyArray | None,
) -> tuple[State, Any]:
    """Takes a state, and its `_Extremes` or None, to `t1` by equal steps."""
    size = (t1 - t0) / steps

    def step(number: Any, carry: tuple[State, Any]) -> tuple[State, Any]:
        (x, extremes), t = carry, t0 + number * size
        moved, last = rk4_trial(lambda t, x: model(t, x, conditions), t, x, size, unroll=True)
        if extremes is not None:
            # The third-order rule that ends on the slope at `moved` differs by this much.
            error = size / 6 * (last - model(t + size, moved, conditions))
            latest = jax.lax.stop_gradient(_Extremes(abs(error), abs(moved - x), abs(x)))
            extremes = jax.tree.map(jnp.maximum, extremes, latest)
        if key is None:
            return moved, extremes
        kick = spread_of(abs(size)) * jax.random.normal(
            jax.random.fold_in(key, number), x.shape, x.dtype
        )
        return model.confine(moved + noise * model.noise_scale(t, x, conditions) * kick), extremes

    return jax.lax.fori_loop(0, steps, step, carry)
