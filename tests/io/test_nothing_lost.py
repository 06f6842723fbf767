"""No verb replaces a user's work, and a damaged folder is repaired or refused."""

import json
import os
import shutil
import socket
import sqlite3
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import grnjax as gj
from grnjax.io import folder as folders
from grnjax.io.locking import locked
from grnjax.io.ownership import LEDGER
from tests import toy

ENDINGS = ["csv", "tsv", "sif", "graphml", "cyjs"]
NOTES = pd.DataFrame({"gene": ["a"], "error": [0.5]})


def infer(out=None, **options):
    return gj.infer(toy.data(), toy.Wander(), out=out, progress="off", **options)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    infer(folder := tmp_path_factory.mktemp("finished"))
    return folder


@pytest.fixture(scope="module")
def net(finished):
    return gj.load(finished)


@pytest.fixture(params=["with its ledger", "without"])
def run(request, finished, tmp_path):
    """A copy of a run's folder, which lacks the ledger if it is old or was copied with a *."""
    folder = shutil.copytree(finished, tmp_path / "run")
    if request.param == "without":
        (folder / LEDGER).unlink()
    return folder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != LEDGER}


def annotate(path):
    lines = path.read_text("utf-8").splitlines()
    path.write_text("".join(f"{line}\tchecked\n" for line in lines), "utf-8")
    return path.read_bytes()


def add_table(folder, table):
    with locked(folder):
        network = gj.load(folder)
        folders.update(replace(network, tables={**network.tables, "fit": table}), folder)


