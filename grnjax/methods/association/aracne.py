"""The baseline of mutual information, pruned by the data-processing inequality."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, Float

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.association.samples import AbstractAssociation, Square, standardised
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import Cost
from grnjax.solvers.hardware import Hardware


class ARACNE(AbstractAssociation):
    """Mutual information of ranks, without the weakest pair of each triangle.

    After Margolin et al. (2006). The edges are undirected, and pruned pairs are ranked last.

    It takes all samples as independent. Its edges gain `information`, in nats.

    Attributes:
        tolerance: a pair is pruned if its information is below 1 - tolerance times that of both
            other pairs of a triangle. 1 prunes nothing.
        threshold: the least mutual information, in nats, of a called pair.
    """

    tolerance: float = 0.15
    threshold: float = 0.0

    def __check_init__(self) -> None:
        require(0 <= self.tolerance <= 1, f"tolerance must be from 0 to 1, not {self.tolerance}.")
        require(self.threshold >= 0, f"threshold must be 0 or more, not {self.threshold}.")

    def cost(self, problem: Problem) -> Cost:
        genes = len(problem.involved)
        samples = len(problem.data.samples)
        seconds = genes**2 * (1e-10 * samples**2 + 1e-8 * samples + 1e-9 * genes)
        return Cost(seconds, 80 * genes**2, gpu_seconds=seconds / 30)

    def solve(self, problem: Problem) -> Network:
        samples = self.samples(problem)
        counts = np.sum(~np.isnan(samples.levels), 0)
        ranks = pd.DataFrame(samples.levels).rank().to_numpy() / (counts + 1)
        width = np.maximum(counts, 1) ** (-1 / 6) / 12**0.5
        information = np.maximum(_mutual_information(ranks / width), 0)
        information = (information + information.T) / 2 * (1 - np.eye(len(information)))
        indirect = np.asarray(_best_detours(information, problem.hardware))
        kept = information >= (1 - self.tolerance) * indirect
        scores = np.where(kept, information, information - information.max())
        z = standardised(ranks)
        called = kept & (information > max(self.threshold, 1e-12))
        return self.undirected(problem, samples, scores, called, z.T @ z, information=information)


@jax.jit
def _mutual_information(positions: Float[Array, "sample gene"]) -> Float[Array, "gene gene"]:
    """The mean of ln p(x, y) / p(x) p(y) over the samples, under Gaussian kernels of width 1.

    Each pair uses the samples in which both genes were measured.
    """
    present = ~jnp.isnan(positions)
    seen = present.astype(positions.dtype)
    counts = seen.T @ seen

    def add(total: Array, sample: Array) -> tuple[Array, None]:
        kernels = jnp.nan_to_num(jnp.exp(-((positions - sample) ** 2) / 2))
        joint, single = kernels.T @ kernels, kernels.T @ seen
        both = ~jnp.isnan(sample[:, None] + sample)
        return total + jnp.log(jnp.where(both, counts * joint / (single * single.T), 1)), None

    return jax.lax.scan(add, jnp.zeros_like(counts), positions)[0] / jnp.maximum(counts, 1)


@partial(jax.jit, static_argnames="hardware")
def _best_detours(information: Square, hardware: Hardware) -> Float[Array, "gene gene"]:
    """For each pair, the weaker link of its best path through a third gene."""

    def from_gene(row: Float[Array, " gene"]) -> Float[Array, " gene"]:
        return jnp.minimum(row[:, None], information).max(0)

    return hardware.map(from_gene, information, 8 * information.size)
