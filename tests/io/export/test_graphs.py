import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

import grnjax as gj
from grnjax.cli.app import app
from tests.views.examples import HOSTILE, ring, ring_edges, undirected

networkx = pytest.importorskip("networkx")
SCORES = np.linspace(0.99, 0.7, len(HOSTILE))


def triples(graph):
    name = dict(graph.nodes(data="name"))
    return [(name[a], data["interaction"], name[b]) for a, b, data in graph.edges(data=True)]


def read_cytoscape(path):
    document = json.loads(path.read_text(encoding="utf-8"))
    for node in document["elements"]["nodes"]:
        node["data"]["value"] = node["data"]["id"]
    return networkx.cytoscape_graph(document)


@pytest.mark.parametrize(
    ("name", "read"), [("net.graphml", networkx.read_graphml), ("net.cyjs", read_cytoscape)]
)
def test_networkx_reads_back_names_signs_and_scores(tmp_path, name, read):
    graph = read(gj.export(ring(), tmp_path / name))
    assert graph.is_directed()
    assert triples(graph) == ring_edges()
    edges = pd.DataFrame([data for *_, data in graph.edges(data=True)])
    np.testing.assert_array_equal(edges["score"], SCORES)
    assert list(edges["sign"][:2]) == ["+", "-"]
    assert edges["called"].dtype == bool and edges["called"].all()
    np.testing.assert_allclose(abs(edges["weight"]), 2 * SCORES)


@given(
    st.lists(
        st.text(st.characters(exclude_categories=("Cc", "Cs", "Cn")), min_size=1),
        min_size=3,
        max_size=3,
        unique=True,
    )
)
def test_any_printable_name_survives_graphml(tmp_path, genes):
    graph = networkx.read_graphml(gj.export(ring(tuple(genes)), tmp_path / "net.graphml"))
    assert list(graph.edges) == [(a, b) for a, _, b in ring_edges(genes)]


def test_control_characters_leave_graphml_well_formed(tmp_path):
    graph = networkx.read_graphml(gj.export(ring(("a\x00", "b\x1b", "c")), tmp_path / "n.graphml"))
    assert list(graph.nodes) == ["a\\x00", "b\\x1b", "c"]


def test_a_missing_attribute_is_left_out(tmp_path):
    net = ring(columns={"lag": np.full((len(HOSTILE),) * 2, np.nan)})
    text = gj.export(net, tmp_path / "net.cyjs").read_text(encoding="utf-8")
    assert "NaN" not in text and "lag" not in text


def test_sif_has_the_signs_and_its_table_has_the_scores(tmp_path):
    lines = gj.export(ring(), tmp_path / "net.sif").read_text(encoding="utf-8").splitlines()
    assert [tuple(line.split("\t")) for line in lines] == ring_edges()
    table = pd.read_csv(tmp_path / "net.sif.tsv", sep="\t")
    assert table["shared name"][0] == "<script> (activates) =SUM(A1)"
    assert table["shared name"][1] == "'=SUM(A1) (represses) NA"
    np.testing.assert_allclose(table["score"], SCORES)


def test_sif_refuses_a_name_that_would_split_its_line(tmp_path):
    with pytest.raises(gj.InputError, match="tab or a line break"):
        gj.export(ring(("a\tb", "c", "d")), tmp_path / "net.sif")
    assert not list(tmp_path.iterdir())


def test_the_decoupler_table_has_signed_weights_and_runs_no_formula(tmp_path):
    table = gj.export(ring(), "decoupler")
    assert list(table.columns) == ["source", "target", "weight"]
    assert tuple(table["source"]) == HOSTILE
    np.testing.assert_allclose(table["weight"], SCORES * (-1.0) ** np.arange(len(HOSTILE)))
    written = pd.read_csv(gj.export(ring(), tmp_path / "net.csv"), keep_default_na=False)
    assert list(written["source"]) == [f"'{g}" if g[0] == "=" else g for g in HOSTILE]


def test_negative_scores_keep_their_order_and_signs_for_decoupler():
    net = ring()
    weight = gj.export(replace(net, edges=net.edges.eval("score = score - 0.9")), "decoupler")[
        "weight"
    ]
    assert (np.diff(abs(weight)) < 0).all()
    np.testing.assert_array_equal(np.sign(weight), (-1) ** np.arange(len(HOSTILE)))


def test_threshold_and_top_replace_the_calls():
    net = ring()
    assert triples(gj.export(net, "networkx", top=2)) == ring_edges()[:2]
    assert gj.export(net, "networkx", threshold=0.1).size() == (net.scores >= 0.1).sum()


def test_an_undirected_link_is_one_edge_but_two_rows_for_decoupler(tmp_path):
    graph = networkx.read_graphml(gj.export(undirected(), tmp_path / "net.graphml"))
    assert not graph.is_directed() and not graph.is_multigraph()
    assert triples(graph) == [("A", "linked", "B"), ("B", "linked", "C")]
    assert len(gj.export(undirected(), "decoupler")) == 4


@pytest.mark.parametrize("name", ["net.graphml", "net.sif", "net.cyjs", "net.tsv"])
def test_exporting_no_edges_warns(tmp_path, name):
    net = replace(ring(), edges=ring().edges.assign(called=False))
    with pytest.warns(UserWarning, match="--top"):
        assert gj.export(net, tmp_path / name).exists()


def test_the_command_exports_a_run_and_spares_its_files(tmp_path):
    ring(method=None).save(tmp_path / "run")
    arguments = ["export", str(tmp_path / "run"), "--to", str(tmp_path / "net.sif"), "--top", "1"]
    assert CliRunner().invoke(app, arguments).exit_code == 0
    assert (tmp_path / "net.sif").read_text() == "<script>\tactivates\t=SUM(A1)\n"
    for name in ("edges.tsv", "run.json"):
        with pytest.raises(gj.InputError, match="belongs to a run"):
            gj.export(tmp_path / "run", tmp_path / "run" / name)


def test_an_unknown_format_lists_the_known_ones(tmp_path):
    with pytest.raises(gj.InputError, match=r"\.graphml, \.sif"):
        gj.export(ring(), tmp_path / "net.png")
