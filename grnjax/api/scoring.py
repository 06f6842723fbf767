"""A network against a gold standard."""

from __future__ import annotations

from dataclasses import replace

from grnjax.analysis.scoring import Scores, compare, scores
from grnjax.api.loading import as_network
from grnjax.data.aliases import EdgesLike, NetworkLike, SymbolsLike
from grnjax.io.networks.prior import read_gold
from grnjax.io.tables.name_maps import read_symbols


def score(
    network: NetworkLike,
    gold: EdgesLike,
    *,
    self_edges: bool = False,
    names: SymbolsLike | None = None,
) -> Scores:
    """Score the ranking and the calls over all pairs of a candidate regulator and a target.

    A pair that the gold standard does not list counts as false, so an incomplete one understates
    precision.

    Args:
        network: a `Network`, or the folder of a run.
        gold: the true edges: anything that `read_network` takes.
        self_edges: score a gene's regulation of itself too.
        names: a map of identifiers and symbols, as for `read`, if the run was made without one.

    Returns:
        The figures as attributes, which `to_frame()` makes a table of one row. One that is
        undefined is NaN.

        - `aupr`, `auroc`: the ranking's average precision, with ties pooled, and the area under its
          ROC curve.
        - `chance`: the share of pairs that are true, which is a random ranking's `aupr`.
        - `precision`, `recall`, `specificity`: those of the called edges.
        - `signed_aupr`, `signed_precision`, `signed_recall`: an edge with the wrong sign counts as
          false.
        - `sign_accuracy`: the share of called true edges that have the right sign.
        - `pairs`, `true_edges`, `called`: counts within the scored pairs.
        - `known_edges`: all edges of the gold standard, scored or not.

    Raises:
        InputError: if no true edge joins one of the network's regulators to one of its targets.

    Example:
        scores = gj.score(net, study.truth)
        print(scores.aupr, scores.chance)
    """
    network = as_network(network)
    if names is not None:
        data = network.data
        symbols = {**data.symbols, **read_symbols(names, data.genes)}
        network = replace(network, data=replace(data, symbols=symbols))
    reference = read_gold(gold, network)
    known = int((~reference.table["forbidden"]).sum())
    return scores(compare(network, reference, self_edges=self_edges), known)
