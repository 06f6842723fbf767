"""Times, conditions and replicates, from names and from sample sheets."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj


def table(names):
    levels = np.random.default_rng(0).uniform(1, 2, (3, len(names)))
    return pd.DataFrame(levels, pd.Index(["lexA", "recA", "uvrA"], name="gene"), names)


def design(data):
    return {series.name: series.times.tolist() for series in data.series}


TWICE = {"series1": [0, 0, 30, 30, 60, 60]}
BOTH = {"WT": [0, 0, 2, 2], "KO": [0, 0, 2, 2]}
NAMES = {
    "0h_rep1 0h_rep2 30h_rep1 30h_rep2 60h_rep1 60h_rep2": TWICE,
    "rep1.0min rep1.30min rep1.1h rep2.0min rep2.30min rep2.1h": TWICE,
    "T0_A T30_A T60_A T0_B T30_B T60_B": TWICE,
    "T0.1 T0.2 T30.1 T30.2 T60.1 T60.2": TWICE,
    "X0 X0.1 X30 X30.1 X60 X60.1": TWICE,
    "0 0.1 30 30.1 60 60.1": TWICE,
    "0 0 30 30 60 60": TWICE,
    "0_1 0_2 30_1 30_2 60_1 60_2": TWICE,
    "T0R1 T0R2 T30R1 T30R2 T60R1 T60R2": TWICE,
    "S1_0h S2_0h S3_30h S4_30h S5_60h S6_60h": TWICE,
    "0h_S1_L001 0h_S2_L001 2h_S3_L001 2h_S4_L001": {"series1": [0, 0, 2, 2]},
    "0 30 60 0 30 60": {"series1": [0, 30, 60], "series2": [0, 30, 60]},
    "0 0.1 0.2 0.5 1": {"series1": [0, 0.1, 0.2, 0.5, 1]},
    "WT_0h_rep1 WT_0h_rep2 WT_2h_rep1 WT_2h_rep2 KO_0h_rep1 KO_0h_rep2 KO_2h_rep1 KO_2h_rep2": BOTH,
    "WT-1-0h WT-2-0h WT-1-2h WT-2-2h KO-1-0h KO-2-0h KO-1-2h KO-2-2h": BOTH,
    "d0_WT_1 d0_WT_2 d2_WT_1 d2_WT_2 d0_KO_1 d0_KO_2 d2_KO_1 d2_KO_2": BOTH,
    "WT1_0h WT2_0h WT1_2h WT2_2h KO1_0h KO2_0h KO1_2h KO2_2h": BOTH,
    "0h_WT1 0h_WT2 2h_WT1 2h_WT2 0h_KO3 0h_KO4 2h_KO3 2h_KO4": BOTH,
    "WT1_UV_0h WT3_UV_0h WT1_UV_2h WT3_UV_2h": {"WT_UV": [0, 0, 2, 2]},
    "mouse1_0h mouse2_0h mouse1_2h mouse2_2h": {"mouse": [0, 0, 2, 2]},
    "patient1_0h patient1_2h patient2_0h patient2_2h": {"patient1": [0, 2], "patient2": [0, 2]},
    "sir2_0h sir2_2h sir3_0h sir3_2h": {"sir2": [0, 2], "sir3": [0, 2]},
    "WT_0h WT_2h cry1_0h cry1_2h cry2_0h cry2_2h": {"WT": [0, 2], "cry1": [0, 2], "cry2": [0, 2]},
    "mut1_0h_r1 mut1_0h_r2 mut1_2h_r1 mut2_0h_r1 mut2_2h_r1": {"mut1": [0, 0, 2], "mut2": [0, 2]},
    "WT0hA WT0hB WT2hA WT2hB KO0hA KO0hB KO2hA KO2hB": BOTH,
    "ctrl.0min.1 ctrl.0min.2 ctrl.30min.1 ctrl.30min.2": {"ctrl": [0, 0, 30, 30]},
    "WT.0h WT.0.5h WT.1h": {"WT": [0, 0.5, 1]},
    "WT_0h WT_0p5h WT_1h30": {"WT": [0, 30, 90]},
    "WT-0min WT-30min WT-1h30min": {"WT": [0, 30, 90]},
    "WT_-30min WT_0min WT_30min": {"WT": [-30, 0, 30]},
    "Col-0_ZT0 Col-0_ZT4 Col-0_ZT8": {"Col-0": [0, 4, 8]},
    "p53_0hpi p53_6hpi p53_1dpi": {"p53": [0, 6, 24]},
    "dex_10_0h dex_10_2h dex_100_0h dex_100_2h": {"dex_10": [0, 2], "dex_100": [0, 2]},
    "H1_day0 H1_day2 H9_day0 H9_day2": {"H1": [0, 2], "H9": [0, 2]},
    "0.5uM_0h 0.5uM_1h R1881_0h R1881_1h": {"0.5uM": [0, 1], "R1881": [0, 1]},
    "WT_0h_2 WT_0h_3 WT_2h_2 WT_2h_3": {"WT": [0, 0, 2, 2]},
    "A_0h A_2h B_0h B_2h": {"A": [0, 2], "B": [0, 2]},
    "0h_mean 0h_sd 2h_mean 2h_sd": {"mean": [0, 2]},
    "3D_0h 3D_2h 3D_4h": {"3D": [0, 2, 4]},
    "D1_0h D1_2h D2_0h D2_2h": {"D1": [0, 2], "D2": [0, 2]},
    "a0 a7 a14 cdc15_10 cdc15_30 cdc15_50": {"a": [0, 7, 14], "cdc15": [10, 30, 50]},
    "0h_1 0h_2 heat_1h heat_2h cold_1h cold_2h": {"heat": [0, 0, 1, 2], "cold": [0, 0, 1, 2]},
    "WT_0h KO_0h WT_UV_1h WT_UV_2h KO_UV_1h KO_UV_2h": {"WT_UV": [0, 1, 2], "KO_UV": [0, 1, 2]},
    "0h heat_1h cold_1h": {"heat": [0, 1], "cold": [0, 1]},
}


@pytest.mark.parametrize("names", NAMES)
def test_sample_names_give_their_design(names):
    data = gj.read(table(names.split()))
    assert design(data) == NAMES[names]
    assert not len(data.steady)


def test_names_with_spaces_give_their_times_and_unit():
    data = gj.read(table(["Day 0", "day 3", "week 1"]))
    assert (design(data), data.time_unit) == ({"series1": [0, 3, 7]}, "d")


@pytest.mark.parametrize(
    "names",
    [
        "sample1 sample2 sample5",
        "WT_1 WT_2 WT_3 KO_1 KO_2 KO_3",
        "GSM100 GSM105 GSM110",
        "A1 B1 C1 D1 D2 H1",
        "dose_0 dose_10 dose_100",
        "0_0 0_30 0_60 10_0 10_30 10_60 50_0 50_30 50_60",
        "cdc15.0min cdc15.30min cdc15.60min",
        "1h_0min 1h_30min 2h_0min 2h_30min",
        "0h 0_5h 1h 2h",
        "15 30 1h 2h",
    ],
)
def test_names_that_could_mean_something_else_are_refused(names):
    with pytest.raises(gj.InputError, match=r"--samples|unit"):
        gj.read(table(names.split()))


@pytest.mark.parametrize(
    "header",
    [
        ",WT,,,,KO,,,\ngene,0h,0h,2h,2h,0h,0h,2h,2h",
        ",WT,WT,WT,WT,KO,KO,KO,KO\ngene,0,0,2,2,0,0,2,2",
        "strain,WT,WT,WT,WT,KO,KO,KO,KO\ntime,0,2,0,2,0,2,0,2\nreplicate,1,1,2,2,1,1,2,2",
        ",WT,,,,KO,,,\n,0 h,,2 h,,0 h,,2 h,\ngene,rep1,rep2,rep1,rep2,rep1,rep2,rep1,rep2",
    ],
)
def test_headers_of_several_rows_give_their_design(write, header):
    data = gj.read(write(f"{header}\nlexA,1,2,3,4,5,6,7,8\nrecA,2,3,4,5,6,7,8,9\n"))
    assert (data.genes, design(data)) == (("lexA", "recA"), BOTH)


def test_genes_listed_once_for_each_condition_are_not_averaged(write):
    data = gj.read(write("gene,condition,0h,2h\na,WT,1,2\nb,WT,3,4\na,KO,5,6\nb,KO,7,8\n"))
    assert design(data) == {"WT": [0, 2], "KO": [0, 2]}
    assert data.trajectories()[1].levels.tolist() == [[5, 7], [6, 8]]


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("replicate", {"series1": [0, 0, 2, 2]}),
        ("series", {"1": [0, 2], "2": [0, 2]}),
        ("subject", {"1": [0, 2], "2": [0, 2]}),
    ],
)
def test_replicates_share_a_series_and_subjects_do_not(write, heading, expected):
    data = gj.read(write(f"{heading},time,a\n1,0,1\n1,2,2\n2,0,3\n2,2,4\n"))
    assert (data.genes, design(data)) == (("a",), expected)


def test_conditions_under_an_unknown_heading_are_not_pooled(write):
    data = gj.read(write("time,light,a,b\n0,red,1,1\n0,blue,2,1\n2,red,3,2\n2,blue,4,2\n"))
    assert design(data) == {"red": [0, 2], "blue": [0, 2]}


def test_dates_become_hours(write):
    data = gj.read(write("time,a\n2024-02-28 22:00,1\n2024-02-29 01:30,2\n"))
    assert (design(data), data.time_unit) == ({"series1": [0, 3.5]}, "h")


def test_files_are_separate_series_in_one_unit_with_genes_matched_by_name(write):
    first = write("time (h),a,b\n0,1,2\n1,3,4\n", "first.csv")
    second = write("gene,0min,30min\nc,1,2\nb,5,6\n", "second.csv")
    data = gj.read(first, second)
    assert design(data) == {"first": [0, 60], "second": [0, 30]}
    np.testing.assert_equal(data.levels[2:], [[np.nan, 5, 1], [np.nan, 6, 2]])
    with pytest.raises(gj.InputError, match="upper and lower case"):
        gj.read(first, write("time,A,B\n0,1,2\n1,3,4\n"))


SHEET = """
    sample,time,condition,batch,knockout,stimulus
    s2,30 min,UV,one,,2
    s1,0,UV,one,,0
    s1,0,dark,one,,0
    s3,2 h,dark,two,,0
    s4,0,dark,two,lexA,0
    s5,1 h,dark,two,lexA,0
    s6,,,two,recA:0.3;uvrA,0
    """


def test_a_sample_sheet_carries_all_the_evidence(write):
    levels = table([f"s{n}" for n in range(1, 8)])
    data = gj.read(levels, samples=write(SHEET))
    assert design(data) == {"UV": [0, 30], "dark": [0, 120], "dark lexA knockout": [0, 60]}
    assert [series.samples.tolist() for series in data.series] == [[0, 1], [0, 2], [3, 4]]
    np.testing.assert_equal(data.levels, levels.to_numpy().T[:6])
    assert data.steady.tolist() == [5]
    assert data.perturbation[3:].tolist() == [[0, 1, 1], [0, 1, 1], [1, 0.3, 0]]
    assert data.stimuli[:, 0].tolist() == [0, 2, 0, 0, 0, 0]
    assert data.batches == ("one", "one", "two", "two", "two", "two")
    assert "s7" in " ".join(data.notes)


def test_one_sheet_joins_samples_across_files_and_spellings(write):
    sheet = write(",group\n1-a,WT_0h\n1-b,WT_2h\nc,WT_4h\n")
    data = gj.read(table(["X1.a", "X1.b"]), table(["out/c.bam"]), samples=sheet)
    assert design(data) == {"WT": [0, 2, 4]}


def test_a_sheet_may_hold_units_apart_and_a_subject_for_each_sample(write):
    sheet = write("sample,time,unit,subject\na,0,min,m1\nb,30,min,m2\nc,1,h,m3\n")
    assert design(gj.read(table(list("abc")), samples=sheet)) == {"series1": [0, 30, 60]}


def test_a_column_that_parts_samples_is_a_condition_unless_it_is_headed_as_a_note(write):
    sheet = write("sample,time,condition,heat\na,0,x,30\nb,1,x,30\nc,0,x,42\nd,1,x,42\n")
    data = gj.read(table(list("abcd")), samples=sheet)
    assert design(data) == {"x_30": [0, 1], "x_42": [0, 1]}
    assert "'note (heat)'" in " ".join(data.notes)
    sheet = write(sheet.read_text().replace("heat", "note (heat)"))
    assert design(gj.read(table(list("abcd")), samples=sheet)) == {"x": [0, 0, 1, 1]}


def test_a_stimulus_parts_series_only_where_they_share_a_time(write):
    def read(doses):
        rows = [f"s{n},{n % 2 if len(doses) > 2 else n},{dose}" for n, dose in enumerate(doses)]
        sheet = write("\n".join(["sample,time,stimulus", *rows]))
        return gj.read(table([f"s{n}" for n in range(len(doses))]), samples=sheet)

    assert len(read(["none", "heat"]).series) == 1
    assert len(read(["none", "none", "heat", "heat"]).series) == 2
    assert read(["none", "heat"]).stimulus_names == ("heat",)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("sample,time\na,0\nbb,1\n", "has bb, while the DataFrame has b"),
        ("sample,time\na,0\nb,soon\n", "row 3: 'soon'"),
        ("sample,time\na,0\na,1\nb,2\n", "lists a more than once"),
        ("sample,time,knockout\na,0,lexa\nb,1,lexa\n", "Did you mean 'lexA'"),
        ("sample,time,condition\na,0,WT\nb,1,wt\n", "one condition"),
        ("sample,condition\na,x\nb,y\n", "cannot tell the times"),
        ("condName,prevCol,del.t\na,b,1\nb,a,1\n", "circle"),
    ],
)
def test_faulty_sample_sheets_are_refused(write, sheet, message):
    with pytest.raises(gj.InputError, match=message):
        gj.read(table(["a", "b"]), samples=write(sheet))


def test_linked_samples_form_series_that_may_share_a_start(write):
    sheet = write("condName,prevCol,del.t\nc,b,20\na,NA,NA\nb,a,10\nd,a,5\ne,NA,NA\n")
    data = gj.read(table(list("abcde")), samples=sheet)
    assert design(data) == {"a to c": [0, 10, 30], "a to d": [0, 5]}
    assert data.steady.tolist() == [4]


def test_a_qpcr_export_gives_log_levels(write):
    export = """
        Well,Sample Name,Target Name,Task,CT,Ct Mean,Ct SD
        A1,WT 0h,lexA,UNKNOWN,20,21,1
        A2,WT 0h,lexA,UNKNOWN,22,21,1
        A3,WT 2h,lexA,UNKNOWN,18,18,0
        A4,WT 2h,lexA,UNKNOWN,Undetermined,18,0
        B1,WT 0h,recA,UNKNOWN,25,25,0
        B2,WT 0h,recA,UNKNOWN,25,25,0
        B3,WT 2h,recA,UNKNOWN,24,24,0
        B4,WT 2h,recA,UNKNOWN,24,24,0
        """
    data = gj.read(write(export))
    assert (data.scale, design(data)) == ("log", {"WT": [0, 0, 2, 2]})
    assert data.trajectories()[0].levels.tolist() == [[-21, -25], [-18, -24]]


def test_a_geo_series_matrix_gives_its_times_and_conditions(write):
    matrix = """
        !Series_title\t"Heat shock"
        !Sample_title\t"one"\t"two"\t"three"\t"four"
        !Sample_geo_accession\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"
        !Sample_characteristics_ch1\t"time: 0 h"\t"time: 2 h"\t"time: 0 h"\t"time: 2 h"
        !Sample_characteristics_ch1\t"genotype: WT"\t"genotype: WT"\t"genotype: KO"\t"genotype: KO"
        !series_matrix_table_begin
        "ID_REF"\t"GSM1"\t"GSM2"\t"GSM3"\t"GSM4"
        "1007_s_at"\t1.5\t2\tnull\t4
        !series_matrix_table_end
        """
    data = gj.read(write(matrix, "GSE1_series_matrix.txt"))
    assert (data.genes, design(data)) == (("1007_s_at",), {"WT": [0, 2], "KO": [0, 2]})
    np.testing.assert_equal(data.levels[:, 0], [1.5, 2, np.nan, 4])
