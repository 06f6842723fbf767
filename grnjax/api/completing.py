"""Correcting a network that the user already has."""

from dataclasses import replace
from typing import Any

from grnjax.api.inferring import infer
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.linear.dplsq import DPLSQ


def complete(
    data: Any,
    network: Any,
    method: DPLSQ | None = None,
    *,
    deletions: int | None = None,
    additions: int | None = None,
    **options: Any,
) -> Network:
    """Find the edges to drop from a network, and those to add, that best explain the data.

    The result's called edges are the completed network. Its `tables["edits"]` lists each change
    with its gain: how much worse the criterion would be without it.

    Args:
        data: an `Expression`, or anything that `read` takes.
        network: anything that `read_network` takes.
        method: the settings; `DPLSQ()` by default.
        deletions: exactly how many edges to drop. By default the data decide.
        additions: exactly how many edges to add, likewise.
        options: those of `infer`, such as `regulators` and `out`.
    """
    method = DPLSQ() if method is None else method
    require(isinstance(method, DPLSQ), f"Only gj.DPLSQ() completes a network, not {method!r}.")
    require(network is not None, "Give the network to complete, or call infer to start from none.")
    counts = {"deletions": deletions, "additions": additions}
    method = replace(method, **{name: n for name, n in counts.items() if n is not None})
    return infer(data, method, prior=network, **options)
