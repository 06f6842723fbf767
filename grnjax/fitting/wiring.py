"""Which genes and edges a model gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnjax.data.draws import Draws
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.fitting.families import Wiring

# Edges less probable than this are left out. The rest get a prior whose variance is in proportion
# to their probability, which stands in for averaging over networks.
LOWEST_PROBABILITY = 0.2
# Any stimulus may act on any gene, with a prior this much narrower than an edge's.
_STIMULUS_PRIOR_SCALE = 0.5
_MOST_FEEDBACK = 0.95


class Layout(NamedTuple):
    genes: tuple[str, ...]
    stimuli: tuple[str, ...]
    wirings: tuple[Wiring, ...]


def layout(data: Expression, targets: Sequence[str], tables: Sequence[pd.DataFrame]) -> Layout:
    """A wiring for each table of `regulator`, `target`, `sign`, `prior_scale` and any `effect`."""
    wanted = {*targets, *(gene for t in tables for gene in (*t["regulator"], *t["target"]))}
    genes = pd.Index([gene for gene in data.genes if gene in wanted])
    stimuli = () if data.stimuli is None else data.stimulus_names

    def wiring(table: pd.DataFrame) -> Wiring:
        prior_scale, signs = np.zeros((2, len(genes) + len(stimuli), len(genes)), np.float32)
        pairs = genes.get_indexer(table["regulator"]), genes.get_indexer(table["target"])
        prior_scale[pairs], signs[pairs] = table["prior_scale"], table["sign"]
        prior_scale[len(genes) :] = _STIMULUS_PRIOR_SCALE
        if "effect" not in table:
            return Wiring(prior_scale, signs)
        effects = np.zeros((len(genes), len(genes)), np.float32)
        # The square of the prior's scale is the edge's inclusion probability.
        effects[pairs] = table["effect"].fillna(0) * table["prior_scale"] ** 2
        return Wiring(prior_scale, signs, effects if _can_rest(effects) else None)

    return Layout(tuple(genes), stimuli, tuple(map(wiring, tables)))


def _can_rest(effects: np.ndarray) -> bool:
    """Whether feedback dies away. If not, a model with these effects would flee the data."""
    relays = effects.any(0) & effects.any(1)
    return np.linalg.eigvals(effects[np.ix_(relays, relays)]).real.max(initial=0) < _MOST_FEEDBACK


def trusted_edges(network: Network, threshold: float | None) -> pd.DataFrame:
    """The edges that score `threshold` or more. By default, the called and the fairly probable."""
    edges = _edges(network)
    probable = network.made_by.gives_probabilities
    if threshold is not None:
        edges = edges.loc[edges["score"] >= threshold]
    else:
        edges = edges.loc[edges["called"] | (probable & (edges["score"] >= LOWEST_PROBABILITY))]
    if not network.directed:
        mirror = edges.rename(columns={"regulator": "target", "target": "regulator"})
        edges = pd.concat([edges, mirror.loc[mirror["regulator"].isin(network.regulators)]])
    return edges.assign(prior_scale=np.sqrt(edges["score"].clip(1e-4)) if probable else 1.0)


def drawn_edges(network: Network, count: int) -> list[pd.DataFrame] | None:
    """The edges of `count` draws from the network's posterior, if it has one."""

    draws = network.details
    if not isinstance(draws, Draws):
        return None
    edges, pairs = _edges(network).assign(prior_scale=1.0), network.positions()
    chosen = np.linspace(0, len(draws.regulators) - 1, count).round().astype(int)
    held = np.array([draws.edges(draw, len(network.regulators))[pairs] for draw in chosen])
    if "support" in edges:  # the draws know nothing of association, so its edges are drawn apart
        associated = (edges["support"] == "regulon").to_numpy()
        chances = np.random.default_rng(network.seed).random((count, associated.sum()))
        held[:, associated] = chances < edges["score"].to_numpy()[associated]
    return [edges.loc[row] for row in held]


def _edges(network: Network) -> pd.DataFrame:
    signs = network.edges["sign"].to_numpy()
    return network.edges.assign(sign=(signs == "+").astype(int) - (signs == "-"))
