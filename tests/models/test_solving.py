"""Trajectories, steady states and the layer, against scipy, closed forms and finite differences."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import fsolve
from scipy.special import expit

import grnjax as gj

WEIGHT = np.array([[0.0, 3.0], [-2.0, 1.0], [1.5, 0.0]])
START, TIMES = np.array([0.3, 1.2]), np.linspace(0, 4, 5)
POINT = WEIGHT, START, np.array([0.7]), np.array([0.5, 1.0])


def circuit(weight):
    return gj.Vohradsky(weight, -0.5, 2.0, 1.0, stimuli=["u"])


def rates(x, weight, dose, factor):
    return factor * 2 * expit(np.append(x, dose) @ weight - 0.5) - x


def by_scipy(weight, start, dose, factor):
    field = lambda t, x: rates(x, weight, dose, factor)  # noqa: E731
    return solve_ivp(field, (0, 4), start, "DOP853", TIMES, rtol=1e-12, atol=1e-13).y.T


def root_by_scipy(weight, start, dose, factor):
    return fsolve(rates, start, (weight, dose, factor), xtol=1e-13)


@pytest.mark.parametrize(
    ("options", "oracle"),
    [({"times": TIMES}, by_scipy), ({"times": TIMES, "steps": 32}, by_scipy), ({}, root_by_scipy)],
    ids=["adaptive", "grid", "steady"],
)
def test_levels_match_scipy_and_gradients_match_its_finite_differences(options, oracle, x64):
    def loss(point):
        weight, *inputs = point
        solution = gj.Layer(circuit(weight), **options)(*inputs)
        return jnp.sum(solution.levels**2), solution

    gradient, solution = jax.jit(jax.grad(loss, has_aux=True))(POINT)
    assert solution.ok
    np.testing.assert_allclose(solution.levels, oracle(*POINT), atol=1e-7)
    for place, part in enumerate(POINT):
        direction = np.random.default_rng(place).normal(size=part.shape)
        ahead, behind = (
            np.sum(oracle(*POINT[:place], part + h * direction, *POINT[place + 1 :]) ** 2)
            for h in (1e-5, -1e-5)
        )
        assert np.sum(gradient[place] * direction) == pytest.approx(
            (ahead - behind) / 2e-5, rel=1e-5, abs=1e-6
        )


def test_the_layer_keeps_float32_under_jit_vmap_scan_and_grad(x64):
    doses = np.array([[0.7], [0.1]], np.float32)

    def loss(layer):
        def run(dose):
            step = lambda x, _: (layer(x, dose).levels[-1], None)  # noqa: E731
            return jax.lax.scan(step, START.astype(np.float32), length=4)[0]

        ends = jax.vmap(run)(doses)
        return ends.sum(), ends

    layer = gj.Layer(circuit(WEIGHT), (0, 1), steps=8)
    gradient, ends = eqx.filter_jit(eqx.filter_grad(loss, has_aux=True))(layer)
    assert ends.dtype == np.float32
    np.testing.assert_allclose(ends, [by_scipy(WEIGHT, START, d, 1)[-1] for d in doses], atol=1e-4)
    assert np.abs(gradient.model.free_weight).min() > 0


def test_a_layer_can_be_differentiated_forwards(x64):
    layer, dose = gj.Layer(circuit(WEIGHT), (0, 4), steps=32, autodiff="forward"), np.array([0.7])
    _, slope = jax.jvp(lambda dose: layer(START, dose).levels[-1], (dose,), (np.ones(1),))
    low, high = (by_scipy(WEIGHT, START, dose + step, 1)[-1] for step in (-1e-4, 1e-4))
    np.testing.assert_allclose(slope, (high - low) / 2e-4, atol=1e-4)


class Explosive(gj.AbstractModel):
    rate: jax.Array

    def vector_field(self, t, x, stimuli):
        return self.rate * x**2


@pytest.mark.parametrize("steps", [None, 40])
def test_a_blow_up_is_reported_and_leaves_the_gradient_of_its_batch_intact(steps):
    def loss(model):
        solve = lambda x: gj.integrate(model, x, jnp.array([0.0, 1.0]), steps=steps)  # noqa: E731
        solution = jax.vmap(solve)(jnp.array([[0.5], [5.0]]))
        return solution.levels[:, -1].sum(), solution

    gradient, solution = eqx.filter_jit(eqx.filter_grad(loss, has_aux=True))(
        Explosive(jnp.ones(()))
    )
    assert solution.status.tolist() == [gj.Status.OK, gj.Status.BLEW_UP]
    assert np.isfinite(solution.levels).all()
    # x(1) = 1 / (2 - rate) for the run that survives.
    assert gradient.rate == pytest.approx(1, rel=1e-3)


def test_a_steady_state_is_found_only_where_the_trajectory_settles(x64):
    @jax.jit
    def solve(weight):
        def total(start):
            solution = gj.steady_state(gj.Linear(weight), start)
            return solution.levels[0], solution

        return jax.grad(total, has_aux=True)(np.array([1.0, 3.0]))

    gradient, exchange = solve(np.array([[-1.0, 1.0], [1.0, -1.0]]))
    assert exchange.ok
    np.testing.assert_allclose([*exchange.levels, *gradient], [2, 2, 0.5, 0.5], atol=1e-5)
    for weight, status in [
        ([[0.0, 1.0], [-1.0, 0.0]], gj.Status.NO_STEADY_STATE),
        ([[1.0, 0.0], [0.0, -1.0]], gj.Status.BLEW_UP),
        # A fast gene that has settled must not hide a slow one that has not.
        ([[-1e9, 0.0], [0.0, -1.0]], gj.Status.TOO_MANY_STEPS),
    ]:
        gradient, solution = solve(np.array(weight))
        assert solution.status == status
        assert np.isfinite(solution.levels).all() and not gradient.any()


def test_the_memory_of_a_gradient_grows_far_slower_than_the_steps():
    def memory(**options):
        def loss(start):
            return gj.integrate(gj.Linear(-np.eye(50)), start, [0, 1], **options).levels.sum()

        compiled = jax.jit(jax.grad(loss)).lower(np.ones(50, np.float32)).compile()
        return compiled.memory_analysis().temp_size_in_bytes

    # Keeping every state would take this many bytes.
    assert memory(max_steps=2**16) < 2**16 * 50 * 4 / 20
