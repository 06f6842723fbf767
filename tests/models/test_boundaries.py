"""Jumps, zeros, coarse grids and wrong lengths, against closed forms."""

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import grnjax as gj
from grnjax.models.conditions import Conditions, Curve
from grnjax.models.jacobians import fastest_rate, solve_linear
from grnjax.models.stepping import equation

pytestmark = pytest.mark.usefixtures("x64")

DOSED = gj.Linear([[-1.0], [1.0]], stimuli=["u"])


@pytest.mark.parametrize(
    "options", [{"steps": 16}, {"autodiff": "forward"}], ids=["grid", "adaptive"]
)
def test_a_pulse_has_its_gradient_wherever_it_falls_even_on_a_resting_gene(options):
    def level(point):
        pulse = gj.Schedule(point[:2], [[0], [1], [0]])
        times = jnp.array([0, 0.5, 1]) * point[2]
        solution = gj.integrate(DOSED, [0.0], times, stimuli=pulse, **options)
        value = solution.levels[-1, 0]
        return value, (value, solution.status)

    slopes = jax.jit(jax.jacfwd(level, has_aux=True))
    # Between steps, on a requested time, at the start, with no length, and beyond both ends.
    for on, off in [(0.3, 1.7), (1, 1.5), (0, 0.7), (0.6, 0.6), (-1, 3)]:
        gradient, (value, _) = slopes(np.array([on, off, 2.0]))
        rise, fall = np.exp(np.clip([on, off], 0, 2) - 2)
        assert value == pytest.approx(fall - rise, abs=1e-6)
        expected = -rise * (on >= 0), fall * (off < 2), (off > 2) - fall + rise
        np.testing.assert_allclose(gradient, expected, atol=1e-5)
    # The level stays 0, so it cannot show that a step is too long for its derivatives.
    gradient, (_, status) = slopes(np.array([292, 292, 300.0]))
    if "steps" in options:
        assert status == gj.Status.TOO_FEW_STEPS and not gradient.any()
    else:
        np.testing.assert_allclose(gradient, np.exp(-8) * np.array([-1, 1, 0]), atol=1e-7)


def test_an_implicit_step_sees_nothing_beyond_the_jump_that_ends_it():
    times, conditions = jnp.array([0, 0.1]), Conditions(stimuli=gj.Schedule([0.1], [[0], [1]]))
    term, solver, args = equation(DOSED, np.ones(1), times, conditions, times[1:], stiff=True)
    solver = eqx.tree_at(lambda solver: solver.root_finder, solver, diffrax.VeryChord(1e-9, 1e-9))
    span = times[0], jnp.nextafter(times[1], 0), jnp.ones(1), args
    step = jax.jit(lambda: solver.step(term, *span, solver.init(term, *span), False)[0])
    np.testing.assert_allclose(step(), np.exp(-0.1))


def test_a_curve_has_the_mean_of_both_slopes_at_a_corner():
    curve = Curve(np.array([0.0, 1, 2]), np.array([0.0, 1, 4]))
    both = jax.jit(jax.vmap(jax.value_and_grad(curve)))(np.array([-1, 0.5, 1, 2, 3]))
    np.testing.assert_allclose(both, [[0, 0.5, 1, 4, 4], [0, 1, 2, 1.5, 0]])


def test_each_sample_has_its_own_times_and_a_grid_that_is_too_coarse_says_so():
    def end(rate, times):
        layer = gj.Layer(gj.Vohradsky([[0.0]], max_rate=0, decay=rate), steps=2)
        solution = layer(np.ones(1), times=times)
        return solution.levels[-1, 0], solution.status

    rates = np.array([0.0, 0.5, 0.5, 8, 5, 0.5, -1])
    times = np.array(
        [[0, 1, 2], [1, 1.2, 2], [0, 1, 1], [0, 1, 2], [0, 1, 2], [0, 2, 1], [0, 1, 2]]
    )
    solve = jax.jit(jax.vmap(jax.value_and_grad(end, (0, 1), has_aux=True)))
    (levels, status), (by_rate, by_time) = solve(rates, times)
    failures = ["too few steps", "too few steps", "bad times", "blew up"]
    assert [gj.Status(int(code)).text for code in status] == ["ok"] * 3 + failures
    exact = np.exp([0, -0.5, -0.5])
    np.testing.assert_allclose(levels[:3], exact, rtol=1e-4)
    np.testing.assert_allclose(by_rate[:3], -exact * [2, 1, 1], rtol=1e-3)
    np.testing.assert_allclose(by_time[:3, 2], -exact * rates[:3], rtol=1e-3, atol=1e-12)
    assert not by_rate[3:6].any() and not by_time[3:].any()


def test_hills_value_and_slope_at_a_dose_or_level_of_zero():
    # The rate is (1 + 5 r) / (1 + r) with r = (u / 2)^n, for a gene and for a stimulus.
    @jax.jit
    @jax.value_and_grad
    def rate(inputs, power):
        model = gj.Hill.from_edges([(0, 1), (2, 1)], 5, 2, power, genes=2, stimuli=["u"])
        return model.production(0.0, inputs[:2], inputs[2:])[1]

    for power, slope in [(1.0, 2), (2.0, 0)]:
        for zero in (0.0, 1e-12, -1e-12):
            np.testing.assert_allclose(
                rate(np.full(3, zero), power)[1], [slope, 0, slope], atol=1e-8
            )
    value, slopes = rate(np.zeros(3), 0.3)
    assert value == 1 and 1e3 < slopes[0] < np.inf


