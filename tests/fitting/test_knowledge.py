"""Signs, bounds, priors, inputs and the choice of edges."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.fitting.prediction import predict
from grnjax.fitting.wiring import trusted_edges
from tests.fitting.circuit import DECAY, EDGES, GENES, WEIGHT

QUICK = {"model": "vohradsky", "holdout": 0}


@pytest.mark.parametrize("given", ["edges", "prior", "regulator_signs"])
def test_a_known_sign_holds_against_the_data_and_is_reported(given, network):
    wrong = gj.KnownEdges.from_matrix(WEIGHT * [[-1], [1], [1]], GENES)
    told = {"prior": wrong, "regulator_signs": {"G1": -1}}
    source = replace(network, **{given: told[given]}) if given in told else network
    result = gj.fit_network(source, edges=None if given in told else wrong, **QUICK)
    assert result.fitted.weight[0, 1] < 0
    assert any("known signs of G1 -> G2" in text for text in result.fit_warnings)


def test_bounds_and_priors_refer_to_the_parameters_that_come_back(network):
    bounds = {"decay": (0.9, None), "weight[G3, G1]": (1.25, 1.25)}
    priors = {"max_rate[G3]": (2.7, 1e-4)}
    result = gj.fit_network(network, edges=EDGES, bounds=bounds, priors=priors, **QUICK)
    model = result.fitted
    assert DECAY[1] < 0.9 and not result.warnings
    np.testing.assert_allclose([model.decay[1], model.weight[2, 0]], [0.9, 1.25], rtol=1e-9)
    np.testing.assert_allclose(model.max_rate[2], 2.7, rtol=1e-3)
    assert model.decay.min() > 0.9 - 1e-9
    assert np.abs(predict(model, network.data) - network.data.levels).mean() < 0.05


def test_a_regulator_that_is_no_target_follows_its_measurements(clean):
    # G3 answers to G1 and G2, so without those edges no equation could give its course.
    problem = replace(gj.Problem.of(clean), targets=np.arange(2))
    weight = WEIGHT[:, :2]
    result = gj.fit_network(problem.network(abs(weight), called=weight != 0, signs=weight), **QUICK)
    assert result.inputs == ("G3",) and list(result.tables["fit"]["gene"]) == ["G1", "G2"]
    np.testing.assert_allclose(result.fitted.weight[:, :2], weight, rtol=0.05)
    np.testing.assert_allclose(predict(result.fitted, clean, ["G3"]), clean.levels, atol=0.01)


def test_a_model_without_an_edge_says_so(network):
    with pytest.warns(RuntimeWarning, match="no edge"):
        gj.fit(network, threshold=99, **QUICK)


@pytest.mark.parametrize(("alike", "edges"), [(False, 9), (True, 4)])
def test_many_samples_allow_every_edge_unless_they_repeat_each_other(alike, edges):
    rng = np.random.default_rng(0)
    courses = rng.uniform(size=(1 if alike else 20, 10, 3)) + rng.normal(0, 0.01, (20, 10, 3))
    data = gj.Expression.from_series((np.arange(10), levels) for levels in courses)
    network = gj.Problem.of(data).network(abs(WEIGHT), called=WEIGHT != 0, signs=WEIGHT)
    assert len(trusted_edges(network, None)) == edges
    assert len(trusted_edges(network, 1)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": {"decai": (0, 1)}}, "Did you mean 'decay'"),
        ({"bounds": {"decay": (2, 1)}}, "the lowest first"),
        ({"bounds": {"decay": 1}}, r"\(lowest, highest\)"),
        ({"bounds": {"decay[G9]": (0, 1)}}, "gene 'G9'"),
        ({"bounds": {"weight[G1, G3]": (0, 1)}}, "trains no weight"),
        ({"priors": {"decay": (-1, 1)}}, "is positive"),
        ({"priors": {"decay": (1, 0)}}, "positive spread"),
        ({"loss": "square"}, "Did you mean 'squared'"),
        ({"optimizer": "adm"}, "Did you mean 'adam'"),
        ({"optimizer": len}, "with its brackets"),
        ({"updates": 0}, "1 or more"),
        ({"inputs": GENES}, "Every gene is an input"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_settings_name_their_remedy(options, message, clean):
    with pytest.raises(gj.InputError, match=message):
        gj.fit(clean, edges=EDGES, **options)


def test_a_robust_loss_shrugs_off_an_outlier_that_bends_a_squared_one(network, clean):
    levels = network.data.levels.copy()
    levels[24, 1] += 1.5
    spoilt = replace(network, data=replace(network.data, levels=levels))
    models = {
        loss: gj.fit(spoilt, loss=loss, **QUICK) for loss in ("robust", "absolute", "squared")
    }
    off = pd.Series({k: abs(predict(m, clean) - clean.levels)[24, 1] for k, m in models.items()})
    assert (off[["robust", "absolute"]] < off["squared"] / 2).all()
