"""The sampler and its tables, against brute force."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import solve_ivp

import grnjax as gj
from grnjax.methods.bayes import chain
from grnjax.methods.bayes.calls import call_edges
from grnjax.methods.bayes.credit import Doubts
from grnjax.methods.bayes.gibbs import ActiveSet, Odds, choose, gibbs_sweep, redraw_noise
from grnjax.methods.bayes.hierarchy import gamma
from grnjax.methods.bayes.plan import Layout
from grnjax.methods.bayes.regression import Regression, _left_out
from grnjax.preprocess.gaps import Gaps
from grnjax.preprocess.noise import Grid, Noise
from grnjax.preprocess.points import Points

CAUSES, KINDS, SLOTS, ROWS, COPIES = 4, 2, 3, 14, 256
ODDS, KIND_SHARES = np.array([0.3, 1.0, 0.1, 0.0]), np.array([0.7, 0.3])
RIDGES, POWER = np.array([0.3, 3.0]), 0.8


@pytest.fixture(scope="module")
def toy():
    """Correlated columns, a target, and two noise covariances."""
    rng = np.random.default_rng(1)
    columns = rng.normal(size=(CAUSES * KINDS, ROWS)) + rng.normal(size=ROWS)
    target = 0.6 * columns[0] - 0.5 * columns[5] + rng.normal(size=ROWS)
    apart = np.abs(np.arange(ROWS)[:, None] - np.arange(ROWS))
    return columns, target, np.array([np.eye(ROWS), 0.4**apart])


def enumerated(columns, target, covariances):
    """Each cause's posterior probability, from the full covariance of every possible model."""
    total, marginal = 0.0, np.zeros(CAUSES)
    for kinds in itertools.product(range(-1, KINDS), repeat=CAUSES):
        kinds = np.array(kinds)
        on = kinds >= 0
        active = columns[(np.arange(CAUSES) * KINDS + kinds)[on]]
        prior = np.prod((ODDS * KIND_SHARES[kinds])[on]) * (on.sum() <= SLOTS)
        for noise, ridge in itertools.product(covariances, RIDGES):
            covariance = noise + active.T @ active / ridge
            squares = target @ np.linalg.solve(covariance, target)
            weight = prior * (np.linalg.det(covariance) * squares**ROWS) ** (-POWER / 2)
            total, marginal = total + weight, marginal + weight * on
    return marginal / total


@pytest.mark.parametrize("offers", [1, 2])
def test_probabilities_match_the_enumerated_posterior(toy, offers, x64):
    columns, target, covariances = toy
    precisions, f32 = np.linalg.inv(covariances), np.float32
    weighted = columns @ precisions
    tables = Regression(
        columns.astype(f32),
        np.arange(CAUSES * KINDS).reshape(CAUSES, KINDS),
        None,
        weighted.astype(f32),
        (weighted * columns).sum(2).astype(f32),
        (precisions @ target)[:, None].astype(f32),
        (target @ precisions @ target)[:, None],
        np.linalg.slogdet(covariances)[1][:, None] / 2,
        np.array([ROWS], float),
        RIDGES,
    )
    tables, rows = jax.device_put(tables), np.zeros(COPIES, int)
    with np.errstate(divide="ignore"):
        log_odds = np.tile(np.log(ODDS, dtype=f32), (COPIES, 1))
    odds = Odds(
        *jax.device_put((log_odds, np.zeros_like(log_odds), np.array(POWER))),
        Doubts(*np.zeros(2)),
        rows,
    )

    @jax.jit
    def sweep(active, for_noise, for_kinds, for_slots):
        options = chain._noise_options(active, (1, 2, 2), for_noise[:4])
        active, fit = redraw_noise(
            tables, rows, active, options, 0, odds.inverse_temperature, for_noise[4, :, 0]
        )
        kinds = choose(np.tile(KIND_SHARES, (CAUSES, 1)), for_kinds)
        return gibbs_sweep(tables, rows, active, fit, odds, kinds, for_slots)

    empty = np.zeros((COPIES, SLOTS), np.int32)
    active, rng = ActiveSet(empty - 1, empty, empty[:, 0], empty[:, 0]), np.random.default_rng(0)
    probabilities, counts = [], []
    for _ in range(1500):
        shapes = (5, COPIES, chain.OPTIONS), (offers, CAUSES), (SLOTS, 3, COPIES)
        active, outcome = sweep(active, *(1 - rng.random(shape) for shape in shapes))
        probabilities.append(np.mean(np.asarray(outcome.inclusion), 0))
        counts.append((np.asarray(active.cause)[..., None] == np.arange(CAUSES)).sum(1).mean(0))
    exact = enumerated(*toy)
    assert ((exact[:3] > 0.1) & (exact[:3] < 0.9)).sum() >= 2
    np.testing.assert_allclose(np.mean(probabilities[50:], 0), exact, atol=0.015)
    np.testing.assert_allclose(np.mean(counts[50:], 0), exact, atol=0.015)


