import numpy as np
import pytest

import grnjax as gj


@pytest.fixture(scope="module")
def chain():
    """G1 activates G2, which represses G3. The other three are on their own."""
    random, levels = np.random.default_rng(0), np.zeros((120, 6))
    step = 0.8 * np.eye(6)
    step[0, 1], step[1, 2] = 0.8, -0.8
    for time in range(1, 120):
        levels[time] = levels[time - 1] @ step + random.normal(size=6)
    return gj.Expression.from_series([(np.arange(120), levels)])
