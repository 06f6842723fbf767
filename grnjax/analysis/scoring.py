"""A network against a reference."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import Network
from grnjax.errors import require


@dataclass(frozen=True)
class Scores:
    """How well a network agrees with a reference. A figure that is undefined is NaN.

    Attributes:
        aupr: the average precision of the ranking, with ties pooled.
        chance: the share of pairs that are true edges, which is a random ranking's `aupr`.
        precision: the share of called edges that are true; `recall` and `specificity` likewise.
        signed_aupr: as `aupr`, but an edge with the wrong sign counts as false.
        sign_accuracy: the share of called true edges that have the right sign.
        pairs: how many pairs were scored.
        true_edges: how many of the reference's `known_edges` lie among those pairs.
    """

    aupr: float
    auroc: float
    chance: float
    precision: float
    recall: float
    specificity: float
    signed_aupr: float
    signed_precision: float
    signed_recall: float
    sign_accuracy: float
    pairs: int
    true_edges: int
    called: int
    known_edges: int

    def to_frame(self) -> pd.DataFrame:
        """The figures as a table of one row."""
        return pd.DataFrame([asdict(self)])


class Comparison(NamedTuple):
    """A network's edges, best first, each with the reference's verdict.

    `pairs` and `true_edges` also count the pairs that the network does not list, which rank last.
    """

    score: Float[np.ndarray, " edge"]
    called: Bool[np.ndarray, " edge"]
    true: Bool[np.ndarray, " edge"]
    sign_known: Bool[np.ndarray, " edge"]
    sign_right: Bool[np.ndarray, " edge"]
    pairs: int
    true_edges: int


class Curve(NamedTuple):
    """The ranking cut after each distinct score."""

    precision: Float[np.ndarray, " cut"]
    recall: Float[np.ndarray, " cut"]
    false_rate: Float[np.ndarray, " cut"]

    def average_precision(self) -> float:
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def roc_area(self) -> float:
        return float(np.trapezoid(np.r_[0, self.recall], np.r_[0, self.false_rate]))


def compare(network: Network, reference: KnownEdges, *, self_edges: bool = False) -> Comparison:
    """Judge every pair of a candidate regulator and a target."""

    def scored(table: pd.DataFrame) -> Bool[np.ndarray, " row"]:
        return (table["regulator"] != table["target"]).to_numpy() | self_edges

    known = reference.locate(network.regulators, network.targets)
    known = known.loc[scored(known) & ~known["forbidden"]]
    require(
        len(known),
        f"No edge of {reference.source} joins one of this network's regulators to one of its "
        "targets. Check that its first column holds the regulators.",
    )
    keep = scored(network.edges)
    edges = network.edges.loc[keep]
    width = len(network.targets)
    rows, columns = network.positions()
    place = pd.Index(known["row"] * width + known["column"]).get_indexer(
        (rows * width + columns)[keep]
    )
    true_sign = np.where(place >= 0, known["sign"].to_numpy()[place], 0)
    loops = 0 if self_edges else len(set(network.regulators) & set(network.targets))
    return Comparison(
        score=edges["score"].to_numpy(),
        called=edges["called"].to_numpy(),
        true=place >= 0,
        sign_known=true_sign != 0,
        sign_right=edges["sign"].to_numpy() == np.array(["none", "+", "-"])[true_sign],
        pairs=len(network.regulators) * width - loops,
        true_edges=len(known),
    )


def curve(comparison: Comparison, *, signed: bool = False) -> Curve:
    """Precision, recall and the false positive rate along the ranking."""
    right = _right(comparison, signed)
    order = np.argsort(-comparison.score, kind="stable")
    last = np.flatnonzero(np.diff(comparison.score[order], append=-np.inf))
    taken, found = last + 1, np.cumsum(right[order])[last]
    if comparison.pairs > len(order):
        unlisted = 0 if signed else comparison.true_edges - comparison.true.sum()
        taken, found = np.r_[taken, comparison.pairs], np.r_[found, right.sum() + unlisted]
    negatives = (comparison.pairs - comparison.true_edges) or np.nan
    return Curve(found / taken, found / comparison.true_edges, (taken - found) / negatives)


def scores(comparison: Comparison, known_edges: int | None = None) -> Scores:
    """`known_edges` is the size of the reference, if it reaches beyond the compared pairs."""
    called, true_edges = comparison.called, comparison.true_edges
    hits = (called & comparison.true).sum()
    has_signs = comparison.sign_known.any()
    signed_hits = (called & _right(comparison, True)).sum() if has_signs else np.nan
    ranking = curve(comparison)
    return Scores(
        aupr=ranking.average_precision(),
        auroc=ranking.roc_area(),
        chance=true_edges / comparison.pairs,
        precision=_share(hits, called.sum()),
        recall=_share(hits, true_edges),
        specificity=1 - _share(called.sum() - hits, comparison.pairs - true_edges),
        signed_aupr=curve(comparison, signed=True).average_precision() if has_signs else np.nan,
        signed_precision=_share(signed_hits, called.sum()),
        signed_recall=_share(signed_hits, true_edges),
        sign_accuracy=_share(
            (called & comparison.sign_right).sum(), (called & comparison.sign_known).sum()
        ),
        pairs=comparison.pairs,
        true_edges=true_edges,
        called=int(called.sum()),
        known_edges=known_edges or true_edges,
    )


def _right(comparison: Comparison, signed: bool) -> Bool[np.ndarray, " edge"]:
    wrong_sign = comparison.sign_known & ~comparison.sign_right
    return comparison.true & ~wrong_sign if signed else comparison.true


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
