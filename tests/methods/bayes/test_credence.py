"""The test of a prior network against the edges' probabilities without it."""

from itertools import product

import numpy as np
import pytest
from scipy.special import logit

from grnjax.methods.bayes.credence import PRIOR_ODDS, credence

BLIND = np.array([[0.9, 0.02, 0.1, 0.01], [0.6, 0.7, 0.5, 0.8]])


def test_the_bayes_factor_of_a_random_network_averages_one():
    every = (np.eye(4, dtype=bool)[list(targets)] for targets in product(range(4), repeat=2))
    factors = [np.exp(logit(credence(BLIND, listed))) / PRIOR_ODDS for listed in every]
    assert np.mean(factors) == pytest.approx(1)


def test_the_right_edges_are_believed_and_the_right_hubs_are_not():
    rng = np.random.default_rng(0)
    truth = rng.random((10, 100)) < np.geomspace(0.01, 0.5, 10)[:, None]
    blind = np.where(truth, 0.6, 0.02)
    assert credence(blind, truth) > 0.999
    assert np.median([credence(blind, rng.permuted(truth, axis=1)) for _ in range(20)]) < 0.1
