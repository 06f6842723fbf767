from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj
from grnjax.methods.s_system.stree import breeding, tuning
from grnjax.methods.s_system.stree.guidance import promising_structures
from grnjax.methods.s_system.stree.setup import Setup
from grnjax.methods.s_system.stree.trees import Trees, with_rates
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware
from grnjax.synthetic.s_systems import SPECIMENS, s_system_benchmark

pytestmark = pytest.mark.usefixtures("x64")

CASCADE = tuple((f"X{gene}", f"X{gene + 1}", "production") for gene in range(1, 5))
TRUE = SPECIMENS["five"].terms
ONE, SEVERAL = s_system_benchmark("five"), s_system_benchmark("five", series=4)
# These settings fix the shapes, so the tests share compiled code.
QUICK = gj.STree(starts=1, patience=3, max_extra=12)
PAPER = gj.STree.published(required=CASCADE, population=200, children=20, generations=30)


def infer(data, method=QUICK, **fields):
    return run(method, replace(gj.Problem.of(data), **fields), progress="off")


def copies(terms, setup, count):
    terms = np.repeat(terms[None], count, 0)
    return Trees.untried(terms, terms[..., 1:] != 0, setup.objective.courses.starts)


@pytest.fixture(scope="module")
def paper():
    return Setup.of(PAPER, gj.Problem.of(ONE.data))


@pytest.fixture(scope="module")
def found():
    return infer(SEVERAL.data)


def test_the_simulated_systems_meet_their_check_values():
    np.testing.assert_allclose(
        ONE.data.levels[1], [1.0776, 0.3766, 0.9508, 0.8989, 0.2649], atol=1e-3
    )
    np.testing.assert_allclose(ONE.data.levels[-1], [0.7343, 0.7368, 1, 0.9283, 0.9282], atol=1e-3)
    yeast = s_system_benchmark("yeast", times=[0, 5]).data.levels[-1]
    np.testing.assert_allclose(yeast, [1.1422, 2.9014, 1.5343, 0.4075, 3.0515], atol=1e-3)


def test_the_fitness_is_the_relative_error_of_the_shared_integrator(paper):
    trees = copies(TRUE, paper, 20)
    trees.terms[1] *= 0.9
    trees.terms[2, 0, 0, :2] = np.log(15), 3
    error = tuning.evaluate(paper.objective, PAPER.stepping, trees).error
    (alpha, beta), (g, h) = (
        np.exp(trees.terms[1, ..., 0].T),
        trees.terms[1, ..., 1:].transpose(1, 2, 0),
    )
    levels, times = ONE.data.levels, ONE.data.series[0].times
    course = gj.integrate(gj.SSystem(alpha, g, beta, h), levels[0], times, steps=64).levels
    assert error[0] < 1e-4
    assert error[1] == pytest.approx(float(np.sum((course / levels - 1) ** 2)), rel=0.01)
    assert error[2] == np.inf  # X1 makes itself ever faster.


def test_the_gradient_of_the_misfit_matches_finite_differences():
    setup = Setup.of(QUICK, gj.Problem.of(SEVERAL.data))
    objective, rng = setup.objective, np.random.default_rng(0)
    terms, starts = objective.centre + 0.1 * rng.normal(size=TRUE.shape), objective.courses.starts
    along, beside = rng.normal(size=TRUE.shape), rng.normal(size=starts.shape)
    up, down = (
        tuning.expand_all(objective, terms + h * along, starts + h * beside).cost
        for h in (1e-6, -1e-6)
    )
    slope = 2 * tuning.expand_all(objective, terms, starts).gradient @ np.append(along, beside.T)
    assert slope == pytest.approx((up - down) / 2e-6, rel=1e-3)


@given(st.integers(0, 10_000), st.integers(2, 8))
def test_every_bred_tree_obeys_its_constraints(seed, extra):
    method = replace(
        PAPER,
        max_extra=extra,
        forbidden=(("X5", "X1", "production"),),
        production_leaves=(1, 2),
        degradation_leaves=(1, 2),
    )
    prior = gj.KnownEdges(pd.DataFrame({"regulator": ["X1"], "target": "X5", "sign": -1}))
    setup, rng = Setup.of(method, gj.Problem.of(ONE.data, prior=prior)), np.random.default_rng(seed)
    first = trees = breeding.random_trees(setup.rules, 40, setup.objective.courses.starts, rng)
    for _ in range(10):
        trees = breeding.crossover(trees.take(rng.permutation(40)), setup.rules, 0.9, rng)
        trees = breeding.mutate(trees, setup.rules, 0.6, rng)
    leaves, genes = trees.leaves, np.arange(5)
    assert (leaves != first.leaves).any()
    assert leaves[:, genes, 1, genes].all() and leaves[:, genes[1:], 0, genes[:-1]].all()
    assert not leaves[:, 0, 0, 4].any() and leaves[:, 4, :, 0].any(1).all()
    assert (trees.terms[:, 4, 0, 1] <= 0).all() and (trees.terms[:, 4, 1, 1] >= 0).all()
    assert np.isin(leaves.sum(-1), (1, 2)).all() and (leaves.sum((1, 2, 3)) <= 10 + extra).all()
    assert not trees.terms[~with_rates(leaves)].any() and np.abs(trees.terms[..., 1:]).max() <= 3


def test_crossover_swaps_one_equation_or_one_term(paper):
    parents = copies(TRUE, paper, 200)
    parents.terms[1::2, ..., 0] += 1
    children = breeding.crossover(parents, paper.rules, 1.0, np.random.default_rng(0))
    moved = children.terms[..., 0] != parents.terms[..., 0]
    assert (moved.any(2).sum(1) == 1).all() and set(moved.sum((1, 2))) == {1, 2}
    np.testing.assert_array_equal(moved[::2], moved[1::2])


