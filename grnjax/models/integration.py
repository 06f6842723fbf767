"""The one integrator: adaptive, or on a fixed grid."""

from functools import partial
from typing import Any, Literal, get_args

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from grnjax.errors import require
from grnjax.models.base import AbstractModel, State, observed
from grnjax.models.conditions import Conditions, Curve, Schedule, Signal
from grnjax.models.grid import grid_states
from grnjax.models.status import Solution, Status, guarded
from grnjax.models.wiring import compacted

Autodiff = Literal["reverse", "forward"]

# A level this many times the largest at the start (or 1) has blown up.
BLOW_UP = 1e12


def integrate(
    model: AbstractModel,
    start: Float[ArrayLike, " gene"],
    times: Float[ArrayLike, " time"],
    *,
    perturbation: Signal = None,
    stimuli: Signal = None,
    steps: int | None = None,
    stiff: bool = False,
    tolerance: float | None = None,
    max_steps: int = 4096,
    noise: Float[ArrayLike, ""] | None = None,
    key: PRNGKeyArray | None = None,
    autodiff: Autodiff = "reverse",
) -> Solution:
    """The levels `[time, gene]` that follow from `start` at `times[0]`, in the model's units.

    It works under `jit`, `vmap` and `grad`, in the dtype of `start`.

    Args:
        perturbation: a factor per gene on its production: an array, a `Schedule` or a function
            of time. `stimuli` takes the same forms.
        steps: take this many equal Runge-Kutta steps between two times, with no error control.
            By default the steps adapt.
        stiff: adapt with an implicit solver.
        tolerance: the error allowed per adaptive step: 1e-8 in float64 and 1e-5 in float32.
        noise: the strength of the noise in a stochastic run, which needs `steps` and `key`.
        autodiff: "reverse" serves `grad`, and "forward" serves `jvp` and `jacfwd`.
    """
    require(noise is None or (steps and key is not None), "noise needs both steps= and key=.")
    require(steps is None or (steps > 0 and not stiff), "steps must be 1 or more, without stiff.")
    require(autodiff in get_args(Autodiff), f"autodiff is reverse or forward, not {autodiff!r}.")
    model, start, conditions = prepared(model, start, perturbation, stimuli)
    times = jnp.asarray(times, start.dtype)
    require(times.ndim == 1 and len(times), f"times must be a vector; got shape {times.shape}.")
    noise = None if noise is None else jnp.asarray(noise, start.dtype)
    tolerance = tolerance or default_tolerance(start.dtype)
    inputs = model, start, times, conditions, noise, key
    return _integrate(inputs, steps, stiff, tolerance, max_steps, autodiff)


def default_tolerance(dtype: Any) -> float:
    return 1e-8 if dtype == jnp.float64 else 1e-5


def prepared(
    model: AbstractModel, start: Any, perturbation: Signal, stimuli: Signal
) -> tuple[AbstractModel, Array, Conditions]:
    """The arguments of a solve, checked, and as pytrees of arrays in the dtype of `start`."""
    start = jnp.asarray(start)
    dtype = start.dtype if eqx.is_inexact_array(start) else jnp.result_type(float)
    require(
        start.ndim == 1 and len(model.genes) in (0, len(start)),
        f"start has shape {start.shape}. Give one level for each of the "
        f"{len(model.genes) or 'observed'} genes, and use jax.vmap for batches.",
    )

    def as_tree(signal: Signal) -> Any:
        if isinstance(signal, Schedule | Curve):
            return type(signal)(jnp.asarray(signal.times, dtype), jnp.asarray(signal.values, dtype))
        if callable(signal):
            # A function's closure may hold values that the caller differentiates.
            return eqx.filter_closure_convert(signal, jnp.zeros((), dtype))
        return None if signal is None else jnp.asarray(signal, dtype)

    model = jax.tree.map(lambda x: jnp.asarray(x, dtype) if eqx.is_inexact_array(x) else x, model)
    return (
        compacted(model),
        start.astype(dtype),
        Conditions(as_tree(perturbation), as_tree(stimuli)),
    )


@eqx.filter_jit
def _integrate(
    inputs: Any, steps: int | None, stiff: bool, tolerance: float, max_steps: int, autodiff: str
) -> Solution:
    def solve(inputs: Any) -> Solution:
        model, start, times, conditions, noise, key = inputs
        state = model.initial_state(start)
        if steps is None:
            forward = autodiff == "forward"
            adaptive = partial(adaptive_states, stiff=stiff, forward=forward)
            states, status = adaptive(model, state, times, conditions, tolerance, max_steps)
        else:
            states = grid_states(model, state, times, conditions, steps, noise, key)
            status = Status.OK
        levels = jax.vmap(partial(observed, model, conditions, len(start)))(times, states)
        sound = bounded(states, state)
        status = jnp.where((status == Status.OK) & ~sound.all(), Status.BLEW_UP, status)
        levels = jnp.where(sound[:, None] & jnp.isfinite(levels), levels, 0)
        return Solution(
            jnp.where(status == Status.OK, levels, jax.lax.stop_gradient(levels)), status
        )

    return guarded(solve, inputs) if autodiff == "reverse" else solve(inputs)


def bounded(states: Float[Array, "... state"], start: State) -> Array:
    return (jnp.abs(states) < BLOW_UP * jnp.maximum(jnp.abs(start).max(), 1)).all(-1)


def adaptive_states(
    model: AbstractModel,
    state: State,
    times: Float[Array, " time"],
    conditions: Conditions,
    tolerance: float,
    max_steps: int,
    *,
    stiff: bool,
    forward: bool = False,
) -> tuple[Float[Array, "time state"], Array]:
    """The whole state at each time, and a `Status`."""
    # Near a singularity the steps shrink without end: stop when they no longer move the clock.
    shortest = jax.lax.stop_gradient(jnp.finfo(times.dtype).eps * jnp.abs(times[-1] - times[0]))
    controller: Any = diffrax.PIDController(
        rtol=tolerance, atol=tolerance / 100, dtmin=shortest, force_dtmin=False
    )
    jumps = [signal.times for signal in conditions if isinstance(signal, Schedule)]
    # A long step could pass over a pulse in a plain function, so stop at every requested time.
    opaque = any(callable(signal) and not isinstance(signal, Schedule) for signal in conditions)
    if jumps or opaque:
        controller = diffrax.ClipStepSizeController(
            controller,
            step_ts=times if opaque else None,
            jump_ts=jnp.sort(jnp.concatenate(jumps)) if jumps else None,
        )
    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(model),
        diffrax.Kvaerno5() if stiff else diffrax.Tsit5(),
        times[0],
        times[-1],
        None,
        state,
        conditions,
        saveat=diffrax.SaveAt(ts=times),
        stepsize_controller=controller,
        adjoint=diffrax.ForwardMode() if forward else diffrax.RecursiveCheckpointAdjoint(),
        max_steps=max_steps,
        throw=False,
    )
    exhausted = solution.result == diffrax.RESULTS.max_steps_reached
    states: Any = solution.ys
    # Times that were not reached hold infinity, which is no sign of a blow-up.
    exhausted &= bounded(jnp.where(jnp.isfinite(states), states, 0), state).all()
    failure = jnp.where(exhausted, Status.TOO_MANY_STEPS, Status.BLEW_UP)
    return states, jnp.where(solution.result == diffrax.RESULTS.successful, Status.OK, failure)
