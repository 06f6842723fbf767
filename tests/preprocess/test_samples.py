from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grnjax as gj

SCALES = ("counts", "linear", "log")


def study(scale="linear", genes=30, series=3, replicates=2, seed=0, noise=0.08):
    """Smooth courses at eight times, each gene about a level of its own."""
    rng = np.random.default_rng(seed)
    times, base = np.repeat(np.arange(8.0), replicates), rng.normal(6, 1, genes)
    courses = []
    for _ in range(series):
        logs = base + 0.5 * np.sin(times[:, None] / 3 + rng.uniform(0, 6, genes))
        logs += rng.normal(0, noise, logs.shape)
        levels = {"counts": rng.poisson(np.exp(logs)), "linear": np.exp(logs), "log": logs / 0.69}
        courses.append((times, levels[scale]))
    return gj.Expression.from_series(courses, scale=scale)


def changed(data, rows, values):
    levels = data.levels.copy()
    levels[rows] = values
    return replace(data, levels=levels)


def spoilt(data, row, kind):
    rng, own = np.random.default_rng(row), data.levels[row]
    logs, reads = rng.normal(0, 1.5, len(own)), rng.poisson(0.4, len(own))
    values = {
        "wild": own + logs / 0.69 if data.scale == "log" else np.round(own * np.exp(logs)),
        "zeros": 0,
        "gaps": np.nan,
        "constant": 7,
        "few reads": np.log2(1 + reads) if data.scale == "log" else reads,
    }
    return changed(data, row, values[kind])


def aside(data):
    return np.flatnonzero(np.isnan(gj.read(data).levels).all(1)).tolist()


def table(data):
    """As in a file, with genes in rows."""
    names = [
        f"{'abc'[number]}_{time:g}h_rep{place % 2 + 1}"
        for number, series in enumerate(data.series)
        for place, time in enumerate(series.times)
    ]
    return pd.DataFrame(data.levels.T, pd.Index(data.genes, name="gene"), pd.Index(names))


@pytest.mark.parametrize("replicates", [1, 2])
@pytest.mark.parametrize("kind", ["wild", "zeros", "gaps", "constant", "few reads"])
@pytest.mark.parametrize("scale", SCALES)
def test_a_bad_sample_is_named_at_any_time(scale, kind, replicates):
    data = study(scale, replicates=replicates)
    for row in data.series[1].samples[[0, 4, -1]]:
        result = gj.read(spoilt(data, row, kind))
        np.testing.assert_equal(result.levels, changed(data, row, np.nan).levels)
        (note,) = result.notes
        assert repr(data.samples[row]) in note
        assert ("as wild" in note) == (kind == "wild") or kind == "few reads"


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(SCALES),
    st.integers(0, 1000),
    st.dictionaries(st.integers(0, 47), st.sampled_from(["wild", "zeros", "gaps"]), max_size=3),
)
def test_just_the_bad_samples_go_in_any_gene_order_and_only_once(scale, seed, faults):
    data = study(scale, genes=60, seed=seed)
    for row, kind in faults.items():
        data = spoilt(data, row, kind)
    assert aside(data) == aside(data.select(data.genes[::-1])) == sorted(faults)
    for once in (gj.read(data), gj.read(data, top=20), gj.read(table(data), scale=scale)):
        assert gj.read(once) is once


def test_chosen_responders_do_not_make_their_start_look_empty():
    data = study("counts", genes=100, series=1, replicates=1)
    data = changed(data, 0, data.levels[0] * (np.arange(100) >= 10))
    assert aside(data.select(data.genes[:10])) == [0]
    assert not aside(gj.read(data, genes=data.genes[:10]))


@pytest.mark.parametrize("kind", ["wild", "zeros"])
def test_a_bad_start_that_series_share_is_found(kind):
    data = study(replicates=1)
    series = [replace(s, samples=np.r_[0, s.samples[1:]]) for s in data.series]
    assert aside(spoilt(data.subset(series), 0, kind)) == [0]


@pytest.mark.parametrize("scale", SCALES)
def test_library_size_is_no_fault(scale):
    data = study(scale)
    own = data.levels[5]
    shallow = np.random.default_rng(0).binomial(own.astype(int), 0.05)
    assert not aside(
        changed(data, 5, {"counts": shallow, "linear": own / 20, "log": own - 4}[scale])
    )


