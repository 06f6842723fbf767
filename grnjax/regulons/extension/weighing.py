"""One probability from the dynamics, the association and the listing of an edge."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import expit, pdtr

from grnjax.regulons.extension.association import Association
from grnjax.regulons.extension.logistic import log_odds

SUPPORT = np.log(3)
"""The data support an edge if they triple its odds."""
USUAL_OVERLAP = 0.25
"""Even a half-wrong, partial prior lists this share of the true edges to its own genes."""
REFUTED = 0.01
CLEAR_SKILL = 0.02
SURE = (0.3, 0.7)
"""Between these, either kind of evidence begins to stand on its own."""
UNSUPPORTED = 2 / 3
"""No edge without support scores more."""
BLOCK_PAIRS = 2_000_000
NOTHING, DYNAMICS, REGULON = 0, 1, 2

Matrix = Float[np.ndarray, "regulator target"]
Mask = Bool[np.ndarray, "regulator target"]


class Dynamics(NamedTuple):
    """What the method found.

    Attributes:
        blind: its probability without the prior.
        tested: the targets that it ran on.
        perturbed: the regulators whose effect an experiment shows.
    """

    score: Matrix
    blind: Matrix
    listed: Mask
    allowed: Mask
    tested: Bool[np.ndarray, " target"]
    perturbed: Bool[np.ndarray, " regulator"]

    def among(self, targets: slice | np.ndarray) -> "Dynamics":
        score, blind, listed, allowed = (matrix[:, targets] for matrix in self[:4])
        return Dynamics(score, blind, listed, allowed, self.tested[targets], self.perturbed)


class Regulons(NamedTuple):
    """An association, and where the network's regulators and targets are in it, or -1."""

    association: Association
    rows: Int[np.ndarray, " regulator"]
    genes: Int[np.ndarray, " target"]

    def among(self, targets: slice | np.ndarray) -> "Regulons":
        return self._replace(genes=self.genes[targets])

    @property
    def checked(self) -> Bool[np.ndarray, " target"]:
        """The targets on which the prior can judge a ranking."""
        return (self.genes >= 0) & self.association.known.checkable[self.genes]

    def probabilities(self) -> tuple[Matrix, Matrix]:
        """With and without the data. They are equal for a pair that association cannot judge."""
        association, pairs = self.association, (self.rows, self.genes)
        unknown = np.float32(0.25 / association.known.listed.sum())
        expected = np.where(self.rows[:, None] >= 0, association.expected(*pairs), unknown)
        # A gene that is silent here would hardly be missed from a network of this experiment.
        expected[:, self.genes < 0] = unknown
        judged = (self.rows >= 0)[:, None] & (self.genes >= 0)
        return np.where(judged, association.probability(*pairs), expected), expected


class Weights(NamedTuple):
    """How much each kind of evidence counts in this run.

    Attributes:
        lead: the share of the dynamics where neither kind is sure.
        trust: the factor on an edge of which the dynamics are sure. It is 1 if they lead, or
            if as many of those edges are known as true ones would be.
        listing: the probability from which a listed edge starts.
    """

    lead: float
    trust: float
    listing: float

    @classmethod
    def of(cls, dynamics: Dynamics, regulons: Regulons) -> "Weights":
        blind, skill = dynamics.blind[:, dynamics.tested], regulons.association.skill
        # The share of the edges that the dynamics expect which they can also place.
        decisiveness = float((blind**2).sum() / (blind.sum() + 1))
        lead, trust = decisiveness**2 / (decisiveness**2 + skill / 3 + 0.01), 1.0
        if skill > CLEAR_SKILL:  # a prior that the data do not bear out can judge nothing
            checked = regulons.checked & dynamics.tested
            some, expected = dynamics.among(checked), regulons.among(checked).probabilities()[1]
            sure = (some.blind > 0.5) & ((regulons.rows >= 0) & ~dynamics.perturbed)[:, None]
            known, by_chance = some.listed[sure].sum(), expected[sure].sum()
            due = USUAL_OVERLAP * some.blind[sure].sum()
            shown = float(np.clip((known - by_chance) / (due + 1), 0, 1))
            if pdtr(known, by_chance + due) < REFUTED:
                lead *= shown
            trust = max(shown, min(2 * lead, 1))
        return cls(lead, trust, regulons.association.borne_out())


