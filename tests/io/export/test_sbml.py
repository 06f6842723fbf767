from dataclasses import replace

import equinox as eqx
import numpy as np
import pytest

import grnjax as gj
from grnjax.models.conditions import Conditions
from grnjax.models.polynomial import Polynomial
from grnjax.models.units import Units
from tests.views.examples import HOSTILE, ring

libsbml = pytest.importorskip("libsbml")
roadrunner = pytest.importorskip("roadrunner")

GENES = ("time", "a&b", "pi")
WEIGHT = np.array([[0, 2.0, -1], [-3, 0, 1.5], [1, -2, 0.5], [0.7, 0, -0.4]])
NAMES = {"genes": GENES, "stimuli": ("heat shock",)}
SCALED = Units(scale=[200.0, 0.01, 1], time=30.0)
MODELS = {
    "Hill": lambda: gj.Hill(
        np.exp(WEIGHT), 0.7, 1.5, protein_decay=[1, 2, 3], units=SCALED, **NAMES
    ),
    "Vohradsky": lambda: gj.Vohradsky(
        WEIGHT, [0.1, -1, 0], [1, 2, 3], [0.5, 1, 2], units=SCALED, **NAMES
    ),
    "SSystem": lambda: gj.SSystem(
        [2, 1, 3],
        WEIGHT / 8,
        [1, 2, 2],
        np.eye(4, 3) * 0.8,
        units=replace(SCALED, log2=True),
        **NAMES,
    ),
    "Linear": lambda: gj.Linear(
        WEIGHT - 2 * np.eye(4, 3), [0.5, 0, -1], units=replace(SCALED, offset=[-50, 3, 0]), **NAMES
    ),
}


def run(path, times, **parameters):
    """libRoadRunner's time courses of the three genes."""
    runner = roadrunner.RoadRunner(str(path))
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-10, 1e-13
    for name, value in parameters.items():
        runner[name] = value
    return np.array(runner.simulate(times=list(times)))[:, 1:4]


def complaints(path):
    document = libsbml.readSBMLFromFile(str(path))
    document.checkConsistency()
    return [document.getError(i).getMessage() for i in range(document.getNumErrors())]


@pytest.mark.parametrize("kind", MODELS)
def test_sbml_is_valid_and_roadrunner_follows_our_trajectories(tmp_path, x64, kind):
    model = MODELS[kind]()
    units, start, times = model.units, np.array([0.4, 1.2, 0.8]), np.linspace(0, 120, 13)
    path = gj.export(model, tmp_path / "model.xml", start=units.to_user(start))
    assert complaints(path) == []
    knockdown = {} if kind == "Linear" else {"transcription_a_b": 0.3, "transcription_pi_": 0}
    factors = np.array([1, 0.3, 0]) if knockdown else None
    ours = gj.integrate(
        model, start, times / units.time, stimuli=np.array([0.6]), perturbation=factors
    )
    theirs = run(path, times, heat_shock=0.6, **knockdown)
    np.testing.assert_allclose(replace(units, log2=False).to_model(theirs), ours.levels, atol=1e-6)


def test_a_network_exports_its_fitted_model_with_its_names_start_and_time_unit(tmp_path, x64):
    count = len(HOSTILE)
    net = ring(
        model=gj.Linear(-np.eye(count), genes=HOSTILE),
        fitted=gj.Vohradsky(np.eye(count), genes=HOSTILE),
    )
    path = gj.export(net, tmp_path / "model.sbml")
    assert complaints(path) == []
    document = libsbml.readSBMLFromFile(str(path))
    model = document.getModel()
    assert tuple(species.getName() for species in model.getListOfSpecies()) == HOSTILE
    levels = [species.getInitialConcentration() for species in model.getListOfSpecies()]
    np.testing.assert_allclose(levels, net.data.levels[0])
    assert model.getUnitDefinition(model.getTimeUnits()).getUnit(0).getMultiplier() == 3600
    assert model.getParameter("max_rate_1").getValue() == 1


def test_names_that_would_share_an_id_stay_apart(tmp_path, x64):
    model = gj.Linear(-np.diag([1.0, 2, 3]), genes=("a-b", "a b", "weight_1_1"))
    path = gj.export(model, tmp_path / "model.xml")
    np.testing.assert_allclose(run(path, [0, 1])[1], np.exp([-1, -2, -3]), rtol=1e-6)


