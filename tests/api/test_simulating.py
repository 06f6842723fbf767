from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp
from scipy.linalg import expm
from scipy.special import expit

import grnjax as gj
from grnjax.analysis.screen import bounds
from grnjax.models import batches
from grnjax.models.batches import time_courses
from grnjax.models.conditions import Conditions
from grnjax.models.status import Solution
from grnjax.solvers.hardware import Hardware
from tests.views.examples import ring

TIMES = np.array([0.0, 1.0, 2.0])


def cascade(rate=2.0, **options):
    """a relaxes to rate / 2, and activates b."""
    return gj.Vohradsky([[0, 3], [0, 0]], 0, rate, 1, genes=["a", "b"], **options)


def linear(weight, bias=0):
    return gj.Linear(weight, bias, genes=["a", "b"])


def lagging():
    return gj.Hill([[1, 9], [1, 1]], protein_decay=2, genes=["a", "b"])


def measured(model, a=(4, 4, 4), inputs=()):
    """A network with this fitted model, whose one series starts with b at 3."""
    data = gj.Expression.from_series([(TIMES, np.c_[a, [3] * 3])], model.genes)
    return replace(ring(model.genes), data=data, fitted=model, fit_settings={"inputs": inputs})


@pytest.mark.parametrize(
    ("options", "rest"),
    [({}, 1), ({"knockout": "a"}, 0), ({"knockdown": ["a"]}, 0.5), ({"overexpress": "a"}, 2)],
)
def test_a_perturbation_multiplies_production(options, rest):
    course = gj.simulate(cascade(), {"b": 0, "a": 3}, TIMES, **options)
    assert course.index.name == "time" and list(course) == ["a", "b"]
    np.testing.assert_allclose(course["a"], rest + (3 - rest) * np.exp(-TIMES), atol=1e-6)


def test_steps_and_functions_of_time_are_followed_in_the_users_units():
    model = cascade(units=gj.Units(scale=[10, 1], time=60))
    runs = [{"a": {60: 0}}, {"a": lambda t: t / 60}]
    course = gj.simulate(model, [10, 0], 60 * TIMES, perturbation=runs)["a"] / 10
    np.testing.assert_allclose(course.loc[0], [1, 1, np.exp(-1)], atol=1e-5)
    np.testing.assert_allclose(course.loc[1], TIMES - 1 + 2 * np.exp(-TIMES), atol=1e-5)


def test_a_model_without_production_is_clamped():
    course = gj.simulate(linear([[-1, 1], [0, -1]], 1), [4, 0], TIMES, knockdown="a")
    np.testing.assert_allclose(course, np.c_[[2] * 3, 3 * (1 - np.exp(-TIMES))], atol=1e-6)


def test_a_stiff_model_is_solved_without_being_asked():
    weight = np.array([[-1e7, 1], [5e6, -1]])
    course = gj.simulate(linear(weight), [1, 1], TIMES)
    np.testing.assert_allclose(course, [np.ones(2) @ expm(weight * t) for t in TIMES], atol=1e-6)


def test_a_blow_up_is_an_error_alone_and_a_warning_in_a_batch():
    model = linear([[40, 0], [0, -1]])
    with pytest.raises(gj.InputError, match="blew up"):
        gj.simulate(model, [1, 1], TIMES)
    with pytest.warns(RuntimeWarning, match="1 of 2 runs failed"):
        course = gj.simulate(model, pd.DataFrame({"b": [1, 1], "a": [1, 0]}), TIMES)
    assert course.loc[0].isna().all(axis=None) and course.loc[1].notna().all(axis=None)


def test_stochastic_runs_have_the_variance_of_a_birth_and_death_process():
    options = {"noise": 1, "runs": 300}
    ends = gj.simulate(cascade(200), [100, 0], [0, 4], **options).xs(4, level="time")["a"]
    assert ends.mean() == pytest.approx(100, abs=2) and ends.var() == pytest.approx(100, rel=0.25)
    band = gj.simulate(cascade(200), [100, 0], [0, 4], interval=0.68, **options).iloc[2]
    np.testing.assert_allclose(band[["lower", "level", "upper"]].tolist(), [90, 100, 110], atol=2.5)


def test_a_screen_gives_each_change_and_an_ensemble_gives_its_range():
    table = gj.screen(cascade()).set_index(["perturbed", "gene"])
    expected = [-1, 1 - 2 * expit(3), 0, -2 * expit(3)]
    np.testing.assert_allclose(table["change"], expected, atol=1e-6)
    assert (table["status"] == "ok").all()
    own = gj.screen([cascade(rate) for rate in range(1, 10)], genes="a").iloc[0]
    np.testing.assert_allclose(own[["lower", "change", "upper"]].tolist(), [-4.5, -2.5, -0.5], 1e-5)


