"""Which few interventions bring a cell closest to a target state."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.analysis.cell import Cell
from grnjax.analysis.goal import Goal
from grnjax.analysis.plan_table import plan_table
from grnjax.analysis.plausibility import Evidence
from grnjax.analysis.reach import target_finder
from grnjax.analysis.steering import Lever, Steering, best_plans
from grnjax.api.imported import adjusted, renamed, resting_dose
from grnjax.api.scenarios import (
    constant_doses,
    input_course,
    numbers,
    one_start,
    positions,
    series_named,
)
from grnjax.api.simulating import resolved
from grnjax.data.aliases import GenesLike, LevelsLike, ModelLike, TableLike
from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels, other_names
from grnjax.errors import require, unknown_name
from grnjax.io.tables.name_lists import read_names
from grnjax.io.tables.target import read_target
from grnjax.models.base import AbstractModel
from grnjax.models.batches import hardware_for
from grnjax.models.parameters import numbered
from grnjax.models.reactions import ReactionModel
from grnjax.models.status import Status
from grnjax.solvers.devices import Device

ACTIONS = ("knockout", "knockdown", "overexpress", "dose")
# A target this many standard deviations from the cell is probably in other units.
_FAR = 20
# This many single interventions are tuned and judged, however few are listed.
_CONTENDERS = 16


def steer(
    model: ModelLike,
    to: TableLike | Mapping[str, float] | pd.Series,
    *,
    most: int = 3,
    top: int = 10,
    genes: GenesLike | None = None,
    actions: str | Sequence[str] = ACTIONS,
    limit: float = 10.0,
    doses: Mapping[str, float | tuple[float, float]] | None = None,
    start: LevelsLike | None = None,
    stimuli: Mapping[str, float] | None = None,
    time: float | None = None,
    interval: float = 0.8,
    column: str | None = None,
    decimal: str | None = None,
    device: Device = "auto",
) -> pd.DataFrame:
    """Find the few interventions that bring the cell closest to a target state.

    The search is greedy, so it can miss two interventions that work only together. Without data,
    a gene's gap counts relative to the larger of its target and its unperturbed level.

    Args:
        model: a model, an ensemble of them, a `Network`, the folder of a run, or an SBML file.
        to: levels in the data's units: a file or a DataFrame of genes and levels, a mapping, or
            text such as "recA=1.5,lexA=0". Genes that it leaves out are free.
        most: the most interventions in one plan.
        top: how many plans to list.
        genes: what may be perturbed, hidden states too: names, or a file of them. The default is
            every gene.
        actions: any of "knockout", "knockdown", "overexpress" and "dose".
        limit: the largest factor of an overexpression.
        doses: each stimulus that may be dosed, with its highest dose or its (lowest, highest). The
            default is every stimulus, over its range in the data, or else from 0 to 1.
        start: where the unperturbed cell starts to settle from, as for `screen`.
        stimuli: the constant doses under which the cell lives.
        time: compare at this time after `start`, instead of at the steady state.
        interval: the probability of the range from `lower` to `upper`.
        column: the heading of the levels in `to`, if it has several columns of numbers.
        decimal: its decimal mark, as for `read`.
        device: as for `simulate`.

    Returns:
        A row per intervention, the best plan first. It is empty, with a warning, if nothing helps.

        - `gene`, `action`, `value`: the gene or stimulus, what to do, and the factor on production
          or the dose.
        - `rank`: rows of one rank are one plan.
        - `closed`: the share of the squared distance to the target that the plan removes.
        - `lower`, `upper`, `wins`: with an ensemble, the range of `closed`, and the share of the
          members in which the plan is the best of those listed.
        - `score`: what a network's plans are ranked by. It allows for errors in the sizes of the
          fitted effects.
        - `alone`: `closed` for this intervention by itself.
        - `moves`: the genes that it brings nearest to their targets.
        - `status`: as for `screen`.

    Raises:
        InputError: if the target names none of the model's genes, nothing may be perturbed, or as
            for `screen`.

    Example:
        print(gj.steer(model, {"recA": 0.1}, actions="knockout"))
    """
    require(most >= 1 and top >= 1, "most and top must be 1 or more.")
    require(numbers("limit", limit) > 1, f"limit must be above 1, not {limit}.")
    require(time is None or numbers("time", time) > 0, f"time must be positive, not {time}.")
    require(0 < interval < 1, f"interval is a probability between 0 and 1, not {interval}.")
    actions = [actions] if isinstance(actions, str) else list(actions)
    for action in set(actions) - set(ACTIONS):
        raise unknown_name("action", str(action), ACTIONS)
    models, members, data, inputs = resolved(model)
    dosed = renamed(models[0], [*(stimuli or ()), *(doses or ())])
    first, *_ = models = adjusted([*models, *members], None, dosed)
    levels = one_start(first, data, start)
    states = first.states if first.genes else numbered(len(levels))
    spellings = _spellings(first, states, data)
    observed = pd.Index(states[: len(levels)])
    known = {name: gene for name, gene in spellings.items() if gene in observed}
    target = pd.Series(read_target(to, known, column, decimal)).reindex(observed).to_numpy()
    chosen = observed if genes is None else [spellings.get(n, n) for n in _listed(genes, spellings)]
    levers = _gene_levers(np.unique(positions("gene", chosen, states)), actions, limit)
    if "dose" in actions:
        levers += _dose_levers(first, len(states), renamed(first, doses), data)
    require(levers, "There is nothing to perturb. Allow more genes or actions.")

    given = constant_doses(first, stimuli)
    given = np.full(len(first.stimuli), resting_dose(first)) if given is None else given
    resting = np.concatenate([np.ones(len(states)), given])
    hardware = hardware_for(device, len(levers), len(states))
    series = series_named(data, None) if data is not None and start is None else None
    living = input_course(data, series, first, inputs), given if given.size else None
    cells = [Cell.of(one, levels, *living, time, hardware) for one in models]
    (control,), (status,) = cells[0].outcomes(resting[None])
    require(
        np.isfinite(control).all(),
        "The model blows up even without a perturbation. Fit a bounded model (hill or vohradsky), "
        "or compare at a set time with --until (time=).",
    )
    measured = None if data is None else data.select(list(observed))
    goal = Goal.of(target, control, first.units, measured)
    _warn_of_goal(goal, control, Status(int(status)))
    steerings = [Steering(cell, goal, resting, {}) for cell in cells]
    there = goal.distance(control) < 1e-10
    plans = [] if there else best_plans(steerings[0], levers, most, max(top, _CONTENDERS))
    evidence = measured and Evidence(target, measured, target_finder(first, levels))
    table = plan_table(steerings, plans, (*states, *first.stimuli), interval, top, evidence)
    if table.empty:
        text = "The cell is at the target already." if there else "Nothing brings the cell closer."
        warnings.warn(text, RuntimeWarning, stacklevel=2)
    elif data is not None and data.symbols:
        table.insert(3, "symbol", pd.Series(labels(data, list(table["gene"]))[0]))
    return table


def _spellings(
    model: AbstractModel, states: Sequence[str], data: Expression | None
) -> dict[str, str]:
    """Each name that a user may give a state, with that state."""
    others = {} if data is None else other_names(data)
    aliases = {name: genes[0] for name, genes in others.items() if len(genes) == 1}
    if isinstance(model, ReactionModel):
        # A rule's value is no state's level, even where an alias leads from it to a state.
        ruled = dict(model.readouts).keys() - set(states)
        aliases |= {
            n: s for n, s in model.aliases if n not in ruled and not s.startswith("amount(")
        }
    own = dict(zip(states, states, strict=True))
    return {name: state for name, state in aliases.items() if state in own} | own


def _listed(genes: Any, spellings: Mapping[str, str]) -> list[str]:
    typed = isinstance(genes, str) and not any(mark in genes for mark in "./\\,")
    return [genes] if typed else list(read_names(genes, spellings)[0])


def _gene_levers(
    places: Sequence[int] | np.ndarray, actions: list[str], limit: float
) -> list[Lever]:
    ranges = []
    if "knockdown" in actions:
        lowest = 0 if "knockout" in actions else 1 / limit
        ranges.append((lowest, 1, (lowest, 0.5)))
    elif "knockout" in actions:
        ranges.append((0, 0, (0,)))
    if "overexpress" in actions:
        ranges.append((1, limit, (limit, limit**0.25)))
    return [Lever(int(place), *bounds) for place in places for bounds in ranges]


def _dose_levers(
    model: AbstractModel, states: int, doses: Mapping[str, Any] | None, data: Expression | None
) -> list[Lever]:
    if doses is None:
        doses = dict.fromkeys(model.stimuli, 1.0)
        if data is not None and data.stimuli is not None:
            used = zip(data.stimulus_names, np.nan_to_num(data.stimuli).T, strict=True)
            doses |= {name: (min(u.min(), 0), u.max()) for name, u in used if name in doses}
    levers = []
    for place, name in zip(positions("stimulus", doses, model.stimuli), doses, strict=True):
        ends = numbers(f"The doses of {name}", doses[name])
        require(ends.shape in ((), (2,)), f"Give {name} its highest dose, or (lowest, highest).")
        low, high = sorted(ends.tolist() if ends.ndim else (0, float(ends)))
        trials = low + (high - low) * np.array([1, 0, 0.5, 0.1, 0.01])
        levers.append(Lever(states + int(place), low, high, tuple(trials.tolist())))
    return levers


def _warn_of_goal(goal: Goal, control: Float[np.ndarray, " gene"], status: Status) -> None:
    gaps = np.abs(goal.gaps(control)[goal.weight > 0]) * np.sqrt(np.count_nonzero(goal.weight))
    doubts = {
        "The target lies far outside the data's levels. Check that it has their units and scale "
        "(linear or log2).": np.median(gaps) > _FAR,
        "The unperturbed cell keeps moving, so its levels are a rough mean over time. To compare "
        "at a set time, give --until (time=).": status == Status.NO_STEADY_STATE,
    }
    for text in filter(doubts.get, doubts):
        warnings.warn(text, RuntimeWarning, stacklevel=3)
