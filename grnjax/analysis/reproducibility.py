"""How much of a network remains when each independent experiment is left out."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import listing, require

_LIKELY = 0.5
_MOST_HUBS = 20


def leave_out(data: Expression, folds: int) -> dict[str, Expression]:
    """The data without each experiment, by its name.

    The experiments are the batches, or if there are none the series. Beyond `folds` of them, they
    are left out a few at a time.
    """
    require(folds >= 2, f"folds must be 2 or more, got {folds}.")
    by_batch = len(set(data.batches)) > 1
    names = sorted(set(data.batches)) if by_batch else [series.name for series in data.series]
    require(
        len(names) > 1,
        "Reproducibility needs two or more independent experiments, but the data hold one. If "
        "there are several, name them in the sample sheet's column 'batch' or 'subject'.",
    )
    order = np.argsort(names, kind="stable")
    groups = [order[start::folds] for start in range(min(folds, len(names)))]
    labels = [[names[place] for place in group] for group in groups]
    titles = [listing(label, 3) for label in labels]
    if len(set(titles)) < len(titles):
        titles = [f"{title} ({number})" for number, title in enumerate(titles, 1)]
    return {
        title: _without_batches(data, label) if by_batch else _without_series(data, group)
        for title, label, group in zip(titles, labels, groups, strict=True)
    }


def edge_support(network: Network, without: Mapping[str, Network]) -> pd.DataFrame:
    """The called or likely edges, each with its score in the networks `without` an experiment.

    An edge that comes back with the opposite sign counts as absent.
    """
    edges = network.edges
    likely = (edges["score"] >= _LIKELY) & network.made_by.gives_probabilities
    table = edges.loc[edges["called"] | likely, ["regulator", "target", "sign", "score"]]
    scores, calls = {}, np.zeros(len(table), int)
    for name, other in without.items():
        again = table.merge(other.edges, "left", ["regulator", "target"], suffixes=("_all", ""))
        agrees = again["score"].notna() & ~(again["sign"] + again["sign_all"]).isin(["+-", "-+"])
        scores[name] = again["score"].where(agrees, 0.0).to_numpy()
        calls += (agrees & again["called"].eq(True)).to_numpy()
    return _with_columns(table.assign(times_called=calls), scores)


def hub_support(network: Network, without: Mapping[str, Network]) -> pd.DataFrame:
    """The largest hubs, each with its number of targets in the networks `without` an experiment."""
    degree = out_degree(network).sort_values(ascending=False, kind="stable")
    hubs = degree.loc[degree >= 2].head(_MOST_HUBS)
    degrees = {
        name: out_degree(other).loc[hubs.index].to_numpy() for name, other in without.items()
    }
    table = pd.DataFrame({"regulator": hubs.index, "targets": hubs.to_numpy()})
    return _with_columns(table, degrees)


def out_degree(network: Network) -> pd.Series:
    """Each regulator's number of targets: expected if the scores are probabilities, else called."""
    column = "score" if network.made_by.gives_probabilities else "called"
    weights = network.edges[column].to_numpy(float)
    counts = np.bincount(network.positions()[0], weights, len(network.regulators))
    return pd.Series(counts, pd.Index(network.regulators))


def _with_columns(table: pd.DataFrame, support: Mapping[str, np.ndarray]) -> pd.DataFrame:
    columns = {f"without {name}": values for name, values in support.items()}
    return table.assign(lowest=np.min(list(support.values()), axis=0), **columns).reset_index(
        drop=True
    )


def _without_series(data: Expression, places: np.ndarray) -> Expression:
    kept = [series for place, series in enumerate(data.series) if place not in places]
    return data.subset(kept, data.steady)


def _without_batches(data: Expression, batches: list[str]) -> Expression:
    kept = ~np.isin(data.batches, batches)
    series = [
        replace(series, samples=series.samples[rows], times=series.times[rows])
        for series in data.series
        if (rows := kept[series.samples]).any()
    ]
    return data.subset(series, data.steady[kept[data.steady]])
