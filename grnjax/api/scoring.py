"""A network against a gold standard."""

from dataclasses import replace
from os import PathLike
from typing import Any

from grnjax.analysis.scoring import Scores, compare, scores
from grnjax.api.loading import as_network
from grnjax.data.network import Network
from grnjax.io.networks.prior import read_gold
from grnjax.io.tables.name_maps import read_symbols


def score(
    network: Network | str | PathLike[str],
    gold: Any,
    *,
    self_edges: bool = False,
    names: Any = None,
) -> Scores:
    """Score the ranking and the calls over all pairs of a candidate regulator and a target.

    Args:
        network: a `Network`, or the folder of a run.
        gold: the true edges: anything that `read_network` takes.
        self_edges: score a gene's regulation of itself too.
        names: a map of identifiers and symbols, as for `read`, if the run was made without one.
    """
    network = as_network(network)
    if names is not None:
        data = network.data
        symbols = {**data.symbols, **read_symbols(names, data.genes)}
        network = replace(network, data=replace(data, symbols=symbols))
    reference = read_gold(gold, network)
    known = int((~reference.table["forbidden"]).sum())
    return scores(compare(network, reference, self_edges=self_edges), known)
