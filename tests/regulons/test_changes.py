"""Changes against a control, beside classical tests and planted effects."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import grnjax as gj
from grnjax.regulons.findings import find
from grnjax.regulons.mixed_model import adjusted

TIMES = np.array([0, 1, 2, 4, 8, 24.0])
RISE = np.array([0, 0.5, 1.5, 2, 2, 2])


def experiment(levels, names=("ctrl", "drug"), times=TIMES, **fields):
    """From `[condition, time, replicate, gene]`."""
    conditions, _, replicates, genes = levels.shape
    rows = np.arange(levels[..., 0].size).reshape(conditions, -1)
    stamps = np.repeat(times, replicates)
    series = [gj.Series(name, own, stamps, name) for name, own in zip(names, rows, strict=True)]
    names = [f"G{gene}" for gene in range(genes)]
    return gj.Expression(levels.reshape(-1, genes), names, series, **{"scale": "log"} | fields)


def planted(replicates=3, genes=1000, seed=0):
    """A tenth of the genes rise under the drug, on top of a course that both conditions share."""
    rng = np.random.default_rng(seed)
    truth = np.outer(RISE, np.arange(genes) < genes // 10)
    levels = (
        8 + rng.normal(size=(1, len(TIMES), 1, genes)) + np.stack([0 * truth, truth])[:, :, None]
    )
    noise = rng.lognormal(np.log(0.2), 0.3, genes) * rng.normal(
        size=(2, len(TIMES), replicates, genes)
    )
    return levels + noise, truth


def judge(table, truth):
    """The share of changed genes found, the share of false finds, and the intervals' coverage."""
    true = truth[np.searchsorted(TIMES, table["time"]), table["gene"].str[1:].astype(int)]
    found = table.loc[table["fdr"] <= 0.05, "gene"].str[1:].astype(int).unique()
    changed = truth.any(0)
    inside = ((table["low"] <= true) & (true <= table["high"]))[table["low"].notna()]
    return changed[found].sum() / changed.sum(), 1 - changed[found].mean(), inside.mean()


def test_one_gene_gets_an_analysis_of_variance_and_a_t_interval():
    levels = np.random.default_rng(2).normal(size=(1, 6, 3, 1)) + 8
    table, cells = gj.changes(experiment(levels, ["one"])), levels[0, ..., 0]
    assert table["p_value"][0] == pytest.approx(stats.f_oneway(*cells).pvalue, rel=0.01)
    np.testing.assert_allclose(table["log2_change"], cells.mean(1)[1:] - cells[0].mean())
    margin = stats.t.ppf(0.975, 12) * np.sqrt(cells.var(1, ddof=1).mean() * 2 / 3)
    np.testing.assert_allclose(table["high"] - table["log2_change"], margin, rtol=0.01)


def test_gaps_give_the_test_of_the_values_that_are_left():
    levels = np.random.default_rng(3).normal(size=(1, 6, 3, 1)) + 8
    levels[0, 1, 0] = levels[0, 3] = np.nan
    table = gj.changes(experiment(levels, ["one"]))
    left = [cell[np.isfinite(cell)] for cell in np.delete(levels[0, ..., 0], 3, 0)]
    assert table["p_value"][0] == pytest.approx(stats.f_oneway(*left).pvalue, rel=0.01)
    assert table["log2_change"].isna().tolist() == [False, False, True, False, False]
    assert table["log2_change"][0] == pytest.approx(left[1].mean() - left[0].mean())


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_the_fdr_is_benjamini_and_hochbergs(p_values):
    found = adjusted(np.array([np.nan, *p_values]))
    np.testing.assert_allclose(found, [np.nan, *stats.false_discovery_control(p_values)])


