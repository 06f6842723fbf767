"""The evidence that a regulator was active, given that some others were.

Genes are ranked on each course. If a regulator did nothing, its targets have uniform ranks. If it
was active, a share of them lie near one end of one ranking. That gives a Bayes factor which assumes
nothing about the sizes of changes, and in which a wrongly listed target costs little. Whole
regulons also fluctuate together between replicates, so each regulator's log likelihood is tempered
by the variance that this adds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32, Int
from scipy import sparse

from grnjax.regulons.scores import Scores
from grnjax.regulons.target_sets import Regulons

MEAN_RANKS = np.array([0.004, 0.015, 0.015, 0.06, 0.06, 0.2])
RESPONDING = np.array([0.1, 0.1, 0.3, 0.25, 0.5, 0.5], np.float32)
"""Pairs: the mean rank of a target that responds, from 0 to 1, and the share that respond."""
STRATA = 6
MOST_MATCHING = 0.8
"""Equally well-known genes include the regulator's own targets, so they count only this far."""

Ranks = Float[np.ndarray, "gene course"]


class Activation(NamedTuple):
    """A hypothesis is a course, a direction and a pair of `MEAN_RANKS` and `RESPONDING`."""

    regulator: int
    hypothesis: int


class Given(NamedTuple):
    """Each regulator's log Bayes factor, and its likeliest hypothesis."""

    log_factor: Float[np.ndarray, " regulator"]
    hypothesis: Int[np.ndarray, " regulator"]

    def of(self, regulator: int) -> Activation:
        return Activation(int(regulator), int(self.hypothesis[regulator]))


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each gene that some regulator lists has two *slots*: as activated, then as repressed.

    Attributes:
        ratios: the likelihood of a slot's rank if it responds, over that if it does not.
    """

    listed: Int[np.ndarray, " listed"]
    links: sparse.csr_array
    ratios: Float32[np.ndarray, "slot hypothesis"]
    temperature: Float[np.ndarray, "regulator hypothesis"]

    @classmethod
    def of(cls, scores: Scores, regulons: Regulons, *, matched: bool) -> "Evidence":
        """If `matched`, a gene is ranked among those that about as many regulators list."""
        signs = regulons.signs
        listings = abs(signs).sum(0)
        listed = np.flatnonzero((listings > 0) & scores.usable)
        ranks = _ranks(-scores.scores[listed], -scores.scores[scores.usable])
        if matched:
            # With few regulators, being listed says nothing but that a gene is their target.
            trust = MOST_MATCHING * len(regulons.names) / (len(regulons.names) + 10)
            ranks += trust * (_among_peers(ranks, listings[listed]) - ranks)
        sides = np.stack([_ratio(ranks), _ratio(1 - ranks)], 1, dtype=np.float32)
        ratios = np.concatenate([sides, sides[:, ::-1]]).reshape(2 * len(listed), -1)
        signs = signs[:, listed]
        links = sparse.csr_array(sparse.hstack([signs > 0, signs < 0]), dtype=np.float32)
        added = scores.together[:, :, None] * _sensitivity(scores.scores[scores.usable])
        return cls(listed, links, ratios, np.tile(1 + added.reshape(len(added), -1), 2))

    @cached_property
    def shares(self) -> Float32[np.ndarray, " hypothesis"]:
        return np.resize(RESPONDING, self.ratios.shape[1])

    @cached_property
    def _alone(self) -> Float32[np.ndarray, "regulator hypothesis"]:
        return self.links @ np.log1p(self.shares * (self.ratios - 1))

    def given(self, active: Sequence[Activation]) -> Given:
        explained = np.tile(self._explained(active), 2).astype(np.float32)
        slots = np.flatnonzero(explained != 1)
        gained, kept = self.shares * self.ratios[slots], 1 - self.shares
        lost = np.log((kept + gained / explained[slots, None]) / (kept + gained))
        logs = (self._alone + self.links[:, slots] @ lost) / self.temperature
        top = logs.max(1)
        return Given(top + np.log(np.exp(logs - top[:, None]).mean(1)), logs.argmax(1))

    def by_gene(
        self, activation: Activation, active: Sequence[Activation]
    ) -> Float[np.ndarray, " listed"]:
        """What each gene adds to the log likelihood of one more activation."""
        genes, odds = self._odds(activation)
        share, terms = self.shares[activation.hypothesis], np.zeros(len(self.listed))
        terms[genes] = np.log((1 - share) * (1 + odds / self._explained(active)[genes]))
        return terms / self.temperature[activation]

    def responders(
        self, activation: Activation, active: Sequence[Activation]
    ) -> tuple[
        Int[np.ndarray, " target"], Int[np.ndarray, " target"], Float[np.ndarray, " target"]
    ]:
        """The regulator's targets, their signs, and the probability that each responded to it."""
        genes, odds = self._odds(activation)
        signs = np.where(self._slots(activation.regulator) == genes, 1, -1)
        return self.listed[genes], signs, odds / (odds + self._explained(active)[genes])

    def direction(self, activation: Activation) -> int:
        return 1 if 2 * activation.hypothesis < len(self.shares) else -1

    def _slots(self, regulator: int) -> Int[np.ndarray, " target"]:
        return self.links.indices[slice(*self.links.indptr[regulator : regulator + 2])]

    def _odds(self, activation: Activation) -> tuple[Int[np.ndarray, " target"], np.ndarray]:
        regulator, hypothesis = activation
        slots, share = self._slots(regulator), self.shares[hypothesis]
        return slots % len(self.listed), share / (1 - share) * self.ratios[slots, hypothesis]

    def _explained(self, active: Sequence[Activation]) -> Float[np.ndarray, " listed"]:
        """Each gene's likelihood ratio, if it follows one of the active regulators or none."""
        total, mass = np.ones((2, len(self.listed)))
        for activation in active:
            genes, odds = self._odds(activation)
            share = self.shares[activation.hypothesis]
            total[genes] += odds
            mass[genes] += share / (1 - share)
        return total / mass


