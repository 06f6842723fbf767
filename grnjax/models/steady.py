"""The state that a model settles in, with gradients by the implicit function theorem."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from grnjax.errors import require
from grnjax.models.base import AbstractModel, State, observed
from grnjax.models.conditions import Conditions
from grnjax.models.integration import (
    adaptive_states,
    bounded,
    default_tolerance,
    prepared,
)
from grnjax.models.jacobians import solve_linear
from grnjax.models.meshes import on_mesh
from grnjax.models.status import Solution, Status

_MOST_DOUBLINGS = 48
_RUNNING = -1
# Below this level errors count in absolute terms, as they do for the solver.
_FAINT = 0.01
# Where a stretch of time is looked at: unevenly, so that no period divides the gaps.
_LOOKS = tuple((look / 31) ** 1.3 for look in range(32))


def steady_state(
    model: AbstractModel,
    start: Float[ArrayLike, " gene"],
    *,
    perturbation: Float[ArrayLike, " gene"] | None = None,
    stimuli: Float[ArrayLike, " stimulus"] | None = None,
    stiff: bool = False,
    tolerance: float | None = None,
    max_steps: int = 1024,
) -> Solution:
    """The levels that the model settles at from `start`, in the model's units.

    It follows the trajectory over stretches of time that double, so it finds the attractor that a
    cell would, never a repelling root. It works under `jit`, `vmap`, `grad` and `jvp`, in the dtype
    of `start`, and its gradients are implicit.

    Args:
        model: any model whose equations do not change with time.
        start: the levels from which it settles.
        perturbation, stimuli: as for `integrate`, but constant.
        stiff, tolerance: as for `integrate`.
        max_steps: the most solver steps in one stretch.

    Returns:
        A solution like that of `integrate`, with `levels[gene]`. A trajectory that keeps moving has
        the status `NO_STEADY_STATE`, and its levels are a rough mean over the last stretch.

    Raises:
        InputError: for wrong shapes, or if the model or a signal changes with time.

    Example:
        print(gj.steady_state(model, np.ones(2), perturbation=np.array([0.5, 1])).levels)
    """
    require(
        not callable(perturbation) and not callable(stimuli),
        "A steady state needs a constant perturbation and constant stimuli.",
    )
    require(not model.depends_on_time, "This model changes with time, so it has no steady state.")
    inputs = prepared(model, start, perturbation, stimuli)
    settings = stiff, tolerance or default_tolerance(inputs[1].dtype), max_steps
    return on_mesh(lambda inputs: _steady_state(inputs, *settings), inputs)


@eqx.filter_jit
def _steady_state(inputs: Any, stiff: bool, tolerance: float, max_steps: int) -> Solution:
    floats, rest = eqx.partition(inputs, eqx.is_inexact_array)
    model, start, conditions = eqx.combine(jax.lax.stop_gradient(floats), rest)
    end = _settle(model, model.initial_state(start), conditions, stiff, tolerance, max_steps)
    ok = end.status == Status.OK

    def if_ok(value: Array) -> Array:
        return jnp.where(ok, value, jax.lax.stop_gradient(value))

    model, start, conditions = eqx.combine(jax.tree.map(if_ok, floats), rest)
    # A faint pull towards the start keeps the Jacobian regular where something is conserved or
    # clamped, and gives the gradient that such a state has with respect to the start.
    pull = max(1e-6, float(jnp.finfo(start.dtype).eps) ** 0.5) / end.span
    root = jnp.where(ok, end.state, end.mean)

    def pulled_to(anchor: State) -> State:
        return jax.lax.custom_root(
            lambda x: model(0.0, x, conditions) - pull * (x - anchor),
            root,
            lambda _, root: root,
            # A failed solve has no gradient, so it is given nothing to iterate on.
            lambda linear, right: solve_linear(
                lambda x: jnp.where(ok, linear(x), x), right, jnp.abs(root) + _FAINT
            ),
        )

    # Each pull is an implicit Euler step of the linearised run. A second squares the first's bias.
    state = pulled_to(pulled_to(model.initial_state(start)))
    levels = if_ok(observed(model, conditions, len(start), 0.0, state))
    return Solution(jnp.where(jnp.isfinite(levels), levels, 0), end.status.astype(jnp.int32))


class _Stretch(NamedTuple):
    """The last stretch that was integrated to its end, and the length of the next."""

    state: State
    mean: State
    reach: State
    winding: Array
    span: Array
    number: Array
    status: Array


def _settle(
    model: AbstractModel,
    state: State,
    conditions: Conditions,
    stiff: bool,
    tolerance: float,
    max_steps: int,
) -> _Stretch:
    eps = jnp.finfo(state.dtype).eps

    def stretch(last: _Stretch) -> _Stretch:
        times = last.span * jnp.array(_LOOKS, state.dtype)
        states, status = adaptive_states(
            model, last.state, times, conditions, tolerance, max_steps, stiff=stiff, forward=True
        )
        size = jnp.abs(states[-1]) + _FAINT
        reach, path = (
            jnp.ptp(states, axis=0) / size,
            jnp.abs(jnp.diff(states, axis=0)).sum(0) / size,
        )
        # An exponential approach has this much left to go, once the stretches shrink.
        left = jnp.where(reach < last.reach, reach * (reach / last.reach) ** 2, jnp.inf)
        arrived = (reach < tolerance**0.5) & (left < tolerance)
        # The solver's own jitter never dies down. A slow drift is as small, but straight.
        drifting = (path < 1.01 * reach) & (reach > 1.5 * last.reach + 10 * eps)
        still = (reach < 20 * tolerance) & ~drifting
        settled = (arrived | still).all()
        going = jnp.where(last.number < _MOST_DOUBLINGS, _RUNNING, Status.NO_STEADY_STATE)
        done = _Stretch(
            states[-1],
            states.mean(0),
            reach,
            path.max() > 2 * reach.max(),
            2 * last.span,
            last.number + 1,
            jnp.where(settled, Status.OK, going),
        )
        status = jnp.where(
            (status == Status.OK) & ~bounded(states, state).all(), Status.BLEW_UP, status
        )
        # Running out of steps on a winding path is an oscillation; on a straight one, stiffness.
        cycling = (status == Status.TOO_MANY_STEPS) & last.winding
        failed = last._replace(status=jnp.where(cycling, Status.NO_STEADY_STATE, status))
        return jax.tree.map(lambda a, b: jnp.where(status == Status.OK, a, b), done, failed)

    rate = model(0.0, state, conditions)
    # A start that is at rest still has a pace, which a nudge shows.
    nudge = jnp.where(rate.any(), rate, jnp.cos(jnp.arange(len(state), dtype=state.dtype)))
    change = jax.jvp(lambda x: model(0.0, x, conditions), (state,), (nudge,))[1]
    span = 8 * jnp.minimum(
        jnp.abs(nudge).max() / jnp.abs(change).max(),
        (jnp.abs(state).max() + _FAINT) / jnp.abs(rate).max(),
    )
    span = jnp.where(jnp.isfinite(span) & (span > 0), span, 1)
    zero = jnp.zeros_like(state)
    first = _Stretch(state, state, zero, jnp.array(False), span, jnp.array(0), jnp.array(_RUNNING))
    return jax.lax.while_loop(lambda last: last.status == _RUNNING, stretch, first)
