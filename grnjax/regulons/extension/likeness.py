"""How much a gene resembles each of several sets of example genes."""

from collections.abc import Iterator

import numpy as np
from jaxtyping import Float, Int
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.special import logit

from grnjax.regulons.extension.profiles import Profiles, Vectors, standardised

SHARPNESSES = (1.5, 4)
"""The log of a neighbour's weight, per standard deviation of its likeness."""
KERNEL_SHARPNESS = 3
MOST_LANDMARKS = 1000

Pairs = Float[np.ndarray, "set target"]


class Likeness:
    """All that it knows of the sets comes from `members`, which has a column for each example.

    Attributes:
        share: of the examples that each set holds.
    """

    def __init__(
        self, profiles: Profiles, examples: Int[np.ndarray, " example"], members: sparse.csr_array
    ) -> None:
        self.profiles, self.examples, self.members = profiles, examples, members
        self.size = members.sum(1).astype(np.float32)[:, None]
        self.share = (self.size + 0.5) / np.float32(len(examples) + 1)
        self.centroids = [Centroids(view[examples], members) for view in self.views]
        self.landmarks = profiles.softened[examples[:: -(-len(examples) // MOST_LANDMARKS)]]
        self.coefficients = self._kernel_ridge()

    @property
    def views(self) -> tuple[Vectors, Vectors]:
        return self.profiles.measured, self.profiles.even

    def features(self, targets: Int[np.ndarray, " target"]) -> Iterator[Pairs]:
        """The targets must not be among the examples."""
        for view, centroids in zip(self.views, self.centroids, strict=True):
            yield from self._among_neighbours(view[self.examples] @ view[targets].T)
            yield from centroids.features(view[targets])
        excess = self.coefficients @ self._kernel(targets)
        yield np.arcsinh(excess / (self.share + 0.02))
        yield 5 * excess
        for trait in self.profiles.traits.T:
            usual = trait[self.examples].mean()
            shift = (self.members @ (trait[self.examples] - usual))[:, None] / (self.size + 5)
            yield shift * (trait[targets] - usual - shift / 2)

    def _among_neighbours(
        self, correlation: Float[np.ndarray, "example target"]
    ) -> Iterator[Pairs]:
        alike = standardised(np.arctanh(correlation.clip(-0.999, 0.999)), 0)
        yield self.members @ alike / (3 * np.sqrt(self.size + 1))
        alike -= alike.max(0)
        for sharpness in SHARPNESSES:
            weights = np.exp(np.maximum(sharpness * alike, -30))
            near = 0.9 * (self.members @ weights) / weights.sum(0) + 0.1 * self.share
            yield logit(near.clip(max=0.9999)) - logit(self.share)

    def _kernel(self, genes: Int[np.ndarray, " gene"]) -> Float[np.ndarray, "landmark gene"]:
        return np.exp(KERNEL_SHARPNESS * (self.landmarks @ self.profiles.softened[genes].T - 1))

    def _kernel_ridge(self) -> Float[np.ndarray, "set landmark"]:
        """Unlike neighbours, a regression does not count a crowd of similar examples many times."""
        across = self._kernel(self.examples).astype(float)
        landmarks = self.landmarks.astype(float)
        among = np.exp(KERNEL_SHARPNESS * (landmarks @ landmarks.T - 1))
        # The jitter allows for genes that are copies of each other.
        normal = across @ across.T + among + 1e-4 * np.eye(len(among))
        moments = self.members @ across.T - self.share * across.sum(1)
        return cho_solve(cho_factor(normal), moments.T).T.astype(np.float32)


class Centroids:
    """Each set as a Gaussian around its mean, which shrinks unless its members agree."""

    def __init__(self, examples: Vectors, members: sparse.csr_array) -> None:
        self.centre = examples.mean(0)
        examples = examples - self.centre
        covariance = examples.T @ examples / len(examples)
        variance = np.trace(covariance) + 1e-6
        sums, size = members @ examples, members.sum(1)[:, None]
        products = (np.square(sums).sum(1) - members @ np.square(examples).sum(1))[:, None]
        self.coherence = products.clip(0) / (size * (size - 1) + 6) / variance
        self.means = sums * (self.coherence + 0.002) / (size * (self.coherence + 0.002) + 1)
        self.precision = variance / ((covariance**2).sum() + 1e-6)

    def features(self, targets: Vectors) -> Iterator[Pairs]:
        halves = np.square(self.means).sum(1)[:, None] / 2
        log_ratio = self.precision * (self.means @ (targets - self.centre).T - halves)
        yield np.arcsinh(log_ratio)
        yield np.broadcast_to(3 * np.sqrt(self.coherence), log_ratio.shape)
