"""A tree as one safetensors file: its arrays are the tensors, and the rest is metadata."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.numpy

from grnjax import __version__
from grnjax.errors import InputError, require
from grnjax.io.atomic import atomic
from grnjax.io.saved.migrations import from_format_1
from grnjax.io.saved.tree import Arrays, Decoder, encode

FORMAT_VERSION = 2


class Header(NamedTuple):
    """What can be read of a file without loading it. `writer` is the version of grnjax."""

    label: str
    format: int
    writer: str


def write_tree(tree: Any, path: Path, label: str = "") -> None:
    """Save `tree` atomically."""
    arrays: Arrays = {}
    structure = json.dumps(encode(tree, arrays))
    metadata = {
        "format": str(FORMAT_VERSION),
        "writer": __version__,
        "label": label,
        "structure": structure,
        "checksum": _digest(structure, arrays),
    }
    with atomic(path) as staged:
        staged.write_bytes(safetensors.numpy.save(arrays, metadata))


def read_tree(path: Path) -> Any:
    version = read_header(path).format
    require(version <= FORMAT_VERSION, f"{path} was written by a newer grnjax. Upgrade grnjax.")
    with _open(path) as file:
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        metadata = file.metadata()
    if version > 1 and metadata.get("checksum") != _digest(metadata["structure"], arrays):
        raise damaged(path, "its contents do not match its checksum")
    try:
        tree = json.loads(
            metadata["structure"], object_hook=from_format_1 if version == 1 else None
        )
    except ValueError as error:
        raise damaged(path, error) from error
    return Decoder(arrays, path).decode(tree)


def read_header(path: Path) -> Header:
    with _open(path) as file:
        metadata = file.metadata() or {}
    version = metadata.get("format", "" if "checksum" in metadata else "1")
    if not ({"label", "structure"} <= set(metadata) and version.isdecimal()):
        raise damaged(path, "it does not describe its contents")
    return Header(metadata["label"], int(version), metadata.get("writer", ""))


def fingerprint(tree: Any) -> str:
    """A digest that two trees share only if they are equal."""
    arrays: Arrays = {}
    return _digest(json.dumps(encode(tree, arrays)), arrays)


def damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path} is damaged ({cause}). Restore it from a copy, or delete it and run again."
    )


def _digest(structure: str, arrays: Arrays) -> str:
    digest = hashlib.sha256(structure.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name}{array.dtype.name}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _open(path: Path) -> Any:
    try:
        return safetensors.safe_open(path, "numpy")
    except safetensors.SafetensorError as error:
        raise damaged(path, error) from error
