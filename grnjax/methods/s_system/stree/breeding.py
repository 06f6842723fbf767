"""The genetic operators, each over a whole batch of trees."""

import numpy as np
from jaxtyping import Float

from grnjax.methods.s_system.stree.trees import Rules, Trees, masked, packed, pick
from grnjax.methods.s_system.system import Terms


def random_trees(rules: Rules, count: int, starts: np.ndarray, rng: np.random.Generator) -> Trees:
    """Trees with one to `max_extra` extra leaves, and parameters uniform in their ranges."""
    extra = rng.integers(1, max(rules.max_extra, 1) + 1, count)
    leaves = rules.grow(rng.random((count, *rules.allowed.shape)), extra)
    return Trees.untried(_random_terms(rules, count, rng), leaves, starts)


def crossover(parents: Trees, rules: Rules, probability: float, rng: np.random.Generator) -> Trees:
    """Neighbours in `parents` swap one equation, or one term of it, with its parameters."""
    pairs, genes = parents.size // 2, len(rules.allowed)
    equation = rng.integers(genes, size=(pairs, 1)) == np.arange(genes)
    term = (rng.integers(2, size=(pairs, 1)) == np.arange(2)) | (rng.random((pairs, 1)) < 0.5)
    swapped = equation[:, :, None] & term[:, None] & (rng.random((pairs, 1, 1)) < probability)
    swapped = np.repeat(swapped, 2, axis=0)[..., None]
    mates = parents.take(np.arange(parents.size) ^ 1)
    terms = np.where(swapped, mates.terms, parents.terms)
    return _where_legal(parents, terms, np.where(swapped, mates.leaves, parents.leaves), rules)


def mutate(
    trees: Trees, rules: Rules, probability: float, rng: np.random.Generator, reach: float = 1.0
) -> Trees:
    """Insert a leaf, delete one, or give one another regulator. `reach` scales a new order."""
    shape, leaves = (trees.size, 1, 1, 1), trees.leaves
    kind = np.where(rng.random(shape) < probability, rng.integers(3, size=shape), -1)
    insert, delete, replace = (kind == number for number in range(3))
    liking = rng.random(leaves.shape)
    removed = pick(leaves & ~rules.required & (delete | replace), liking)
    vacated = removed.any(-1, keepdims=True)
    added = pick(rules.allowed & ~leaves & (insert | (replace & vacated)), liking)
    removed &= delete | added.any(-1, keepdims=True)
    inherited = np.sum(trees.terms[..., 1:] * removed, -1, keepdims=True)
    order = np.where(replace, inherited, reach * _random_terms(rules, trees.size, rng)[..., 1:])
    terms = trees.terms.copy()
    terms[..., 1:] += added * np.clip(order, rules.lower[..., 1:], rules.upper[..., 1:])
    return _where_legal(trees, terms, (leaves & ~removed) | added, rules)


def restricted_tournament(
    pool: Trees,
    pool_fitness: Float[np.ndarray, " member"],
    offspring: Trees,
    fitness: Float[np.ndarray, " child"],
    capacity: int,
    rng: np.random.Generator,
) -> Trees:
    """Each child in turn replaces the member of the nearest structure, if it is fitter.

    While the pool is below `capacity`, a child of a new structure joins it instead.
    """
    size, spare = pool.size, min(capacity - pool.size, offspring.size)
    codes, child_codes = packed(pool.leaves), packed(offspring.leaves)
    codes = np.concatenate([codes, child_codes[:spare]]).T.copy()
    standing = np.concatenate([pool_fitness, fitness[:spare]])
    winners = {}
    for child, (code, draw) in enumerate(zip(child_codes, rng.random(offspring.size), strict=True)):
        distance = np.bitwise_count(codes[:, :size] ^ code[:, None]).sum(0, dtype=np.int16)
        nearest = np.flatnonzero(distance == distance.min())
        rival = nearest[int(draw * len(nearest))]
        if size < len(standing) and distance[rival]:
            rival, size = size, size + 1
        elif not fitness[child] < standing[rival]:
            continue
        codes[:, rival], standing[rival], winners[rival] = code, fitness[child], child
    result = pool.take(np.arange(size) % pool.size)
    for array, children in zip(result, offspring, strict=True):
        array[list(winners)] = children[list(winners.values())]
    return result


def _random_terms(rules: Rules, count: int, rng: np.random.Generator) -> Terms:
    terms = rng.uniform(rules.lower, rules.upper, (count, *rules.lower.shape))
    rates = np.exp(rules.lower[..., 0]), np.exp(rules.upper[..., 0])
    terms[..., 0] = np.log(rng.uniform(*rates, terms.shape[:-1]))
    return terms


def _where_legal(parents: Trees, terms: Terms, leaves: np.ndarray, rules: Rules) -> Trees:
    """The children, of which one that would break a rule stays a copy of its parent."""
    legal = rules.permit(leaves)[:, None, None, None]
    return parents._replace(
        terms=np.where(legal, masked(terms, leaves), parents.terms),
        leaves=np.where(legal, leaves, parents.leaves),
    )
