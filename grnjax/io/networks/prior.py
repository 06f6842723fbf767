"""A prior or a gold standard, in the names of the data's genes."""

from collections.abc import Sequence
from typing import Any

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import Network
from grnjax.io.networks.reading import check_edges, names_of, read_edges
from grnjax.io.tables.name_lists import mismatch, near_misses, system_of, warn_of_near_misses
from grnjax.io.tables.translation import Lookup, Translator

_MOST_TYPED = 500  # in a prior with more names, near misses are other genes rather than slips
_REMEDY = (
    "To link identifiers with symbols, give a map of them or a GTF with --names FILE (in Python, "
    "names=). The prior must be for the data's organism: collectri is human, collectri-mouse mouse."
)


def read_prior(
    source: Any,
    data: Expression,
    regulators: Sequence[str] | None = None,
    *,
    regulators_in: str | None = None,
) -> KnownEdges:
    """Read known edges, and call each measured gene in them what `data.genes` calls it.

    A symbol stands for all its measured identifiers. Other genes keep the prior's names.

    Args:
        source: anything that `read_network` takes.
        data: the data, whose `symbols` link the two kinds of name.
        regulators: the candidate regulators, which show the direction of a matrix.
        regulators_in: "rows" or "columns", for a matrix whose direction nothing else shows.
    """
    genes = Translator(data.genes, data.symbols)
    listed = None if regulators is None else Translator(regulators, data.symbols)
    edges = read_edges(source, genes, listed, regulators_in)
    found = genes.genes_of(names := names_of(edges))
    if names:
        _check(edges, names, found, [list(data.genes), list(genes.second)])
    return _renamed(edges, found)


def read_measured(
    source: Any, data: Expression, regulators: Sequence[str] | None = None
) -> KnownEdges:
    """Likewise, for edges of which only those between measured genes are of use."""
    genes = Translator(data.genes, data.symbols)
    listed = None if regulators is None else Translator(regulators, data.symbols)
    edges = read_edges(source, genes, listed, None)
    edges = _renamed(edges, genes.genes_of(names_of(edges)))
    check_edges(edges, data.genes)
    return edges


def read_gold(source: Any, network: Network) -> KnownEdges:
    """Read a gold standard beside the network that it is to judge."""
    listed = network.regulators if len(network.regulators) < len(network.data.genes) else None
    return read_measured(source, network.data, listed)


def _renamed(edges: KnownEdges, found: Lookup) -> KnownEdges:
    if all(genes == [name] for name, genes in found.items()):
        return edges
    table, genes = edges.table, {name: [name] for name in names_of(edges)} | {**found}
    for end in ("regulator", "target"):
        table = table.assign(**{end: table[end].map(genes.get)}).explode(end)
    return KnownEdges(table.reset_index(drop=True), edges.source)


def _check(edges: KnownEdges, names: list[str], found: Lookup, kinds: list[list[str]]) -> None:
    """Refuse a prior that has no measured target, or whose names just miss as often as match."""
    absent = [name for name in names if name not in found]
    has_target = not found.keys().isdisjoint(edges.table["target"])
    if has_target and len(absent) < len(found) and len(names) > _MOST_TYPED:
        return
    kinds = [[name for name in kind if name not in found] or kind for kind in kinds if kind]
    near = [len(near_misses(absent, kind)[1]) for kind in kinds]
    alike = [system_of(kind) == system_of(absent) for kind in kinds]
    nearest = kinds[max(range(len(kinds)), key=lambda kind: (near[kind], alike[kind]))]
    if not has_target or max(near) >= len(found):
        raise mismatch(edges.source, "gene", absent, nearest, remedy=_REMEDY)
    if len(names) <= _MOST_TYPED:
        warn_of_near_misses(edges.source, absent, [*nearest, *found])