@given(st.integers(9, 40), st.sampled_from([0.5, 0.8]))
def test_an_interval_holds_a_further_draw_as_often_as_it_says(count, interval):
    draws = np.random.default_rng(count).uniform(size=(count, 4000))
    lower, upper = bounds(draws, interval)
    assert np.mean(upper - lower) == pytest.approx(interval, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"knockout": "A"}, "Did you mean 'a'"),
        ({"start": {"a": 1}}, "start lacks b"),
        ({"start": [1, np.nan]}, "must be finite"),
        ({"times": [2, 1]}, "ascending"),
        ({"perturbation": {"a": -1}}, "0 or more"),
        ({"stimuli": {"uv": 1}}, "has no stimulus"),
        ({"interval": 0.9}, "needs 19 or more draws"),
        ({"start": np.ones((3, 2)), "perturbation": [{}, {}]}, "as many starts"),
    ],
)
def test_bad_requests_name_their_remedy(options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.simulate(cascade(), **{"start": [1, 1], "times": TIMES} | options)


def test_wide_batches_agree_with_single_runs():
    starts = np.random.default_rng(0).uniform(size=(5, 2))
    # Room for two runs at once, so the last batch is padded.
    wide, narrow = (
        time_courses(cascade(), starts, TIMES, Conditions(), hardware).levels
        for hardware in (Hardware(wide=True, memory=2**16), Hardware())
    )
    np.testing.assert_allclose(wide, narrow, atol=1e-9)


def test_a_steady_state_that_runs_out_of_steps_gets_more(monkeypatch):
    def needing_steps(solve, setting, model, shared, runs, hardware):
        enough = runs[0][:, 0] <= setting[1]
        status = np.where(enough, gj.Status.OK, gj.Status.TOO_MANY_STEPS)
        return Solution(runs[0] * enough[:, None], status)

    monkeypatch.setattr(batches, "_solve", needing_steps)
    needs = np.array([[5000.0], [10], [1e9], [2000]])
    levels, _ = batches.steady_states(cascade(), needs, Conditions(), Hardware())
    assert levels.ravel().tolist() == [5000, 10, 0, 2000]


def test_perturbing_a_gene_without_targets_says_so(recwarn):
    gj.simulate(cascade(), [1, 1], TIMES, knockout="a")
    assert not recwarn
    with pytest.warns(RuntimeWarning, match="b has no targets"):
        gj.simulate(cascade(), [1, 1], TIMES, knockout="b")


def test_hidden_states_are_read_started_and_perturbed():
    model, start = lagging(), {"a": 1, "b": 1, "a_protein": 3}
    with pytest.warns(RuntimeWarning, match="^b has no targets"):
        course = gj.simulate(model, start, TIMES, knockout=["a_protein", "b"], hidden=True)
    assert list(course) == ["a", "b", "a_protein", "b_protein"]
    expected = np.c_[np.ones(3), 3 * np.exp(-2 * TIMES)]
    np.testing.assert_allclose(course[["a", "a_protein"]], expected, atol=1e-6)


def test_a_knockout_strain_never_had_its_gene_unless_a_start_says_so():
    network = measured(lagging())
    strain = gj.simulate(network, knockout="a", hidden=True)
    np.testing.assert_allclose(strain[["a", "a_protein"]], 0, atol=1e-9)
    np.testing.assert_allclose(strain["b"], 1 + 2 * np.exp(-TIMES), atol=1e-6)
    assert gj.screen(network, genes="a", time=2)["level"][1] == pytest.approx(strain["b"][2.0])
    given = gj.simulate(network, [4, 3], knockout="a")
    np.testing.assert_allclose(given["a"], 4 * np.exp(-TIMES), 1e-6)


def test_a_clamped_strain_has_its_factor_once():
    network = measured(linear([[-1, 1], [0, -1]], 1))
    np.testing.assert_allclose(gj.simulate(network, knockdown="a")["a"], 2)


def test_an_input_follows_its_measurements_times_its_factor():
    units, times = gj.Units(scale=[2, 1], time=2), np.array([0, 0.5, 3])
    network = measured(cascade(units=units), a=(0.4, np.nan, -1.2), inputs=("a",))

    def a(t):
        return np.interp(t, [0, 2], [0.4, -1.2]) / 2

    def field(t, b):
        return (2 * expit(3 * a(t) / 2) - b) / 2

    b = solve_ivp(field, (0, 3), [3], t_eval=times, rtol=1e-10, atol=1e-12).y[0]
    course = gj.simulate(network, times=times, knockdown="a")
    np.testing.assert_allclose(course, np.c_[a(times), b], atol=1e-6)
    # At the steady state it has its last level.
    table = gj.screen(network, genes="a")
    np.testing.assert_allclose(table["control"], [-1.2, 2 * expit(3 * -0.6)], atol=1e-6)
    np.testing.assert_allclose(table["level"], [0, 1], atol=1e-6)
