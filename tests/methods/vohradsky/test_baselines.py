import numpy as np
import pytest
from scipy.special import expit

import grnjax as gj
from grnjax.methods.vohradsky.free_run import FreeRun, error

WEIGHT, BIAS = np.array([[0, 4.0], [-3.0, 0]]), np.array([1.5, -2.0])
ALPHA, BETA = np.array([1.0, 0.6]), np.array([0.8, 0.5])


def field(x):
    return ALPHA * expit(x @ WEIGHT + BIAS) - BETA * x


@pytest.fixture(scope="module")
def stepped():
    """Euler steps of uneven length in series of unequal length, with exact slopes."""
    rng, series = np.random.default_rng(0), []
    for points in (8, 6, 7, 5, 8, 8):
        times, levels = np.cumsum(rng.uniform(0.3, 0.6, points)), [rng.uniform(0, 1.5, 2)]
        for step in np.diff(times):
            levels.append(levels[-1] + step * field(levels[-1]))
        series.append((times, np.array(levels)))
    slopes = field(np.vstack([levels for _, levels in series]))
    return gj.Expression.from_series(series, slopes=slopes)


@pytest.mark.parametrize(
    "method",
    [
        gj.LeastSquares.published(max_regulators=1, patience=300, generations=3000),
        gj.LeastSquares(max_regulators=1),
        gj.BPTTLS.published(max_weight=1, starts=4, iterations=20_000),
        gj.BPTTGA.published(max_weight=6, generations=3000),
    ],
    ids=["least squares as published", "least squares", "BPTTLS", "BPTTGA"],
)
def test_a_baseline_recovers_the_model_that_made_the_data(stepped, method):
    network = gj.infer(stepped, method, progress="off")
    np.testing.assert_allclose(network.matrix("weight"), WEIGHT, atol=0.15)
    np.testing.assert_allclose(network.tables["kinetics"]["beta"], BETA, atol=0.02)


def test_the_penalty_spares_only_the_largest_weights(stepped):
    method = gj.LeastSquares.published(max_regulators=1, penalty=0.01, generations=1, patience=1)
    network = gj.infer(stepped, method, progress="off")
    model = network.model
    fitted = model.max_rate * expit(stepped.levels @ model.weight + model.bias)
    squares = ((fitted - model.decay * stepped.levels - stepped.slopes) ** 2).sum(0)
    expected = squares + 0.01 * np.abs(model.weight).min(0)
    np.testing.assert_allclose(network.tables["kinetics"]["objective"], expected, 1e-10)


@pytest.mark.usefixtures("x64")
def test_exponential_steps_are_exact_across_a_gap_where_eulers_diverge():
    times = np.array([0, 0.1, 0.3, 0.7, 1.5, 6, 20, 60])
    levels = np.where(times == 0.3, np.nan, 2 + np.exp(-1.5 * times))
    problem = gj.Problem.of(gj.Expression.from_series([(times, levels[:, None])]))
    truth = np.array([0, 0, 6, 1.5])
    exact, euler = (FreeRun.of(problem, False, exponential) for exponential in (True, False))
    assert error(exact.courses, truth) < 1e-25 and error(euler.courses, truth) > 100
