"""One small experiment, written in the ways that people and programs write it."""

import gzip
from datetime import datetime, time

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj

TIMES = [0, 30, 120]
LEVELS = [[1.5, 4.25], [2.5, 1500.5], [3.5, 0.125]]
CLEAN = "time,lexA,recA\n0,1.5,4.25\n30,2.5,1500.5\n120,3.5,0.125\n"
ROWS = "lexA,1.5,2.5,3.5\nrecA,4.25,1500.5,0.125\n"

SAME = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "padded cells": CLEAN.replace(",", " , "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas with tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "thousands": CLEAN.replace("1500.5", '"1,500.5"'),
    "German thousands": CLEAN.replace(",", ";").replace(".", ",").replace("1500", "1.500"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "blank first column": "," + CLEAN.replace("\n", "\n,"),
    "title": "Heat shock, second try\nExported,2024\n\n" + CLEAN,
    "padded title": "Heat shock,,\n,,\n" + CLEAN,
    "comments": "# made with a, b, c, d and e\n" + CLEAN,
    "numpy header": "# " + CLEAN,
    "repeated header": CLEAN.replace("\n120", "\ntime,lexA,recA\n120"),
    "footnote": CLEAN + "* measured twice\n",
    "summary rows": CLEAN + "Mean,2.5,501\nSD,1,800\n",
    "units row": CLEAN.replace("recA\n", "recA\nmin,a.u.,a.u.\n"),
    "time last": "lexA,recA,Time (min)\n1.5,4.25,0\n2.5,1500.5,30\n3.5,0.125,120\n",
    "short time": CLEAN.replace("time", "t"),
    "unnamed time": CLEAN.replace("time", ""),
    "descending": "time,lexA,recA\n120,3.5,0.125\n30,2.5,1500.5\n0,1.5,4.25\n",
    "shuffled": "time,lexA,recA\n30,2.5,1500.5\n120,3.5,0.125\n0,1.5,4.25\n",
    "mixed units": CLEAN.replace("\n30,", "\n30 min,").replace("\n120,", "\n2 h,"),
    "clock": "time,lexA,recA\n00:00,1.5,4.25\n00:30,2.5,1500.5\n02:00,3.5,0.125\n",
    "write.csv": '"","time","lexA","recA"\n"1",0,1.5,4.25\n"2",30,2.5,1500.5\n"3",120,3.5,0.125\n',
    "write.table": '"time" "lexA" "recA"\n"1" 0 1.5 4.25\n"2" 30 2.5 1500.5\n"3" 120 3.5 0.125\n',
    "names in rows": "sample,lexA,recA\nT0,1.5,4.25\nT30,2.5,1500.5\nT120,3.5,0.125\n",
    "errors and density": "time,OD600,lexA,lexA_sd,recA\n0,.1,1.5,1,4.25\n30,.2,2.5,2,1500.5\n"
    "120,.4,3.5,1,0.125\n",
    "genes in rows": "gene,0,30,120\n" + ROWS,
    "time in the corner": "time (min),0,30,120\n" + ROWS,
    "blank corner": ",0,30,120\n" + ROWS,
    "short header": "0min,30min,2h\n" + ROWS,
    "short numeric header": "0,30,120\n" + ROWS,
    "R's X": "gene,X0,X30,X120\n" + ROWS,
    "bare numbers": "ORF,alpha0,alpha30,alpha120\n" + ROWS,
    "row of times": "gene,S1,S2,S3\ntime,0,30,120\n" + ROWS,
    "genes last": "0min,30min,2h,gene\n1.5,2.5,3.5,lexA\n4.25,1500.5,0.125,recA\n",
    "row numbers": ",gene,T0,T30,T120\n1,lexA,1.5,2.5,3.5\n2,recA,4.25,1500.5,0.125\n",
    "DESeq2": "gene,baseMean,log2FoldChange,padj,T0,T30,T120,description\n"
    'lexA,2,1,0.1,1.5,2.5,3.5,"repressor, SOS"\nrecA,9,2,NA,4.25,1500.5,0.125,recombinase\n',
    "unknown column": "gene,T0,T30,T120,Da\nlexA,1.5,2.5,3.5,2235\nrecA,4.25,1500.5,0.125,9797\n",
    "featureCounts": '# Program:featureCounts v2; Command:"featureCounts" "-a" "g.gtf"\n'
    "Geneid\tChr\tStart\tEnd\tStrand\tLength\tbam/T0.bam\tbam/T30.bam\tbam/T120.sorted.bam\n"
    "lexA\t1;1\t1;9\t5;20\t+;+\t17\t1.5\t2.5\t3.5\nrecA\t2\t3\t40\t-\t38\t4.25\t1500.5\t0.125\n",
    "HTSeq": "gene,T0,T30,T120\n" + ROWS + "__no_feature,9,8,7\nTotal,1,2,3\n",
    "long": "gene,time,value\nlexA,0,1.5\nlexA,30,2.5\nlexA,120,3.5\n"
    "recA,120,0.125\nrecA,0,4.25\nrecA,30,1500.5\n",
    "long, with errors": "Time,Gene,brightness,SD\n0,lexA,1.5,1\n0,recA,4.25,2\n30,lexA,2.5,1\n"
    "30,recA,1500.5,3\n120,lexA,3.5,1\n120,recA,0.125,1\n",
    "long, by sample": "sample,gene,tpm\nT0,lexA,1.5\nT0,recA,4.25\nT30,lexA,2.5\n"
    "T30,recA,1500.5\nT120,lexA,3.5\nT120,recA,0.125\n",
}


def check(data):
    assert data.genes == ("lexA", "recA")
    (series,) = data.series
    assert series.times.tolist() == TIMES
    assert data.levels[series.samples].tolist() == LEVELS
    assert len(data.samples) == 3


@pytest.mark.parametrize("form", SAME)
def test_every_form_of_a_table_reads_as_the_clean_one(write, form):
    check(gj.read(write(SAME[form])))


FRAME = pd.DataFrame(LEVELS, TIMES, ["lexA", "recA"])


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.T,
        FRAME.rename_axis("time").reset_index(),
        FRAME.rename_axis("hours").T,
        FRAME.T.rename_axis("gene").reset_index(),
        FRAME.rename_axis("time").reset_index().melt("time"),
        FRAME.set_axis(pd.to_timedelta(TIMES, unit="min")),
        FRAME.set_axis(pd.MultiIndex.from_product([["WT"], TIMES], names=["strain", "time"])),
        FRAME.set_axis(pd.MultiIndex.from_product([["WT"], TIMES], names=["strain", "time"])).T,
        FRAME.astype("Float64"),
        FRAME.astype(str),
    ],
)
def test_data_frames_read_as_their_files_do(frame):
    check(gj.read(frame))


