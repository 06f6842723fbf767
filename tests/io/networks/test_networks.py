"""Edge lists, matrices and lists of regulators."""

import pandas as pd
import pytest

import grnjax as gj
from grnjax.io.tables.name_lists import read_regulators

GENES = ("lexA", "recA", "uvrA")
SIGNED = {("lexA", "recA", -1), ("lexA", "uvrA", -1), ("recA", "lexA", 1)}
UNSIGNED = {(regulator, target, 0) for regulator, target, _ in SIGNED}


def edges(known):
    return set(known.table[["regulator", "target", "sign"]].itertuples(index=False, name=None))


LISTS = {
    "lexA\trecA\t-\nlexA\tuvrA\t-\nrecA\tlexA\t+\n": SIGNED,
    "lexA recA\nlexA uvrA\nrecA lexA\n": UNSIGNED,
    "lexA,recA,1\nlexA,uvrA,1\nrecA,lexA,1\nuvrA,lexA,0\n": UNSIGNED,
    "# curated\nGene1,Gene2,Type\nlexA,recA,-\nlexA,uvrA,-\nrecA,lexA,+\nrecA,lexA,+\n": SIGNED,
    "target;TF;mor\nrecA;lexA;-1\nuvrA;lexA;-1\nlexA;recA;1\n": SIGNED,
    "lexA,recA,ChIP\nlexA,uvrA,EMSA\nrecA,lexA,ChIP\n": UNSIGNED,
    "gene,TF\nrecA,lexA\nuvrA,lexA\nlexA,recA\n": UNSIGNED,
    "source,target,weight\nlexA,recA,-0.5\nlexA,uvrA,-2\nrecA,lexA,0.1\n": SIGNED,
    "a,b,how\nlexA,recA,Repression\nlexA,uvrA,inhibits\nrecA,lexA,Activation\n": SIGNED,
    "lexA\trepresses\trecA\tuvrA\nrecA\tactivates\tlexA\nuvrB\n": SIGNED,
    '"","from","to"\n"1","lexA","recA"\n"2","lexA","uvrA"\n"3","recA","lexA"\n': UNSIGNED,
    "regulator,target,score,sign,called\nlexA,recA,.9,-,true\nlexA,uvrA,.8,-,true\n"
    "recA,lexA,.7,+,true\nuvrA,lexA,.1,+,false\n": SIGNED,
    "regulator/target,lexA,recA,uvrA\nlexA,0,-1,-1\nrecA,1,0,0\n": SIGNED,
    "target,lexA,recA\nlexA,0,1\nrecA,1,0\nuvrA,1,\n": UNSIGNED,
}


@pytest.mark.parametrize("text", LISTS)
def test_every_form_of_a_network_gives_its_edges(write, text):
    assert edges(gj.read_network(write(text), GENES)) == LISTS[text]


@pytest.mark.parametrize(
    "text",
    ["Gene1,Gene2\nGene2,Gene3\n", "regulator,Gene1,Gene2,Gene3\nGene1,0,1,0\nGene2,0,0,1\n"],
)
def test_genes_named_like_headings_keep_their_edges(write, text):
    assert edges(gj.read_network(write(text))) == {("Gene1", "Gene2", 0), ("Gene2", "Gene3", 0)}


def test_a_data_frame_may_be_a_list_or_a_matrix():
    table = pd.DataFrame(sorted(SIGNED), columns=["regulator", "target", "sign"])
    assert edges(gj.read_network(table)) == SIGNED
    assert edges(gj.read_network(table.pivot_table("sign", "target", "regulator"))) == SIGNED
    assert not edges(gj.read_network(table[:0], GENES))


def test_edges_can_be_forbidden_or_of_unknown_sign(write):
    table = gj.read_network(write("regulator,target,sign\na,b,0\nb,a,forbidden\na,c,\n")).table
    assert table.to_numpy().tolist() == [
        ["a", "b", 0, False],
        ["a", "c", 0, False],
        ["b", "a", 0, True],
    ]
    table = gj.read_network(write("regulator,target,forbidden\na,b,no\nb,a,yes\n")).table
    assert table["forbidden"].tolist() == [False, True]


