import errno
import json
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj
from grnjax.io import folder, tsv
from tests import toy


@pytest.fixture(scope="module")
def net():
    return gj.infer(toy.data(genes=("=SUM(A1)", "NA", "β-cat", "'@x")), toy.Wander())


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


@given(st.text("'=+-@a\t", max_size=5))
def test_escaping_is_reversible_and_leaves_no_formula(text):
    escaped = tsv.escape(text)
    assert tsv.unescape(escaped) == text
    assert escaped in ("+", "-") or not escaped.startswith(tuple("=+-@\t"))


def test_a_saved_network_opens_whole(net, tmp_path, x64):
    details = toy.Walk(jax.random.key(3), jax.numpy.array([0.1]), np.int32(2), {"a": [1.5, None]})
    table = pd.DataFrame({"text": ["x", np.nan], "number": [np.nan, 1 / 3]})
    replace(net, details=details, tables={"pool": table}).save(tmp_path)
    with jax.enable_x64(False):
        again = gj.load(tmp_path)
    pd.testing.assert_frame_equal(again.edges, net.edges, check_exact=True)
    pd.testing.assert_frame_equal(again.tables["pool"], table, check_exact=True)
    np.testing.assert_array_equal(again.data.levels, net.data.levels)
    assert (again.method, again.data.genes) == (net.method, net.data.genes)
    assert again.details.key == details.key
    assert (again.details.position.item(), *again.details[2:]) == (0.1, 2, {"a": [1.5, None]})


def test_the_edges_open_without_the_class_of_the_method(net, tmp_path, monkeypatch):
    net.save(tmp_path)
    monkeypatch.delattr(toy, "Wander")
    again = gj.load(tmp_path)
    assert (again.made_by.name, len(again.edges)) == ("Wander", len(net.edges))
    with pytest.raises(gj.InputError, match="Import or define"):
        _ = again.method


def test_a_report_is_written_without_the_class_of_the_model(net, tmp_path, monkeypatch):
    replace(net, fitted=toy.Wander()).save(tmp_path)
    monkeypatch.delattr(toy, "Wander")
    assert "The model is not drawn" in gj.report(tmp_path).read_text("utf-8")


def test_the_edge_file_is_safe_for_a_spreadsheet(net, tmp_path):
    net.save(tmp_path)
    edges = pd.read_csv(tmp_path / "edges.tsv", sep="\t", dtype=str, keep_default_na=False)
    assert list(edges) == ["regulator", "target", "score", "sign", "called"]
    assert set(edges["regulator"]) == {"'=SUM(A1)", "NA", "β-cat", "''@x"}
    assert set(edges["sign"]) <= {"+", "-"}
    assert set(edges["called"]) == {"true", "false"}


def test_overwriting_replaces_only_our_own_files(net, tmp_path):
    replace(net, tables={"pool": net.edges}).save(tmp_path)
    (tmp_path / "groups.tsv").write_text("mine")
    with pytest.raises(gj.InputError, match="--overwrite"):
        net.save(tmp_path)
    with pytest.raises(gj.InputError, match="did not write"):
        replace(net, tables={"groups": net.edges}).save(tmp_path, overwrite=True)
    net.save(tmp_path, overwrite=True)
    assert (tmp_path / "groups.tsv").read_text() == "mine"
    assert not (tmp_path / "pool.tsv").exists()


def test_somebody_elses_edge_file_is_never_replaced(net, tmp_path):
    (tmp_path / "edges.tsv").write_text("mine")
    with pytest.raises(gj.InputError, match="did not write"):
        net.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == {"edges.tsv": b"mine"}


def test_a_full_disk_leaves_the_earlier_result_whole(net, tmp_path, monkeypatch):
    net.save(tmp_path)
    before = contents(tmp_path)

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tsv, "write_rows", full)
    with pytest.raises(OSError, match="No space"):
        replace(net, seed=5).save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before


def test_two_runs_cannot_share_a_folder(net, tmp_path):
    with folder.locked(tmp_path), pytest.raises(gj.InputError, match="Another run"):
        net.save(tmp_path)


def test_loading_names_what_is_wrong(net, tmp_path):
    with pytest.raises(gj.InputError, match="holds no grnjax result"):
        gj.load(tmp_path)
    net.save(tmp_path)
    (tmp_path / folder.ARRAYS).write_bytes(b"cut short")
    with pytest.raises(gj.InputError, match="damaged"):
        gj.load(tmp_path)
    record = json.loads((tmp_path / folder.RECORD).read_text())
    (tmp_path / folder.RECORD).write_text(json.dumps(record | {"format_version": 99}))
    with pytest.raises(gj.InputError, match="newer grnjax"):
        gj.load(tmp_path)
