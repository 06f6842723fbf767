"""From data to what changed, and to the regulators that drove it."""

import warnings
from dataclasses import replace
from os import PathLike
from typing import Any

import pandas as pd

from grnjax.api.reading import read
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.data.provenance import Provenance
from grnjax.errors import require
from grnjax.io import folder as folders
from grnjax.io.networks.prior import read_prior
from grnjax.io.saved.file import fingerprint
from grnjax.preprocess.samples.screening import sample_warnings
from grnjax.regulons.findings import Findings, find
from grnjax.regulons.modules import modules_table
from grnjax.views.figures import starts_of
from grnjax.views.report import write_report

Folder = str | PathLike[str] | None


def changes(
    data: Any,
    control: str | None = None,
    *,
    out: Folder = None,
    overwrite: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """Each gene's log2 change against the control, with a row per condition, gene and time.

    `low` and `high` bound its 95% interval. `fdr` is for a change at any time, and `since` the time
    from which a changed gene differs. The table's `attrs["notes"]` say how it was made.

    Args:
        data: an `Expression`, or anything that `read` takes.
        control: the condition to compare with, or "start" for each condition's first time. The
            default is one with a usual name, such as ctrl or WT, and else the first time.
        out: a folder for the tables and a report.
        overwrite: replace another result in `out`.
        reading: the options of `read`, such as `samples`. `top` only shortens the table.
    """
    return _table("changes", data, reading, control, None, out, overwrite)


def drivers(
    data: Any,
    prior: Any,
    control: str | None = None,
    *,
    out: Folder = None,
    overwrite: bool = False,
    **reading: Any,
) -> pd.DataFrame:
    """The regulators that drove each condition's changes, the strongest first.

    Each has a direction, an onset and a peak, the look-alikes that the data cannot tell from it,
    and the targets that carry its evidence. It need not be measured itself.

    Args:
        prior: the regulators' known targets: "collectri" (human), "collectri-mouse", or anything
            that `read_network` takes. The other arguments are those of `changes`.
    """
    return _table("drivers", data, reading, control, prior, out, overwrite)


def activities(data: Any, prior: Any, control: str | None = None, **reading: Any) -> pd.DataFrame:
    """Each regulator's activity at each time, with a 95% interval. See `drivers`.

    An activity is the log2 change in the production of a typical target that responds.
    """
    return _table("activities", data, reading, control, prior)


def dependents(data: Any, control: str | None = None, **reading: Any) -> pd.DataFrame:
    """The genes that depend on a declared knockout or overexpression, and since when.

    A `sign` of "+" says that the perturbed gene raises the gene, directly or not. See `changes`.
    """
    return _table("dependents", data, reading, control)


def modules(data: Any, control: str | None = None, **reading: Any) -> pd.DataFrame:
    """The modules of changed genes, by condition and then by onset. See `changes`.

    A module is described in the condition (`series`) where genes change most, among those in which
    it shows at least half of its own largest change. Its `peak` is the time of that change, and its
    `onset` the time when it first reached half of that. Its `genes` are listed from the most
    typical. With no changed gene the table is empty.
    """
    data = read(data, **reading)
    return find(data, control).tables.get("modules", modules_table(data, []))


def compare(
    name: str,
    data: Expression,
    control: str | None,
    prior: Any = None,
    out: Folder = None,
    overwrite: bool = False,
    top: int | None = None,
) -> Findings:
    """The findings, which must include the table `name`. All genes are tested, whatever `top`."""
    require(
        prior is not None or name not in ("drivers", "activities"),
        "Drivers need a prior: the regulators' known targets. For human genes, give 'collectri'.",
    )
    known = None if prior is None else read_prior(prior, data)
    findings = find(data, control, known, top)
    findings.table(name)
    if out is not None:
        result = Network.without_edges(
            data,
            prior=known,
            tables=findings.tables,
            notes=tuple(findings.notes),
            warnings=(*sample_warnings(data), *findings.warnings),
            provenance=Provenance(top=top).renewed(),
        )
        identity = fingerprint(
            (replace(data, notes=(), files=()), control, top, known and known.table)
        )
        with folders.locked(out) as folder:
            folders.claim(folder, identity, overwrite=overwrite)
            folders.write(result, folder, identity, control=control)
            write_report(result, folder / folders.REPORT)
    return findings


def _table(name: str, data: Any, reading: dict[str, Any], *arguments: Any) -> pd.DataFrame:
    top = reading.pop("top", None)
    data = read(data, **reading)
    findings = compare(name, data, *arguments, top=top)
    cautions = (*sample_warnings(data), *findings.warnings)
    for text in cautions:
        warnings.warn(text, stacklevel=3)
    table = findings.table(name)
    table.attrs |= {"notes": (*findings.notes, *cautions), "time_unit": data.time_unit}
    if name == "activities":
        table.attrs["starts"] = starts_of(data, table)
    return table
