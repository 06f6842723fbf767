"""What the targets share, redrawn between sweeps from what they hold."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import gammaln
from jaxtyping import Array, Float

from grnjax.methods.bayes.beliefs import Beliefs
from grnjax.methods.bayes.slots import Holdings, choose

LEAST_POPULARITY = 0.01
"""As a share of the mean, so that a regulator without targets can still gain one."""


class Hierarchy(NamedTuple):
    popularity: Float[Array, " cause"]
    weight: Float[Array, " class"]
    family_kinds: Float[Array, "family kind"]
    kinds: Float[Array, "cause kind"]
    grid: Float[Array, " grid"]
    ridge: Float[Array, " ridge"]


def redraw_hierarchy(
    old: Hierarchy,
    beliefs: Beliefs,
    held: Holdings,
    real: Array,
    uniforms: Float[Array, "3 number"],
    knobs,
) -> Hierarchy:
    """Every conditional is a gamma or a Dirichlet. `uniforms` has a column per number in `old`."""
    on = held.cause >= 0
    kinds = jnp.zeros_like(old.kinds).at[held.cause, held.kind].add(on)
    held_class = jnp.take_along_axis(beliefs.classes, held.cause, 1)
    family_kinds = (
        jnp.zeros_like(old.family_kinds).at[beliefs.family].add(kinds ** knobs[4] * (kinds > 0))
    )
    # (1 + odds)^-pairs, the prior's normaliser, is linear in the log of the odds to first order.
    exposure = beliefs.pairs / (1 + old.popularity[:, None] * old.weight)
    degree, expected = kinds.sum(1), beliefs.popularity * (exposure @ old.weight)
    hub_shape = _hub_shape(degree, expected, beliefs.hubs, uniforms[0, -1], knobs)
    popularity_shape = jnp.where(beliefs.hubs, hub_shape, beliefs.popularity_shape)
    shapes = Hierarchy(
        popularity_shape + degree,
        beliefs.weight_shape + jnp.zeros_like(old.weight).at[held_class].add(on),
        knobs[5] + family_kinds,
        knobs[3] * old.family_kinds[beliefs.family] + kinds,
        knobs[6] + jnp.zeros_like(old.grid).at[held.grid].add(real),
        1 + jnp.zeros_like(old.ridge).at[held.ridge].add(real),
    )
    flat, unflatten = jax.flatten_util.ravel_pytree(shapes)
    drawn = unflatten(gamma(flat, uniforms[:, :-1]))

    rate = (popularity_shape + expected) / beliefs.popularity
    popularity = drawn.popularity / rate + LEAST_POPULARITY * beliefs.popularity
    weight = drawn.weight / (beliefs.weight_shape / beliefs.weight + popularity @ exposure)
    return Hierarchy(
        popularity,
        weight,
        _shares(drawn.family_kinds * beliefs.kinds),
        _shares(drawn.kinds * beliefs.kinds[beliefs.family]),
        _shares(drawn.grid),
        _shares(drawn.ridge),
    )


def _hub_shape(degree, expected, hubs, uniform, knobs):
    """How evenly regulators share the targets, with their popularities integrated out."""
    spread = np.linspace(-2, 2, 9)
    shape = (knobs[7] * jnp.exp(knobs[8] * spread))[:, None]
    terms = gammaln(degree + shape) - gammaln(shape) + shape * jnp.log(shape)
    terms -= (degree + shape) * jnp.log(shape + expected)
    return shape[choose(jax.nn.softmax((terms * hubs).sum(1) - spread**2 / 2), uniform), 0]


def _shares(amounts: Array) -> Array:
    return amounts / amounts.sum(-1, keepdims=True)


def gamma(shape: Float[Array, " n"], uniforms: Float[Array, "3 n"]) -> Float[Array, " n"]:
    """Gamma variates without rejection, which would cost more than all the rest of a small sweep.

    The cube of a normal is close to a gamma of shape 2 or more, and two powers lower the shape.
    """
    lifted = shape + 2
    root = 1 - 1 / (9 * lifted) + jax.scipy.special.ndtri(uniforms[0]) / (3 * jnp.sqrt(lifted))
    lowering = jnp.log(uniforms[1]) / (shape + 1) + jnp.log(uniforms[2]) / shape
    return lifted * jnp.maximum(root, 0.01) ** 3 * jnp.exp(jnp.maximum(lowering, -50))
