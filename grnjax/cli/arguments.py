"""From a command's options to a verb's arguments. An option is named as its keyword is."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

from typer import Context

from grnjax.api.inferring import infer
from grnjax.api.reading import read, read_network
from grnjax.cli.console import progress_style
from grnjax.data.expression import Expression


def read_data(context: Context) -> Expression:
    options = context.params
    keep = options.get("regulators") or ()
    return read(list(options["data"]), **_given(context, read), keep=keep)


def known_edges(context: Context, path: Path | None) -> Any:
    """The path, which the verb reads beside the data, unless the user gave a matrix's direction."""
    direction = context.params["regulators_in"]
    return read_network(path, regulators_in=direction) if path and direction else path


def run_keywords(context: Context) -> dict[str, Any]:
    """The keywords of `infer` that were given, but for the prior."""
    given = _given(context, infer)
    given.pop("prior", None)
    return given | {"client": context.params["scheduler"], "progress": progress_style()}


def _given(context: Context, verb: Callable[..., Any]) -> dict[str, Any]:
    keywords = {p.name for p in signature(verb).parameters.values() if p.kind is p.KEYWORD_ONLY}
    options = context.params.items()
    return {name: value for name, value in options if name in keywords and value not in (None, ())}
