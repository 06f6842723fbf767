"""A network against a gold standard."""

from os import PathLike
from typing import Any

from grnjax.analysis.scoring import Scores, compare, scores
from grnjax.api.loading import as_network
from grnjax.data.network import Network
from grnjax.io.networks.reading import read_gold


def score(network: Network | str | PathLike[str], gold: Any, *, self_edges: bool = False) -> Scores:
    """Score the ranking and the calls over all pairs of a candidate regulator and a target.

    Args:
        network: a `Network`, or the folder of a run.
        gold: the true edges: anything that `read_network` takes.
        self_edges: score a gene's regulation of itself too.
    """
    network = as_network(network)
    reference = read_gold(gold, network)
    known = int((~reference.table["forbidden"]).sum())
    return scores(compare(network, reference, self_edges=self_edges), known)
