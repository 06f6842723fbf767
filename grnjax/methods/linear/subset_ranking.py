"""Ranking all pairs, given the set of regulators that was chosen for each target."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.methods.linear.subset_loss import Loss


class Ranking(NamedTuple):
    """The evidence for each pair.

    Attributes:
        scores: the gains, lowered for the pairs that were not chosen until they all come last.
        gains: the loss without the edge minus the loss with it.
        signs: that of a chosen regulator's mean effect; for any other, that of its correlation with
            what the chosen ones leave unexplained.
    """

    scores: Float[np.ndarray, "regulator target"]
    gains: Float[np.ndarray, "regulator target"]
    chosen: Bool[np.ndarray, "regulator target"]
    signs: Float[np.ndarray, "regulator target"]


def rank_pairs(
    loss: Loss,
    starts: Sequence[Sequence[int]],
    subsets: Sequence[Sequence[int]],
    with_input: Float[np.ndarray, "regulator target"],
) -> Ranking:
    """A chosen or dropped edge gains what undoing that choice alone would change.

    Any other pair is judged by `with_input`, the least loss of a set that holds it.
    """
    gains, effects = np.zeros(with_input.shape), np.zeros(with_input.shape)
    chosen, regression = np.zeros(gains.shape, bool), loss.regression
    for j, (start, subset) in enumerate(zip(starts, subsets, strict=True)):
        least = loss.of(subset, start, j)
        gains[:, j] = least - with_input[:, j]
        for i in subset:
            gains[i, j] = loss.of([other for other in subset if other != i], start, j) - least
        for i in {*start} - {*subset}:
            gains[i, j] = least - loss.of([*subset, i], start, j)
        chosen[subset, j] = True
        coefficients, residuals = regression.fit(subset, j)
        effects[:, j] = (residuals * regression.weights) @ regression.inputs
        effects[subset, j] = coefficients[1 : len(subset) + 1]
    tried = np.isfinite(gains)
    gains[~tried] = np.nan
    scores = np.where(tried, gains, gains[tried].min(initial=0) - 1)
    if chosen.any() and not chosen.all():
        margin = 1e-6 * np.ptp(scores[chosen | tried]) or 1.0
        scores[~chosen] -= max(scores[~chosen].max() + margin - scores[chosen].min(), 0)
    return Ranking(scores, gains, chosen, np.sign(effects))
