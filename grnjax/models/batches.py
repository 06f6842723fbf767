"""Many solves from the host, in float64, with further tries for the runs that need them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import itemgetter
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Float

from grnjax.models.base import AbstractModel
from grnjax.models.conditions import Conditions
from grnjax.models.integration import integrate
from grnjax.models.jacobians import fastest_rate
from grnjax.models.status import Solution, Status
from grnjax.models.steady import steady_state
from grnjax.models.wiring import compacted
from grnjax.solvers.computation import Cost
from grnjax.solvers.devices import Device, Machine, host_memory, usable_cores
from grnjax.solvers.hardware import Hardware, computing

_MOST_STEPS = 50_000
_FEWEST_NOISY_STEPS = 2_000
_THEN_STIFF = False, True
# (stiff, steps in a stretch). A slow approach needs many explicit steps, but on a large model they
# cost far less than the stiff solver's.
_STEADY_TRIES = (False, 1024), (False, _MOST_STEPS), (True, 1024)

Starts = Float[np.ndarray, "run gene"]


def hardware_for(device: Device, runs: int, genes: int) -> Hardware:
    """A solve is a long chain of small steps, so a GPU gains only on very many at once."""
    seconds, machine = runs * (1e-3 + 2e-5 * genes), Machine.here()
    one_gpu = machine._replace(gpus=min(machine.gpus, 1))  # the batches go to the default one
    if one_gpu.takes_gpu(device, Cost(seconds, 0, runs, seconds / 100)):
        return Hardware(True, machine.gpu_memory)
    return Hardware(False, host_memory())


def time_courses(
    model: AbstractModel,
    starts: Starts,
    times: Float[np.ndarray, " time"],
    conditions: Conditions,
    hardware: Hardware,
) -> Solution:
    """Levels `[run, time, gene]`. Every array in `conditions` has a leading axis of runs."""
    return _retrying(_adaptive, _THEN_STIFF, model, times, (starts, conditions), hardware)


def steady_states(
    model: AbstractModel, starts: Starts, conditions: Conditions, hardware: Hardware
) -> Solution:
    """Levels `[run, gene]`."""
    return _retrying(_steady, _STEADY_TRIES, model, None, (starts, conditions), hardware)


def noisy_courses(
    model: AbstractModel,
    starts: Starts,
    times: Float[np.ndarray, " time"],
    conditions: Conditions,
    hardware: Hardware,
    noise: float,
    seed: tuple[int, ...],
) -> Solution:
    """Stochastic `time_courses`, on a grid that resolves the fastest rate at the start."""
    with computing(hardware.wide):
        fastest = np.nan_to_num(_fastest_rate(model, times[0], starts[0]), posinf=0)
    span = times[-1] - times[0]
    count = np.clip(20 * fastest * span, _FEWEST_NOISY_STEPS, 10 * _MOST_STEPS)
    steps = 2 ** int(np.ceil(np.log2(max(count * np.diff(times).max() / span, 1))))
    seeds = np.random.default_rng(seed).integers(2**63, size=len(starts))
    shared, runs = (times, np.asarray(noise, float)), (starts, conditions, seeds)
    return _retrying(_noisy, (steps, 16 * steps), model, shared, runs, hardware)


def _adaptive(model: AbstractModel, times: Any, run: Any, stiff: bool) -> Solution:
    start, conditions = run
    options = {"stiff": stiff, "max_steps": _MOST_STEPS, "autodiff": "forward"}
    if model.solver_tolerance:
        options["tolerance"] = model.solver_tolerance * (10 if stiff else 1)
    return integrate(model, start, times, **options, **conditions._asdict())


def _steady(model: AbstractModel, _: None, run: Any, setting: tuple[bool, int]) -> Solution:
    (start, conditions), (stiff, steps) = run, setting
    return steady_state(model, start, stiff=stiff, max_steps=steps, **conditions._asdict())


def _noisy(model: AbstractModel, shared: Any, run: Any, steps: int) -> Solution:
    (times, noise), (start, conditions, seed) = shared, run
    options = {"steps": steps, "noise": noise, "key": jax.random.key(seed)}
    return integrate(model, start, times, **options, **conditions._asdict())


def _retrying(
    solve: Callable[..., Solution],
    settings: tuple[Any, ...],
    model: AbstractModel,
    shared: Any,
    runs: Any,
    hardware: Hardware,
) -> Solution:
    """Solve with the first setting, and with each next one where the steps did not suit."""
    levels, status = _solve(solve, settings[0], model, shared, runs, hardware)
    for setting in settings[1:]:
        if (again := np.isin(status, (Status.TOO_MANY_STEPS, Status.TOO_FEW_STEPS))).any():
            some = jax.tree.map(itemgetter(again), runs)
            levels[again], status[again] = _solve(solve, setting, model, shared, some, hardware)
    return Solution(levels, status)


def _solve(
    solve: Callable[..., Solution],
    setting: Any,
    model: AbstractModel,
    shared: Any,
    runs: Any,
    hardware: Hardware,
) -> Any:
    """Solve the runs in batches of one shape. On a CPU that is one run, for any number of them."""
    count, genes = runs[0].shape
    points = max([64, *(leaf.size for leaf in jax.tree.leaves(shared))])
    size = hardware.batch_size(count, 64 * points * genes)
    batches = np.resize(np.arange(count), (-(-count // size), size))
    with computing(hardware.wide):
        model = jax.tree.map(lambda x: jax.device_put(x) if eqx.is_array(x) else x, model)

    def solved(batch: np.ndarray) -> Solution:
        with computing(hardware.wide):
            chosen = jax.tree.map(itemgetter(batch), runs)
            return jax.device_get(_batch(solve, setting, model, shared, chosen))

    # The first batch compiles alone. One run is too small for XLA to spread over the cores.
    parts = [solved(batches[0])]
    with ThreadPoolExecutor(1 if hardware.wide else usable_cores()) as pool:
        parts += pool.map(solved, batches[1:])
    return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:count], *parts)


@eqx.filter_jit
def _batch(
    solve: Callable[..., Solution], setting: Any, model: AbstractModel, shared: Any, runs: Any
) -> Solution:
    if len(runs[0]) > 1:
        return jax.vmap(lambda run: solve(model, shared, run, setting))(runs)
    solution = solve(model, shared, jax.tree.map(itemgetter(0), runs), setting)
    return jax.tree.map(itemgetter(None), solution)


@eqx.filter_jit
def _fastest_rate(model: AbstractModel, t: Any, start: Any) -> Any:
    return fastest_rate(partial(compacted(model), t), model.initial_state(start))
