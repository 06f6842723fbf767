"""How well a run recovers the known edges that it hid from itself."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.analysis.scoring import Comparison, curve
from grnjax.regulons.extension.association import Association
from grnjax.regulons.extension.weighing import Dynamics, Regulons, Weights, weigh

COLUMNS = (
    *("evidence", "weight", "genes", "known_edges"),
    *("aupr", "degree_aupr", "chance", "calls", "known_calls"),
)

Matrix = Float[np.ndarray, "regulator gene"]
Mask = Bool[np.ndarray, "regulator gene"]


def self_check(
    dynamics: Dynamics, regulons: Regulons, weights: Weights, call: Callable[[Matrix], Mask]
) -> pd.DataFrame:
    """A row for association, on all of the prior, and rows for the part that the dynamics saw."""
    association, known = regulons.association, regulons.association.known
    rows, genes = np.arange(len(known.regulators)), np.flatnonzero(known.checkable)
    judge = _Judge(
        known.links[:, genes].toarray() > 0,
        known.own[:, None] != genes,
        _degrees(association, rows, genes),
        call,
    )
    table = [("regulons", 1 - weights.lead, *judge(association.probability(rows, genes)))]

    checked = regulons.checked & dynamics.tested
    some, theirs = dynamics.among(checked), regulons.among(checked)
    possible = some.allowed & (theirs.rows >= 0)[:, None]
    if (some.listed & possible).any():
        degrees = _degrees(association, theirs.rows, theirs.genes)
        judge = _Judge(some.listed, possible, degrees, call)
        hidden = some._replace(score=some.blind, listed=np.zeros_like(some.listed))
        table.append(("dynamics", weights.lead, *judge(some.blind)))
        table.append(("both", 1.0, *judge(weigh(hidden, theirs, weights).score)))
    return pd.DataFrame(table, columns=pd.Index(COLUMNS))


class _Judge:
    def __init__(
        self, known: Mask, possible: Mask, degrees: Matrix, call: Callable[[Matrix], Mask]
    ) -> None:
        self.known, self.possible, self.call = known[possible], possible, call
        self.by_degree = self._aupr(degrees)

    def __call__(self, probability: Matrix) -> tuple[int, int, float, float, float, int, int]:
        called = self.call(probability * self.possible)[self.possible]
        sizes = self.possible.shape[1], int(self.known.sum())
        ranking = self._aupr(probability), self.by_degree, float(self.known.mean())
        return *sizes, *ranking, int(called.sum()), int(self.known[called].sum())

    def _aupr(self, scores: Matrix) -> float:
        known, nothing = self.known, np.zeros(len(self.known), bool)
        ranked = Comparison(
            scores[self.possible], nothing, known, nothing, nothing, len(known), int(known.sum())
        )
        return curve(ranked).average_precision()


def _degrees(association: Association, rows: np.ndarray, genes: np.ndarray) -> Matrix:
    return association.degree[np.ix_(rows, association.known.fold[genes])]
