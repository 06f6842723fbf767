"""Experiments in silico, by gene name and in the user's units."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.analysis.screen import bounds, screen_table
from grnjax.api.imported import (
    adjusted,
    columns_of,
    completed_start,
    readouts,
    renamed,
    resting_dose,
)
from grnjax.api.loading import as_network, is_sbml, read_sbml
from grnjax.api.scenarios import (
    constant_doses,
    earlier_factors,
    first_levels,
    input_course,
    numbers,
    one_start,
    positions,
    series_named,
    signal,
    start_levels,
    time_grid,
    treatment,
    warn_of_dead_ends,
    warn_of_fit,
)
from grnjax.data.aliases import LevelsLike, ModelLike, Numbers, Treatment
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, listing, require
from grnjax.models.base import AbstractModel
from grnjax.models.batches import hardware_for, noisy_courses, time_courses
from grnjax.models.conditions import Conditions, Curve, Schedule
from grnjax.models.driven import InputCourse, driven
from grnjax.models.parameters import numbered
from grnjax.models.reactions import ReactionModel
from grnjax.models.revealed import hidden_states, hidden_units, in_user_units, strain_starts
from grnjax.models.status import Status
from grnjax.solvers.devices import Device

KNOCKDOWN, OVEREXPRESSION = 0.5, 2.0


class Resolved(NamedTuple):
    """The models that a source gives, and a network's ensemble, data and inputs."""

    models: list[AbstractModel]
    members: Sequence[AbstractModel] = ()
    data: Expression | None = None
    inputs: tuple[str, ...] = ()


class _Starts(NamedTuple):
    """How each run begins.

    Attributes:
        preset: the starts of hidden states, by their places among those.
        strains: the factors under which the cells have grown, if `levels` do not yet show them.
    """

    levels: Float[np.ndarray, "run gene"]
    preset: Mapping[int, Sequence[float]]
    strains: Float[np.ndarray, "run state"] | None
    inputs: InputCourse | None