def test_a_child_competes_only_with_the_nearest_structure(paper):
    pool, child = copies(TRUE, paper, 2), copies(TRUE, paper, 1)
    pool.leaves[1, 0, 1, 1:] = True
    child.leaves[0, 4, 0, 0], child.error[0] = True, 7

    def errors(fitness, capacity):
        standing, rng = np.array([2.0, 9.0]), np.random.default_rng(0)
        after = breeding.restricted_tournament(pool, standing, child, fitness, capacity, rng)
        return after.error.tolist()

    assert errors(np.array([1.0]), 2) == [7, np.inf]
    assert errors(np.array([3.0]), 2) == [np.inf, np.inf]
    assert errors(np.array([3.0]), 3) == [np.inf, np.inf, 7]


def test_the_published_search_never_gets_worse_and_repeats_itself(paper):
    def best_errors():
        states = [PAPER.init(paper, 0, jax.random.key(1))]
        for generations in range(10, 100, 10):
            states.append(replace(PAPER, generations=generations).step(paper, states[-1]))
        return np.array([state.pool.error.min() for state in states])

    errors = best_errors()
    assert (np.diff(errors) <= 0).all() and errors[-1] < errors[0] / 10
    np.testing.assert_array_equal(errors, best_errors())


def test_a_wide_polish_of_the_true_structure_recovers_what_one_series_determines(paper):
    trees = copies(TRUE, paper, 2)
    trees.terms[:] *= np.random.default_rng(0).uniform(0.8, 1.2, trees.terms.shape)
    best = tuning.polish(paper.objective, trees, paper.rules, 100, Hardware(wide=True))
    assert best.error.max() < 1e-6
    fitted, true = best.terms[0, [0, 1, 3, 4]], TRUE[[0, 1, 3, 4]]
    np.testing.assert_allclose(fitted[..., 1:], true[..., 1:], rtol=0.1)
    np.testing.assert_allclose(fitted[..., 0], true[..., 0], atol=0.1)


def test_gradients_point_to_a_missing_leaf(found):
    setup = Setup.of(QUICK, gj.Problem.of(SEVERAL.data))
    terms = 2 * TRUE - setup.system.in_user_units(TRUE)
    terms[3, 0, 5] = 0
    tree = tuning.polish(setup.objective, copies(terms, setup, 12), setup.rules, 50, Hardware())
    terms, leaves, starts, *_ = tree.take(0)
    model = tuning.expand_all(setup.objective, terms, starts)
    ranked = promising_structures(terms, leaves, model, setup.prices, setup.rules, leaves[None])
    assert (ranked[:4] == (TRUE[..., 1:] != 0)).all((1, 2, 3)).any()


def test_the_defaults_rank_the_true_structure_first_and_stop(found):
    pool, true = found.details, SEVERAL.model
    assert pool.rank_of(true) == 1 and pool.generations[0] < 20 and not found.warnings
    assert (np.diff(found.tables["pool"]["criterion"]) >= 0).all()
    for model in (found.model, pool.model(1)):
        np.testing.assert_allclose([model.alpha, model.beta], [true.alpha, true.beta], rtol=0.02)
        np.testing.assert_allclose([model.g, model.h], [true.g, true.h], atol=0.02)
    np.testing.assert_allclose(found.predicted, SEVERAL.data.levels, rtol=1e-3)
    assert ((found.edges["score"] > 0.5) == found.edges["called"]).all()
    assert gj.score(found, SEVERAL.truth).aupr == 1


def test_other_units_gaps_and_known_factors_leave_the_structure_alone():
    data, scale = SEVERAL.data, np.array([1e-12, 1, 1e3, 1e9, 1])
    levels = data.levels * scale
    levels[3::7, 1] = levels[15, 4] = np.nan
    series = tuple(replace(s, times=3600 * s.times) for s in data.series)
    method = replace(QUICK, factors=(("X2", "degradation", 4.0),))
    net = infer(replace(data, levels=levels, series=series), method)
    assert net.details.rank_of(SEVERAL.model) == 1
    assert net.details.rates[0, 1, 1] == pytest.approx(10 / 3600 / 4, rel=0.02)
    np.testing.assert_allclose(net.predicted / scale, data.levels, rtol=0.01)


def test_a_gene_that_is_held_in_one_series_follows_its_measurements():
    held = SPECIMENS["five"].equations[0], ((1, {}), (1, {})), *SPECIMENS["five"].equations[2:]
    other = s_system_benchmark(SPECIMENS["five"]._replace(equations=held), starts=[1, 0.5, 2, 1, 1])
    levels, perturbation = SEVERAL.data.levels.copy(), np.ones((60, 5))
    levels[45:], perturbation[45:, 1] = other.data.levels, 0.5
    net = infer(replace(SEVERAL.data, levels=levels, perturbation=perturbation))
    assert net.details.rank_of(SEVERAL.model) == 1


def test_a_saved_pool_loads_again(found, tmp_path):
    found.save(tmp_path / "run")
    assert gj.load(tmp_path / "run").details.rank_of(SEVERAL.model) == 1


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": (("X1", "X2", "making"),)}, "Unknown term 'making'"),
        ({"required": ("X1", "X2", "production")}, "list of"),
        ({"required": (("X9", "X2", "production"),)}, "Unknown gene 'X9'"),
        ({"forbidden": CASCADE[:1]}, "X1 is required in the production of X2"),
        ({"production_leaves": (3, 4)}, "Raise max_extra"),
        ({"children": 3}, "children"),
    ],
)
def test_settings_that_cannot_hold_are_explained(settings, message):
    with pytest.raises(gj.InputError, match=message):
        infer(ONE.data, replace(PAPER, **settings))
