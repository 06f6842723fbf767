"""From the names in a network or a list to those of the data's genes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from unicodedata import normalize

from grnjax.data.gene_labels import other_names_in, unversioned

Lookup = Mapping[str, list[str]]


class Translator:
    """Matches names by identifier or by symbol, with or without a version."""

    def __init__(self, genes: Collection[str], symbols: Mapping[str, str]) -> None:
        others = other_names_in(symbols)
        self.own = _lookup({gene: [gene] for gene in genes})
        self.second = _lookup({gene: others.get(gene, []) for gene in genes})

    def __contains__(self, name: object) -> bool:
        bare = _tidied(str(name))
        return name in self.own or bare in self.own or bare in self.second

    def genes_of(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The genes that each name stands for, if any. Of two meanings, the usual kind wins."""
        names = list(names)
        # In a tie the data's own names stay first, so that a second reading changes nothing.
        found = (_matches(names, kind) for kind in (self.own, self.second))
        better, worse = sorted(found, key=len, reverse=True)
        return worse | better


def _lookup(names: Lookup) -> Lookup:
    """From the names of each gene, the genes of each name, with and without its version."""
    genes = defaultdict(list)
    for gene, own in names.items():
        for name in own:
            genes[unversioned(name)].append(gene)
    return {**genes} | {gene: [gene] for gene, own in names.items() if gene in own}


def _tidied(name: str) -> str:
    """Without what never tells two genes apart. Letter case does: dl and Dl are two fly genes."""
    return unversioned(normalize("NFKC", name).rstrip(".,;"))


def _matches(names: Iterable[str], lookup: Lookup) -> dict[str, list[str]]:
    found = {name: lookup.get(name) or lookup.get(_tidied(name)) for name in names}
    return {name: genes for name, genes in found.items() if genes}
