"""Fitting, on data that scipy integrated. Most cases share their shapes, and so their code."""

import io
from dataclasses import replace
from typing import get_args

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from typer.testing import CliRunner

import grnjax as gj
from grnjax.cli.app import app
from grnjax.fitting.courses import Courses
from grnjax.fitting.families import Kind, Wiring, first_guess
from grnjax.fitting.prediction import predict
from grnjax.fitting.quasi_newton import Whitening, descend, group
from grnjax.fitting.scaling import in_user_units
from grnjax.fitting.trainer import Trainer
from grnjax.fitting.wiring import layout
from grnjax.models.conditions import Conditions
from tests.fitting.circuit import BIAS, DECAY, EDGES, GENES, RATE, WEIGHT, integrated, measured


@pytest.fixture(scope="module")
def fitted(network):
    return gj.fit_network(network, ensemble=3)


def test_noise_free_data_with_gaps_and_uneven_times_give_back_the_parameters(clean):
    gaps = np.random.default_rng(2).random(clean.levels.shape) < 0.15
    model = gj.fit(replace(clean, levels=np.where(gaps, np.nan, clean.levels)), edges=EDGES)
    np.testing.assert_allclose(model.weight, WEIGHT, rtol=1e-3)
    np.testing.assert_allclose([model.bias, model.max_rate, model.decay], [BIAS, RATE, DECAY], 1e-3)
    np.testing.assert_allclose(predict(model, clean), clean.levels, atol=1e-4)


def test_held_out_errors_are_near_the_noise_and_never_see_their_data(fitted, network):
    errors = fitted.tables["fit"]
    assert errors["held_out_error"].between(0.01, 0.08).all()
    assert (errors["baseline_error"] > errors["held_out_error"]).all() and not fitted.warnings
    assert "unreported_stimuli" not in fitted.tables
    noise = np.random.default_rng(3).uniform(size=network.data.levels.shape)
    hopeless = gj.fit_network(replace(network, data=replace(network.data, levels=noise)))
    assert (hopeless.tables["fit"][["held_out_error", "guided_error"]] > 0.15).all(axis=None)
    with pytest.warns(RuntimeWarning, match="hardly better"):
        gj.simulate(hopeless)


def test_an_unreported_stimulus_misleads_neither_the_parameters_nor_the_check(clean, tmp_path):
    times, starts = clean.series[0].times, clean.levels[::10]
    parts = []
    for number, start in enumerate(starts):
        pushed = np.arange(3) == number

        def field(t, x, pushed=pushed):
            return RATE * expit(x @ WEIGHT + BIAS) - DECAY * x + 2 * pushed * (t < 0.8)

        parts.append((times, integrated(field, [start], times).levels))
    result = gj.fit_network(measured(gj.Expression.from_series(parts), 0.01), edges=EDGES)
    np.testing.assert_allclose(predict(result.fitted, clean), clean.levels, atol=0.15)
    assert not result.warnings
    found = result.tables["unreported_stimuli"].query("probability > 0.5")
    assert list(zip(found["series"], found["gene"], found["until"].round(6), strict=True)) == [
        (f"series{number + 1}", gene, 0.8) for number, gene in enumerate(GENES)
    ]
    np.testing.assert_allclose(found["effect"], 2 / DECAY, rtol=0.1)
    # The report draws the run that was fitted, which the model alone would not give.
    given = result.data.levels
    np.testing.assert_allclose(result.stimulated, given, atol=0.1)
    assert np.abs(predict(result.fitted, result.data) - given).max() > 0.5
    # A fit to data alone has no scored edges, and must still give a report of its runs.
    assert "the fitted model, run from" in gj.report(result, tmp_path / "r.html").read_text("utf-8")


@pytest.mark.parametrize("kind", ["hill", "vohradsky", "s-system", "linear"])
def test_a_first_guess_rests_at_the_mean_with_the_networks_effects(kind, x64):
    levels = np.random.default_rng(0).uniform(0.9, 1, (9, 3)) * [1, 0.6, 0.8]
    courses = Courses(np.zeros((9, 1)), levels, np.ones((9, 3)), Conditions(), *np.ones((2, 3)))
    wiring = Wiring(WEIGHT != 0, np.sign(WEIGHT), WEIGHT / 30)
    guess, mean = first_guess(kind, wiring, courses, 4, 0.5)[0], levels.mean(0)
    np.testing.assert_allclose(guess(0, mean), 0, atol=1e-12)
    slopes = np.array([guess(0, mean + step) for step in 1e-6 * np.eye(3)]) / 1e-6
    lasting = (slopes / 0.5 + np.eye(3)) * levels.std(0)[:, None] / levels.std(0)
    np.testing.assert_allclose(lasting, WEIGHT / 30, atol=2e-3)