def simulate(
    model: ModelLike,
    start: LevelsLike | None = None,
    times: Numbers | float | None = None,
    *,
    knockout: str | Sequence[str] = (),
    knockdown: str | Sequence[str] = (),
    overexpress: str | Sequence[str] = (),
    perturbation: Treatment | Sequence[Treatment] | None = None,
    stimuli: Treatment | Sequence[Treatment] | None = None,
    parameters: Mapping[str, float] | None = None,
    hidden: bool = False,
    series: str | None = None,
    noise: float = 0.0,
    runs: int = 1,
    interval: float | None = None,
    seed: int = 0,
    device: Device = "auto",
) -> pd.DataFrame:
    """Run a model through time, by gene name and in the data's units.

    A function of time is read at 4,097 even times. With your own `start` and no `series`, a
    network's inputs stay where they start. Hidden states are linear, in the model's units.

    Args:
        model: a model, an ensemble of them, an SBML file, or a `Network` or the folder of a run,
            whose fitted model is taken, or else the method's own.
        start: each gene's level at `times[0]`, in order or by name; or a row of them per run. An
            SBML file gives what is left out.
        times: ascending times, or a duration, which gives 101 of them. An SBML model has a default.
        knockout: genes, or hidden states, whose production stops. Where the start comes from a
            network's data, this is a strain, whose gene starts at that multiple of its level.
            Otherwise it acts from `times[0]`.
        knockdown, overexpress: likewise, with production halved or doubled.
        perturbation: any other factor by gene: a number, `{time: factor}` steps, or a function of
            time. A list of such mappings gives a run for each. A model with no production term,
            such as `Linear`, clamps the level at that multiple.
        stimuli: doses by name, in the same forms. Any parameter of an SBML model can be dosed.
        parameters: other values for parameters of an SBML model, which its start follows too.
        hidden: add a column for each hidden state, and for each rule of an SBML model.
        series: the series of a network's data that gives what is left out of `start`, `times`,
            `perturbation` and `stimuli`, and the course of the network's inputs. Without a `start`,
            it is the first unperturbed one.
        noise: the strength of the noise in a stochastic simulation. It follows the chemical
            Langevin equation, so 1 suits levels that are molecule counts.
        runs: how many stochastic runs to make.
        interval: the probability of a range over the ensemble's members and the stochastic runs.
        seed: fixes their noise.
        device: "cpu" or "gpu". The default is the GPU only for very many runs.

    Returns:
        A row per time and a column per gene. Several starts, perturbations, stimuli or `runs` add a
        level `run` to the index, and several models a level `member`. If some runs fail, it warns
        and their levels are NaN.

        With `interval`, the columns are `time`, `gene`, `level` (the median), `lower` and `upper`,
        and for a batch `run`.

    Raises:
        InputError: if every run fails, a network has no model, a name is unknown, or there are too
            few members and runs for `interval`.

    Example:
        pulse = {"lexA": {1: 0, 3: 1}}  # off at time 1, and back at 3
        print(gj.simulate(model, {"lexA": 1, "recA": 0.2}, range(6), perturbation=pulse))
    """
    require(noise >= 0 and runs >= 1, "noise must be 0 or more, and runs 1 or more.")
    require(noise or runs == 1, "Without noise every run is the same. Give noise too, such as 1.")
    require(seed >= 0, f"The seed must be 0 or more, not {seed}.")
    models, data, inputs = models_of(model, ensemble=interval is not None and not noise)
    measured, followed, treated = data is not None and start is None, None, {}
    if interval is not None:
        _check_interval(interval, len(models) * runs)
    if data is not None and (start is None or times is None or series is not None):
        chosen = series_named(data, series)
        times = np.unique(chosen.times) if times is None else times
        if start is None or series is not None:
            followed, (treated, doses) = chosen, treatment(data, chosen, models[0])
            # An input's measurements already show what was done to it.
            factors = {gene: steps for gene, steps in treated.items() if gene not in inputs}
            perturbation = factors if perturbation is None else perturbation
            stimuli = doses if stimuli is None else stimuli
        start = first_levels(data, chosen, models[0]) if start is None else start
    require(series is None or data is not None, "series= needs a Network or a folder.")
    factors, doses = (renamed(models[0], _listed(given)) for given in (perturbation, stimuli))
    dosed = (name for run in doses if isinstance(run, Mapping) for name in run)
    first, *_ = models = adjusted(models, parameters, dosed)
    start = completed_start(first, start)
    times = first.duration if times is None and isinstance(first, ReactionModel) else times
    require(start is not None and times is not None, "Give the model a start and times.")
    starts, grid = start_levels(start, first.genes), time_grid(times)
    states = first.states if first.genes else numbered(starts.shape[-1])
    fixed = {
        states[place]: factor
        for listed, factor in (
            (overexpress, OVEREXPRESSION),
            (knockdown, KNOCKDOWN),
            (knockout, 0.0),
        )
        for place in positions("gene", renamed(first, listed), states)
    }
    factors = [{**run, **fixed} if isinstance(run, Mapping) else run for run in factors]
    batched = starts.ndim == 2 or _is_list(perturbation) or _is_list(stimuli)
    starts = np.atleast_2d(starts)
    sizes = {len(starts), len(factors), len(doses)} - {1}
    require(len(sizes) <= 1 and 0 not in sizes, "Give as many starts as perturbations or stimuli.")
    cases = max(sizes, default=1)

    def each(items: Any) -> list[Any]:
        return [items[case % len(items)] for case in range(cases) for _ in range(runs)]

    conditions = Conditions(
        signal("gene", each(factors), states, 1.0, grid),
        signal("stimulus", each(doses), first.stimuli, resting_dose(first), grid),
    )
    applied: Any = getattr(conditions.perturbation, "values", conditions.perturbation)
    require(applied is None or applied.min() >= 0, "A perturbation's factor must be 0 or more.")
    if applied is not None:
        perturbed = np.flatnonzero((applied != 1).reshape(-1, len(states)).any(0))
        warn_of_dead_ends(models, starts[0], perturbed.tolist(), states)
    named: Any = start if isinstance(start, Mapping | pd.Series | pd.DataFrame) else {}
    preset = {
        place: each(np.atleast_1d(numbers(f"The start of {name}", named[name])))
        for place, name in enumerate(hidden_states(first))
        if name in named
    }
    genes = columns_of(first, states, hidden)
    strains = None
    if measured and applied is not None:
        strains = earlier_factors(each(factors), states, grid[0])
        strains[np.isin(states, list(treated)) & (strains > 0)] = 1
    course = input_course(data, followed, first, inputs)
    begun = _Starts(np.array(each(starts)), preset, strains, course)
    levels = _solve(models, states, genes, begun, grid, conditions, noise, seed, device)
    if interval is not None:
        draws = levels.reshape(len(models), cases, runs, len(grid), -1).swapaxes(1, 2)
        table = _intervals(draws.reshape(-1, cases, len(grid), len(genes)), grid, genes, interval)
        return table if batched else table.drop(columns="run")
    axes = {"member": range(len(models)), "run": range(cases * runs), "time": grid}
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    unused = ["member"] * (len(models) == 1) + ["run"] * (not batched and runs == 1)
    return pd.DataFrame(levels.reshape(-1, len(genes)), index.droplevel(unused), pd.Index(genes))


