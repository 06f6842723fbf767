"""diffrax's parts, adapted so that derivatives are accurate and large models need no matrix."""

from collections.abc import Callable
from typing import Any

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import lineax as lx
import optimistix as optx
from jaxtyping import Array, Float

from grnjax.models.base import AbstractModel, State
from grnjax.models.conditions import Conditions, Schedule
from grnjax.models.jacobians import MOST_DENSE_STATES, linearised

Field = Callable[[Any, Any, Conditions], Any]

# Against the solver's absolute tolerance, this holds derivatives to ten times the relative one.
_NUDGE = 1e-3


class Controller(diffrax.PIDController):
    """Its step lengths have no gradient.

    diffrax makes each a multiple of the last. After a short step up to a jump, the steps grow, and
    would magnify the solver's error in the gradient by the jump's time as many times.
    """

    def adapt_step_size(self, *args: Any, **kwargs: Any) -> Any:
        keep, begin, end, *rest = super().adapt_step_size(*args, **kwargs)
        return keep, begin, begin + jax.lax.stop_gradient(end - begin), *rest


def untied(conditions: Conditions, times: Float[Array, " time"]) -> Conditions:
    """Moves jumps that meet each other or the start a rounding error apart.

    diffrax would take them as one, and give only one of them a gradient.
    """
    earlier, signals, span = times[:1], [], times[-1] - times[0]
    for signal in conditions:
        if isinstance(signal, Schedule):
            jumps = jnp.concatenate([earlier, signal.times])
            order = jnp.argsort(jumps, stable=True)
            ties = jnp.argsort(order) - jnp.searchsorted(jumps[order], jumps)
            gap = jnp.finfo(times.dtype).eps * (span + 4 * jnp.sign(span) * jnp.abs(jumps))
            apart = jumps + jax.lax.stop_gradient(jnp.where(jnp.isfinite(gap), ties * gap, 0))
            signal, earlier = Schedule(apart[len(earlier) :], signal.values), jumps
        signals.append(signal)
    return Conditions(*signals)


class Probed(eqx.Module):
    """A model with a second state, a nudge that follows the linearised equations.

    A solver judges its steps by the state alone. Over genes that rest they grow too long for the
    derivatives, which then take any value. The nudge keeps them short, and is renewed by jumps.
    """

    model: AbstractModel
    direction: State
    jumps: Float[Array, " jump"] | None

    def __call__(self, t: Any, both: tuple[State, State], args: Conditions) -> tuple[State, State]:
        x, nudge = both
        floats, rest = eqx.partition((self.model, t, args), eqx.is_inexact_array)
        model, now, fixed = eqx.combine(jax.lax.stop_gradient(floats), rest)
        passed = 0 if self.jumps is None else jnp.sum(self.jumps <= t, dtype=x.dtype)
        goal = _NUDGE * (1 + passed) * self.direction
        return self.model(t, x, args), linearised(lambda x: model(now, x, fixed), x)(nudge - goal)


def equation(
    field: Field,
    state: Any,
    times: Float[Array, " time"],
    conditions: Conditions,
    jumps: Float[Array, " jump"] | None,
    *,
    stiff: bool,
) -> tuple[diffrax.ODETerm, diffrax.AbstractSolver, Any]:
    """The term, solver and `args` for `diffeqsolve`."""
    if not stiff:
        return diffrax.ODETerm(field), diffrax.Tsit5(), conditions
    options = {}
    if len(jax.tree.leaves(state)[0]) > MOST_DENSE_STATES:
        # Newton's method makes up for a rough solve, and a shorter step for one that fails.
        linear = lx.GMRES(rtol=1e-4, atol=2 * float(jnp.finfo(times.dtype).eps), max_steps=10)
        newton = diffrax.with_stepsize_controller_tols(optx.Newton)
        options["root_finder"] = newton(linear_solver=linear, cauchy_termination=False)
    if jumps is None:
        return diffrax.ODETerm(field), diffrax.Kvaerno5(**options), conditions
    sign = jnp.where(times[-1] < times[0], -1, 1).astype(times.dtype)
    fenced = _FencedField(field, sign, jax.lax.stop_gradient(sign * jumps))
    return (
        diffrax.ODETerm(fenced),
        _FencedKvaerno5(**options),
        (conditions, jnp.full_like(sign, jnp.inf)),
    )


class _FencedKvaerno5(diffrax.Kvaerno5):
    """Tells its field where each step began, as one of its stages lies past the step's end."""

    def step(self, terms: Any, t0: Any, t1: Any, y0: Any, args: Any, *rest: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        return super().step(terms, t0, t1, y0, (args[0], jax.lax.stop_gradient(t0)), *rest)


class _FencedField(eqx.Module):
    """A field that a step cannot see beyond the next jump. diffrax counts time by `sign`."""

    field: Field
    sign: Float[Array, ""]
    jumps: Float[Array, " jump"]

    def __call__(self, t: Any, x: Any, args: tuple[Conditions, Any]) -> Any:
        conditions, began = args
        jump = jnp.where(self.jumps > began, self.jumps, jnp.inf).min()
        # A CPU takes the numbers next to 0 for 0.
        last = jnp.minimum(jnp.nextafter(jump, -jnp.inf), jump - jnp.finfo(jump.dtype).tiny)
        return self.field(jnp.where(self.sign * t < jump, t, self.sign * last), x, conditions)
