"""The baseline without a search: the least-squares linear model of least length."""

from typing import Self

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.methods.base import AbstractDirectMethod
from grnjax.methods.linear.svd_family import PUBLISHED, AbstractFamilySettings, Decomposition
from grnjax.methods.linear.svd_network import linear_cost, linear_network
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import Cost


class MinNorm(AbstractDirectMethod, AbstractFamilySettings):
    """Slopes times the pseudo-inverse of the levels: the "DEM" of Zheng et al. (2012).

    Its edges gain `weight`, and its `model` is a `Linear`.

    Attributes:
        normalise: give each gene variance 1, and fit its decay apart from the edges.
        basal: fit a constant rate for each gene.
        rank: the most singular values to keep.
        tolerance: singular values below this share of the largest count as 0.
        threshold: call the edges whose weight is at least this large. With neither it nor `top`, an
            information criterion decides on a refit.
        top: call this many edges instead.
    """

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """The paper's normalise=False, basal=False and threshold=0.5, with any `changes`."""
        return cls._of(PUBLISHED | changes)

    def cost(self, problem: Problem) -> Cost:
        return linear_cost(problem)

    def solve(self, problem: Problem) -> Network:
        decomposition = Decomposition.of(self, problem, families=1)
        return linear_network(
            problem, decomposition, lambda _, __, found: found.families.start, weigh_evidence=False
        )
