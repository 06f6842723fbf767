"""What genes do apart from the regulator in question."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.regulons.changes import Changes
from grnjax.regulons.mixed_model import mixture_shares
from grnjax.regulons.scores import Scores

SIZES = np.array([0.01, 0.1, 0.4, 1.5, 6, 24])
"""The variance of one gene's own response, over that of all genes."""

Rotated = Float[np.ndarray, "gene axis"]


class Background(NamedTuple):
    """A gene's change is noise, plus a Gaussian response of one of the `SIZES`.

    Attributes:
        rotation: to axes along which both the noise and the responses are independent.
        spreads: the variance of all genes' responses along each axis.
        shares: of the genes that have each size.
    """

    rotation: Float[np.ndarray, "axis time"]
    spreads: Float[np.ndarray, " axis"]
    shares: Float[np.ndarray, " size"]
    change: Rotated
    noise: Float[np.ndarray, " gene"]

    @classmethod
    def of(cls, changes: Changes, scores: Scores) -> "Background":
        whiten, noise = (
            np.linalg.inv(np.linalg.cholesky(changes.comparison.noise_shape)),
            changes.noise,
        )
        weighted = scores.weight[:, None] * scores.change @ whiten.T
        spreads, axes = np.linalg.eigh(weighted.T @ weighted / (scores.weight**2).sum())
        spreads = np.maximum(spreads - np.average(noise, weights=scores.weight**2), 0.05 * spreads)
        rotation = axes.T @ whiten
        even = cls(
            rotation, spreads + 1e-12, np.ones(len(SIZES)), scores.change @ rotation.T, noise
        )

        some = np.flatnonzero(scores.usable)[:: len(noise) // 4000 + 1]
        logs = even.log_densities(even.change[some], noise[some])[0]
        shares = mixture_shares(np.exp(logs - logs.max(1, keepdims=True)).T)
        return even._replace(shares=shares)

    @property
    def typical(self) -> Float[np.ndarray, " axis"]:
        """The variance of a typical gene's response."""
        return np.exp(self.shares @ np.log(SIZES)) * self.spreads

    def log_densities(
        self, change: Rotated, noise: Float[np.ndarray, " gene"]
    ) -> tuple[Float[np.ndarray, "gene size"], Float[np.ndarray, "gene size axis"]]:
        """For each size, with its share; and the change over its variance, which is their slope."""
        variance = noise[:, None, None] + SIZES[:, None] * self.spreads
        pulls = change[:, None] / variance
        logs = -(pulls * change[:, None] + np.log(variance)).sum(2) / 2
        return logs + np.log(self.shares), pulls