class Weighed(NamedTuple):
    """`support` says which evidence, if any, speaks for each edge."""

    score: Matrix
    regulon_score: Matrix
    support: Int[np.ndarray, "regulator target"]

    @property
    def callable(self) -> Matrix:
        """The scores above those of all edges without support, and 0 for the rest."""
        return self.score * (self.score > self.score.max(initial=0, where=self.support == NOTHING))


def weigh(dynamics: Dynamics, regulons: Regulons, weights: Weights) -> Weighed:
    shape, usual = dynamics.score.shape, usual_odds(dynamics)
    whole = Weighed._make(np.empty(shape, kind) for kind in (np.float32, np.float32, np.int8))
    width = max(BLOCK_PAIRS // shape[0], 1)
    for start in range(0, shape[1], width):
        block = slice(start, start + width)
        parts = _weigh(dynamics.among(block), regulons.among(block), weights, usual)
        for matrix, part in zip(whole, parts, strict=True):
            matrix[:, block] = part
    return whole


def by_dynamics_alone(dynamics: Dynamics) -> Weighed:
    support = _shown(dynamics, usual_odds(dynamics)) * np.int8(DYNAMICS)
    nothing = np.full_like(dynamics.score, np.nan)
    return Weighed(_held_back(dynamics.score, support), nothing, support)


def usual_odds(dynamics: Dynamics) -> float:
    """The log odds of a typical pair, without the prior."""
    return float(
        log_odds(dynamics.blind.sum() / max((dynamics.allowed & dynamics.tested).sum(), 1))
    )


def _weigh(dynamics: Dynamics, regulons: Regulons, weights: Weights, usual: float) -> Weighed:
    alike, expected = regulons.probabilities()
    evidence = log_odds(alike) - log_odds(expected)
    start = np.minimum(expected + weights.listing, 0.5)
    regulon = np.where(dynamics.listed, np.maximum(expit(log_odds(start) + evidence), alike), alike)

    # The prior cannot refute an experiment.
    trust = np.where(dynamics.perturbed, 1, weights.trust)[:, None]
    lead = (weights.lead * dynamics.tested).astype(np.float32)
    mixed = lead * dynamics.score + (1 - lead) * regulon
    trusted = trust.astype(np.float32) * dynamics.score
    score = mixed + np.maximum(_excess(trusted, mixed), (1 - lead**2) * _excess(regulon, mixed))
    score = np.maximum(score, dynamics.score * dynamics.perturbed[:, None]) * dynamics.allowed

    timed, associated = _shown(dynamics, usual) & (trusted > 0.5), evidence >= SUPPORT
    timed &= ~associated | (dynamics.blind >= alike)
    support = np.select([timed, associated], [DYNAMICS, REGULON], NOTHING)
    # A hub's edge may be likely for its degree alone, and keeps that rank.
    by_degree = _below(np.minimum(score, alike), (0.5 + evidence).clip(0.5, UNSUPPORTED))
    return Weighed(np.maximum(_held_back(score, support), by_degree), alike, support)


def _excess(alone: Matrix, mixed: Matrix) -> Matrix:
    """What one kind of evidence adds where it is sure. The other's silence is no refutation."""
    return (alone - mixed).clip(0) * ((alone - SURE[0]) / (SURE[1] - SURE[0])).clip(0, 1)


def _shown(dynamics: Dynamics, usual: float) -> Mask:
    """The edges that the dynamics make likely, and not only because they are listed."""
    # A listed edge starts from even odds at most.
    raised = (log_odds(dynamics.score) >= SUPPORT) | (log_odds(dynamics.blind) - usual >= SUPPORT)
    return (dynamics.score > 0.5) & (raised | ~dynamics.listed | (dynamics.blind > 0.5))


def _held_back(score: Matrix, support: Int[np.ndarray, "regulator target"]) -> Matrix:
    """Without support, an edge is never more likely than not."""
    return np.where(support == NOTHING, _below(score, 0.5), score)


def _below(score: Matrix, ceiling: Matrix | float) -> Matrix:
    """Those above the ceiling keep their order just under it."""
    return np.minimum(score, ceiling - (1.01 - score) / 50)
