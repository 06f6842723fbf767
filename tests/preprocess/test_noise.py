"""A gene's law without regulators, against dense formulas and a differential equation."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import grnjax as gj
from grnjax.preprocess.gaps import Gaps
from grnjax.preprocess.noise import OFFSET_VARIANCE, START_VARIANCE, Grid, Noise
from grnjax.preprocess.points import Points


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


def test_set_points_undo_relaxation(uneven):
    goal = np.random.default_rng(0).normal(size=(6, 2))
    np.testing.assert_allclose(uneven.set_points(uneven.relaxation(0.7) @ goal, 0.7), goal)


@pytest.fixture(scope="module")
def many():
    """Series of several lengths, which fill several blocks."""
    courses = [(np.arange(n) ** 1.3, np.ones((n, 1))) for n in (5, 40, 3, 9, 1, 21, 4)]
    return Points.of(gj.Expression.from_series(courses))


def test_the_blocks_hold_the_covariance_of_an_ornstein_uhlenbeck_process(many):
    grid = Grid(many, np.ones((len(many), 1)), False, (Noise(1.5),))
    law, decay, times = next(grid.laws()), grid.decays[0], many.times
    assert len(law.precision.blocks) > 1
    start = np.exp(-decay * times) * many.timed
    within = 1.5 * np.exp(-decay * np.abs(times[:, None] - times)) / (1 - np.exp(-2 * decay))
    together = many.series[:, None] == many.series
    covariance = np.eye(len(many)) + OFFSET_VARIANCE + together * within
    covariance += START_VARIANCE * np.outer(start, start) * (1 + together)
    np.testing.assert_allclose(law.precision @ covariance, np.eye(len(many)), atol=1e-6)
    volume = np.linalg.slogdet(covariance)[1] / 2 - np.log(OFFSET_VARIANCE) / 2
    assert law.volume == pytest.approx(volume)
    response, precision = (part @ np.eye(len(many)) for part in (law.response, law.precision))
    metric = law.precision.between(law.response) @ np.eye(len(many))
    np.testing.assert_allclose(metric, response.T @ precision @ response, atol=1e-9)


def test_a_gap_is_integrated_out(many):
    law = next(Grid(many, np.ones((len(many), 1)), True, (Noise(1, 2, 3, common=4),)).laws())
    rng = np.random.default_rng(0)
    levels, seen = rng.normal(size=(len(many), 1)), rng.random(len(many)) < 0.7
    fit = Gaps(~seen[:, None]).integrate(law.precision, law.volume, levels)
    covariance = np.linalg.inv(law.precision @ np.eye(len(many)))
    part = covariance[np.ix_(seen, seen)]
    shrinkage = (np.linalg.slogdet(part)[1] - np.linalg.slogdet(covariance)[1]) / 2
    np.testing.assert_allclose(fit.volume - law.volume, shrinkage, rtol=1e-5)
    squares = levels[seen, 0] @ np.linalg.solve(part, levels[seen, 0])
    np.testing.assert_allclose(fit.squares, squares, rtol=1e-5)