@pytest.mark.parametrize(("effect", "used"), [(0.5, True), (1.5, False), (-1.5, True)])
def test_effects_are_used_unless_their_feedback_would_run_away(effect, used, clean):
    loop = {"regulator": ["G1", "G2"], "target": ["G2", "G1"], "effect": [1, effect]}
    (wiring,) = layout(clean, GENES, [pd.DataFrame(loop).assign(sign=1, prior_scale=1)]).wirings
    assert (wiring.effects is not None) == used


@pytest.mark.parametrize("step", [2, 9])
def test_an_interrupted_fit_resumes_to_the_same_models(step, network, fitted, tmp_path, interrupt):
    network.save(tmp_path)
    begun = interrupt(Trainer, step)
    with pytest.raises(KeyboardInterrupt):
        gj.fit(tmp_path, ensemble=3, workers=1)
    resumed = gj.fit_network(tmp_path, ensemble=3, workers=1)
    assert begun[step].stage > 0 or step < 3  # the first three steps are the kinds' trials
    assert eqx.tree_equal((resumed.fitted, resumed.ensemble), (fitted.fitted, fitted.ensemble))
    pd.testing.assert_frame_equal(resumed.tables["fit"], fitted.tables["fit"], check_exact=True)


def test_an_ensemble_spreads_about_the_truth(fitted):
    decays = np.array([member.decay for member in fitted.ensemble])
    assert (decays.std(0) > 1e-3).all()
    np.testing.assert_allclose(decays.mean(0), DECAY, rtol=0.3)


def test_units_do_not_change_the_answer(fitted, network):
    data, scale = network.data, np.array([1e-12, 50, 1e9])
    series = tuple(replace(s, times=3600 * s.times) for s in data.series)
    scaled = replace(data, levels=data.levels * scale, series=series)
    model = gj.fit(replace(network, data=scaled))
    expected = predict(fitted.fitted, data)
    np.testing.assert_allclose(predict(model, scaled) / scale, expected, atol=2e-3)


@pytest.mark.filterwarnings("ignore:The fitted model")
@pytest.mark.parametrize("level", [0.0, 5.0, -3.0, np.nan])
def test_a_constant_or_empty_gene_leaves_a_sound_model(network, level):
    data = replace(network.data, levels=network.data.levels * [1, 0, 1] + [0, level, 0])
    predicted = predict(gj.fit(replace(network, data=data)), data)
    assert np.isfinite(predicted).all()
    assert np.abs(predicted - data.levels)[:, 2].mean() < 0.25
    if np.isfinite(level):
        np.testing.assert_allclose(predicted[:, 1], level, atol=0.02)


def test_perturbed_series_and_steady_states_are_trained_on_as_such():
    factors, times = np.array([[1, 1, 1], [0, 1, 1], [1, 2, 1], [1, 1, 0.3]]), np.arange(8) / 2
    parts = [
        integrated(
            lambda t, x, f=f: f * RATE * expit(x @ WEIGHT + BIAS) - DECAY * x,
            [[0.1, 2, 0.2]],
            np.append(times, 60),
        ).levels
        for f in factors
    ]
    series = tuple(gj.Series(f"s{k}", 9 * k + np.arange(8), times) for k in range(4))
    data = gj.Expression(np.vstack(parts), GENES, series, perturbation=factors.repeat(9, 0))
    model = gj.fit(measured(data, 0.003), "vohradsky", edges=EDGES)
    np.testing.assert_allclose(model.decay, DECAY, rtol=0.05)


class Brusselator(gj.AbstractModel):
    rates: jax.Array

    def vector_field(self, t, x, stimuli):
        a, b = self.rates
        flow = x[0] ** 2 * x[1] - b * x[0]
        return jnp.stack([a - x[0] + flow, -flow])


def test_a_users_oscillator_is_fitted_to_one_long_noisy_series_from_a_poor_guess():
    def field(t, x):
        flow = x[0] ** 2 * x[1] - 2.5 * x[0]
        return [1 - x[0] + flow, -flow]

    data = measured(integrated(field, [[1, 1]], np.arange(0, 80, 0.4)), 0.2)
    model = gj.fit(data, Brusselator(np.array([2.0, 1.0])))
    np.testing.assert_allclose(model.rates, [1, 2.5], rtol=0.01)


