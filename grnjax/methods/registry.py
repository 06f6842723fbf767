"""The methods by their command-line names. Each is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from grnjax.errors import unknown_name

if TYPE_CHECKING:
    from grnjax.methods.base import AbstractMethod

METHODS = {
    "bayes": "bayes:Bayes",
    "kimura": "kimura:Kimura",
    "spem": "spem:SPEM",
    "stree": "stree:STree",
    "gfa": "gfa:GFA",
    "dplsq": "dplsq:DPLSQ",
    "least-squares": "least_squares:LeastSquares",
    "bpttls": "bptt:BPTTLS",
    "bpttga": "bptt:BPTTGA",
    "min-norm": "min_norm:MinNorm",
    "dbn": "dbn:DBN",
    "aracne": "aracne:ARACNE",
    "genenet": "genenet:GeneNet",
}
DEFAULT_METHOD = "bayes"


def method_class(name: str) -> "type[AbstractMethod]":
    if name.lower() not in METHODS:
        raise unknown_name("method", name, METHODS)
    return resolve_name(f"grnjax.methods.{METHODS[name.lower()]}")
