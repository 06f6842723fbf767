"""Experiments in silico, by gene name and in the user's units."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from grnjax.analysis.screen import bounds, screen_table
from grnjax.api.loading import as_network
from grnjax.api.scenarios import (
    first_levels,
    numbers,
    one_start,
    positions,
    series_named,
    signal,
    start_levels,
    time_grid,
    treatment,
    warn_of_fit,
)
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, listing, require
from grnjax.models.base import AbstractModel
from grnjax.models.batches import noisy_courses, time_courses
from grnjax.models.conditions import Conditions, Curve, Schedule
from grnjax.models.parameters import numbered
from grnjax.models.status import Status
from grnjax.solvers.hardware import Hardware

Source = AbstractModel | Sequence[AbstractModel] | Network | str | PathLike[str]
Settings = Mapping[str, Any] | Sequence[Mapping[str, Any]] | None

KNOCKDOWN, OVEREXPRESSION = 0.5, 2.0


def simulate(
    model: Source,
    start: Any = None,
    times: Any = None,
    *,
    knockout: str | Sequence[str] = (),
    knockdown: str | Sequence[str] = (),
    overexpress: str | Sequence[str] = (),
    perturbation: Settings = None,
    stimuli: Settings = None,
    series: str | None = None,
    noise: float = 0.0,
    runs: int = 1,
    interval: float | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Time courses: a row per time and a column per gene.

    Several starts, perturbations, stimuli or `runs` add a level `run` to the index, and several
    models a level `member`. If every run fails this raises `InputError`. If only some do, it
    warns and their levels are NaN.

    Args:
        model: a model, an ensemble of them, a `Network`, or the folder of a run.
        start: each gene's level at `times[0]`, in order or by name; or a row of them per run.
        times: ascending times, or a duration.
        knockout: genes whose production stops. `knockdown` halves it; `overexpress` doubles it.
        perturbation: any other factor by gene: a number, `{time: factor}` steps, or a function of
            time. A list of such mappings gives a run for each.
        stimuli: doses by name, in the same forms.
        series: the series of a network's data that gives what is left out of `start`, `times`,
            `perturbation` and `stimuli`. Without a `start`, it is the first unperturbed one.
        noise: the strength of the noise in a stochastic simulation, of which there are `runs`.
        interval: a probability. The result then has the columns `time`, `gene`, `level` (the
            median), `lower` and `upper`, over the ensemble's members and the stochastic runs.
    """
    require(noise >= 0 and runs >= 1, "noise must be 0 or more, and runs 1 or more.")
    require(noise or runs == 1, "Without noise every run is the same. Give noise too, such as 1.")
    require(seed >= 0, f"The seed must be 0 or more, not {seed}.")
    models, data = models_of(model, ensemble=interval is not None and not noise)
    if interval is not None:
        _check_interval(interval, len(models) * runs)
    genes, names = models[0].genes, models[0].stimuli
    if data is not None and (start is None or times is None or series is not None):
        chosen = series_named(data, series)
        times = np.unique(chosen.times) if times is None else times
        if start is None or series is not None:
            factors, doses = treatment(data, chosen, models[0])
            perturbation = factors if perturbation is None else perturbation
            stimuli = doses if stimuli is None else stimuli
        start = first_levels(data, chosen, models[0]) if start is None else start
    require(series is None or data is not None, "series= needs a Network or a folder.")
    require(start is not None and times is not None, "Give the model a start and times.")
    starts, grid = start_levels(start, genes), time_grid(times)
    genes = genes or numbered(starts.shape[-1])
    fixed = {
        genes[place]: factor
        for listed, factor in (
            (overexpress, OVEREXPRESSION),
            (knockdown, KNOCKDOWN),
            (knockout, 0.0),
        )
        for place in positions("gene", listed, genes)
    }
    factors, doses = _listed(perturbation), _listed(stimuli)
    factors = [{**run, **fixed} if isinstance(run, Mapping) else run for run in factors]
    batched = starts.ndim == 2 or _is_list(perturbation) or _is_list(stimuli)
    starts = np.atleast_2d(starts)
    sizes = {len(starts), len(factors), len(doses)} - {1}
    require(len(sizes) <= 1 and 0 not in sizes, "Give as many starts as perturbations or stimuli.")
    cases = max(sizes, default=1)

    def each(items: Any) -> list[Any]:
        return [items[case % len(items)] for case in range(cases) for _ in range(runs)]

    conditions = Conditions(
        signal("gene", each(factors), genes, 1.0, grid),
        signal("stimulus", each(doses), names, 0.0, grid),
    )
    applied: Any = getattr(conditions.perturbation, "values", conditions.perturbation)
    require(applied is None or applied.min() >= 0, "A perturbation's factor must be 0 or more.")
    levels = _solve(models, np.array(each(starts)), grid, conditions, noise, seed)
    if interval is not None:
        draws = levels.reshape(len(models), cases, runs, len(grid), -1).swapaxes(1, 2)
        table = _intervals(draws.reshape(-1, cases, len(grid), len(genes)), grid, genes, interval)
        return table if batched else table.drop(columns="run")
    axes = {"member": range(len(models)), "run": range(cases * runs), "time": grid}
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    unused = ["member"] * (len(models) == 1) + ["run"] * (not batched and runs == 1)
    return pd.DataFrame(levels.reshape(-1, len(genes)), index.droplevel(unused), pd.Index(genes))


