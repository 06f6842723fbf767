"""Columns of numbers that are no genes."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj

GENES = ("lexA", "recA", "uvrA")
TIMES = [0, 10, 20, 30, 40, 50]
BY_SERIES, SWITCHED = [0] * 6 + [0.5] * 6, [0] * 9 + [0.5] * 3


def table(**columns):
    levels = np.random.default_rng(0).uniform(1, 2, (12, 3))
    return pd.DataFrame({"time": TIMES * 2, **columns, **dict(zip(GENES, levels.T, strict=True))})


FORMS = {
    "series by series": lambda frame: frame,
    "time by time": lambda frame: frame.sort_values("time", kind="stable", ignore_index=True),
    "last": lambda frame: frame.iloc[:, [0, 2, 3, 4, 1]],
    "genes in rows": lambda frame: frame.iloc[:, [0, 2, 3, 4, 1]].set_index("time").T,
}


def check(data, frame, name):
    """The genes and the doses of both series are those of the frame."""
    assert (data.genes, data.stimulus_names) == (GENES, (name,))
    assert [series.times.tolist() for series in data.series] == [TIMES] * 2
    rows = np.concatenate([series.samples for series in data.series])
    np.testing.assert_equal(data.levels[rows], frame[list(GENES)].to_numpy())
    np.testing.assert_equal(data.stimuli[rows, 0], frame[name].to_numpy())


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ["IPTG (mM)", "aTc", "LPS", "temperature", "pH"])
def test_a_dose_for_each_series_becomes_a_stimulus(form, name):
    frame = table(**{name: BY_SERIES})
    check(gj.read(FORMS[form](frame)), frame, name)


@pytest.mark.parametrize("name", ["IPTG", "dose", "light", "stimulus"])
def test_a_dose_that_is_switched_on_does_not_cut_its_series(name):
    frame = table(**{name: SWITCHED})
    check(gj.read(frame), frame, name)


@pytest.mark.parametrize("name", ["IPTG", "dose", "Temperature"])
def test_long_tables_and_sheets_give_their_doses_too(name):
    frame = table(**{name: BY_SERIES})
    check(gj.read(frame.melt(["time", name], var_name="gene")), frame, name)
    named = frame.set_axis([f"s{n}" for n in range(12)]).rename_axis("sample")
    check(gj.read(named[list(GENES)], samples=named[["time", name]]), frame, name)


def test_an_unknown_dose_in_a_long_table_is_not_pooled():
    frame = table(LPS=[0] * 6 + [100] * 6).sort_values("time", kind="stable")
    data = gj.read(frame.melt(["time", "LPS"], var_name="gene"))
    assert {s.name: s.times.tolist() for s in data.series} == {"0": TIMES, "100": TIMES}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("OD", np.linspace(0.1, 1, 12)),
        ("OD600", np.linspace(0.1, 1, 12)),
        ("Temp", [36.9] * 6 + [37.0] * 6),
        ("well", range(1, 13)),
        ("T° 600", np.linspace(36.9, 37.1, 12)),
        ("glucose (g/L)", np.linspace(5, 0.2, 12)),
        ("T (°C)", np.linspace(36.9, 37.1, 12)),
        ("A600", np.linspace(0.1, 1, 12)),
        ("Blank", np.linspace(0.04, 0.05, 12)),
        ("No.", range(1, 13)),
    ],
)
def test_a_measurement_of_the_culture_is_left_out_with_a_note(name, values):
    data = gj.read(table(**{name: values}))
    assert (data.genes, data.stimuli, len(data.series)) == (GENES, None, 2)
    assert name in " ".join(data.notes)


@pytest.mark.parametrize("name", ["well", "cage"])
def test_a_column_that_numbers_the_cultures_keeps_them_apart(name):
    data = gj.read(FORMS["time by time"](table(**{name: [1] * 6 + [2] * 6})))
    assert (data.genes, data.stimuli) == (GENES, None)
    assert [series.times.tolist() for series in data.series] == [TIMES] * 2


def test_a_switch_that_is_on_every_other_time_is_a_stimulus():
    frame = table(light=[0, 1] * 6)
    check(gj.read(frame), frame, "light")


def test_a_row_under_the_samples_of_a_sheet_is_a_gene_even_if_it_takes_few_values():
    named = table(bcd=BY_SERIES).set_axis([f"s{n}" for n in range(12)]).rename_axis("sample")
    assert "bcd" in gj.read(named.drop(columns="time").T, samples=named[["time"]]).genes


def test_a_listed_name_stays_a_gene():
    assert "LPS" in gj.read(table(LPS=BY_SERIES), keep=["LPS"]).genes
    assert gj.read(table(Temp=BY_SERIES), genes="Temp,recA").genes == ("Temp", "recA")


def test_genes_with_few_values_stay_genes():
    knocked_out = table(sulA=[1.3, 1.1, 1.7, 1.2, 1.9, 1.4] + [0] * 6)
    rare = (table() * 100).round().assign(sulA=[0] * 7 + [1, 1, 0, 0, 0])
    switches = table(sulA=BY_SERIES).assign(lexA=SWITCHED, recA=SWITCHED[::-1])
    for frame in knocked_out, rare, switches:
        assert set(gj.read(frame).genes) == {*GENES, "sulA"}
