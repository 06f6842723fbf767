"""Whether the prior network says anything of these data.

The chains that use it learn its weight, but where the data say little, that weight stays near its
own prior. The chains that ignore it give a fair test.
"""

import numpy as np
from jaxtyping import Bool, Float
from scipy.special import expit, logsumexp

PRIOR_ODDS = 10.0
"""That a network which the user brings is better than a random one."""
WEIGHTS = np.array([3.0, 20.0])
"""The factors by which such a network may raise the odds of its edges."""


def credence(
    blind: Float[np.ndarray, "regulator target"], listed: Bool[np.ndarray, "regulator target"]
) -> float:
    """The probability that it does, from the edges' probabilities without it.

    A listed edge is compared with its regulator's others, so knowing the hubs earns nothing. On
    a random network the Bayes factor has a mean of 1.
    """
    usual, more = blind.mean(1)[np.nonzero(listed)[0]], WEIGHTS[:, None] - 1
    factors = (np.log1p(more * blind[listed]) - np.log1p(more * usual)).sum(1)
    return float(expit(np.log(PRIOR_ODDS / len(WEIGHTS)) + logsumexp(factors)))
