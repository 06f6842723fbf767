import equinox as eqx
import jax
import numpy as np
import pytest

import grnjax as gj
from tests.io.sbml.files import reference, saved, sbml

TIMES = np.array([0.0, 1.0, 4.0])


def gene(folder, transcription=1, translation=1, binding=1, logistic=1):
    """Each argument is a factor that a perturbation should amount to."""
    species = {"M": {"initialConcentration": 1, "name": "the mRNA"}, "P": 0.5, "C": 0.1, "L": 0.2}
    options = {
        "species": species | {"S": {"initialConcentration": 2, "constant": "true"}, "all": {}},
        "parameters": {"k": 2},
        "rules": {"all": "P + C", "L'": f"{logistic} * P * L - L^2"},
        "reactions": [
            (" -> M", f"{transcription} * k * S / (1 + P^1.5) - M"),
            ("M -> M + P", f"{translation} * M"),
            ("P -> C", f"{binding} * P - 0.5 * C"),
            ("P -> ", "P"),
        ],
    }
    return saved(folder, sbml(**options))


def test_perturbations_and_doses_do_what_editing_the_file_does(tmp_path):
    model, columns = gj.load(gene(tmp_path)), ["M", "P", "C", "L", "S", "all"]
    runs = [
        ({"the mRNA": 0}, {}, {"transcription": 0}, {}),
        ({"P": 0.5, "L": 2}, {}, {"translation": 0.5, "logistic": 2}, {}),
        ({"C": 3}, {"k": 0.5}, {"binding": 3}, {"k": 0.5}),
        ({"S": 0.25}, {}, {}, {"[S]": 0.5}),
        ({}, {"S": 7}, {}, {"[S]": 7}),
    ]
    factors, doses, *_ = map(list, zip(*runs, strict=True))
    with pytest.warns(RuntimeWarning, match="L has no targets"):
        course = gj.simulate(model, {"C": 0.3}, TIMES, perturbation=factors, stimuli=doses)
    assert list(course) == columns
    for run, (*_, edits, values) in enumerate(runs):
        theirs = reference(gene(tmp_path, **edits), TIMES, columns, C=0.3, **values)
        np.testing.assert_allclose(course.loc[run], theirs, rtol=1e-6, atol=1e-9)


def test_no_pulse_is_stepped_over_and_its_time_has_a_gradient(tmp_path, x64):
    rules = {
        "A'": "piecewise(1, time > on && time <= 300.01, 0)",
        "B'": "piecewise(1, rem(time, 24) < 0.01, 0, time == 24, 0)",
        "C'": "exp(-(time - 700)^2)",
    }
    model = gj.load(saved(tmp_path, sbml(dict.fromkeys("ABC", 1), (), {"on": 300}, rules)))
    span = np.array([0, 1e3])
    levels = gj.integrate(model, model.start, span, autodiff="forward").levels[-1]
    np.testing.assert_allclose(levels - 1, [0.01, 0.42, np.sqrt(np.pi)], rtol=1e-6)

    def switches(on):
        return model.with_parameters({"on": on}).switches(*(span * 0.02 + 290), 3)

    found = jax.jit(lambda on: jax.jvp(switches, (on,), (1.0,)))(300.0)
    np.testing.assert_allclose(np.array(found)[:, :2], [[300, 300.01], [1, 0]])
    with pytest.raises(gj.InputError, match="no steady state"):
        gj.screen(model)


def test_gradients_pass_an_unused_branch_and_a_root_of_zero(tmp_path, x64):
    rules = {"A'": "piecewise(k * ln(A), A > 0, k^2) + sqrt(A)"}
    model = gj.load(saved(tmp_path, sbml({"A": 0}, (), {"k": 3}, rules)))
    gradient = eqx.filter_jit(eqx.filter_grad(lambda model: model(0.0, np.zeros(1))[0]))(model)
    assert gradient.parameters["k"] * model.scales[0] == pytest.approx(6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": {"m": 1}}, "Did you mean 'M'"),
        ({"start": {"all": 1}}, "all follows from other values"),
        ({"parameters": {"q": 1}}, "Unknown parameter"),
        ({"stimuli": {"M": 1}}, "Unknown stimulus"),
    ],
    ids=["start", "rule", "parameter", "stimulus"],
)
def test_bad_requests_name_their_remedy(tmp_path, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.simulate(gene(tmp_path), **options)
