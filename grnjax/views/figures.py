"""What each figure shows. The report's scripts and Matplotlib both draw from these values."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.regulons import FALSE_SHARE
from grnjax.regulons.comparison import ZERO
from grnjax.regulons.controls import START
from grnjax.views.findings import against, surest_changes
from grnjax.views.names import Names

MOST_CONDITIONS, MOST_TIMES = 16, 250
CHANGED_GENES = 40
_MOST_LINES, _MOST_PANELS, _MOST_DRIVERS = 7, 3, 24
_EVIDENCE = {"regulons": "association", "dynamics": "dynamics", "both": "both"}

Values = Float[np.ndarray, "row column"]


class Block(NamedTuple):
    """A condition, whose times are adjacent columns of a figure."""

    condition: str
    times: list[float]


class Row(NamedTuple):
    """`gene` is a number of `Names`. Adjacent rows of one `group` stand under that heading."""

    gene: int
    name: str
    group: str = ""
    note: str = ""


class HeatMap(NamedTuple):
    rows: list[Row]
    blocks: list[Block]
    values: Values
    label: str


class Lines(NamedTuple):
    """A line for each row, within a band from `low` to `high`."""

    rows: list[Row]
    blocks: list[Block]
    values: Values
    low: Values
    high: Values
    label: str


class Bars(NamedTuple):
    groups: list[str]
    kinds: list[str]
    values: Float[np.ndarray, "group kind"]
    label: str


Figure = HeatMap | Lines | Bars


def blocks_of(table: pd.DataFrame, ranked: Sequence[str]) -> list[Block]:
    """As many of the `ranked` conditions as a figure has room for, in the table's order."""
    times = table.groupby("condition", sort=False)["time"].unique()
    room = np.cumsum([len(times[condition]) for condition in ranked]) <= MOST_TIMES
    kept = ranked[: min(max(room.sum(), 1), MOST_CONDITIONS)]
    return [Block(str(name), sorted(own.tolist())) for name, own in times.items() if name in kept]


def spread(
    table: pd.DataFrame, numbers: np.ndarray, column: str, genes: np.ndarray, blocks: list[Block]
) -> Values:
    """A column of a table whose rows name the genes `numbers`, by gene and by the blocks' times."""
    values = np.full((len(genes), sum(len(block.times) for block in blocks)), np.nan)
    if values.size:
        moments = pd.MultiIndex.from_tuples([(c, time) for c, times in blocks for time in times])
        rows = pd.Index(genes).get_indexer(pd.Index(numbers))
        columns = moments.get_indexer(
            pd.MultiIndex.from_arrays([table["condition"], table["time"]])
        )
        both = (rows >= 0) & (columns >= 0)
        values[rows[both], columns[both]] = table[column].to_numpy()[both]
    return values


def changed_blocks(changes: pd.DataFrame) -> list[Block]:
    """The conditions in which most genes change."""
    counts = (changes["fdr"] <= FALSE_SHARE).groupby(changes["condition"], sort=False).mean()
    return blocks_of(changes, counts.sort_values(ascending=False, kind="stable").index.tolist())


def changes_figure(changes: pd.DataFrame, names: Names, top: int = CHANGED_GENES) -> HeatMap | None:
    """The largest sure rises and falls of each condition, by direction and then by onset."""
    blocks, numbers = changed_blocks(changes), names.in_table(changes, "gene")
    surest = surest_changes(changes.assign(number=numbers))
    surest = surest.loc[surest["condition"].isin([block.condition for block in blocks])]
    surest = surest.assign(falls=surest["log2_change"] < 0)
    surest = surest.assign(turn=surest.groupby(["condition", "falls"]).cumcount())
    chosen = surest.sort_values("turn", kind="stable").drop_duplicates("number").head(top)
    if chosen.empty:
        return None
    values = spread(changes, numbers, "log2_change", chosen["number"].to_numpy(), blocks)
    own = np.array([c for c, times in blocks for _ in times]) == chosen[["condition"]].to_numpy()
    size = np.nan_to_num(values * np.where(chosen[["falls"]], -1, 1)) * own
    halfway = (size >= size.max(1, keepdims=True) / 2).argmax(1)
    order = np.lexsort((size.argmax(1), halfway, chosen["falls"]))
    rows = [
        Row(gene, names.shown[gene], "Down" if falls else "Up")
        for gene, falls in zip(chosen["number"].tolist(), chosen["falls"], strict=True)
    ]
    return HeatMap([rows[row] for row in order], blocks, values[order], change_label(changes))


