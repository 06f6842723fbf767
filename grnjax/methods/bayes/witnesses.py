"""What shows the unmeasured causes, besides the regulators: other genes, and patterns of all."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.methods.bayes.priors import Priors
from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels
from grnjax.preprocess.points import Points

FOLDS = 3


class Damping(NamedTuple):
    """Whitens the patterns that many genes' departures between replicates share.

    Donors and handling move whole samples, and any gene would mark that. So no pattern may stay
    stronger than independent genes would make it (the Marchenko-Pastur edge).
    """

    axes: Float[np.ndarray, "replicate pattern"]
    excess: Float[np.ndarray, " pattern"]

    @classmethod
    def of(cls, points: Points, levels: Levels) -> "Damping":
        deviations = points.deviations(levels.standard)[points.replicated]
        lengths = np.linalg.norm(deviations, axis=0)
        axes, sizes, _ = np.linalg.svd(deviations / np.maximum(lengths, 1e-9), full_matrices=False)
        edge = 1 + np.sqrt((lengths > 1e-9).sum() / max((points.replicates - 1).sum(), 1))
        return cls(axes[:, sizes > edge], 1 - edge / sizes[sizes > edge])

    def __call__(
        self, deviations: Float[np.ndarray, "replicate gene"]
    ) -> Float[np.ndarray, "replicate gene"]:
        return deviations - (self.axes * self.excess) @ (self.axes.T @ deviations)


class Witnesses(NamedTuple):
    """A gene must not help to estimate its own cause, so each pattern leaves out a fold of genes.

    Attributes:
        serves: whether a pattern was estimated without a gene, and so may explain it.
    """

    genes: Int[np.ndarray, " witness"]
    patterns: Float[np.ndarray, "point pattern"]
    serves: Bool[np.ndarray, "pattern gene"]
    damping: Damping

    @classmethod
    def of(cls, problem: Problem, points: Points, levels: Levels, priors: Priors) -> "Witnesses":
        course = levels.course - levels.course.mean(0)
        # By name, which the order of the file does not change.
        fold = np.argsort(np.argsort(problem.data.genes)) % FOLDS
        clear = course / np.maximum(levels.noise, 0.1)
        axes = [_axes(clear[:, fold != left], priors.patterns)[0] for left in range(FOLDS)]
        serves = np.repeat(np.arange(FOLDS), [part.shape[1] for part in axes])[:, None] == fold
        unlisted = levels.varying & ~np.isin(np.arange(len(fold)), problem.regulators)
        genes = _most_telling(course, unlisted, priors.witnesses)
        return cls(genes, np.hstack(axes), serves, Damping.of(points, levels))


def _axes(course: Float[np.ndarray, "point gene"], most: int) -> tuple[np.ndarray, np.ndarray]:
    """The leading principal components, each skewed upwards, and the genes in terms of them."""
    axes, sizes, loadings = np.linalg.svd(course, full_matrices=False)
    count = min(most, int((sizes > 1e-6).sum()))
    signs = np.where((axes[:, :count] ** 3).sum(0) < 0, -1, 1)
    return axes[:, :count] * signs, sizes[:count, None] * loadings[:count]


def _most_telling(
    course: Float[np.ndarray, "point gene"], free: Bool[np.ndarray, " gene"], most: int
) -> Int[np.ndarray, " witness"]:
    """In turn, the free gene that explains most of what the earlier ones leave of all genes."""
    left, chosen = _axes(course, 10 * most)[1], []
    noise = 0.1 * (course**2).sum(0) + 1e-9
    for _ in range(min(most, free.sum())):
        sizes = (left**2).sum(0) + noise
        explained = np.where(free, (left @ left.T @ left * left).sum(0) / sizes, -1)
        explained[chosen] = -1
        chosen.append(gene := explained.argmax())
        left = left - np.outer(left[:, gene], left[:, gene] @ left / sizes[gene])
    return np.array(chosen, int)
