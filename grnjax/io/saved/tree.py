"""Any tree of dataclasses, tuples, tables and arrays as JSON and a set of arrays, and back.

Decoding runs no code from the file: it fills the fields of classes that belong to grnjax or are
already imported.
"""

import dataclasses
import sys
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from grnjax.data.deferred import Deferrable, Deferred
from grnjax.errors import InputError, listing, require
from grnjax.io.saved import kinds
from grnjax.io.saved.migrations import MIGRATIONS, Fields

Arrays = dict[str, np.ndarray]


def encode(node: Any, arrays: Arrays, place: str = "The value") -> Any:
    """The tree as JSON. Its arrays are added to `arrays`."""

    def keep(array: Any) -> str:
        name = str(len(arrays))
        arrays[name] = np.asarray(array, order="C")
        return name

    def each(items: Any) -> list[Any]:
        return [encode(item, arrays, place) for item in items]

    def record(fields: Mapping[str, Any]) -> dict[str, Any]:
        name = type(node).__qualname__
        encoded = {key: encode(value, arrays, f"{name}.{key}") for key, value in fields.items()}
        return kinds.describe(type(node)) | {"fields": encoded}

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
    for name, home in kinds.ACTIVATIONS.items() if callable(node) else ():
        with suppress(AttributeError):  # Equinox's own name is private, and may go
            if node is resolve_name(home):
                return {"activation": name}
    raise InputError(
        f"{place} holds a {type(node).__name__}, which cannot be saved. Hold only arrays, numbers, "
        "text, tables, tuples, dataclasses and the usual activations of jax.nn in a model or a "
        "state, and make other functions its methods."
    )


class Decoder:
    """Rebuilds the tree of the file at `path`."""

    def __init__(self, arrays: Arrays, path: Path) -> None:
        self.arrays, self.path = arrays, path

    def decode(self, node: Any) -> Any:
        arrays = self.arrays

        def each(items: Any) -> list[Any]:
            return [self.decode(item) for item in items]

        match node:
            case None | bool() | int() | float() | str():
                return node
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
            case {"kind": tag, "version": version, "fields": fields} if tag in kinds.KINDS:
                return self._rebuild(resolve_name(kinds.KINDS[tag].home), version, fields)
            case {"own": name, "mark": mark, "version": version, "fields": fields}:
                return self._rebuild(self._own_class(name, mark, version, fields), version, fields)
            case {"activation": name} if name in kinds.ACTIVATIONS:
                return resolve_name(kinds.ACTIVATIONS[name])
            case {"tuple": items}:
                return tuple(each(items))
            case {"keys": keys, "values": values}:
                return dict(zip(each(keys), each(values), strict=True))
        raise InputError(
            f"{self.path} holds a value of the kind {node.get('kind', listing(node))!r}, which "
            "this grnjax does not know. Upgrade grnjax."
        )

    def _own_class(self, name: str, mark: str, version: int, fields: Fields) -> type:
        named = kinds.own_classes(name)
        found = [kind for kind in named if kinds.mark(kind.__module__) == mark] or [
            kind
            for kind in named
            if {*self._migrated(kind, version, fields)} == {*(kinds.field_names(kind) or ())}
        ]
        require(
            found,
            f"{self.path} holds a {name}, with the fields {listing(fields, 12)}. Import or define "
            "that class in Python, and use it there.",
        )
        require(
            len(found) == 1,
            f"{self.path} holds a {name}, and {listing(sorted(k.__module__ for k in found))} each "
            "define one. Import only the one that was saved.",
        )
        return found[0]

    def _migrated(self, kind: type, version: int, fields: Fields) -> Fields:
        tag = kinds.lineage(kind)
        if tag is None:
            return fields
        require(
            version <= kinds.KINDS[tag].version,
            f"{self.path} holds a {kind.__name__} that a newer grnjax wrote. Upgrade grnjax.",
        )
        for old in range(version, kinds.KINDS[tag].version):
            fields = MIGRATIONS[tag, old](fields)
        return fields

    def _rebuild(self, kind: Any, version: int, saved: Fields) -> Any:
        saved, names = self._migrated(kind, version, saved), kinds.field_names(kind) or ()
        faults = {
            "has the unknown field": [name for name in saved if name not in names],
            "lacks the field": [name for name in names if name not in saved],
        }
        if wrong := [f"{fault} {listing(map(repr, of))}" for fault, of in faults.items() if of]:
            remedy = "Define the class with the fields that it had when it was saved."
            if kinds.tag_of(kind):
                remedy = "Open it with the grnjax that wrote it, or restore it from a copy."
            raise InputError(f"The {kind.__name__} in {self.path} {' and '.join(wrong)}. {remedy}")
        fields = {
            name: Deferred(partial(self.decode, saved[name]))
            if isinstance(vars(kind).get(name), Deferrable)
            else self.decode(saved[name])
            for name in names
        }
        if issubclass(kind, tuple):
            return tuple.__new__(kind, fields.values())
        # A constructor may take other arguments than the fields that it stores.
        value = object.__new__(kind)
        for name, field in fields.items():
            object.__setattr__(value, name, field)
        return value
