"""What a model predicts for the data, and the gradient of a weighted error.

Every interval is shot from a node of its own: the state that arrived there, moved towards the
measurement by a gain. A gain of 1 restarts from the data, which tames oscillating and unstable
guesses. A gain of 0 is one unbroken trajectory.
"""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from grnjax.fitting.courses import Courses, Rows
from grnjax.fitting.entries import filled
from grnjax.models.base import AbstractKineticModel, AbstractModel, State, observed, padded
from grnjax.models.conditions import Conditions
from grnjax.models.grid import advance
from grnjax.models.hill import Hill
from grnjax.models.vohradsky import Vohradsky


class Unknowns(NamedTuple):
    """All that is trained. `effects` are those of the unreported stimuli."""

    model: AbstractModel
    starts: Float[Any, "series gene"]
    effects: Float[Any, "series gene"]


class Shots(NamedTuple):
    """`acting` is 1 while a series' unreported stimulus is on."""

    courses: Courses
    gain: Rows
    acting: Float[Any, "interval series"]

    @classmethod
    def unbroken(cls, courses: Courses) -> "Shots":
        return cls(courses, 0 * courses.levels, 0 * courses.times[1:])


def levels(unknowns: Unknowns, shots: Shots, steps: Any) -> Rows:
    """Each row's level as it was predicted before its own measurement was seen."""
    (model, starts, effects), courses = unknowns, shots.courses
    genes, inputs = starts.shape[1], courses.inputs
    pushes = return_rates(model, courses) * effects * shots.acting[..., None]
    if inputs is not None:
        measured, spans = courses.by_series(inputs.levels), jnp.diff(courses.times, axis=0)
        slopes = jnp.diff(measured, axis=0) / jnp.where(spans > 0, spans, 1)[..., None]
        starts = jnp.where(inputs.genes, measured[0], starts)
        pushes = jnp.where(inputs.genes, slopes, pushes)

    def shoot(x: State, point: Any) -> tuple[State, Array]:
        t0, t1, push, measured, gain, conditions = point
        if conditions.perturbation is not None:
            gain = jnp.where(model.held(conditions.perturbation), 0, gain)
        own = 1 if inputs is None else padded(~inputs.genes, x, 1.0)
        pushed: Any = lambda t, x, args: own * model(t, x, args) + padded(push, x, 0.0)  # noqa: E731
        x = advance(pushed, x, t0, t1, conditions, steps)
        level = observed(model, conditions, genes, t1, x)
        return x.at[:genes].add(gain * (measured - level)), level

    per_row = courses.levels, shots.gain, courses.conditions
    points = jax.tree.map(lambda rows: courses.by_series(rows)[1:], per_row)
    points = courses.times[:-1], courses.times[1:], pushes, *points
    first = jax.vmap(model.initial_state)(starts)
    # A few steps of a built-in model are small enough to keep for the backward pass.
    small = decays_simply(model) and isinstance(steps, int) and steps <= 4
    interval = jax.vmap(shoot) if small else jax.checkpoint(jax.vmap(shoot))
    _, later = jax.lax.scan(interval, first, points)
    return as_rows(model, courses, starts, later)


def linked_levels(
    unknowns: Unknowns, shots: Shots, steps: int, lanes: Int[Array, " chosen"]
) -> Rows:
    """`levels` of some series and the steady states, on the scale on which errors are measured."""
    (model, starts, effects), courses = unknowns, shots.courses
    rows, inputs = courses.rows_of(lanes), courses.inputs

    def at(places: Any, tree: Any) -> Any:
        return jax.tree.map(lambda values: jnp.asarray(values)[places], tree)

    times, acting = at(np.s_[:, lanes], (courses.times, shots.acting))
    per_row = {name: getattr(courses, name) for name in ("levels", "counts", "conditions")}
    inputs = inputs and inputs._replace(levels=at(rows, inputs.levels))
    chosen = courses._replace(times=times, inputs=inputs, **at(rows, per_row))
    some = Unknowns(model, *at(lanes, (starts, effects)))
    return courses.linked(levels(some, Shots(chosen, at(rows, shots.gain), acting), steps))


def as_rows(model: AbstractModel, courses: Courses, starts: Any, later: Array) -> Rows:
    """The levels of the series, followed by the model's at the steady states."""
    rows = [starts, later.reshape(-1, starts.shape[1])]
    if len(courses.levels) > courses.timed:
        rows.append(_steady_levels(model, courses))
    return jnp.concatenate(rows)


def decays_simply(model: AbstractModel) -> bool:
    """Whether each gene is known to decay at a constant rate."""
    return type(model) in (Hill, Vohradsky)


def return_rates(model: Any, courses: Courses) -> Float[Array, " gene"]:
    """How fast a gene forgets a disturbance: by its decay, or else in about two intervals.

    A gene that acts on itself could, by decaying fast, copy its measurements in a guided run.
    """
    guess = jnp.full(len(courses.size), 0.5 / courses.step)
    return jnp.where(courses.looped, guess, model.decay) if decays_simply(model) else guess


def _steady_levels(model: AbstractModel, courses: Courses) -> Rows:
    """Where each gene would settle if the others stayed as they were measured."""
    counts = courses.counts.sum(0)
    mean = (courses.levels * courses.counts).sum(0) / jnp.maximum(counts, 1)
    filled = jnp.where(courses.counts > 0, courses.levels, mean)
    genes = len(mean)
    if isinstance(model, AbstractKineticModel):
        typical = model.initial_state(jnp.asarray(courses.size))
        removal = model.degradation(0.0, typical, jnp.zeros(len(model.stimuli)))
        lifetime = courses.size / removal[:genes]
    else:
        lifetime = 2 * courses.step

    def settle(level: Array, conditions: Conditions) -> Array:
        if not isinstance(model, AbstractKineticModel) and conditions.perturbation is not None:
            # The measurement already shows the clamp.
            free = ~model.held(jnp.asarray(conditions.perturbation))
            conditions = conditions._replace(perturbation=None)
        else:
            free = 1
        return level + free * lifetime * model(0.0, model.initial_state(level), conditions)[:genes]

    rest = jax.tree.map(lambda rows: rows[courses.timed :], (filled, courses.conditions))
    return jax.vmap(settle)(*rest)


@eqx.filter_jit
def forward(unknowns: Unknowns, shots: Shots, steps: Int[Any, ""]) -> Rows:
    """`levels`, compiled once for any number of steps."""
    return levels(unknowns, shots, steps)


@eqx.filter_jit
def pull_back(
    vector: Float[Any, " entry"],
    like: Unknowns,
    shots: Shots,
    steps: int,
    weight: Rows,
    target: Rows,
) -> tuple[Rows, Array]:
    """The linked prediction p, and J'(weight * p - target): a gradient, or else a probe."""

    def predict(vector: Array) -> Rows:
        return shots.courses.linked(levels(filled(like, vector), shots, steps))

    predicted, pull = jax.vjp(predict, vector)
    return predicted, pull(weight * predicted - target)[0]
