"""The edges to pass on or to draw, as a graph."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from grnjax.data.network import Network
from grnjax.errors import import_extra, require

Attributes = dict[str, Any]


class Graph(NamedTuple):
    """Genes and edges, each with plain Python attributes. A missing value is left out."""

    nodes: dict[str, Attributes]
    edges: list[tuple[str, str, Attributes]]
    directed: bool


def effect_of(sign: str, directed: bool) -> str:
    return {"+": "activates", "-": "represses"}.get(sign, "regulates" if directed else "linked")


def distinct(network: Network, edges: pd.DataFrame) -> pd.DataFrame:
    """Some of a network's edges, less the mirror images that an undirected network lists."""
    if network.directed:
        return edges
    genes = pd.Index(network.data.genes)
    ends = np.sort([genes.get_indexer(edges[end]) for end in ("regulator", "target")], axis=0)
    return edges.loc[~pd.Index(ends[0] * len(genes) + ends[1]).duplicated()]


def chosen_edges(network: Network, threshold: float | None, top: int | None) -> pd.DataFrame:
    """The called edges, or else the `top` best of those that score at least `threshold`."""
    require(top is None or top >= 1, f"top must be a number of edges, 1 or more, not {top}.")
    require(threshold is None or not np.isnan(threshold), "threshold must be a score, not nan.")
    edges = network.called if threshold is None and top is None else network.edges
    if threshold is not None:
        edges = edges.loc[edges["score"] >= threshold]
    return distinct(network, edges).iloc[:top]


def graph_of(network: Network, edges: pd.DataFrame) -> Graph:
    """The graph of these edges, whose nodes are all of the regulators and targets."""
    regulators, targets = edges["regulator"].tolist(), edges["target"].tolist()
    rows = edges.iloc[:, 2:].replace([np.inf, -np.inf], np.nan).to_dict("records")
    attributes = [
        {"interaction": effect_of(row["sign"], network.directed)}
        | {str(name): value for name, value in row.items() if not pd.isna(value)}
        for row in rows
    ]
    candidates = set(network.regulators)
    tested = candidates.union(network.targets)
    nodes = {
        gene: {"name": gene, "candidate_regulator": gene in candidates}
        for gene in network.data.genes
        if gene in tested
    }
    return Graph(nodes, list(zip(regulators, targets, attributes, strict=True)), network.directed)


def to_networkx(graph: Graph) -> Any:
    networkx = import_extra("networkx", "networkx", "Making a networkx graph")
    result = networkx.DiGraph() if graph.directed else networkx.Graph()
    result.add_nodes_from(graph.nodes.items())
    result.add_edges_from(graph.edges)
    return result


def to_decoupler(graph: Graph) -> pd.DataFrame:
    """Columns `source`, `target` and `weight`: the score, negated for a repression, or NaN."""
    sizes = pd.Series([edge["score"] for *_, edge in graph.edges], dtype=float)
    if sizes.min() < 0:  # a negative score would read as the opposite sign
        sizes = sizes.rank(pct=True)
    rows = [
        (source, target, size * {"+": 1, "-": -1}.get(edge["sign"], np.nan))
        for (source, target, edge), size in zip(graph.edges, sizes, strict=True)
    ]
    if unsigned := sum(edge["sign"] == "" for *_, edge in graph.edges):
        warnings.warn(
            f"{unsigned:,} of the edges have no sign, so their weight is empty and decoupler will "
            "ignore them. Fill it with 1 to use them as plain gene sets.",
            stacklevel=3,
        )
    if not graph.directed:
        rows += [(target, source, weight) for source, target, weight in rows if source != target]
    return pd.DataFrame(rows, columns=pd.Index(["source", "target", "weight"]))
