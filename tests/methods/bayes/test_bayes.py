"""What `Bayes` finds, and what it refuses to find. Most runs share one shape, to compile once."""

import json
import tracemalloc
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.cli.settings import build_method
from grnjax.methods.bayes.strains import responses
from grnjax.methods.bayes.witnesses import Witnesses
from grnjax.preprocess.levels import standardise
from grnjax.preprocess.points import Points
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware

synthetic = gj.synthetic
QUICK = gj.Bayes(chains=2, sweeps=130, tolerance=1)


def infer(data, method=QUICK, **options):
    return gj.infer(data, method, workers=1, progress="off", **options)


def cleaned(data):
    return standardise(data, Points.of(data))


def agreement(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def says(network, words):
    return any(words in warning for warning in network.warnings)


@pytest.fixture(scope="module")
def study():
    return synthetic.realistic(genes=12, seed=2, series=5)


@pytest.fixture(scope="module")
def network(study):
    return infer(study.data)


@pytest.fixture(scope="module")
def planted(study):
    """G2 follows G1's protein and G3 opposes G4's, at 2 per hour each. The rest are noise."""
    rng, times = np.random.default_rng(0), np.linspace(0, 10, 201)[:, None]
    logs, waves = np.zeros((5, len(times), 12)), (6, 5, 1, 2)
    drivers = np.cos(rng.normal(size=waves) * times + rng.uniform(0, 7, waves)).sum(0) / 3
    logs[:, :, [0, 3]], logs[:, :, 1:3] = drivers, drivers * [1, -1]
    for step in 2 * [*range(1, len(times))]:
        logs[:, step, 1:3] += (logs[:, step - 1, 1:3] - logs[:, step, 1:3]) * np.exp(-2 * 0.05)
    logs = logs[:, ::10].reshape(-1, 12)
    return replace(study.data, levels=np.exp(logs + rng.normal(0, 0.1, logs.shape)))


def test_a_simulated_network_is_found_with_its_signs(study, network):
    scores = gj.score(network, study.truth)
    assert scores.aupr > 3 * scores.chance
    assert scores.called >= 3
    assert scores.precision >= 0.8
    assert scores.sign_accuracy >= 0.9


def test_planted_edges_come_with_their_effect_and_decay(planted):
    network = infer(planted)
    edges = network.called.set_index(["regulator", "target"])
    assert set(edges.index) == {("G1", "G2"), ("G4", "G3")}
    spread = np.log(planted.levels).std(0)
    for regulator, target, sign in ((0, 1, 1), (3, 2, -1)):
        edge = edges.loc[planted.genes[regulator], planted.genes[target]]
        assert edge["effect"] == pytest.approx(sign * spread[regulator] / spread[target], rel=0.2)
        assert edge["effect_low"] < edge["effect"] < edge["effect_high"]
        assert edge["lag"] == pytest.approx(0.5, abs=0.25)
    assert 1 < np.median(network.details.decay[:, 1:3]) < 6
    misfit = np.log(network.predicted[:, 1:3] / planted.levels[:, 1:3]).std()
    assert misfit < 0.2
    # The planted targets follow their regulators and nothing else.
    left = np.log(network.unregulated[:, 1:3] / planted.levels[:, 1:3]).std(0)
    assert (left > 0.7 * spread[1:3]).all()
    silent = set(network.tables["not_assessable"]["regulator"])
    assert len(silent) >= 5
    assert not silent & {"G1", "G2", "G3", "G4"}


def test_copies_of_a_regulator_are_called_as_a_group(planted):
    levels = planted.levels.copy()
    levels[:, 11] = 7 * levels[:, 0]
    network = infer(replace(planted, levels=levels), replace(QUICK, sweeps=200))
    groups = network.tables["groups"]
    assert {frozenset(names.split(" or ")) for names in groups["regulators"]} == {
        frozenset({"G1", "G12"})
    }
    assert network.scores[0, 11] == network.scores[11, 0] == 0
    assert says(network, "exact copies")


def test_the_draws_agree_with_the_probabilities(network):
    draws = network.details
    share = np.mean([draws.edges(draw, 12) for draw in range(len(draws.regulators))], 0)
    assert agreement(share, network.scores) > 0.95


def test_units_do_not_change_the_answer(study, network):
    series = [replace(s, times=3600 * s.times) for s in study.data.series]
    levels = study.data.levels * np.geomspace(1e-12, 1e12, 12)
    other = infer(replace(study.data, levels=levels, series=series))
    assert agreement(other.scores, network.scores) > 0.95


def test_gaps_and_an_outlier_cost_little(study, network):
    levels = study.data.levels.copy()
    levels[np.random.default_rng(0).random(levels.shape) < 0.05] = np.nan
    levels[30, 0] = 10 * np.nanmax(levels[:, 0])
    spoilt = infer(replace(study.data, levels=levels))
    assert gj.score(spoilt, study.truth).aupr > gj.score(network, study.truth).aupr - 0.1
    assert says(spoilt, "far outside")
    assert spoilt.discounted.tolist() == [[30, 0]]


@pytest.mark.parametrize("kind", ["white", "autoregressive", "smooth", "trend", "stimulus", "wave"])
def test_nothing_is_called_without_a_network(kind):
    network = infer(synthetic.null(kind, genes=12).data)
    assert network.called.empty
    assert says(network, "cannot decide")


def test_a_prior_helps_only_if_the_data_agree(study, network):
    helped = infer(study.data, prior=study.truth)
    assert gj.score(helped, study.truth).aupr > gj.score(network, study.truth).aupr
    assert helped.edges["in_prior"].sum() == len(study.truth.table)
    assert agreement(helped.matrix("data_score"), network.scores) > max(
        0.9, agreement(helped.scores, network.scores)
    )
    assert infer(synthetic.scrambled(study).data, prior=study.truth).called.empty


def test_forbidden_edges_and_regulator_signs_are_obeyed(planted):
    banned = pd.DataFrame({"regulator": ["G1"], "target": ["G2"], "forbidden": True})
    problem = gj.Problem.of(planted, prior=gj.KnownEdges(banned), regulator_signs={"G4": 1})
    network = run(QUICK, problem, workers=1, progress="off")
    assert not (network.details.regulators[:, 1] == 0).any()
    assert network.scores[3, 2] < 0.05


def test_chains_that_disagree_run_on_and_say_so(study):
    short = replace(QUICK, sweeps=40)
    strict = infer(study.data, replace(short, tolerance=1e-4))
    assert says(strict, "still disagree")
    assert not np.array_equal(strict.scores, infer(study.data, short).scores)


def test_blocks_cut_to_a_gpus_memory_find_the_same(study, network):
    cramped = gj.Problem.of(study.data, hardware=Hardware(wide=True, memory=900_000))
    cramped = replace(cramped, targets=np.arange(11))  # so that the last block is padded
    shared, _ = QUICK.prepare(cramped)
    assert 1 < shared.plan.width < 11
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gj.Bayes, "cost", lambda *_: None)
        blocks = run(QUICK, cramped, workers=1, progress="off")
    assert agreement(blocks.scores, network.scores[:, :11]) > 0.85


