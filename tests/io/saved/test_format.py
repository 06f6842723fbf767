"""Checksums, versions, and the classes of users."""

import sys
from dataclasses import make_dataclass
from types import ModuleType

import equinox as eqx
import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj
from grnjax.io.saved import file, kinds, migrations
from grnjax.io.saved.file import fingerprint, read_tree, write_tree
from tests import toy


@pytest.fixture
def define(monkeypatch):
    """Put a class `Toggle` with the given fields into a new module."""

    def in_module(name, *fields):
        module = ModuleType(name)
        module.Toggle = make_dataclass("Toggle", fields)
        module.Toggle.__module__ = name
        monkeypatch.setitem(sys.modules, name, module)
        return module.Toggle

    return in_module


@given(st.integers(0, 10**6), st.integers(1, 255))
def test_any_changed_byte_is_noticed_or_harmless(tmp_path_factory, place, flip):
    path, data = tmp_path_factory.mktemp("damage") / "file", toy.data()
    write_tree(data, path)
    raw = bytearray(path.read_bytes())
    raw[place * 7919 % len(raw)] ^= flip
    path.write_bytes(raw)
    try:
        again = read_tree(path)
    except gj.InputError as error:
        assert str(path) in str(error)
    else:
        assert fingerprint(again) == fingerprint(data)


def test_a_blank_tail_is_refused(tmp_path):
    gj.infer(toy.data(), toy.Wander()).save(tmp_path)
    path = tmp_path / "network.safetensors"
    path.write_bytes(path.read_bytes()[:-60] + bytes(60))
    with pytest.raises(gj.InputError, match="checksum"):
        gj.load(tmp_path)


def test_a_neural_network_is_saved_with_its_activations(tmp_path):
    layers = eqx.nn.MLP(2, 2, 4, 1, jax.numpy.tanh, key=jax.random.key(0))
    write_tree(layers, tmp_path / "file")
    assert eqx.tree_equal(read_tree(tmp_path / "file"), layers)
    with pytest.raises(gj.InputError, match=r"MLP\.activation holds a function"):
        fingerprint(eqx.tree_at(lambda mlp: mlp.activation, layers, lambda x: x))


def test_a_users_class_may_move_but_is_never_guessed(tmp_path, define):
    path, saved = tmp_path / "file", define("first", "rate")
    write_tree(saved(2), path)
    moved = define("second", "rate")
    assert read_tree(path) == saved(2)
    define("first", "speed")
    with pytest.raises(gj.InputError, match="unknown field 'rate' and lacks the field 'speed'"):
        read_tree(path)
    del sys.modules["first"].Toggle
    define("unrelated", "colour")
    assert read_tree(path) == moved(2)
    define("third", "rate")
    with pytest.raises(gj.InputError, match="second, third each define one"):
        read_tree(path)


def test_a_migration_reaches_the_fields_that_a_users_class_inherits(tmp_path, monkeypatch):
    write_tree(toy.Neural(None, np.ones(1), genes=("old",)), tmp_path / "file")
    monkeypatch.setitem(kinds.KINDS, "model", kinds.KINDS["model"]._replace(version=3))
    for version, name in ((1, "newer"), (2, "newest")):

        def step(fields, name=name):
            return fields | {"genes": {"tuple": [*fields["genes"]["tuple"], name]}}

        monkeypatch.setitem(migrations.MIGRATIONS, ("model", version), step)
    assert read_tree(tmp_path / "file").genes == ("old", "newer", "newest")


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ({"kind": "units", "version": 99, "fields": {}}, "newer grnjax"),
        ({"kind": "method/future", "version": 1, "fields": {}}, "'method/future'.*Upgrade"),
        ({"activation": "builtins:print"}, "does not know"),
        ({"own": "print", "mark": "", "version": 1, "fields": {}}, "Import or define"),
        ({"own": "Path", "mark": "", "version": 1, "fields": {}}, "Import or define"),
        ({"own": "NotImported", "mark": "", "version": 1, "fields": {}}, "Import or define"),
    ],
)
def test_a_file_can_name_only_known_records(node, message, tmp_path, monkeypatch):
    monkeypatch.setattr(file, "encode", lambda *_: node)
    write_tree(None, tmp_path / "file")
    with pytest.raises(gj.InputError, match=message):
        read_tree(tmp_path / "file")