def test_a_matrix_gets_its_direction_from_the_regulators_or_the_option_alone(write):
    matrix = write(",lexA,recA,uvrA\nlexA,0,1,0\nrecA,-1,0,0\nuvrA,-1,0,0\n")
    for regulators in None, GENES:
        with pytest.raises(gj.InputError, match="--regulators-in"):
            gj.read_network(matrix, GENES, regulators)
    assert edges(gj.read_network(matrix, GENES, ["lexA", "recA"])) == SIGNED
    assert edges(gj.read_network(matrix, regulators_in="columns")) == SIGNED
    assert edges(gj.read_network(matrix, regulators_in="rows")) == {(b, a, s) for a, b, s in SIGNED}


@pytest.mark.parametrize(
    ("text", "genes", "cause"),
    [
        ("LEXA,RECA\n", GENES, "LEXA, RECA.*lexA, recA.*upper and lower case"),
        ("ENSG00000141510,ENSG00000012048\n", GENES, "Ensembl identifiers.*gene symbols"),
        ("ENSG00000141510,ENSG00000012048\n", ["ENSG00000141510.7"], "version suffix"),
        ("lexA,sulA\n", GENES, "has sulA.*different organisms"),
        ("lexA,recA,-\nlexA,uvrA,perhaps\n", GENES, "row 2, column 3: 'perhaps' is no sign"),
        ("0,1,0,0\n1,0,0,0\n0,0,0,1\n0,0,0,0\n", GENES, "without gene names"),
        ("0,1,0\n1,0,0\n0,0,1\n", GENES, "do not match"),
        ("lexA\nrecA\n", GENES, "is no network"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_with_the_likely_cause(write, text, genes, cause):
    with pytest.raises(gj.InputError, match=cause):
        gj.read_network(write(text), genes)


@pytest.mark.parametrize(
    ("text", "signs"),
    [
        ("lexA\nrecA\n", (0, 0)),
        ('"lexA"\r\n"recA"', (0, 0)),
        ("lexA, recA\n", (0, 0)),
        ('"","x"\n"1","lexA"\n"2","recA"\n', (0, 0)),
        ("# ours\nregulator\tsign\nlexA\t-\nrecA\t\n", (-1, 0)),
        ("lexA repressor\nrecA +\n", (-1, 1)),
        ("TF,family\nlexA,HTH\nrecA,none\n", (0, 0)),
    ],
)
def test_every_form_of_a_regulator_list_gives_names_and_signs(write, text, signs):
    assert read_regulators(write(text), GENES) == dict(zip(GENES, signs, strict=False))


def test_regulators_that_were_not_measured_are_reported():
    with pytest.warns(UserWarning, match="1 of 2 genes are not in the data: crp"):
        assert read_regulators({"lexA": -1, "crp": 1}, GENES) == {"lexA": -1}
    with pytest.raises(gj.InputError, match="upper and lower case"):
        read_regulators(["LexA", "RecA", "uvrA"], GENES)


@pytest.mark.parametrize(
    "text",
    [
        "Our regulators\n\nregulator,sign\nlexA,-\nrecA,+\n",
        "sep=;\nlexA;-\nrecA;+\n",
        "sign,regulator\n-,lexA\n+,recA\n",
        "lexA,0.9,represses\nrecA,0.2,activates\n",
    ],
)
@pytest.mark.filterwarnings("ignore:.*not in the data")
def test_signs_are_found_below_a_title_and_in_any_column(write, text):
    assert read_regulators(write(text), ["lexA", "recA"]) == {"lexA": -1, "recA": 1}


def test_signs_that_cannot_be_used_are_reported(write):
    with pytest.warns(UserWarning, match="'maybe' is no sign"):
        assert read_regulators(write("a,-\nb,maybe\n"), ["a", "b"]) == {"a": 0, "b": 0}


def test_a_spoilt_first_edge_is_not_taken_for_a_header(write):
    with pytest.raises(gj.InputError, match="row 1, column 3"):
        gj.read_network(write("a,b,about 1\na,c,1\nb,c,1\n"))


def test_an_edge_whose_name_nearly_matches_is_reported(write):
    with pytest.warns(UserWarning, match=r"upper and lower case.*LEXA \(lexA\)"):
        gj.read_network(write("LEXA,recA\nlexA,uvrA\n"), ["lexA", "recA", "uvrA"])
