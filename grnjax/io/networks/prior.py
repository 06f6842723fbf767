"""A prior, in the names of the data's genes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import other_names, unversioned
from grnjax.data.known_edges import KnownEdges
from grnjax.io.networks.reading import names_of, read_edges
from grnjax.io.tables.name_lists import mismatch, near_misses, system_of, warn_of_near_misses

_MOST_TYPED = 500  # in a prior with more names, near misses are other genes rather than slips
_REMEDY = (
    "To link identifiers with symbols, give a map of them or a GTF with --names FILE (in Python, "
    "names=). The prior must be for the data's organism: collectri is human, collectri-mouse mouse."
)

Lookup = Mapping[str, list[str]]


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
    others = other_names(data)

    def spellings(genes: Sequence[str]) -> list[str]:
        names = [*genes, *(name for gene in genes for name in others.get(gene, ()))]
        return [*names, *map(unversioned, names)]

    listed = None if regulators is None else spellings(regulators)
    edges = read_edges(source, spellings(data.genes), listed, regulators_in)
    names = names_of(edges)
    if not names:
        return edges
    kinds = [
        _lookup({gene: [gene] for gene in data.genes}),
        _lookup({gene: others.get(gene, []) for gene in data.genes}),
    ]
    # In a tie the data's own names stay first, so that a second reading changes nothing.
    better, worse = sorted((_matches(names, kind) for kind in kinds), key=len, reverse=True)
    found = worse | better
    _check(edges, names, found, [list(data.genes), list(kinds[1])])
    if all(genes == [name] for name, genes in found.items()):
        return edges
    table, genes = edges.table, {name: [name] for name in names} | found
    for end in ("regulator", "target"):
        table = table.assign(**{end: table[end].map(genes.get)}).explode(end)
    return KnownEdges(table.reset_index(drop=True), edges.source)


def _lookup(names: Lookup) -> Lookup:
    """From the names of each gene, the genes of each name, with and without its version."""
    genes = defaultdict(list)
    for gene, own in names.items():
        for name in own:
            genes[unversioned(name)].append(gene)
    return genes | {gene: [gene] for gene, own in names.items() if gene in own}


def _matches(names: Sequence[str], lookup: Lookup) -> dict[str, list[str]]:
    found = {name: lookup.get(name) or lookup.get(unversioned(name)) for name in names}
    return {name: genes for name, genes in found.items() if genes}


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
