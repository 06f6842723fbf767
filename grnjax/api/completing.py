"""Correcting a network that the user already has."""

from __future__ import annotations

from dataclasses import replace
from typing import Unpack

from grnjax.api.inferring import infer
from grnjax.api.keywords import check_keywords
from grnjax.data.aliases import DataLike, EdgesLike, InferOptions
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.linear.dplsq import DPLSQ


def complete(
    data: DataLike,
    network: EdgesLike,
    method: DPLSQ | None = None,
    *,
    deletions: int | None = None,
    additions: int | None = None,
    **options: Unpack[InferOptions],
) -> Network:
    """Find the edges to drop from a network, and those to add, that best explain the data.

    A drop says that these data do not need the edge, not that it is false. The given signs and
    self-edges are ignored.

    Args:
        data: an `Expression`, or anything that `read` takes.
        network: anything that `read_network` takes.
        method: the settings; `DPLSQ()` by default.
        deletions: exactly how many edges to drop. By default the data decide.
        additions: exactly how many edges to add, likewise.
        options: those of `infer`, such as `regulators` and `out`.

    Returns:
        A network whose called edges are the completed one, and whose column `given` marks yours.
        Its `tables["edits"]` has a row per change:

        - `regulator`, `target`, `sign`: the edge.
        - `edit`: "add" or "drop".
        - `gain`: how much worse the criterion would be without this edit. By default, below 2 is
          weak and above 10 is strong. A negative gain marks an edit that was made only to reach a
          count.

    Raises:
        InputError: if a count is impossible, the search would take over `method.max_hours`, or as
            for `infer`.

    Example:
        known = gj.synthetic.damaged(study, false=1, missing=1)
        print(gj.complete(study.data, known).tables["edits"])
    """
    check_keywords("complete", options, InferOptions.__optional_keys__)
    method = DPLSQ() if method is None else method
    require(isinstance(method, DPLSQ), f"Only gj.DPLSQ() completes a network, not {method!r}.")
    require(network is not None, "Give the network to complete, or call infer to start from none.")
    counts = {"deletions": deletions, "additions": additions}
    method = replace(method, **{name: n for name, n in counts.items() if n is not None})
    return infer(data, method, prior=network, **options)
