import numpy as np
import pytest
from scipy.special import expit

import grnjax as gj
from tests.fitting.circuit import BIAS, DECAY, RATE, WEIGHT, integrated, measured


@pytest.fixture(scope="session")
def clean():
    field = lambda t, x: RATE * expit(x @ WEIGHT + BIAS) - DECAY * x  # noqa: E731
    starts = np.random.default_rng(0).uniform(0, 2, (5, 3))
    return integrated(field, starts, np.array([0, 0.1, 0.25, 0.5, 0.8, 1.1, 1.5, 2, 2.5, 3.5]))


@pytest.fixture(scope="session")
def network(clean):
    problem = gj.Problem.of(measured(clean))
    return problem.network(np.abs(WEIGHT), called=WEIGHT != 0, signs=WEIGHT)
