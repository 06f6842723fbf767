"""A user's description of an in-silico experiment, by gene name and in their units, as arrays."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jax.errors import TracerArrayConversionError
from jaxtyping import Float, Int

from grnjax.analysis.reach import without_targets
from grnjax.api.imported import completed_start, renamed, resting_dose
from grnjax.data.expression import Expression, Series, mean_by_time
from grnjax.data.network import Network
from grnjax.errors import InputError, listing, require, unknown_name
from grnjax.models.base import AbstractModel
from grnjax.models.conditions import Curve, Schedule
from grnjax.models.driven import InputCourse

# A function of time is read at this many times, so that any Python function will do.
_CURVE_POINTS = 4097


def warn_of_fit(network: Network, stacklevel: int) -> None:
    """Pass on the doubts about a network's fitted model to whoever is about to use it."""
    for text in network.fit_warnings:
        warnings.warn(text, RuntimeWarning, stacklevel=stacklevel)


def warn_of_dead_ends(
    models: Sequence[AbstractModel],
    start: Float[np.ndarray, " gene"],
    perturbed: Sequence[int],
    names: Sequence[str],
) -> None:
    """Say so if a perturbation changes nothing else only because no edge leaves its gene."""
    ends = list(perturbed) if len(start) > 1 else []
    for model in models:
        ends = ends and without_targets(model, start, ends)
    if ends:
        verb, it = ("has", "it") if len(ends) == 1 else ("have", "them")
        warnings.warn(
            f"{listing(names[end] for end in ends)} {verb} no targets in this model, so perturbing "
            f"{it} changes no other gene. That is no evidence that it has no effect in the cell.",
            RuntimeWarning,
            stacklevel=3,
        )


def positions(kind: str, names: Any, known: Sequence[str]) -> Int[np.ndarray, " name"]:
    """The place of one name, or of each of several, in `known`."""
    names = [str(name) for name in ([names] if np.isscalar(names) else names)]
    require(known or not names, f"The model has no {kind}, so it cannot take {listing(names)}.")
    places = pd.Index(known).get_indexer(pd.Index(names))
    for missing in np.flatnonzero(places < 0)[:1]:
        raise unknown_name(kind, names[missing], known, most=8)
    return places


def numbers(what: str, value: Any) -> Float[np.ndarray, "..."]:
    try:
        array = np.asarray(value, float)
    except TracerArrayConversionError as error:
        raise InputError("Under jit, vmap or grad, use gj.integrate or gj.Layer.") from error
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be numbers ({error}).") from error
    require(np.isfinite(array).all(), f"{what} must be finite, with no gaps.")
    return array


def start_levels(start: Any, genes: Sequence[str]) -> Float[np.ndarray, "*run gene"]:
    """Levels in the order of `genes`, from an array, a mapping, a Series or a DataFrame."""
    if isinstance(start, Mapping | pd.Series | pd.DataFrame) and genes:
        missing = [gene for gene in genes if gene not in start]
        require(not missing, f"start lacks {listing(missing)}. Give a level for every gene.")
        start = np.transpose([numbers(f"The start of {gene}", start[gene]) for gene in genes])
    levels = numbers("start", start)
    require(
        levels.ndim in (1, 2) and levels.size and len(genes) in (0, levels.shape[-1]),
        f"start has shape {levels.shape}. Give one level for each of the {len(genes)} genes, or a "
        "row of them per run.",
    )
    return levels


def time_grid(times: Any) -> Float[np.ndarray, " time"]:
    """Ascending times. One number stands for 101 times from 0 to it."""
    grid = numbers("times", times)
    grid = np.linspace(0, grid, 101) if grid.ndim == 0 else grid
    require(
        grid.ndim == 1 and len(grid) > 1 and (np.diff(grid) > 0).all(),
        "times must be two or more ascending numbers, the first being that of the start, or one "
        "positive duration.",
    )
    return grid


def signal(
    kind: str,
    runs: Sequence[Mapping[str, Any]],
    names: Sequence[str],
    resting: float,
    times: Float[np.ndarray, " time"],
) -> Float[np.ndarray, "run name"] | Schedule | Curve | None:
    """Each run's value for each name, in the simplest form that holds them all.

    A value is a number, a `{time: value}` mapping of steps, or a function of time. Names left
    out, and the time before a first step, take `resting`.
    """
    require(
        all(isinstance(run, Mapping) for run in runs),
        f"Give a mapping from each {kind}'s name to its value, or a list of such mappings.",
    )
    given = [value for run in runs for value in run.values()]
    if not given:
        return None
    steps = [value for value in given if isinstance(value, Mapping)]
    jumps = np.unique(numbers("The times of steps", [time for value in steps for time in value]))
    smooth = any(map(callable, given))
    if smooth:
        even = np.linspace(times[0], times[-1], _CURVE_POINTS)
        looks = np.unique([*even, *jumps, *(jumps - 1e-9 * np.ptp(times))])
    else:
        looks = np.array([-np.inf, *jumps])
    values = np.full((len(runs), len(looks), len(names)), float(resting))
    for row, run in zip(values, runs, strict=True):
        for column, (name, value) in zip(positions(kind, run, names), run.items(), strict=True):
            row[:, column] = _course(f"The value for {name}", value, resting, looks)
    if smooth:
        return Curve(np.tile(looks, (len(runs), 1)), values)
    return Schedule(np.tile(jumps, (len(runs), 1)), values) if len(jumps) else values[:, 0]


