"""ARACNE and GeneNet against their formulas."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import norm, rankdata

import grnjax as gj


def test_aracne_matches_kernel_densities_and_prunes_the_indirect_pair(chain):
    ranks = rankdata(chain.levels, axis=0) / 121
    kernels = norm.pdf(ranks[:, None], ranks, 120 ** (-1 / 6) / 12**0.5)
    network = gj.infer(chain, gj.ARACNE(tolerance=0))
    information = network.matrix("information")
    for i, j in combinations(range(6), 2):
        a, b = kernels[..., i], kernels[..., j]
        expected = np.log((a * b).mean(1) / a.mean(1) / b.mean(1)).mean()
        assert information[i, j] == information[j, i] == pytest.approx(expected)
        pruned = any(information[i, j] < min(information[g, [i, j]]) for g in range(6))
        assert network.matrix("called")[i, j] != pruned
    assert network.matrix("called")[[0, 1, 0], [1, 2, 2]].tolist() == [True, True, False]
    assert network.edges["called"].is_monotonic_decreasing and not network.directed


def test_genenet_matches_the_shrinkage_formulas(chain):
    z = (chain.levels - chain.levels.mean(0)) / chain.levels.std(0, ddof=1)
    products, off = z[:, :, None] * z[:, None], ~np.eye(6, dtype=bool)
    variances = 120 / 119**3 * ((products - products.mean(0)) ** 2).sum(0)
    correlation = np.corrcoef(z.T)
    share = variances[off].sum() / (correlation[off] ** 2).sum()
    precision = np.linalg.inv((1 - share) * correlation + share * np.eye(6))
    partial = -precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))
    network = gj.infer(chain, gj.GeneNet())
    np.testing.assert_allclose((network.scores * network.matrix("sign"))[off], partial[off])
    assert network.matrix("called")[1, 2] and len(network.called) <= 10
