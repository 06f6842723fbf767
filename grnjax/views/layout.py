"""Where the genes of a still picture go."""

import numpy as np
from jaxtyping import Float, Int
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

Places = Float[np.ndarray, "node 2"]

_ROUNDS = 100
_GAP = 2.2  # between separate parts; an edge is at least 1.2 long


def positions(pairs: Int[np.ndarray, "edge 2"], count: int) -> Places:
    """Lay out each connected part, and set the parts in rows, largest first."""
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
    degree = np.bincount(pairs.ravel(), minlength=count)
    # Edges at a hub are longer, which gives its targets room.
    ends = tuple(pairs.T.astype(np.int32))  # the graphs of SciPy 1.14 take no wider index
    graph = csr_array((degree[pairs].sum(1) ** 0.3, ends), shape=(count, count))
    distance = shortest_path(graph, directed=False)
    _, labels = connected_components(graph, directed=False)
    members = [np.flatnonzero(labels == part) for part in np.argsort(-np.bincount(labels))]
    parts = [_spaced(_least_stress(distance[np.ix_(nodes, nodes)])) for nodes in members]
    # Short chains stand upright, so that their labels do not run into the next part's.
    parts = [part[:, ::-1] if len(part) < 4 else part for part in parts]

    sizes = np.array([np.ptp(part, axis=0) + _GAP for part in parts])
    width = max(sizes[:, 0].max(), np.sqrt(1.3 * sizes.prod(1).sum()))
    places, left, top, bottom = np.zeros((count, 2)), 0.0, 0.0, 0.0
    for nodes, part, (across, down) in zip(members, parts, sizes, strict=True):
        if left + across > width:
            left, top = 0.0, bottom
        places[nodes] = part - (part[:, 0].min() - left, part[:, 1].max() - top)
        left, bottom = left + across, min(bottom, top - down)
    return places


def _least_stress(distance: Float[np.ndarray, "node node"]) -> Places:
    """Make distances on paper follow those in the graph, by stress majorisation."""
    count = len(distance)
    # Classical scaling gives a start that is already untangled; the jitter parts twin leaves.
    squared = distance**2 - np.mean(distance**2, axis=0)
    values, vectors = np.linalg.eigh(np.mean(squared, axis=1, keepdims=True) - squared)
    places = np.random.default_rng(0).normal(0, 0.1, (count, 2))
    places[:, :count] += (vectors * np.sqrt(np.abs(values) / 2))[:, :-3:-1]

    weight = np.divide(1, distance**2, out=np.zeros_like(distance), where=distance > 0)
    inverse = np.linalg.inv(np.diag(weight.sum(1)) - weight + 1 / count)
    for _ in range(_ROUNDS):
        places = inverse @ _outward(places, weight * distance / _apart(places))
    return places


def _spaced(places: Places) -> Places:
    """Push apart the nodes that have much less than their share of the room."""
    least = 1.9 * np.sqrt(places.var(0).sum() / len(places))
    for _ in range(_ROUNDS // 4):
        places = places + _outward(places, 0.3 * np.maximum(least / _apart(places) - 1, 0))
    return places


def _apart(places: Places) -> Float[np.ndarray, "node node"]:
    apart = np.hypot(*(axis[:, None] - axis for axis in places.T))
    return np.where(apart > 0, apart, np.inf)


def _outward(places: Places, strength: Float[np.ndarray, "node node"]) -> Places:
    """For each node, the weighted sum of the vectors to it from the others."""
    return strength.sum(1, keepdims=True) * places - strength @ places
