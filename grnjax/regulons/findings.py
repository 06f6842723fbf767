"""All that an experiment says of changes and their drivers, with what to know about it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import InputError, listing, require
from grnjax.preprocess.selection import most_changing
from grnjax.regulons import diagnostics, tables
from grnjax.regulons.changes import Changes
from grnjax.regulons.comparison import Comparison
from grnjax.regulons.conditions import conditions_of, empty_samples, originals_of
from grnjax.regulons.controls import Pair, pair_with_controls, pair_with_unperturbed
from grnjax.regulons.modules import modules_table

TABLES = ("drivers", "activities", "changes", "dependents", "modules")
Case = TypeVar("Case")
Outcome = TypeVar("Outcome")


@dataclass(eq=False)
class Findings:
    """A table that the input cannot give is missing, and `obstacles` has the reason under its name.

    Attributes:
        notes: what was compared with what, and how.
        warnings: what the user should act on.
    """

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    obstacles: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def table(self, name: str) -> pd.DataFrame:
        """The table, or the reason for its absence as an error."""
        if name not in self.tables:
            raise InputError(self.obstacles.get(name) or self.obstacles["changes"])
        return self.tables[name]

    def each(
        self, name: str, make: Callable[[Case], Outcome], cases: Sequence[Case]
    ) -> list[Outcome]:
        """What can be made for the table `name`. One bad condition does not cost the others."""
        made, reasons = [], []
        for case in cases:
            try:
                made.append(make(case))
            except InputError as error:
                reasons.append(str(error))
        if made and reasons:
            more = f" So it is for {len(reasons) - 1} more." * (len(reasons) > 1)
            self.warnings.append(f"Left a condition out of the {name}. {reasons[0]}{more}")
        elif reasons:
            self.obstacles[name] = reasons[0]
        return made


def find(
    data: Expression,
    control: str | None = None,
    prior: KnownEdges | None = None,
    top: int | None = None,
) -> Findings:
    """Only a control that the data lack is an error. `top` cuts the table of changes alone."""
    findings = Findings()
    data = _cleaned(data, findings.warnings)
    conditions = conditions_of(data)
    require(control is None or isinstance(control, str), f"Name one control, not {control!r}.")
    if not conditions:
        findings.obstacles["changes"] = (
            "Changes need a time course, and the data hold steady states alone. Check that the "
            "times were read as you meant (grnjax inspect)."
        )
        return findings
    known = {}

    def compare(pair: Pair) -> Changes:
        if (key := tuple(map(id, pair))) not in known:
            known[key] = Changes.of(data, Comparison.of(data, *pair, ratios=control is None))
        return known[key]

    found = findings.each("changes", compare, pair_with_controls(conditions, control))
    if not found:
        return findings
    findings.notes += diagnostics.about_changes(data, found)
    findings.warnings += diagnostics.doubts(
        found, [one.name for one in conditions if one.declared and not one.starts_others], control
    )
    findings.warnings += diagnostics.about_gaps(data, found)
    if prior is not None:
        _add_drivers(findings, data, found, prior)
    findings.tables["changes"] = tables.changes_table(
        data, found, None if top is None else most_changing(data, top)
    )
    if strains := findings.each("dependents", compare, pair_with_unperturbed(conditions, control)):
        findings.tables["dependents"] = tables.dependents_table(data, strains)
    else:
        reason = (
            "No time course has a declared knockout or overexpression. Name the gene in a column "
            "'knockout' or 'overexpression' of the sample sheet."
        )
        if any(one.perturbed for one in conditions):
            reason = (
                "The genes that depend on a perturbation need one unperturbed condition that was "
                "treated alike. Name it with --control NAME (in Python, control=)."
            )
            findings.notes.append(reason)
        findings.obstacles.setdefault("dependents", reason)
    findings.tables["modules"] = modules_table(data, found)
    return findings


def _cleaned(data: Expression, warnings: list[str]) -> Expression:
    names, originals = np.array(data.samples, object), originals_of(data)
    if len(empty := empty_samples(data)):
        levels = data.levels.copy()
        levels[empty] = np.nan
        data = replace(data, levels=levels)
        warnings.append(
            f"Took samples in which every gene is 0 as missing: {listing(names[empty])}."
        )
    if len(copies := names[originals != np.arange(len(names))]):
        warnings.append(f"Counted once the samples that are copies of others: {listing(copies)}.")
    return data


def _add_drivers(
    findings: Findings, data: Expression, found: list[Changes], prior: KnownEdges
) -> None:
    # These load SciPy's optimisers and sparse matrices, which changes do not need.
    from grnjax.regulons.regulators import Regulators
    from grnjax.regulons.target_sets import Regulons

    regulons = findings.each("drivers", lambda one: Regulons.of(one, data), [prior])
    cases = [(changes, one) for changes in found for one in regulons]
    explained = findings.each("drivers", lambda case: Regulators.of(*case), cases)
    if not explained:
        findings.obstacles["activities"] = findings.obstacles["drivers"]
        return
    findings.tables["drivers"] = tables.drivers_table(data, explained)
    findings.tables["activities"] = tables.activities_table(data, explained)
    tested = len({name for one in explained for name in one.regulons.names})
    findings.notes.append(f"Tested {tested:,} regulators of the prior by their targets.")
    if none := [one.changes.comparison.condition.name for one in explained if not one.drivers]:
        findings.notes.append(
            f"No driver is named for {listing(none)}: no regulator's targets stand out both from "
            "other genes and from the noise between samples."
        )
    if any(one.drivers and not one.changes.comparison.replicated for one in explained):
        findings.warnings.append(
            "Without replicates, a regulon's chance fluctuation can pass for a response, and the "
            "drivers' FDR is too low. Trust those with an evidence above about 20."
        )
    if not all(one.regulons.signed[d.lead.regulator] for one in explained for d in one.drivers):
        findings.notes.append(
            "Where the prior gives a regulator no sign, its direction and activity are those of "
            "its targets. A repressor itself moved the other way."
        )