@pytest.mark.parametrize(
    "design", ["replicates", "unreplicated", "counts", "amounts", "donors", "batches", "gaps"]
)
def test_changes_are_found_and_intervals_and_fdr_hold(design):
    rng, fields = np.random.default_rng(1), {}
    levels, truth = planted(1 if design == "unreplicated" else 3)
    if design == "counts":
        sizes = rng.lognormal(0, 0.4, levels.shape[:3]) * np.array([0.3, 3])[:, None, None]
        means = 2 ** (levels - rng.uniform(0, 4, 1000)) * sizes[..., None]
        levels = rng.poisson(means) / sizes[..., None]
        fields = {"scale": "counts", "size_factors": sizes.ravel()}
    elif design == "amounts":
        levels, fields = 2**levels * np.geomspace(1e-9, 1e9, 1000), {"scale": "linear"}
    elif design == "donors":
        levels, fields = levels + rng.normal(0, 1.5, (3, 1000)), {"replicates": "abc" * 12}
    elif design == "batches":
        batch = rng.random(levels.shape[:3]) < np.array([0.25, 0.75])[:, None, None]
        levels = levels + batch[..., None] * rng.normal(0, 2, 1000)
        fields = {"batches": batch.ravel()}
    elif design == "gaps":
        levels[rng.random(levels.shape) < 0.15] = np.nan
    recall, false, coverage = judge(gj.changes(experiment(levels, **fields)), truth)
    assert recall > 0.9
    assert false < 0.11
    assert 0.93 < coverage < 0.975


def test_donors_of_their_own_are_no_change():
    rng = np.random.default_rng(0)
    levels = rng.normal(8, 0.2, (2, 6, 3, 2000)) + rng.normal(0, 0.4, (2, 1, 3, 2000))
    data = experiment(levels, replicates="abc" * 6 + "def" * 6)
    assert (gj.changes(data)["fdr"] <= 0.05).sum() == 0
    assert (gj.changes(replace(data, replicates=()))["fdr"] <= 0.05).mean() > 0.03


def test_a_batch_that_holds_one_condition_is_no_change():
    levels, truth = planted()
    levels[1] += np.random.default_rng(1).normal(0, 2, 1000)
    table = gj.changes(experiment(levels, batches="a" * 18 + "b" * 18))
    recall, false, _ = judge(table, truth)
    assert recall > 0.9 and false < 0.11
    assert any("share no batch" in note for note in table.attrs["notes"])
    with pytest.raises(gj.InputError, match="cannot be told from the batches"):
        gj.changes(experiment(levels, batches=np.repeat(np.arange(12), 3)))


@pytest.mark.parametrize(
    ("names", "given", "expected"),
    [
        (["Mock", "IFN"], None, {"IFN": "Mock"}),
        (["mutant", "Wild-type"], None, {"mutant": "Wild-type"}),
        (
            ["wt_dex", "wt_DMSO", "ko_dex", "ko_DMSO"],
            None,
            {"wt_dex": "wt_DMSO", "ko_dex": "ko_DMSO"},
        ),
        (
            ["wt_dex", "wt_DMSO", "ko_dex", "ko_DMSO"],
            "WT",
            {"ko_dex": "wt_dex", "ko_DMSO": "wt_DMSO"},
        ),
        (["ctr-1", "con_A", "WT"], None, {"ctr-1": "WT", "con_A": "WT"}),
        (["EV", "p53_WT", "p53_R175H"], None, {"p53_WT": "EV", "p53_R175H": "EV"}),
        (
            ["a_LPS-", "a_LPS+", "b_LPS-", "b_LPS+"],
            "LPS-",
            {"a_LPS+": "a_LPS-", "b_LPS+": "b_LPS-"},
        ),
        (["nitrate", "KCl"], "kcl", {"nitrate": "KCl"}),
        (["ctrl", "heat"], "start", {"ctrl": "start", "heat": "start"}),
    ],
)
def test_the_control_is_found_and_named(names, given, expected):
    levels = np.random.default_rng(0).normal(8, size=(len(names), 6, 2, 3))
    table = gj.changes(experiment(levels, names), given)
    assert dict(zip(table["condition"], table["control"], strict=True)) == expected


def test_without_a_control_one_is_suggested_and_a_wrong_one_refused():
    data = experiment(planted(genes=10)[0], ["nitrate", "KCl"])
    with pytest.warns(UserWarning, match="--control"):
        assert set(gj.changes(data)["control"]) == {"start"}
    with pytest.raises(gj.InputError, match=r"'water'.*nitrate, KCl"):
        gj.changes(data, "water")


@pytest.mark.parametrize(
    ("shift", "first", "expected"), [(0, 5, "zero"), (0, 0, "start"), (8, 5, "start")]
)
def test_only_log_ratios_that_lack_time_zero_are_compared_with_zero(shift, first, expected):
    levels = np.random.default_rng(0).normal(shift, 0.7, (1, 6, 1, 50))
    table = gj.changes(experiment(levels, ["heat"], TIMES + first)).query("gene == 'G0'")
    own = levels[0, :, 0, 0]
    assert set(table["control"]) == {expected}
    np.testing.assert_allclose(
        table["log2_change"], own if expected == "zero" else own[1:] - own[0]
    )