def test_sharp_responses_stay():
    folds = np.random.default_rng(0).lognormal(0, 1.5, 30)
    pairs, lone = study(), study(series=1, replicates=1)
    assert not aside(changed(pairs, [4, 5], pairs.levels[[4, 5]] * folds))
    assert not aside(changed(lone, 0, lone.levels[0] / (1 + folds)))
    assert not aside(changed(lone, 3, lone.levels[3] * (1 + 5 * folds * (np.arange(30) < 20))))
    fading = lone.levels[:3] * (folds**2) ** np.array([[1], [0.3], [0.1]])
    assert not aside(changed(lone, [0, 1, 2], fading))


def test_perturbed_starts_and_steady_states_stay():
    data = study(replicates=1)
    folds = np.random.default_rng(0).lognormal(0, 1.5, (3, 30))
    assert not aside(changed(data, [0, 8, 16], data.levels[[0, 8, 16]] * folds))
    assert not aside(spoilt(data, 20, "wild").subset(data.series[:2], range(16, 24)))


def test_a_start_from_nothing_and_the_reference_of_ratios_stay():
    data = study(series=1, replicates=1)
    assert not aside(replace(data, levels=data.levels * np.arange(8)[:, None]))
    pulse = np.array([0, 1, 0.7, 0.4, 0.2, 0.1, 0.05, 0.03])
    assert not aside(replace(data, levels=data.levels * pulse[:, None]))
    ratios = data.levels / data.levels[0]
    assert not aside(replace(data, levels=ratios))
    assert not aside(replace(data, levels=np.log2(ratios), scale="log"))


def test_a_bad_sample_sways_neither_the_scale_nor_the_library_sizes():
    data = study("counts", genes=300)
    factors = np.random.default_rng(0).lognormal(3, 1.5, 300)
    result = gj.read(table(changed(data, 5, data.levels[5] * factors)))
    without = gj.read(table(data).drop(columns=result.samples[5]))
    assert result.scale == "counts"
    np.testing.assert_allclose(np.delete(result.levels, 5, 0), without.levels)


def test_changes_ignore_a_wild_sample():
    data = study()
    with pytest.warns(UserWarning, match="Set aside 'sample5'"):
        wild, gap = (gj.changes(spoilt(data, 4, kind)) for kind in ("wild", "gaps"))
    pd.testing.assert_frame_equal(wild, gap)
    assert set(wild["gene"]) == set(data.genes)


@pytest.mark.parametrize("scale", SCALES)
def test_a_table_given_twice_counts_once(scale):
    frame = table(study(scale))
    once = gj.read(frame, scale=scale)
    twice = gj.read(frame, frame.iloc[::-1].rename(columns=str.upper), scale=scale)
    np.testing.assert_allclose(twice.levels, once.levels)
    assert len(twice.series) == 3
    assert "copies of others" in " ".join(twice.notes)


def test_a_copied_column_counts_once():
    data = study()
    replicate = gj.read(changed(data, 5, data.levels[4]))
    assert replicate.samples == data.samples[:5] + data.samples[6:]
    assert aside(changed(data, 5, data.levels[25])) == [5]
    assert aside(changed(data, 25, data.levels[5])) == [25]


def test_a_sample_repeated_under_its_own_name_counts_once():
    frame = table(study(series=1))
    sheet = pd.DataFrame({"sample": frame.columns, "time": np.arange(16) // 2})
    appended = gj.read(pd.concat([frame, frame.iloc[:, [3]]], axis=1))
    for data in (appended, gj.read(frame, frame.iloc[::-1], samples=sheet)):
        np.testing.assert_equal(data.levels, gj.read(frame).levels)
        assert "given twice" in " ".join(data.notes)


def test_series_may_start_and_rest_at_one_state():
    data = study(replicates=1, noise=0)
    data = changed(data, [8, 16], data.levels[0])
    assert gj.read(data) is data
    targets = np.arange(1.0, 11)
    times = np.arange(12.0)
    resting = (targets * (2 - np.exp(-times))[:, None]).round(3)
    data = gj.Expression.from_series([(times, resting)])
    assert gj.read(data) is data


@pytest.mark.parametrize("replicates", [1, 2, 3])
def test_top_prefers_responders_to_genes_with_one_wild_value(replicates):
    times = np.repeat(np.arange(6.0), replicates)
    levels = np.random.default_rng(0).lognormal(6, 0.05, (len(times), 12))
    levels[:, :3] *= 1.2 ** times[:, None]
    levels[[1, 3, -1], [3, 4, 5]] *= [40, 0, 40]
    data = gj.Expression.from_series([(times, levels)])
    assert gj.read(data, top=3).genes == ("G1", "G2", "G3")
