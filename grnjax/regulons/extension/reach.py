"""Whether a gene has any of the prior's regulators.

A gene that the prior omits may have none, or may not have been studied. So the chance that a gene
like this one is listed is divided by the prior's *coverage*: the share that it lists of the genes
that surely have one.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy import sparse
from scipy.special import expit, logit

from grnjax.regulons.extension.known import FOLDS, Known
from grnjax.regulons.extension.likeness import Likeness
from grnjax.regulons.extension.logistic import Logistic
from grnjax.regulons.extension.profiles import Profiles

LEAST_COVERAGE = 1 / 3
"""Where even the likeliest genes are listed less often, they are not sure to have a regulator."""
SUREST_SHARE, FEWEST_SUREST = 0.2, 10
MOST_EXAMPLES = 1000
"""Of the listed genes, and of the others. Their order is random, so the first are a sample."""
BROAD = 15
"""A prior with this many more regulators than one is taken to reach half of all other genes."""


class Reach(NamedTuple):
    """`gain` is the log likelihood of which genes are listed, above that of a random choice."""

    probability: Float[np.ndarray, " gene"]
    gain: float

    @classmethod
    def of(
        cls, profiles: Profiles, known: Known, summaries: Float[np.ndarray, "feature gene"]
    ) -> "Reach":
        """From each gene's likeness to the listed ones, and `summaries` of its pairs."""
        listed = known.listed
        features = np.vstack([_likeness_to_listed(profiles, known), summaries])
        usual = np.full(len(listed), logit((listed.sum() + 0.5) / (len(listed) + 1)))
        model = Logistic.fit(features, listed, np.ones(len(listed)), usual)
        chance = expit(usual + model(features))
        shown = np.minimum(chance / _coverage(chance, listed), 1)
        # Genes that look unlike the listed ones are mostly the little studied. The more regulators
        # a prior has, the likelier that such a gene has one all the same.
        others = (known.effective_regulators - 1) ** 2
        anyway = others / (others + BROAD**2)
        return cls((anyway + (1 - anyway) * shown).astype(np.float32), model.gain)


def _likeness_to_listed(profiles: Profiles, known: Known) -> Float[np.ndarray, "feature gene"]:
    order, parts, fold = [], [], np.empty(len(known.listed), int)
    fold[np.argsort(known.listed, kind="stable")] = np.arange(len(fold)) % FOLDS[0]
    for number in np.unique(fold):
        kinds = (np.flatnonzero((fold != number) & kind) for kind in (known.listed, ~known.listed))
        examples = np.sort(np.concatenate([genes[:MOST_EXAMPLES] for genes in kinds]))
        members = sparse.csr_array(known.listed[None, examples].astype(np.float32))
        likeness = Likeness(profiles, examples, members)
        for genes in known.blocks(np.flatnonzero(fold == number)):
            order.append(genes)
            parts.append(np.concatenate(list(likeness.features(genes))))
    return np.hstack(parts)[:, np.argsort(np.concatenate(order))]


def _coverage(chance: Float[np.ndarray, " gene"], listed: Bool[np.ndarray, " gene"]) -> float:
    count = max(int(SUREST_SHARE * listed.sum()), FEWEST_SUREST)
    surest = np.argsort(-chance, kind="stable")[:count]
    # The regression overshoots a plateau if it has many genes, and is shrunk if it has few.
    return max(min(listed[surest].mean(), chance[surest].mean()), LEAST_COVERAGE)