def test_a_control_with_other_times_is_interpolated_and_not_extrapolated():
    control = gj.Series("ctrl", [0, 1, 2, 3], [0, 0, 4, 4], "ctrl")
    treated = gj.Series("drug", [0, 1, 4, 5, 6, 7], [0, 0, 1, 1, 8, 8], "drug")
    levels = np.array([[5, 5.2, 9, 9.2, 7, 7.2, 3, 3.2]]).T
    table = gj.changes(gj.Expression(levels, ["G"], [control, treated], scale="log"))
    assert table["time"].tolist() == [1]
    assert table["log2_change"][0] == pytest.approx(1)


def test_subjects_of_one_treatment_are_its_replicates():
    levels = planted(genes=30)[0][1]
    names = [f"s{number}" for number in range(18)]
    sheet = pd.DataFrame({"sample": names, "time": np.repeat(TIMES, 3), "subject": [*"xyz"] * 6})
    frame = pd.DataFrame(levels.reshape(18, -1).T, [f"G{n}" for n in range(30)], names)
    table = gj.changes(frame, samples=sheet, scale="log").query("gene == 'G0'")
    np.testing.assert_allclose(table["log2_change"], (levels - levels[0]).mean(1)[1:, 0], atol=1e-6)


@pytest.mark.parametrize(("factor", "sign"), [(0, "-"), (4, "+")])
def test_genes_that_depend_on_a_perturbation_come_with_their_start(factor, sign):
    levels = np.random.default_rng(0).normal(8, 0.05, (2, 6, 3, 40))
    levels[1, 3:, :, 1] += 2
    levels[1, :, :, [0, 2]] += 3
    perturbation = np.ones(levels.shape)
    perturbation[1, ..., 0] = factor
    data = experiment(levels, ["N2", "strain"], perturbation=perturbation.reshape(-1, 40))
    table = gj.dependents(data).head(2)
    assert table[["perturbed", "gene", "sign", "since", "control"]].to_numpy().tolist() == [
        ["G0", "G2", sign, 0, "N2"],
        ["G0", "G1", sign, 4, "N2"],
    ]
    with pytest.raises(gj.InputError, match="knockout"):
        gj.dependents(replace(data, perturbation=None), "N2")


def test_two_samples_give_a_change_and_no_test():
    with pytest.warns(UserWarning, match="Too few samples"):
        table = gj.changes(gj.Expression.from_series([([0, 1], [[1, 2], [4, 1]])]))
    assert dict(zip(table["gene"], table["log2_change"], strict=True)) == pytest.approx(
        {"G1": 2, "G2": -1}
    )
    assert table[["low", "high", "fdr"]].isna().all(axis=None)


def from_sheet(times, **columns):
    """Two replicates of each condition at its times. A gene's level is the condition's number."""
    rows = [(name, time) for name in times for time in times[name] for _ in range(2)]
    sheet = pd.DataFrame(rows, columns=["condition", "time"]).rename(index="s{}".format)
    sheet = sheet.assign(**{key: sheet["condition"].map(own) for key, own in columns.items()})
    levels = pd.factorize(sheet["condition"])[0] + np.random.default_rng(0).normal(
        8, 0.01, (12, len(rows))
    )
    frame = pd.DataFrame(levels, [f"G{n}" for n in range(12)], sheet.index)
    return frame, sheet.reset_index(names="sample")


@pytest.mark.parametrize(
    ("times", "control", "expected"),
    [
        ({"ctrl": [0, 1, 4], "A": [4]}, None, [("A", "ctrl", 4, 1)]),
        ({"ctrl": [4], "A": [0, 1, 4]}, None, [("A", "ctrl", 4, 1)]),
        ({"ctrl": [0], "A": [1, 4]}, "ctrl", [("A", "ctrl", 1, 1), ("A", "ctrl", 4, 1)]),
        (
            {"WT_ctrl": [0], "KO_ctrl": [0], "KO_drug": [1], "WT_drug": [1]},
            None,
            [("KO_drug", "KO_ctrl", 1, 1), ("WT_drug", "WT_ctrl", 1, 3)],
        ),
    ],
)
def test_a_condition_that_was_sampled_once_takes_part(times, control, expected):
    frame, sheet = from_sheet(times)
    table = gj.changes(frame, control, samples=sheet, scale="log").query("gene == 'G0'").round(1)
    assert [
        *table[["condition", "control", "time", "log2_change"]].itertuples(False, None)
    ] == expected


