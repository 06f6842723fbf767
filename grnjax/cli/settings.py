"""A method's settings: listed, and read from text or TOML against its fields."""

import dataclasses
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from inspect import getdoc
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from typer import Argument, Context

from grnjax.errors import InputError, require, unknown_name
from grnjax.methods.registry import DEFAULT_METHOD, METHODS, method_class

if TYPE_CHECKING:
    from grnjax.methods.base import AbstractMethod

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def settings(
    method: Annotated[str, Argument(help=f"One of {', '.join(METHODS)}.")] = DEFAULT_METHOD,
) -> None:
    """Describe a method's settings, which --set and --config change, and list their defaults."""
    kind = method_class(method)
    print(getdoc(kind), end="\n\n")
    for field in dataclasses.fields(kind):
        if dataclasses.is_dataclass(field.default):
            print(f"\n{getdoc(field.default)}\n")
            for inner in dataclasses.fields(field.default):
                print(f"{field.name}.{inner.name} = {inner.default}")
        else:
            print(f"{field.name} = {field.default}")


def read_config(context: Context, path: Path | None) -> Path | None:
    """Let a TOML file's keys stand in for the command's options, and keep the rest as settings."""
    if path is None:
        return None
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Correct that place.") from error
    context.default_map = {}
    for option in context.command.params:
        spellings = {spelling.lstrip("-") for spelling in option.opts}
        for key in [key for key in config if key.replace("_", "-") in spellings]:
            value = config.pop(key)
            if option.multiple or option.nargs < 0:
                value = value if isinstance(value, list) else [value]
            elif option.name in ("genes", "regulators", "targets") and isinstance(value, list):
                value = ",".join(map(str, value))
            context.default_map[str(option.name)] = value
    context.meta["settings"] = config
    return path


def build_method(
    name: str, published: bool, config: Mapping[str, Any], assignments: Iterable[str]
) -> "AbstractMethod":
    """`config` holds settings at its top or in a table named after the method. `--set` wins."""
    kind: Any = method_class(name)
    given = {key: value for key, value in config.items() if key not in METHODS}
    for table in {key for key in given if isinstance(given[key], dict)} - get_type_hints(
        kind
    ).keys():
        raise unknown_name("table in the configuration", table, METHODS)
    given = _dotted(given) | _dotted(config.get(name.lower(), {}))
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        require(equals, f"--set {assignment} has no value. Write --set {assignment}=VALUE.")
        given[key.strip()] = _literal(text.strip())
    values = _values(kind, name, given)
    require(
        not published or hasattr(kind, "published"),
        f"The method {name} has no published settings apart from its own. Leave out --published.",
    )
    return kind.published(**values) if published else kind(**values)


def _dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of inner tables, as `--set` spells them."""
    flat = {}
    for key, value in table.items():
        inner = value.items() if isinstance(value, dict) else ()
        flat |= {f"{key}.{name}": each for name, each in inner} if inner else {key: value}
    return flat


def _values(kind: Any, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `kind`. A key such as `priors.degree` sets a field of a field."""
    hints = get_type_hints(kind)
    fields = {field.name: hints[field.name] for field in dataclasses.fields(kind)}
    values, nested = {}, {}
    for spelling, value in given.items():
        key, _, inner = spelling.replace("-", "_").partition(".")
        require(fields, f"The method {name} has no settings. Leave out {spelling!r}.")
        if key not in fields or bool(inner) > dataclasses.is_dataclass(fields[key]):
            raise unknown_name(f"{name} setting", spelling, fields)
        if dataclasses.is_dataclass(fields[key]):
            require(inner, f"Set one of the {key} as {key}.NAME=VALUE. See: grnjax settings {name}")
            nested.setdefault(key, {})[inner] = value
            continue
        try:
            values[key] = _convert(value, fields[key])
        except ValueError:
            wanted = _describe(fields[key])
            raise InputError(f"The {name} setting {key} must be {wanted}, not {value!r}.") from None
    for key, inner in nested.items():
        values[key] = fields[key](**_values(fields[key], f"{name} {key}", inner))
    return values


def _literal(text: str) -> Any:
    """TOML's reading of the text, with the brackets of a list and the quotes of a word optional."""
    with suppress(ValueError):
        return tomllib.loads(f"value = {text}")["value"]
    with suppress(ValueError):
        return float(text)
    if "," in text:
        return [_literal(part.strip()) for part in text.strip("()[]").split(",") if part.strip()]
    return {"true": True, "false": False}.get(text.lower(), text)


def _convert(value: Any, kind: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        for part in parts:
            with suppress(ValueError):
                return _convert(value, part)
    elif origin is Literal:
        if value in parts:
            return value
    elif origin is tuple:
        items = value if isinstance(value, list) else [value]
        kinds = [parts[0]] * len(items) if parts[-1] is Ellipsis else parts
        return tuple(_convert(item, part) for item, part in zip(items, kinds, strict=True))
    elif kind is NoneType:
        if str(value).lower() == "none":
            return None
    elif type(value) is kind:
        return value
    elif (type(value), kind) == (int, float) or (
        (type(value), kind) == (float, int) and value.is_integer()
    ):
        return kind(value)
    raise ValueError(value)


def _describe(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, parts))
    if origin is Literal:
        return " or ".join(map(str, parts))
    if origin is tuple:
        return f"a list [{', '.join('...' if p is Ellipsis else _describe(p) for p in parts)}]"
    return _KINDS.get(kind, "none")