def screen(
    model: ModelLike,
    start: LevelsLike | None = None,
    *,
    genes: str | Sequence[str] | None = None,
    factor: float = 0.0,
    stimuli: Mapping[str, float] | None = None,
    time: float | None = None,
    interval: float | None = None,
    device: Device = "auto",
) -> pd.DataFrame:
    """Knock out each gene in turn, and tabulate how every gene's steady state changes.

    Args:
        model: a model, an ensemble of them, a `Network`, the folder of a run, or an SBML file.
        start: where the unperturbed cell starts to settle from. The default is the start of a
            network's first unperturbed series, an SBML file's own, or the model's level 1.
        genes: the genes, or hidden states, to perturb. The default is all genes.
        factor: on the gene's production: 0.5 is a knockdown, and 2 an overexpression.
        stimuli: constant doses by name.
        time: compare at this time after `start`, instead of at the steady state.
        interval: the probability of the range from `lower` to `upper`, which an ensemble adds for
            the change: 0.8 by default. Giving it selects a network's ensemble.
        device: as for `simulate`.

    Returns:
        A row per perturbed gene and gene, in the data's units:

        - `perturbed`, `gene`: the pair.
        - `control`, `level`, `change`: the gene's level without and with the perturbation, and
          their difference. An ensemble adds `lower` and `upper`.
        - `status`: "ok"; "no steady state", where the level is a rough mean over time; or why the
          solve failed, where it is NaN.

    Raises:
        InputError: if the model blows up without a perturbation, a network has no model, or a name
            is unknown.

    Example:
        print(gj.screen(model))
    """
    require(numbers("factor", factor) >= 0, f"factor must be 0 or more, not {factor}.")
    require(time is None or numbers("time", time) > 0, f"time must be positive, not {time}.")
    models, data, inputs = models_of(model, ensemble=interval is not None)
    if interval is not None:
        _check_interval(interval, len(models))
    first, *_ = models = adjusted(models, None, renamed(models[0], list(stimuli or ())))
    levels = one_start(first, data, start)
    names = first.states if first.genes else numbered(len(levels))
    chosen = names[: len(levels)] if genes is None else renamed(first, genes)
    perturbed = positions("gene", chosen, names)
    require(len(perturbed), "Name at least one gene to perturb.")
    settings = factor, constant_doses(first, stimuli), time, interval or 0.8
    series = series_named(data, None) if data is not None and start is None else None
    course, strains = input_course(data, series, first, inputs), bool(series and time)
    hardware = hardware_for(device, len(perturbed), len(names))
    table = screen_table(models, names, levels, course, perturbed, *settings, hardware, strains)
    warn_of_dead_ends(models, levels, perturbed.tolist(), names)
    return table


def models_of(
    source: ModelLike, ensemble: bool
) -> tuple[list[AbstractModel], Expression | None, tuple[str, ...]]:
    """The model, or the ensemble, that `source` stands for, with any data and inputs."""
    models, members, data, inputs = resolved(source)
    return list(members) if ensemble and members else models, data, inputs


