import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from grnjax.solvers.runge_kutta import rk4_step

pytestmark = [pytest.mark.usefixtures("x64"), pytest.mark.parametrize("unroll", [False, True])]


def test_a_step_of_decay_is_the_taylor_polynomial_for_each_member_s_size(unroll):
    size = jnp.array([0.0, 0.1, 1.5])
    moved = rk4_step(lambda _, x: -x, 0.0, jnp.ones(3), size, unroll=unroll)
    np.testing.assert_allclose(moved, np.polyval([1 / 24, 1 / 6, 1 / 2, 1, 1], -np.asarray(size)))


def test_the_error_of_a_step_against_scipy_is_of_fifth_order(unroll):
    def pendulum(t, state):
        return state[1], jnp.cos(3 * t) - jnp.sin(state[0])

    def error(size):
        start = jnp.array(1.0), jnp.array(0.5)
        exact = solve_ivp(pendulum, (2, 2 + size), start, "DOP853", rtol=1e-13, atol=1e-14).y[:, -1]
        return np.linalg.norm(np.array(rk4_step(pendulum, 2.0, start, size, unroll=unroll)) - exact)

    assert error(0.04) / error(0.02) == pytest.approx(32, rel=0.1)


def test_single_precision_stays_single(unroll):
    moved = rk4_step(lambda t, x: t * x, 0.0, jnp.ones(2, "f4"), jnp.float32(0.1), unroll=unroll)
    assert moved.dtype == jnp.float32
