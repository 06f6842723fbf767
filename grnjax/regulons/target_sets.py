"""A prior network as each regulator's set of measured targets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int
from scipy import sparse

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import listing, require

FEWEST_TARGETS = 5
LEAST_MATCHED = 0.1
"""Of the prior's targets or the data's genes, whichever are fewer. Unrelated lists share less."""


@dataclass(frozen=True, eq=False)
class Regulons:
    """A regulator need not be measured itself.

    Attributes:
        names: their symbols, if known.
        signs: `[regulator, gene]`. An unsigned edge takes its regulator's usual sign, or +1.
        signed: whether any edge of the regulator has a sign.
    """

    names: tuple[str, ...]
    signs: sparse.csr_array
    signed: Bool[np.ndarray, " regulator"]

    @classmethod
    def of(cls, prior: KnownEdges, data: Expression) -> "Regulons":
        edges = prior.table.query("not forbidden and regulator != target")
        targets = pd.unique(edges["target"])
        edges = edges.assign(column=pd.Index(data.genes).get_indexer(edges["target"]))
        edges = edges.loc[edges["column"] >= 0]
        matched = edges["column"].nunique()
        # A regulator that has several identifiers is still one.
        edges = edges.assign(regulator=labels(data, edges["regulator"].tolist())[0])
        edges = edges.drop_duplicates(["regulator", "column"])
        rows, names = pd.factorize(edges["regulator"], sort=True)
        sides = (
            f"It has {listing(targets, 4) or 'no edge'}, while the data have "
            f"{listing(data.genes, 4)}."
        )
        require(
            matched >= LEAST_MATCHED * min(len(targets), len(data.genes)),
            f"Only {matched:,} of the {len(targets):,} targets in {prior.source} are genes of the "
            f"data. {sides} Check the organism, or translate the names with --names FILE (in "
            "Python, names=).",
        )
        require(
            np.bincount(rows).max(initial=0) >= FEWEST_TARGETS,
            f"No regulator in {prior.source} has {FEWEST_TARGETS} or more measured targets, which "
            f"it takes to show its activity. {sides} Give a larger prior, or more genes.",
        )
        signs = edges["sign"].to_numpy(float)
        signed = np.bincount(rows, signs != 0) > 0
        usual = np.where(np.bincount(rows, signs) < 0, -1, 1)
        matrix = sparse.csr_array(
            (np.where(signs != 0, signs, usual[rows]), (rows, edges["column"])),
            (len(names), len(data.genes)),
        )
        return cls(tuple(names), matrix, signed)

    def among(
        self, genes: Int[np.ndarray, " kept"], usable: Bool[np.ndarray, " kept"]
    ) -> "Regulons":
        """Only these genes, and the regulators that keep enough usable targets."""
        require(
            usable.any(),
            "Too few samples to measure the noise. Drivers take replicates, or three times.",
        )
        signs = self.signs[:, genes]
        kept = np.flatnonzero(abs(signs) @ usable >= FEWEST_TARGETS)
        require(
            len(kept),
            f"No regulator of the prior has {FEWEST_TARGETS} or more targets that are expressed in "
            "these samples. Give a larger prior, or more genes.",
        )
        return Regulons(tuple(self.names[row] for row in kept), signs[kept], self.signed[kept])
