"""Reversible changes of scale, which make noise roughly Gaussian and nuisances additive."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.preprocess.alone import Alone, Samples

OFFSETS = (0.05, 0.3, 1.5, 30.0)
"""Added before the logarithm, as a share of the gene's mean. The last is nearly no transform."""


class Transform(NamedTuple):
    """log(level + offset) for positive data, then mean 0 and variance 1 for each gene."""

    offset: Float[np.ndarray, " gene"] | None
    centre: Float[np.ndarray, " gene"]
    spread: Float[np.ndarray, " gene"]

    @classmethod
    def of(cls, levels: Samples, offset: Float[np.ndarray, " gene"] | None) -> "Transform":
        bent = levels if offset is None else np.log(levels + offset)
        return cls(offset, np.nanmean(bent, 0), np.maximum(np.nanstd(bent, 0), 1e-300))

    def apply(self, levels: Samples) -> Samples:
        bent = levels if self.offset is None else np.log(levels + self.offset)
        return (bent - self.centre) / self.spread

    def undo(self, standard: Samples) -> Samples:
        bent = standard * self.spread + self.centre
        return bent if self.offset is None else np.maximum(np.exp(bent) - self.offset, 0)


class Correction(NamedTuple):
    """measured = clean * scale + shift. Each is broadcast over samples and genes."""

    scale: Samples | float = 1.0
    shift: Samples | float = 0.0

    def apply(self, measured: Samples) -> Samples:
        return (measured - self.shift) / self.scale

    def undo(self, clean: Samples) -> Samples:
        return clean * self.scale + self.shift

    def then(self, effect: Samples, positive: bool) -> "Correction":
        """Also remove an effect on the scale of `logarithm`."""
        if positive:
            return self._replace(scale=self.scale * np.exp(effect))
        return self._replace(shift=self.shift + self.scale * effect)


def logarithm(levels: Samples, positive: bool) -> Samples:
    """The scale on which nuisances add."""
    return np.log(levels + 0.02 * np.nanmean(levels, 0)) if positive else levels


def quantile(levels: Samples, share: float) -> Float[np.ndarray, " gene"]:
    """Ignoring gaps. NumPy's own `nanquantile` loops over the genes."""
    place = share * np.maximum(np.isfinite(levels).sum(0) - 1, 0)
    around = np.stack([np.floor(place), np.ceil(place)]).astype(int)
    return np.take_along_axis(np.sort(levels, 0), around, 0).mean(0)


def log_offsets(
    levels: Samples, free: Bool[np.ndarray, "sample gene"], alone: Alone, counts: bool
) -> Float[np.ndarray, " gene"]:
    """The offset under which each gene is likeliest, leaning to those that suit the other genes."""
    options = np.outer(OFFSETS, np.nanmean(levels, 0)) + counts
    levels, evidence = np.where(free, levels, np.nan), []
    for offset in options:
        transform = Transform.of(levels, offset)
        slopes = -np.log((levels + offset) * transform.spread)
        jacobian = np.nansum(slopes, 0) - alone.grid.offsets.shape[1] * np.nanmean(slopes, 0)
        evidence.append(alone.fit(transform.apply(levels)).evidence + jacobian)
    likelihood = np.exp(np.array(evidence) - np.max(evidence, 0))
    posterior = likelihood / likelihood.sum(0)
    for _ in range(19):
        weighted = (0.1 + posterior.sum(1, keepdims=True)) * likelihood
        posterior = weighted / weighted.sum(0)
    return np.exp((posterior * np.log(options)).sum(0))
