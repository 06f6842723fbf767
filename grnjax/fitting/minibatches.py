"""Training by an optax optimiser, on a few series at a time."""

from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from grnjax.fitting import shooting, training
from grnjax.fitting.courses import Rows
from grnjax.fitting.entries import filled
from grnjax.fitting.prior import Prior
from grnjax.fitting.setup import Estimate, Setup
from grnjax.fitting.shooting import Shots, Unknowns
from grnjax.fitting.training import Used

if TYPE_CHECKING:
    from optax import GradientTransformation

UPDATES_PER_ROUND = 50

Moments = tuple[np.ndarray, ...]
"""The leaves of the optimiser's state, which a checkpoint can hold."""


def train(
    setup: Setup,
    estimate: Estimate,
    used: Used,
    jitter: Rows | None,
    rng: np.random.Generator,
    optimizer: "GradientTransformation",
    moments: Moments | None,
    updates: int,
    batch: int,
) -> tuple[Estimate, Moments]:
    """One round. The starts and the unreported stimuli stay as they are."""
    estimate = training.solvable(setup, estimate, used)
    weights, target = training.weighed(setup, estimate, used, jitter)
    unknowns, (vector, starts) = setup.unknowns(estimate), setup.split(estimate.vector)
    prior = Prior(*(field[: len(vector)] for field in setup.prior_of_all(estimate, False)))
    courses, floats = setup.courses, eqx.filter(unknowns.model, eqx.is_inexact_array)
    leaves, structure = jax.tree.flatten(optimizer.init(floats))  # pyright: ignore[reportArgumentType]
    state = jax.tree.unflatten(structure, moments or map(np.asarray, leaves))
    lanes = np.flatnonzero(courses.by_series(weights.weight).any((0, 2)))
    batches = rng.permuted(np.tile(lanes, (updates, 1)), axis=1)[:, :batch]
    weight = weights.weight.copy()
    weight[: courses.timed] *= len(lanes) / max(batches.shape[1], 1)
    # This makes the cost a mean squared error, whatever the noise and the amount of data.
    total = np.asarray((weights.weight * courses.half_size() ** 2).sum())
    problem = unknowns, training.shots(setup, estimate, used), weight, target, prior, total
    vector, state = _updated(vector, state, batches, problem, optimizer, estimate.steps)
    vector, moments = np.asarray(vector), tuple(map(np.asarray, jax.tree.leaves(state)))
    return estimate._replace(vector=np.append(vector, starts)), moments


@eqx.filter_jit
def _updated(
    vector: Float[Any, " entry"],
    state: Any,
    batches: Int[Any, "update chosen"],
    problem: tuple[Unknowns, Shots, Rows, Rows, Prior, Any],
    optimizer: "GradientTransformation",
    steps: int,
) -> tuple[Float[Array, " entry"], Any]:
    unknowns, shots, weight, target, prior, total = problem
    floats = eqx.filter(unknowns.model, eqx.is_inexact_array)

    def cost(vector: Array, lanes: Array) -> Array:
        trial = unknowns._replace(model=filled(unknowns.model, vector))
        rows = shots.courses.rows_of(lanes)
        errors = shooting.linked_levels(trial, shots, steps, lanes) - target[rows]
        surprise = prior.standardised(vector, prior.centre)
        return (jnp.sum(weight[rows] * errors**2) + surprise @ surprise) / total

    def update(carry: tuple[Array, Any], lanes: Array) -> tuple[Any, None]:
        vector, state = carry
        gradient = jax.grad(cost)(vector, lanes) * (prior.spread > 0)
        change, state = optimizer.update(filled(floats, gradient), state, filled(floats, vector))
        change = jnp.concatenate([leaf.ravel() for leaf in jax.tree.leaves(change)])
        moved = jnp.clip(vector + change * (prior.spread > 0), prior.lower, prior.upper)
        # A batch that blows up is passed over.
        sound = jnp.isfinite(gradient).all() & jnp.isfinite(moved).all()
        return jax.tree.map(
            lambda new, old: jnp.where(sound, new, old), (moved, state), carry
        ), None

    return jax.lax.scan(update, (vector, state), batches)[0]