def _ratio(ranks: np.ndarray) -> np.ndarray:
    """The density of a responding target's rank: exponential, cut off at 1."""
    return np.exp(np.maximum(-ranks[..., None] / MEAN_RANKS, -40)) / (
        MEAN_RANKS * -np.expm1(-1 / MEAN_RANKS)
    )


def _ranks(values: Ranks, among: Ranks) -> Ranks:
    """The share of `among` that is lower, counting half of the ties."""
    counts = [
        np.searchsorted(ordered, own) + np.searchsorted(ordered, own, "right")
        for own, ordered in zip(values.T, np.sort(among.T), strict=True)
    ]
    return np.transpose(counts) / (2 * len(among))


def _among_peers(ranks: Ranks, listings: Float[np.ndarray, " gene"]) -> Ranks:
    """Well-known genes change more, in either direction, whoever regulates them."""
    ordered = np.sort(listings)
    cuts = np.searchsorted(np.cumsum(ordered), ordered.sum() * np.arange(1, STRATA) / STRATA)
    strata, matched = np.searchsorted(ordered[cuts], listings), np.empty_like(ranks)
    for peers in strata == np.unique(strata)[:, None]:
        matched[peers] = _ranks(ranks[peers], np.vstack([ranks[peers], 1 - ranks[peers]]))
    return matched


def _sensitivity(scores: Ranks) -> Float[np.ndarray, "course pair"]:
    """The squared slope of a gene's log likelihood in a shift of its score, over its variance."""
    ranks = (np.arange(400) + 0.5) / 400
    terms = np.log1p(RESPONDING * (_ratio(1 - ranks) - 1))
    quantiles = np.quantile(scores, ranks, 0)
    slopes = []
    for places in (quantiles - quantiles[::-1]).T / 2:
        step = places.std() / 2 + 1e-12
        ends = [
            [np.interp(places + by, places, term).mean() for term in terms.T]
            for by in (-step, step)
        ]
        slopes.append(np.subtract(ends[0], ends[1]) / (2 * step))
    return np.square(slopes) / terms.var(0)
