"""The sampler and its hierarchy, against brute force."""

import itertools

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grnjax.methods.bayes.active import ActiveSet, Block, Chance, Odds
from grnjax.methods.bayes.calls import call_edges
from grnjax.methods.bayes.gibbs import sweep
from grnjax.methods.bayes.moves import Moves
from grnjax.methods.bayes.parts import Sums
from grnjax.methods.bayes.regression import Regression

CAUSES, KINDS, SLOTS, POINTS, ROWS, COPIES = 4, 2, 3, 10, 14, 32
EDGE = np.array([[0.3], [1.0], [0.1], [0.0]]) * [0.7, 0.3]
RIVAL = np.array([[0.2], [0.0], [0.3], [0.1]]) * [0.1, 0.9]
OFFERED = np.array([0.4, 0.6])
RIDGES, CARRIES, POWER = np.array([0.3, 3.0]), np.array([0.0, 1.0]), 0.8
SHARES = [np.ones(1), np.array([0.7, 0.3]), np.array([0.2, 0.8]), np.array([0.6, 0.4])]
SCALES = np.where(np.arange(ROWS) < POINTS, 1, CARRIES[:, None])


@pytest.fixture(scope="module")
def toy():
    """Correlated columns, a target, and two noise covariances, which leave replicates apart."""
    rng = np.random.default_rng(1)
    columns = rng.normal(size=(CAUSES * KINDS, ROWS)) + rng.normal(size=ROWS)
    target = 0.6 * columns[0] - 0.5 * columns[5] + rng.normal(size=ROWS)
    apart, smooth = np.abs(np.arange(POINTS)[:, None] - np.arange(POINTS)), np.eye(ROWS)
    smooth[:POINTS, :POINTS] = 0.4**apart
    return columns, target, np.array([np.eye(ROWS), smooth])


def enumerated(columns, target, covariances):
    """Each cause's probability as an edge, from the full covariance of every possible model."""
    total, marginal, causes = 0.0, np.zeros(CAUSES), np.arange(CAUSES)
    for kinds in itertools.product(range(-1, KINDS), repeat=CAUSES):
        kinds = np.array(kinds)
        on, odds = kinds >= 0, (EDGE + RIVAL)[causes, kinds]
        prior = np.prod(odds[on]) * (on.sum() <= SLOTS)
        for i, j, k in itertools.product(range(2), repeat=3):
            noise, ridge, scale = covariances[i], RIDGES[j], SCALES[k]
            active = columns[(causes * KINDS + kinds)[on]] * scale
            covariance = noise + active.T @ active / ridge
            squares = target @ np.linalg.solve(covariance, target)
            weight = prior * (np.linalg.det(covariance) * squares**ROWS) ** (-POWER / 2)
            weight *= SHARES[1][i] * SHARES[2][j] * SHARES[3][k]
            total, marginal = total + weight, marginal + weight * on * EDGE[causes, kinds] / odds
    return marginal / total


@pytest.mark.parametrize("offers", [1, 2])
def test_probabilities_match_the_enumerated_posterior(toy, offers, x64):
    columns, target, covariances = toy
    precisions, f32 = np.linalg.inv(covariances), np.float32
    weighted = columns @ precisions
    tables = Regression(
        f32(columns),
        np.arange(CAUSES * KINDS).reshape(CAUSES, KINDS),
        f32(weighted),
        f32([part.sum(2) for part in np.split(weighted * columns, [POINTS], 2)]),
        f32(precisions @ target)[:, None],
        (target @ precisions @ target)[:, None],
        np.linalg.slogdet(covariances)[1][:, None] / 2,
        np.array([ROWS], float),
        RIDGES,
        f32(SCALES),
        np.int32(2),
    )
    ones, pairs = np.ones(CAUSES, f32), np.ones((COPIES, CAUSES), np.int8)
    kinds = f32([EDGE, RIVAL] / OFFERED)
    odds = Odds(np.array([ones, ones]), ones, kinds, 0 * ones, POWER, Moves.of(SHARES))
    tables, block, odds = jax.device_put(
        (tables, Block(np.zeros(COPIES, int), pairs, 0 * pairs), odds)
    )
    empty, rng = np.zeros((COPIES, 4), np.int32), np.random.default_rng(0)
    active, probabilities, counts = ActiveSet(empty[:, :SLOTS] - 1, empty[:, :SLOTS], empty), [], []
    compiled = jax.jit(sweep)
    for _ in range(4000):
        chance = Chance(
            np.int32(rng.choice(KINDS, (offers, CAUSES), p=OFFERED)),
            1 - rng.random((offers, COPIES, 6), f32),
            1 - rng.random((SLOTS, 3, COPIES), f32),
        )
        active, outcome = jax.device_get(compiled(tables, block, active, odds, chance))
        probabilities.append(outcome.inclusion.mean(0))
        held = active.cause[..., None] == np.arange(CAUSES)
        counts.append((held * outcome.edge[..., None]).sum(1).mean(0))
    exact = enumerated(*toy)
    assert ((exact[:3] > 0.1) & (exact[:3] < 0.9)).sum() >= 2
    np.testing.assert_allclose(np.mean(probabilities[50:], 0), exact, atol=0.015)
    np.testing.assert_allclose(np.mean(counts[50:], 0), exact, atol=0.015)


def test_moves_leave_the_shares_of_the_settings_as_they_are():
    rng = np.random.default_rng(0)
    shares = [rng.dirichlet(np.full(size, 3)) for size in (6, 11, 5, 3)]
    propose, now = jax.jit(Moves.of(shares).propose), np.zeros((4000, 4), np.int32)
    for _ in range(150):
        other, hurdles = jax.device_get(propose(now, 1 - rng.random((len(now), 6), np.float32)))
        now = np.where(hurdles[[0, 0, 1, 0]].T < 0, other, now)
    for places, expected in zip(now.T, shares, strict=True):
        np.testing.assert_allclose(np.bincount(places) / len(now), expected, atol=0.025)


def test_shortened_sums_keep_the_likely_regulators_whole():
    rng = np.random.default_rng(0)
    sweeps = np.float32(0.01 * rng.random((10, 2, 3, 40)))
    sweeps[4:, :, :, [7, 31]] += 0.5
    sweeps[:4, :, :, [7, 31]] = 0
    sums = Sums(np.zeros((2, 3, 5), np.float32), np.tile(np.arange(5, dtype=np.int8), (3, 1)))
    for more in sweeps:
        sums = sums.plus(more)
    kept, whole = np.asarray(sums.spread(40)), sweeps.sum(0)
    np.testing.assert_allclose(kept[..., [7, 31]], whole[..., [7, 31]], rtol=1e-5)
    assert (kept <= whole + 1e-6).all() and (np.count_nonzero(kept, 2) == 5).all()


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