@pytest.mark.parametrize("level", [0.0, 5e-10])
def test_an_s_systems_slopes_at_a_level_of_zero(level):
    # The first gene makes the second by order 1 and the third by order 2, and removes the fourth.
    g, h = np.zeros((4, 4)), np.eye(4)
    g[0, 1:3], h[0, 3] = (1, 2), 1
    slopes = jax.jit(jax.jacrev(lambda x: gj.SSystem(2, g, 3, h)(0.0, x)))
    np.testing.assert_allclose(slopes(np.array([level, 1, 1, 1]))[:, 0], [-3, 2, 0, -3], atol=1e-7)


def test_a_gene_that_is_knocked_out_and_gone_has_no_noise():
    noise = gj.Vohradsky(np.eye(1)).noise_scale
    scale = jax.jit(jax.value_and_grad(lambda x: noise(0.0, x, Conditions(np.zeros(1)))[0]))
    assert scale(np.zeros(1)) == (0, 0)


@pytest.mark.parametrize(
    "model",
    [
        gj.Hill([[2.0, 1], [3, 0.5]], 0.7, protein_decay=2),
        gj.SSystem.from_edges([(0, 1)], 2, 0.5, 3, 1),
        gj.Vohradsky.from_edges([(0, 1)], 2.0),
        gj.Polynomial(np.eye(2)),
    ],
    ids=lambda model: type(model).__name__,
)
def test_every_property_can_be_traced(model):
    kind, units = type(model), gj.Units(2, 1, log2=True)
    names = [name for name in dir(kind) if isinstance(getattr(kind, name), property)]

    def read(model, levels):
        str(model)
        values = [getattr(model, name) for name in names]
        return eqx.filter([*values, units.to_model(levels), units.to_user(levels)], eqx.is_array)

    levels = np.array([0.5, 3.0])
    jax.tree.map(np.testing.assert_allclose, jax.jit(read)(model, levels), read(model, levels))


def test_the_gradient_of_hills_weight_reaches_its_folds():
    gradient = eqx.filter_jit(eqx.filter_grad(lambda model: (model.weight**2).sum()))
    found = gradient(gj.Hill([[2.0, 1], [3, 1]]))
    np.testing.assert_allclose(found.log_fold, 2 * np.log([2, 3]))
    assert str(found).startswith("Hill(")


class Nameless(gj.AbstractModel):
    def vector_field(self, t, x, stimuli):
        return -x


PAIR = gj.Hill(np.full((4, 2), 2.0), protein_decay=1, stimuli=["u", "v"])
WRONG = {
    "short": (PAIR, {"perturbation": [0]}, r"perturbation has shape \(1,\)"),
    "between": (PAIR, {"perturbation": [0, 1, 1]}, "2 genes .or of the 4 states"),
    "number": (PAIR, {"perturbation": 0.5}, r"perturbation has shape \(\)"),
    "nameless": (Nameless(), {"perturbation": [0]}, "each of the 2 genes"),
    "doses": (PAIR, {"stimuli": [1]}, "each of the 2 stimuli"),
    "no-stimuli": (gj.Hill(np.full((2, 2), 2.0)), {"stimuli": [1]}, "2 levels and 0 stimuli"),
    "start": (PAIR, {"start": [1]}, "each of the 2 genes"),
    "function": (PAIR, {"perturbation": lambda t: jnp.ones(1)}, "perturbation has shape"),
    "scheduled": (PAIR, {"stimuli": gj.Schedule([1], [[0], [1]])}, "each of the 2 stimuli"),
    "schedule": (PAIR, {"stimuli": gj.Schedule([1, 2], np.eye(2))}, "and one more"),
    "curve": (PAIR, {"stimuli": Curve([0, 1, 2], np.eye(2))}, "a row of values for each"),
    "times": (PAIR, {"times": [0, 2, 1]}, "in order"),
}


@pytest.mark.parametrize("case", WRONG)
def test_inputs_of_the_wrong_length_are_refused(case):
    model, inputs, message = WRONG[case]
    layers = [gj.Layer(model, (0, 1), steps=1), gj.Layer(model, (0, 1)), gj.Layer(model)]
    constant = not any(map(callable, inputs.values()))
    for layer in layers if constant else layers[:2]:
        with pytest.raises(gj.InputError, match=message):
            layer(**{"start": np.ones(2)} | inputs)


def test_the_fastest_rate_is_the_largest_eigenvalue_in_any_units():
    units = np.array([1e-3, 1, 1e4])
    jacobian = np.array([[-1, 30, 0], [-30, -1, 0], [2, 5, -3]]) * units[:, None] / units
    found = jax.jit(lambda: fastest_rate(lambda x: jacobian @ x, jnp.ones(3)))()
    assert found == pytest.approx(30, rel=0.3)


def test_an_iteration_that_stalls_gives_nan_and_no_wrong_answer():
    # No restart makes any progress on a long rotation.
    solve = jax.jit(lambda right: solve_linear(lambda x: jnp.roll(x, 1), right, jnp.ones(600)))
    assert np.isnan(solve(np.eye(600)[0])).all()
    assert not solve(np.zeros(600)).any()
