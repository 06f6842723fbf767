"""Drivers and activities, on planted kinetics, simulated studies and real experiments."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import approx_fprime

import grnjax as gj
from experiments.regulons.studies import null_splits, prior, study
from grnjax.regulons.activity import Targets
from grnjax.regulons.background import Background
from grnjax.regulons.changes import Changes
from grnjax.regulons.comparison import Comparison
from grnjax.regulons.conditions import conditions_of
from grnjax.regulons.kinetics import Kinetics
from grnjax.regulons.scores import Scores
from grnjax.regulons.selection import select
from grnjax.regulons.target_sets import Regulons

TIMES = np.array([0, 0.5, 1, 2, 3, 4, 6, 8, 12])
GENES = np.array([f"G{number}" for number in range(1500)])


def pulse(time):
    return np.interp(time, [0.5, 1, 2, 3], [0, 2, 2, 0])


def levels_under(activity, strengths, decays):
    def field(time, x):
        return decays * (2 ** (strengths * activity(time)) - x)

    start = np.ones(len(decays))
    return np.log2(solve_ivp(field, (0, 12), start, t_eval=TIMES, max_step=0.05, rtol=1e-8).y.T)


def groups(table):
    names = (table["regulator"] + ", " + table["look_alikes"]).str.strip(", ")
    return [set(text.split(", ")) for text in names]


@pytest.fixture(scope="module")
def planted():
    """EARLY pulses and LATE falls. Neither is measured, and half of their edges are wrong."""
    rng, change = np.random.default_rng(0), np.zeros((len(TIMES), len(GENES)))
    signs = np.where(np.arange(80) % 5, 1, -1)
    strengths, decays = signs * rng.lognormal(0, 0.3, 80), 1 / rng.uniform(1, 8, 80)
    change[:, :40] = levels_under(pulse, strengths[:40], decays[:40])
    change[:, 40:80] = levels_under(lambda t: -2.0 * (t > 5), strengths[40:], decays[40:])
    levels = 8 + np.repeat(change, 3, 0) + rng.normal(0, 0.12, (27, len(GENES)))
    data = gj.Expression.from_series([(np.repeat(TIMES, 3), levels)], GENES, scale="log")
    sets = {f"R{n}": rng.choice(len(GENES), 50, replace=False) for n in range(60)}
    sets |= {
        "EARLY": np.r_[:40, 100:140],
        "TWIN": np.r_[1:40, 200:240],
        "LATE": np.r_[40:80, 300:340],
    }
    sets["FRINGE"] = np.r_[:10, 400:430]
    edges = [
        (name, GENES[gene], signs[gene] if gene < 80 else 1) for name in sets for gene in sets[name]
    ]
    return data, pd.DataFrame(edges, columns=["regulator", "target", "sign"])


def test_drivers_come_with_their_direction_timing_look_alikes_and_targets(planted):
    table = gj.drivers(*planted).sort_values("onset")
    assert groups(table) == [{"EARLY", "TWIN"}, {"LATE"}]
    assert table["direction"].tolist() == ["up", "down"]
    np.testing.assert_allclose(table["onset"], [0.75, 5], rtol=0.2)
    # The transcripts peak at 2 to 3 hours, and are still up at 8.
    assert table["peak"].iloc[0] in (1, 2)
    assert set(table["targets"].iloc[1].split(", ")) <= set(GENES[40:80])
    assert (table["fdr"] < 0.01).all()


def test_an_activity_ends_while_its_slow_transcripts_stay(planted):
    table = gj.activities(*planted)
    early = table.query("regulator == 'EARLY'")
    true = pulse(TIMES[1:])
    np.testing.assert_allclose(early["activity"] / early["activity"].max(), true / 2, atol=0.2)
    assert ((early["low"] < true) & (true < early["high"])).mean() > 0.8
    assert (early["low"] > 0).tolist()[1:3] == [True, True]
    others = table.query("role == 'other'")
    assert others["regulator"].nunique() == 61
    assert ((others["low"] < 0) & (others["high"] > 0)).mean() > 0.93


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("noise", [0.1, 1e-7])
def test_targets_that_all_jump_alike_give_an_early_activity(planted, noise):
    data, edges = planted
    levels = 8 + np.random.default_rng(0).normal(0, noise, data.levels.shape)
    levels[3:, 300:340] += 3
    table = gj.drivers(replace(data, levels=levels), edges, top=5)
    assert table["regulator"].tolist() == ["LATE"]
    assert table["activity"][0] > 2 and table["onset"][0] < 0.5


def test_the_order_and_the_names_of_genes_change_nothing(planted):
    data, edges = planted
    coded = replace(data, genes=[f"ENSG{gene[1:]:0>11}" for gene in data.genes])
    names = dict(zip(coded.genes, data.genes, strict=True))
    table = gj.drivers(coded.select(coded.genes[::-1]), edges[::-1], names=names)
    pd.testing.assert_frame_equal(
        table.drop(columns="identifier"), gj.drivers(data, edges), rtol=0.02
    )
    first = gj.changes(coded, names=names).iloc[0]
    assert names[first["identifier"]] == first["gene"]


def test_the_size_of_all_changes_does_not_decide_the_drivers(planted):
    data, edges = planted
    faint = gj.drivers(replace(data, levels=8 + (data.levels - 8) / 1e4), edges)
    assert groups(faint) == groups(gj.drivers(data, edges))


def test_one_regulator_is_enough_and_an_unsigned_one_is_flagged(planted):
    data, edges = planted
    table = gj.drivers(data, edges.query("regulator == 'LATE'").drop(columns="sign"))
    assert table[["regulator", "direction"]].to_numpy().tolist() == [["LATE", "down"]]
    assert any("no sign" in note for note in table.attrs["notes"])


def test_kinetics_and_their_gradient_match_an_integrator_and_finite_differences(planted):
    data, edges = planted
    changes = Changes.of(data, Comparison.of(data, conditions_of(data)[0], None))
    kinetics = Kinetics.of(changes.comparison)
    curves = kinetics.changes(pulse(np.r_[0.125, TIMES[1:]]), np.array([-1.5]))[0]
    expected = levels_under(pulse, -1.5, 1 / np.geomspace(0.5, 12, len(curves)))
    np.testing.assert_allclose(curves, expected[1:].T, atol=0.02)

    regulons = Regulons.of(gj.read_network(edges), data)
    scores = Scores.of(changes, regulons)
    lead = select(scores, regulons)[0].lead
    targets = Targets(lead, scores, Background.of(changes, scores), kinetics)
    point = np.random.default_rng(0).normal(0, 0.3, 17)
    slopes = approx_fprime(point, lambda x: targets.log_likelihood(x)[0], 1e-7)
    np.testing.assert_allclose(
        targets.log_likelihood(point)[1].sum(0), slopes, rtol=1e-3, atol=1e-3
    )


def test_regulons_that_fluctuate_together_are_no_drivers(planted):
    data, edges = planted
    links = pd.crosstab(edges["regulator"], edges["target"]).reindex(columns=GENES, fill_value=0)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        shared = rng.normal(0, 0.3, (27, len(links))) @ links.to_numpy()
        assert gj.drivers(
            replace(data, levels=8 + shared + rng.normal(0, 0.1, shared.shape)), edges
        ).empty


def test_named_drivers_of_simulated_studies_are_true():
    named = []
    for seed in range(200, 216):
        made = gj.synthetic.regulon_study(seed=seed, replicates=4)
        found = groups(gj.drivers(made.data, made.prior))
        named += [bool(group & set(made.drivers["regulator"])) for group in found]
    assert len(named) >= 16
    assert np.mean(named) >= 0.85


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ([*GENES[:8], *(f"Y{n}" for n in range(300))], r"Only 8 of the 308 .*G0.*the data have G0"),
        (GENES[:4], "5 or more measured targets"),
        ([f"ABC{n}" for n in range(30)], r"do not match.*ABC0.*G0"),
    ],
)
def test_a_prior_that_matches_too_little_is_refused(planted, targets, message):
    with pytest.raises(gj.InputError, match=message):
        gj.drivers(planted[0], pd.DataFrame({"regulator": "TF", "target": targets}))


@pytest.mark.usefixtures("data_folder")
class TestRealExperiments:
    def test_dexamethasone_acts_through_its_receptor(self):
        table = gj.drivers(study("a549_dex"), prior("a549_dex"), "start")
        assert table.iloc[0, :3].tolist() == ["dex", "NR3C1", "up"]

    def test_t_cells_start_with_myc_and_their_signals_and_then_divide(self):
        table = gj.drivers(study("tcell"), prior("tcell")).query("direction == 'up'")

        def onset(*names):
            return table["onset"][[bool(group & {*names}) for group in groups(table)]].min()

        assert onset("MYC") <= 6
        assert onset("NFKB", "NFKB1", "RELA", "NFATC1", "NFATC2", "AP1", "JUN") <= 6
        assert onset("E2F1", "E2F4") > 10

    def test_cd69_is_in_a_module_that_is_up(self):
        table = gj.modules(study("tcell"))
        assert table.loc[table["genes"].str.contains(r"\bCD69\b"), "direction"].tolist() == ["up"]

    def test_pho84_depends_on_pho4(self):
        # Genes with hardly any reads have larger changes, but no surer ones.
        row = gj.dependents(study("pho4")).head(2).set_index("gene").loc["CAGL0B02475g"]
        assert row[["perturbed", "sign", "since"]].tolist() == ["CAGL0D05170g", "+", 20]

    def test_replicates_split_against_each_other_have_no_driver(self):
        for _, split in null_splits(study("a549_dex")):
            assert gj.drivers(split, prior("a549_dex")).empty