@pytest.mark.parametrize("kind", get_args(Kind))
def test_a_model_in_the_users_units_has_the_same_dynamics(kind, x64):
    rng = np.random.default_rng(0)
    prior_scale = np.vstack([WEIGHT != 0, np.ones(3)])
    levels, doses = rng.uniform(0.2, 1, (4, 3)), Conditions(stimuli=np.ones((4, 1)))
    courses = Courses(np.zeros((4, 1)), levels, np.ones((4, 3)), doses, np.ones(3), np.ones(3))
    guess = first_guess(kind, Wiring(prior_scale, -prior_scale), courses, 9, 0.5)[0]
    units = gj.Units(scale=[0.01, 30, 4], time=7)
    model = in_user_units(guess, prior_scale > 0, units, (GENES, ("uv",)))
    state, dose = guess.initial_state(levels[0]), Conditions(stimuli=[0.4])
    scale = np.resize(units.scale, len(state))
    assert model.units == gj.Units()
    np.testing.assert_allclose(model(0, state * scale, dose), guess(0, state, dose) * scale / 7)


def test_whitened_descent_solves_an_ill_conditioned_ridge_regression():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(200, 12)) @ np.kron(np.eye(3), np.vander([1, 2, 3, 4])) * 100
    target = design @ rng.normal(size=12) / 3

    def evaluate(point):
        residual = design @ point - target
        return (residual @ residual + point @ point) / 2, residual @ design + point

    cost, gradient = evaluate(np.zeros(12))
    blocks = group(np.arange(12) // 4, 8)
    whitening = Whitening.of(rng.normal(size=(16, 200)) @ design, gradient, blocks)
    point, _ = descend(
        evaluate, np.zeros(12), cost, gradient, whitening, evaluations=60, tolerance=0
    )
    exact = np.linalg.solve(design.T @ design + np.eye(12), target @ design)
    np.testing.assert_allclose(point, exact, atol=1e-4)


def test_blocks_hold_each_parameter_once_and_one_label_each():
    labels = np.array([3, -2, 3, 3, 0, 3, 0, 3])
    blocks = [members.tolist() for stacked in group(labels, 3) for members in stacked]
    assert sorted(blocks) == [[0, 2, 3], [1], [4, 6], [5, 7]]


def test_a_descent_backs_away_from_where_the_cost_is_not_finite():
    def evaluate(point):
        wall = np.nan if point[0] > 1.5 else 0
        return (point[0] - 1) ** 2 * 50 + wall, 100 * (point - 1)

    start, too_bold = np.zeros(1), Whitening([np.zeros((1, 1), int)], [np.ones((1, 1, 1))])
    point, cost = descend(evaluate, start, *evaluate(start), too_bold, evaluations=30, tolerance=0)
    np.testing.assert_allclose([*point, cost], [1, 0], atol=1e-6)


def test_the_commands_add_a_model_to_a_folder_and_simulate_it(network, fitted, tmp_path):
    def table(*words):
        result = CliRunner().invoke(app, [*words, str(tmp_path)], catch_exceptions=False)
        return pd.read_csv(io.StringIO(result.stdout), sep="\t")

    network.save(tmp_path)
    with pytest.raises(gj.InputError, match="grnjax fit"):
        table("simulate")
    pd.testing.assert_frame_equal(table("fit"), fitted.tables["fit"], check_dtype=False)
    course = table("simulate", "--perturb", "G1=0@0")
    assert list(course) == ["time", *GENES]
    first = network.data.levels[0, 0]
    decayed = first * np.exp(-gj.load(tmp_path).fitted.decay[0] * course["time"])
    np.testing.assert_allclose(course["G1"], decayed, atol=1e-5)


def test_bad_requests_name_their_remedy(network):
    snapshot = gj.Expression.from_series([([0], np.ones((1, 3)))])
    for source, options, message in [
        (network, {"model": "hil"}, "Did you mean 'hill'"),
        (network, {"holdout": 0.9}, "holdout must be"),
        (network, {"model": Brusselator((1.0, 2.0))}, "no parameters"),
        (network.data, {}, "Give edges="),
        (snapshot, {"edges": EDGES}, "two or more distinct times"),
    ]:
        with pytest.raises(gj.InputError, match=message):
            gj.fit(source, **options)