def test_a_dose_of_zero_is_the_control():
    frame, sheet = from_sheet({"a": [0, 1], "b": [0, 1]}, dose={"a": 0, "b": 10})
    table = gj.changes(frame, samples=sheet.drop(columns="condition"), scale="log")
    assert set(table["control"]) == {"untreated"}


@pytest.mark.parametrize(
    ("names", "control", "expected"),
    [
        (["WT", "KO", "KO_rescue"], None, {"KO": "WT"}),
        (["N2", "KO", "KO_rescue"], "N2", {"KO": "N2"}),
        (["ctrl", "LPS", "KO"], None, {"KO": "ctrl"}),
        (["ctrl", "KO", "KO_LPS"], None, {"KO": "ctrl"}),
        (
            ["WT_mock", "WT_LPS", "KO_mock", "KO_LPS"],
            None,
            {"KO_mock": "WT_mock", "KO_LPS": "WT_LPS"},
        ),
    ],
)
def test_a_knockout_is_compared_with_its_twin(names, control, expected):
    knocked = {name: "G1" * (name.startswith("KO") and "rescue" not in name) for name in names}
    frame, sheet = from_sheet({name: [0, 1] for name in names}, knockout=knocked)
    table = gj.dependents(frame, control, samples=sheet, scale="log")
    assert dict(zip(table["condition"], table["control"], strict=True)) == expected


def test_copies_of_samples_are_no_replicates():
    levels = planted(1, 200)[0]
    with pytest.warns(UserWarning, match="copies"):
        table = gj.changes(experiment(np.repeat(levels, 2, 2)))
    pd.testing.assert_frame_equal(table, gj.changes(experiment(levels)))


def test_zeros_among_amounts_are_low_but_an_empty_sample_is_missing():
    levels = 2 ** planted(genes=200)[0]
    levels[..., -1] = 0
    levels[1, 1:, :, -1] = levels.max()
    levels[1, 3, 0] = 0
    with pytest.warns(UserWarning, match="every gene is 0"):
        table = gj.changes(experiment(levels, scale="linear")).set_index(["gene", "time"])
    assert table["log2_change"]["G199", 24] > 7
    assert table["log2_change"]["G0", 4] == pytest.approx(2, abs=0.5)


def test_a_gene_that_one_side_lacks_is_named():
    levels = planted(genes=20)[0]
    levels[0, ..., 7] = np.nan
    with pytest.warns(UserWarning, match="G7: measured on only one side"):
        gj.changes(experiment(levels))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(st.integers(0, 10**6))
def test_any_small_design_gives_ordered_intervals_or_a_reason(seed):
    check_a_random_design(seed)


def check_a_random_design(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers([1, 2, 1, 1], [4, 7, 4, 60])
    scale, samples = rng.choice(["log", "linear", "counts"]), shape[:3].prod()
    levels = rng.normal(rng.choice([0, 5]), rng.choice([0, 0.1, 2]), shape)
    levels[-1, 1:, :, :10] += rng.choice([0, 4])
    levels = {"log": levels, "linear": 2**levels, "counts": rng.poisson(2**levels) * 1.0}[scale]
    levels[rng.random(shape) < rng.choice([0, 0.1, 0.6])] = np.nan
    labels = {
        name: rng.integers(3, size=samples * rng.integers(2)) for name in ("batches", "replicates")
    }
    times = TIMES[: shape[1]] + rng.choice([-1, 0, 5])
    data = experiment(
        levels, ["drug", "ctrl", "heat"][: shape[0]], times, scale=str(scale), **labels
    )
    prior = pd.DataFrame({"regulator": np.arange(shape[3]) // 10, "target": data.genes})
    findings = find(data, None, gj.KnownEdges(prior))
    for name, column in (("changes", "log2_change"), ("activities", "activity")):
        if name in findings.tables:
            table = findings.tables[name].dropna(subset=["low", column])
            assert (table["low"] <= table[column]).all() and (table[column] <= table["high"]).all()
        else:
            assert findings.obstacles
