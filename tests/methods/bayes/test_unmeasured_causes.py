"""Causes that were not measured must not be called as edges, whichever genes are listed."""

from dataclasses import replace

import numpy as np
import pytest

import grnjax as gj
from grnjax.methods.bayes.witnesses import Damping

synthetic = gj.synthetic
QUICK = gj.Bayes(chains=2, sweeps=120, tolerance=1)
UNGUARDED = gj.Priors(witnesses=0, patterns=0, lifetimes=(1e-3,), direct=0.999)


def infer(study, method=QUICK):
    return gj.infer(study.data, method, regulators=study.regulators, workers=1, progress="off")


def calls(studies, method=QUICK):
    """How many are true, and how many false."""
    found = []
    for study in studies:
        edges = set(zip(study.truth.table["regulator"], study.truth.table["target"], strict=True))
        called = infer(study, method).called
        found += [pair in edges for pair in zip(called["regulator"], called["target"], strict=True)]
    return sum(found), len(found) - sum(found)


@pytest.mark.parametrize("listed", [4, 15, 16, 20])
def test_hidden_factors_give_no_call_whatever_share_is_listed(listed):
    study = synthetic.null("factors")
    network = infer(replace(study, regulators=study.data.genes[:listed]))
    assert network.called.empty
    assert any("Unmeasured causes" in warning for warning in network.warnings)
    draws = network.details
    share = np.mean([draws.edges(draw, listed) for draw in range(len(draws.regulators))], 0)
    assert share.sum() == pytest.approx(network.scores.sum(), rel=0.2)


@pytest.mark.parametrize(
    ("kind", "seed"), [("drifting rhythm", 1), ("trend", 1004), ("rhythm", 1001)]
)
def test_a_course_that_all_genes_follow_is_no_regulation(kind, seed):
    network = infer(synthetic.null(kind, seed=seed))
    assert "groups" not in network.tables
    assert network.called.empty


def test_branches_without_a_network_get_under_one_call_a_run():
    studies = [synthetic.null("branches", seed=seed) for seed in range(1000, 1005)]
    assert calls(studies)[1] < len(studies)


@pytest.mark.parametrize("genes", [10, 24, 64])
def test_a_panel_without_a_network_gets_under_one_call_unless_the_guard_is_off(genes):
    studies = [synthetic.panel(genes, s, network=False, hidden_causes=2) for s in (1000, 1001)]
    assert calls(studies)[1] < len(studies)
    assert calls(studies, replace(QUICK, priors=UNGUARDED))[1] >= 3


@pytest.mark.parametrize(
    ("nuisance", "least"), [({}, 24), ({"hidden_causes": 1}, 1), ({"shift": 0.3}, 10)]
)
def test_a_network_is_still_called(nuisance, least):
    true, false = calls([synthetic.panel(seed=seed, **nuisance) for seed in range(1000, 1004)])
    assert true >= least
    assert true >= 0.85 * (true + false)


def test_donors_that_shift_many_genes_are_no_regulation(monkeypatch):
    """Each of three donors has its own level of every gene, and nothing happens in time."""
    rng, times = np.random.default_rng(0), np.repeat(np.arange(12), 3)
    levels = np.tile(rng.normal(size=(3, 64)), (24, 1)) + rng.normal(0, 0.5, (72, 64))
    data = gj.Expression.from_series([(times, part) for part in np.split(levels, 2)], scale="log")
    study = replace(synthetic.null("factors"), data=data, regulators=data.genes[:16])
    assert infer(study).scores.max() < 0.5
    monkeypatch.setattr(Damping, "__call__", lambda _, deviations: deviations)
    assert len(infer(study).called) > 5


def test_the_yeast_cell_cycle_is_not_called_from_mrna_alone(data_folder):
    """Its ranking is near chance, so calls would be false."""
    data = gj.read(data_folder / "spellman" / "spellman.txt.gz")
    gold = data_folder / "yeast_reference" / "gold_standard.tsv"
    edges = gj.read_network(gold, regulators_in="columns").locate(data.genes, data.genes)
    regulators, targets = (sorted(set(edges[end])) for end in ("regulator", "target"))
    data = data.select(sorted({*regulators, *targets}))
    options = {"regulators": regulators, "targets": targets[::3], "progress": "off"}
    assert gj.infer(data, QUICK, **options).called.empty
