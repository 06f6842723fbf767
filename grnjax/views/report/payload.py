"""The numbers that the report's scripts draw, cut to a size that can be sent by email."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.data.network import EDGE_COLUMNS, Network
from grnjax.views.columns import meaning_of
from grnjax.views.courses import Prediction, counted_levels, explained
from grnjax.views.figures import figures_of
from grnjax.views.findings import surest_changes
from grnjax.views.legends import legend_of
from grnjax.views.names import Names
from grnjax.views.regulators import ACTIVITY, Regulators
from grnjax.views.summary import LEVEL_NAMES
from grnjax.views.trust import score_name

MOST_ROWS = 5_000
MOST_CHANGES = 30_000
MOST_LEVELS = 2_000_000
MOST_REGULATORS = 2_000
_GAP = 255
_NAMED_BY = {
    "changes": "gene",
    "dependents": "gene",
    "drivers": "regulator",
    "activities": "regulator",
}

Json = dict[str, Any]
Levels = Float[np.ndarray, "sample gene"]


def charted_genes(network: Network, edges: pd.DataFrame, names: Names) -> Int[np.ndarray, " gene"]:
    """The genes that get a chart: all, or as many as fit, from the best edges and changes."""
    data = network.data
    room = max(MOST_LEVELS // len(data.samples), 1)
    if room >= len(data.genes):
        return np.arange(len(data.genes))
    ranked = [data.index(edges[["regulator", "target"]].to_numpy().ravel())]
    if "changes" in network.tables:
        ranked.append(names.in_table(surest_changes(network.tables["changes"]), "gene"))
    genes = pd.Index(np.concatenate([*ranked, np.arange(len(data.genes))])).unique().to_numpy()
    return np.sort(genes[genes < len(data.genes)][:room])


def payload(
    network: Network,
    names: Names,
    edges: pd.DataFrame,
    charted: Int[np.ndarray, " gene"],
    fit: Prediction | None,
) -> Json:
    data, tables = network.data, network.tables
    perturbed = [] if data.perturbation is None else np.argwhere(data.perturbation != 1).tolist()
    named = {name: _with_numbers(name, table, names) for name, table in tables.items()}
    own = edges.drop(
        columns=[*EDGE_COLUMNS[:2], "regulator_symbol", "target_symbol"], errors="ignore"
    )
    contents = {
        "measured": len(data.genes),
        "regulators": data.index(network.regulators).tolist(),
        "untested": np.setdiff1d(range(len(data.genes)), data.index(network.targets)).tolist()
        if network.targets
        else None,
        "perturbed": perturbed,
        "top": network.provenance.top,
        "directed": network.directed,
        "score_name": score_name(network),
        "time_unit": data.time_unit,
        "ends": [data.index(edges[end]).tolist() for end in EDGE_COLUMNS[:2]],
        "edges": _columns(network, "edges", own),
        "tables": [_table(network, name, table, names) for name, table in named.items()],
        "figures": {name: _figure(figure) for name, figure in figures_of(network, names).items()},
        "views": _regulator_views(Regulators(network, names, edges)),
        "courses": _courses(network, charted, fit),
    }
    # Last, since the tables may have added regulators that were not measured.
    return contents | {"names": names.shown, "identifiers": names.identifiers}


def _with_numbers(name: str, table: pd.DataFrame, names: Names) -> pd.DataFrame:
    """A table of findings with its genes as numbers, since two of them may share a symbol."""
    if name not in _NAMED_BY:
        return table
    return table.assign(**{_NAMED_BY[name]: names.in_table(table, _NAMED_BY[name])})


def _table(network: Network, name: str, table: pd.DataFrame, names: Names) -> Json:
    (title, caption), most = legend_of(name), MOST_ROWS
    whole = f"{len(table):,} rows in {name}.tsv"
    if name == "changes":
        (title, caption), most = legend_of("largest_changes"), MOST_CHANGES
        table = surest_changes(table).drop(columns="p_value")
        caption += " changes.tsv has every gene at every time."
        whole = f"{len(table):,} rows"
    if len(table) > most:
        caption += f" These are the first {most:,} of {whole}."
    # The page shows a gene's identifier when the gene is chosen.
    table = table.head(most).drop(columns="identifier", errors="ignore")
    if column := _NAMED_BY.get(name):
        table = table.assign(**{column: [names.shown[gene] for gene in table[column]]})
    columns = _columns(network, name, table)
    return {"name": name, "title": title, "caption": caption, "columns": columns}


def _columns(network: Network, name: str, table: pd.DataFrame) -> list[Json]:
    return [
        {"name": str(heading), "meaning": meaning_of(network, name, str(heading))} | _cells(column)
        for heading, column in table.items()
    ]


def _cells(column: Any) -> Json:
    """Numbers, or else the distinct `labels` and each cell's place among them."""
    if column.dtype.kind == "f":
        return {"values": _numbers(column.to_numpy(float))}
    codes, labels = pd.factorize(column.map(_cell) if column.dtype.kind == "O" else column)
    return {"values": codes.tolist(), "labels": [_cell(label) for label in labels.tolist()]}


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return _numbers(np.array([value]))[0]
    if value is None or value is pd.NA:
        return None
    return value if isinstance(value, bool | int) else str(value)