@pytest.mark.parametrize("name", [*(f"mine.{ending}" for ending in ENDINGS), "mine.sif.tsv"])
def test_an_export_replaces_no_file_of_the_users(net, tmp_path, name):
    regulator, target = net.edges.iloc[-1, :2]
    (tmp_path / name).write_text(f"source,target,weight\n{regulator},{target},1\n")
    before = contents(tmp_path)
    with pytest.raises(gj.InputError, match=f"{name} is not grnjax's own output"):
        gj.export(net, tmp_path / name.replace(".sif.tsv", ".sif"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.filterwarnings("error")
def test_an_export_replaces_its_own_output_until_that_is_edited(net, tmp_path, ending):
    path = tmp_path / f"net.{ending}"
    first = gj.export(net, path, top=2).read_bytes()
    assert gj.export(net, path, top=5).read_bytes() != first
    edited = annotate(path)
    with pytest.raises(gj.InputError, match="was changed since"):
        gj.export(net, path, top=5)
    assert path.read_bytes() == edited


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_export_from_before_the_ledger_is_repeated_or_kept(net, tmp_path, ending):
    path = tmp_path / f"net.{ending}"
    first = gj.export(net, path, top=2).read_bytes()
    before = contents(tmp_path)
    (tmp_path / LEDGER).unlink()
    gj.export(net, path, top=2)
    assert contents(tmp_path) == before
    (tmp_path / LEDGER).unlink()
    with pytest.warns(UserWarning, match="was kept as"):
        assert gj.export(net, path, top=5).read_bytes() != first
    assert (tmp_path / f"net.kept.{ending}").read_bytes() == first


def test_a_report_replaces_only_a_report(net, run):
    (run / "notes.html").write_text("<p>mine</p>")
    with pytest.raises(gj.InputError, match="not grnjax's own output"):
        gj.report(net, run / "notes.html")
    before = contents(run)
    gj.report(run)
    assert contents(run).keys() == before.keys()
    assert (run / "notes.html").read_text() == "<p>mine</p>"


def test_an_addition_leaves_the_users_columns_and_keeps_what_it_must_replace(run):
    edges = annotate(run / "edges.tsv")
    add_table(run, NOTES)
    noted = annotate(run / "fit.tsv")
    with pytest.warns(UserWarning, match=r"fit\.kept\.tsv"):
        add_table(run, NOTES.assign(error=0.25))
    found = contents(run)
    assert (found["edges.tsv"], found["fit.kept.tsv"]) == (edges, noted)
    assert found["fit.tsv"] == b"gene\terror\na\t0.25\n"


def test_overwriting_keeps_what_was_edited_and_nothing_else(run):
    before = contents(run)
    infer(run, seed=1, overwrite=True)
    assert contents(run).keys() == before.keys()
    edited = [annotate(run / name) for name in ("edges.tsv", "report.html")]
    record = json.loads((run / "run.json").read_bytes()) | {"note": "ask Ann"}
    (run / "run.json").write_text(json.dumps(record))
    with pytest.warns(UserWarning, match="was kept as"):
        infer(run, overwrite=True)
    found = contents(run)
    assert [found.pop(name) for name in ("edges.kept.tsv", "report.kept.html")] == edited
    assert json.loads(found.pop("run.kept.json")) == record
    assert (found.keys(), found["edges.tsv"]) == (before.keys(), before["edges.tsv"])


@pytest.mark.parametrize("name", ["edges.tsv", "run.json"])
@pytest.mark.parametrize("kept", [None, 0, 50])
@pytest.mark.filterwarnings("ignore:.*was kept as")
def test_the_same_command_repairs_a_folder_without_running_again(run, name, kept):
    add_table(run, NOTES)
    whole = contents(run)
    (run / name).unlink() if kept is None else (run / name).write_bytes(whole[name][:kept])
    assert len(gj.load(run).edges) == whole["edges.tsv"].count(b"\n") - 1
    assert "fit" in infer(run).tables
    assert (run / "edges.tsv").read_bytes() == whole["edges.tsv"]
    record = json.loads((run / "run.json").read_bytes())
    assert record["files"] == json.loads(whole["run.json"])["files"]


@pytest.mark.parametrize("spoilt", [None, "absent"])
def test_a_record_may_lack_any_field(finished, tmp_path, spoilt):
    record = json.loads((finished / "run.json").read_bytes())
    for field in record:
        run = shutil.copytree(finished, tmp_path / field)
        rest = {key: value for key, value in record.items() if key != field}
        (run / "run.json").write_text(json.dumps(rest if spoilt else rest | {field: None}))
        add_table(run, NOTES)
        assert "fit" in infer(run).tables
        gj.load(run).save(run, overwrite=True)
        assert contents(run).keys() == {*contents(finished), "fit.tsv"} - {"report.html"}


def test_a_folder_without_its_arrays_says_so_and_runs_again(run, net):
    (run / "network.safetensors").unlink()
    with pytest.raises(gj.InputError, match=r"lacks network\.safetensors.*repeat the command"):
        gj.load(run)
    infer(run)
    pd.testing.assert_frame_equal(gj.load(run).edges, net.edges)


@pytest.fixture
def without_locks(monkeypatch):
    """SQLite says this on a file system whose fcntl fails with ENOLCK."""

    def connect(*_, **__):
        raise sqlite3.OperationalError("database is locked")

    monkeypatch.setattr(sqlite3, "connect", connect)


@pytest.mark.usefixtures("without_locks")
def test_without_locks_a_run_works_and_still_keeps_others_out(net, tmp_path):
    with locked(tmp_path), pytest.raises(gj.InputError, match="Another run"):
        net.save(tmp_path)
    net.save(tmp_path)
    assert not [name for name in contents(tmp_path) if name.startswith(".")]


@pytest.mark.usefixtures("without_locks")
def test_without_locks_a_killed_run_does_not_block_its_folder(net, tmp_path):
    marker = Path(tmp_path, ".grnjax-running")
    marker.write_text("another-node 1")
    with pytest.raises(gj.InputError, match="If it was killed, delete"):
        net.save(tmp_path)
    os.utime(marker, (0, 0))
    net.save(tmp_path)
    if os.name == "posix":
        marker.write_text(f"{socket.gethostname()} {2**30}")
        net.save(tmp_path, overwrite=True)
