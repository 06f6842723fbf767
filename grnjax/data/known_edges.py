"""Edges that the user brings: a gold standard, a prior, or a network to complete."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.errors import require


@dataclass(frozen=True, eq=False)
class KnownEdges:
    """A gold standard or a prior: a list of distinct edges by gene name.

    Attributes:
        table: columns `regulator`, `target`, `sign` (+1, -1, or 0 if unknown) and `forbidden` (true
            for a pair that must not be an edge). The last two are optional.
        source: where the edges came from, for messages.
    """

    table: pd.DataFrame
    source: str = "the network"

    def __post_init__(self) -> None:
        table = self.table
        require(
            {"regulator", "target"} <= set(table.columns),
            f"{self.source} needs the columns 'regulator' and 'target'.",
        )
        table = pd.DataFrame({"sign": 0, "forbidden": False, **dict(table)})
        types = {"regulator": str, "target": str, "sign": np.int8, "forbidden": bool}
        table = table.loc[:, list(types)].astype(types).drop_duplicates(ignore_index=True)
        # Databases list a pair once for each source. Both signs cancel, and "unknown" adds none.
        repeats = table.loc[table.duplicated(["regulator", "target"], keep=False)]
        signs = repeats.groupby(["regulator", "target"])["sign"].transform("sum")
        table.loc[repeats.index, "sign"] = np.sign(signs).astype(np.int8)
        table = table.sort_values("forbidden", kind="stable")
        table = table.drop_duplicates(["regulator", "target"], keep="last")
        object.__setattr__(self, "table", table.reset_index(drop=True))

    @classmethod
    def from_matrix(
        cls, weights: Float[np.ndarray, "gene gene"], genes: Sequence[str]
    ) -> "KnownEdges":
        """The non-zero entries of `weights[regulator, target]` among `genes`, with their signs."""
        weights, names = np.asarray(weights, float), np.array(genes, object)
        rows, columns = np.nonzero(weights)
        signs = np.sign(weights[rows, columns])
        return cls(
            pd.DataFrame({"regulator": names[rows], "target": names[columns], "sign": signs})
        )

    def locate(self, regulators: Sequence[str], targets: Sequence[str]) -> pd.DataFrame:
        """The rows from `regulators` to `targets`, with their positions as `row` and `column`."""
        table = self.table.assign(
            row=pd.Index(regulators).get_indexer(self.table["regulator"]),
            column=pd.Index(targets).get_indexer(self.table["target"]),
        )
        return table.loc[(table["row"] >= 0) & (table["column"] >= 0)]
