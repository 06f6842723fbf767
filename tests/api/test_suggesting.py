from dataclasses import fields, replace

import numpy as np
import pytest
from typer.testing import CliRunner

import grnjax as gj
from grnjax.analysis.posterior import Push
from grnjax.analysis.suggesting import settled_share
from grnjax.cli.app import app
from grnjax.data.draws import Draws
from grnjax.synthetic.follow_up import Design, follow_up

GENES = ("A", "B", "C", "Hub", *(f"T{number}" for number in range(12)))
DRAWS = 40


class Overlap(gj.AbstractDirectMethod):
    """A quick stand-in for the default method: the correlation of each pair."""

    gives_probabilities = True

    def solve(self, problem):
        likeness = np.corrcoef(problem.data.levels.T)[problem.regulators] ** 2
        return problem.network(likeness, called=likeness > 0.9)


def posterior(parents, levels=None):
    """The network whose draws hold `parents[draw, target]`, from data that reach zero."""
    if levels is None:
        levels = np.random.default_rng(0).uniform(1, 2, (20, len(GENES)))
        levels[:2] = 0
    data = gj.Expression.from_series([(np.arange(20), levels)], GENES)
    chances = (parents == np.arange(4)[:, None, None]).mean(axis=1)
    ones = np.ones(parents.shape)
    draws = dict.fromkeys(field.name for field in fields(Draws)) | {
        "regulators": parents[..., None],
        "effects": ones[..., None],
        "decay": ones,
        "noise": 0.1 * ones,
    }
    problem = gj.Problem(data, np.arange(4), np.arange(len(GENES)))
    return problem.network(chances, called=chances > 0.9, details=Draws(**draws), method=Overlap())


@pytest.fixture(scope="module")
def parents():
    """A or B regulates T0 to T3, C may regulate T4 and T5, and Hub surely regulates the rest."""
    parents, coin = np.full((DRAWS, len(GENES)), -1), np.arange(DRAWS)[:, None] % 2
    parents[:, 4:8], parents[:, 8:10], parents[:, 10:] = coin, np.where(coin, 2, -1), 3
    return parents


@pytest.fixture(scope="module")
def network(parents):
    return posterior(parents)


def test_the_settled_share_matches_a_simulated_experiment():
    rng = np.random.default_rng(0)
    for chance, signal in [(0.5, 1.0), (0.5, 6.0), (1 / (1 + np.e**3), 4.0)]:
        there = rng.random(200_000) < chance
        seen = rng.normal(0, np.sqrt(1 + there * signal**2))
        wide = np.exp(-(seen**2) / 2 / (1 + signal**2)) / np.sqrt(1 + signal**2) * chance
        after = wide / (wide + np.exp(-(seen**2) / 2) * (1 - chance))
        expected = 1 - np.mean((after - there) ** 2) / there.var()
        assert settled_share(np.array(chance), np.array(signal)) == pytest.approx(
            expected, abs=0.02
        )


def test_a_batch_skips_the_settled_hub_and_the_rival_of_its_first_pick(network):
    table = gj.suggest(network, 2)
    first, second = table["genes"]
    assert first in ("A", "B") and second == "C"
    assert table["settles"][1] == "C -> T4, C -> T5"
    assert table["gain"][0] == pytest.approx(2 * table["gain"][1])


def test_a_knockout_also_tests_the_regulators_below_it(parents):
    chained = parents.copy()
    chained[:, 2] = 3
    assert "C -> T4" in gj.suggest(posterior(chained), candidates=["Hub"])["settles"][0]


def test_a_gene_that_is_off_is_worth_no_knockout(parents, network):
    levels = network.data.levels.copy()
    levels[:15, :2] = 0
    assert gj.suggest(posterior(parents, levels))["genes"][0] == "C"


def test_a_steady_hub_is_untested_whatever_the_units(parents, network):
    levels = network.data.levels.copy()
    levels[:, 3] = np.linspace(0.9, 1.1, 20)
    table = gj.suggest(posterior(parents, levels))
    assert table["genes"][0] == "Hub" and table["untested"][0] == pytest.approx(0.9, abs=0.02)
    rescaled = gj.suggest(posterior(parents, levels * np.geomspace(1e-9, 1e9, len(GENES))))
    np.testing.assert_allclose(rescaled["gain"], table["gain"], rtol=1e-5)


def test_log_levels_are_pushed_as_the_amounts_behind_them(parents, network):
    linear = posterior(parents, network.data.levels + 1)
    logged = replace(linear.data, levels=np.log2(linear.data.levels), scale="log")
    np.testing.assert_allclose(Push.of(replace(linear, data=logged), 4), Push.of(linear, 4))


def test_strains_that_exist_are_not_suggested_again(network):
    perturbation = np.ones(network.data.levels.shape)
    perturbation[0, 2] = 0
    tried = replace(network, data=replace(network.data, perturbation=perturbation))
    assert "C" not in set(gj.suggest(tried)["genes"])
    assert "C" in set(gj.suggest(tried, factor=4)["genes"])


def test_a_double_wins_when_its_genes_have_separate_doubts(network):
    assert gj.suggest(network, 1, doubles=True)["genes"][0] in ("A + C", "B + C")


def test_the_command_keeps_to_a_file_of_candidates(network, tmp_path):
    replace(network, method=gj.Bayes()).save(tmp_path / "run")
    (tmp_path / "lab.txt").write_text("\ufeffHub\r\n\r\nC+B\r\n", encoding="utf-8")
    arguments = ["suggest", str(tmp_path / "run"), "--candidates", str(tmp_path / "lab.txt")]
    lines = CliRunner().invoke(app, arguments).stdout.splitlines()
    assert [line.split("\t")[0] for line in lines] == ["genes", "B + C", "Hub"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"candidates": ["hub"]}, "Did you mean 'Hub'"),
        ({"candidates": []}, "empty"),
        ({"candidates": "missing.txt"}, "no such file"),
        ({"factor": 1}, "factor"),
        ({"count": 0}, "count"),
    ],
)
def test_bad_requests_are_refused(network, options, message):
    with pytest.raises(gj.InputError, match=message):
        gj.suggest(network, **options)


def test_a_network_without_a_posterior_is_refused(network):
    with pytest.raises(gj.InputError, match="default method"):
        gj.suggest(replace(network, details=None))


def test_a_follow_up_keeps_the_drawn_edges_whatever_its_design(network):
    dense, replicated = (follow_up(network, Design(2, 12 // n, n), seed=1) for n in (1, 3))
    assert dense.truth.table.equals(replicated.truth.table)
    assert (dense.truth.table["regulator"] == "G1").sum() >= 6
    assert len(dense.data.samples) == len(replicated.data.samples) == 24


def test_designs_keep_to_the_samples_and_are_ranked(network):
    table = gj.compare_designs(network, 25, repeats=2)
    designs = set(table[["series", "times", "replicates"]].itertuples(index=False, name=None))
    assert designs == {(1, 25, 1), (1, 12, 2), (1, 8, 3), (2, 12, 1)}
    np.testing.assert_allclose(table["aupr"] + table["behind"], table["aupr"][0])
    with pytest.raises(gj.InputError, match="no choice"):
        gj.compare_designs(network, 5)


def test_suggestions_follow_from_the_default_method():
    table = gj.suggest(gj.infer(gj.synthetic.realistic(6, series=3).data), 3)
    assert table["genes"].is_unique and (table["gain"] > 0).all()
