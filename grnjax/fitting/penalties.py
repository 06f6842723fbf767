"""What an error costs, by the choice of loss."""

from typing import Any, Literal

import numpy as np
from jaxtyping import Float

LossName = Literal["robust", "squared", "absolute", "relative"]
Squares = Float[Any, "row gene"]
"""Squared errors, in variances of the noise."""

# Beyond three standard deviations, an error pulls no harder under the robust loss (Huber's).
_OUTLYING = 9
# The absolute loss is rounded off below a tenth of a standard deviation.
_ROUNDED = 0.01


def penalty(loss: LossName, squares: Squares) -> Squares:
    xp = squares.__array_namespace__()
    if loss == "squared":
        return squares
    if loss == "absolute":
        return 2 * xp.sqrt(squares + _ROUNDED)
    far = 2 * xp.sqrt(_OUTLYING * xp.maximum(squares, _OUTLYING)) - _OUTLYING
    return xp.where(squares < _OUTLYING, squares, far)


def influence(loss: LossName, squares: Squares) -> Squares:
    """The slope of `penalty`: the weight under which a squared error pulls as the loss does."""
    if loss == "squared":
        return np.ones_like(squares)
    if loss == "absolute":
        return 1 / np.sqrt(squares + _ROUNDED)
    return 1 / np.sqrt(np.maximum(squares / _OUTLYING, 1))
