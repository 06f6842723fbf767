"""Medians of arrays with gaps."""

import numpy as np


def median(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """NaN where nothing was measured. NumPy's `nanmedian` warns of that, and loops in Python."""
    if not values.shape[axis]:
        return np.full(values.sum(axis).shape, np.nan)
    count = (~np.isnan(values)).sum(axis, keepdims=True)
    middle = np.concatenate([np.maximum(count - 1, 0) // 2, count // 2], axis)
    return np.take_along_axis(np.sort(values, axis), middle, axis).mean(axis)
