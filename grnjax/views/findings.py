"""Changes and drivers, in plain sentences and short tables."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from grnjax.errors import listing
from grnjax.regulons import FALSE_SHARE
from grnjax.views.summary import count

_MOST_CONDITIONS = 20


def describe_findings(tables: Mapping[str, pd.DataFrame], time_unit: str) -> list[str]:
    """A line for each condition, and one for each knockout or overexpression."""
    if "changes" not in tables:
        return []
    genes = tables["changes"].loc[_starts_gene(tables["changes"])]
    lines = []
    for condition, own in list(genes.groupby("condition", sort=False))[:_MOST_CONDITIONS]:
        if own["fdr"].isna().all():
            continue
        changed = int((own["fdr"] <= FALSE_SHARE).sum())
        line = (
            f"{condition}: {changed:,} of {count(len(own), 'gene')} change (FDR {FALSE_SHARE:.0%})."
        )
        if "drivers" in tables:
            rows = tables["drivers"].loc[tables["drivers"]["condition"] == condition]
            named = [_driver(row, time_unit) for row in rows.to_dict("records")]
            line += f" Drivers: {listing(named, 5)}." if named else ""
        lines.append(line)
    if "dependents" in tables:
        for _, own in tables["dependents"].groupby("condition", sort=False):
            lines.append(
                f"Dependent on {own['perturbed'].iloc[0]} in {own['condition'].iloc[0]}: "
                f"{count(len(own), 'gene')}, most of all {listing(own['gene'].head(4))}."
            )
    return lines


def largest_changes(changes: pd.DataFrame, most: int) -> pd.DataFrame:
    """For each condition, the changed genes whose intervals lie furthest from 0, at that time."""
    margin = changes["low"].clip(lower=0) - changes["high"].clip(upper=0)
    table = changes.assign(margin=margin.fillna(0), number=_starts_gene(changes).cumsum())
    table = table.loc[table["fdr"] <= FALSE_SHARE].sort_values("margin", ascending=False)
    table = table.drop_duplicates("number").groupby("condition").head(most)
    table = table.sort_values("condition", kind="stable")
    return table.loc[:, ["condition", "gene", "time", "log2_change", "low", "high", "fdr", "since"]]


def _driver(row: Mapping[Any, Any], time_unit: str) -> str:
    when = f"{row['onset']:.3g} {time_unit}" if time_unit else f"time {row['onset']:.3g}"
    alike = f"; or {listing(row['look_alikes'].split(', '), 3)}" if row["look_alikes"] else ""
    return f"{row['regulator']} ({row['direction']} from {when}{alike})"


def _starts_gene(changes: pd.DataFrame) -> pd.Series:
    """Two genes may share a symbol, so a gene's rows are told by their times."""
    return changes["time"] == changes.groupby("condition")["time"].transform("first")
