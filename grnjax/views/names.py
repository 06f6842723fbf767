"""The genes and regulators that a result speaks of, each with one number and one shown name."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from jaxtyping import Int

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels


class Names:
    """The data's genes in their order, then what only tables name, such as complexes.

    Attributes:
        shown: the symbol, or else the name in the data. A shared symbol gains its identifier.
        identifiers: "" where none is known.
    """

    def __init__(self, data: Expression | None = None) -> None:
        self.shown: list[str] = []
        self.identifiers: list[str] = []
        self._numbers: dict[tuple[str, str], int] = {}
        self._by_symbol: dict[str, int] = {}
        self._by_name = {} if data is None else {name: n for n, name in enumerate(data.genes)}
        if data is not None:
            symbols, identifiers = labels(data, data.genes)
            for pair in zip(symbols, identifiers or [""] * len(symbols), strict=True):
                self._add(*pair)

    def in_table(self, table: pd.DataFrame, column: str) -> Int[np.ndarray, " row"]:
        """The number for each row of a table of changes or drivers. New names get new ones."""
        names, known = pd.factorize(table[column])
        places, identifiers = pd.factorize(table.get("identifier", pd.Series("", table.index)))
        codes, pairs = pd.factorize(names * len(identifiers) + places)
        rows, columns = np.divmod(pairs, max(len(identifiers), 1))
        pairs = zip(known[rows].tolist(), identifiers[columns].tolist(), strict=True)
        numbers = [self._numbers[p] if p in self._numbers else self._add(*p) for p in pairs]
        return np.array(numbers, int)[codes]

    def of(self, texts: Iterable[str]) -> list[int]:
        """The number of each name or symbol; -1 if it is unknown, or several genes share it."""
        return [self._by_name.get(text, self._by_symbol.get(text, -1)) for text in texts]

    def show(self, text: str) -> str:
        (number,) = self.of([text])
        return text if number < 0 else self.shown[number]

    def split(self, cell: str) -> list[str]:
        """The names in a list with commas, which a name may hold too."""
        parts, names = cell.split(", "), []
        while parts:
            sizes = range(min(len(parts), 4), 1, -1)
            size = next((n for n in sizes if self.of([", ".join(parts[:n])]) != [-1]), 1)
            names.append(", ".join(parts[:size]))
            del parts[:size]
        return names

    def _add(self, symbol: str, identifier: str) -> int:
        number = self._numbers[symbol, identifier] = len(self.shown)
        self.shown.append(symbol)
        self.identifiers.append(identifier)
        if (first := self._by_symbol.setdefault(symbol, number)) != number:
            self._by_symbol[symbol] = -1
            for twin in {first, number} - {-1}:
                if self.identifiers[twin] not in ("", symbol):
                    self.shown[twin] = f"{symbol} ({self.identifiers[twin]})"
        return number
