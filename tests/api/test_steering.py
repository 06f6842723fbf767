from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import grnjax as gj
from grnjax.analysis import steering
from tests.views.examples import ring

GENES = ["a", "b", "c", "x", "y", "z"]


def network(strength=3.0):
    """a activates x and y, b represses y, c activates z, and the drug represses z."""
    weight = np.zeros((7, 6))
    weight[[0, 0, 1, 2, 6], [3, 4, 4, 5, 5]] = strength, 2, -2, 1, -1
    return gj.Vohradsky(weight, 0, 2, 1, genes=GENES, stimuli=["drug"])


def settled(a=1.0, b=1.0, c=1.0, drug=0.0, strength=3.0):
    levels = 2 * expit([strength * a, 2 * a - 2 * b, c - drug])
    return dict(zip("xyz", levels, strict=True))


def best(table):
    return {row.gene: (row.action, row.value) for row in table.query("rank == 1").itertuples()}


def test_a_hidden_knockout_is_found_and_its_rivals_are_scored_as_by_brute_force():
    target = settled(a=0)
    table = gj.steer(network(), target, most=1, actions="knockout")
    assert best(table) == {"a": ("knockout", 0)} and table["moves"][0] == "y, x"
    goal, control = (np.array([*levels.values()]) for levels in (target, settled()))
    size = np.maximum(goal, control)
    left = (((control * [1, 0, 1] - goal) / size) ** 2).sum() / (
        ((control - goal) / size) ** 2
    ).sum()
    np.testing.assert_allclose(table.set_index("gene")["closed"][["a", "y"]], [1, 1 - left], 1e-5)


def test_gradients_set_the_strengths_of_a_combination():
    target = settled(a=0.3, b=1.4, drug=2.5)
    plan = best(gj.steer(network(), target, genes=["a", "b"], doses={"drug": 4}, top=2))
    assert [plan[name][0] for name in ("a", "drug")] == ["knockdown", "dose"]
    reached = settled(**{name: value for name, (_, value) in plan.items()})
    np.testing.assert_allclose([*reached.values()], [*target.values()], atol=0.01)


def test_the_gradient_shortlists_the_right_lever_among_many(monkeypatch):
    monkeypatch.setattr(steering, "_SINGLES", 2)
    plan = best(gj.steer(network(), settled(b=0), genes="a,b,c", most=1))
    assert plan == {"b": ("knockout", 0)}


def test_an_ensemble_gives_the_spread_of_its_members():
    strengths, goal = np.linspace(1, 4, 9), 1.2
    table = gj.steer([*map(network, strengths)], {"x": goal}, genes="a", actions="knockout")
    shares = 1 - (1 - goal) ** 2 / (2 * expit(strengths) - goal) ** 2
    expected = [shares.min(), shares.mean(), shares.max(), 1]
    np.testing.assert_allclose(
        table.loc[0, ["lower", "closed", "upper", "wins"]].tolist(), expected, 1e-5
    )


def test_a_networks_regulator_is_found_though_its_effect_was_fitted_too_weak():
    levels = 1 + np.random.default_rng(0).normal(0, 0.2, (20, 6))
    data = gj.Expression.from_series([(np.arange(20), levels)], GENES)
    fitted = replace(ring(), data=data, fitted=network())
    target = {"x": 0.1, "y": 0.6, "b": 1.02, "c": 0.97, "z": 1.5}
    table = gj.steer(fitted, target, most=1, actions="knockout").set_index("gene")
    assert table.index[0] == "a" and table["closed"].idxmax() == "x"


def test_a_target_that_nothing_approaches_says_so():
    with pytest.warns(RuntimeWarning, match="Nothing brings the cell closer"):
        assert gj.steer(network(), settled(c=2), genes="a", actions="knockout").empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"actions": "knock"}, "Did you mean 'knockout'"),
        ({"genes": "q"}, "Unknown gene"),
        ({"doses": {"uv": 1}}, "Unknown stimulus"),
        ({"limit": 1}, "above 1"),
    ],
    ids=["action", "gene", "dose", "limit"],
)
def test_bad_requests_name_their_remedy(options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.steer(network(), settled(a=0), **options)
