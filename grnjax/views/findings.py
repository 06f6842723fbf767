"""Changes and drivers, in plain sentences and short tables."""

from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from grnjax.errors import listing
from grnjax.regulons import FALSE_SHARE
from grnjax.regulons.comparison import ZERO
from grnjax.regulons.controls import START
from grnjax.views.summary import count

_MOST_CONDITIONS = 20


def describe_findings(tables: Mapping[str, pd.DataFrame], time_unit: str) -> list[str]:
    """A line for each condition, and one for each knockout or overexpression."""
    if "changes" not in tables:
        return []
    lines = []
    drivers = timed_drivers(tables).to_dict("records") if "drivers" in tables else []
    for own in changed_counts(tables["changes"]).head(_MOST_CONDITIONS).to_dict("records"):
        tested = count(own["tested"], "gene")
        line = f"{own['condition']}: {own['changed']:,} of {tested} change (FDR {FALSE_SHARE:.0%})."
        rows = [row for row in drivers if row["condition"] == own["condition"]]
        named = [describe_driver(row, time_unit) for row in rows]
        line += f" Drivers: {listing(named, 5)}." if named else ""
        lines.append(line)
    if "dependents" in tables:
        lines += describe_dependents(tables["dependents"], time_unit)
    return lines


def surest_changes(changes: pd.DataFrame) -> pd.DataFrame:
    """Each changed gene of each condition, at the time when its interval lies furthest from 0.

    The furthest is first.
    """
    margin = changes["low"].clip(lower=0) - changes["high"].clip(upper=0)
    table = changes.assign(margin=margin.fillna(0), course=_starts_gene(changes).cumsum())
    table = table.loc[(table["fdr"] <= FALSE_SHARE) & table["log2_change"].notna()]
    table = table.sort_values("margin", ascending=False, kind="stable").drop_duplicates("course")
    return table.drop(columns=["margin", "course"])


def largest_changes(changes: pd.DataFrame, most: int) -> pd.DataFrame:
    """The first `most` of each condition's surest changes."""
    table = surest_changes(changes).groupby("condition").head(most)
    table = table.sort_values("condition", kind="stable")
    return table.loc[:, ["condition", "gene", "time", "log2_change", "low", "high", "fdr", "since"]]


def changed_counts(changes: pd.DataFrame) -> pd.DataFrame:
    """For each condition of known noise: its `control`, and the genes `tested` and `changed`."""
    genes = changes.loc[_starts_gene(changes)]
    groups = genes.assign(changed=genes["fdr"] <= FALSE_SHARE).groupby("condition", sort=False)
    counts = groups.agg(
        control=("control", "first"), tested=("fdr", "size"), changed=("changed", "sum")
    )
    return counts.loc[groups["fdr"].count() > 0].reset_index()


def against(control: str) -> str:
    return {START: "the first time", ZERO: "zero"}.get(control, control)


def at_time(time: float, unit: str) -> str:
    number = f"{float(f'{time:.3g}'):g}"
    return f"{number} {unit}" if unit else f"time {number}"


def timed_drivers(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The drivers, each with the `first` time at which its condition was compared."""
    drivers, first = tables["drivers"], tables["changes"].groupby("condition")["time"].min()
    return drivers.assign(first=drivers["condition"].map(first.get))


def driver_timing(row: Mapping[Hashable, Any], time_unit: str) -> str:
    """Nothing was measured before the first time, so no earlier onset is claimed."""
    word, time = ("by", row["first"]) if row["onset"] <= row["first"] else ("from", row["onset"])
    return f"{row['direction']} {word} {at_time(time, time_unit)}"


def describe_driver(row: Mapping[Hashable, Any], time_unit: str) -> str:
    alike = f"; or {listing(row['look_alikes'].split(', '), 3)}" if row["look_alikes"] else ""
    return f"{row['regulator']} ({driver_timing(row, time_unit)}{alike})"


def describe_dependents(dependents: pd.DataFrame, time_unit: str) -> list[str]:
    lines = []
    for condition, own in dependents.groupby("condition", sort=False):
        perturbed = own["perturbed"].iloc[0]
        first = own.loc[own["gene"] != perturbed].head(3)
        named = [
            f"{gene} (from {at_time(since, time_unit)})" if pd.notna(since) else gene
            for gene, since in zip(first["gene"], first["since"], strict=True)
        ]
        most = f", most surely {listing(named)}" * bool(named)
        lines.append(f"Dependent on {perturbed} in {condition}: {count(len(own), 'gene')}{most}.")
    return lines


def _starts_gene(changes: pd.DataFrame) -> pd.Series:
    """Two genes may share a symbol, so a gene's rows are told by their times."""
    return changes["time"] == changes.groupby("condition")["time"].transform("first")
