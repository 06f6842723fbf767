"""The prior as labels on the profiled genes, and the folds that hide them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int
from scipy import sparse

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.regulons.extension.profiles import Profiles

FOLDS = (5, 20)
"""Many folds hide less of a small prior. A large one can spare more, and is slow to learn from."""
FOLD_GENES = 25
"""What a smaller fold lacks would hint at the edges of its genes."""
BLOCK_PAIRS = 500_000


class Known(NamedTuple):
    """Regulators need not be measured, and genes are places in `Profiles.genes`.

    Attributes:
        own: each regulator's own gene, or -1.
        links: 1 for a listed edge; `signs` has its sign.
        listed: the genes that have a listed regulator.
        fold: of each gene; 0 for those not listed, which have nothing to hide. Whole folds are
            hidden, since a count that omits only one gene is lower exactly for that gene's own
            edges, and would give them away.
    """

    regulators: tuple[str, ...]
    own: Int[np.ndarray, " regulator"]
    links: sparse.csr_array
    signs: sparse.csr_array
    listed: Bool[np.ndarray, " gene"]
    fold: Int[np.ndarray, " gene"]

    @classmethod
    def of(cls, prior: KnownEdges, data: Expression, profiles: Profiles) -> "Known":
        genes = pd.Index([data.genes[gene] for gene in profiles.genes])
        edges = prior.table.query("not forbidden and regulator != target")
        edges = edges.loc[genes.get_indexer(edges["target"]) >= 0]
        rows, names = pd.factorize(edges["regulator"], sort=True)
        pairs, shape = (rows, genes.get_indexer(edges["target"])), (len(names), len(genes))
        links, signs = (
            sparse.csr_array((np.asarray(values, np.float32), pairs), shape)
            for values in (np.ones(len(edges)), edges["sign"])
        )
        listed = links.sum(0) > 0
        fold = np.zeros(len(genes), int)
        count = min(listed.sum() // FOLD_GENES, 30_000 // max(listed.sum(), 1))
        fold[listed] = 1 + np.arange(listed.sum()) % np.clip(count, *FOLDS)
        return cls(tuple(names), genes.get_indexer(names), links, signs, listed, fold)

    @property
    def checkable(self) -> Bool[np.ndarray, " gene"]:
        """The genes on which a ranking is judged: the listed ones, or with one regulator all."""
        return self.listed | (len(self.regulators) == 1)

    @property
    def effective_regulators(self) -> float:
        """How many regulators of equal size would spread the edges as widely."""
        shares = self.links.sum(1) / self.links.nnz
        return float(np.exp(-shares @ np.log(shares)))

    def blocks(self, genes: Int[np.ndarray, " gene"]) -> Iterator[Int[np.ndarray, " block"]]:
        """These genes, so few at a time that all their features fit in memory."""
        width = max(BLOCK_PAIRS // max(len(self.regulators), len(self.listed) // 10), 1)
        return (genes[start : start + width] for start in range(0, len(genes), width))