def screen(
    model: Source,
    start: Any = None,
    *,
    genes: str | Sequence[str] | None = None,
    factor: float = 0.0,
    stimuli: Mapping[str, float] | None = None,
    time: float | None = None,
    interval: float | None = None,
) -> pd.DataFrame:
    """Knock out each gene in turn, and tabulate how every gene's steady state changes.

    The columns are `perturbed`, `gene`, `control`, `level`, `change` and `status`. Where there is
    no steady state, the status says so and the level is a rough mean over time. Where the solve
    failed, the status says so and the level is NaN.

    Args:
        model: a model, an ensemble of them, a `Network`, or the folder of a run.
        start: where the unperturbed cell starts to settle from. The default is the start of a
            network's first unperturbed series, or the level 1 in a bare model's own units.
        genes: the genes to perturb. The default is all.
        factor: on the gene's production: 0.5 is a knockdown, and 2 an overexpression.
        stimuli: constant doses by name.
        time: compare at this time after `start`, instead of at the steady state.
        interval: the probability of the range from `lower` to `upper`, which an ensemble adds for
            the change: 0.8 by default. Giving it selects a network's ensemble.
    """
    require(numbers("factor", factor) >= 0, f"factor must be 0 or more, not {factor}.")
    require(time is None or numbers("time", time) > 0, f"time must be positive, not {time}.")
    models, data = models_of(model, ensemble=interval is not None)
    if interval is not None:
        _check_interval(interval, len(models))
    first = models[0]
    levels = one_start(first, data, start)
    names = first.genes or numbered(len(levels))
    perturbed = positions("gene", names if genes is None else genes, names)
    require(len(perturbed), "Name at least one gene to perturb.")
    doses = signal("stimulus", [stimuli or {}], first.stimuli, 0.0, np.array([0.0, 1.0]))
    if isinstance(doses, Schedule | Curve):
        raise InputError("A screen takes constant doses. Use simulate for doses that change.")
    settings = factor, None if doses is None else doses[0], time, interval or 0.8
    return screen_table(models, names, levels, perturbed, *settings, Hardware.detect())


def models_of(source: Source, ensemble: bool) -> tuple[list[AbstractModel], Expression | None]:
    """The model, or the ensemble, that `source` stands for, and the data if it has any."""
    if isinstance(source, AbstractModel):
        return [source], None
    if isinstance(source, list | tuple):
        require(
            all(isinstance(member, AbstractModel) for member in source)
            and len({(member.genes, member.stimuli) for member in source}) == 1,
            "An ensemble is a list of models that have the same genes and stimuli.",
        )
        return list(source), None
    require(
        isinstance(source, Network | str | PathLike),
        f"Give a model, a Network or the folder of a run, not a {type(source).__name__}.",
    )
    network = as_network(source)  # pyright: ignore[reportArgumentType]
    warn_of_fit(network, stacklevel=4)
    if ensemble and network.ensemble:
        return list(network.ensemble), network.data
    model = network.fitted or network.model
    if model is None:
        raise InputError(
            "This network has no dynamic model yet. Run `grnjax fit DIR` first; in Python, "
            "simulate the model that gj.fit(network) returns."
        )
    return [model], network.data


def _solve(
    models: list[AbstractModel],
    starts: np.ndarray,
    times: np.ndarray,
    conditions: Conditions,
    noise: float,
    seed: int,
) -> np.ndarray:
    """Levels `[member, run, time, gene]` in the user's units."""
    hardware, levels, statuses = Hardware.detect(), [], []
    for member, model in enumerate(models):
        units = model.units
        scaled = Conditions(
            *(
                type(s)(s.times / units.time, s.values) if isinstance(s, Schedule | Curve) else s
                for s in conditions
            )
        )
        run = model, units.to_model(starts), times / units.time, scaled, hardware
        solution = noisy_courses(*run, noise, (seed, member)) if noise else time_courses(*run)
        levels.append(np.where(solution.ok[:, None, None], units.to_user(solution.levels), np.nan))
        statuses.extend(Status(int(status)) for status in solution.status)
    if failed := [status.text for status in statuses if status != Status.OK]:
        why = listing(sorted(set(failed)))
        require(
            len(failed) < len(statuses),
            f"The simulation failed before time {times[-1]:g}: {why}. Simulate a shorter time, "
            "or fit a model that stays bounded (hill or vohradsky).",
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


def _is_list(settings: Settings) -> bool:
    return isinstance(settings, list | tuple)


def _listed(settings: Any) -> list[Any]:
    return list(settings) if _is_list(settings) else [{} if settings is None else settings]
