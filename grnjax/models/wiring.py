"""From the forms in which users give a network to a model's edges and their parameters."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import equinox as eqx
import jax
import numpy as np
import pandas as pd
from jax.core import Tracer

from grnjax.errors import require, unknown_name
from grnjax.models.edges import AbstractEdges, EdgeList, EdgeMask
from grnjax.models.parameters import Values, numbered, parameter
from grnjax.models.units import Units

# On a CPU an edge in a list costs as much as some 30 entries of a matrix. A small matrix is
# always kept, so that models with different edges share their compiled code.
_ENTRIES_PER_EDGE, _SMALL_MATRIX = 32, 256**2

EdgePairs = Iterable[Sequence[str] | Sequence[int]] | np.ndarray | jax.Array | pd.DataFrame
"""(regulator, target) pairs of names or positions, or a table with those columns."""


class AbstractWired(eqx.Module):
    """A model whose constructor takes `[regulator, target]` matrices, `genes=` and `mask=`."""

    @classmethod
    def from_edges(
        cls,
        edges: EdgePairs,
        *args: Values,
        genes: Sequence[str] | int = (),
        stimuli: Sequence[str] = (),
        **kwargs: Values | Units | None,
    ) -> Self:
        """The model on these edges alone, whose time and memory follow their number.

        Args:
            edges: the pairs, whose order the model's parameters keep.
            args: the constructor's arguments, with a value per edge, or one for all, in place of
                each matrix.
            genes: their names, or their number. The default is the genes that the edges mention.
            stimuli: the names of the outside inputs, which may be regulators.
            kwargs: likewise.

        Returns:
            The model. Reading `weight` or `mask` makes the full matrix, so penalise `free_weight`
            in a large one.

        Raises:
            InputError: if an edge is listed twice, or names an unknown gene.

        Example:
            pairs = [("uv", "lexA"), ("lexA", "recA"), ("recA", "lexA")]
            print(gj.Vohradsky.from_edges(pairs, [-2, -4, 3], bias=1, stimuli=["uv"]))
        """
        listed, names = edge_list(edges, genes, stimuli)
        named = {"genes": names, "mask": listed} | ({"stimuli": stimuli} if len(stimuli) else {})
        return cls(*args, **named, **kwargs)

    def compact(self) -> Self:
        """The same dynamics, less the parameters that lie on no listed edge."""
        return self


def compacted(tree: Any) -> Any:
    """`tree` with every model in it compact. Before a solve, this spares each step a matrix."""

    def wired(node: Any) -> bool:
        return isinstance(node, AbstractWired)

    return jax.tree.map(lambda node: node.compact() if wired(node) else node, tree, is_leaf=wired)


def edge_list(
    edges: Any, genes: Sequence[str] | int, stimuli: Sequence[str]
) -> tuple[EdgeList, tuple[str, ...]]:
    """The arguments of `from_edges` as a list, and the names of the genes."""
    pairs = _pairs(edges)
    names = numbered(int(genes)) if isinstance(genes, int | np.integer) else tuple(map(str, genes))
    if pairs.dtype.kind not in "iu":
        require(pairs.dtype.kind in "OU", "Give the edges as names or as whole numbers.")
        pairs = pairs.astype(str)
        names = names or tuple(n for n in dict.fromkeys(pairs.ravel().tolist()) if n not in stimuli)
        pairs = _positions(pairs, (*names, *stimuli))
    elif not names:
        require(
            pairs.size and not len(stimuli) and not isinstance(pairs, Tracer),
            "Give genes=, their names or their number.",
        )
        names = numbered(int(pairs.max()) + 1)
    shape = len(names) + len(stimuli), len(names)
    if not isinstance(pairs, Tracer):
        require(
            ((pairs >= 0) & (pairs < shape)).all(),
            f"An edge runs from one of the {shape[0]} genes and stimuli to one of the "
            f"{shape[1]} genes. Positions count from 0.",
        )
        for i, j in pairs[pd.DataFrame(pairs).duplicated()][:1]:
            require(False, f"The edge from {(*names, *stimuli)[i]} to {names[j]} is listed twice.")
    regulator, target = pairs.T.astype(np.int32).copy()
    return EdgeList(regulator, target, shape), names


def _pairs(edges: Any) -> Any:
    if isinstance(edges, pd.DataFrame):
        columns = ["regulator" if "regulator" in edges else "source", "target"]
        require({*columns} <= {*edges}, "The table needs the columns 'regulator' and 'target'.")
        edges = edges[columns]
    if not isinstance(edges, Tracer):
        edges = np.asarray(edges if hasattr(edges, "shape") else list(edges))
        edges = edges if edges.size else np.zeros((0, 2), int)
    require(
        edges.ndim == 2 and edges.shape[1] == 2,
        f"Give a (regulator, target) pair for each edge; got shape {edges.shape}.",
    )
    return edges


def _positions(pairs: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    require(len(set(names)) == len(names), "Give the genes and stimuli distinct names.")
    places = pd.Index(names).get_indexer(pd.Index(pairs.ravel())).reshape(pairs.shape)
    for name in pairs[places < 0][:1]:
        raise unknown_name("gene", str(name), names, most=8)
    return places


def is_sparse(value: Any) -> bool:
    """Whether this is a list of edges or a SciPy sparse matrix."""
    return isinstance(value, EdgeList) or hasattr(value, "tocsr")


def listed_edges(name: str, matrix: Any, shape: tuple[int, int]) -> EdgeList:
    """The entries that a sparse matrix stores, or those of a dense one that are not zero."""
    if not is_sparse(matrix):
        require(
            not isinstance(matrix, Tracer),
            f"The edges cannot be read off a traced {name}. Give a NumPy mask, or use from_edges.",
        )
        ends = np.nonzero(parameter(name, np.asarray(matrix), shape))
    else:
        require(matrix.shape == shape, f"{name} has shape {matrix.shape}; expected {shape}.")
        if isinstance(matrix, EdgeList):
            return matrix
        ends = _stored(matrix).coords
    regulator, target = np.array(ends, np.int32)
    return EdgeList(regulator, target, shape)


def masked_edges(mask: Any, shape: tuple[int, int]) -> EdgeList:
    """The entries of a dense or sparse `mask` that are not zero."""
    return listed_edges("mask", mask != 0 if hasattr(mask, "tocsr") else mask, shape)


def per_edge(name: str, value: Any, edges: EdgeList, absent: float = 0.0) -> Any:
    """A value for each edge, from those values, one for all, or a dense or sparse matrix.

    `absent` stands for what a sparse matrix leaves out.
    """
    if is_sparse(value):
        stored = listed_edges(name, value, edges.shape)
        places = _keys(stored).get_indexer(_keys(edges))
        value = np.append(_stored(value).data, absent)[places]
    elif np.ndim(value) == 2:
        value = edges.compact(parameter(name, value, edges.shape))
    return parameter(name, value, edges.target.shape)


def _stored(matrix: Any) -> Any:
    """A sparse matrix's entries, row by row, each once."""
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    return entries


def _keys(edges: EdgeList) -> pd.Index:
    return pd.Index(np.ravel_multi_index((edges.regulator, edges.target), edges.shape))


def weighted_edges(
    name: str, value: Any, mask: Any, shape: tuple[int, int]
) -> tuple[Any, AbstractEdges]:
    """A parameter of the edges, and the edges: all of them by default.

    The parameter has a value per edge if it or the mask came sparse, and is a matrix otherwise.
    """
    if is_sparse(value) or is_sparse(mask):
        edges = listed_edges(name, value, shape) if mask is None else masked_edges(mask, shape)
        return per_edge(name, value, edges), edges
    value = parameter(name, value, shape)
    if isinstance(mask, Tracer):
        return value, EdgeMask(parameter("mask", mask, shape) != 0)
    mask = parameter("mask", np.asarray(1 if mask is None else mask), shape) != 0
    few = mask.size > max(_SMALL_MATRIX, _ENTRIES_PER_EDGE * mask.sum())
    return value, masked_edges(mask, shape) if few else EdgeMask(mask)
