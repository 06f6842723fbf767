"""The regression that each gene poses once its slopes are known."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.methods.s_system.system import System, noise_levels
from grnjax.preprocess.slopes import Estimator, pooled_slopes

_ROW_BUCKET = 32


class SlopeRows(NamedTuple):
    """A row per time, padded with rows of no weight so that similar data share compiled code.

    Attributes:
        design: a one, then the log of each level.
        weights: the factor on each residual; zero where the gene has no usable slope.
    """

    design: Float[Any, "row 1+regulator"]
    slopes: Float[Any, "gene row"]
    weights: Float[Any, "gene row"]

    @classmethod
    def of(cls, system: System, estimator: Estimator, *, weighted: bool) -> "SlopeRows":
        """With `weighted`, a slope counts for less where the curve bends too fast to follow."""
        data = system.data
        pooled = pooled_slopes(data, estimator, fewest=2)
        weights = np.isfinite(pooled.slopes).astype(float)
        if data.perturbation is not None:
            # A gene's own equation does not hold while its transcription is tampered with.
            for number in np.unique(pooled.series):
                tampered = (data.perturbation[data.series[number].samples] != 1).any(0)
                weights[pooled.series == number] *= ~tampered
        slopes = np.nan_to_num(pooled.slopes)
        if weighted and data.slopes is None:
            weights *= _trust(slopes, pooled.series, noise_levels(data))
        logs = np.log(np.maximum(pooled.levels, system.floor))
        design = np.column_stack([np.ones(len(logs)), logs])
        padding = ((0, -len(design) % _ROW_BUCKET), (0, 0))
        return cls(np.pad(design, padding), np.pad(slopes, padding).T, np.pad(weights, padding).T)

    @property
    def counts(self) -> Float[np.ndarray, " gene"]:
        return (self.weights > 0).sum(1)

    @property
    def typical_slope(self) -> Float[np.ndarray, " gene"]:
        """The root mean square of the weighted slopes, kept above zero."""
        power = ((self.weights * self.slopes) ** 2).sum(1) / np.maximum(self.counts, 1)
        return np.maximum(np.sqrt(power), 1e-6)


def _trust(
    slopes: Float[np.ndarray, "row gene"], series: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """Weights from the slopes' second differences, which a spline's own error grows with.

    That error is a small part of them, so noise drowns it, and the weights are then even.
    """
    bend = np.zeros_like(slopes)
    for rows in (np.flatnonzero(series == number) for number in np.unique(series)):
        if len(rows) > 2:
            bend[rows] = np.pad(np.abs(np.diff(slopes[rows], 2, 0)), ((1, 1), (0, 0)), "edge")
            bend[rows[[0, -1]]] *= 4  # A slope at the end has neighbours on one side only.
    middle, high = np.quantile(bend, [0.5, 0.75], axis=0) + 1e-12
    # A smooth curve's estimate of noise is far below its bend, and must not count.
    usual = high + 100 * noise * np.minimum(noise / middle, 1) ** 2
    return 1 / np.hypot(1, bend / usual)
