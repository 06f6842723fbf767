"""What the undirected baselines share: they take all samples as independent, whatever the time."""

from typing import ClassVar, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractDirectMethod, Evidence
from grnjax.methods.problem import Problem
from grnjax.preprocess.dynamics import varies

Square = Float[np.ndarray, "gene gene"]


class Samples(NamedTuple):
    """The regulators' and targets' levels, with NaN for gaps and for all of a constant gene."""

    genes: Int[np.ndarray, " gene"]
    levels: Float[np.ndarray, "sample gene"]


class AbstractAssociation(AbstractDirectMethod):
    """A method that scores each unordered pair of genes."""

    uses: ClassVar[frozenset[Evidence]] = frozenset({"steady states"})

    def samples(self, problem: Problem) -> Samples:
        genes = problem.involved
        levels = problem.data.levels[:, genes]
        require(
            len(levels) >= 4,
            f"{type(self).__name__} needs at least 4 samples, and the data hold {len(levels)}. "
            "Add samples.",
        )
        size = np.fmax.reduce(abs(levels))
        return Samples(genes, levels / np.where(varies(levels), size, np.nan))

    def undirected(
        self,
        problem: Problem,
        samples: Samples,
        scores: Square,
        called: Bool[np.ndarray, "gene gene"],
        signs: Square,
        **columns: Square,
    ) -> Network:
        """The network that lists each pair in both directions."""
        pairs = np.ix_(
            *(np.searchsorted(samples.genes, g) for g in (problem.regulators, problem.targets))
        )
        return problem.network(
            scores[pairs],
            called=called[pairs],
            signs=signs[pairs],
            columns={name: values[pairs] for name, values in columns.items()},
            directed=False,
        )


def standardised(levels: Float[np.ndarray, "sample gene"]) -> Float[np.ndarray, "sample gene"]:
    """Each gene with mean 0 and sample variance 1, and its gaps at the mean. An empty one is 0."""
    counts = np.maximum(np.sum(~np.isnan(levels), 0), 1)
    centred = np.nan_to_num(levels - np.nansum(levels, 0) / counts)
    spread = centred.std(0, ddof=1)
    return centred / np.where(spread, spread, 1)
