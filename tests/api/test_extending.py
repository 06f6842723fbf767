"""`infer` with a prior. All runs but one share a shape, to compile once."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import grnjax as gj
from grnjax.api import with_prior
from grnjax.fitting.wiring import drawn_edges

QUICK = gj.Bayes(chains=2, sweeps=40, tolerance=1)
RUNNING = {"workers": 1, "progress": "off"}
TARGETS = [f"G{number}" for number in range(3, 15)]


def study(mrna=False):
    """G1 represses G3 to G14, and unless `mrna` its own level does not show when."""
    rng, times = np.random.default_rng(0), np.linspace(0, 10, 21)
    waves = np.cos(rng.normal(size=(6, 4, 1)) * times + rng.uniform(0, 7, (6, 4, 1))).sum(0).ravel()
    logs = rng.normal(0, 0.6 if mrna else 0.2, (len(waves), 26))
    logs[:, 2:14] -= waves[:, None]
    if mrna:
        logs[:, 0] = waves
    return gj.Expression.from_series([(times, part) for part in np.split(logs, 4)], scale="log")


def prior(sign=0):
    """It lacks G13 and G14."""
    rows = [("G1", target, sign) for target in TARGETS[:10]]
    return gj.KnownEdges(pd.DataFrame(rows, columns=["regulator", "target", "sign"]))


def infer(data, known, regulators=("G1", "G2"), **options):
    return gj.infer(data, QUICK, prior=known, regulators=regulators, **RUNNING, **options)


def says(network, words):
    return any(words in line for line in network.warnings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("extended")


@pytest.fixture(scope="module")
def network(folder):
    wrong = pd.DataFrame({"regulator": ["G1"], "target": "G20", "sign": -1, "forbidden": False})
    banned = wrong.assign(target="G14", forbidden=True)
    return infer(study(), gj.KnownEdges(pd.concat([prior(-1).table, wrong, banned])), out=folder)


@pytest.mark.parametrize("source", ["nothing", "prior", "list", "mRNA"])
def test_a_repressors_edges_say_minus_or_nothing(source):
    regulators = {"G1": -(source == "list"), "G2": 0}
    network = infer(study(source == "mRNA"), prior(-(source == "prior")), regulators)
    called = network.called
    assert len(called) >= 8
    assert set(called["sign"]) == {"" if source == "nothing" else "-"}
    assert says(network, "no sign") == (source == "nothing")
    given = network.edges.dropna(subset="effect")
    assert (given["sign"] == np.where(given["effect"] > 0, "+", "-")).all()
    if source == "nothing":
        with pytest.warns(UserWarning, match="no sign"):
            assert gj.export(network, "decoupler")["weight"].isna().all()


def test_each_edge_says_what_it_rests_on(network):
    edges = network.edges.query("regulator == 'G1'").set_index("target")
    assert set(network.called["target"]) == set(TARGETS[:11]) and "G14" not in edges.index
    assert list(edges.loc[["G3", "G20", "G13"], "basis"]) == [
        "known and supported",
        "known only",
        "new",
    ]
    assert edges.loc["G13", "support"] == "regulon" and edges.loc["G13", "sign"] == "-"
    assert network.called["effect"].isna().all() and network.called["data_score"].max() < 0.5
    assert says(network, "10 are known and 1 new; 1 go to genes with no known regulator")
    assert not says(network, "cannot decide")


def test_the_run_is_saved_repeated_and_drawn_from(network, folder):
    loaded = gj.load(folder)
    pd.testing.assert_frame_equal(loaded.edges, network.edges)
    again = gj.repeat(loaded, **RUNNING)
    pd.testing.assert_frame_equal(again.edges, network.edges)
    assert again.warnings == network.warnings
    assert "Self-check" in (folder / "report.html").read_text()
    assert min(len(edges.query("regulator == 'G1'")) for edges in drawn_edges(loaded, 3)) >= 7


def test_dynamics_that_decide_nothing_run_only_once_and_without_the_prior(monkeypatch):
    asked, run = [], with_prior.run

    def spy(method, problem, **options):
        asked.append(problem.lists_prior_edges)
        return run(method, problem, **options)

    monkeypatch.setattr(with_prior, "run", spy)
    network = infer(study(), prior())
    assert asked == [False] and network.method == QUICK and len(network.prior.table) == 10
    monkeypatch.setattr(with_prior, "SLIGHT_LEAD", 0)
    full = infer(study(), prior())
    assert asked == [False, False, True]
    assert set(full.called["target"]) == set(network.called["target"])


def test_a_genome_takes_the_priors_regulators_and_all_its_genes_as_examples(monkeypatch):
    """Once the targets are cut by the user, and once by the size of the problem."""
    made = gj.synthetic.regulon_study(genes=300, regulators=8, wrong_share=0, times=(0, 2, 8, 24))
    monkeypatch.setattr(with_prior, "WHOLE_GENOME", 300)
    cut = infer(made.data, made.prior, None, top=20)
    assert cut.regulators == made.data.genes[:8] and len(cut.targets) == 20
    assert "the 8 of the prior's 8" in cut.notes[0]

    for name, value in {"MOST_EDGES": 1000, "PILOT_PAIRS": 160, "LEAST_LEAD": 1}.items():
        monkeypatch.setattr(with_prior, name, value)
    whole = infer(made.data, made.prior, None)
    edges = whole.edges
    assert set(edges.dropna(subset="data_score")["target"]) == set(cut.targets)
    assert whole.details.regulators.shape[1] == whole.predicted.shape[1] == 300
    both = cut.edges.merge(edges, on=["regulator", "target"])
    np.testing.assert_allclose(both["regulon_score_x"], both["regulon_score_y"])

    suggested = gj.suggest(whole)
    assert set(suggested["genes"]) == set(whole.called["regulator"]) < set(whole.regulators)
    roles = pd.DataFrame({"regulator": ["G2", "G7"], "role": ["other", "driver"]})
    driven = replace(whole, tables={**whole.tables, "activities": roles})
    assert list(gj.suggest(driven)["genes"]) == ["G7"]
    assert suggested["genes"][0] in set(made.drivers["regulator"])
    assert suggested["settles"][0].startswith(f"{suggested['genes'][0]} -> ")

    hidden = edges.loc[edges["target"].isin(made.prior.table["target"])]
    expected = average_precision_score(hidden["in_prior"], hidden["regulon_score"])
    check = whole.tables["self_check"].iloc[0]
    assert check["aupr"] == pytest.approx(expected, abs=0.02)
    assert check["aupr"] > check["degree_aupr"] > check["chance"]
