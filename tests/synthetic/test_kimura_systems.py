import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import expit

from grnjax.synthetic import kimura_four_genes, kimura_random


def test_the_four_genes_follow_the_papers_table():
    weights = np.array([[20, -20, 0, 0], [15, -10, 0, 0], [0, -8, 12, 0], [0, 0, 8, -12]])

    def field(_, x):
        return np.array([0.1, 0.2, 0.2, 0.2]) * (expit(weights @ x + [0, -5, 0, 0]) - x)

    data = kimura_four_genes(0).data
    times, levels, slopes = data.trajectories()[1]
    oracle = solve_ivp(field, times[[0, -1]], levels[0], t_eval=times, rtol=1e-11, atol=1e-12)
    np.testing.assert_allclose(levels, oracle.y.T, atol=1e-7)
    np.testing.assert_allclose(slopes, [field(0, x) for x in levels], atol=1e-14)


def test_random_networks_have_the_papers_degrees_weights_and_noise():
    noisy, clean = (kimura_random(30, noise=noise) for noise in (0.1, 0))
    weight = noisy.model.weight
    assert set((weight != 0).sum(0)) <= {1, 2, 3, 4, 5}
    assert np.abs(weight[weight != 0]).min() >= 5 and np.abs(weight).max() <= 10
    assert len(noisy.truth.table) == np.count_nonzero(weight)
    assert abs(np.std(noisy.data.levels / clean.data.levels) - 0.1) < 0.005