def test_arrays_take_their_times_and_names():
    check(gj.read(np.array(LEVELS), time=TIMES, genes=["lexA", "recA"]))
    check(gj.read(np.array(LEVELS), samples=pd.DataFrame({"time": TIMES}), genes=["lexA", "recA"]))
    assert len(gj.read(np.array([LEVELS] * 4), time=TIMES).series) == 4
    with pytest.raises(gj.InputError, match="3 times"):
        gj.read(np.array(LEVELS))


def test_compressed_text_reads(tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    check(gj.read(tmp_path / "table.csv.gz"))


@pytest.mark.parametrize("gap", ["", "NA", "N/A", "NaN", "null", "-", "n.d.", "#N/A", "#DIV/0!"])
def test_the_usual_spellings_of_a_gap_are_gaps(write, gap):
    data = gj.read(write(CLEAN.replace("2.5", gap)))
    assert np.isnan(data.levels).tolist() == [[False, False], [True, False], [False, False]]


NAMES = [
    "<script>",
    "NA",
    "a&b",
    "β-cat",
    "null",
    "007",
    "2310009E13",
    "T",
    "MAX",
    "rep",
    "GC",
    "HR",
    "DPT",
    "target",
    "1e5",
]


@pytest.mark.parametrize("transpose", [False, True])
def test_odd_gene_names_stay_text(tmp_path, transpose):
    names = [*NAMES, "'=SUM(A1)"]
    frame = pd.DataFrame(np.arange(3 * len(names)).reshape(3, -1) + 0.5, TIMES, names)
    frame = frame.T.rename_axis("gene") if transpose else frame.rename_axis("time")
    frame.to_csv(tmp_path / "odd.csv")
    assert gj.read(tmp_path / "odd.csv").genes == (*NAMES, "=SUM(A1)")


@given(
    seed=st.integers(0, 1000),
    separator=st.sampled_from(["\t", ",", ";"]),
    layout=st.sampled_from(["samples in rows", "genes in rows", "long"]),
)
def test_random_experiments_survive_being_written(tmp_path_factory, seed, separator, layout):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.integers(1, 40, random.integers(2, 6))) / 2
    index = pd.MultiIndex.from_product(
        [["WT", "mutant"][: random.integers(1, 3)], times, range(1, random.integers(2, 4))],
        names=["condition", "time", "replicate"],
    )
    genes = [f"g{number}" for number in range(random.integers(2, 6))]
    frame = pd.DataFrame(random.lognormal(size=(len(index), len(genes))), index, genes)
    written = frame.sample(frac=1, random_state=seed)
    if layout == "genes in rows":
        written = written.set_axis([f"{c}_{t:g}h_rep{r}" for c, t, r in written.index]).T
    elif layout == "long":
        written = written.rename_axis(columns="gene").stack().rename("value")
    path = tmp_path_factory.mktemp("random") / "table.txt"
    written.to_csv(path, sep=separator, decimal="," if separator == ";" else ".")

    data = gj.read(path)
    expected = frame.groupby(["condition", "time"]).mean()
    assert len(data.series) == len(index.levels[0])
    for series, trajectory in zip(data.series, data.trajectories(), strict=True):
        assert trajectory.times.tolist() == times.tolist()
        np.testing.assert_allclose(trajectory.levels, expected.loc[series.condition])


