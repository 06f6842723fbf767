import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import least_squares, lsq_linear

from grnjax.methods.s_system.levenberg import Quadratic, levenberg_marquardt

pytestmark = pytest.mark.usefixtures("x64")


def minimise(residuals, start, lower, upper):
    def expand(point):
        return Quadratic.of_squares(residuals(point), jax.jacfwd(residuals)(point))

    return levenberg_marquardt(expand, start, lower, upper, max_steps=200, rtol=1e-14)


@jax.jit
def linear_fit(design, wanted, lower, upper):
    return minimise(lambda point: design @ point - wanted, jnp.zeros(5), lower, upper)


@given(st.integers(0, 10_000))
def test_bounded_linear_fits_match_scipy(seed):
    rng = np.random.default_rng(seed)
    design, wanted = rng.normal(size=(12, 5)) + rng.normal(size=(12, 1)), 3 * rng.normal(size=12)
    lower, upper = -rng.uniform(0.1, 1, 5), rng.uniform(0.1, 1, 5)
    oracle = lsq_linear(design, wanted, (lower, upper), method="bvls")
    found = linear_fit(design, wanted, lower, upper)
    assert found.converged
    np.testing.assert_allclose(found.point, oracle.x, atol=1e-5)


def test_equal_bounds_pin_a_parameter():
    design, wanted = np.random.default_rng(0).normal(size=(12, 5)), np.ones(12)
    lower, upper = np.array([0.5, *[-9] * 4]), np.array([0.5, *[9] * 4])
    rest = np.linalg.lstsq(design[:, 1:], wanted - 0.5 * design[:, 0])[0]
    np.testing.assert_allclose(linear_fit(design, wanted, lower, upper).point, [0.5, *rest], 1e-5)


def test_a_batch_follows_a_curved_valley_to_its_bound_and_reports_a_bad_start():
    def valley(point):
        return jnp.array([10 * (point[1] - point[0] ** 2), 1 - point[0]])

    lower, upper = np.array([-2.0, -2.0]), np.array([0.8, 2.0])
    starts = np.array([[-1.2, 1.0], [0.5, -1.5], [np.nan, 0.0]])
    found = jax.jit(jax.vmap(lambda start: minimise(valley, start, lower, upper)))(starts)
    oracle = least_squares(lambda x: np.asarray(valley(x)), starts[0], bounds=(lower, upper))
    np.testing.assert_allclose(found.point[:2], [oracle.x] * 2, atol=1e-6)
    assert found.converged.tolist() == [True, True, False]
    assert found.model.cost[2] == np.inf
