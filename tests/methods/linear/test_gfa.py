from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

import grnjax as gj
from grnjax.methods.linear import gfa
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware
from grnjax.synthetic import scale_free


def infer(data, method, **fields):
    return run(method, gj.Problem.of(data, **fields), progress="off")


def least_norm(levels, slopes):
    """The total L1 norm of the sparsest exact fits, by HiGHS."""
    costs, matrix = np.ones(2 * levels.shape[1]), np.hstack([levels, -levels])
    return sum(linprog(costs, A_eq=matrix, b_eq=column).fun for column in slopes.T)


@pytest.fixture(scope="module")
def benchmarks():
    return [scale_free(seed=seed) for seed in range(10)]


@pytest.fixture(scope="module")
def optima(benchmarks):
    return [least_norm(b.data.levels, b.data.slopes) for b in benchmarks]


@pytest.mark.parametrize(
    ("search", "gap"), [("gfa", 0.02), ("ga", 0.02), ("sa", 0.02), ("exact", 1e-7)]
)
def test_each_search_stays_in_the_family_and_nears_its_optimum(benchmarks, optima, search, gap):
    scores, plain = [], []
    for benchmark, optimum in zip(benchmarks, optima, strict=True):
        data = benchmark.data
        network = infer(data, gj.GFA.published(search=search))
        np.testing.assert_allclose(data.levels @ network.model.weight, data.slopes, atol=1e-8)
        assert abs(network.model.weight).sum() == pytest.approx(optimum, rel=gap)
        scores.append(gj.score(network, benchmark.truth))
        plain.append(gj.score(infer(data, gj.MinNorm.published()), benchmark.truth).precision)
    assert np.mean([score.recall for score in scores]) >= 0.9
    assert np.mean([score.precision for score in scores]) >= max(0.9, np.mean(plain) + 0.25)


@pytest.mark.parametrize("wide", [False, True])
def test_descent_nears_the_optimum_in_many_dimensions(wide):
    data = scale_free(60, series=15).data
    method = gj.GFA(normalise=False, basal=False, families=1, threshold=0.5)
    weight = infer(data, method, hardware=Hardware(wide=wide)).model.weight
    assert abs(weight).sum() == pytest.approx(least_norm(data.levels, data.slopes), rel=0.02)


def test_a_search_cut_into_steps_still_converges(benchmarks, optima, monkeypatch):
    monkeypatch.setattr(gfa, "_STEP_ENTRIES", 1)
    network = infer(benchmarks[0].data, gj.GFA.published(generations=575))
    assert abs(network.model.weight).sum() == pytest.approx(optima[0], rel=0.02)


def test_min_norm_is_the_pseudo_inverse_solution(benchmarks):
    data = benchmarks[0].data
    network = infer(data, gj.MinNorm.published(top=7))
    expected = np.linalg.pinv(data.levels) @ data.slopes
    np.testing.assert_allclose(network.model.weight, expected, atol=1e-10)
    assert network.edges["called"].tolist() == [True] * 7 + [False] * 373


def test_full_rank_gives_the_true_model_and_says_that_nothing_was_searched():
    truth = scale_free(series=30)
    data = replace(truth.data, slopes=truth.data.slopes + np.arange(20))
    network = infer(data, gj.GFA.published(basal=True))
    np.testing.assert_allclose(network.model.weight, truth.model.weight, atol=1e-9)
    np.testing.assert_allclose(network.model.bias, np.arange(20), atol=1e-9)
    assert "nothing to search" in network.warnings[0]


def test_defaults_recover_a_noisy_model_from_more_samples_than_genes(x64):
    truth = scale_free(series=30, points=4, noise=0.1)
    network = infer(truth.data, gj.GFA())
    score, model, x = gj.score(network, truth.truth), network.model, truth.data.levels[0]
    assert min(score.signed_aupr, score.signed_precision, score.signed_recall) > 0.9
    slopes = np.asarray(model(0, model.units.to_model(x))) * model.units.scale / model.units.time
    np.testing.assert_allclose(slopes, truth.model(0, x), atol=0.08)


def test_a_search_that_cannot_finish_is_refused():
    data = gj.Expression.from_series([(np.arange(5), np.zeros((5, 9000)))])
    with pytest.raises(gj.InputError, match=r"9,000 regulators.*hours"):
        infer(data, gj.GFA())


@pytest.mark.parametrize("settings", [{"groups": 3}, {"search": "x"}, {"pace": 0}, {"rank": 0}])
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(gj.InputError, match=next(iter(settings))):
        gj.GFA(**settings)
