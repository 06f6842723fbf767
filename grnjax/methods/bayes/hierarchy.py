"""What the targets share, redrawn between sweeps from what they hold."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jax.nn import softmax
from jax.scipy.special import gammaln, ndtri
from jaxtyping import Array, Bool, Float

from grnjax.methods.bayes.beliefs import Beliefs
from grnjax.methods.bayes.slots import Holdings, choose

LEAST_POPULARITY = 0.01
"""As a share of the mean, so that a regulator without targets can still gain one."""
HUB_SHAPE_SPREAD = 0.8  # of its log


class Hierarchy(NamedTuple):
    """The popularity of causes, the weight of classes, and the shares of each discrete choice."""

    popularity: Float[Array, " cause"]
    weight: Float[Array, " class"]
    kinds: Float[Array, "family kind"]
    grid: Float[Array, " grid"]
    ridge: Float[Array, " ridge"]


def redraw_hierarchy(
    old: Hierarchy,
    beliefs: Beliefs,
    held: Holdings,
    real: Bool[Array, " target"],
    uniforms: Float[Array, "3 number"],
) -> Hierarchy:
    """Each conditional is a gamma or a Dirichlet.

    `uniforms` has a column for each number in `old`, and one more. `real` leaves out padding.
    """
    on = held.cause >= 0
    degree = jnp.zeros_like(old.popularity).at[held.cause].add(on)
    held_class = jnp.take_along_axis(beliefs.classes, held.cause, 1)
    # The prior's normaliser, (1 + odds)^-pairs, is taken as exponential near the present odds.
    exposure = beliefs.pairs / (1 + old.popularity[:, None] * old.weight)
    expected = beliefs.popularity * (exposure @ old.weight)
    hub_shape = _hub_shape(beliefs, degree, expected, uniforms[0, -1])
    popularity_shape = jnp.where(beliefs.hubs, hub_shape, beliefs.popularity_shape)
    shapes, unflatten = ravel_pytree(
        Hierarchy(
            popularity_shape + degree,
            beliefs.weight_shape.at[held_class].add(on),
            jnp.ones_like(old.kinds).at[beliefs.family[held.cause], held.kind].add(on),
            jnp.ones_like(old.grid).at[held.grid].add(real),
            jnp.ones_like(old.ridge).at[held.ridge].add(real),
        )
    )
    drawn = unflatten(gamma(shapes, uniforms[:, :-1]))
    relative = drawn.popularity / (popularity_shape + expected) + LEAST_POPULARITY
    popularity = beliefs.popularity * relative
    weight = drawn.weight / (beliefs.weight_shape / beliefs.weight + popularity @ exposure)
    amounts = drawn.kinds * beliefs.kinds, drawn.grid, drawn.ridge
    return Hierarchy(popularity, weight, *(x / x.sum(-1, keepdims=True) for x in amounts))


def _hub_shape(
    beliefs: Beliefs,
    degree: Float[Array, " cause"],
    expected: Float[Array, " cause"],
    uniform: Array,
) -> Float[Array, ""]:
    """How evenly regulators share the targets, with their popularities integrated out."""
    z = np.linspace(-2, 2, 9)
    shape = beliefs.popularity_shape[0] * np.exp(HUB_SHAPE_SPREAD * z)[:, None]
    terms = gammaln(degree + shape) - gammaln(shape) + shape * jnp.log(shape)
    terms -= (degree + shape) * jnp.log(shape + expected)
    return shape[choose(softmax((terms * beliefs.hubs).sum(1) - z**2 / 2), uniform), 0]


def gamma(shape: Float[Array, " n"], uniforms: Float[Array, "3 n"]) -> Float[Array, " n"]:
    """Gamma variates without a rejection loop, which is slow to compile and to run.

    The cube of a normal is close to a gamma of shape 2 or more, and two powers lower the shape.
    """
    lifted = shape + 2
    root = 1 - 1 / (9 * lifted) + ndtri(uniforms[0]) / (3 * jnp.sqrt(lifted))
    lowering = jnp.log(uniforms[1]) / (shape + 1) + jnp.log(uniforms[2]) / shape
    return lifted * jnp.maximum(root, 0.01) ** 3 * jnp.exp(jnp.maximum(lowering, -50))