def constant_doses(
    model: AbstractModel, stimuli: Mapping[str, float] | None
) -> Float[np.ndarray, " stimulus"] | None:
    given = [renamed(model, stimuli or {})]
    doses = signal("stimulus", given, model.stimuli, resting_dose(model), np.array([0.0, 1.0]))
    if isinstance(doses, Schedule | Curve):
        raise InputError("Give constant doses here. Use simulate for doses that change.")
    return None if doses is None else doses[0]


def dose_steps(stimuli: Mapping[str, Any], begin: float) -> dict[str, dict[float, float]]:
    """Each stimulus as `{time since begin: dose}`."""
    require(
        isinstance(stimuli, Mapping) and not any(map(callable, stimuli.values())),
        "Give each stimulus by name, as a number or as {time: dose} steps.",
    )
    courses = {}
    for name, value in stimuli.items():
        steps = value if isinstance(value, Mapping) else {begin: value}
        times, doses = numbers(f"The steps of {name}", [list(steps), list(steps.values())])
        courses[name] = dict(zip((times - begin).tolist(), doses.tolist(), strict=True))
    return courses


def _course(what: str, value: Any, resting: float, looks: np.ndarray) -> np.ndarray:
    if isinstance(value, Mapping):
        times = sorted(value, key=float)
        steps = np.insert(numbers(what, [value[time] for time in times]), 0, resting, axis=0)
        course = steps[np.searchsorted(np.array(times, float), looks, side="right")]
    else:
        course = numbers(what, [value(t) for t in looks] if callable(value) else [value])
    require(
        course.ndim == 1,
        f"{what} must be a number, a {{time: value}} mapping or a function of time.",
    )
    return course


def series_named(data: Expression, name: str | None) -> Series:
    require(data.series, "The data hold no time series. Give a start and times.")
    if name is not None:
        return data.series[positions("series", name, [series.name for series in data.series])[0]]
    if (factors := data.perturbation) is None:
        return data.series[0]
    return min(data.series, key=lambda series: (factors[series.samples] != 1).any())


def first_levels(data: Expression, series: Series, model: AbstractModel) -> np.ndarray:
    """Each gene's first measurement in the series, or else its mean anywhere."""
    columns = data.index(model.genes or data.genes)
    course = pd.DataFrame(mean_by_time(series, data.levels[:, columns])).bfill().iloc[0]
    return course.fillna(pd.DataFrame(data.levels[:, columns]).mean()).fillna(0).to_numpy()


def input_course(
    data: Expression | None, series: Series | None, model: AbstractModel, inputs: Sequence[str]
) -> InputCourse | None:
    """The inputs as they were measured in the series. Without one, they stay where they start."""
    if data is None or not inputs:
        return None
    genes = model.genes or data.genes
    follows = np.isin(genes, inputs)
    if series is None:
        return InputCourse(follows, np.zeros(0), np.zeros((0, len(genes))))
    times = np.unique(series.times)
    course = pd.DataFrame(mean_by_time(series, data.levels[:, data.index(genes)]), times)
    course = course.interpolate("index").fillna(pd.Series(first_levels(data, series, model)))
    return InputCourse(follows, times, course.to_numpy())


def earlier_factors(
    runs: Sequence[Mapping[str, Any]], states: Sequence[str], begin: float
) -> Float[np.ndarray, "run state"]:
    """The factors that already held before `begin`. A function of time acts only from then on."""
    factors, before = np.ones((len(runs), len(states))), np.nextafter([begin], -np.inf)
    for row, run in zip(factors, runs, strict=True):
        for place, value in zip(positions("gene", run, states), run.values(), strict=True):
            row[place] = 1 if callable(value) else _course("A factor", value, 1, before)[0]
    return factors


def treatment(data: Expression, series: Series, model: AbstractModel) -> list[dict[str, Any]]:
    """The series' perturbations and stimuli, as steps by name."""
    times = np.unique(series.times)

    def steps(values: Any, names: Sequence[str], known: Sequence[str], resting: float) -> Any:
        if values is None:
            return {}
        # A sample's entry is what acted since the time before it.
        acting = mean_by_time(series, values)[1:].T
        return {
            name: dict(zip(times, course, strict=False))
            for name, course in zip(names, acting, strict=True)
            if name in known and (course != resting).any()
        }

    return [
        steps(data.perturbation, data.genes, model.genes, 1),
        steps(data.stimuli, data.stimulus_names, model.stimuli, 0),
    ]


def one_start(
    model: AbstractModel, data: Expression | None, start: Any
) -> Float[np.ndarray, " gene"]:
    """`start`, or else that of the first unperturbed series, of the model's file, or level 1."""
    if start is None and data is not None:
        start = first_levels(data, series_named(data, None), model)
    elif (start := completed_start(model, start)) is None:
        require(model.genes, "Give a start, or give the model its genes=.")
        start = model.units.to_user(np.ones(len(model.genes)))
    levels = start_levels(start, model.genes)
    require(levels.ndim == 1, "Give one start here, not a row per run.")
    return levels
