"""A model's parameters as the entries of one vector."""

from typing import Any, NamedTuple, TypeVar

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Float, Int

from grnjax.models.base import AbstractModel
from grnjax.models.edges import EdgeList

Tree = TypeVar("Tree")
Vector = Float[np.ndarray, " entry"]

# Where the built-in models keep the edges of the parameters that have a value for each.
_EDGES = {"free_g": "g_edges", "free_h": "h_edges"} | dict.fromkeys(
    ("free_weight", "log_fold", "log_threshold", "log_cooperativity"), "edges"
)


def flattened(tree: Any) -> Vector:
    """The float entries, in the order of `filled`."""
    leaves = jax.tree.leaves(eqx.filter(tree, eqx.is_inexact_array))
    return np.concatenate([np.zeros(0), *(np.ravel(np.asarray(leaf, float)) for leaf in leaves)])


def filled(tree: Tree, vector: Float[Any, " entry"]) -> Tree:
    floats, rest = eqx.partition(tree, eqx.is_inexact_array)
    leaves, structure = jax.tree.flatten(floats)
    ends = np.cumsum([leaf.size for leaf in leaves])
    parts = [
        vector[end - leaf.size : end].reshape(leaf.shape)
        for leaf, end in zip(leaves, ends, strict=True)
    ]
    return eqx.combine(jax.tree.unflatten(structure, parts), rest)


class Parameter(NamedTuple):
    """One float array of a model. Each field has its shape.

    Attributes:
        places: in the vector.
        regulator: that of the edge that an entry lies on, or -1.
        gene: the target of that edge, or the gene that an entry is listed under, or -1.
    """

    values: Float[np.ndarray, "..."]
    places: Int[np.ndarray, "..."]
    regulator: Int[np.ndarray, "..."]
    gene: Int[np.ndarray, "..."]


def parameters(model: AbstractModel) -> dict[str, Parameter]:
    """By the path of each, such as `log_decay` or `network.layers[0].bias`."""
    found, begin, genes = {}, 0, len(model.genes)
    for path, leaf in jax.tree.leaves_with_path(eqx.filter(model, eqx.is_inexact_array)):
        name, shape, ends = jax.tree_util.keystr(path)[1:], leaf.shape, (-1, -1)
        edges = getattr(model, _EDGES.get(name, ""), None)
        if isinstance(edges, EdgeList) and len(shape) == 1:
            ends = edges.regulator, edges.target
        elif shape == (genes + len(model.stimuli), genes):
            ends = np.indices(shape, sparse=True)
        elif shape == (genes,):
            ends = -1, np.arange(genes)
        places = begin + np.arange(leaf.size).reshape(shape)
        ends = (np.broadcast_to(np.asarray(end), shape) for end in ends)
        found[name], begin = Parameter(np.asarray(leaf, float), places, *ends), begin + leaf.size
    return found
