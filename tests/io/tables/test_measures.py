"""Levels are told from statistics, from other units and from controls."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from tests.io.design.studies import GENES, expand, table

WIDE = {  # the headings, and those that are samples
    "{0,2}h_{FPKM,conf_lo,conf_hi}": "{0,2}h_FPKM",
    "{0,30} min {1,2,SD,avg}": "{0,30} min {1,2}",
    "{mean,sd}_{0,2}h": "mean_{0,2}h",
    "{0,2}h ({mean,SEM,n})": "{0,2}h (mean)",
    "{0,2}h_{median,lower,upper}": "{0,2}h_median",
    "{0,2}h_{1,2}|avg_{0,2}h|{0,2}h_SD": "{0,2}h_{1,2}",
    "{0,2}h_{readcount,FPKM}": "{0,2}h_FPKM",
    "{cov,FPKM}.T{0,2}": "FPKM.T{0,2}",
    "{0,2}h.{AVG_Signal,Detection Pval}": "{0,2}h.AVG_Signal",
    "{0,2}h|{logFC,logCPM,LR,F,PValue,FDR}": "{0,2}h",
    "{logFC,AveExpr,t,P.Value,adj.P.Val,B}|{0,2}h_{1,2}": "{0,2}h_{1,2}",
    "{baseMean,log2FoldChange,lfcSE,stat,pvalue,padj}|{0,2}h|2h_vs_0h": "{0,2}h",
    "WT_{0,2}h|{FC,ratio}_2h": "WT_{0,2}h",
    "ZT{0,8}_{LD,SD}": "ZT{0,8}_{LD,SD}",
    "{mock,CoV}_{6,24}hpi": "{mock,CoV}_{6,24}hpi",
    "{norm,hyp}_{0,2}h": "{norm,hyp}_{0,2}h",
    "{CT,LPS}_{0,2}h": "{CT,LPS}_{0,2}h",
    "{hi,lo,N}_{0,2}h": "{hi,lo,N}_{0,2}h",
}


@pytest.mark.parametrize("headings", WIDE)
def test_only_the_columns_of_one_kind_of_level_are_samples(headings):
    data = gj.read(table(expand(headings)))
    assert (data.samples, data.scale) == (tuple(expand(WIDE[headings])), "linear")


def test_counts_go_first_where_library_sizes_can_be_found_and_the_option_chooses():
    frame = table(expand("{0,2}h_{count,TPM}"), [f"g{n}" for n in range(200)])
    assert gj.read(frame).samples == ("0h_count", "2h_count")
    assert gj.read(frame, values="tpm").samples == ("0h_TPM", "2h_TPM")
    with pytest.raises(gj.InputError, match="FPKM"):
        gj.read(frame, values="FPKM")


@pytest.mark.parametrize("top", [",0h,0h,2h,2h", ",0h,,2h,"])
def test_a_second_header_row_may_tell_means_from_deviations(write, top):
    data = gj.read(write(f"{top}\ngene,Mean,SEM,Mean,SEM\nFOS,250,22,130,13\nJUN,28,2,57,4\n"))
    assert data.levels.tolist() == [[250, 28], [130, 57]]


LEVELS = table(["0", "2"])
LONG = LEVELS.reset_index().melt("gene", var_name="time")
BESIDE = {  # the heading of the levels, and those of other numbers
    "mean": "sd",
    "Average": "StDev,N",
    "mean_expr": "n,se,ci",
    "median": "q25,q75",
    "emmean": "SE,lower.CL,upper.CL",
    "tpm": "est_counts,eff_len,len",
    "norm_count": "count,rlog_count",
    "value": "TPM,mean",
    "TPM": "NumReads,Length",
    "meanTPM": "sdTPM",
}


@pytest.mark.parametrize("genes", ["gene", "mirna_id", "what"])
@pytest.mark.parametrize("heading", BESIDE)
def test_a_long_table_is_read_from_its_levels(genes, heading):
    others = {other: LONG["value"] / 7 for other in BESIDE[heading].split(",")}
    frame = LONG.rename(columns={"value": heading, "gene": genes}).assign(**others)
    data = gj.read(frame.assign(lib="L" + frame["time"]))
    assert data.genes == GENES
    np.testing.assert_equal(data.levels, LEVELS.to_numpy().T)
    assert all(other in " ".join(data.notes) for other in others)


def test_the_option_settles_which_column_holds_the_levels():
    frame = LONG.rename(columns={"value": "red"}).assign(green=LONG["value"] * 2)
    with pytest.raises(gj.InputError, match=r"which of red, green.*--values"):
        gj.read(frame)
    np.testing.assert_equal(gj.read(frame, values="green").levels, 2 * LEVELS.to_numpy().T)


def test_the_units_of_a_long_table_are_never_taken_for_its_genes():
    frame = LONG.rename(columns={"gene": "what", "value": "count"})
    with pytest.raises(gj.InputError, match="Head that column 'gene'"):
        gj.read(frame.assign(red=LONG["value"] / 3, green=LONG["value"] / 7))


def test_a_long_table_keeps_conditions_apart_that_some_gene_lacks():
    both = pd.concat([LONG.assign(feed="chow"), LONG.assign(feed="fat", value=LONG["value"] + 1)])
    data = gj.read(both[(both["gene"] != "JUN") | (both["feed"] == "chow")].reset_index(drop=True))
    assert [series.name for series in data.series] == ["chow", "fat"]


def test_genes_that_are_named_like_measures_stay_genes():
    genes = ["Cp", "DCT", "MAX", "CPM", "N", "sd", "FOS", "JUN", "MYC"]
    for some in genes, [*genes[:1], *genes[-3:]]:
        frame = table(range(4), some).T.assign(
            time=[0, 2, 0, 2], light=["red", "red", "blue", "blue"]
        )
        data = gj.read(frame)
        assert (list(data.genes), data.scale, len(data.series)) == (some, "linear", 2)


def test_control_probes_are_no_genes():
    frame = table(["0h", "2h"], [*GENES, "ERCC-00002", "POS_A(128)", "ligation1"]).reset_index()
    frame.insert(0, "Code Class", ["Endogenous"] * 3 + ["Housekeeping", "", "Positive", "Ligation"])
    data = gj.read(frame)
    assert data.genes == GENES
    assert "3 spike-ins and control probes" in " ".join(data.notes)
