"""qPCR exports, and small panels whose values could be cycles, logarithms or levels."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from tests.io.design.studies import described

GENES = ["FOS", "JUN", "GAPDH"]
CYCLES = np.array([[25.1, 28.3, 18.0], [25.3, 28.1, 18.2], [22.4, 27.1, 19.0], [22.2, 27.3, 19.2]])
WELLS = pd.DataFrame(
    [
        (f"A{3 * row + column + 1}", f"LPS_{2 * (row // 2)}h", gene, CYCLES[row, column])
        for column, gene in enumerate(GENES)
        for row in range(4)
    ],
    columns=["Well", "Sample", "Target", "Ct"],
)
RELATIVE = -(CYCLES[:, :2] - [[18.1], [18.1], [19.1], [19.1]])


def export(headings, **columns):
    return WELLS.set_axis(headings.split(","), axis=1).assign(**columns)


EXPORTS = {
    "QuantStudio": export(
        "Well Position,Sample Name,Target Name,Cт",
        **{"Omit": "false", "Task": "UNKNOWN", "RQ": 1.5, "Cт Mean": 20.5, "ΔΔCт": 0.3},
        **{"HIGHSD": ["N"] * 10 + ["Y"] * 2, "Ct Threshold": 0.2, "Baseline End": range(12)},
    ),
    "CFX": export(
        "Well,Sample,Target,Cq",
        **{"Content": [f"Unkn-{n // 2}" for n in range(12)], "Cq Std. Dev": 0.1, "Set Point": 60},
    ),
    "LightCycler": export("Pos,Name,Gene,Cp", Include=True, Color=255, Standard=0),
    "OpenArray": export("Well,Sample,Gene,Crt"),
    "Rotor-Gene": export("Tube,Name,Assay,Ct", Type="Unknown", **{"No.": range(1, 13)}),
}


@pytest.mark.parametrize("instrument", EXPORTS)
def test_an_instruments_export_gives_negated_cycles(instrument):
    data = gj.read(EXPORTS[instrument])
    assert (data.genes, data.scale, described(data)) == (tuple(GENES), "log", "LPS: 0 0 2 2 [h]")
    np.testing.assert_equal(data.levels, -CYCLES)


@pytest.mark.parametrize(
    ("column", "usual", "odd"),
    [
        *(("Ct", None, code) for code in (999, 0, -1, 40, "Undetermined", "Undet.", ">35")),
        ("Omit", "FALSE", "TRUE"),
        ("Include", "True", "False"),
        ("Amp Status", "Amp", "No Amp"),
    ],
)
def test_a_failed_or_omitted_well_is_a_gap(column, usual, odd):
    frame = (WELLS if usual is None else WELLS.assign(**{column: usual})).astype(object)
    frame.loc[1, column] = odd
    np.testing.assert_equal(gj.read(frame).levels, np.where(CYCLES == 25.3, np.nan, -CYCLES))


def test_an_export_may_spread_its_headings_over_rows(write):
    head = "Chamber,Sample,Sample,FAM-MGB,Ct,Ct,Ct\nID,Name,rConc,Name,Value,Quality,Call\n"
    rows = [f"{w},{sample},1,{gene},{ct},0.9,Pass\n" for w, sample, gene, ct in WELLS.to_numpy()]
    data = gj.read(write(head + rows[0].replace("Pass", "Fail") + "".join(rows[1:])))
    np.testing.assert_equal(data.levels, np.where(CYCLES == 25.1, np.nan, -CYCLES))


def test_a_gene_that_is_off_in_all_wells_keeps_the_last_cycle():
    frame = WELLS.assign(Ct=WELLS["Ct"].where(WELLS.index > 1, 40))
    assert gj.read(frame).levels[:, 0].tolist() == [-40, -40, -22.4, -22.2]


@pytest.mark.parametrize("slip", ["Fos", "FOS."])
def test_a_target_that_is_misspelt_in_one_well_is_no_second_gene(slip):
    with pytest.raises(gj.InputError, match=f"are {slip}, FOS one gene"):
        gj.read(WELLS.assign(Target=[slip, *WELLS["Target"][1:]]))


def test_wells_without_a_sample_are_left_out():
    extra = [
        ["H1", "", "FOS", 38.0, "NTC"],
        ["H2", "H2O", "JUN", 37.0, ""],
        ["H3", "1:10", "JUN", 9.0, "Std"],
    ]
    frame = WELLS.assign(Task="UNKNOWN")
    frame = pd.concat([frame, pd.DataFrame(extra, columns=frame.columns)], ignore_index=True)
    np.testing.assert_equal(gj.read(frame).levels, -CYCLES)


def test_the_reference_gene_comes_from_the_export_or_the_option(write):
    footer = write(WELLS.to_csv(index=False) + "\nEndogenous Control,GAPDH\nConfidence,95\n")
    tasks = WELLS.assign(Task=np.where(WELLS["Target"] == "GAPDH", "ENDO", "Target"))
    for data in gj.read(footer), gj.read(tasks), gj.read(WELLS, reference="GAPDH"):
        assert data.genes == ("FOS", "JUN")
        np.testing.assert_allclose(data.levels, RELATIVE)
    np.testing.assert_equal(gj.read(footer, reference="none").levels, -CYCLES)
    assert "--reference GENE (in Python, reference=). The table has GAPDH" in str(
        gj.read(WELLS).notes
    )
    with pytest.raises(gj.InputError, match="Did you mean 'GAPDH'"):
        gj.read(WELLS, reference="Gapdh")
    with pytest.raises(gj.InputError, match="is for qPCR cycles"):
        gj.read(WELLS, reference="GAPDH", scale="linear")


def test_rows_of_a_wide_table_have_their_own_reference():
    frame = pd.DataFrame(CYCLES, pd.Index([0, 0, 2, 2], name="time"), GENES)
    data = gj.read(frame, scale="ct", reference=["GAPDH", "JUN"])
    np.testing.assert_allclose(data.levels[:, 0], CYCLES[:, 1:].mean(1) - CYCLES[:, 0])


def test_a_sheet_describes_all_wells_of_a_sample():
    sheet = pd.DataFrame({"sample": ["LPS_2h", "LPS_0h"], "time": [9, 1]})
    assert described(gj.read(WELLS, samples=sheet)) == "1 1 9 9 []"


@pytest.mark.parametrize(
    ("heading", "scale", "factor"),
    [
        ("ΔΔCt", "log", -1),
        ("-dCt", "log", 1),
        ("2^-ddCt", "linear", 1),
        ("RQ", "linear", 1),
        ("log2_cpm", "log", 1),
        ("log10 expr", "log", np.log2(10)),
    ],
)
def test_the_heading_of_the_levels_gives_their_scale(heading, scale, factor):
    data = gj.read(WELLS.rename(columns={"Ct": heading}))
    assert data.scale == scale
    np.testing.assert_allclose(data.levels, factor * CYCLES)


@pytest.mark.parametrize(
    ("sample", "gene"), [("Ct_{}h", "{}"), ("{}h", "{} Ct"), ("{}h", "Cq ({})")]
)
def test_the_headings_of_a_wide_table_may_say_cycles(sample, gene):
    frame = pd.DataFrame(CYCLES, list(map(sample.format, range(4))), list(map(gene.format, GENES)))
    for data in gj.read(frame), gj.read(frame.T):
        assert data.genes == tuple(GENES)
        np.testing.assert_equal(data.levels, -CYCLES)


def panel(seed, genes=12):
    """log2 levels."""
    random, times = np.random.default_rng(seed), np.arange(10)[:, None]
    course = random.uniform(0.3, 1.2, genes) * np.sin(times / 2 + random.uniform(0, 6, genes))
    return random.normal(7, 2, genes) + course + random.normal(0, 0.15, (10, genes))


@pytest.mark.parametrize("seed", range(5))
def test_cycles_and_logarithms_in_a_small_panel_are_asked_about_and_levels_are_not(seed):
    logs = panel(seed)
    failed = np.where(logs == logs.max(), 999, 35 - logs)
    for values in logs, 35 - logs, failed:
        with pytest.raises(gj.InputError, match=r"--scale ct.*--scale log.*--scale linear"):
            gj.read(values, time=range(10))
    for values in 2**logs, 2**logs / 300, 2 ** (logs - logs[0]):
        assert gj.read(values, time=range(10)).scale == "linear"
    np.testing.assert_allclose(gj.read(logs * np.log(2), time=range(10), scale="ln").levels, logs)
    levels = gj.read(failed, time=range(10), scale="ct").levels
    np.testing.assert_allclose(levels, np.where(failed == 999, np.nan, logs - 35))


def test_levels_that_cannot_be_cycles_are_refused_as_such():
    with pytest.raises(gj.InputError, match="too large for qPCR cycles"):
        gj.read(2 ** panel(0), time=range(10), scale="ct")
