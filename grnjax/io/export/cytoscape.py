"""Cytoscape's own formats: its JSON, and the simple interaction format."""

import json

import pandas as pd

from grnjax.errors import listing, require
from grnjax.io.export.graph import Graph


def cytoscape_json(graph: Graph) -> str:
    # Nodes and edges share one set of ids, so a gene's name cannot serve as its id.
    ids = {gene: f"n{number}" for number, gene in enumerate(graph.nodes)}
    nodes = [{"data": {**data, "id": ids[gene]}} for gene, data in graph.nodes.items()]
    edges = [
        {"data": {**data, "id": f"e{number}", "source": ids[source], "target": ids[target]}}
        for number, (source, target, data) in enumerate(graph.edges)
    ]
    document = {
        "data": {"name": "grnjax network"},
        "directed": graph.directed,
        "elements": {"nodes": nodes, "edges": edges},
    }
    return json.dumps(document, indent=1, ensure_ascii=False, default=str) + "\n"


def sif(graph: Graph) -> str:
    """A line per edge: the regulator, its effect and the target."""
    broken = [repr(gene) for gene in graph.nodes if set(gene) & set("\t\r\n")]
    require(
        not broken,
        f"SIF cannot hold a tab or a line break in a name: {listing(broken)}. Export GraphML.",
    )
    return "".join(
        f"{source}\t{data['interaction']}\t{target}\n" for source, target, data in graph.edges
    )


def sif_attributes(graph: Graph) -> pd.DataFrame:
    """The scores, for which SIF has no place, under the names that Cytoscape gives its edges."""
    rows = [
        {"shared name": f"{source} ({data['interaction']}) {target}", **data}
        for source, target, data in graph.edges
    ]
    return pd.DataFrame(rows or {"shared name": []})
