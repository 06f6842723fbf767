"""How a saved file names a class, so that the code can move.

Each of grnjax's own saved classes has a tag, which never changes, and a version, which rises with
every change to its fields. Any other class is saved under its bare name.
"""

import dataclasses
import hashlib
import inspect
import sys
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """`home` is where the class is today. No file holds it."""

    home: str
    version: int = 1


KINDS = {
    "network": Kind("grnjax:Network", 4),
    "expression": Kind("grnjax:Expression", 3),
    "series": Kind("grnjax:Series"),
    "known-edges": Kind("grnjax:KnownEdges"),
    "method-record": Kind("grnjax.data.network:MethodRecord"),
    "provenance": Kind("grnjax.data.provenance:Provenance"),
    "units": Kind("grnjax:Units"),
    "model": Kind("grnjax:AbstractModel"),
    "model/hill": Kind("grnjax:Hill", 2),
    "model/linear": Kind("grnjax:Linear", 2),
    "model/polynomial": Kind("grnjax:Polynomial"),
    "model/reactions": Kind("grnjax:ReactionModel"),
    "model/s-system": Kind("grnjax:SSystem", 2),
    "model/vohradsky": Kind("grnjax:Vohradsky", 2),
    "edges/list": Kind("grnjax.models.edges:EdgeList"),
    "edges/mask": Kind("grnjax.models.edges:EdgeMask"),
    "layer": Kind("grnjax:Layer", 2),
    "schedule": Kind("grnjax:Schedule"),
    "method/aracne": Kind("grnjax:ARACNE"),
    "method/bayes": Kind("grnjax:Bayes", 2),
    "method/bayes-priors": Kind("grnjax:Priors"),
    "method/bpttga": Kind("grnjax:BPTTGA"),
    "method/bpttls": Kind("grnjax:BPTTLS"),
    "method/dbn": Kind("grnjax:DBN"),
    "method/dplsq": Kind("grnjax:DPLSQ"),
    "method/genenet": Kind("grnjax:GeneNet"),
    "method/gfa": Kind("grnjax:GFA"),
    "method/kimura": Kind("grnjax:Kimura"),
    "method/least-squares": Kind("grnjax:LeastSquares"),
    "method/min-norm": Kind("grnjax:MinNorm"),
    "method/spem": Kind("grnjax:SPEM"),
    "method/stree": Kind("grnjax:STree"),
    "details/draws": Kind("grnjax:Draws"),
    "details/spem": Kind("grnjax.methods.s_system.spem.method:SPEMDetails"),
    "details/stree-pool": Kind("grnjax.methods.s_system.stree.pool:Pool"),
}

# The only functions that a file may name: what the layers of a neural network hold.
ACTIVATIONS = {
    name: f"jax.nn:{name}"
    for name in ("elu", "gelu", "relu", "sigmoid", "silu", "softplus", "tanh")
} | {"identity": "equinox.nn._mlp:_identity"}


@cache
def tag_of(kind: type) -> str | None:
    for tag, (home, _) in KINDS.items():
        # The name comes first, so that no other class is imported.
        if home.endswith(f":{kind.__name__}") and resolve_name(home) is kind:
            return tag
    return None


def lineage(kind: type) -> str | None:
    """The tag of the class, or of the nearest base whose fields it inherits."""
    return next(filter(None, map(tag_of, kind.__mro__)), None)


def describe(kind: type) -> dict[str, Any]:
    """The class, as a file names it."""
    tag = lineage(kind)
    version = KINDS[tag].version if tag else 1
    if tag_of(kind):
        return {"kind": tag, "version": version}
    return {"own": kind.__qualname__, "mark": mark(kind.__module__), "version": version}


def mark(module: str) -> str:
    """Tells apart two imported classes of one name. A class that has moved loads without it."""
    return hashlib.sha256(module.encode()).hexdigest()[:8]


def own_classes(name: str) -> list[type]:
    """The imported, untagged dataclasses and named tuples of this name. Nothing is imported."""
    found = set()
    for value in list(sys.modules.values()):
        for part in name.split("."):
            value = inspect.getattr_static(value, part, None)
        if isinstance(value, type) and field_names(value) is not None and not tag_of(value):
            found.add(value)
    return [kind for kind in found if kind.__qualname__ == name]


def field_names(kind: type) -> tuple[str, ...] | None:
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    return getattr(kind, "_fields", None) if issubclass(kind, tuple) else None
