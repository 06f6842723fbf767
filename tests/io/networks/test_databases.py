"""Networks and lists as databases, other programs and labs write them."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.io.networks.prior import read_prior
from grnjax.io.tables.name_lists import read_names, read_regulators

GENES = ("FOS", "JUN", "ATF3", "EGR1")
SIGNED = {("FOS", "JUN", 1), ("ATF3", "EGR1", -1), ("FOS", "EGR1", 0)}
UNSIGNED = {(regulator, target, 0) for regulator, target, _ in SIGNED}
TWO_SIGNS = SIGNED - UNSIGNED


def edges(known):
    return set(known.table[["regulator", "target", "sign"]].itertuples(index=False, name=None))


def every_pair(header, yes, no):
    rows = [(r, t) for r in ("FOS", "ATF3") for t in GENES if r != t]
    return header + "".join(f"\n{r},{t},{yes if (r, t, 0) in UNSIGNED else no}" for r, t in rows)


def read_with_warnings(read, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return read(*arguments), " ".join(str(warning.message) for warning in caught)


# The text, in which | is a tab; its edges; and the columns that must be named as unused.
NETWORKS = {
    "OmniPath": (
        "source|target|source_genesymbol|target_genesymbol|is_directed|is_stimulation|is_inhibition"
        "|consensus_stimulation|consensus_inhibition|sources|curation_effort\n"
        "P01100|P05412|FOS|JUN|1|1|0|1|0|TRRUST;ExTRI|4\n"
        "P18847|P18146|ATF3|EGR1|1|1|1|0|1|ExTRI|0\n"
        "P01100|P18146|FOS|EGR1|1|0|0|0|0|GEREDB;SIGNOR|1\n"
        "P05412|P18847|JUN|ATF3|0|0|0|0|0|IntAct|1\n",
        SIGNED,
        ["source", "target", "sources", "curation_effort"],
    ),
    "OmniPath from Python": (
        ",source_genesymbol,target_genesymbol,is_stimulation,is_inhibition\n"
        "0,FOS,JUN,True,False\n1,ATF3,EGR1,False,True\n2,FOS,EGR1,True,True\n",
        SIGNED,
        [],
    ),
    "TRRUST": (
        "FOS|JUN|Activation|101;102\nFOS|JUN|Unknown|103;104\nATF3|EGR1|Repression|105;106\n"
        "FOS|EGR1|Activation|107;108\nFOS|EGR1|Repression|109;110\n",
        SIGNED,
        ["column 4"],
    ),
    "CellOracle's links": (
        ",source,target,coef_mean,coef_abs,p,-logp\n"
        "7,FOS,JUN,0.2,0.2,1e-9,9\n31,ATF3,EGR1,-0.1,0.1,0.0,inf\n",
        TWO_SIGNS,
        ["coef_abs", "p", "-logp"],
    ),
    "CellOracle's base network": (
        ",peak_id,gene_short_name,ATF3,FOS,Zic1\n0,chr1_10_90,JUN,0.0,1.0,0.0\n"
        "1,chr5_10_90,EGR1,1.0,0.0,0.0\n2,chr5_200_290,EGR1,1.0,1.0,0.0\n",
        UNSIGNED,
        ["peak_id"],
    ),
    "DoRothEA": ("tf,confidence,target,mor\nFOS,A,JUN,1\nATF3,B,EGR1,-1\n", TWO_SIGNS, ["confid"]),
    "RegulonDB": (
        "# Columns:\n# (1) regulatorId. Regulator identifier\n"
        "1)regulatorId|2)regulatorName|3)RegulatorGeneName|4)regulatedId|5)regulatedName"
        "|6)function\n"
        "RDB0001|Fos|FOS|RDB0007|JUN|+\nRDB0002|Atf3|ATF3|RDB0008|EGR1|-\n"
        "RDB0001|Fos|FOS|RDB0008|EGR1|-+\n",
        SIGNED,
        ["1)regulatorId", "2)regulatorName"],
    ),
    "TFLink": (
        "UniprotID.TF|NCBI.GeneID.TF|NCBI.GeneID.Target|Name.TF|Name.Target|PubmedID\n"
        "P01100|2353|3725|FOS|JUN|1,234\nP18847|467|1958|ATF3|EGR1|2,345\n"
        "P01100|2353|1958|FOS|EGR1|-\n",
        UNSIGNED,
        ["PubmedID"],
    ),
    "a source that is a database": (
        "source,TF,target\nChIP,FOS,JUN\nEMSA,ATF3,EGR1\nChIP,FOS,EGR1\n",
        UNSIGNED,
        ["source"],
    ),
    "regulated by": ("gene,regulated by\nJUN,FOS\nEGR1,ATF3; FOS\n", UNSIGNED, []),
    "regulates": ('Gene|Targets\nFOS|"JUN, EGR1"\nATF3|EGR1\n', UNSIGNED, []),
    "one heading in another language": (
        "Zielgen;Regulator\nJUN;FOS\nEGR1;ATF3\nEGR1;FOS",
        UNSIGNED,
        [],
    ),
    "signs under any heading": (
        "TF,target,score,does\nFOS,JUN,.9,up-regulates\nATF3,EGR1,.8,inhibits\nFOS,EGR1,.7,?",
        SIGNED,
        [],
    ),
    "signs after a weight": ("FOS JUN 0.9 +\nATF3 EGR1 0.8 -\nFOS EGR1 0.7 ?\n", SIGNED, []),
    "arrows": ("FOS -> JUN\nATF3 ⊣ EGR1\nFOS ? EGR1\n", SIGNED, []),
    "R's default headings": (
        '"","V1","V2"\n"1","FOS","JUN"\n"2","ATF3","EGR1"\n"3","FOS","EGR1"\n',
        UNSIGNED,
        [],
    ),
    "a matrix with two names": (
        "target id,target symbol,FOS,ATF3\nENSG01,JUN,1,0\nENSG02,EGR1,1,1\n",
        UNSIGNED,
        ["target id"],
    ),
    "a matrix with its names last": ("FOS,ATF3,target\n1,0,JUN\n1,1,EGR1\n", UNSIGNED, []),
    "a matrix of flags": ("target,FOS,ATF3\nJUN,True,False\nEGR1,True,True\n", UNSIGNED, []),
    "a matrix of signs": ("target,FOS,ATF3\nJUN,+,\nEGR1,,-\n", TWO_SIGNS, []),
    "upstream": ("Gene,Upstream regulator\nJUN,FOS\nEGR1,ATF3\nEGR1,FOS\n", UNSIGNED, []),
    "none": ("TF,gene,interaction\nFOS,JUN,up\nATF3,EGR1,down\nJUN,FOS,none\n", TWO_SIGNS, []),
    "regulates or not": (every_pair("TF,target,regulates", "yes", "no"), UNSIGNED, []),
    "interaction 0 or 1": (every_pair("regulator,target,interaction", 1, 0), UNSIGNED, []),
    "every pair, with a sign": (every_pair("regulator,target,sign", 1, 0), UNSIGNED, []),
    "every pair, in other words": (every_pair("regulator,target,seen", "yes", "no"), UNSIGNED, []),
    "a label beside a score": (
        "TF,target,score,label\nFOS,JUN,.9,1\nATF3,EGR1,.8,1\nFOS,EGR1,.7,1\nJUN,FOS,.6,0\n",
        UNSIGNED,
        ["score"],
    ),
}


@pytest.mark.parametrize("form", NETWORKS)
def test_each_column_of_a_network_is_used_or_named(write, form):
    text, expected, unused = NETWORKS[form]
    known, said = read_with_warnings(gj.read_network, write(text.replace("|", "\t")), GENES)
    assert edges(known) == expected
    assert [name for name in unused if name not in said] == []
    assert bool(said) == bool(unused)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("target,weight\nJUN,1\nEGR1,-1\n", "no column of regulators"),
        ("target,mor,likelihood\nJUN,1,1\nEGR1,-1,1\n", "no column of regulators"),
        ("confidence,target,mor\nA,JUN,1\nB,EGR1,-1\n", "no column of regulators"),
        ("target,sign,resource\nJUN,+,TRRUST\nEGR1,-,ExTRI\n", "no column of regulators"),
        ("gene,logFC\nJUN,1.5\nEGR1,-2\n", "no column of regulators"),
        ("symbol,weight\nJUN,1.5\nEGR1,-2\n", "no column of regulators"),
        ("TF,weight\nFOS,1\nATF3,-1\n", "no column of targets"),
        ("JUN,+\nEGR1,-\n", "one column of genes"),
        ("JUN,1\nEGR1,-1\n", "do not match"),
        ("TF,target,direct\nFOS,JUN,1\nATF3,EGR1,0\n", "'direct' holds 1, 0.*head it 'edge'"),
        ("TF,target,is_inhibition\nFOS,JUN,1\nATF3,EGR1,maybe\n", "row 3, column 3: 'maybe'"),
        ("gene,effector\nJUN,FOS\nEGR1,FOS\n", "which of 'gene' and 'effector' regulates"),
        ("Opfer,Täter\nJUN,FOS\nEGR1,FOS\n", "which of"),
        ("FOS,JUN,EGR1\nATF3,EGR1\n", "several genes on a line"),
    ],
)
def test_a_prior_that_lacks_an_end_or_has_two_readings_is_refused(write, text, cause):
    with pytest.raises(gj.InputError, match=cause):
        read_prior(write(text), gj.Expression(np.ones((1, 4)), GENES, ()))


@pytest.mark.filterwarnings("error")
def test_transferrin_and_thyroglobulin_are_headings_only_where_no_gene_could_stand(write):
    genes = (*GENES, "TF", "TG")
    known = gj.read_network(write("FOS,TF\nJUN,TG\n"), genes)
    assert edges(known) == {("FOS", "TF", 0), ("JUN", "TG", 0)}
    assert edges(gj.read_network(write("TG,TF\nJUN,FOS\n"), genes)) == {("FOS", "JUN", 0)}
    assert list(read_regulators(write("TF\nFOS\n"), genes)) == ["FOS"]


def test_a_bare_list_that_the_regulators_show_to_be_backwards_is_refused(write):
    with pytest.raises(gj.InputError, match="target first"):
        gj.read_network(write("JUN,FOS\nEGR1,FOS\nATF3,FOS\n"), GENES, ["FOS"])


BOTH = {"FOS": 0, "ATF3": 0}
LISTS = {
    "gene,TF\nFOS,TRUE\nJUN,FALSE\nATF3,TRUE\n": BOTH,
    "gene,is_TF\nFOS,1\nJUN,0\nATF3,1\n": BOTH,
    "ID,HGNC symbol,DBD,Is TF?\nENSG01,FOS,bZIP,Yes\nENSG02,JUN,?,No\nENSG03,ATF3,?,Yes": BOTH,
    "gene;regulator\nFOS;x\nJUN;\nATF3;x\n": BOTH,
    "FOS,yes\nJUN,no\nATF3,yes\n": BOTH,
    "gene,exclude\nFOS,\nJUN,x\nATF3,\n": BOTH,
    "gene,type\nFOS,TF\nJUN,target\nATF3,TF\n": BOTH,
    "regulator,target,sign\nFOS,JUN,+\nFOS,EGR1,-\nATF3,EGR1,-\n": BOTH,
    "gene,regulated by\nJUN,FOS\nEGR1,ATF3\n": BOTH,
    "FOS,JUN\nFOS,EGR1\nATF3,EGR1\n": BOTH,
    "gene,strand\nFOS,+\nATF3,-\n": BOTH,
    "gene,direction\nFOS,up\nATF3,down\n": BOTH,
    "gene,motifs\nFOS,1\nATF3,1\n": BOTH,
    "gene,is_TF,sign\nFOS,1,1\nJUN,0,1\nATF3,1,-1\n": {"FOS": 1, "ATF3": -1},
    "TF,activator,repressor\nFOS,yes,no\nATF3,no,yes\n": {"FOS": 1, "ATF3": -1},
    "FOS.\nＡＴＦ３\n": BOTH,
    "FOS,1\nATF3,-1\n": {"FOS": 1, "ATF3": -1},
    "FOS,+\nFOS,-\nATF3,-\nATF3,\n": {"FOS": 0, "ATF3": -1},
}


@pytest.mark.parametrize("text", LISTS)
@pytest.mark.filterwarnings("ignore:.*did not use")
@pytest.mark.filterwarnings("error")
def test_a_list_gives_only_its_regulators(write, text):
    assert read_regulators(write(text), GENES) == LISTS[text]


def test_the_same_file_gives_targets_or_genes_where_those_are_wanted(write):
    network = write("regulator,target\nFOS,JUN\nFOS,EGR1\n")
    with pytest.warns(UserWarning, match="did not use 'regulator'"):
        assert list(read_names(network, GENES, purpose="target")[0]) == ["JUN", "EGR1"]
    assert list(read_names(network, GENES)[0]) == ["FOS", "JUN", "EGR1"]
    with pytest.warns(UserWarning, match="did not use 'is_TF'"):
        assert list(read_names(write("gene,is_TF\nFOS,1\nJUN,0\n"), GENES)[0]) == ["FOS", "JUN"]


@pytest.mark.parametrize(
    "text", ["FOS,1\nJUN,0\n", "gene,checked\nFOS,yes\nJUN,no\n", "gene,is_TF\nFOS,1\nJUN,unsure\n"]
)
def test_flags_of_unknown_meaning_are_refused(write, text):
    with pytest.raises(gj.InputError, match=r"head it 'include'|neither yes nor no"):
        read_regulators(write(text), GENES)


@pytest.mark.filterwarnings("error")
def test_lists_and_gold_standards_of_symbols_fit_data_with_identifiers(write):
    names = {f"ENSG0000000{n}.2": symbol for n, symbol in enumerate(GENES)}
    ids = dict(zip(GENES, names, strict=True))
    table = pd.DataFrame(np.random.default_rng(0).random((12, 4)), columns=list(names))
    table = table.assign(time=range(12))
    assert gj.read(table, names=names, genes="JUN,FOS").genes == (ids["JUN"], ids["FOS"])
    listed = write("FOS +\nATF3\n", "regulators.txt")
    network = gj.infer(table, gj.GeneNet(), regulators=listed, targets="JUN,EGR1", names=names)
    assert set(network.edges["regulator"]) == {ids["FOS"], ids["ATF3"]}
    assert set(network.edges["target"]) == {ids["JUN"], ids["EGR1"]}
    gold = pd.read_csv(io.StringIO("regulator,target\nFOS,JUN\nATF3,EGR1\n"))
    expected = gj.score(network, gold.replace(ids))
    assert (gj.score(network, gold).aupr, expected.true_edges) == (expected.aupr, 2)
    unnamed = gj.infer(table, gj.GeneNet())
    assert gj.score(unnamed, gold, names=names).true_edges == 2
