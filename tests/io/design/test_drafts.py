"""The design is written as a sheet that can be passed back."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from tests.io.design.studies import described, expand, table


def in_rows(**columns):
    levels = table(list(range(len(columns["time"])))).T.reset_index(drop=True)
    return pd.concat([pd.DataFrame(columns), levels], axis=1)


SOURCES = {
    "names": lambda: [table(expand("0h_{1,2}|{heat,cold}_{1,2}h_{1,2}|stationary"))],
    "steady states": lambda: [table(["stationary", "0h", "1h", "spores", "2h", "3h"])],
    "donors": lambda: [table(expand("{ctr,act}_{-30,0,30}min_donor{1,2}"))],
    "repeated runs": lambda: [in_rows(time=[0, 1, 2, 3] * 3)],
    "doses": lambda: [
        in_rows(time=[0, 5, 9] * 2, IPTG=[0, 0, 0, 0.5, 0.5, 0.5], batch=list("xyxyxy"))
    ],
    "knockouts": lambda: [in_rows(time=[0, 5] * 2, knockout=["", "", "JUN", "JUN"])],
    "experiments": lambda: [in_rows(time=[0, 5] * 2, condition="heat", experiment=list("1122"))],
    "two files": lambda: [in_rows(time=[0, 1, 2] * 2), 1.5 * table(["0", "1", "3"])],
    "cells": lambda: [in_rows(time=np.arange(30) / 7).rename(columns={"time": "pseudotime"})],
}


@pytest.mark.parametrize("kind", SOURCES)
def test_a_written_sheet_gives_the_same_data(tmp_path, kind):
    sources, sheet = SOURCES[kind](), tmp_path / "samples.tsv"
    first, again = gj.read(sources, write_samples=sheet), gj.read(sources, samples=sheet)
    for name in "levels", "genes", "stimuli", "stimulus_names", "perturbation", "batches":
        np.testing.assert_equal(getattr(again, name), getattr(first, name))
    assert again.time_unit == first.time_unit
    np.testing.assert_equal(*(pd.factorize(np.array(d.replicates))[0] for d in (first, again)))
    np.testing.assert_equal(
        *([(s.condition, s.samples, s.times) for s in data.series] for data in (first, again))
    )


def refused(source, sheet, **options):
    with pytest.raises(gj.InputError, match=f"Wrote the design.*--samples {sheet}") as refusal:
        gj.read(source, write_samples=sheet, **options)
    assert refusal.type is gj.InputError
    return pd.read_csv(sheet, dtype=str, keep_default_na=False)


def test_unknown_times_must_be_filled_in_and_do_not_become_steady_states(tmp_path):
    source, path = table(expand("{WT,KO}_{1,2,3}")), tmp_path / "samples.csv"
    sheet = refused(source, path)
    assert sheet["condition"].tolist() == ["WT"] * 3 + ["KO"] * 3
    with pytest.raises(gj.InputError, match=r"row 2: replace the \?"):
        gj.read(source, samples=path)
    filled = sheet.assign(time=["0 h", "1 h", "4 h"] * 2)
    assert described(gj.read(source, samples=filled)) == "WT: 0 1 4; KO: 0 1 4 [h]"


def test_a_sheet_keeps_what_is_known_beside_what_is_in_doubt(tmp_path):
    sheet = refused(table(expand("WT_t{0,05,1}_rep{1,2}")), tmp_path / "a.csv")
    assert sheet["time"].tolist() == ["t0", "t0", "?", "?", "t1", "t1"]
    assert (set(sheet["condition"]), "".join(sheet["replicate"])) == ({"WT"}, "121212")
    sheet = refused(table(["t0", "t05", "t1", "t2inutes"]), tmp_path / "c.csv")
    assert sheet["time"].tolist() == ["t0", "?", "t1", "?"]
    sheet = refused(in_rows(time=["0", "noon", "4"]), tmp_path / "b.csv")
    assert sheet[["time", "note (time)"]].iloc[1].tolist() == ["?", "noon"]


def test_the_sheet_of_a_question_pools_nothing_and_settles_it_either_way(tmp_path):
    source = table(expand("Th{1,2}_{0,2}h"))
    sheet = refused(source, tmp_path / "samples.csv")
    assert described(gj.read(source, samples=sheet)) == "Th1: 0 2; Th2: 0 2 [h]"
    assert described(gj.read(source, samples=sheet.assign(condition=""))) == "0 0 2 2 [h]"


def test_a_sheet_that_names_other_samples_is_replaced_by_what_the_table_says(tmp_path):
    wrong = pd.DataFrame({"sample": ["x", "y"], "time": [0, 1]})
    sheet = refused(table(["0h", "2h"]), tmp_path / "samples.csv", samples=wrong)
    assert sheet["time"].tolist() == ["0 h", "2 h"]


def test_the_option_that_named_the_tables_times_may_stay(tmp_path):
    source, sheet = in_rows(time=[0, 5, 9]).rename(columns={"time": "Zeit"}), tmp_path / "s.csv"
    gj.read(source, time="Zeit", write_samples=sheet)
    assert described(gj.read(source, time="Zeit", samples=sheet)) == "0 5 9 []"


def test_no_file_is_overwritten(tmp_path):
    source, sheet = table(["0h", "2h"]), tmp_path / "samples.csv"
    for _ in range(2):  # the same command again is no fault
        gj.read(source, write_samples=sheet)
    sheet.write_text(mine := sheet.read_text().replace("2 h", "3 h"))
    with pytest.raises(gj.InputError, match="exists already"):
        gj.read(source, write_samples=sheet)
    assert sheet.read_text() == mine
    with pytest.raises(gj.InputError, match="cannot be written"):
        gj.read(source, write_samples=tmp_path / "absent" / "samples.csv")
