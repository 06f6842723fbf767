from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit

import grnjax as gj
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.kimura import batches, blocks, landscape, search
from grnjax.preprocess.slopes import pooled_slopes
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware
from grnjax.solvers.l1.basis import Basis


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
    n = x.shape[1]
    z = np.clip(production / alpha, 1e-10, 1 - 1e-10)
    q = 1 - 4 * (z - 0.5) ** 2
    gammas = np.r_[np.where(z <= 0.5, q**0.5, q), np.where(z <= 0.5, q, q**0.5)]
    one, identity = np.ones((len(x), 1)), np.eye(len(x))
    costs = np.r_[np.ones(2 * n), 0, 0, C * gammas / (gammas.sum() / 2)]
    rows = np.c_[x, -x, one, -one, -identity, identity]
    v = linprog(costs, A_eq=rows, b_eq=np.log(z / (1 - z))).x
    return (
        (production - alpha * expit(x @ (v[:n] - v[n : 2 * n]) + v[2 * n] - v[2 * n + 1])) ** 2
    ).sum()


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


def as_on_a_gpu(data):
    """Three targets, with memory for 64 trials in a call, so that one size is compiled."""
    hardware = Hardware(wide=True, memory=4 * 64 * batches.bytes_per_trial(*data.levels.shape))
    return Problem(data, np.arange(10), np.arange(3), hardware=hardware)


def test_one_batch_of_genes_and_candidates_gives_the_same_network(noisy, inferred, monkeypatch):
    problem, sizes, guess = as_on_a_gpu(noisy.data), [], batches._guess
    monkeypatch.setattr(batches, "_guess", lambda *a: sizes.append(set(a[2])) or guess(*a))
    monkeypatch.setattr(batches, "_finish", None)  # the calls of fixed length are enough
    monkeypatch.setattr(gj.Kimura, "cost", lambda *_: None)
    wide = run(gj.Kimura(), problem, progress="off")
    np.testing.assert_allclose(wide.scores, inferred.scores[:, :3], atol=1e-6)
    ours, theirs = wide.tables["kinetics"], inferred.tables["kinetics"][:3]
    np.testing.assert_allclose(ours[["alpha", "beta", "S"]], theirs[["alpha", "beta", "S"]], 1e-8)
    assert {1, 3} <= set(map(len, sizes)), "genes share a batch, and leave it when they finish"
    assert len(sizes) < theirs["programs"].max() / 9, "fewer batches than generations"


@pytest.mark.usefixtures("x64")
@pytest.mark.parametrize("guess", ["by ADMM", "singular", "none"])
def test_a_gpus_trials_have_the_papers_objective(noisy, guess, monkeypatch):
    if guess == "singular":
        singular = Basis(*np.indices((2, 64, 11), np.int32)[2] * [[[0]], [[1]]])
        monkeypatch.setattr(batches, "_guess", lambda *_: jax.tree.map(np.int32, singular))
    levels, slopes = pooled_slopes(noisy.data, span=6)[:2]
    data = replace(noisy.data, levels=levels, slopes=slopes)
    block = blocks.Block(gj.Kimura.published().setup(as_on_a_gpu(data)), np.arange(3))
    monkeypatch.setattr(batches, "admm_suits", lambda *_: guess != "none")
    points, log_c = np.array([[[2.0, 0.5], [0.5, 1.0]]] * 3), np.log([20, 200, 2000])
    wanted = blocks.trials(points, log_c[:, None])
    after, fits = block.solve(block.unsearched(log_c), wanted, np.array([True, False, True]))
    assert after.memory.solved.tolist() == [2, 0, 2] and not after.memory.unsolved.any()
    for gene, trial in (0, 0), (0, 1), (2, 0), (2, 1):
        oracle = papers_objective(data, gene, *np.exp(wanted[gene, trial, :3]))
        assert fits.error[gene, trial] == pytest.approx(oracle, rel=1e-6)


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
