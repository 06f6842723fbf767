"""Priors in the names of the data, and CollecTRI through a stand-in for decoupler."""

import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.io.networks.prior import read_prior

pytestmark = pytest.mark.filterwarnings("error")

A, B, C, D = (f"ENSG0000000{number}" for number in (1510, 2048, 3997, 4345))
SYMBOLS = {A: "MYC", B: "FOS", C: "FOS", D: "NR3C1"}
PRIOR = pd.DataFrame(
    [("NR3C1", "FOS", -1), ("AP1", "MYC", 1), ("MYC", "TERT", 1)],
    columns=["source", "target", "weight"],
)


def data(genes, symbols=None):
    return gj.Expression(np.ones((1, len(genes))), genes, (), symbols=symbols or {})


def edges(known):
    return known.table[["regulator", "target", "sign"]].to_numpy().tolist()


def test_a_symbol_stands_for_all_its_measured_identifiers():
    measured = data([A, B, C], SYMBOLS)
    prior = read_prior(PRIOR, measured)
    assert edges(prior) == [["NR3C1", B, -1], ["NR3C1", C, -1], ["AP1", A, 1], [A, "TERT", 1]]
    pd.testing.assert_frame_equal(read_prior(prior, measured).table, prior.table)


def test_identifiers_match_symbols_and_other_versions(write):
    prior = write(f"{D}.1,{B}.2\n{D}.1,{A}\n")
    by_symbol = read_prior(prior, data(["MYC", "FOS"], SYMBOLS))
    assert edges(by_symbol) == [[f"{D}.1", "FOS", 0], [f"{D}.1", "MYC", 0]]
    by_version = read_prior(prior, data([f"{A}.9", B]))
    assert edges(by_version) == [[f"{D}.1", B, 0], [f"{D}.1", f"{A}.9", 0]]


def test_a_name_of_both_kinds_is_read_as_the_kind_that_fits_better(write):
    measured = data(["a", "b", "c"], {"a": "b", "b": "x", "c": "y"})
    prior = read_prior(write("b,x\nb,y\n"), measured)
    assert edges(prior) == edges(read_prior(prior, measured)) == [["a", "b", 0], ["a", "c", 0]]


def test_without_symbols_the_table_is_that_of_read_network():
    genes = ["MYC", "TERT", "FOS"]
    expected = gj.read_network(PRIOR, genes).table
    pd.testing.assert_frame_equal(read_prior(PRIOR, data(genes)).table, expected)
    pd.testing.assert_frame_equal(read_prior(PRIOR, data(["FOS"])).table, expected)


def test_listed_identifiers_show_the_direction_of_a_matrix_of_symbols(write):
    matrix = write(",MYC,FOS\nMYC,0,0\nFOS,1,0\n")
    assert edges(read_prior(matrix, data([A, B], SYMBOLS), [A])) == [[A, B, 0]]


@pytest.mark.parametrize(
    ("text", "measured", "cause"),
    [
        ("MYC,FOS\n", data([A, B]), f"MYC, FOS.*{A}.*gene symbols.*Ensembl.*--names"),
        ("Myc,Fos\nMyc,C3\n", data(["MYC", "FOS", "C3"]), "Myc.*MYC.*lower case.*collectri-mouse"),
        ("Myc,Fos\n", data([A, B], SYMBOLS), "Myc, Fos.*MYC, FOS.*lower case"),
        ("MYC,TERT\n", data([A, B], SYMBOLS), "has TERT.*have FOS.*organisms"),
    ],
)
def test_a_prior_that_does_not_fit_is_refused(write, text, measured, cause):
    with pytest.raises(gj.InputError, match=cause):
        read_prior(write(text), measured)


def test_a_near_miss_is_reported_only_in_a_small_prior():
    targets = ["C1ORF43", *(f"T{number}" for number in range(600))]
    prior, measured = pd.DataFrame({"tf": "MYC", "target": targets}), data(["C1orf43", "T0", "T1"])
    read_prior(prior, measured)
    with pytest.warns(UserWarning, match=r"C1ORF43 \(C1orf43\)"):
        read_prior(prior[:3], measured)


@pytest.mark.parametrize("prefix", ["", "CollecTRI:"])
def test_the_file_of_collectri_is_read_as_it_is(write, prefix):
    references = f"{prefix}10022128;{prefix}10491298"
    table = PRIOR.assign(resources="ExTRI;TRRUST", references=references, sign_decision="PMID")
    with pytest.warns(UserWarning, match="did not use 'resources', 'references', 'sign_decision'"):
        assert edges(gj.read_network(write(table.to_csv(index=False)))) == PRIOR.to_numpy().tolist()


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Put a function in the place of decoupler's fetcher, or with None uninstall decoupler."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)

    def serve(fetch):
        module = fetch and SimpleNamespace(op=SimpleNamespace(collectri=fetch))
        monkeypatch.setitem(sys.modules, "decoupler", module)

    return serve


def test_collectri_is_fetched_once_for_each_organism(serve, tmp_path):
    serve(lambda organism: PRIOR.assign(source=organism, references="1;2"))
    names = {"CollecTRI": "human", Path("collectri-mouse"): "mouse"}
    for _ in range(2):
        for name, organism in names.items():
            expected = PRIOR.assign(source=organism).to_numpy().tolist()
            assert edges(gj.read_network(name)) == expected
        serve(None)
    cached = {path.name for path in (tmp_path / "cache" / "grnjax").iterdir()}
    assert cached == {"collectri.csv", "collectri-mouse.csv"}


def test_a_file_named_collectri_wins(serve, write):
    serve(None)
    write("a,b\n", "collectri")
    assert edges(gj.read_network("collectri")) == [["a", "b", 0]]


def offline(organism):
    raise ConnectionError("no route")


@pytest.mark.parametrize("name", ["collectri", "collectri-mouse"])
@pytest.mark.parametrize(
    ("fetch", "cause"),
    [(None, "'collectri' extra"), (offline, "no route"), (lambda organism: PRIOR[:0], "no edges")],
)
def test_a_failed_download_says_which_file_to_give(serve, tmp_path, name, fetch, cause):
    serve(fetch)
    with pytest.raises(gj.InputError, match=f"{cause}.*regulons.csv.*zenodo.*--prior FILE"):
        gj.read_network(name)
    assert not (tmp_path / "cache").exists()


def test_collectri_is_used_even_if_it_cannot_be_cached(serve, write):
    serve(lambda organism: PRIOR)
    write("", "cache")
    with pytest.warns(UserWarning, match="XDG_CACHE_HOME"):
        assert edges(gj.read_network("collectri")) == PRIOR.to_numpy().tolist()


def test_the_whole_of_collectri_on_ensembl_identifiers(serve, data_folder):
    priors = data_folder / "priors"
    table = pd.read_csv(priors / "human_collectri.csv.gz")
    serve(lambda organism: table)
    names = priors / "human_ensembl_to_symbol.tsv.gz"
    pairs = pd.read_csv(names, sep="\t").drop_duplicates("ensgene").query("symbol != 'NR3C1'")
    measured = gj.read(data(pairs["ensgene"].tolist()), names=names)
    prior = read_prior("collectri", measured).table
    for regulator in "NR3C1", "AP1":
        targets = table.loc[table["source"] == regulator, "target"]
        expected = set(pairs.loc[pairs["symbol"].isin(targets), "ensgene"])
        found = set(prior.loc[prior["regulator"] == regulator, "target"])
        assert found & set(measured.genes) == expected
    with pytest.raises(gj.InputError, match="upper and lower case"):
        read_prior(priors / "mouse_dorothea_abc.tsv.gz", measured)
