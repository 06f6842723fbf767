"""The numbers that the report's scripts draw, cut to a size that can be sent by email."""

from base64 import b64encode
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.data.network import EDGE_COLUMNS, Network
from grnjax.io.export.graph import distinct
from grnjax.views.courses import Prediction, explained
from grnjax.views.trust import score_name

MOST_CALLED = 30_000
MOST_UNCALLED = 10_000
MOST_ROWS = 5_000
MOST_LEVELS = 2_000_000
_GAP = 255


def listed_edges(network: Network) -> pd.DataFrame:
    """The called edges and the best of the others, best first."""
    called = network.edges["called"].to_numpy()
    listed = np.where(called, called.cumsum() <= MOST_CALLED, (~called).cumsum() <= MOST_UNCALLED)
    return distinct(network, network.edges.loc[listed])


def charted_genes(network: Network) -> Int[np.ndarray, " charted"]:
    """The columns of the data that get a chart: all, or as many as fit, from the best edges."""
    data = network.data
    ends = listed_edges(network)[["regulator", "target"]].to_numpy().ravel()
    ranked = list(dict.fromkeys([*data.index(ends), *range(len(data.genes))]))
    return np.sort(ranked[: max(MOST_LEVELS // len(data.samples), 1)])


def payload(network: Network, fit: Prediction | None) -> dict[str, Any]:
    data, edges = network.data, listed_edges(network)
    return {
        "genes": data.genes,
        "regulators": data.index(network.regulators).tolist(),
        "targets": data.index(network.targets).tolist(),
        "directed": network.directed,
        "score_name": score_name(network),
        "edges": {
            **{end: data.index(edges[end]).tolist() for end in EDGE_COLUMNS[:2]},
            **{name: _cells(edges[name]) for name in EDGE_COLUMNS[2:]},
        },
        "edge_columns": _columns(edges.iloc[:, len(EDGE_COLUMNS) :]),
        "tables": [
            {"name": name, "columns": _columns(table.head(MOST_ROWS))}
            for name, table in network.tables.items()
        ],
        "courses": _courses(network, fit),
    }


def _columns(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [{"name": str(name), "values": _cells(column)} for name, column in table.items()]


def _cells(column: Any) -> list[Any]:
    """A column as JSON values, with numbers cut to the digits that matter."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return float(f"{value:.5g}") if abs(value) < np.inf else None
        if value is None or value is pd.NA:
            return None
        return value if isinstance(value, bool | int) else str(value)

    return [cell(value) for value in column.tolist()]


def _courses(network: Network, fit: Prediction | None) -> dict[str, Any]:
    data, genes = network.data, charted_genes(network)
    levels = data.levels[:, genes]
    fitted = np.full_like(levels, np.nan) if fit is None else fit.levels[:, genes]
    low, high = np.fmin.reduce(levels), np.fmax.reduce(levels)
    # The axis makes room for the fit, but not so much that a wild fit flattens the data.
    in_reach = np.clip(fitted, low - (high - low) / 2, high + (high - low) / 2)
    low, high = np.fmin(low, np.fmin.reduce(in_reach)), np.fmax(high, np.fmax.reduce(in_reach))
    series = [
        {"name": s.name, "times": s.times.tolist(), "samples": s.samples.tolist()}
        for s in data.series
    ]
    if steady := data.steady.tolist():
        places = list(range(len(steady)))
        series.append({"name": "steady states", "times": places, "samples": steady, "steady": True})
    return {
        "genes": genes.tolist(),
        "samples": len(levels),
        "series": series,
        "time_unit": data.time_unit,
        "low": _cells(np.nan_to_num(low)),
        "high": _cells(np.nan_to_num(high)),
        "explained": _cells(explained(levels, fitted)),
        "levels": _packed(levels, low, high),
        "fit": None if fit is None else _packed(in_reach, low, high),
    }


def _packed(
    levels: Float[np.ndarray, "sample gene"],
    low: Float[np.ndarray, " gene"],
    high: Float[np.ndarray, " gene"],
) -> str:
    """A byte per level, gene by gene, which is finer than the pixels of a chart."""
    share = (levels - low) / np.where(high > low, high - low, 1)
    steps = np.nan_to_num(np.rint(share * (_GAP - 1)), nan=_GAP)
    return b64encode(steps.T.astype(np.uint8).tobytes()).decode()