def _numbers(values: np.ndarray) -> list[Any]:
    """With the digits that matter, and None for what JSON has no number for."""
    if values.ndim > 1:
        return [_numbers(row) for row in values]
    return [float(f"{value:.4g}") if abs(value) < np.inf else None for value in values.tolist()]


def _figure(figure: Any) -> Json:
    fields: Mapping[str, Any] = figure._asdict()
    return {"kind": type(figure).__name__} | {
        name: _numbers(value) if isinstance(value, np.ndarray) else value
        for name, value in fields.items()
    }


def _regulator_views(regulators: Regulators) -> Json:
    """Each regulator's rows, which point into one matrix, since many share their targets."""
    room = MOST_LEVELS // 2 // max(sum(len(block.times) for block in regulators.blocks), 1)
    places: dict[tuple[int, bool], int] = {}
    groups: dict[str, int] = {}
    distinct, views = [], []
    for gene in regulators.ranked[:MOST_REGULATORS]:
        if len(places) > room:
            break
        rows = []
        for row in regulators.rows(gene):
            if (key := (row.gene, row.note == ACTIVITY)) not in places:
                places[key] = len(distinct)
                distinct.append(row)
            rows.append((places[key], groups.setdefault(row.group, len(groups)), row.note))
        views.append((gene, regulators.roles(gene), regulators.describe(gene), rows))
    values = regulators.values(distinct).T
    limit = np.nan_to_num(np.fmax.reduce(np.abs(values), initial=0))
    return {
        "list": views,
        "groups": list(groups),
        "genes": [row.gene for row in distinct],
        "blocks": regulators.blocks,
        "label": regulators.label,
        "limits": _numbers(limit),
        "values": _packed(values, -limit, limit),
    }


def _courses(network: Network, genes: Int[np.ndarray, " gene"], fit: Prediction | None) -> Json:
    data = network.data
    counted = counted_levels(network)[:, genes]
    low, high = np.fmin.reduce(counted), np.fmax.reduce(counted)
    lines = {"fit": fit.levels, "part": fit.part} if fit else {}
    lines = {name: levels[:, genes] for name, levels in lines.items() if levels is not None}
    # The axis makes room for the fit, but not so much that a wild fit flattens the data.
    in_reach = np.clip(lines.get("fit", counted), low - (high - low) / 2, high + (high - low) / 2)
    low, high = np.fmin(low, np.fmin.reduce(in_reach)), np.fmax(high, np.fmax.reduce(in_reach))

    def drawn(levels: Levels) -> Json:
        own = np.flatnonzero(np.isfinite(levels).any(0))  # of a genome, few may have a fit
        return {
            "genes": genes[own].tolist(),
            "explained": _numbers(explained(counted[:, own], levels[:, own])),
            "levels": _packed(levels[:, own], low[own], high[own]),
        }

    series = [
        {"name": s.condition or s.name, "times": s.times.tolist(), "samples": s.samples.tolist()}
        for s in data.series
    ]
    if steady := data.steady.tolist():
        places = list(range(len(steady)))
        series.append({"name": "steady states", "times": places, "samples": steady, "steady": True})
    discounted = np.zeros((0, 2), int) if network.discounted is None else network.discounted
    return {
        "genes": genes.tolist(),
        "samples": len(counted),
        "series": series,
        "unit": LEVEL_NAMES[data.scale],
        "low": _numbers(np.nan_to_num(low)),
        "high": _numbers(np.nan_to_num(high)),
        "levels": _packed(counted, low, high),
        "discounted": [
            [sample, gene, float(data.levels[sample, gene])] for sample, gene in discounted.tolist()
        ],
        "lacking": fit.lacking if fit else "",
        **{name: drawn(levels) for name, levels in lines.items()},
    }


def _packed(
    levels: Levels, low: Float[np.ndarray, " gene"], high: Float[np.ndarray, " gene"]
) -> str:
    """A byte per level, gene by gene, which is finer than the pixels of a chart."""
    share = np.clip((levels - low) / np.where(high > low, high - low, 1), 0, 1)
    steps = np.nan_to_num(np.rint(share * (_GAP - 1)), nan=_GAP)
    return b64encode(steps.T.astype(np.uint8).tobytes()).decode()
