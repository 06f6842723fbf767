from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware
from grnjax.synthetic import damaged, quadratic


def infer(data, method, **fields):
    return run(method, gj.Problem.of(data, **fields), progress="off")


def pairs(table):
    return set(zip(table["regulator"], table["target"], strict=True))


def squared_error(data, parents, target, decay=False):
    """One plain least-squares fit, in the user's units."""
    courses = data.trajectories()
    x = np.vstack([course.levels[:-1] for course in courses])
    y = np.concatenate([np.diff(course.levels[:, target]) for course in courses])
    steps = np.concatenate([np.diff(course.times) for course in courses])
    columns = [np.ones(len(x)), *x.T[list(parents)], *[x[:, target]] * decay]
    columns += [x[:, p] * x[:, q] for p, q in combinations(parents, 2)]
    design = np.column_stack(columns) * steps[:, None]
    return np.sum((y - design @ np.linalg.lstsq(design, y, rcond=1e-9)[0]) ** 2)


@pytest.fixture(scope="module")
def benchmark():
    return quadratic(noise=0.1)


@given(
    seed=st.integers(0, 1000),
    deletions=st.integers(0, 2),
    additions=st.integers(0, 3),
    oddity=st.sampled_from(["none", "constant", "duplicate", "both"]),
)
def test_completion_equals_brute_force_over_all_edits(seed, deletions, additions, oddity):
    random = np.random.default_rng(seed)
    levels = random.normal(size=(2, 13, 5)) * random.uniform(0.3, 3, 5) + random.normal(size=5)
    if oddity in ("constant", "both"):
        levels[..., 1] = 0.7
    if oddity in ("duplicate", "both"):
        levels[..., 3] = levels[..., 0]
    data = gj.Expression.from_series((np.cumsum(random.uniform(0.5, 2, 13)), x) for x in levels)
    everything = [(i, j) for i in range(5) for j in range(5) if i != j]
    edges = {everything[k] for k in random.choice(20, 6, replace=False)}
    errors = {
        (parents, j): squared_error(data, parents, j, decay=True)
        for j in range(5)
        for size in range(5)
        for parents in combinations(np.delete(range(5), j).tolist(), size)
    }

    def total(network):
        return sum(errors[tuple(sorted(i for i, t in network if t == j)), j] for j in range(5))

    least = min(
        total(edges - {*dropped} | {*added})
        for dropped in combinations(edges, deletions)
        for added in combinations({*everything} - edges, additions)
        if np.bincount([j for _, j in added], minlength=1).max() <= 2
    )
    matrix = np.zeros((5, 5))
    matrix[*zip(*edges, strict=True)] = 1
    method = gj.DPLSQ.published(
        deletions=deletions, additions=additions, max_additions=2, decay=True
    )
    network = infer(data, method, prior=gj.KnownEdges.from_matrix(matrix, data.genes))
    found = set(map(tuple, np.argwhere(network.matrix("called")).tolist()))
    assert (len(edges - found), len(found - edges)) == (deletions, additions)
    assert total(found) == pytest.approx(least, rel=1e-9)
    for edit in network.tables["edits"].itertuples():
        undone = found ^ {tuple(data.index([edit.regulator, edit.target]).tolist())}
        assert edit.gain == pytest.approx(total(undone) - least, abs=1e-7)


@pytest.mark.parametrize("wide", [False, True])
def test_shared_bases_give_each_target_its_best_three_regulators(wide):
    data = quadratic(noise=0.7, seed=1).data
    levels = data.levels.copy()
    levels[:, 4], levels[:, 7] = 2.5, levels[:, 2]
    data = replace(data, levels=levels)
    network = infer(data, gj.DPLSQ.published(), hardware=Hardware(wide=wide))
    called, gains = network.matrix("called"), network.matrix("gain")
    for target in range(10):
        triples = combinations(np.delete(range(10), target), 3)
        errors = {triple: squared_error(data, triple, target) for triple in triples}
        least = min(errors.values())
        assert errors[tuple(np.flatnonzero(called[:, target]))] == pytest.approx(least)
        for other in {*np.flatnonzero(~called[:, target])} - {target}:
            best_with = min(error for triple, error in errors.items() if other in triple)
            assert gains[other, target] == pytest.approx(least - best_with, abs=1e-7)


def test_noiseless_data_give_back_the_equations():
    truth = quadratic(noise=0, process_noise=0)
    model = infer(truth.data, gj.DPLSQ.published()).model
    np.testing.assert_array_equal(model.terms, truth.model.terms)
    for name in ("weight", "bias", "strength"):
        np.testing.assert_allclose(getattr(model, name), getattr(truth.model, name), atol=1e-8)


