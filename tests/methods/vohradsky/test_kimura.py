from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit

import grnjax as gj
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.kimura import blocks, landscape, search
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware


def infer(data, method, **options):
    return gj.infer(data, method, progress="off", **options)


@pytest.fixture(scope="module")
def exact():
    return gj.synthetic.kimura_four_genes(0)


@pytest.fixture(scope="module")
def noisy():
    return gj.synthetic.kimura_random(10, seed=50)


@pytest.fixture(scope="module")
def inferred(noisy):
    return infer(noisy.data, gj.Kimura())


def papers_objective(data, gene, alpha, beta, C):
    """S by the paper's equations, on HiGHS."""
    x, production = data.levels, data.slopes[:, gene] + beta * data.levels[:, gene]
    z = np.clip(production / alpha, 1e-10, 1 - 1e-10)
    q = 1 - 4 * (z - 0.5) ** 2
    gammas = np.r_[np.where(z <= 0.5, q**0.5, q), np.where(z <= 0.5, q, q**0.5)]
    one, identity = np.ones((len(x), 1)), np.eye(len(x))
    costs = np.r_[np.ones(8), 0, 0, C * gammas / (gammas.sum() / 2)]
    rows = np.c_[x, -x, one, -one, -identity, identity]
    v = linprog(costs, A_eq=rows, b_eq=np.log(z / (1 - z))).x
    return ((production - alpha * expit(x @ (v[:4] - v[4:8]) + v[8] - v[9])) ** 2).sum()


def test_the_landscape_is_the_papers_objective(exact):
    network = infer(exact.data, gj.Kimura.published(C=20, generations=0))
    grid = landscape(network, "G2", points=7)
    for row, column in (0, 0), (1, 1), (2, 1), (4, 3), (3, 5):
        oracle = papers_objective(exact.data, 1, grid.alphas[row], grid.betas[column], 20)
        assert grid.errors[row, column] == pytest.approx(oracle, rel=1e-6)


def test_published_settings_solve_30_of_40_subproblems():
    sets = [gj.synthetic.kimura_four_genes(seed).data for seed in range(10)]
    errors = [infer(data, gj.Kimura.published()).tables["kinetics"]["S"] for data in sets]
    assert (np.array(errors) < 1e-6).sum() >= 30


def test_the_defaults_recover_the_parameters_in_the_users_units(exact):
    network = infer(exact.data, gj.Kimura())
    np.testing.assert_allclose(network.matrix("weight"), exact.model.weight, atol=0.02)
    np.testing.assert_allclose(network.tables["kinetics"]["alpha"], exact.model.max_rate, 1e-3)
    np.testing.assert_allclose(network.tables["kinetics"]["beta"], exact.model.decay, 1e-3)
    np.testing.assert_array_equal(network.matrix("called"), exact.model.weight != 0)
    model = network.model
    with jax.enable_x64(True):
        slopes = jax.vmap(lambda x: model(0.0, x))(model.units.to_model(exact.data.levels))
    slopes = np.asarray(slopes) * model.units.scale / model.units.time
    np.testing.assert_allclose(slopes, exact.data.slopes, atol=1e-5)


def test_the_defaults_find_a_noisy_network_with_its_signs(noisy, inferred):
    scores = gj.score(inferred, noisy.truth)
    assert scores.signed_aupr > 0.7 and scores.precision > 0.5 and scores.recall > 0.5


def test_shuffled_series_give_almost_no_edges(noisy):
    rng = np.random.default_rng(0)
    courses = noisy.data.levels.T.reshape(10, 20, 11)
    levels = np.array([rng.permutation(gene) for gene in courses]).reshape(10, -1).T
    called = infer(replace(noisy.data, levels=levels), gj.Kimura()).called
    assert len(called.query("regulator != target")) <= 4


def test_units_and_the_order_of_genes_do_not_matter(noisy, inferred):
    series = [replace(one, times=one.times * 3600) for one in noisy.data.series]
    data = replace(noisy.data, levels=noisy.data.levels * np.logspace(-9, 9, 10), series=series)
    other = infer(data.select(data.genes[::-1]), gj.Kimura())
    np.testing.assert_allclose(other.scores[::-1, ::-1], inferred.scores, atol=0.02)


def test_a_forbidden_edge_is_left_out_of_the_fit(noisy, inferred):
    best = inferred.edges.iloc[0]
    edge = {"regulator": [best.regulator], "target": [best.target], "forbidden": True}
    network = infer(noisy.data, gj.Kimura(), prior=gj.KnownEdges(pd.DataFrame(edge)))
    row, column = noisy.data.index([best.regulator, best.target])
    assert inferred.model.free_weight[row, column] and not network.model.free_weight[row, column]


def test_a_perturbed_target_is_not_fitted_where_it_was_perturbed(exact):
    perturbation, slopes = np.ones((150, 4)), exact.data.slopes.copy()
    perturbation[:50, 1], slopes[:50, 1] = 0, -0.2 * exact.data.levels[:50, 1]
    data = replace(exact.data, perturbation=perturbation, slopes=slopes)
    assert infer(data, gj.Kimura(), targets=["G2"]).tables["kinetics"]["S"][0] < 1e-8


def test_one_vmap_over_genes_and_candidates_gives_the_same_network(noisy, inferred):
    problem = Problem(noisy.data, np.arange(10), np.arange(3), hardware=Hardware(wide=True))
    with jax.enable_x64(True):
        assert len(gj.Kimura().prepare(problem)[1]) == 1
    wide = run(gj.Kimura(), problem, progress="off")
    np.testing.assert_allclose(wide.scores, inferred.scores[:, :3], atol=0.02)


@pytest.mark.usefixtures("x64")
def test_a_block_of_generations_is_one_call_without_host_callbacks(exact, monkeypatch):
    method, calls = gj.Kimura.published(), []
    setup, tasks = method.prepare(Problem.of(exact.data))
    state = method.step(setup, method.init(setup, tasks[0], jax.random.key(0)))
    monkeypatch.setattr(blocks, "advance", lambda *a: calls.append(a) or search.advance(*a))
    following = method.step(setup, state)
    assert len(calls) == 1 and following.generation == 50
    assert following.search.memory.solved - state.search.memory.solved == 50 * 9
    lowered = search._advance_narrow.lower(*calls[0][:4], keep_parents=True).as_text()
    assert "custom_call" not in lowered and "callback" not in lowered


def test_lexa_represses_all_six_sos_genes(data_folder):
    from experiments.kimura.sos import papers_data

    network = infer(papers_data(), gj.Kimura.published())
    assert network.called.query("regulator == 'lexA'")["sign"].tolist() == ["-"] * 6
    assert any("bound" in warning for warning in network.warnings)


@pytest.mark.parametrize(
    "settings",
    [{"C": 0}, {"span": 3}, {"normalise": False}, {"bounds": (3, -3)}, {"survivors": "all"}],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(gj.InputError, match=next(iter(settings))):
        gj.Kimura(**settings)
