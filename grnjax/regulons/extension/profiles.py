"""Each gene's course, in the forms in which genes are compared."""

from typing import NamedTuple
from zlib import crc32

import numpy as np
from jaxtyping import Float, Int

from grnjax.data.expression import Expression
from grnjax.preprocess.stabilising import expressed, stabilise

MOST_PATTERNS = 300
"""More samples than this are reduced to their strongest patterns."""

Vectors = Float[np.ndarray, "gene pattern"]


class Profiles(NamedTuple):
    """The genes that are expressed and vary, as unit vectors.

    Attributes:
        genes: their columns in the data, in an order that follows from their names alone.
        measured: products of these are correlations.
        softened: with each pattern at the root of its strength.
        even: with the stronger half of the patterns damped to about one strength. A regulon's own
            pattern is often a weak one, beneath growth and stress.
        traits: the mean level and the log spread, standardised.
    """

    genes: Int[np.ndarray, " gene"]
    measured: Vectors
    softened: Vectors
    even: Vectors
    traits: Float[np.ndarray, "gene trait"]

    @classmethod
    def of(cls, data: Expression) -> "Profiles":
        samples = np.arange(len(data.samples))
        varies = np.fmax.reduce(data.levels) > np.fmin.reduce(data.levels)
        usable = np.flatnonzero(expressed(data, samples) & varies)
        names = [data.genes[gene] for gene in usable]
        genes = usable[np.lexsort((names, [crc32(name.encode()) for name in names]))]
        if not len(genes):
            return cls(genes, *np.zeros((4, 0, 2), np.float32))
        levels = stabilise(data, samples, genes, np.zeros((0, 0)))[0]
        means = np.nanmean(levels, 0)
        centred = np.nan_to_num(levels - means).T
        axes, strengths, _ = np.linalg.svd(unit(centred), full_matrices=False)
        kept = np.flatnonzero(strengths > 1e-4 * strengths[0])[:MOST_PATTERNS]
        axes, strengths = axes[:, kept], strengths[kept]
        damped = strengths / np.hypot(strengths, np.median(strengths if len(kept) else 1))
        measured, softened, even = (unit(axes * by) for by in (strengths, strengths**0.5, damped))
        spread = centred.std(1)
        traits = np.c_[means, np.log(spread + 0.01 * spread.mean() + 1e-12)]
        traits = standardised(traits, 0).clip(-4, 4).astype(np.float32)
        return cls(genes, measured, softened, even, traits)

    def places(self, columns: Int[np.ndarray, " wanted"]) -> Int[np.ndarray, " wanted"]:
        """Where these columns of the data stand in `genes`, or -1."""
        places = np.full(max(self.genes.max(initial=0), columns.max(initial=0)) + 1, -1)
        places[self.genes] = np.arange(len(self.genes))
        return places[columns]


def unit(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-12)).astype(np.float32)


def standardised(values: np.ndarray, axis: int) -> np.ndarray:
    centred = values - values.mean(axis, keepdims=True)
    return centred / (np.sqrt((centred**2).mean(axis, keepdims=True)) + 1e-6)