def test_an_s_system_can_start_from_zero(tmp_path, x64):
    model = gj.SSystem(1.0, -0.1 * np.roll(np.eye(3), 1, axis=1), 1.0, np.eye(3))
    start, times = np.array([0, 1.0, 2.0]), np.linspace(0, 3, 4)
    theirs = run(gj.export(model, tmp_path / "model.xml", start=start), times)
    np.testing.assert_allclose(theirs, gj.integrate(model, start, times).levels, atol=1e-5)


def test_a_network_without_equations_is_told_to_fit(tmp_path):
    with pytest.raises(gj.InputError, match="grnjax fit"):
        gj.export(ring(), tmp_path / "model.xml")


def test_a_model_without_formulas_is_told_what_to_add(tmp_path):
    class Decay(gj.AbstractModel):
        def vector_field(self, t, x, stimuli):
            return -x

    with pytest.raises(gj.InputError, match="`formulas` method"):
        gj.export(Decay(genes=["A"]), tmp_path / "model.xml")


def test_products_of_genes_follow_the_closed_form(tmp_path):
    model = Polynomial(np.zeros((3, 3)), terms=[(0, 0, 0), (1, 2, 1)], strength=[-1.0, -0.5])
    path = gj.export(model, tmp_path / "model.xml", start={"G3": 4, "G1": 2, "G2": 1})
    assert complaints(path) == []
    np.testing.assert_allclose(run(path, [0, 1])[1], [2 / 3, np.exp(-2), 4], rtol=1e-6)


def test_roadrunners_repressilator_gives_back_its_three_repressions(data_folder):
    from experiments.outputs.repressilator import MRNAS, repressilator

    data = repressilator(data_folder / "sbml" / "BIOMD0000000012.xml", MRNAS, series=5, noise=0.1)
    found = gj.infer(data).called.query("sign == '-'").nsmallest(3, "effect")
    assert sorted(found["regulator"] + found["target"]) == ["XY", "YZ", "ZX"]


@pytest.mark.parametrize("kind", MODELS)
def test_an_export_is_read_back_with_its_names_doses_and_perturbations(tmp_path, x64, kind):
    model, levels = MODELS[kind](), np.array([0.4, 1.2, 0.8])
    path = gj.export(model, tmp_path / "model.xml", stimuli={"heat shock": 0.6})
    again, linear = gj.load(path), replace(model.units, log2=False)
    assert (again.genes, again.states, again.stimuli) == (model.genes, model.states, model.stimuli)
    factors, doses = np.array([1, 0.3, 0]), np.array([0.6])

    @eqx.filter_jit
    def rates(model, levels, doses):
        return model(0.0, model.initial_state(levels), Conditions(factors, doses))

    ours = rates(again, again.units.to_model(linear.to_user(levels)), None) * again.scales
    scales = np.pad(SCALED.scale, (0, len(ours) - 3), constant_values=1) / SCALED.time
    np.testing.assert_allclose(ours, rates(model, levels, doses) * scales, rtol=1e-10)


def test_a_network_exports_the_doses_of_its_series(tmp_path):
    data = gj.Expression(
        np.zeros((3, 3)),
        ("a", "b", "c"),
        (gj.Series("pulse", [0, 1, 2], [5, 6, 8]),),
        stimuli=np.array([[0], [3.0], [0.5]]),
        stimulus_names=("uv",),
    )
    counter = gj.Linear(np.eye(4)[:, 3:] * [1, 2, 0], genes=data.genes, stimuli=["uv"])
    path = gj.export(replace(ring(), data=data, fitted=counter), tmp_path / "model.xml")
    assert complaints(path) == []
    np.testing.assert_allclose(run(path, [0, 1, 3])[:, 0], [0, 3, 4], rtol=1e-6)
    np.testing.assert_allclose(run(path, [0, 1], uv=1)[1, 0], 1, rtol=1e-6)


def test_a_shallow_hill_edge_without_its_dose_has_no_effect(tmp_path):
    model = gj.Hill([[1, 1, 1]] * 3 + [[50, 1, 1]], cooperativity=0.2, **NAMES)
    path = gj.export(model, tmp_path / "model.xml", start=np.ones(3))
    np.testing.assert_allclose(run(path, [0, 5]), 1, atol=1e-8)
