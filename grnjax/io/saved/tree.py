"""Any tree of dataclasses, tuples, tables and arrays as one safetensors file.

The arrays are the file's tensors, and the structure is JSON in its metadata. Loading runs no code
from the file: it fills the fields of classes that belong to grnjax or are already imported.
"""

import dataclasses
import hashlib
import json
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd
import safetensors
import safetensors.numpy

from grnjax.data.deferred import Deferrable, Deferred
from grnjax.errors import InputError, require
from grnjax.io.atomic import atomic

Arrays = dict[str, np.ndarray]

# The only functions that a file may name: what the layers of a neural network hold.
_ACTIVATIONS = (
    *(f"jax.nn:{name}" for name in ("elu", "gelu", "relu", "sigmoid", "silu", "softplus", "tanh")),
    "equinox.nn._mlp:_identity",
)


def write_tree(tree: Any, path: Path, label: str = "") -> None:
    """Save `tree` atomically, under a `label` that can be read without loading it."""
    arrays: Arrays = {}
    metadata = {"structure": json.dumps(_encode(tree, arrays)), "label": label}
    with atomic(path) as staged:
        staged.write_bytes(safetensors.numpy.save(arrays, metadata))


def read_tree(path: Path) -> Any:
    with _open(path) as file:
        arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return _decode(json.loads(file.metadata()["structure"]), arrays)


def read_label(path: Path) -> str:
    with _open(path) as file:
        return file.metadata()["label"]


def fingerprint(tree: Any) -> str:
    """A digest that two trees share only if they are equal."""
    arrays: Arrays = {}
    digest = hashlib.sha256(json.dumps(_encode(tree, arrays)).encode())
    for array in arrays.values():
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def _open(path: Path) -> Any:
    try:
        return safetensors.safe_open(path, "numpy")
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{path} is damaged ({error}). Restore it from a copy, or delete it and run again."
        ) from error


def _encode(node: Any, arrays: Arrays, place: str = "The value") -> Any:
    def keep(array: Any) -> str:
        name = str(len(arrays))
        arrays[name] = np.asarray(array, order="C")
        return name

    def each(items: Any) -> list[Any]:
        return [_encode(item, arrays, place) for item in items]

    def record(fields: Mapping[str, Any]) -> dict[str, Any]:
        name = type(node).__qualname__
        encoded = {key: _encode(value, arrays, f"{name}.{key}") for key, value in fields.items()}
        return {"class": f"{type(node).__module__}:{name}", "fields": encoded}

    jax = sys.modules.get("jax")  # a tree can hold JAX arrays only if JAX is loaded
    if isinstance(node, np.generic) and not isinstance(node, str):
        return {"scalar": keep(node)}
    if node is None or isinstance(node, bool | int | float | str):
        return node
    if isinstance(node, np.ndarray) and node.dtype.kind in "OU":
        codes, values = pd.factorize(node.ravel(), use_na_sentinel=False)
        return {"coded": keep(codes.astype(np.int32).reshape(node.shape)), "values": each(values)}
    if isinstance(node, np.ndarray):
        return {"numpy": keep(node)}
    if jax is not None and isinstance(node, jax.Array):
        if jax.dtypes.issubdtype(node.dtype, jax.dtypes.prng_key):
            return {"key": keep(jax.random.key_data(node))}
        return {"jax": keep(node)}
    if isinstance(node, pd.DataFrame):
        columns = [column.to_numpy() for _, column in node.items()]
        return {"table": each(node.columns), "columns": each(columns)}
    if dataclasses.is_dataclass(node):
        return record({field.name: getattr(node, field.name) for field in dataclasses.fields(node)})
    if isinstance(node, tuple):
        named = getattr(node, "_asdict", None)
        return record(named()) if named else {"tuple": each(node)}
    if isinstance(node, list):
        return each(node)
    if isinstance(node, Mapping):
        return {"keys": each(node), "values": each(node.values())}
    for name in _ACTIVATIONS if callable(node) else ():
        with suppress(AttributeError):  # Equinox's own name is private, and may go
            if node is resolve_name(name):
                return {"activation": name}
    raise InputError(
        f"{place} holds a {type(node).__name__}, which cannot be saved. Hold only arrays, numbers, "
        "text, tables, tuples, dataclasses and the usual activations of jax.nn in a model or a "
        "state, and make other functions its methods."
    )


def _decode(node: Any, arrays: Arrays) -> Any:
    def each(items: Any) -> list[Any]:
        return [_decode(item, arrays) for item in items]

    match node:
        case list():
            return each(node)
        case {"scalar": name}:
            return arrays[name][()]
        case {"coded": name, "values": values}:
            return np.array(each(values), object)[arrays[name]]
        case {"numpy": name}:
            return arrays[name]
        case {"jax": name} | {"key": name}:
            import jax

            with jax.enable_x64(True):
                array = jax.device_put(arrays[name])
            return jax.random.wrap_key_data(array) if "key" in node else array
        case {"table": names, "columns": columns}:
            return pd.DataFrame(dict(enumerate(each(columns)))).set_axis(each(names), axis=1)
        case {"class": name, "fields": fields}:
            return _rebuild(_class_named(name), fields, arrays)
        case {"activation": name} if name in _ACTIVATIONS:
            return resolve_name(name)
        case {"tuple": items}:
            return tuple(each(items))
        case {"keys": keys, "values": values}:
            return dict(zip(each(keys), each(values), strict=True))
    return node


def _class_named(name: str) -> Any:
    module = name.partition(":")[0]
    missing = f"This run holds a {name}. Import or define that class in Python, and use it there."
    require(module.startswith("grnjax.") or module in sys.modules, missing)
    try:
        kind = resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise InputError(missing) from error
    is_record = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    require(isinstance(kind, type) and is_record, missing)
    return kind


def _rebuild(kind: Any, saved: dict[str, Any], arrays: Arrays) -> Any:
    fields = {
        name: Deferred(partial(_decode, node, arrays))
        if isinstance(vars(kind).get(name), Deferrable)
        else _decode(node, arrays)
        for name, node in saved.items()
    }
    if issubclass(kind, tuple):
        return kind(**fields)
    # A constructor may take other arguments than the fields that it stores.
    value = object.__new__(kind)
    for field in dataclasses.fields(kind):
        object.__setattr__(value, field.name, fields.get(field.name, field.default))
    return value
