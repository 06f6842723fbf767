"""Generations on a GPU, where those that share no parent can run side by side.

A generation reads and replaces only its own three parents. So about three of a gene's generations
go in a wave, with the result that they would have one after another.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.methods.vohradsky.members import choose, padded, rows_of
from grnjax.solvers import rex

Errors = Callable[
    [Int[np.ndarray, " family"], Float[np.ndarray, "family point 2"]],
    Float[np.ndarray, "family point"],
]
"""S at some points for each family, given the member that it belongs to."""

_reflections = jax.jit(jax.vmap(rex.reflections))
_children = jax.jit(jax.vmap(rex.children, (0, 0, 0, None)))
_survivors = jax.jit(jax.vmap(rex.survivors, (0, 0, 0, 0, None)), static_argnums=4)


def evolve_in_waves(
    errors: Errors,
    converged: Callable[[rex.Population], Bool[Any, " member"]],
    population: rex.Population,
    draws: rex.Draws,
    generations: Int[np.ndarray, " member"],
    box: rex.Box,
    keep_parents: bool,
) -> rex.Population:
    """Run each member's generations, or fewer if it converges. `draws` is [member, generation]."""
    (count, size), members = population.values.shape, np.arange(len(generations))
    waves, wave = _waves(draws.parents, size), 0
    waves[np.arange(waves.shape[1]) >= generations[:, None]] = -1
    breed = partial(_breed, errors, box, keep_parents, count * (size // draws.parents.shape[2]))
    # `ahead` takes each family as it comes. `population` takes them in order, to stop in time.
    ahead, done = jax.tree.map(np.copy, population), np.zeros(count, int)
    families = jax.tree.map(np.copy, _family(population, members[:, None], draws.parents))
    while (moving := (done < generations) & ~converged(population)).any():
        following = members, np.minimum(done, waves.shape[1] - 1)
        if (ready := moving & (waves[following] < wave)).any():
            heirs = _replaced(population, draws.parents[following], rows_of(families, following))
            population, done = choose(ready, heirs, population), done + ready
            continue
        chosen = owners, _ = np.nonzero((waves == wave) & moving[:, None])
        slots = owners[:, None], draws.parents[chosen]
        heirs = breed(owners, _family(ahead, owners, slots[1]), rows_of(draws, chosen))
        ahead.points[slots], ahead.values[slots] = heirs.points, heirs.values
        for whole, part in zip(families, heirs, strict=True):
            whole[chosen] = part
        wave += 1
    return population


def _waves(
    parents: Int[np.ndarray, "member generation parent"], size: int
) -> Int[np.ndarray, "member generation"]:
    """The first wave in which each generation's parents are ready."""
    members, free, waves = np.arange(len(parents))[:, None], np.zeros((len(parents), size), int), []
    for slots in parents.swapaxes(0, 1):
        waves.append(free[members, slots].max(1))
        free[members, slots] = waves[-1][:, None] + 1
    return np.stack(waves, 1)


def _family(population: rex.Population, owners: np.ndarray, parents: np.ndarray) -> rex.Population:
    """The parents of each generation, as a population of their own."""
    slots = owners[..., None], parents
    points, values = population.points[slots], population.values[slots]
    return rex.Population(points, values, points[..., 0, :], np.full(values.shape[:-1], np.inf))


def _breed(
    errors: Errors,
    box: rex.Box,
    keep_parents: bool,
    most: int,
    owners: Int[np.ndarray, " family"],
    families: rex.Population,
    draws: rex.Draws,
) -> rex.Population:
    """One generation of each family. They are padded to `most`, so that one shape is compiled."""
    draws = draws._replace(parents=np.indices(draws.parents.shape)[1])
    given = padded((families, draws), most)

    def valued(points: jax.Array) -> Float[np.ndarray, "family point"]:
        return padded(errors(owners, np.asarray(points)[: len(owners)]), most)

    brood = _children(*given, valued(_reflections(*given)), box)
    heirs = _survivors(*given, brood, valued(brood), keep_parents)
    return rows_of(jax.device_get(heirs), slice(len(owners)))


def _replaced(
    population: rex.Population, parents: Int[np.ndarray, "member parent"], family: rex.Population
) -> rex.Population:
    """Each member's population, with a family in the places of its parents."""
    points, values = population.points.copy(), population.values.copy()
    slots = np.arange(len(parents))[:, None], parents
    points[slots], values[slots] = family.points, family.values
    best = choose(family.least < population.least, family[2:], population[2:])
    return rex.Population(points, values, *best)