def resolved(source: ModelLike) -> Resolved:
    source = read_sbml(source) if is_sbml(source) else source  # pyright: ignore[reportArgumentType]
    if isinstance(source, AbstractModel):
        return Resolved([source])
    if isinstance(source, list | tuple):
        require(
            all(isinstance(member, AbstractModel) for member in source)
            and len({(member.genes, member.stimuli) for member in source}) == 1,
            "An ensemble is a list of models that have the same genes and stimuli.",
        )
        return Resolved(list(source))
    require(
        isinstance(source, Network | str | PathLike),
        f"Give a model, a Network or the folder of a run, not a {type(source).__name__}.",
    )
    network = as_network(source)  # pyright: ignore[reportArgumentType]
    warn_of_fit(network, stacklevel=5)
    model = network.fitted or network.model
    if model is None:
        raise InputError(
            "This network has no dynamic model yet. Run `grnjax fit DIR` first; in Python, "
            "simulate the model that gj.fit(network) returns."
        )
    return Resolved([model], network.ensemble, network.data, network.inputs)


def _solve(
    models: list[AbstractModel],
    states: Sequence[str],
    columns: Sequence[str],
    starts: _Starts,
    times: np.ndarray,
    conditions: Conditions,
    noise: float,
    seed: int,
    device: Device,
) -> np.ndarray:
    """Levels `[member, run, time, column]` in the user's units."""
    hardware, levels, statuses = hardware_for(device, *starts.levels.shape), [], []
    for member, model in enumerate(models):
        units = model.units
        scaled = Conditions(
            *(
                type(s)(s.times / units.time, s.values) if isinstance(s, Schedule | Curve) else s
                for s in conditions
            )
        )
        whole, first = driven(model, starts.levels, starts.inputs, times[0])
        if starts.strains is not None:
            first = strain_starts(model, whole, first, starts.strains)
        sizes = np.broadcast_to(hidden_units(model).scale, len(hidden_states(model)) or 1)
        for place, values in starts.preset.items():
            first[:, starts.levels.shape[1] + place] = np.divide(values, sizes[place])
        run = whole, first, times / units.time, scaled, hardware
        solution = noisy_courses(*run, noise, (seed, member)) if noise else time_courses(*run)
        solved = np.asarray(solution.levels)
        named = dict(zip(states, np.moveaxis(in_user_units(model, solved), -1, 0), strict=True))
        named |= readouts(model, columns, times, solved, scaled)
        shown = np.stack([named[column] for column in columns], axis=-1)
        levels.append(np.where(solution.ok[:, None, None], shown, np.nan))
        statuses.extend(Status(int(status)) for status in solution.status)
    if failed := [status.text for status in statuses if status != Status.OK]:
        why = listing(sorted(set(failed)))
        imported = isinstance(models[0], ReactionModel)
        other = (
            "check the equations"
            if imported
            else "fit a model that stays bounded (hill or vohradsky)"
        )
        require(
            len(failed) < len(statuses),
            f"The simulation failed before time {times[-1]:g}: {why}. Simulate a shorter time, "
            f"or {other}.",
        )
        text = f"{len(failed)} of {len(statuses)} runs failed ({why}). Their levels are NaN."
        warnings.warn(text, RuntimeWarning, stacklevel=3)
    return np.stack(levels)


def _intervals(
    draws: np.ndarray, times: np.ndarray, genes: Sequence[str], interval: float
) -> pd.DataFrame:
    axes = {"run": range(draws.shape[1]), "time": times, "gene": genes}
    table = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    flat = draws.reshape(len(draws), -1)
    lower, upper = bounds(flat, interval)
    return table.assign(level=bounds(flat, 0)[0], lower=lower, upper=upper)


def _check_interval(interval: float, draws: int) -> None:
    require(0 < interval < 1, f"interval is a probability between 0 and 1, not {interval}.")
    needed = int(np.ceil((1 + interval) / (1 - interval) - 1e-9))
    require(
        draws >= needed,
        f"An interval of {interval:g} needs {needed} or more draws, and there are {draws}. Fit an "
        f"ensemble (ensemble={needed}, or --ensemble {needed}), or simulate that many noisy runs.",
    )


def _is_list(settings: object) -> bool:
    return isinstance(settings, list | tuple)


def _listed(settings: Any) -> list[Any]:
    return list(settings) if _is_list(settings) else [{} if settings is None else settings]
