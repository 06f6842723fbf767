"""Every part of a sample's name is explained, or keeps samples apart."""

import pytest

import grnjax as gj
from tests.io.design.studies import described, expand, table

READ = {
    # What programs add
    "bam/WT_{0,2}h_{1,2}Aligned.sortedByCoord.out.bam": "WT: 0 0 2 2 [h]",
    "star/WT_{0,2}h_{1,2}/Aligned.out.bam": "WT: 0 0 2 2 [h]",
    "{WT,KO}/{0,2}h_{1,2}.bam": "WT: 0 0 2 2; KO: 0 0 2 2 [h]",
    "WT_{0,2}h_{1,2}ReadsPerGene.out.tab": "WT: 0 0 2 2 [h]",
    "WT_{0,2}h_{1,2}Merged": "WT_Merged: 0 0 2 2 [h]",
    "{0,2}h_WT_{1,2}_trimmed": "WT_trimmed: 0 0 2 2 [h]",
    "0h_WT_1_S1|0h_WT_2_S2|2h_WT_1_S3|2h_WT_2_S4": "WT: 0 0 2 2 [h]",
    "X{0,0.1,0.2,0.5,0.5.1,0.5.2,1,1.1,1.2}": "0 0 0 0.5 0.5 0.5 1 1 1 []",
    "WT_{.30,.15,0,15,30}min": "WT: -30 -15 0 15 30 [min]",
    "X{.30,.15,0,15}": "-30 -15 0 15 []",
    # Replicates
    "CT2.{1,2,3}|CT6.{2,3}|CT10.{1,2,3}": "2 2 2 6 6 10 10 10 [h]",
    "{0,2}h_{I,II}": "0 0 2 2 [h]",
    "mouse{A,B}_{0,2}h": "mouse: 0 0 2 2 [h]",
    "{0,2}h ({1,2})": "0 0 2 2 [h]",
    "{LPS,ctrl}{1,2}_{0,2}h": "LPS: 0 0 2 2; ctrl: 0 0 2 2 [h]",
    "WT_{0,2}h_rep{1,2}_{1,2}": "WT: 0 0 0 0 2 2 2 2 [h]",
    "WT_{1,2}_{0,2}h_techrep{1,2}": "WT: 0 0 0 0 2 2 2 2 [h]",
    "WT-rep{1,2}-{0,30}min": "WT: 0 0 30 30 [min]",
    # Not replicates
    "{Th1,Th2}_{0,2}h_{1,2}": "Th1: 0 0 2 2; Th2: 0 0 2 2 [h]",
    "{M1,M2}_{0,2}h": "M1: 0 2; M2: 0 2 [h]",
    "dose_{1,2}_{0,2}h": "dose_1: 0 2; dose_2: 0 2 [h]",
    "siRNA-{1,2}-{0,2}h": "siRNA_1: 0 2; siRNA_2: 0 2 [h]",
    "MOI{0.1,0.2}_{0,2}hpi": "MOI0.1: 0 2; MOI0.2: 0 2 [h]",
    "{0,2}h_{A,B}_rep{1,2}": "A: 0 0 2 2; B: 0 0 2 2 [h]",
    "C1_0h|C2_2h|T3_0h|T4_2h": "C: 0 2; T: 0 2 [h]",
    "0h|{1,5,10}uM_2h": "1uM: 0 2; 5uM: 0 2; 10uM: 0 2 [h]",
    "NaCl_{0,150}mM_{0,1,6}h": "NaCl_0mM: 0 1 6; NaCl_150mM: 0 1 6 [h]",
    "Day{7,14}_{0,2}h": "Day7: 0 2; Day14: 0 2 [h]",
    "{MCF7,T47D}_{0,2}h": "MCF7: 0 2; T47D: 0 2 [h]",
    "{2D,3D}_{0,2}h": "2D: 0 2; 3D: 0 2 [h]",
    # Times
    "E{10_5,11_0}_{1,2}": "10.5 10.5 11 11 [d]",
    "{0-30,30-60}min|1-2h": "15 45 90 [min]",
    "Day{1,2}_{0,6,12,18}h": "0 6 12 18 24 30 36 42 [h]",
    "ZT{2,14}_D{1,2}": "2 14 26 38 [h]",
    "E{10.5,12.5}_rep{1,2}": "10.5 10.5 12.5 12.5 [d]",
    "embryo_{0-2,2-4,4-8}h_{1,2}": "embryo: 1 1 3 3 6 6 [h]",
    "X{0.2,2.4,4.6}h": "1 3 5 [h]",
    "{0 h,0 h 20 min,1 h,1 h 20 min}": "0 20 60 80 [min]",
    "2024-03-0{1,3} 08:00:00": "0 48 [h]",
    "{3,6,12}mo": "3 6 12 [months]",
    "{5,10,20}DAP": "5 10 20 [d]",
    "{00,05,10}min": "0 5 10 [min]",
    "WT_{minus30,0,30}min": "WT: -30 0 30 [min]",
    "{baseline,2h,4h}_{1,2}": "0 0 2 2 4 4 [h]",
    "T0_1|{C,N}{5,20,30}_1": "C: 0 5 20 30; N: 0 5 20 30 []",
}


@pytest.mark.parametrize("names", READ)
def test_names_give_their_design(names):
    assert described(gj.read(table(expand(names)))) == READ[names]


ASKED = {
    "{Th1,Th2}_{0,2}h": "Th1, Th2 in the sample names may be conditions",
    "WT_{1,2}_{0,2}h_rep{1,2}": "a second time",
    "{0,2}h_{A,B}_{1,2}": "A, B in the sample names may be conditions",
    "t{00,05,1,2,5}_rep{1,2}": "t05 may have lost a decimal point",
    "WT_{0,.5,1}h": "a minus or a decimal point",
    "Day{1,2}_{0,1,2}h": "may continue one time course",
    "day{0,1}_{AM,PM}": "give no hour",
    "E{14.5,16.5}|P{0,7}": "counts from birth",
    "{WT,KO}_6h_{1,2}": r"all samples are at one time \(6h\)",
}


@pytest.mark.parametrize("names", ASKED)
def test_names_with_two_readings_are_refused_with_the_offer_of_a_sheet(names):
    with pytest.raises(gj.InputError, match=f"{ASKED[names]}.*--write-samples"):
        gj.read(table(expand(names)))


@pytest.mark.parametrize("donors", ["D1,D2", "donor_1,donor_2", "PtA,PtB"])
def test_donors_in_names_are_subjects_of_their_condition(donors):
    names = expand(f"0h_{{{donors}}}|{{ctr,act}}_{{6,12}}h_{{{donors}}}")
    data = gj.read(table([f"RIB{20665 + 7 * n:07}_{name}" for n, name in enumerate(names)]))
    assert sorted(series.condition for series in data.series) == ["act", "act", "ctr", "ctr"]
    for series in data.series:
        assert series.times.tolist() == [0, 6, 12]
        assert len({data.replicates[sample] for sample in series.samples}) == 1
    assert set(data.replicates) == set(donors.split(","))
    assert "only numbers the sample" in " ".join(data.notes)


def test_experiments_in_names_are_conditions_only_if_nothing_else_is():
    for names, conditions in ("exp{1,2}_{0,2}h", "exp1 exp2"), ("WT_exp{1,2}_{0,2}h", "WT WT"):
        assert [one.condition for one in gj.read(table(expand(names))).series] == conditions.split()


def test_batches_in_names_part_no_series():
    data = gj.read(table(expand("{0,2}h_batch{1,2}")))
    assert (described(data), data.batches) == ("0 0 2 2 [h]", ("batch1", "batch2") * 2)
