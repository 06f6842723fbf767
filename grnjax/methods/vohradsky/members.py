"""Searches that run side by side, as members of a block: the first axis of every array."""

import zlib
from operator import itemgetter
from typing import Any, TypeVar

import jax
import numpy as np
from jaxtyping import Bool, Int

from grnjax.methods.problem import Problem

Tree = TypeVar("Tree")


def blocks_of(problem: Problem, widest: int) -> list[Int[np.ndarray, " member"]]:
    """The targets in blocks of one size. The last is filled up with repeats."""
    count = len(problem.targets)
    width = -(-count // -(-count // widest))
    return list(np.minimum(np.arange(-(-count // width) * width), count - 1).reshape(-1, width))


def random_stream(seed: int, gene: str, *counts: int) -> np.random.Generator:
    """Random numbers that follow a gene's name, whatever its place among the genes or the tasks."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(gene.encode()), *map(int, counts)])


def stack(trees: list[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)


def rows_of(tree: Tree, index: Any) -> Tree:
    return jax.tree.map(itemgetter(index), tree)


def padded(tree: Tree, count: int) -> Tree:
    """With the last row repeated, up to `count` rows."""
    return jax.tree.map(lambda leaf: leaf[np.arange(count).clip(max=len(leaf) - 1)], tree)


def choose(members: Bool[np.ndarray, " member"], chosen: Tree, other: Tree) -> Tree:
    """`chosen` for the given members, and `other` for the rest."""
    return jax.tree.map(
        lambda a, b: np.where(members, np.transpose(a), np.transpose(b)).T, chosen, other
    )
