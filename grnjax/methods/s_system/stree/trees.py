"""Trees as arrays, and the rules that say which leaves a tree may have."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, UInt64

from grnjax.methods.s_system.system import Leaves, Terms


class Trees(NamedTuple):
    """A batch of trees.

    Attributes:
        starts: the log levels from which each series is integrated.
        error: the weighted sum of squared errors, F. Infinite if the integration failed.
        misfit: minus twice the log posterior density, up to a constant.
    """

    terms: Terms
    leaves: Leaves
    starts: Float[np.ndarray, "tree gene series"]
    error: Float[np.ndarray, " tree"]
    misfit: Float[np.ndarray, " tree"]

    @classmethod
    def untried(cls, terms: Terms, leaves: Leaves, starts: np.ndarray) -> "Trees":
        starts = np.broadcast_to(starts, (len(terms), *starts.shape[-2:])).copy()
        unknown = np.full(len(terms), np.inf)
        return cls(masked(terms, leaves), leaves, starts, unknown, unknown.copy())

    @classmethod
    def joined(cls, batches: Iterable["Trees"]) -> "Trees":
        return jax.tree.map(lambda *arrays: np.concatenate(arrays), *batches)

    @property
    def size(self) -> int:
        return len(self.terms)

    def take(self, rows: Any) -> "Trees":
        return Trees(*(array[rows] for array in self))

    def distinct(self, fitness: Float[np.ndarray, " tree"]) -> "Trees":
        """The best tree of each structure, best first."""
        order = np.argsort(fitness, kind="stable")
        firsts = np.unique(packed(self.leaves[order]), axis=0, return_index=True)[1]
        return self.take(order[np.sort(firsts)])


def masked(terms: Terms, leaves: Leaves) -> Terms:
    """The terms with no order outside `leaves`."""
    return np.where(with_rates(leaves), terms, 0)


def with_rates(leaves: Leaves) -> Bool[np.ndarray, "*batch gene 2 1+regulator"]:
    """Which entries of the terms are parameters."""
    return np.concatenate([np.ones((*leaves.shape[:-1], 1), bool), leaves], -1)


def packed(leaves: Leaves) -> UInt64[np.ndarray, "tree word"]:
    """Each tree's leaves as bits, so that the distance between two trees is a bit count."""
    bits = leaves.reshape(len(leaves), np.prod(leaves.shape[1:]))
    return np.packbits(np.pad(bits, ((0, 0), (0, -bits.shape[1] % 64))), axis=1).view(np.uint64)


class Rules(NamedTuple):
    """What a tree must obey.

    Attributes:
        known: edges that need a leaf in one term or the other.
        max_extra: how many leaves a tree may have beyond `base`.
        fewest, most: the number of leaves in each term.
        lower, upper: the box of each log rate and order.
    """

    allowed: Leaves
    required: Leaves
    known: Bool[np.ndarray, "gene regulator"]
    max_extra: int
    fewest: np.ndarray
    most: np.ndarray
    lower: Terms
    upper: Terms

    @property
    def base(self) -> Leaves:
        """The required leaves, with a production leaf for each known edge that has none."""
        base = self.required.copy()
        base[:, 0] |= self.known & ~self.required.any(1)
        return base

    @property
    def max_leaves(self) -> int:
        return int(self.base.sum()) + self.max_extra

    def permit(self, leaves: Leaves) -> Bool[np.ndarray, " tree"]:
        counts = leaves.sum(-1)
        return (
            ((leaves <= self.allowed) & (leaves >= self.required)).all((1, 2, 3))
            & (leaves.any(2) >= self.known).all((1, 2))
            & ((counts >= self.fewest) & (counts <= self.most)).all((1, 2))
            & (counts.sum((1, 2)) <= self.max_leaves)
        )

    def grow(self, liking: Float[np.ndarray, "tree gene 2 regulator"], extra: np.ndarray) -> Leaves:
        """Legal trees with up to `extra` extra leaves, taking those of highest `liking` first."""
        leaves = np.repeat(self.base[None], len(liking), 0)
        for added in range(self.max_extra):
            counts = leaves.sum(-1, keepdims=True)
            short = counts < self.fewest[..., None]
            wanted = (counts < self.most[..., None]) & (added < extra)[:, None, None, None]
            needy = short.any((1, 2, 3), keepdims=True)
            leaves |= pick(np.where(needy, short, wanted) & self.allowed & ~leaves, liking)
        return leaves


def pick(among: Leaves, liking: np.ndarray) -> Leaves:
    """The one leaf of each tree that is most liked, or none if there is none to choose."""
    best = np.where(among, liking, -np.inf).reshape(len(among), -1).argmax(1)
    return among & (np.arange(among[0].size) == best[:, None]).reshape(among.shape)
