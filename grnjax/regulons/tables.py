"""Changes, drivers and activities as tidy tables, with genes under their symbols."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels
from grnjax.regulons import FALSE_SHARE
from grnjax.regulons.changes import Changes

if TYPE_CHECKING:
    from grnjax.regulons.regulators import Regulators

DRIVER_COLUMNS = (
    *("condition", "regulator", "direction", "onset", "peak", "activity", "fdr", "evidence"),
    *("look_alikes", "responding", "known_targets", "targets", "control"),
)
MOST_TARGETS = 25
Z_95 = 1.96


def changes_table(
    data: Expression, found: Sequence[Changes], shown: Collection[str] | None
) -> pd.DataFrame:
    """By condition, then the surest genes first, then by time."""
    genes, parts = np.array(data.genes, object), []
    for changes in found:
        comparison, order = changes.comparison, changes.surest
        if shown is not None:
            order = order[[gene in shown for gene in genes[changes.genes[order]]]]
        per_gene = {"p_value": changes.p_value, "fdr": changes.fdr, "since": changes.since}
        per_time = {"log2_change": changes.change, "low": changes.low, "high": changes.high}
        times = comparison.times
        parts.append(
            {
                "condition": comparison.condition.name,
                "gene": np.repeat(genes[changes.genes[order]], len(times)),
                "time": np.tile(times, len(order)),
                **{name: values.T[order].ravel() for name, values in per_time.items()},
                **{name: np.repeat(values[order], len(times)) for name, values in per_gene.items()},
                "control": comparison.control,
            }
        )
    return _labelled(data, parts, "gene")


def dependents_table(data: Expression, found: Sequence[Changes]) -> pd.DataFrame:
    """The genes that change with a perturbation, those that surely do so most first."""
    genes, parts = np.array(data.genes, object), []
    for changes in found:
        comparison, perturbed = changes.comparison, changes.comparison.condition.perturbed
        chosen = np.flatnonzero((changes.fdr <= FALSE_SHARE) & changes.usable)
        peak = changes.peak[chosen]
        change = changes.change[peak, chosen]
        # With genes pushed both ways, a change does not say which of them does what.
        pushes = {np.sign(factor - 1) for factor in perturbed.values()}
        effect = np.sign(change) * (sum(pushes) if len(pushes) == 1 else 0)
        table = pd.DataFrame(
            {
                "condition": comparison.condition.name,
                "perturbed": " + ".join(labels(data, genes[list(perturbed)].tolist())[0]),
                "gene": genes[changes.genes[chosen]],
                "sign": np.array(["", "+", "-"], object)[effect.astype(int)],
                "since": changes.since[chosen],
                "peak": comparison.times[peak],
                "log2_change": change,
                "fdr": changes.fdr[chosen],
                "control": comparison.control,
            }
        )
        # The largest estimates are those of genes with hardly any reads.
        margin = np.fmax.reduce(np.fmax(changes.low[:, chosen], -changes.high[:, chosen]))
        parts.append(table.iloc[np.argsort(-margin, kind="stable")])
    return _labelled(data, parts, "gene")


def drivers_table(data: Expression, found: Sequence["Regulators"]) -> pd.DataFrame:
    symbols, rows = np.array(labels(data, data.genes)[0], object), []
    for changes, regulons, drivers, courses in found:
        comparison, names = changes.comparison, regulons.names
        for lead, look_alikes, evidence, fdr in drivers:
            course = lead.direction * courses.activity[lead.regulator]
            order = np.argsort(-lead.responded, kind="stable")
            responding = int((lead.responded > 0.5).sum())
            best = lead.targets[order[: np.clip(responding, 3, MOST_TARGETS)]]
            rows.append(
                (
                    comparison.condition.name,
                    names[lead.regulator],
                    "up" if lead.direction > 0 else "down",
                    *comparison.timing(course),
                    lead.direction * course.max(),
                    fdr,
                    evidence / np.log(10),
                    ", ".join(names[one.regulator] for one in look_alikes),
                    responding,
                    len(lead.targets),
                    ", ".join(symbols[changes.genes[best]]),
                    comparison.control,
                )
            )
    return _labelled(data, [pd.DataFrame(rows, columns=pd.Index(DRIVER_COLUMNS))], "regulator")


def activities_table(data: Expression, found: Sequence["Regulators"]) -> pd.DataFrame:
    """By condition: the drivers, their look-alikes, then the others, the clearest first."""
    parts = []
    for changes, regulons, drivers, (activity, error) in found:
        roles = {driver.lead.regulator: "driver" for driver in drivers}
        roles |= {one.regulator: "look-alike" for driver in drivers for one in driver.look_alikes}
        for row in np.argsort(-np.abs(activity / error).max(1), kind="stable").tolist():
            roles.setdefault(row, "other")
        order, times = list(roles), changes.comparison.times
        bounds = {"activity": 0, "low": -Z_95, "high": Z_95}
        parts.append(
            {
                "condition": changes.comparison.condition.name,
                "regulator": np.repeat(np.array(regulons.names, object)[order], len(times)),
                "time": np.tile(times, len(order)),
                **{name: (activity + z * error)[order].ravel() for name, z in bounds.items()},
                "role": np.repeat(np.array(list(roles.values()), object), len(times)),
                "control": changes.comparison.control,
            }
        )
    return _labelled(data, parts, "regulator")


def _labelled(data: Expression, parts: Sequence[Any], column: str) -> pd.DataFrame:
    """One table, with symbols in `column` and the identifiers last."""
    table = pd.concat(map(pd.DataFrame, parts), ignore_index=True)
    if not data.symbols:
        return table
    codes, names = pd.factorize(table[column])
    symbols, identifiers = (np.array(x, object)[codes] for x in labels(data, names.tolist()))
    return table.assign(**{column: symbols}, identifier=identifiers)
