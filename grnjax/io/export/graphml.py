"""GraphML, which Cytoscape, Gephi, yEd, igraph and networkx read."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from grnjax.io.export.graph import Attributes, Graph
from grnjax.io.export.xml_text import xml_text

_TYPES = {bool: "boolean", int: "long", float: "double"}


def graphml(graph: Graph) -> str:
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    body = Element("graph", edgedefault="directed" if graph.directed else "undirected")
    keys: dict[tuple[str, str], str] = {}

    def add(kind: str, attributes: Attributes, **ends: str) -> None:
        element = SubElement(body, kind, {end: xml_text(gene) for end, gene in ends.items()})
        for name, value in attributes.items():
            if (kind, name) not in keys:
                keys[kind, name] = f"d{len(keys)}"
                declared = {"attr.name": name, "attr.type": _TYPES.get(type(value), "string")}
                SubElement(root, "key", {"id": keys[kind, name], "for": kind, **declared})
            text = str(value).lower() if isinstance(value, bool) else xml_text(str(value))
            SubElement(element, "data", key=keys[kind, name]).text = text

    for gene, attributes in graph.nodes.items():
        add("node", attributes, id=gene)
    for source, target, attributes in graph.edges:
        add("edge", attributes, source=source, target=target)
    root.append(body)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'