def test_only_a_batch_that_shares_no_condition_is_reported(study):
    data = synthetic.with_batches(study).data
    assert says(infer(data), "confounded")
    alike = [replace(series, condition="treated") for series in data.series]
    assert not says(infer(replace(data, series=alike)), "confounded")


@pytest.mark.parametrize(
    "design",
    [{"knockouts": 12}, {"overexpressions": 12}, {"knockouts": 12, "perturbed_series": True}],
)
def test_targets_move_in_their_regulators_strains(design):
    study = synthetic.realistic(genes=12, series=3, **design)
    data = study.data
    z = responses(gj.Problem.of(data), Points.of(data), cleaned(data))
    edges = study.truth.locate(data.genes, data.genes)
    assert np.median(z[edges["row"], edges["column"]] * edges["sign"]) > 1.5


def test_no_gene_helps_to_estimate_a_pattern_that_serves_it(study):
    levels = cleaned(study.data)
    changed = replace(levels, course=np.c_[levels.course[::-1, 0], levels.course[:, 1:]])
    problem = gj.Problem.of(study.data)
    before, after = (
        Witnesses.of(problem, Points.of(study.data), each, gj.Priors())
        for each in (levels, changed)
    )
    unchanged = np.abs((before.patterns * after.patterns).sum(0)) > 0.9999
    np.testing.assert_array_equal(unchanged, before.serves[:, 0])


def test_memory_grows_linearly_with_the_number_of_series():
    def held(series):
        data = synthetic.null("autoregressive", genes=10, series=series, points=4).data
        with jax.enable_x64(True):
            tracemalloc.start()
            QUICK.prepare(problem := gj.Problem.of(data))
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert peak < QUICK.cost(problem).memory < 2e9
        return peak

    assert held(240) < 4.5 * held(60)


def test_a_wild_sample_is_named_and_costs_little(study, network):
    levels = study.data.levels.copy()
    levels[30] *= np.random.default_rng(0).lognormal(0, 1.5, 12)
    spoilt = infer(replace(study.data, levels=levels))
    assert says(spoilt, study.data.samples[30])
    assert gj.score(spoilt, study.truth).aupr > gj.score(network, study.truth).aupr - 0.1


def test_a_problem_beyond_the_memory_budget_is_refused(study):
    with pytest.raises(gj.InputError, match="budget"):
        infer(study.data, memory=0.01)


@pytest.mark.parametrize("setting", [{"false_share": 1}, {"chains": 1}, {"sweeps": 2.5}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(gj.InputError, match=next(iter(setting))):
        gj.Bayes(**setting)


@pytest.mark.parametrize(
    "prior",
    [
        {"degree": 0},
        {"direct": 1},
        {"lags": (0, 1)},
        {"ridges": 1},
        {"patterns": 1.5},
        {"bursts": ()},
    ],
)
def test_a_bad_prior_is_named(prior):
    with pytest.raises(gj.InputError, match=next(iter(prior))):
        gj.Priors(**prior)


def test_priors_are_set_from_the_command_line_and_saved(study, tmp_path):
    config = {"bayes": {"priors": {"degree": 3}}}
    method = build_method("bayes", False, config, ["priors.ridges=0.1,0.2,0.3,1,3", "sweeps=6"])
    assert method.priors == gj.Priors(degree=3.0, ridges=(0.1, 0.2, 0.3, 1.0, 3.0))
    infer(study.data, replace(method, tolerance=1), out=tmp_path)
    assert gj.load(tmp_path).method.priors == method.priors
    assert json.loads((tmp_path / "run.json").read_text())["settings"]["priors.degree"] == 3
    for wrong, advice in {"priors.degre=1": "degree", "priors=1": "priors.NAME"}.items():
        with pytest.raises(gj.InputError, match=advice):
            build_method("bayes", False, {}, [wrong])
