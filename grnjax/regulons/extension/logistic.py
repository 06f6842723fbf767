"""Logistic regression with a ridge, on weighted rows."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy.special import expit, logit

RIDGE = 3.0


class Logistic(NamedTuple):
    """`gain` is the log likelihood above the offsets', less what fitting noise would give."""

    weights: Float[np.ndarray, " feature"]
    intercept: float
    gain: float

    @classmethod
    def fit(
        cls,
        features: Float[np.ndarray, "feature row"],
        labels: Bool[np.ndarray, " row"],
        counts: Float[np.ndarray, " row"],
        offsets: Float[np.ndarray, " row"],
    ) -> "Logistic":
        """The most probable weights, by Newton's method.

        Each row stands for `counts` rows. The log odds are `offsets` plus the model's, so with
        little to learn from they stay near the offsets.
        """
        centre = features @ counts / counts.sum()
        design = np.vstack([features - centre[:, None], np.ones(len(labels))])
        ridge = np.r_[np.full(len(centre), RIDGE), 0.1]

        def cost(weights: np.ndarray) -> float:
            odds = offsets + weights @ design
            return counts @ (np.logaddexp(0, odds) - labels * odds) + ridge @ weights**2 / 2

        weights = np.zeros(len(design))
        now = start = cost(weights)
        curvature = np.diag(ridge)
        for _ in range(100):
            fitted = expit(offsets + weights @ design)
            curvature = (design * (counts * fitted * (1 - fitted))) @ design.T + np.diag(ridge)
            slope = design @ (counts * (labels - fitted)) - ridge * weights
            step = np.linalg.solve(curvature, slope)
            if step @ slope < 1e-6:
                break
            while (then := cost(weights + step)) > now:
                step /= 2
            weights, now = weights + step, then
        freedom = len(ridge) - ridge @ np.diag(np.linalg.inv(curvature))
        gain = start - now + ridge @ weights**2 / 2 - freedom
        intercept = weights[-1] - weights[:-1] @ centre
        return cls(weights[:-1].astype(np.float32), float(intercept), float(gain))

    def __call__(self, features: Float[np.ndarray, "feature *row"]) -> Float[np.ndarray, "*row"]:
        return np.tensordot(self.weights, features, 1) + np.float32(self.intercept)


def log_odds(probability: np.ndarray) -> np.ndarray:
    """Finite, even in single precision."""
    return logit(np.clip(probability, 1e-7, 1 - 1e-6))
