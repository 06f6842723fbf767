"""REXstar with just generation gap (Kobayashi 2009): a population search in a box of any dimension.

A generation picks one more parent than there are dimensions, learns the downhill direction from
their reflections, and replaces them with the best of a brood scattered along it. The random numbers
are drawn beforehand, so the rest is pure arithmetic that `jit` and `vmap` take as it is.
The records hold NumPy arrays on the host, and JAX arrays inside `jit`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

POPULATION_PER_DIMENSION = 20
CHILDREN_PER_DIMENSION = 3
STEP = 2.5

Points = Float[Any, "point dimension"]
Values = Float[Any, " point"]


class Box(NamedTuple):
    lower: Float[np.ndarray, " dimension"]
    upper: Float[np.ndarray, " dimension"]

    def sample(self, rng: np.random.Generator, count: int) -> Float[np.ndarray, "point dimension"]:
        return rng.uniform(self.lower, self.upper, (count, len(self.lower)))


class Population(NamedTuple):
    """The members with their values, and the best point yet seen inside the box."""

    points: Points
    values: Values
    best: Float[Any, " dimension"]
    least: Float[Any, ""]

    @classmethod
    def of(cls, points: np.ndarray, values: np.ndarray) -> "Population":
        """From host arrays, which may have leading batch axes."""
        values = np.where(np.isnan(values), np.inf, values)
        best = np.take_along_axis(points, values.argmin(-1)[..., None, None], -2)[..., 0, :]
        return cls(points, values, best, values.min(-1))


class Draws(NamedTuple):
    """The random numbers of a generation, or of several along a leading axis."""

    parents: Int[Any, " parent"]
    steps: Float[Any, "child dimension"]
    scatter: Float[Any, "child parent"]

    @classmethod
    def sample(
        cls, rng: np.random.Generator, generations: int, size: int, children: int, dimension: int
    ) -> "Draws":
        count = dimension + 1
        parents = rng.random((generations, size)).argsort(1)[:, :count]
        steps = rng.uniform(0, STEP, (generations, children, dimension))
        scatter = np.sqrt(3 / count) * rng.uniform(-1, 1, (generations, children, count))
        return cls(parents, steps, scatter)


def seconds_to_draw(dimension: int) -> float:
    """What a generation's random numbers cost the host, which no GPU shortens."""
    return 1e-8 * dimension * (2 * CHILDREN_PER_DIMENSION * dimension + POPULATION_PER_DIMENSION)


def generation(
    objective: Callable[[Points], Values],
    population: Population,
    draws: Draws,
    box: Box,
    keep_parents: bool = True,
) -> Population:
    """One generation. `objective` takes a batch of points; NaN counts as infinite."""
    mirrored = objective(reflections(population, draws))
    brood = children(population, draws, mirrored, box)
    return survivors(population, draws, brood, objective(brood), keep_parents)


def reflections(population: Population, draws: Draws) -> Points:
    """The parents mirrored in their centre. These may lie outside the box."""
    parents = population.points[draws.parents]
    return 2 * parents.mean(0) - parents


def children(population: Population, draws: Draws, mirrored: Values, box: Box) -> Points:
    """The brood, given the values of the `reflections`."""
    parents = population.points[draws.parents]
    centre = parents.mean(0)
    pool = jnp.concatenate([parents, 2 * centre - parents])
    values = jnp.concatenate([population.values[draws.parents], mirrored])
    downhill = pool[_best(values, len(parents))].mean(0) - centre
    brood = centre + draws.steps * downhill + draws.scatter @ (parents - centre)
    return jnp.clip(brood, *box)


def survivors(
    population: Population, draws: Draws, brood: Points, values: Values, keep_parents: bool
) -> Population:
    """Fill the parents' places with the best children, or the best of parents and children."""
    values = jnp.where(jnp.isnan(values), jnp.inf, values)
    if keep_parents:
        brood = jnp.concatenate([brood, population.points[draws.parents]])
        values = jnp.concatenate([values, population.values[draws.parents]])
    chosen = _best(values, len(draws.parents))
    is_parent = jnp.arange(len(population.values))[:, None] == draws.parents
    replaced, heir = is_parent.any(1), (is_parent * chosen).sum(1)
    improved = values[chosen[0]] < population.least
    return Population(
        jnp.where(replaced[:, None], brood[heir], population.points),
        jnp.where(replaced, values[heir], population.values),
        jnp.where(improved, brood[chosen[0]], population.best),
        jnp.where(improved, values[chosen[0]], population.least),
    )


def ranks(values: Float[Array, "*batch size"]) -> Int[Array, "*batch size"]:
    """Each value's place in ascending order. Counting fuses, and on a CPU it beats XLA's sort."""
    mine, other, places = values[..., None], values[..., None, :], jnp.arange(values.shape[-1])
    return ((other < mine) | (other == mine) & (places < places[:, None])).sum(-1)


def _best(values: Values, count: int) -> Int[Array, " count"]:
    """The places of the least values, in order."""
    order = ranks(jnp.where(jnp.isnan(values), jnp.inf, values))
    return ((order == jnp.arange(count)[:, None]) * jnp.arange(len(values))).sum(1)
