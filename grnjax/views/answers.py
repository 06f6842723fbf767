"""A result as answers to the five questions that its reader brings."""

from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import pandas as pd

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import listing
from grnjax.io.export.graph import distinct
from grnjax.regulons import FALSE_SHARE
from grnjax.views import findings
from grnjax.views.names import Names
from grnjax.views.summary import count, edge_verb, without_folders
from grnjax.views.trust import expected_false, score_name, score_text

_MOST_CONDITIONS = 2
_FEW_CONDITIONS = 4
_NEARLY_ALL = 0.9
# How the notes and warnings begin that belong in an answer.
_NO_CHANGES = ("There is no table of changes", "Too few samples of")
_NO_CONTROL = "None of the conditions"
_NO_DRIVERS = ("There is no table of drivers", "No driver is named")
_NO_CALLS = ("These data cannot decide any", "No edge is called")
_FEW_COURSES = "With only one or two time courses"
_UNREPLICATED = ("Without replicates, a regulon",)


class Answer(NamedTuple):
    """`section` is the part of the report that goes into it."""

    question: str
    section: str
    sentences: list[str]


def answers(network: Network, names: Names) -> list[Answer]:
    changes = network.tables.get("changes")
    counts = pd.DataFrame() if changes is None else findings.changed_counts(changes)
    drivers = _leading_drivers(network, counts)
    found = [
        Answer("What changed?", "changes", _changed(network, counts)),
        Answer("Who drove it, and when?", "regulators", _drivers(network, names, counts, drivers)),
        Answer("Through which targets?", "edges", _targets(network, names, drivers)),
        Answer("How sure is that?", "trust", _sureness(network)),
        Answer("What next?", "next", _next(network, names, drivers)),
    ]
    return [answer for answer in found if answer.sentences]


def _said(network: Network, starts: str | tuple[str, ...]) -> list[str]:
    lines = (*network.notes, *network.warnings)
    return [without_folders(network, line) for line in lines if line.startswith(starts)]


def _changed(network: Network, counts: pd.DataFrame) -> list[str]:
    doubts = _said(network, _NO_CHANGES)
    if counts.empty:
        return doubts
    if len(counts) <= _FEW_CONDITIONS:  # many are seldom the arms of one comparison
        doubts += _said(network, _NO_CONTROL)
    rate, changed = f"(FDR {FALSE_SHARE:.0%})", counts.loc[counts["changed"] > 0]
    if changed.empty:
        return [f"No gene surely changes in {listing(counts['condition'], 4)} {rate}.", *doubts]
    lines = []
    if len(counts) > _MOST_CONDITIONS:
        lines.append(f"Genes change in {len(changed):,} of {len(counts):,} conditions.")
        counts = changed.nlargest(1, "changed")
    surest = findings.surest_changes(network.tables["changes"])
    for row in counts.to_dict("records"):
        own = surest.loc[surest["condition"] == row["condition"]]
        ways = {"rises": own["log2_change"] > 0, "falls": own["log2_change"] < 0}
        lines.append(
            f"In {row['condition']}, {row['changed']:,} of {count(row['tested'], 'gene')} differ "
            f"from {findings.against(row['control'])} {rate}."
        )
        lines += [
            f"The surest large {way}: {', '.join(own.loc[rows, 'gene'].head(3))}."
            for way, rows in ways.items()
            if rows.any()
        ]
    return lines + doubts


def _leading_drivers(network: Network, counts: pd.DataFrame) -> pd.DataFrame:
    """With the conditions in which most genes change first, as in the answer on changes."""
    if "drivers" not in network.tables:
        return pd.DataFrame(columns=pd.Index(["condition"]))
    changed = dict(zip(counts["condition"], -counts["changed"], strict=True))
    drivers = findings.timed_drivers(network.tables)
    return drivers.sort_values("condition", key=lambda names: names.map(changed.get), kind="stable")


def _drivers(
    network: Network, names: Names, counts: pd.DataFrame, drivers: pd.DataFrame
) -> list[str]:
    tables, unit, lines = network.tables, network.data.time_unit, []
    conditions = drivers["condition"].unique()
    for condition in conditions[:_MOST_CONDITIONS]:
        rows = drivers.loc[drivers["condition"] == condition].to_dict("records")
        named = [findings.describe_driver(row, unit) for row in rows]
        lines.append(f"In {condition}: {listing(named, 5 if len(conditions) == 1 else 3)}.")
    if len(conditions) > _MOST_CONDITIONS:
        lines.append(f"In all, {len(conditions):,} conditions have drivers.")
    if drivers.empty and "edits" not in tables:
        lines += _said(network, _NO_DRIVERS)
    unnamed = drivers.empty and "drivers" in tables
    if unnamed and (counts["changed"] > _NEARLY_ALL * counts["tested"]).any():
        lines.append("Nearly every gene changes. If the table is a selection, give all of it.")
    if "dependents" in tables:
        lines += findings.describe_dependents(tables["dependents"], unit)[:_MOST_CONDITIONS]
    if drivers.empty and len(network.called):
        hubs = network.called["regulator"].value_counts(sort=False)
        hubs = hubs.sort_values(ascending=False, kind="stable").head(4)
        most = ", ".join(f"{names.show(str(gene))} ({number:,})" for gene, number in hubs.items())
        lines.append(
            f"The most {'targets' if network.directed else 'partners'} are called for {most}."
        )
    if network.prior is None and "changes" in tables and "dependents" not in tables:
        lines.append("To name the drivers and time them, give known targets with --prior.")
    return lines


