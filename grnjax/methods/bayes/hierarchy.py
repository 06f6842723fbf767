"""What the targets share, redrawn between sweeps from what they hold."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jax.nn import softmax
from jax.scipy.special import gammaln, ndtri
from jaxtyping import Array, Bool, Float

from grnjax.methods.bayes.gibbs import ActiveSet, choose
from grnjax.methods.bayes.prior import Prior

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
    prior: Prior,
    active: ActiveSet,
    real: Bool[Array, " target"],
    uniforms: Float[Array, "3 number"],
) -> Hierarchy:
    """Each conditional is a gamma or a Dirichlet.

    `uniforms` has a column for each number in `old`, and one more. `real` leaves out padding.
    """
    on = active.cause >= 0
    degree = jnp.zeros_like(old.popularity).at[active.cause].add(on)
    active_class = jnp.take_along_axis(prior.classes, active.cause, 1)
    # The prior's normaliser, (1 + odds)^-pairs, is taken as exponential near the present odds.
    exposure = prior.pairs / (1 + old.popularity[:, None] * old.weight)
    expected = prior.popularity * (exposure @ old.weight)
    hub_shape = _hub_shape(prior, degree, expected, uniforms[0, -1])
    popularity_shape = jnp.where(prior.hubs, hub_shape, prior.popularity_shape)
    shapes, unflatten = ravel_pytree(
        Hierarchy(
            popularity_shape + degree,
            prior.weight_shape.at[active_class].add(on),
            jnp.ones_like(old.kinds).at[prior.family[active.cause], active.kind].add(on),
            jnp.ones_like(old.grid).at[active.grid].add(real),
            jnp.ones_like(old.ridge).at[active.ridge].add(real),
        )
    )
    drawn = unflatten(gamma(shapes, uniforms[:, :-1]))
    relative = drawn.popularity / (popularity_shape + expected) + LEAST_POPULARITY
    popularity = prior.popularity * relative
    weight = drawn.weight / (prior.weight_shape / prior.weight + popularity @ exposure)
    amounts = drawn.kinds * prior.kinds, drawn.grid, drawn.ridge
    return Hierarchy(popularity, weight, *(x / x.sum(-1, keepdims=True) for x in amounts))


def _hub_shape(
    prior: Prior,
    degree: Float[Array, " cause"],
    expected: Float[Array, " cause"],
    uniform: Array,
) -> Float[Array, ""]:
    """How evenly regulators share the targets, with their popularities integrated out."""
    z = np.linspace(-2, 2, 9)
    shape = prior.popularity_shape[0] * np.exp(HUB_SHAPE_SPREAD * z)[:, None]
    terms = gammaln(degree + shape) - gammaln(shape) + shape * jnp.log(shape)
    terms -= (degree + shape) * jnp.log(shape + expected)
    return shape[choose(softmax((terms * prior.hubs).sum(1) - z**2 / 2), uniform), 0]


def gamma(shape: Float[Array, " n"], uniforms: Float[Array, "3 n"]) -> Float[Array, " n"]:
    """Gamma variates without a rejection loop, which is slow to compile and to run.

    The cube of a normal is close to a gamma of shape 2 or more, and two powers lower the shape.
    """
    lifted = shape + 2
    root = 1 - 1 / (9 * lifted) + ndtri(uniforms[0]) / (3 * jnp.sqrt(lifted))
    lowering = jnp.log(uniforms[1]) / (shape + 1) + jnp.log(uniforms[2]) / shape
    return lifted * jnp.maximum(root, 0.01) ** 3 * jnp.exp(jnp.maximum(lowering, -50))
