"""The one integrator: adaptive, or on a fixed grid."""

from functools import partial
from typing import Any, Literal, get_args

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optimistix as optx
from jax.core import Tracer
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from grnjax.errors import require
from grnjax.models.base import AbstractModel, State, observed, require_per_gene
from grnjax.models.conditions import Conditions, Curve, Schedule, Signal
from grnjax.models.grid import grid_states, stable
from grnjax.models.jacobians import probes
from grnjax.models.meshes import explaining_shard_map, on_mesh
from grnjax.models.status import Solution, Status, guarded
from grnjax.models.stepping import Controller, Probed, equation, untied
from grnjax.models.switches import sharpened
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
    """Solve a model's equations on arrays, in the model's units and the dtype of `start`.

    It works under `jit`, `vmap` and `grad`. Gradients reach the parameters, the start, the times,
    the stimuli and the perturbation.

    Args:
        model: any model.
        start: each gene's level at `times[0]`.
        times: in order. They may repeat, so pad a short series with its last time.
        perturbation: a factor on the production of each gene, or of each state.
        stimuli: the dose of each of the model's stimuli. The default is 0.
        steps: take this many equal Runge-Kutta steps from each time, or jump of a `Schedule`, to
            the next. Only gross errors are noticed. By default the steps adapt.
        stiff: adapt with an implicit solver.
        tolerance: the error allowed per adaptive step: by default 1e-8 in float64 and 1e-5 in
            float32.
        max_steps: the most adaptive steps. A gradient's memory grows as its square root.
        noise: the strength of the noise in a stochastic run, which needs `steps` and `key`.
        key: the random key of that noise.
        autodiff: for adaptive steps, "reverse" serves `grad`, and "forward" `jvp` and `jacfwd`.

    Returns:
        A solution with `levels[time, gene]`, a `status` (a `Status`) and `ok`. The levels are
        always finite. Unless `ok`, they are no answer and their gradient is zero, so one failure
        cannot poison a batch.

    Raises:
        InputError: for wrong shapes or options, and for adaptive steps under `shard_map` or `pmap`.
            A solve that fails raises nothing.

    Example:
        solution = gj.integrate(model, np.ones(2), np.arange(3), steps=8)
        print(solution.levels, solution.ok)
    """
    require(noise is None or (steps and key is not None), "noise needs both steps= and key=.")
    require(steps is None or (steps > 0 and not stiff), "steps must be 1 or more, without stiff.")
    require(autodiff in get_args(Autodiff), f"autodiff is reverse or forward, not {autodiff!r}.")
    require(
        steps is None or isinstance(steps, int | np.integer),
        "steps must be a whole number that is not traced.",
    )
    if not any(isinstance(leaf, Tracer) for leaf in jax.tree.leaves(times)):
        grid = np.asarray(times, float)
        require(grid.ndim != 1 or _in_order(grid), "times must be finite and in order.")
    model, start, conditions = prepared(model, start, perturbation, stimuli)
    times = jnp.asarray(times, start.dtype)
    require(times.ndim == 1 and len(times), f"times must be a vector; got shape {times.shape}.")
    noise = None if noise is None else jnp.asarray(noise, start.dtype)
    tolerance = tolerance or default_tolerance(start.dtype)
    settings = steps and int(steps), stiff, tolerance, max_steps, autodiff
    inputs = model, start, times, conditions, noise, key
    try:
        return on_mesh(lambda inputs: _integrate(inputs, *settings), inputs)
    except TypeError as error:
        if "forward-mode" in str(error):
            error.add_note('Give autodiff="forward" for jvp and jacfwd through adaptive steps.')
        raise


def _in_order(times: Float[Any, " time"]) -> Any:
    gaps = times[1:] - times[:-1]
    return (abs(times) < np.inf).all() & ((gaps >= 0).all() | (gaps <= 0).all())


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
            eqx.filter_eval_shape(signal, 0.0)  # checks its lengths
            return type(signal)(jnp.asarray(signal.times, dtype), jnp.asarray(signal.values, dtype))
        if callable(signal):
            # A function's closure may hold values that the caller differentiates.
            return eqx.filter_closure_convert(signal, jnp.zeros((), dtype))
        return None if signal is None else jnp.asarray(signal, dtype)

    model = jax.tree.map(lambda x: jnp.asarray(x, dtype) if eqx.is_inexact_array(x) else x, model)
    start, conditions = start.astype(dtype), Conditions(as_tree(perturbation), as_tree(stimuli))
    if perturbation is not None and not model.genes:
        factor, _ = eqx.filter_eval_shape(Conditions.at, conditions, jnp.zeros((), dtype))
        state = eqx.filter_eval_shape(model.initial_state, start)
        require_per_gene("perturbation", np.shape(factor), len(start), state.size)
    return compacted(model), start, conditions


