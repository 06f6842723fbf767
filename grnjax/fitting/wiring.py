"""Which genes and edges a model gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnjax.data.draws import Draws
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.fitting.families import Wiring

# Edges less probable than this are left out. The width of the others' priors is this power of
# their probability, which stands in for averaging over networks.
LOWEST_PROBABILITY, _POWER = 0.1, 0.75
# With this many distinct samples for each regulator, every pair is an edge, with a wider prior.
_SAMPLES_FOR_EVERY_EDGE, _EVERY_EDGE_PRIOR_SCALE = 50, 2.0
# Any stimulus may act on any gene, with a prior this much narrower than an edge's.
_STIMULUS_PRIOR_SCALE = 0.5
_MOST_FEEDBACK = 0.95


class Layout(NamedTuple):
    genes: tuple[str, ...]
    stimuli: tuple[str, ...]
    inputs: tuple[str, ...]
    wirings: tuple[Wiring, ...]


def layout(data: Expression, targets: Sequence[str], tables: Sequence[pd.DataFrame]) -> Layout:
    """A wiring for each table of `regulator`, `target`, `sign` and `prior_scale`.

    A table may also have `effect` and `known_sign`. A regulator that is no target is an input.
    """
    wanted = {*targets, *(gene for t in tables for gene in (*t["regulator"], *t["target"]))}
    genes = pd.Index([gene for gene in data.genes if gene in wanted])
    stimuli = () if data.stimuli is None else data.stimulus_names
    inputs = ~genes.isin([*targets, *(gene for table in tables for gene in table["target"])])

    def wiring(table: pd.DataFrame) -> Wiring:
        prior_scale, signs = np.zeros((2, len(genes) + len(stimuli), len(genes)), np.float32)
        pairs = genes.get_indexer(table["regulator"]), genes.get_indexer(table["target"])
        prior_scale[pairs], signs[pairs] = table["prior_scale"], table["sign"]
        prior_scale[len(genes) :] = _STIMULUS_PRIOR_SCALE
        known, effect = None, table.get("effect")
        if "known_sign" in table and (sure := table["known_sign"].to_numpy() != 0).any():
            known = np.zeros(signs.shape, np.int8)
            known[pairs] = table["known_sign"]
            signs[known != 0] = known[known != 0]
            if effect is not None:
                effect = effect.mask(sure & (effect * table["known_sign"] < 0))
        if effect is None:
            return Wiring(prior_scale, signs, None, known)
        effects = np.zeros((len(genes), len(genes)), np.float32)
        effects[pairs] = effect.fillna(0) * table["prior_scale"] ** (1 / _POWER)
        return Wiring(prior_scale, signs, effects if _can_rest(effects) else None, known)

    return Layout(tuple(genes), stimuli, tuple(genes[inputs]), tuple(map(wiring, tables)))


def _can_rest(effects: np.ndarray) -> bool:
    """Whether feedback dies away. If not, a model with these effects would flee the data."""
    relays = effects.any(0) & effects.any(1)
    return np.linalg.eigvals(effects[np.ix_(relays, relays)]).real.max(initial=0) < _MOST_FEEDBACK


def trusted_edges(network: Network, threshold: float | None) -> pd.DataFrame:
    """The edges that score `threshold` or more.

    By default they are the called and the fairly probable, or all if samples are plentiful.
    """
    edges = _edges(network)
    probable = network.made_by.gives_probabilities
    edges["prior_scale"] = edges["score"].clip(1e-4) ** _POWER if probable else 1.0
    if threshold is not None:
        edges = edges.loc[edges["score"] >= threshold]
    elif _distinct_samples(network) >= _SAMPLES_FOR_EVERY_EDGE * len(network.regulators):
        # So many samples say more than the method's scores and effects do.
        edges = _with_self_edges(network, edges.drop(columns="effect", errors="ignore"))
        edges["prior_scale"] = _EVERY_EDGE_PRIOR_SCALE
    else:
        edges = edges.loc[edges["called"] | (probable & (edges["score"] >= LOWEST_PROBABILITY))]
    if not network.directed:
        mirror = edges.rename(columns={"regulator": "target", "target": "regulator"})
        edges = pd.concat([edges, mirror.loc[mirror["regulator"].isin(network.regulators)]])
    return _with_known_signs(network, edges)


def _distinct_samples(network: Network) -> float:
    """The samples, of which series that repeat each other's course count only once."""
    data = network.data.select(network.regulators)
    times = -1.0 - np.arange(len(data.samples))
    for series in data.series:
        times[series.samples] = series.times - series.times[0]
    levels = pd.DataFrame(data.levels)
    apart = (levels - levels.groupby(times).transform("mean")).var() / levels.var()
    shared = len(np.unique(times))
    return shared + (len(times) - shared) * float(np.nan_to_num(apart.mean()))


def _with_self_edges(network: Network, edges: pd.DataFrame) -> pd.DataFrame:
    """Most methods cannot test these, and so do not list them."""
    settled = [edges, *([network.prior.table.query("forbidden")] if network.prior else [])]
    taken = {gene for table in settled for gene in table.query("regulator == target")["target"]}
    genes = [g for g in network.targets if g in network.regulators and g not in taken]
    own = pd.DataFrame({"regulator": genes, "target": genes, "sign": 0})
    return pd.concat([edges, own]) if genes else edges


def _with_known_signs(network: Network, edges: pd.DataFrame) -> pd.DataFrame:
    """The signs that the user gave `infer`: of regulators, and of edges in a prior."""
    known = np.array([network.regulator_signs.get(name, 0) for name in edges["regulator"]])
    if network.prior is not None:
        pairs = ["regulator", "target"]
        listed = edges.loc[:, pairs].merge(network.prior.table, "left", pairs)["sign"].fillna(0)
        known = np.where(listed != 0, listed, known)
    return edges.assign(known_sign=known)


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
    return [_with_known_signs(network, edges.loc[row]) for row in held]


def _edges(network: Network) -> pd.DataFrame:
    signs = network.edges["sign"].to_numpy()
    return network.edges.assign(sign=(signs == "+").astype(int) - (signs == "-"))
