"""Which regulators a gene has, given that it has one of the prior's."""

from collections.abc import Iterator
from concurrent.futures import Executor
from itertools import chain
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import expit, logit

from grnjax.regulons.extension.known import Known
from grnjax.regulons.extension.likeness import Likeness, Pairs
from grnjax.regulons.extension.logistic import Logistic
from grnjax.regulons.extension.profiles import Profiles

TRAINING_ROWS = 300_000
"""Beyond about this many pairs, a weighted sample stands for them."""
_ABSENT = -20.0
_UNSPECIFIC = [0, -3, -2, -1]
"""The features of the second regression that are the regulator's alone, or the gene's."""

Features = Float[np.ndarray, "feature regulator target"]
Rows = tuple[Float[np.ndarray, "feature row"], Bool[np.ndarray, " row"], Float[np.ndarray, " row"]]
"""The features and labels of pairs, and how many pairs each stands for."""


class Fold(NamedTuple):
    """What the listed genes outside one fold say of the genes in it.

    Attributes:
        partners: for each regulator, weights on the others, by the targets that they share.
    """

    genes: Int[np.ndarray, " gene"]
    known: Known
    likeness: Likeness
    partners: Float[np.ndarray, "regulator regulator"]

    @classmethod
    def of(cls, inside: Bool[np.ndarray, " gene"], profiles: Profiles, known: Known) -> "Fold":
        examples = np.flatnonzero(known.listed & ~inside)
        likeness = Likeness(profiles, examples, known.links[:, examples])
        shared, sizes = (likeness.members @ likeness.members.T).toarray(), likeness.size + 2
        np.fill_diagonal(shared, 0)
        overlap = shared**2 / (sizes * sizes.T)
        partners = overlap / (overlap.sum(1, keepdims=True) + 0.05)
        return cls(np.flatnonzero(inside), known, likeness, partners)

    def features(self, targets: Int[np.ndarray, " target"]) -> Features:
        """The first is the log odds by the regulator's number of targets alone."""
        degree = np.repeat(logit(self.likeness.share), len(targets), 1)
        features = [degree, *self.likeness.features(targets), *self._of_mrna(targets)]
        return np.stack(features, dtype=np.float32)

    def possible(self, targets: Int[np.ndarray, " target"]) -> Bool[np.ndarray, "regulator target"]:
        return self.known.own[:, None] != targets

    def _of_mrna(self, targets: Int[np.ndarray, " target"]) -> Iterator[Pairs]:
        own, examples = self.known.own, self.likeness.examples
        for view in self.likeness.views:
            # Against other genes rather than other regulators, of which there may be none.
            typical = ((view[targets] @ (view[examples].T @ view[examples])) * view[targets]).sum(1)
            z = view[own] @ view[targets].T / np.sqrt(typical / len(examples) + 1e-4)
            z = (z * (own >= 0)[:, None]).clip(-6, 6)
            yield z.clip(min=0) ** 2 / 4
            yield z.clip(max=0) ** 2 / 4


class PairModel(NamedTuple):
    """A first regression judges each pair alone, and a second beside the gene's other pairs.

    Attributes:
        gain: the log likelihood of the known edges, above that by the regulators' degrees and
            by how many regulators such a gene tends to have.
    """

    alone: Logistic
    together: Logistic
    gain: float

    @classmethod
    def fit(cls, folds: list[Fold], pool: Executor) -> "PairModel":
        features, labels, counts = _sample(folds, None, pool)
        alone = Logistic.fit(features, labels, counts, features[0])
        features, labels, counts = _sample(folds, alone, pool)
        together = Logistic.fit(features, labels, counts, features[0])
        unspecific = Logistic.fit(features[_UNSPECIFIC], labels, counts, features[0])
        return cls(alone, together, together.gain - unspecific.gain)

    def log_odds(self, fold: Fold, targets: Int[np.ndarray, " target"]) -> Pairs:
        features = _in_context(fold, targets, self.alone)
        return np.where(fold.possible(targets), features[0] + self.together(features), _ABSENT)


def _in_context(fold: Fold, targets: Int[np.ndarray, " target"], alone: Logistic) -> Features:
    """A pair's own features, then those from the first regression's view of the gene's pairs."""
    features, possible = fold.features(targets), fold.possible(targets)
    degree, evidence = features[0], alone(features) * possible
    first = np.where(possible, degree + evidence, _ABSENT)
    chance = expit(first)
    others = np.log((chance.sum(0) - chance).clip(0) + 0.02)
    rivals = others, others * chance, np.logaddexp(0, first), (first - first.max(0)).clip(-3)
    # A large regulon is seldom of one kind, so likeness to it says less.
    regulons = fold.partners @ evidence, evidence * (degree - degree.mean())
    of_gene = np.log(chance.sum(0) + 0.02), *fold.likeness.profiles.traits[targets].T
    return np.concatenate([features, np.broadcast_arrays(*rivals, *regulons, *of_gene)])


def _sample(folds: list[Fold], alone: Logistic | None, pool: Executor) -> Rows:
    known = folds[0].known
    others = max(len(known.regulators) * known.listed.sum() - known.links.nnz, 1)
    of_others, of_edges = np.minimum(TRAINING_ROWS / np.array([others, 3 * known.links.nnz]), 1)

    def rows(number: int) -> list[Rows]:
        fold, rng, found = folds[number], np.random.default_rng(number), []
        # A hub's other pairs are the ones most like edges, so more of them are kept.
        hubs = fold.likeness.share / fold.likeness.share.mean()
        by_regulator = np.minimum(of_others * (1 + hubs) / 2, 1) if of_others < 1 else 1
        for targets in known.blocks(fold.genes):
            features = _in_context(fold, targets, alone) if alone else fold.features(targets)
            labels = known.links[:, targets].toarray() > 0
            rate = np.where(labels, of_edges, by_regulator)
            kept = fold.possible(targets) & (rng.random(rate.shape) < rate)
            found.append((features[:, kept], labels[kept], 1 / rate[kept]))
        return found

    blocks = chain.from_iterable(pool.map(rows, range(len(folds))))
    features, labels, counts = (np.concatenate(part, -1) for part in zip(*blocks, strict=True))
    return features, labels, counts