def workbook(path, **sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


CELLS = [["time", "lexA", "recA"], *([t, *row] for t, row in zip(TIMES, LEVELS, strict=True))]


def test_a_workbook_reads_past_its_notes_title_and_clock_times(tmp_path):
    clock = [[time(t // 60, t % 60), *row] for t, *row in CELLS[1:]]
    rows = [["Heat shock"], [], CELLS[0], *clock]
    check(gj.read(workbook(tmp_path / "a.xlsx", about=[["Second try"]], levels=rows)))


def test_several_sheets_of_levels_must_be_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", WT=CELLS, KO=CELLS)
    with pytest.raises(gj.InputError, match=r"WT, KO.*--sheet"):
        gj.read(path)
    check(gj.read(path, sheet="KO"))
    assert [series.name for series in gj.read(path, sheet=["WT", "KO"]).series] == ["WT", "KO"]


def test_one_workbook_holds_both_levels_and_samples(tmp_path):
    levels = [["gene", "a", "b", "c"], ["lexA", "1,5", 2.5, 3.5], ["recA", 4.25, 1500.5, 0.125]]
    samples = [["sample", "time"], ["c", 120], ["b", 30], ["a", 0]]
    path = workbook(tmp_path / "a.xlsx", counts=levels, samples=samples)
    check(gj.read(path, samples=path))


def test_names_that_excel_made_dates_are_restored_or_kept_apart(tmp_path):
    names = [datetime(2024, 9, 2), "7-Mar", "1-Mar", "1-Mar"]
    rows = [["gene", *TIMES], *([name, 1.5, 2, n] for n, name in enumerate(names))]
    data = gj.read(workbook(tmp_path / "a.xlsx", levels=rows))
    assert data.genes == ("SEPT2", "MARCH7", "1-Mar", "1-Mar (2)")
    assert "only you can restore: 1-Mar" in " ".join(data.notes)


REFUSED = {
    "": "is empty",
    "time,lexA,recA\n": "nothing below",
    CLEAN.replace("2.5", "high"): "row 3, column 2: 'high' is not a number",
    "gene,0,30,120\n" + ROWS.replace("2.5", "<0.1"): "row 2, column 3: '<0.1' is not a number",
    CLEAN.replace("2.5", "inf"): "row 3, column 2: the value is infinite",
    CLEAN.replace("\n30", "\nnoon"): "row 3: 'noon' is not a time",
    CLEAN.replace("\n30", "\n"): "row 3 has .*no .*time",
    CLEAN.replace("\n120", "\n2 h"): "row 3: '30' has no unit",
    CLEAN.replace("2.5,1500.5", "2.5"): "row 3, column 3: the row ends early",
    CLEAN.replace("2.5", "2,5"): "row 3 has more cells",
    CLEAN.replace("lexA", ""): "column 2 has numbers but no heading",
    CLEAN.replace("2.5", '"2.5'): "row 3: a cell does not end",
    CLEAN.partition("\n")[2]: "where the header should be",
    ROWS + "uvrA,1,2,3\n": "cannot tell the times",
    "gene,S1,S2,S3\n" + ROWS: "cannot tell the times.*--samples",
    "lexA,recA,uvrA\n1.5,2,3\n2.5,3,4\n1.2,3,3\n": "cannot tell the times",
    ",lexA,recA\n1,1.5,2\n2,2.5,3\n3,1,1\n": "cannot tell the times",
    "T0,T30,T120\n1.5,2,3\n2.5,3,4\n": "no column of gene names",
    "time,0,30,120\n7157,1.5,2,3\n672,2.5,3,4\n": "--genes-in",
    "gene\t0\t30\nlexA\t1,234\t12\nrecA\t2,500\t7\n": "'1,234' may be.*--decimal",
    "gene,0,30,120\n" + ROWS * 2: "every gene several times",
    "time,a_rep1,a_rep2\n0,1,2\n1,2,3\n": "every gene several times",
    "time,lexA\n22:00,1\n23:00,2\n00:30,3\n": "past midnight",
    "time,lexA\n0,1\n0,2\n": "all samples are at one time",
    "time,condition,lexA\n0,a,1\n1,b,2\n1,c,3\n0,d,4\n": "no series has two different times",
    "time,lexA\n1,1\n0,2\n2,1\n0,3\n2,4\n1,1\n": "out of order.*'series'",
    "day,hour,lexA\n0,0,1\n0,6,2\n1,0,3\n": "several columns of times.*--time",
    "gene,time,a,b\nx,0,1,2\nx,1,2,3\ny,0,1,2\ny,1,2,4\n": "which of a, b",
    "gene,baseMean,log2FoldChange,padj\nlexA,1,2,3\nrecA,2,3,4\n": "holds no expression levels",
    "Name\tLength\tEffectiveLength\tTPM\tNumReads\nx\t9\t8\t1.5\t3\n": "one sample.*folder",
    "Ct values\n" + CLEAN: "--scale ct",
    "gene,0h,1h,2h\na,1 ± 2,2,3\nb,2 ± 1,4,3\n": "row 2, column 2: '1 ± 2' is not a number",
    "time,a,time,b\n0,1,0,2\n1,2,5,4\n": "side by side",
    "time,a,b\n0,1,2\n1,2,3\ntime,b,a\n0,1,2\n1,2,5\n": "row 4 starts a second table",
    "gene,time,of,value\na,0,FPKM,1\na,1,FPKM,2\na,0,count,3\na,1,count,4\n": "mixes FPKM, count",
    "gene,0h_log2FC,0h_padj,1h_log2FC,1h_padj\na,1,2,3,4\n": "no expression levels",
    "time,lexA\n0,1\n1,1\n": "No gene's level differs",
}


@pytest.mark.parametrize("text", REFUSED, ids=REFUSED.values())
def test_faults_and_ambiguities_are_refused_with_their_place(write, text):
    with pytest.raises(gj.InputError, match=REFUSED[text]):
        gj.read(write(text))


def test_the_named_option_settles_each_ambiguity(write):
    numbered = write("time,0,30,120\n7157,1.5,2,3\n672,2.5,3,4\n")
    assert gj.read(numbered, genes_in="rows").genes == ("7157", "672")
    marks = write("gene\t0\t30\nlexA\t1,234\t12\nrecA\t2,500\t7\n")
    assert gj.read(marks, decimal=",").levels[0].tolist() == [1.234, 2.5]
    assert gj.read(marks, decimal=".").levels[0].tolist() == [1234, 2500]
    check(gj.read(write(CLEAN.replace("time", "Zeit")), time="Zeit"))
    assert gj.read(write("Ct values\n" + CLEAN), scale="ct").levels[0, 0] == -1.5


def test_a_long_table_tells_a_misspelt_gene_from_a_second_one(write):
    with pytest.raises(gj.InputError, match="are dl, Dl one gene"):
        gj.read(write("gene,time,value\ndl,0,1\nDl,1,2\ndl,2,3\n"))
    assert gj.read(write("gene,time,value\ndl,0,1\nDl,0,2\ndl,2,3\nDl,2,1\n")).genes == ("dl", "Dl")
