"""Single values that lie far outside their gene's range."""

import numpy as np
from jaxtyping import Bool

from grnjax.preprocess.alone import Samples
from grnjax.preprocess.points import Points


def find_outliers(levels: Samples, points: Points) -> Bool[np.ndarray, "sample gene"]:
    """A gene's highest or lowest value in its series, if it is further out than the rest span."""
    timed = points.spread(points.timed[:, None])[:, 0] > 0
    outlier = np.zeros(levels.shape, bool)
    if timed.sum() < 20:
        return outlier
    for values in (levels[timed], -levels[timed]):
        ordered = np.sort(np.nan_to_num(values, nan=-np.inf), 0)
        span = ordered[-2] - np.fmin.reduce(values)
        outlier[timed] |= (values > ordered[-2] + 2 * span) & (span > 0)
    return outlier
