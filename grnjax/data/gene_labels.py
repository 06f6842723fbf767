"""The two names of a gene: its identifier and its symbol."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from grnjax.data.expression import Expression

# In other systems, such as SPAC212.11 or AC008770.3, the suffix tells genes apart.
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+|[NX][MR]_\d+)[.|]")


def unversioned(name: str) -> str:
    """An Ensembl or RefSeq identifier without what follows it. Any other name stays whole."""
    match = _VERSIONED.match(name)
    return match[1] if match else name


def other_names(data: Expression) -> dict[str, list[str]]:
    """The symbol of each identifier, and the identifiers of each symbol."""
    return other_names_in(data.symbols)


def other_names_in(symbols: Mapping[str, str]) -> dict[str, list[str]]:
    others = defaultdict(list)
    for identifier, symbol in symbols.items():
        others[symbol].append(identifier)
    return dict(others) | {identifier: [symbol] for identifier, symbol in symbols.items()}


def labels(data: Expression, names: Sequence[str]) -> tuple[list[str], list[str] | None]:
    """The symbol and the identifier of each name, which need not be that of a measured gene.

    A name without a symbol stands for itself. An unknown identifier is "", and several are joined
    by commas. If the data have no symbols, there is no list of identifiers.
    """
    if not data.symbols:
        return list(names), None
    others, genes = other_names(data), set(data.genes)
    symbols = {unversioned(key): symbol for key, symbol in data.symbols.items()} | {**data.symbols}
    by_identifier = len(genes & symbols.keys()) >= len(genes & set(symbols.values()))
    shown, identifiers = [], []
    for name in names:
        symbol = symbols.get(name) or symbols.get(unversioned(name))
        own = symbol or (by_identifier and name in genes)
        shown.append(symbol or name)
        identifiers.append(name if own else ",".join(others.get(name, ())))
    return shown, identifiers
