"""A rough run of an imported model, for what its file does not say: its sizes and its pace."""

import warnings
from dataclasses import replace

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Float
from scipy.integrate import LSODA

from grnjax.models.reactions import ReactionModel
from grnjax.models.units import Units

_LONGEST, _MOST_STEPS, _MOST_SWITCHES = 1e9, 1500, 24
_TURNS, _SETTLED = 10, 0.01
# Smaller levels are scaled up to suit the solvers' tolerances, but one that starts at 0 by no more
# than `_RANGE` times the largest, since a perturbation may raise it.
_SMALL, _RANGE = 1e-3, 1e6
_NOTHING = 1e-15

Times = Float[np.ndarray, " time"]
Course = Float[np.ndarray, "time state"]


def piloted(model: ReactionModel) -> ReactionModel:
    """The model, which has no scales yet, with its scales and its duration."""
    switches = _switches(model)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        times, course = _run(model, switches)
        # A sink fills for ever, so only the states that act on something show the settling.
        acting = np.array([bool(readers) for readers in model.readers().values()])
        duration = _duration(times, course[:, acting] if acting.any() else course, switches)
    peaks = np.abs(course[times <= 2 * duration]).max(0)
    # A run from nothing may have seen only the far tail of a pulse.
    largest = peaks.max() if course[0].any() or peaks.max() > _NOTHING else 1.0
    least = np.where(course[0] == 0, min(largest, 1) / _RANGE, 0)
    peaks = np.where(peaks > 0, np.maximum(peaks, least), min(largest, 1))
    sizes = 10 ** np.ceil(np.log10(peaks))
    sizes[sizes > _SMALL] = 1
    scales = dict(zip(model.states, sizes.tolist(), strict=True))
    variables = tuple((name, scales[name], *nodes) for name, _, *nodes in model.variables)
    genes = [scales[gene] for gene in model.genes]
    units = Units(genes if set(genes) != {1} else 1)
    return replace(model, variables=variables, units=units, duration=duration)


def _switches(model: ReactionModel) -> Times:
    if not model.depends_on_time:
        return np.zeros(0)
    with jax.enable_x64(True):
        span = np.array(0.0), np.array(_LONGEST)
        times = np.asarray(eqx.filter_jit(ReactionModel.switches)(model, *span, _MOST_SWITCHES))
    return times[(times > 1 / _LONGEST**1.5) & (times < _LONGEST)]


def _run(model: ReactionModel, switches: Times) -> tuple[Times, Course]:
    field = model.host_field()
    times, states = [0.0], [np.asarray(model.initial_state(model.start))]
    for end in (*switches, _LONGEST):
        begin, rates = times[-1], np.abs(field(times[-1] * (1 + 1e-12), states[-1]))
        sizes = np.append(np.abs(states[-1]), rates)
        floor = 1e-6 * sizes[sizes > 0].min(initial=1.0)
        if end - begin < 1e-9 * end:
            continue
        # A resting model would otherwise leap to the end, over all that time does to it.
        first = min(1e-6, (end - begin) / 2) if begin == 0 else 1e-10 * end
        options = {"first_step": first, "rtol": 1e-4, "atol": max(floor, 1e-30)}
        solver = LSODA(field, begin, states[-1], end, **options)
        while solver.status == "running" and len(times) < _MOST_STEPS:
            solver.step()
            if not (np.abs(solver.y) < 1e60).all():
                return np.array(times), np.array(states)
            times.append(solver.t)
            states.append(solver.y)
        if solver.status != "finished":
            break
    return np.array(times), np.array(states)


def _duration(times: Times, course: Course, switches: Times) -> float:
    """Five cycles, or else the time to settle, as a round number."""
    spread = np.ptp(course, axis=0)
    moves = spread > 1e-3 * np.abs(course).max(0)
    course, spread = course[:, moves], spread[moves]
    cycled = min((_last_turn(times, levels) for levels in course.T), default=np.inf)
    away = times[1:][(np.abs(course - course[-1]) > _SETTLED * spread).any(1)[:-1]]
    settled = max(away.max(initial=0), 1.2 * switches.max(initial=0))
    if settled > times[-1] / 2:  # it keeps growing, so show the first hundredfold rise
        grown = np.abs(course).max(1, initial=0) > 100 * (np.abs(course[0]).max(initial=0) or 1)
        settled = times[grown.argmax() - 1] if grown.any() else times[-1]
    if len(switches) == _MOST_SWITCHES:
        cycled = min(cycled, switches[-1])
    duration = float(cycled if np.isfinite(cycled) else settled) or 100.0
    power = 10.0 ** np.floor(np.log10(duration))
    return float(power * next(step for step in (1, 2, 5, 10) if step * power >= 0.9 * duration))


def _last_turn(times: Times, levels: Times) -> float:
    """When the level has turned `_TURNS` times, each by more than the solver's jitter."""
    least, extreme, direction, turns = 0.02 * np.ptp(levels), levels[0], 0, 0
    for time, level in zip(times.tolist(), levels.tolist(), strict=True):
        if direction * (level - extreme) > 0:
            extreme = level
        elif abs(level - extreme) > least:
            direction, extreme, turns = np.sign(level - extreme), level, turns + 1
            if turns > _TURNS:
                return time
    return np.inf