def test_default_model_has_the_true_slopes_in_the_users_units(x64):
    truth = quadratic(noise=0, process_noise=0)
    model, x = infer(truth.data, gj.DPLSQ()).model, truth.data.levels[0]
    slopes = np.asarray(model(0, model.units.to_model(x))) * model.units.scale / model.units.time
    np.testing.assert_allclose(slopes, truth.model(0, x), atol=1e-4)


def test_fewer_additions_than_room_go_where_they_gain_most(benchmark):
    data = benchmark.data
    network = infer(data, gj.DPLSQ.published(additions=1))
    gains = {
        (data.genes[i], data.genes[j]): squared_error(data, [], j) - squared_error(data, [i], j)
        for i in range(10)
        for j in range(10)
        if i != j
    }
    assert pairs(network.called) == {max(gains, key=gains.get)}
    assert network.edges["called"].iloc[0]


def test_defaults_find_the_network_whatever_the_units_and_gene_order(benchmark):
    data, scales = benchmark.data, np.geomspace(1e-12, 1e12, 10)
    network = infer(data, gj.DPLSQ())
    assert pairs(network.called) == pairs(benchmark.truth.table)
    series = [replace(series, times=3600 * series.times) for series in data.series]
    other = replace(data, levels=(data.levels + 5) * scales, series=series).select(data.genes[::-1])
    np.testing.assert_allclose(infer(other, gj.DPLSQ()).scores[::-1, ::-1], network.scores, 1e-6)


def test_defaults_choose_the_edits_that_repair_a_network(benchmark):
    start = damaged(benchmark, false=2, missing=2)
    edits = infer(benchmark.data, gj.DPLSQ(max_additions=2), prior=start).tables["edits"]
    true, given = pairs(benchmark.truth.table), pairs(start.table)
    assert pairs(edits[edits["edit"] == "add"]) == true - given
    assert pairs(edits[edits["edit"] == "drop"]) == given - true
    assert (edits["gain"] > 0).all() and edits["gain"].is_monotonic_decreasing


def test_products_are_fitted_only_where_they_predict_held_out_series():
    def uses_products(data):
        return gj.DPLSQ().prepare(gj.Problem.of(data))[0].search.regression.products

    assert uses_products(quadratic(noise=0.2).data)
    for noise in (0, 0.3):
        assert not uses_products(gj.synthetic.scale_free(series=20, points=10, noise=noise).data)


def test_independent_decaying_genes_get_hardly_any_edges():
    data = gj.synthetic.null("autoregressive", 10, series=20, points=10).data
    assert len(infer(data, gj.DPLSQ()).called) <= 1


def test_an_edge_that_the_data_cannot_judge_is_kept(benchmark):
    levels = benchmark.data.levels.copy()
    levels[:, 0] = np.nan
    start = gj.KnownEdges(
        pd.DataFrame({"regulator": ["G1", "G5", "G5"], "target": ["G2", "G1", "G5"]})
    )
    network = infer(replace(benchmark.data, levels=levels), gj.DPLSQ(additions=0), prior=start)
    assert pairs(network.called) == {("G1", "G2"), ("G5", "G1")}
    assert "1 of the 3 given edges" in network.warnings[0]


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (gj.DPLSQ(deletions=31), "31 deletions: at most 30"),
        (gj.DPLSQ(additions=31), "31 additions: at most 30"),
        (gj.DPLSQ(deletions=11, max_deletions=1), "11 deletions: at most 10"),
        (gj.DPLSQ.published(), "cannot choose how many"),
    ],
)
def test_impossible_counts_are_refused_before_any_search(benchmark, method, message):
    with pytest.raises(gj.InputError, match=message):
        method.cost(gj.Problem.of(benchmark.data, prior=benchmark.truth))


def test_a_search_that_cannot_finish_is_refused_with_its_size():
    levels = np.random.default_rng(0).normal(size=(30, 3000))
    with pytest.raises(gj.InputError, match=r"3,000 regulators.*1.3e\+13 fits.*hours"):
        infer(gj.Expression.from_series([(np.arange(30), levels)]), gj.DPLSQ())


@pytest.mark.parametrize(
    "settings", [{"additions": -1}, {"deletions": 1.5}, {"criterion": "aic"}, {"trust": 1}]
)
def test_bad_settings_are_refused_by_name(settings):
    with pytest.raises(gj.InputError, match=next(iter(settings))):
        gj.DPLSQ(**settings)