def change_label(changes: pd.DataFrame) -> str:
    controls = changes["control"].unique()
    return f"log2 change against {against(controls[0]) if len(controls) == 1 else 'the control'}"


def starts_of(data: Expression, activities: pd.DataFrame) -> dict[str, float]:
    """The time, for each condition that has one, at which it equals its control by design."""
    courses = defaultdict(list)
    for series in data.series:
        courses[series.condition or series.name].append(series)
    starts = {}
    for condition, control in activities.drop_duplicates("condition")[
        ["condition", "control"]
    ].values:
        if control == ZERO:
            starts[condition] = 0.0
        elif own := courses.get(condition):
            first = min(own, key=lambda series: series.times[0])
            if np.isnan(data.levels[first.samples[first.times == first.times[0]]]).all():
                continue
            if control == START or any(first.samples[0] in one.samples for one in courses[control]):
                starts[condition] = float(first.times[0])
    return starts


def activities_figure(
    activities: pd.DataFrame, names: Names, starts: Mapping[str, float]
) -> Lines | HeatMap | None:
    """The strongest drivers of each condition: as lines, or for many conditions as a heat map."""
    table = activities.assign(number=names.in_table(activities, "regulator"))
    drivers = table.loc[table["role"] == "driver"].drop_duplicates(["condition", "number"])
    if drivers.empty:
        return None
    blocks = blocks_of(table, drivers["condition"].unique().tolist())
    drivers = drivers.loc[drivers["condition"].isin([block.condition for block in blocks])]
    turns = drivers.groupby("condition").cumcount().to_numpy()
    genes = drivers.iloc[np.argsort(turns, kind="stable")]["number"].unique()
    genes = genes[: _MOST_LINES if len(blocks) <= _MOST_PANELS else _MOST_DRIVERS]
    named, label = table.loc[table["role"] != "other"], "activity (log2)"
    rows = [Row(gene, names.shown[gene]) for gene in genes.tolist()]
    if len(blocks) <= _MOST_PANELS:
        zeros = named.drop_duplicates(["condition", "number"]).assign(activity=0, low=0, high=0)
        origins = zeros["condition"].map(dict(starts).get).astype(float)
        named = pd.concat([zeros.assign(time=origins).loc[origins < zeros["time"]], named])
        blocks = blocks_of(named, [block.condition for block in blocks])
    activity, low, high = (
        spread(named, named["number"].to_numpy(), column, genes, blocks)
        for column in ("activity", "low", "high")
    )
    if len(blocks) > _MOST_PANELS:
        return HeatMap(rows, blocks, activity, label)
    return Lines(rows, blocks, activity, low, high, label)


def self_check_figure(check: pd.DataFrame) -> Bars:
    groups = [
        f"{_EVIDENCE[evidence]}, {genes:,} genes"
        for evidence, genes in zip(check["evidence"], check["genes"], strict=True)
    ]
    values = check[["aupr", "degree_aupr", "chance"]].to_numpy(float)
    kinds = ["this evidence", "number of known targets", "chance"]
    return Bars(groups, kinds, values, "recovery of hidden known edges (AUPR)")


def figures_of(network: Network, names: Names) -> dict[str, Figure]:
    """Those that the result's tables give, by the table's name."""
    tables, drawn = network.tables, {}
    if "activities" in tables:
        starts = starts_of(network.data, tables["activities"])
        drawn["activities"] = activities_figure(tables["activities"], names, starts)
    if "changes" in tables:
        drawn["changes"] = changes_figure(tables["changes"], names)
    if "self_check" in tables:
        drawn["self_check"] = self_check_figure(tables["self_check"])
    return {name: figure for name, figure in drawn.items() if figure}
