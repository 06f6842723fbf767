from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grnjax as gj
from grnjax.methods.s_system.spem.pruning import cleaned_up
from grnjax.methods.s_system.spem.transient import transient_points
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware
from grnjax.synthetic.s_systems import s_system_benchmark

# All but the wide runs have four genes and 97 to 128 rows, so that they share compiled code.
EXACT = s_system_benchmark("four", exact_slopes=True)
NOISY = s_system_benchmark("four", series=4, times=np.linspace(0, 1.5, 31), noise=0.01)
BOTH = pytest.mark.parametrize("method", [gj.SPEM(), gj.SPEM.published()], ids=["own", "paper"])


def infer(data, method=None, **fields):
    return run(method or gj.SPEM(), replace(gj.Problem.of(data), **fields), progress="off")


def parameters(model):
    return np.vstack([model.alpha, model.beta, model.g, model.h])


def assert_recovered(model, true):
    np.testing.assert_array_equal(parameters(model) != 0, parameters(true) != 0)
    np.testing.assert_allclose(parameters(model), parameters(true), atol=0.02)


@pytest.fixture(scope="module")
def noisy():
    return infer(NOISY.data)


@BOTH
def test_exact_slopes_give_the_true_equations(method):
    net = infer(EXACT.data, method)
    assert_recovered(net.model, EXACT.model)
    assert gj.score(net, EXACT.truth).signed_aupr == 1
    assert not net.warnings


def test_the_wide_form_recovers_the_oscillator_with_its_constant_terms():
    six = s_system_benchmark("six", exact_slopes=True)
    net = infer(six.data, gj.SPEM.published(), hardware=Hardware(wide=True))
    assert_recovered(net.model, six.model)


def test_the_defaults_need_no_exact_slopes():
    assert_recovered(infer(replace(EXACT.data, slopes=None)).model, EXACT.model)


def test_under_noise_the_defaults_beat_the_published_settings(noisy):
    published = gj.score(infer(NOISY.data, gj.SPEM.published()), NOISY.truth)
    assert gj.score(noisy, NOISY.truth).aupr > max(0.8, published.aupr)


@settings(max_examples=5)
@given(st.lists(st.integers(-12, 12), min_size=5, max_size=5), st.permutations(range(4)))
def test_units_and_gene_order_change_nothing(noisy, decades, order):
    time, *scale = 10.0 ** np.array(decades)
    data = NOISY.data
    series = tuple(replace(s, times=s.times * time) for s in data.series)
    data = replace(data, levels=data.levels * scale, series=series)
    net = infer(data.select(data.genes[gene] for gene in order))
    np.testing.assert_allclose(net.model.g, noisy.model.g[np.ix_(order, order)], atol=0.02)
    levels = NOISY.data.levels[5]
    with np.errstate(all="ignore"):
        flows = [
            model.alpha
            * np.prod(model.units.to_model(x)[:, None] ** model.g, 0)
            * model.units.scale
            for model, x in ((net.model, (levels * scale)[order]), (noisy.model, levels))
        ]
    np.testing.assert_allclose(flows[0] * time, (flows[1] * scale)[order], rtol=0.05)


@BOTH
def test_forbidden_pairs_and_other_regulators_stay_out_of_the_model(method):
    prior = gj.KnownEdges(pd.DataFrame({"regulator": ["X1"], "target": "X2", "forbidden": True}))
    model = infer(EXACT.data, method, prior=prior, regulators=np.arange(3)).model
    orders = np.abs(model.g) + np.abs(model.h)
    assert orders[0, 1] == 0 and not orders[3, :3].any() and orders[0, 3] > 0


@BOTH
def test_gaps_and_a_knocked_down_series_do_not_bias_a_gene(method):
    data = s_system_benchmark("four", series=2, times=np.linspace(0, 3, 60), exact_slopes=True).data
    slopes, perturbation = data.slopes.copy(), np.ones_like(data.levels)
    slopes[::7, 0], slopes[60:, 1], perturbation[60:, 1] = np.nan, -1, 0.5
    net = infer(replace(data, slopes=slopes, perturbation=perturbation), method)
    assert_recovered(net.model, EXACT.model)


def test_zeros_and_a_constant_gene_give_a_model_that_runs_from_zero():
    levels = NOISY.data.levels.copy()
    levels[0], levels[:, 3] = 0, 2.0
    net = infer(replace(NOISY.data, levels=levels))
    assert "X4" not in {*net.called["regulator"], *net.called["target"]}
    course = gj.simulate(net.model, levels[0], np.linspace(0, 1.5, 4)).to_numpy()
    np.testing.assert_allclose(course[-1], levels[30], rtol=0.3)


def test_the_transient_ends_where_a_decay_comes_within_two_percent():
    times = np.arange(100) / 10
    levels = np.column_stack([1 + np.exp(-times), np.ones(100), np.maximum(3 - times, 0)])
    assert transient_points(levels, np.zeros(3)).tolist() == [np.ceil(10 * np.log(50)), 0, 30]


def test_sparse_sampling_of_the_transient_is_reported():
    net = infer(s_system_benchmark("four", times=np.arange(100.0)).data)
    assert net.tables["transient"].loc[0, "transient_points"] < 8
    assert "in the transient" in net.warnings[0] and "too far apart" in net.warnings[1]


def test_the_clean_up_keeps_a_regulator_in_one_term():
    terms = np.array([[[1.0, 0.6, 0.2, 3.5], [2.0, -2.0, 0.4, 0.3]]])
    assert cleaned_up(terms, 3).tolist() == [[[1, 0.6, 0, 0], [2, 0, 0.4, 0.3]]]


@pytest.mark.parametrize("method", [gj.SPEM(), gj.STree()], ids=["spem", "stree"])
def test_unsuitable_data_are_refused_with_what_to_use(method):
    with pytest.raises(gj.InputError, match=r"negative.*X1.*gj\.Bayes"):
        infer(replace(EXACT.data, levels=EXACT.data.levels - 0.2), method)
    with pytest.raises(gj.InputError, match=r"60 genes.*gj\.Bayes"):
        infer(gj.Expression.from_series([(np.arange(5), np.ones((5, 60)))]), method)


@pytest.mark.parametrize("setting", [{"starts": 0}, {"pruning": "lasso"}, {"tolerance": -1.0}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(gj.InputError, match=next(iter(setting))):
        gj.SPEM(**setting)
