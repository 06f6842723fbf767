"""The search for a few interventions that take a cell near a goal.

Plans grow by one lever at a time. Gradients shortlist the levers worth a solve, and then set the
strengths of the best plans. Every figure that is reported comes from a solve of the whole model.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from scipy.optimize import minimize

from grnjax.analysis.cell import Cell
from grnjax.analysis.goal import Goal
from grnjax.models.base import AbstractModel
from grnjax.models.integration import integrate
from grnjax.models.steady import steady_state
from grnjax.models.units import Units
from grnjax.solvers.hardware import computing

# How many levers are solved alone, and how many pairs of a plan and a further lever in each round.
_SINGLES, _EXTENSIONS = 256, 96
_FEWEST_PLANS_EXTENDED, _PLANS_PER_SIZE = 3, 3
_TUNING_STEPS = 12
# A further lever must remove this share of the distance that is left without it.
_WORTH = 0.25
# Gains below this share of the whole distance count for nothing.
_SLIGHT = 0.002


class Lever(NamedTuple):
    """Something that a lab can turn, from `low` to `high`.

    Attributes:
        place: among the factors on the states, and then the doses.
        trials: the values that are tried before a gradient refines the best. The first is the
            simplest to carry out.
    """

    place: int
    low: float
    high: float
    trials: tuple[float, ...]


Plan = tuple[tuple[Lever, float], ...]


class Steering(NamedTuple):
    """A cell and its goal. `resting` has each state's factor, and then each dose, under no plan."""

    cell: Cell
    goal: Goal
    resting: Float[np.ndarray, " place"]
    solved: dict[bytes, tuple[Float[np.ndarray, " gene"], int]]

    def settings(self, plan: Plan) -> Float[np.ndarray, " place"]:
        settings = self.resting.copy()
        settings[[lever.place for lever, _ in plan]] = [value for _, value in plan]
        return settings

    def outcomes(self, plans: Sequence[Plan]) -> tuple[Float[np.ndarray, "plan gene"], np.ndarray]:
        rows = [self.settings(plan) for plan in plans]
        if new := {row.tobytes(): row for row in rows if row.tobytes() not in self.solved}:
            levels, status = self.cell.outcomes(np.array([*new.values()]))
            self.solved.update(zip(new, zip(levels, status, strict=True), strict=True))
        levels, status = zip(*(self.solved[row.tobytes()] for row in rows), strict=True)
        return np.array(levels), np.array(status)

    def distances(self, plans: Sequence[Plan]) -> Float[np.ndarray, " plan"]:
        return self.goal.distance(self.outcomes(plans)[0])

    def slope(self, plan: Plan) -> tuple[float, Float[np.ndarray, " place"]]:
        """The distance and its gradient, by one solve and one backward pass."""
        cell = self.cell
        times = None if cell.time is None else np.array([0, cell.time])
        with computing(cell.hardware.wide):
            arguments = cell.model, cell.units, cell.state, times, self.goal
            distance, gradient = _slope(self.settings(plan), *arguments)
            return float(distance), np.nan_to_num(gradient)


