"""How well each gene follows some plausible time courses, and how regulons fluctuate."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.regulons.changes import Changes
from grnjax.regulons.mixed_model import adjusted, estimate
from grnjax.regulons.target_sets import Regulons

MOST_COURSES, SAME_COURSE = 24, 0.97
MEMORIES = (0.5, 0.0, 0.8)
"""The share of a change that a transcript keeps over an eighth of the samplings."""


class Scores(NamedTuple):
    """The genes are those of a `Changes`.

    Attributes:
        usable: the genes that are evidence.
        change: less the median of all genes, which no regulator explains.
        weight: lowers the genes whose noise is large beside a typical change; 0 if not usable.
        together: the variance that a regulon's joint fluctuations add to a target's score, times
            its number of targets. `shared_noise` is that of its mean change.
        replicate_fdr: of the hypothesis that a regulon moves only as it does between replicates.
        freedom: the degrees of freedom with which those fluctuations are known.
    """

    usable: Bool[np.ndarray, " gene"]
    change: Float[np.ndarray, "gene time"]
    weight: Float[np.ndarray, " gene"]
    scores: Float[np.ndarray, "gene course"]
    together: Float[np.ndarray, "regulator course"]
    shared_noise: Float[np.ndarray, " regulator"]
    replicate_fdr: Float[np.ndarray, " regulator"]
    freedom: float

    @classmethod
    def of(cls, changes: Changes, regulons: Regulons) -> "Scores":
        comparison, noise, usable = changes.comparison, changes.noise, changes.usable
        power = (changes.filled[:, usable] ** 2).mean(0)
        typical = np.minimum(power, np.quantile(power, 0.99)).mean() + 1e-12
        weight = usable / np.sqrt(1 + noise / typical)
        change = changes.filled.T - np.median(changes.filled[:, usable], 1)
        weighted = weight[:, None] * change
        filters = _filters(weighted.T @ weighted / usable.sum())

        # A regulon's sum in each sample is tested as a gene is.
        signs, values = regulons.signs, changes.values_filled
        sizes = np.maximum(abs(signs) @ usable, 1)
        values = weight * (values - np.median(values[:, usable], 1)[:, None])
        sums = (signs @ values.T).T / np.sqrt(sizes)
        by_replicates = estimate(sums, comparison, np.log(sizes), filters)
        shape = np.einsum("ct,tu,cu->c", filters, comparison.noise_shape, filters)
        independent = np.outer(abs(signs) @ (weight**2 * noise) / sizes, shape)
        together = np.maximum(by_replicates.error.T**2 - independent, 0)
        shared = (together / shape).mean(1) * sizes / (abs(signs) @ weight + 1e-12) ** 2
        fdr = adjusted(by_replicates.p_value)
        freedom = float(by_replicates.freedom.mean())
        return cls(usable, change, weight, weighted @ filters.T, together, shared, fdr, freedom)


def _filters(covariance: Float[np.ndarray, "time time"]) -> Float[np.ndarray, "course time"]:
    """Matched filters for steps and pulses, seen through fast and slow transcripts.

    They damp the response that most genes share, though only in part, since a driver may cause it.
    """
    places = np.arange(len(covariance))
    covariance = covariance + (np.diag(covariance).mean() + 1e-12) * np.eye(len(places))
    ends = np.unique(np.linspace(0, len(places), 13).round())
    pulses = [(places >= on) & (places < off) for off in ends[::-1] for on in ends[ends < off]]
    lags = (places[:, None] - places) / max(len(places) / 8, 1)
    kernels = [(lags >= 0) * memory ** np.abs(lags) for memory in MEMORIES]
    courses = np.array([kernel @ pulse for pulse in pulses for kernel in kernels])
    filters = np.linalg.solve(covariance, courses.T).T
    filters /= np.sqrt((filters * courses).sum(1, keepdims=True))
    likeness, kept = np.abs(filters @ covariance @ filters.T), [0]
    while len(kept) < MOST_COURSES and (nearest := likeness[kept].max(0)).min() < SAME_COURSE:
        kept.append(int(nearest.argmin()))
    return filters[kept]
