"""Folders as each format version wrote them. They are never rewritten: they must stay readable."""

import json
import re
import shutil
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.api.inferring import question_of
from grnjax.io.saved.file import FORMAT_VERSION, fingerprint
from grnjax.io.saved.kinds import KINDS
from grnjax.io.saved.migrations import MIGRATIONS
from tests import toy

SAVED = Path(__file__).parent
FOLDERS = sorted(path.parent for path in SAVED.glob("*/*/run.json"))


def header(folder):
    raw = (folder / "network.safetensors").read_bytes()
    return raw[8 : 8 + int.from_bytes(raw[:8], "little")].decode().replace("\\", "")


@pytest.fixture
def copy(tmp_path):
    return lambda name: Path(shutil.copytree(SAVED / "1" / name, tmp_path / name))


@pytest.mark.filterwarnings("ignore:The fitted model")
@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_saved_run_opens_whole(folder, tmp_path):
    net = gj.load(folder)
    net.save(tmp_path)
    for table in folder.glob("*.tsv"):
        assert (tmp_path / table.name).read_text("utf-8") == table.read_text("utf-8")
    assert fingerprint(gj.load(tmp_path)) == fingerprint(net)
    assert not re.search(r"grnjax\.|tests\.|equinox\.|jax\.nn", header(tmp_path))
    if net.method is not None:
        for name, value in json.loads((folder / "run.json").read_bytes())["settings"].items():
            assert json.loads(json.dumps(attrgetter(name)(net.method))) == value
    assert "What was read" in gj.report(net, tmp_path).read_text("utf-8")
    if (folder / "course.csv").exists():
        expected = pd.read_csv(folder / "course.csv", index_col=0)
        np.testing.assert_allclose(gj.simulate(net), expected, rtol=1e-4)


def test_the_folders_hold_every_kind_and_no_other_class_of_ours(tmp_path):
    """So a change to any saved field fails here until it has a migration."""
    for number, folder in enumerate(FOLDERS):
        gj.load(folder).save(tmp_path / str(number))
    text = "".join(map(header, tmp_path.iterdir()))
    assert set(re.findall(r'"kind": "([^"]+)"', text)) == set(KINDS) - {"model"}
    assert set(re.findall(r'"own": "([^"]+)"', text)) == {
        "Neural",
        "MLP",
        "Linear",
        "Walk",
        "Wander",
    }
    assert set(MIGRATIONS) == {(tag, old) for tag in KINDS for old in range(1, KINDS[tag].version)}


def test_an_old_fit_keeps_its_warnings_until_it_is_fitted_again(copy):
    folder = copy("hill")
    old = gj.load(folder)
    assert len(old.warnings) == 3
    assert old.fit_warnings == old.warnings[2:]
    assert len(old.ensemble) == 1
    new = gj.fit_network(folder, "linear", edges=old.prior, progress="off")
    assert new.warnings == (*old.warnings[:2], *new.fit_warnings)
    assert not any("still improving" in text for text in new.warnings)
    assert json.loads((folder / "run.json").read_bytes())["format_version"] == FORMAT_VERSION
    assert isinstance(gj.load(folder).fitted, gj.Linear)


@pytest.mark.parametrize("name", ["hill", "min-norm"])
def test_the_same_command_leaves_an_old_result_alone(name, copy):
    folder = copy(name)
    net, before = gj.load(folder), (folder / "network.safetensors").read_bytes()
    gj.infer(net.data, net.method, **question_of(net), out=folder)
    assert (folder / "network.safetensors").read_bytes() == before
    with pytest.raises(gj.InputError, match="other data, settings or seed"):
        gj.infer(net.data, net.method, **question_of(net) | {"seed": 9}, out=folder)


def test_an_old_unfinished_run_starts_afresh(copy):
    net = gj.infer(toy.data(), toy.Wander(), out=copy("unfinished"))
    pd.testing.assert_frame_equal(net.edges, gj.load(SAVED / "1" / "own-method").edges)


@pytest.mark.parametrize("length", [16, 100, 1000])
def test_an_old_file_with_a_blank_tail_is_refused(length, copy):
    path = copy("spem") / "network.safetensors"
    path.write_bytes(path.read_bytes()[:-length] + bytes(length))
    with pytest.raises(gj.InputError, match="damaged"):
        gj.load(path.parent)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"sweeps", b"sweepz", "Bayes in .* unknown field 'sweepz' and lacks the field 'sweeps'"),
        (b"levels", b"values", "Expression in .* 'values' and lacks the field 'levels'"),
    ],
)
def test_a_renamed_field_is_an_error(old, new, message, copy):
    path = copy("bayes") / "network.safetensors"
    path.write_bytes(path.read_bytes().replace(old, new))
    with pytest.raises(gj.InputError, match=message):
        _ = gj.load(path.parent).method