def best_plans(steering: Steering, levers: Sequence[Lever], most: int, count: int) -> list[Plan]:
    """Up to `count` single levers, and the few plans of up to `most` that beat their parts."""
    whole = float(steering.distances([()])[0])
    found: list[Plan] = []
    stems: list[Plan] = [()]
    for size in range(1, most + 1):
        room = _SINGLES if size == 1 else _EXTENSIONS // len(stems)
        trials = [
            (*stem, (lever, value))
            for stem in stems
            for lever in _shortlist(steering, stem, levers, room)
            for value in lever.trials
        ]
        if not trials:
            break
        ranked = _distinct(steering, trials)
        kept = count if size == 1 else _PLANS_PER_SIZE
        tuned = [_tuned(steering, plan, whole) for plan in ranked[:kept]]
        found += [plan for plan in tuned if _earns_its_parts(steering, plan, whole)]
        # With few levers, every plan is extended: two may work only together.
        width = max(_FEWEST_PLANS_EXTENDED, _EXTENSIONS // len(levers))
        stems = [*_distinct(steering, tuned), *ranked[kept:]][:width]
    return found


def _shortlist(steering: Steering, plan: Plan, levers: Sequence[Lever], room: int) -> list[Lever]:
    """The levers that the plan leaves free; if there are many, those that promise most."""
    used = {lever.place for lever, _ in plan}
    free = [lever for lever in levers if lever.place not in used]
    if len(free) <= room:
        return free
    _, gradient = steering.slope(plan)

    def promise(lever: Lever) -> float:
        # Overexpression soon saturates, so it is judged by a doubling.
        rest = steering.resting[lever.place]
        ends = (
            lever.low,
            min(lever.high, 2) if lever.place < len(steering.cell.state) else lever.high,
        )
        return -np.inf if np.isnan(rest) else min(gradient[lever.place] * (x - rest) for x in ends)

    return sorted(free, key=promise)[:room]


def _distinct(steering: Steering, plans: Sequence[Plan]) -> list[Plan]:
    """The best plan for each set of levers, best first."""
    best: dict[frozenset[Lever], Plan] = {}
    for place in np.argsort(steering.distances(plans), kind="stable"):
        best.setdefault(frozenset(lever for lever, _ in plans[place]), plans[place])
    return list(best.values())


def _tuned(steering: Steering, plan: Plan, whole: float) -> Plan:
    """The plan at its best strengths, or at the simplest ones where those do as well."""
    levers = [lever for lever, _ in plan]
    low, high = np.array([(lever.low, lever.high) for lever in levers]).T
    if (low == high).all():
        return plan
    span, places = np.where(high > low, high - low, 1), [lever.place for lever in levers]

    def at(shares: Iterable[float]) -> Plan:
        return tuple(zip(levers, (low + span * np.array(shares)).tolist(), strict=True))

    def cost(shares: np.ndarray) -> tuple[float, np.ndarray]:
        distance, gradient = steering.slope(at(shares))
        return min(distance / whole, 1e6), gradient[places] * span / whole

    first = (np.array([value for _, value in plan]) - low) / span
    bounds = [(0, end) for end in (high - low) / span]
    options = {"maxfun": _TUNING_STEPS * len(plan), "ftol": 1e-5, "gtol": 1e-4}
    result = minimize(cost, first, jac=True, bounds=bounds, method="L-BFGS-B", options=options)
    (plan,) = _distinct(steering, [plan, at(result.x)])
    (best,) = steering.distances([plan])
    for number, lever in enumerate(levers):
        if lever.place < len(steering.cell.state) and lever.low == 0:
            knockout = (*plan[:number], (lever, 0.0), *plan[number + 1 :])
            plan = knockout if steering.distances([knockout])[0] <= best + _SLIGHT * whole else plan
    return plan


def _earns_its_parts(steering: Steering, plan: Plan, whole: float) -> bool:
    if len(plan) == 1:
        return bool(steering.distances([plan])[0] < whole * (1 - 1e-5))

    def beats(rests: list[Plan]) -> bool:
        distance, *without = steering.distances([plan, *rests])
        without = min(*without, whole)
        # If noise is most of what is left, a lever counts by what the others gain instead.
        needed = min(_WORTH * without, (whole - without) / (len(plan) - 1) / 2)
        return bool(without - distance > max(needed, _SLIGHT * whole))

    rests = [(*plan[:number], *plan[number + 1 :]) for number in range(len(plan))]
    return beats(rests) and beats([_tuned(steering, rest, whole) for rest in rests])


@eqx.filter_jit
@eqx.filter_value_and_grad
def _slope(
    settings: Any, model: AbstractModel, units: Units, state: Any, times: Any, goal: Goal
) -> Array:
    factors, doses = settings[: len(state)], settings[len(state) :]
    conditions: Any = {"perturbation": factors, "stimuli": doses if len(doses) else None}
    if times is None:
        levels, _ = solution = steady_state(model, state, **conditions)
    else:
        solution = integrate(model, state, times, **conditions)
        levels = solution.levels[-1]
    return jnp.where(solution.ok, goal.traced_distance(levels[: len(goal.target)], units), jnp.inf)
