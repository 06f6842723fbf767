import numpy as np
import pytest
from scipy.integrate import solve_ivp

import grnjax as gj
from grnjax.io.saved.file import read_tree, write_tree
from tests.io.sbml.features import FEATURES, FUNCTIONS
from tests.io.sbml.files import math, reference, roadrunner, saved, sbml, tag

DECAY = {"species": {"A": 1}, "parameters": {"k": 1}, "reactions": [("A -> ", "k * A")]}
PACKAGE = 'xmlns:{0}="http://www.sbml.org/sbml/level3/version1/{0}/version1" {0}:required="true"'
EVENT = tag(
    "event",
    tag("trigger", math("time > 1"), initialValue="true", persistent="true"),
    id="wash",
    useValuesFromTriggerTime="true",
)


def state_ids(model):
    """An amount, which libRoadRunner gives for a bare id, is named `amount(id)`."""
    return [name.removeprefix("amount(").removesuffix(")") for name in model.states]


@pytest.mark.parametrize("feature", [name for name in FEATURES if "time" not in name])
def test_the_equations_of_each_feature_follow_roadrunner(tmp_path, feature):
    path, times = saved(tmp_path, sbml(**FEATURES[feature])), np.linspace(0, 2, 5)
    model = gj.load(path)
    start, options = model.initial_state(model.start), {"rtol": 1e-9, "atol": 1e-11}
    ours = solve_ivp(model.host_field(), (0, 2), start, t_eval=times, **options).y.T * model.scales
    amounts = [
        name for name, own in zip(state_ids(model), model.states, strict=True) if name != own
    ]
    theirs = reference(path, times, state_ids(model), amounts)
    np.testing.assert_allclose(ours / abs(theirs).max(0), theirs / abs(theirs).max(0), atol=1e-6)


def test_every_function_has_roadrunners_value(tmp_path):
    names = [f"F{number}" for number in range(len(FUNCTIONS))]
    rules = dict(zip(names, FUNCTIONS, strict=True)) | {f"x{name}'": name for name in names}
    parameters = dict.fromkeys(names) | {f"x{name}": 1 for name in names}
    path = saved(tmp_path, sbml({"A": 0.5}, (), parameters, rules))
    model, runner = gj.load(path), roadrunner.RoadRunner(str(path))
    for level in 0.05, 0.25, 0.62, 0.93:
        runner["A"] = level
        rates = model.host_field()(0.0, np.full(len(model.genes), level)) * model.scales
        np.testing.assert_allclose(rates[1:], [runner[name] for name in names], rtol=1e-12)


@pytest.mark.parametrize("number", [12, 15, 273, 412, 507])
def test_biomodels_have_roadrunners_start_and_rates(data_folder, number):
    path = data_folder / "sbml" / f"BIOMD{number:010}.xml"
    model, runner = gj.load(path), roadrunner.RoadRunner(str(path))
    np.testing.assert_allclose(model.units.to_user(model.start), [runner[g] for g in model.genes])
    levels = np.random.default_rng(0).uniform(0.1, 2, len(model.genes))
    runner.model.setTime(11.7)
    for gene, level in zip(model.genes, levels, strict=True):
        runner[gene] = level
    ours = model.host_field()(11.7, levels / model.scales) * model.scales
    moving = runner.model.getFloatingSpeciesIds()
    theirs = [runner[f"{gene}'"] if gene in moving else 0 for gene in model.genes]
    np.testing.assert_allclose(ours, theirs, rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"extra": tag("listOfEvents", EVENT)}, r"events \(wash on line"),
        ({"extra": tag("listOfRules", tag("algebraicRule", math("A - k")))}, "algebraic rules"),
        ({"reactions": [("A -> ", "delay(A, 1)")]}, "line .*uses a delay"),
        ({"reactions": [("A -> ", "rateOf(A)")]}, "rateOf"),
        ({"header": PACKAGE.format("comp"), "level": (3, 1)}, "package comp"),
        ({"header": PACKAGE.format("novel"), "level": (3, 1)}, "package .*novel"),
        ({"reactions": [("A -> ", "q * A")]}, "uses q, which the file does not define"),
        ({"reactions": [("Z -> ", "1")]}, "uses Z"),
        ({"reactions": [("A -> ", "f(A)")]}, "calls f"),
        ({"reactions": [("A -> ", "f(A)")], "functions": {"f": "lambda(x, f(x))"}}, "calls itself"),
        ({"reactions": [("A -> ", "1 / (A - 1)")]}, "rate at the start of A"),
        ({"parameters": {"k": None}}, "parameter k has no value"),
        ({"parameters": {"k": "fast"}}, "line .*not valid SBML"),
        ({"parameters": {"k": 1, "A": 2}}, "a second element has the id A"),
        ({"species": {"A": {}}}, "species A has no initial value"),
        ({"rules": {"k": "2 * k"}}, "in terms of itself"),
        ({"rules": {"A'": "1"}}, "which reactions change too"),
        ({"species": {}, "reactions": []}, "nothing to simulate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_simulated_is_refused_by_name(tmp_path, change, message):
    with pytest.raises(gj.InputError, match=message):
        gj.load(saved(tmp_path, sbml(**DECAY | change)))


def test_fast_reactions_and_other_files_are_refused(tmp_path):
    fast = sbml(**DECAY, level=(3, 1)).replace('fast="false"', 'fast="true"')
    for text, message in {fast: "fast reactions", "<html/>": "SBML", fast[:300]: "line"}.items():
        with pytest.raises(gj.InputError, match=message):
            gj.load(saved(tmp_path, text))
    with pytest.raises(gj.InputError, match="no such file"):
        gj.load(tmp_path / "other.xml")


@pytest.mark.parametrize(
    ("options", "duration"),
    [
        (DECAY | {"parameters": {"k": 1e-3}}, 5000),
        ({"species": {"A": 1, "B": 0}, "rules": {"A'": "-B", "B'": "A"}}, 50),
    ],
    ids=["decay", "cycles"],
)
def test_the_default_duration_shows_the_settling_or_five_cycles(tmp_path, options, duration):
    assert gj.load(saved(tmp_path, sbml(**options))).duration == duration


def test_a_file_without_a_declaration_keeps_its_units_though_it_explodes(tmp_path):
    text = sbml({"A": 1}, rules={"A'": "A^2"}).partition("\n")[2]
    assert gj.load(saved(tmp_path, text)).units == gj.Units()


def test_a_model_is_saved_as_data_and_exported_with_its_new_values(tmp_path):
    path = saved(tmp_path, sbml(**FEATURES["local parameters and functions"]))
    model = gj.load(path).with_parameters({"k": 0.9, "R0.k": 1.5})
    write_tree(model, tmp_path / "model.safetensors")
    again = read_tree(tmp_path / "model.safetensors")
    assert "R0: A -> B; k * A" in str(again) and "R0.k = 1.5" in str(again)
    exported = gj.export(again, tmp_path / "again.xml", start={"B": 0.4})
    runner = roadrunner.RoadRunner(str(exported))
    rates = again.host_field()(0.0, np.array([1, 0.4]))
    np.testing.assert_allclose(rates, [runner["A'"], runner["B'"]])
