"""The few regulators that explain a response, each with those that could stand in for it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.regulons import FALSE_SHARE
from grnjax.regulons.evidence import Activation, Evidence, Given
from grnjax.regulons.scores import Scores
from grnjax.regulons.target_sets import Regulons

MOST_DRIVERS = 12
EXPECTED_DRIVERS = 3
"""Among many regulators. Among few, the prior odds of each approach 1 to 10."""
LEAST_ODDS = 9
"""The posterior odds at which a regulator is named."""
MOST_REPLICATE_FDR = 0.25
"""Lenient, since a sum dilutes a few responders. Some regulon must still pass `FALSE_SHARE`."""
CLOSE = 3.0
"""A log Bayes factor that falls this far short is still within a 95% credible set."""
LOOK_ALIKE_MARGIN = 2.0
"""The standard errors by which a driver must beat a rival to be told from it."""
MOST_LOOK_ALIKES = 10


class Member(NamedTuple):
    """A regulator, with the probability that each of its targets responded to it."""

    regulator: int
    direction: int
    targets: Int[np.ndarray, " target"]
    signs: Int[np.ndarray, " target"]
    responded: Float[np.ndarray, " target"]


class Driver(NamedTuple):
    """`evidence` is the log Bayes factor, given the drivers that were named before it."""

    lead: Member
    look_alikes: list[Member]
    evidence: float
    fdr: float


def select(scores: Scores, regulons: Regulons) -> list[Driver]:
    """Forward selection; the strongest come first.

    Ranks among all genes say best which regulator fits. But they favour any regulator that lists
    well-known genes, so ranks among equally well-known ones decide whether one is named at all.
    """
    if not (scores.replicate_fdr <= FALSE_SHARE).any():
        return []
    plain, matched = (Evidence.of(scores, regulons, matched=flag) for flag in (False, True))
    prior_log_odds = -np.log(len(regulons.names) / EXPECTED_DRIVERS + 10)
    bar = np.log(LEAST_ODDS) - prior_log_odds
    free = scores.replicate_fdr <= MOST_REPLICATE_FDR
    active, active_matched, steps = [], [], [(plain.given([]), matched.given([]))]
    while len(active) < MOST_DRIVERS:
        fits, beats_peers = steps[-1]
        strict = np.where(free, _student(beats_peers.log_factor, scores.freedom), -np.inf)
        if strict.max() < bar:
            break
        best = int(np.where(strict >= bar - CLOSE, strict + fits.log_factor, -np.inf).argmax())
        free[best] = False
        active.append(fits.of(best))
        active_matched.append(beats_peers.of(best))
        steps.append((plain.given(active), matched.given(active_matched)))

    def member(activation: Activation, others: list[Activation]) -> Member:
        responders = plain.responders(activation, others)
        return Member(activation.regulator, plain.direction(activation), *responders)

    drivers = []
    for place, lead in enumerate(active):
        fits, beats_peers = steps[place]
        rivals = (fits.log_factor >= bar) & (beats_peers.log_factor > 0)
        rivals &= steps[place + 1][0].log_factor < 0.6 * fits.log_factor
        rivals[[one.regulator for one in active]] = False
        alike = _look_alikes(plain, lead, active[:place], fits, rivals)
        group = [one.regulator for one in (lead, *alike)]
        log_odds = _student(np.logaddexp.reduce(beats_peers.log_factor[group]), scores.freedom)
        log_odds += prior_log_odds
        others = active[:place] + active[place + 1 :]
        members = [member(one, others) for one in (lead, *alike)]
        false = float(np.exp(-np.logaddexp(0, log_odds)))
        drivers.append(
            Driver(members[0], members[1:], float(fits.log_factor[lead.regulator]), false)
        )
    local = np.array([driver.fdr for driver in drivers])
    drivers = [driver._replace(fdr=local[local <= driver.fdr].mean()) for driver in drivers]
    drivers = [driver for driver in drivers if driver.fdr <= FALSE_SHARE]
    return sorted(drivers, key=lambda driver: -driver.evidence)


def _student(log_factor: np.ndarray, freedom: float) -> np.ndarray:
    """Discount evidence for the noise being estimated, as a t test does a z score."""
    discounted = (freedom + 1) / 2 * np.log1p(2 * np.maximum(log_factor, 0) / (freedom + 1))
    return np.minimum(log_factor, discounted)


def _look_alikes(
    evidence: Evidence, lead: Activation, earlier: list[Activation], fits: Given, rivals: np.ndarray
) -> list[Activation]:
    """The rivals that the lead does not beat clearly, by Vuong's test over the genes."""
    own, alike = evidence.by_gene(lead, earlier), []
    for rival in sorted(np.flatnonzero(rivals).tolist(), key=lambda row: -fits.log_factor[row]):
        lead_by = own - evidence.by_gene(fits.of(rival), earlier)
        if lead_by.sum() <= LOOK_ALIKE_MARGIN * np.linalg.norm(lead_by):
            alike.append(fits.of(rival))
    return alike[:MOST_LOOK_ALIKES]
