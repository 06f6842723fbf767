"""The genes and regulators that a result speaks of, each with one number and one shown name."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from jaxtyping import Int

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels


class Names:
    """The data's genes in their order, then regulators that were not measured, such as complexes.

    Attributes:
        shown: the symbol, or else the name in the data.
        identifiers: "" where none is known.
    """

    def __init__(self, data: Expression | None = None) -> None:
        genes = () if data is None else data.genes
        self.shown, identifiers = ([], None) if data is None else labels(data, genes)
        self.identifiers = identifiers or [""] * len(genes)
        # Two genes may share a symbol.
        self._numbers = {
            pair: number
            for number, pair in enumerate(zip(self.shown, self.identifiers, strict=True))
        }
        self._by_text = {name: number for number, name in reversed(list(enumerate(self.shown)))}
        self._by_text |= {name: number for number, name in enumerate(genes)}

    def in_table(self, table: pd.DataFrame, column: str) -> Int[np.ndarray, " row"]:
        """The number for each row of a table of changes or drivers. New names get new ones."""
        names, known = pd.factorize(table[column])
        places, identifiers = pd.factorize(table.get("identifier", pd.Series("", table.index)))
        codes, pairs = pd.factorize(names * len(identifiers) + places)
        rows, columns = np.divmod(pairs, max(len(identifiers), 1))
        numbers = map(self._number, known[rows].tolist(), identifiers[columns].tolist())
        return np.array(list(numbers), int)[codes]

    def of(self, texts: Iterable[str]) -> Int[np.ndarray, " name"]:
        """The number of each name or symbol, or -1."""
        return np.array([self._by_text.get(text, -1) for text in texts], int)

    def show(self, text: str) -> str:
        return self.shown[self._by_text[text]] if text in self._by_text else text

    def _number(self, name: str, identifier: str) -> int:
        if (name, identifier) not in self._numbers:
            self._numbers[name, identifier] = len(self.shown)
            self._by_text.setdefault(name, len(self.shown))
            self.shown.append(name)
            self.identifiers.append(identifier)
        return self._numbers[name, identifier]
