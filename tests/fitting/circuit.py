"""Three genes that scipy integrates. Tests that share their shapes share their compiled code."""

from dataclasses import replace

import numpy as np
from scipy.integrate import solve_ivp

import grnjax as gj

WEIGHT = np.array([[0, 3.0, 0], [0, 0, -2.5], [2.0, -1.5, 0]])
BIAS, RATE, DECAY = np.array([-1, -1, 2.0]), np.array([2, 1.5, 2.5]), np.array([1, 0.7, 1.3])
GENES = ("G1", "G2", "G3")
EDGES = gj.KnownEdges.from_matrix(WEIGHT, GENES)


def integrated(field, starts, times):
    solve = lambda x: solve_ivp(field, times[[0, -1]], x, t_eval=times, rtol=1e-10, atol=1e-12)  # noqa: E731
    return gj.Expression.from_series((times, solve(start).y.T) for start in starts)


def measured(data, noise=0.03):
    rng = np.random.default_rng(1)
    return replace(data, levels=data.levels + noise * rng.normal(size=data.levels.shape))
