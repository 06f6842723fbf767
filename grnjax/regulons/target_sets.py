"""A prior network as each regulator's set of measured targets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int
from scipy import sparse

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import listing, require

FEWEST_TARGETS = 5
LEAST_MATCHED = 0.1
"""Of the prior's targets or the data's genes, whichever are fewer. Unrelated lists share less."""
UNKNOWN_SIGN = 0.5
"""The weight of an unsigned edge among signed ones, which takes its regulator's usual sign."""


@dataclass(frozen=True, eq=False)
class Regulons:
    """A regulator need not be measured itself.

    Attributes:
        weights: `[regulator, gene]`; positive for activation, and 1 if no edge has a sign.
        signed: whether any edge of the regulator has a sign.
    """

    names: tuple[str, ...]
    weights: sparse.csr_array
    signed: Bool[np.ndarray, " regulator"]

    @classmethod
    def of(cls, prior: KnownEdges, data: Expression) -> "Regulons":
        edges = prior.table.query("not forbidden and regulator != target")
        targets = pd.unique(edges["target"])
        edges = edges.assign(column=pd.Index(data.genes).get_indexer(edges["target"]))
        edges = edges.loc[edges["column"] >= 0]
        matched = edges["column"].nunique()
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
        usual = np.where(np.bincount(rows, signs) < 0, -1, 1) * np.where(signed, UNKNOWN_SIGN, 1)
        weights = sparse.csr_array(
            (np.where(signs != 0, signs, usual[rows]), (rows, edges["column"])),
            (len(names), len(data.genes)),
        )
        return cls(tuple(names), weights, signed)

    def among(self, genes: Int[np.ndarray, " kept"]) -> "Regulons":
        """Only these genes, and the regulators that keep enough targets."""
        weights = self.weights[:, genes]
        kept = np.flatnonzero(np.diff(weights.indptr) >= FEWEST_TARGETS)
        return Regulons(tuple(self.names[row] for row in kept), weights[kept], self.signed[kept])

    def targets(self, regulator: int) -> tuple[Int[np.ndarray, " target"], np.ndarray]:
        """The genes, and the weight of each."""
        row = slice(*self.weights.indptr[regulator : regulator + 2])
        return self.weights.indices[row], self.weights.data[row]
