"""Every column of a sheet is used, or listed as unused."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from tests.io.design.studies import described, expand, table

TWICE, HALVES = "0,0,2,2,0,0,2,2", "a,a,a,a,b,b,b,b"
APART, POOLED = "a: 0 0 2 2; b: 0 0 2 2 []", "0 0 0 0 2 2 2 2 []"


def read(columns):
    """Columns are typed as "heading=a,b;other=c,d", and short ones are repeated."""
    pairs = (column.split("=") for column in columns.split(";"))
    lines = {h: expand(cells) if "{" in cells else cells.split(",") for h, cells in pairs}
    count = max(map(len, lines.values()))
    sheet = {"sample": [f"S{n + 1}" for n in range(count)]}
    sheet |= {heading: cells * (count // len(cells)) for heading, cells in lines.items()}
    return gj.read(table(sheet["sample"]), samples=pd.DataFrame(sheet))


READ = {
    # Conditions under any heading
    f"time={TWICE};mouse=1,2,3,4,5,6,7,8;diet_type={HALVES}": APART,
    f"time={TWICE};replicate=1,2,1,2,3,4,3,4;description={HALVES}": APART,
    "time=0,2;infected=FALSE,FALSE,TRUE,TRUE": "none: 0 2; infected: 0 2 []",
    "time=0,0,2,2;treatment=LPS,": "LPS: 0 2; series1: 0 2 []",
    "time=0,2;month=Jan,Jan,Feb,Feb": "Jan: 0 2; Feb: 0 2 []",
    "time=0,2;virus=,,H1N1,H1N1": "none: 0 2; H1N1: 0 2 []",
    "time=0,2;temperature=30C,30C,42C,42C": "30C: 0 2; 42C: 0 2 []",
    "time=0,2;Control=1,1,0,0,0,0;Cold=0,0,1,1,0,0;Heat=0,0,0,0,1,1": (
        "Control: 0 2; Cold: 0 2; Heat: 0 2 []"
    ),
    "time=0,6,6;given=none,A,B": "A: 0 6; B: 0 6 []",
    "time=0,0,2,2;treatment=LPS;sex=M,F": "LPS_M: 0 2; LPS_F: 0 2 []",
    f"time={TWICE};sample={{a,b}}_{{1,2,3,4}}": APART,
    "time=0,2;replicate=WT1,WT1,WT2,WT2,KO1,KO1,KO2,KO2": "WT: 0 0 2 2; KO: 0 0 2 2 []",
    f"time={TWICE};genotype={HALVES};group=1,1,2,2,3,3,4,4": APART,
    "time=0,2,4;treatment=none,heat,cold": "heat: 0 2; cold: 0 4 []",
    "time=0,6,6,6;treatment=none,dex10,dex50,dex100": "dex10: 0 6; dex50: 0 6; dex100: 0 6 []",
    # And what is none
    f"time={TWICE};sex=M,M,M,F,M,M,M,F;weight=21,22,23,24,25,26,27,28;lane=1,2": POOLED,
    f"time={TWICE};sample=GSM10{{11,12,13,14}}|GSM20{{11,12,13,14}}": POOLED,
    f"time={TWICE};genotype={HALVES};sample=A1,B1,A2,B2,C1,D1,C2,D2": APART,
    f"time={TWICE};genotype={HALVES};sample=S1,S1prime,S2,S3,S4,S5,S6,S6prime": APART,
    "time=0,0,2,2;replicate=1,2;prepared=Ann,Bob": "0 0 2 2 []",
    "replicate=1,1,2,2;sample=LPS{1,2}_{0,2}h": "LPS: 0 0 2 2 [h]",
    "time=0,2,4;exclude=no,yes,no": "0 4 []",
    # Times
    "time=0,30,1,2;time_unit=min,min,h,h": "0 30 60 120 [min]",
    "time=0,30,1,2;x=min,min,h,h": "0 30 60 120 [min]",
    "time=T1,T2,T3,T4;hours=0,0.5,4,24": "0 0.5 4 24 [h]",
    "time=T1,T2,T3;minutes=0,5,10": "0 5 10 [min]",
    "timepoint=1,2,3;harvest (h)=0,0.5,8": "0 0.5 8 [h]",
    "timepoint=1,2,3;sample=WT_{0,2,24}h": "0 2 24 [h]",
    "time=early,late;minutes=5,120": "5 120 [min]",
    "day=1,1,1,2,2,2;ZT=0,8,16": "0 8 16 24 32 40 [h]",
    "day=1,1,2,2;hour=0,12,24,36": "0 12 24 36 [h]",
    "date=2024-03-01,2024-03-01,2024-03-02,2024-03-02;time=08:00,18:00,10:00,20:00": (
        "0 10 26 36 [h]"
    ),
    "taken=28.02.2024,29.02.2024,01.03.2024;time=8:00 AM,6:00 PM,10:00 AM": "0 34 50 [h]",
    "date=2024-03-01,2024-03-01,2024-03-08,2024-03-08;time=08:00,10:00;replicate=1,1,2,2": (
        "480 480 600 600 [min]"
    ),
    "date=45352,45353,45353;time=20:00,02:00,08:00": "0 6 12 [h]",
    "time=0.0E+00,3.0E+01,1.0E+00;unit=min,min,h": "0 30 60 [min]",
    "date=1 Mar,1 Mar,8 Mar,8 Mar;time=0,2": "1 Mar: 0 2; 8 Mar: 0 2 []",
    "collection_date=2024-03-01,2024-03-03,2024-03-08": "0 48 168 [h]",
    "time=baseline control,15 min,1 h": "0 15 60 [min]",
    "time=2 h before infection,0 hours,6 hours post infection": "-2 0 6 [h]",
    "time=0 h,6 h LPS,6 h mock": "LPS: 0 6; mock: 0 6 [h]",
    "time=0_hr,6_hr": "0 6 [h]",
    "time=0-2 h,2-4 h": "1 3 [h]",
    "time=E10.5,E12.5": "10.5 12.5 [d]",
    "age=25,25,40,40;sample={x,y}_{0,2}h": "x: 0 2; y: 0 2 [h]",
}


@pytest.mark.parametrize("columns", READ)
def test_sheets_give_their_design(columns):
    assert described(read(columns)) == READ[columns]


ASKED = {
    "time=11:00,12:00,1:00,2:00": "'1:00' seems to lie past noon",
    "time=08:00,20:00,02:00": "'02:00' seems to lie past midnight",
    "date=01/03/2024,02/03/2024;time=08:00,10:00": "the day may come first",
    "date=2024-03-01,2024-03-01,2024-03-02,2024-03-02;time=08:00,10:00": "or be repeats",
    "date=Monday,Tuesday;time=08:00,10:00": "is no date",
    "time=0,2;condition=heat shock,heat shock,heat-shock,heat shock.": "one condition",
    "time=0,2,4;group={WT,KO}_{early,mid,late}": "occurs at one time only",
    "time=control,6 h": "'control' is not a time",
    "time=0 h,24 h + 2 h recovery": "is not a time",
    "time=0,0,2,2,2,2,4,4,4,4;x=a,a,b,b,c,c,d,d,e,e": r"'x' \(a, b, c.*'condition \(x\)'",
}


@pytest.mark.parametrize("columns", ASKED)
def test_sheets_with_two_readings_are_refused_with_the_offer_of_a_new_one(columns):
    with pytest.raises(gj.InputError, match=f"{ASKED[columns]}.*--write-samples"):
        read(columns)


def test_the_notes_account_for_every_column():
    columns = {
        "Timepoint": (TWICE, "as time"),
        "feed": (HALVES, "as condition"),
        "organism": ("mouse", "the same for all"),
        "room": ("x,x,x,x,y,y,y,y", "parts no replicates"),
        "fastq_1": ("f{1,2,3,4,5,6,7,8}.fq", "processed"),
        "BMI": ("21,22,23,24,25,26,27,28", "a trait"),
        "conc": ("1.1,2.2,3.3,4.4,5.5,6.6,7.7,8.8", "measurement"),
    }
    notes = " ".join(read(";".join(f"{h}={cells}" for h, (cells, _) in columns.items())).notes)
    for heading, (_, fate) in columns.items():
        assert fate in notes.partition(repr(heading))[2].partition(";")[0]


def test_a_column_named_condition_has_the_last_word_over_the_names():
    data = read(f"time={TWICE};condition=LPS;sample={{WT,KO}}_{{1,2,3,4}}")
    assert described(data) == f"LPS: {POOLED}"
    assert "differ in WT, KO" in " ".join(data.notes)


def test_a_column_of_the_table_that_the_sheet_lacks_keeps_samples_apart():
    levels = table(list("pqrs")).T.rename_axis("sample").assign(IPTG=[0, 0, 5, 5])
    sheet = pd.DataFrame({"sample": list("pqrs"), "time": [0, 2, 0, 2]})
    assert described(gj.read(levels, samples=sheet)) == "0: 0 2; 5: 0 2 []"


def test_days_and_hours_beside_the_genes_are_added_up():
    levels = table(list("pqrstu")).T.rename_axis("sample").reset_index()
    levels.insert(1, "day", [1, 1, 1, 2, 2, 2])
    levels.insert(2, "ZT", [0, 8, 16] * 2)
    assert described(gj.read(levels)) == "0 8 16 24 32 40 [h]"


def test_times_that_the_names_contradict_are_warned_of():
    assert "Check the design" in " ".join(read("time=0,2,0,2;sample={0,2}h_{1,2}").notes)


def test_a_sheet_may_run_across_and_name_a_part_of_each_sample(write):
    sheet = write("sample,GSM7,GSM8,GSM70\ntime,0,2,4\n")
    data = gj.read(table(["GSM70_x_FPKM", "GSM8_y_FPKM", "GSM7_z_FPKM"]), samples=sheet)
    assert data.series[0].samples.tolist() == [2, 1, 0]


RUNS = [("none", 0), ("none", 4), ("EGF", 0), ("EGF", 4)]


def test_an_sdrf_has_a_row_for_each_file_and_its_units_apart(write):
    head = "Source Name|Characteristics[organism]|Characteristics[compound]|Comment[ENA_RUN]"
    head += "|Scan Name|Factor Value[compound]|Factor Value[time]|Unit[time unit]|Term Source REF"
    rows = [
        f"Sample {n}|human|{drug}|ERR{n}|s{n}_R{end}.fq.gz|{drug}|{time}|hour|EFO"
        for n, (drug, time) in enumerate(RUNS)
        for end in (1, 2)
    ]
    sheet = write("\n".join([head, *rows]).replace("|", "\t"), "sdrf.txt")
    for names in "ERR{0,1,2,3}", "Sample {0,1,2,3}":
        assert described(gj.read(table(expand(names)), samples=sheet)) == "none: 0 4; EGF: 0 4 [h]"


def test_a_run_table_may_have_several_runs_for_a_sample_and_other_experiments(write):
    rows = [
        f"SRR{n}{lane},SRX{n},{n}{lane}000,GSM{n},{drug},{time} hr,d1"
        for n, (drug, time) in enumerate([*RUNS, ("input", "no")])
        for lane in (1, 2)
    ]
    sheet = write("\n".join(["Run,Experiment,Bases,Sample Name,treatment,Time_point,donor", *rows]))
    by_sample = gj.read(table(expand("GSM{0,1,2,3}")), samples=sheet)
    assert described(by_sample) == "none d1: 0 4; EGF d1: 0 4 [h]"
    by_run = gj.read(table(expand("SRR{0,1,2,3}{1,2}")), samples=sheet)
    assert described(by_run) == "none d1: 0 0 4 4; EGF d1: 0 0 4 4 [h]"


MATRIX = """!Series_title|"x"
!Sample_title|"a"|"b"|"c"|"d"
!Sample_geo_accession|"GSM1"|"GSM2"|"GSM3"|"GSM4"
!Sample_characteristics_ch1|"time: 0 h post infection"|"time: 6h"|"infection: flu"|"infection: flu"
!Sample_characteristics_ch1|""|""|"time: 0h"|"time: 6 hours post infection"
!Sample_description|"Library name: L1"|"Library name: L2"|"Library name: L3"|"Library name: L4"
!series_matrix_table_begin
"ID_REF"|"GSM1"|"GSM2"|"GSM3"|"GSM4"
{}!series_matrix_table_end
""".replace("|", "\t")


@pytest.mark.parametrize("names", ["GSM{1,2,3,4}", "{a,b,c,d}", "L{1,2,3,4}"])
def test_a_series_matrix_without_levels_is_a_sheet(write, names):
    data = gj.read(table(expand(names)), samples=write(MATRIX.format(""), "matrix.txt"))
    assert described(data) == "none: 0 6; flu: 0 6 [h]"


def test_a_series_matrix_of_small_values_holds_logarithms(write):
    rows = "".join(f"p{n}\t{7 + n}.1\t{7 + n}.4\t{7 + n}.2\t{7 + n}.9\n" for n in range(5))
    data = gj.read(write(MATRIX.format(rows), "matrix.txt"))
    assert (described(data), data.scale) == ("none: 0 6; flu: 0 6 [h]", "log")


@pytest.mark.parametrize(
    "branches", [["pseudotime"], ["Lineage1", "Lineage2"], ["curve1", "curve2"]]
)
def test_cells_off_a_branch_or_out_of_reach_have_no_pseudotime(branches):
    names = [f"c{n}" for n in range(40)]
    times = np.random.default_rng(0).uniform(0, 9, (40, len(branches))).round(2).astype(str)
    times[:5], times[5:9, 1:] = "Inf", "NA"
    data = gj.read(table(names), samples=pd.DataFrame(times, names, branches))
    assert (len(data.series), data.time_unit, len(data.steady)) == (len(branches), "pseudotime", 0)
    assert "5 cells have no time" in " ".join(data.notes)
