"""Each pair's probability by association with the known targets, without its own label."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.special import expit

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.regulons.extension.coherence import coherent
from grnjax.regulons.extension.known import Known
from grnjax.regulons.extension.logistic import log_odds
from grnjax.regulons.extension.pairs import Fold, PairModel
from grnjax.regulons.extension.profiles import Profiles
from grnjax.regulons.extension.reach import Reach

FEWEST_LISTED = 8
"""The genes with a known regulator that it takes to learn anything."""
LEAST_GAIN, SURE_GAIN = 2.0, 25.0
"""Folds share their luck, so a gain in log likelihood between these needs a test of its own."""
LUCK_PER_REGULATOR = 0.4
"""Even on noise, the features mend a little of what hiding a fold does to each degree."""
UNLISTED = 2.0
"""An edge's odds of being real over its odds of being listed, since no prior is complete."""
MOST_WORKERS = 8
"""Each holds the features of a block."""

Block = Float[np.ndarray, "row chosen"]


class Association(NamedTuple):
    """The rows are `known.regulators`, and the genes those of `profiles`.

    Attributes:
        conditional: the probability of each edge if its gene has one of these regulators.
        reach: the probability that it has.
        degree: the same from the regulator's share of the listed genes outside each fold.
        skill: what the data add to the log likelihood of a known edge. If it is 0, the
            probabilities are the degrees'.
    """

    profiles: Profiles
    known: Known
    conditional: Float[np.ndarray, "regulator gene"]
    reach: Float[np.ndarray, " gene"]
    degree: Float[np.ndarray, "regulator fold"]
    skill: float

    @classmethod
    def learn(cls, data: Expression, prior: KnownEdges, workers: int = 1) -> "Association | None":
        """None if the prior is too small to learn from. The result does not depend on `workers`."""
        profiles = Profiles.of(data)
        known = Known.of(prior, data, profiles)
        if known.listed.sum() < FEWEST_LISTED:
            return None
        conditional = np.empty((len(known.regulators), len(known.listed)), np.float32)
        summaries = np.empty((3, len(known.listed)))

        def judge(fold: Fold, genes: Int[np.ndarray, " block"]) -> None:
            block = expit(model.log_odds(fold, genes))
            conditional[:, genes] = _real(block)
            best = (log_odds(block) - log_odds(fold.likeness.share)).max(0).clip(0)
            summaries[:, genes] = block.max(0), np.log(block.sum(0) + 0.01), best / 2

        with ThreadPoolExecutor(min(workers, MOST_WORKERS)) as pool:
            insides = known.fold == np.arange(known.fold.max() + 1)[:, None]
            folds = list(pool.map(lambda inside: Fold.of(inside, profiles, known), insides))
            model = PairModel.fit(folds[1:], pool)
            blocks = [(fold, genes) for fold in folds for genes in known.blocks(fold.genes)]
            list(pool.map(lambda block: judge(*block), blocks))
        degree = _real(np.hstack([fold.likeness.share for fold in folds]))
        # With one regulator the pairs say nothing, and their summaries would only show the folds.
        reach = Reach.of(profiles, known, summaries * (len(known.regulators) > 1))
        # With two regulators, a gene's two pairs tell one thing twice.
        share = 1 / known.effective_regulators
        of_pairs, of_genes = (1 - share) * model.gain, share**2 * max(reach.gain, 0)
        gain = of_pairs + of_genes - LUCK_PER_REGULATOR * len(known.regulators)
        others = np.flatnonzero(known.listed | (of_genes > of_pairs))
        if gain < LEAST_GAIN or (gain < SURE_GAIN and not coherent(profiles, known, others)):
            flat = np.full_like(reach.probability, reach.probability.mean())
            return cls(profiles, known, degree[:, known.fold], flat, degree, 0.0)
        return cls(profiles, known, conditional, reach.probability, degree, gain / known.links.nnz)

    def probability(
        self, rows: Int[np.ndarray, " row"], genes: Int[np.ndarray, " chosen"]
    ) -> Block:
        return self.conditional[np.ix_(rows, genes)] * self.reach[genes]

    def expected(self, rows: Int[np.ndarray, " row"], genes: Int[np.ndarray, " chosen"]) -> Block:
        """The probability if the data said nothing of each regulator.

        Looking like a listed gene speaks for one regulator only as far as the list is its own.
        """
        share = self.degree[np.ix_(rows, self.known.fold[genes])]
        return share * ((1 - share) * self.reach[genes] + share * self.reach.mean())

    def borne_out(self) -> float:
        """The least share of the prior's edges that must be real, for them to look as they do."""
        links, total = self.known.links, 0.0
        for row, genes in enumerate(np.split(links.indices, links.indptr[1:-1])):
            pairs = np.array([row]), genes
            ratio = self.expected(*pairs) / np.maximum(self.probability(*pairs), 1e-9)
            total += float((1 - ratio).clip(0).sum())
        return total / links.nnz


def _real(listed: np.ndarray) -> np.ndarray:
    """The probability that an edge is real, from the probability that it is listed."""
    return UNLISTED * listed / (1 + (UNLISTED - 1) * listed)
