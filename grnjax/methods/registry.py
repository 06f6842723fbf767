"""The methods by their command-line names. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from grnjax.errors import unknown_name

if TYPE_CHECKING:
    from grnjax.methods.base import AbstractMethod

METHODS = {
    "bayes": "bayes:Bayes",
    "kimura": "vohradsky.kimura:Kimura",
    "spem": "s_system.spem:SPEM",
    "stree": "s_system.stree:STree",
    "gfa": "linear.gfa:GFA",
    "dplsq": "linear.dplsq:DPLSQ",
    "least-squares": "vohradsky.least_squares:LeastSquares",
    "bpttls": "vohradsky.bptt:BPTTLS",
    "bpttga": "vohradsky.bptt:BPTTGA",
    "min-norm": "linear.min_norm:MinNorm",
    "dbn": "linear.dbn:DBN",
    "aracne": "association.aracne:ARACNE",
    "genenet": "association.genenet:GeneNet",
}
DEFAULT_METHOD = "bayes"


def method_class(name: str) -> "type[AbstractMethod]":
    if name.lower() not in METHODS:
        raise unknown_name("method", name, METHODS)
    return resolve_name(f"grnjax.methods.{METHODS[name.lower()]}")
