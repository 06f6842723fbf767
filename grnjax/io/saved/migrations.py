"""From what earlier versions saved to what this one expects.

To change the fields of a saved class, raise its version in `kinds.KINDS` and add a step here.
"""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pkgutil import resolve_name
from typing import Any

from grnjax.io.saved.kinds import KINDS, mark

Fields = dict[str, Any]
"""A record's fields, as they stand in the file's JSON."""


def _network_2(fields: Fields) -> Fields:
    texts = fields.get("warnings", {}).get("tuple", [])
    about_fit = [text for text in texts if text.startswith("The fitted model ")]
    return fields | {"fit_warnings": {"tuple": about_fit}, "notes": {"tuple": []}}


def _network_4(fields: Fields) -> Fields:
    versions = {"keys": [], "values": []}
    unknown = {"date": "", "versions": versions, "regulators": "", "targets": "", "top": None}
    provenance = {"kind": "provenance", "version": 1, "fields": unknown}
    absent = dict.fromkeys(("unregulated", "stimulated", "discounted"))
    return fields | absent | {"provenance": provenance}


def _expression_2(fields: Fields) -> Fields:
    symbols = {"keys": [], "values": []}
    empty = {"replicates": {"tuple": []}, "snapshots": {"tuple": []}, "size_factors": None}
    return fields | empty | {"symbols": symbols}


def _bayes_2(fields: Fields) -> Fields:
    """A run that could not set its priors asked for the default ones."""
    defaults = asdict(resolve_name(KINDS["method/bayes-priors"].home)())
    plain = {k: {"tuple": list(v)} if isinstance(v, tuple) else v for k, v in defaults.items()}
    version = KINDS["method/bayes-priors"].version
    return fields | {"priors": {"kind": "method/bayes-priors", "version": version, "fields": plain}}


def _masks_as_edges(fields: Fields, **renamed: str) -> Fields:
    fields = dict(fields)
    for old, new in renamed.items():
        if old in fields:
            fields[new] = {"kind": "edges/mask", "version": 1, "fields": {"mask": fields.pop(old)}}
    return fields


def _hill_2(fields: Fields) -> Fields:
    fields = dict(fields)
    genes, stimuli = (len(fields.get(name, {}).get("tuple", ())) for name in ("genes", "stimuli"))
    ends = {name: fields.pop(name) for name in ("regulator", "target") if name in fields}
    edges = ends | {"shape": {"tuple": [genes + stimuli, genes]}}
    return fields | {"edges": {"kind": "edges/list", "version": 1, "fields": edges}}


MIGRATIONS: dict[tuple[str, int], Callable[[Fields], Fields]] = {
    ("network", 1): _network_2,
    ("network", 2): lambda fields: fields | {"fit_settings": None},
    ("network", 3): _network_4,
    ("expression", 1): _expression_2,
    ("expression", 2): lambda fields: fields | {"simulated": False},
    ("method/bayes", 1): _bayes_2,
    ("layer", 1): lambda fields: fields | {"tolerance": None, "max_steps": None},
    ("model/hill", 1): _hill_2,
    ("model/linear", 1): partial(_masks_as_edges, mask="edges"),
    ("model/s-system", 1): partial(_masks_as_edges, g_mask="g_edges", h_mask="h_edges"),
    ("model/vohradsky", 1): partial(_masks_as_edges, mask="edges"),
}
"""The step that takes a kind from the given version to the next."""

_FORMAT_1_TAGS = {
    "grnjax.data.network:Network": "network",
    "grnjax.data.expression:Expression": "expression",
    "grnjax.data.expression:Series": "series",
    "grnjax.data.known_edges:KnownEdges": "known-edges",
    "grnjax.data.network:MethodRecord": "method-record",
    "grnjax.models.units:Units": "units",
    "grnjax.models.hill:Hill": "model/hill",
    "grnjax.models.linear:Linear": "model/linear",
    "grnjax.models.polynomial:Polynomial": "model/polynomial",
    "grnjax.models.s_system:SSystem": "model/s-system",
    "grnjax.models.vohradsky:Vohradsky": "model/vohradsky",
    "grnjax.models.layer:Layer": "layer",
    "grnjax.models.conditions:Schedule": "schedule",
    "grnjax.methods.aracne:ARACNE": "method/aracne",
    "grnjax.methods.bayes.method:Bayes": "method/bayes",
    "grnjax.methods.bptt:BPTTGA": "method/bpttga",
    "grnjax.methods.bptt:BPTTLS": "method/bpttls",
    "grnjax.methods.dbn:DBN": "method/dbn",
    "grnjax.methods.dplsq.method:DPLSQ": "method/dplsq",
    "grnjax.methods.genenet:GeneNet": "method/genenet",
    "grnjax.methods.gfa:GFA": "method/gfa",
    "grnjax.methods.kimura.method:Kimura": "method/kimura",
    "grnjax.methods.least_squares:LeastSquares": "method/least-squares",
    "grnjax.methods.min_norm:MinNorm": "method/min-norm",
    "grnjax.methods.spem.method:SPEM": "method/spem",
    "grnjax.methods.stree.method:STree": "method/stree",
    "grnjax.data.draws:Draws": "details/draws",
    "grnjax.methods.spem.method:SPEMDetails": "details/spem",
    "grnjax.methods.stree.pool:Pool": "details/stree-pool",
}


def from_format_1(node: dict[str, Any]) -> dict[str, Any] | None:
    """One JSON object of a file that named classes and functions by their Python paths."""
    match node:
        case {"class": "grnjax.methods.fit.method:Fit"}:
            return None  # a fit to data alone named its trainer as the method; `made_by` still does
        case {"class": str(path), "fields": dict(fields)} if path in _FORMAT_1_TAGS:
            return {"kind": _FORMAT_1_TAGS[path], "version": 1, "fields": fields}
        case {"class": str(path), "fields": dict(fields)}:
            module, _, name = path.partition(":")
            return {"own": name, "mark": mark(module), "version": 1, "fields": fields}
        case {"activation": str(path)} if len(node) == 1:
            return {"activation": path.partition(":")[2].lstrip("_")}
    return node