def _targets(network: Network, names: Names, drivers: pd.DataFrame) -> list[str]:
    edges, called = network.edges, network.called
    if not network.targets:
        return [
            f"{row['regulator']} in {row['condition']}: {row['responding']:,} of "
            f"{count(row['known_targets'], 'known target')} respond, such as "
            f"{', '.join(names.split(row['targets'])[:3])}."
            for row in drivers.head(2).to_dict("records")
        ]

    def best(edges: pd.DataFrame) -> str:
        rows, directed = (
            distinct(network, edges.head(6)).head(3).to_dict("records"),
            network.directed,
        )
        return ", ".join(
            f"{names.show(row['regulator'])} "
            f"{edge_verb(row['sign'], directed) if row['sign'] or directed else 'with'} "
            f"{names.show(row['target'])} ({score_text(network, row['score'])}"
            f"{'; in the prior' * bool(row.get('in_prior'))})"
            for row in rows
        )

    if (edits := network.tables.get("edits")) is not None:
        pairs = [f"{names.show(a)} on {names.show(b)}" for a, b in edits.iloc[:, :2].to_numpy()]
        return [
            f"To {way}: {listing(compress(pairs, edits['edit'] == way), 5) or 'no edge'}."
            for way in ("add", "drop")
        ]
    if called.empty:
        lines = _said(network, _NO_CALLS) or ["No edge is called: none passed the method's rule."]
        if few := _said(network, _FEW_COURSES):
            lines.append(few[0].partition(". ")[0] + ".")
        return lines + [f"These rank first: {best(edges)}."] * bool(len(edges))
    total = len(distinct(network, called))
    line = f"{network.made_by.name or 'The method'} calls {count(total, 'edge')}"
    if "in_prior" in called:
        line += f", of which {(~called['in_prior']).sum():,} are not in the prior"
    return [f"{line}.", f"The surest, with their {score_name(network)}: {best(called)}."]


def _sureness(network: Network) -> list[str]:
    lines, tables, called = [], network.tables, network.called
    if len(tables.get("drivers", ())):
        lines += _said(network, _UNREPLICATED) or [_nominal_rate(network.data)]
    if len(called) and network.made_by.gives_probabilities:
        lines.append(
            f"{expected_false(network).capitalize()} of the calls should be "
            "false if the model holds"
            + ("." if network.data.simulated else "; on real data, more.")
        )
    elif len(called):
        lines.append("The scores only rank the edges: the share of false calls is not known.")
    if not lines and "changes" in tables:
        lines.append(f"Changes are called at an FDR of {FALSE_SHARE:.0%}, and do not show causes.")
    if "self_check" in tables:
        lines += _checked(tables["self_check"])
    if "reproducibility" in tables and len(table := tables["reproducibility"]):
        runs = sum(str(column).startswith("without ") for column in table)
        kept = count(int((table["times_called"] == runs).sum()), "edge")
        lines.append(f"Whichever experiment is left out, the run still calls {kept}.")
    if network.warnings:
        lines.append(f"The result comes with {count(len(network.warnings), 'warning')}.")
    return lines


def _checked(check: pd.DataFrame) -> list[str]:
    """The worse of the two checks that bear on the score. They may cover different genes."""
    check = check.loc[(check["evidence"] != "dynamics") & (check["chance"] < 1)]
    check = check.assign(gain=check["aupr"] / check["degree_aupr"]).nsmallest(1, "gain")
    return [
        f"The run recovers hidden known edges with an AUPR of {row['aupr']:.2g}; counting each "
        f"regulator's targets gives {row['degree_aupr']:.2g}, and chance {row['chance']:.2g}."
        + " So it ranks no better than that count."
        * (row["gain"] <= 1)
        for row in check.to_dict("records")
    ]


def _nominal_rate(data: Expression) -> str:
    visits = {
        (series.condition or series.name, time, sample)
        for series in data.series
        for sample, time in zip(series.samples, series.times, strict=True)
    }
    few = len(visits) < 2.5 * len({visit[:2] for visit in visits})
    doubt = ", but with two replicates more are false" * few
    return f"Drivers are named at an FDR of {FALSE_SHARE:.0%}{doubt}."


def _next(network: Network, names: Names, drivers: pd.DataFrame) -> list[str]:
    unlisted = len(network.regulators) == len(network.data.genes) and network.prior is None
    if unlisted and network.called.empty:
        advice = "Every gene was a candidate regulator. If few can be, list them with --regulators."
        return [advice, *_experiments(network, names, drivers)]
    return _experiments(network, names, drivers)


def _experiments(network: Network, names: Names, drivers: pd.DataFrame) -> list[str]:
    if len(strains := network.tables.get("suggestions", pd.DataFrame())):
        factor = strains["factor"].iloc[0]
        verb = "Knock out" if factor == 0 else "Knock down" if factor < 1 else "Overexpress"
        line = f"{verb} {_in_turn(map(names.show, strains['genes'].head(3)))}."
        if strains["settles"].iloc[0]:
            return [line]
        return [line, "The first settles no edge that is in doubt, but may reveal new ones."]
    if len(drivers):
        ranked = drivers.sort_values("evidence", ascending=False)["regulator"].drop_duplicates()
        more = " For new targets, run grnjax infer." * (not network.targets)
        return [f"Test the surest drivers by knocking out {_in_turn(ranked.head(3))}.{more}"]
    if network.made_by.name == "Bayes":
        return ["No new knockout promises much. Add conditions or times instead."]
    if network.targets:
        return ["The default method also ranks the knockouts that would settle most doubt."]
    return ["For edges and the next knockouts, run grnjax infer."] * ("changes" in network.tables)


def _in_turn(genes: Iterable[str]) -> str:
    return ", then ".join(genes)