@pytest.mark.parametrize("shape", [0.2, 1.0, 30.0])
def test_gamma_variates_follow_the_gamma_distribution(shape, x64):
    drawn = jax.jit(gamma)(np.full(40_000, shape), np.random.default_rng(0).random((3, 40_000)))
    assert stats.kstest(drawn, stats.gamma(shape).cdf).statistic < 0.01


@pytest.fixture(scope="module")
def uneven():
    times = [0, 0.5, 1, 2, 6, 24]
    return Points.of(gj.Expression.from_series([(times, np.ones((6, 1)))]))


def test_relaxation_solves_the_differential_equation(uneven):
    goal, rate = np.array([1.0, 3, -2, 0.5, 4, 1]), 0.7
    expected = [goal[0]]
    for step, value in zip(np.diff(uneven.times), goal[1:], strict=True):
        path = solve_ivp(lambda _, x, v=value: rate * (v - x), (0, step), expected[-1:], rtol=1e-9)
        expected.append(path.y[0, -1])
    np.testing.assert_allclose(uneven.relaxation(rate) @ goal, expected, atol=1e-4)


def test_a_gap_is_integrated_out(uneven):
    grid = Grid(uneven, np.ones((6, 1)), True, np.zeros(6), np.zeros((6, 0)), (Noise(1, 2),))
    law = next(grid.laws())
    levels = np.random.default_rng(0).normal(size=(6, 1))
    seen = np.array([True, False, True, True, False, True])
    fit = Gaps(~seen[:, None]).integrate(law.precision, law.volume, levels)
    covariance = np.linalg.inv(law.precision)
    part = covariance[np.ix_(seen, seen)]
    shrinkage = (np.linalg.slogdet(part)[1] - np.linalg.slogdet(covariance)[1]) / 2
    np.testing.assert_allclose(fit.volume - law.volume, shrinkage, rtol=1e-5)
    squares = levels[seen, 0] @ np.linalg.solve(part, levels[seen, 0])
    np.testing.assert_allclose(fit.squares, squares, rtol=1e-5)


def test_leaving_a_target_out_of_the_background_matches_a_refit(uneven):
    genes, scatter, freedom = np.random.default_rng(0).normal(size=(6, 9)), 2.0, 17

    def evidence(background, size):
        noises = (Noise(0.2, background=size),)
        law = next(Grid(uneven, np.ones((6, 1)), True, np.zeros(6), background, noises).laws())
        between = genes[:, 0] @ law.precision @ genes[:, 0]
        loss = _left_out(law.own, between, between + scatter, freedom)
        return -law.volume - freedom / 2 * np.log(between + scatter), loss

    within, loss = evidence(genes, 9)
    assert loss > 0.05
    assert within - loss == pytest.approx(evidence(genes[:, 1:], 8)[0], rel=1e-6)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0.01, 0.5))
def test_calls_are_the_most_that_keep_the_false_share(probabilities, false_share):
    probabilities = np.array(probabilities)
    called = call_edges(probabilities[None], false_share)[0]
    cuts = [
        c
        for c in probabilities
        if c > 0.5 and (1 - probabilities[probabilities >= c]).mean() <= false_share
    ]
    np.testing.assert_array_equal(called, probabilities >= min(cuts, default=2))


@given(st.lists(st.integers(0, 4), min_size=1, max_size=60), st.integers(1, 20))
def test_each_target_has_one_row_in_a_block_of_its_view(views, widest):
    views = np.array(views)
    layout = Layout.of(views, widest)
    width = len(layout.order) // len(layout.views)
    assert width <= widest
    assert (layout.order >= 0).sum() == len(views)
    np.testing.assert_array_equal(layout.order[layout.rows], np.arange(len(views)))
    np.testing.assert_array_equal(layout.views[layout.rows // width], views)
