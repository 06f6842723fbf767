"""Which strains to make next, by gene name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from grnjax.analysis.posterior import draws_of
from grnjax.analysis.suggesting import Strain, suggestions
from grnjax.api.loading import as_network
from grnjax.data.aliases import FilePath, NetworkLike
from grnjax.data.gene_labels import labels
from grnjax.data.network import Network
from grnjax.errors import require, unknown_name
from grnjax.io.tables.name_lists import read_names

_LEAST_GAIN = 0.001


def suggest(
    network: NetworkLike,
    count: int = 10,
    *,
    candidates: FilePath | Iterable[str | Sequence[str]] | None = None,
    doubles: bool = False,
    factor: float = 0.0,
) -> pd.DataFrame:
    """The knockouts that should reveal most about the uncertain edges.

    Each row adds most to the rows above it, so any first few rows are a plan too. It does not know
    which knockouts are lethal.

    Args:
        network: a `Network` of the default method, or the folder of a run.
        count: the most strains to suggest. One that would reveal nothing is left out, unless it is
            among the `candidates`.
        candidates: the strains that the lab can make, as a list or a file with one a line. A double
            is "A + B" or a tuple. The default is each regulator that has no such strain yet; where
            the edges rest on a prior's regulons, only those that act in this experiment.
        doubles: also consider the pairs of the 15 best single genes.
        factor: on transcription: 0 for knockouts, say 0.3 for knockdowns, 4 for overexpression.

    Returns:
        A row per strain, best first:

        - `genes`, `factor`: the gene, or "A + B", and the factor on its transcription.
        - `gain`: the expected fall in the sum of p(1 - p) over all edges. Settling one coin-flip
          edge gains 0.25.
        - `untested`: the share of the gene's change that lies outside its levels so far.
        - `settles`: the doubtful edges that the strain would test.

    Raises:
        InputError: if the network's method gives no posterior, or a candidate is no regulator.

    Example:
        print(gj.suggest(net, candidates=["G1", "G4", "G2 + G3"]))
    """
    network = as_network(network)
    draws_of(network)
    require(count >= 1, f"count must be 1 or more, got {count}.")
    require(
        0 <= factor < np.inf and factor != 1,
        f"factor must be 0 for knockouts, below 1 for knockdowns or above 1, got {factor}.",
    )
    strains = _untried(network, factor) if candidates is None else _listed(network, candidates)
    if _association_leads(network):
        # The faint doubt in all of a famous regulator's other pairs is not this experiment's.
        network = replace(network, edges=network.edges.loc[network.edges["support"] != ""])
        if candidates is None:
            acting = _acting(network)
            strains = [one for one in strains if network.regulators[one[0]] in acting] or strains
    table = suggestions(network, strains, count, float(factor), doubles)
    if candidates is not None:
        return table
    return table.loc[table["gain"] >= _LEAST_GAIN].reset_index(drop=True)


def _association_leads(network: Network) -> bool:
    check = network.tables.get("self_check")
    return (
        check is not None
        and check["weight"].iloc[0] > 0.5
        and (network.edges["support"] != "").any()
    )


def _acting(network: Network) -> set[str]:
    """The drivers and their look-alikes, or without any, the regulators that have a call."""
    roles, names = network.tables.get("activities"), network.regulators
    drivers = set() if roles is None else set(roles.loc[roles["role"] != "other", "regulator"])
    symbols = labels(network.data, names)[0]
    acting = {name for name, symbol in zip(names, symbols, strict=True) if symbol in drivers}
    return acting or set(network.called["regulator"])


def _untried(network: Network, factor: float) -> list[Strain]:
    data, tried = network.data, np.zeros(len(network.regulators), bool)
    if data.perturbation is not None:
        single = data.perturbation[(data.perturbation != 1).sum(axis=1) == 1]
        tried = np.isclose(single[:, data.index(network.regulators)], factor).any(axis=0)
    return [(int(place),) for place in np.flatnonzero(~tried)]


def _listed(
    network: Network, candidates: str | PathLike[str] | Iterable[str | Sequence[str]]
) -> list[Strain]:
    places = {name: place for place, name in enumerate(network.regulators)}
    if isinstance(candidates, str | PathLike):
        candidates = read_names(candidates, places, network.data.symbols, "regulator")[0]
    strains = [_strain(candidate, places) for candidate in candidates]
    require(strains and all(strains), "The list of candidates is empty. Name a regulator.")
    return list(dict.fromkeys(strains))


def _strain(candidate: str | Sequence[str], places: Mapping[str, int]) -> Strain:
    if isinstance(candidate, str):
        parts = candidate.split(" + " if " + " in candidate else "+")
        candidate = [candidate] if candidate in places else [part.strip() for part in parts]
    for name in candidate:
        if name not in places:
            raise unknown_name("regulator", str(name), places, most=8)
    return tuple(sorted({places[name] for name in candidate}))
