"""The edges that a report or a supplement holds, out of up to two million."""

import numpy as np
import pandas as pd

from grnjax.data.network import Network
from grnjax.io.export.graph import distinct

MOST_CALLED = 30_000
MOST_UNCALLED = 10_000
MOST_BESIDE = 25_000
TARGETS_OF_A_KIND = 12
RIVALS = 4


def listed_edges(network: Network, *, beside: bool = True) -> pd.DataFrame:
    """The called edges and the best of the others, best first.

    With `beside`, also each regulator's best known and new targets, and the best regulators of
    each target of them all, which are an edge's rivals.
    """
    edges = network.edges
    called = edges["called"].to_numpy(bool)
    listed = np.where(called, called.cumsum() <= MOST_CALLED, (~called).cumsum() <= MOST_UNCALLED)
    if beside and not listed.all():
        regulators, targets = network.positions()
        known = edges["in_prior"].to_numpy() if "in_prior" in edges else 0
        listed |= _first(~listed & (_places(2 * regulators + known) < TARGETS_OF_A_KIND))
        listed |= _first(~listed & (_places(targets) < RIVALS) & np.isin(targets, targets[listed]))
    return distinct(network, edges.loc[listed])


def _places(groups: np.ndarray) -> np.ndarray:
    return pd.Series(groups).groupby(groups, sort=False).cumcount().to_numpy()


def _first(wanted: np.ndarray) -> np.ndarray:
    return wanted & (wanted.cumsum() <= MOST_BESIDE)
