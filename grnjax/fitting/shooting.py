"""What a model predicts for the data, and the gradient of a weighted error.

Every interval is shot from a node of its own: the state that arrived there, moved towards the
measurement by a gain. A gain of 1 restarts from the data, which tames oscillating and unstable
guesses. A gain of 0 is one unbroken trajectory.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from grnjax.fitting.courses import Courses
from grnjax.models.base import AbstractKineticModel, AbstractModel, State, observed
from grnjax.models.conditions import Conditions
from grnjax.models.grid import advance

Rows = Float[Any, "row gene"]
Entries = Float[Any, " entry"]


class Unknowns(NamedTuple):
    """All that is trained."""

    model: AbstractModel
    starts: Float[Any, "series gene"]

    def vector(self) -> Float[np.ndarray, " entry"]:
        """The float entries, in the order of `filled`."""
        leaves = jax.tree.leaves(eqx.filter(self, eqx.is_inexact_array))
        return np.concatenate([np.ravel(np.asarray(leaf, float)) for leaf in leaves])

    def filled(self, vector: Any) -> "Unknowns":
        floats, rest = eqx.partition(self, eqx.is_inexact_array)
        leaves, structure = jax.tree.flatten(floats)
        ends = np.cumsum([leaf.size for leaf in leaves])
        parts = [
            vector[end - leaf.size : end].reshape(leaf.shape)
            for leaf, end in zip(leaves, ends, strict=True)
        ]
        return eqx.combine(jax.tree.unflatten(structure, parts), rest)


class Shots(NamedTuple):
    courses: Courses
    gain: Rows


class Points(NamedTuple):
    """Smoothed states, at which slopes are matched."""

    times: Float[Any, " row"]
    levels: Rows
    conditions: Conditions


def slopes(unknowns: Unknowns, points: Points, steps: None = None) -> Rows:
    model = unknowns.model

    def slope(t: Any, levels: Any, conditions: Conditions) -> Array:
        return model(t, model.initial_state(levels), conditions)[: len(levels)]

    return jax.vmap(slope)(*points)


def levels(unknowns: Unknowns, shots: Shots, steps: Any) -> Rows:
    """Each row's level as it was predicted before its own measurement was seen."""
    (model, starts), courses = unknowns, shots.courses
    genes = starts.shape[1]

    def shoot(x: State, point: Any) -> tuple[State, Array]:
        t0, t1, measured, gain, conditions = point
        if conditions.perturbation is not None:
            gain = jnp.where(model.held(conditions.perturbation), 0, gain)
        x = advance(model, x, t0, t1, conditions, steps)
        level = observed(model, conditions, genes, t1, x)
        return x.at[:genes].add(gain * (measured - level)), level

    per_row = courses.levels, shots.gain, courses.conditions
    points = jax.tree.map(lambda rows: courses.by_series(rows)[1:], per_row)
    points = courses.times[:-1], courses.times[1:], *points
    first = jax.vmap(model.initial_state)(starts)
    _, later = jax.lax.scan(jax.checkpoint(jax.vmap(shoot)), first, points)
    rows = [starts, later.reshape(-1, genes)]
    if len(courses.levels) > courses.timed:
        rows.append(_steady_levels(model, courses))
    return jnp.concatenate(rows)


def linked_levels(unknowns: Unknowns, shots: Shots, steps: Any) -> Rows:
    return shots.courses.linked(levels(unknowns, shots, steps))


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
        lifetime = 2 * jnp.ptp(courses.times, axis=0).max() / (len(courses.times) - 1)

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
def forward(vector: Entries, like: Unknowns, shots: Shots, steps: Int[Any, ""]) -> Rows:
    """`levels`, compiled once for any number of steps."""
    return levels(like.filled(vector), shots, steps)


@eqx.filter_jit
def pull_back(
    predict: Callable[[Unknowns, Any, Any], Rows],
    vector: Entries,
    like: Unknowns,
    inputs: Any,
    steps: int | None,
    weight: Rows,
    target: Rows,
) -> tuple[Rows, Array]:
    """The prediction p, and J'(weight * p - target): a gradient, or with no weight a probe."""
    predicted, pull = jax.vjp(lambda vector: predict(like.filled(vector), inputs, steps), vector)
    return predicted, pull(weight * predicted - target)[0]