@eqx.filter_jit
def _integrate(
    inputs: Any,
    steps: int | None,
    stiff: bool,
    tolerance: float,
    max_steps: int,
    autodiff: Autodiff,
) -> Solution:
    def solve(inputs: Any, *, differentiated: bool) -> Solution:
        model, start, times, conditions, noise, key = inputs
        state, ordered = model.initial_state(start), _in_order(times)
        # diffrax would raise, and take the rest of a batch with it.
        times = jnp.where(ordered, times, 0)
        if steps is None:
            forward = autodiff == "forward"
            adaptive = partial(adaptive_states, stiff=stiff, forward=forward, probed=differentiated)
            states, status = adaptive(model, state, times, conditions, tolerance, max_steps)
            # A run of no length takes no step, and yet moves with its times.
            slope = jax.lax.stop_gradient(model(times[0], state, conditions))
            slope = jnp.where((times[-1] == times[0]) & jnp.isfinite(slope), slope, 0)
            states += (times - times[0])[:, None] * slope
        else:
            states, resolved = grid_states(model, state, times, conditions, steps, noise, key)
            if differentiated:
                resolved &= stable(model, states[-1], times, conditions, steps)
            status = jnp.where(resolved, Status.OK, Status.TOO_FEW_STEPS)
        levels = jax.vmap(partial(observed, model, conditions, len(start)))(times, states)
        sound = bounded(states, state) & jnp.isfinite(levels).all(-1)
        status = jnp.where((status == Status.TOO_MANY_STEPS) | sound.all(), status, Status.BLEW_UP)
        status = jnp.where(ordered, status, Status.BAD_TIMES).astype(jnp.int32)
        levels = jnp.where(sound[:, None], levels, 0)
        return Solution(
            jnp.where(status == Status.OK, levels, jax.lax.stop_gradient(levels)), status
        )

    return guarded(solve, inputs, autodiff if steps is None else "both")


def bounded(states: Float[Array, "... state"], start: State) -> Array:
    return (jnp.abs(states) < BLOW_UP * jnp.maximum(jnp.abs(start).max(), 1)).all(-1)


@explaining_shard_map()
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
    probed: bool = False,
) -> tuple[Float[Array, "time state"], Array]:
    """The whole state at each time, and a `Status`. Derivatives need it `probed`."""
    # Near a singularity the steps shrink without end: stop when they no longer move the clock.
    shortest = jax.lax.stop_gradient(jnp.finfo(times.dtype).eps * jnp.abs(times[-1] - times[0]))
    # A model with stops may also jump with its state, and only the shortest step crosses that.
    stops = model.solver_stops(times.min(), times.max(), max_steps)
    forced = stops is not None
    # The default norm, a mean, would let one gene's error grow with the number of quiet ones.
    controller: Any = Controller(
        rtol=tolerance, atol=tolerance / 100, dtmin=shortest, force_dtmin=forced, norm=optx.max_norm
    )
    conditions = untied(conditions, times)
    jumps = [signal.times for signal in conditions if isinstance(signal, Schedule)]
    jumps = [part for part in jumps if len(part)]
    field: Any = model
    if stops is not None and len(stops):
        field, *jumps = sharpened(model, jnp.concatenate([stops, *jumps]), times)
    # A long step could pass over a pulse in a plain function, so stop at every requested time.
    opaque = any(callable(signal) and not isinstance(signal, Schedule) for signal in conditions)
    jump_ts = jnp.sort(jnp.concatenate(jumps)) if jumps else None
    if jumps or opaque:
        controller = diffrax.ClipStepSizeController(
            controller, step_ts=times if opaque else None, jump_ts=jump_ts
        )
    first = state
    if probed:
        field, first = Probed(field, probes(1, state)[0], jump_ts), (state, jnp.zeros_like(state))
    term, solver, args = equation(field, first, times, conditions, jump_ts, stiff=stiff)
    solution = diffrax.diffeqsolve(
        term,
        solver,
        times[0],
        times[-1],
        None,
        first,
        args,
        saveat=diffrax.SaveAt(ts=times, fn=lambda t, x, args: x[0] if probed else x),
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
