"""From data to what changed, and to the regulators that drove it."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from grnjax.api.keywords import check_keywords
from grnjax.api.reading import read
from grnjax.data.aliases import DataLike, EdgesLike, FilePath, ReadOptions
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


def changes(
    data: DataLike,
    control: str | None = None,
    *,
    out: FilePath | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Each gene's log2 change against the control, from a mixed model of its samples.

    Args:
        data: an `Expression`, or anything that `read` takes.
        control: the condition to compare with, or a word of its name; or "start" for each
            condition's first time. The default is one with a usual name, such as ctrl or WT, and
            else the first time.
        out: a folder for the tables and a report.
        overwrite: replace another result in `out`.
        reading: the options of `read`, such as `samples`. `top` only shortens the table.

    Returns:
        A row per condition, gene and time, the surest genes first. Its `attrs["notes"]` say how it
        was made.

        - `condition`, `gene`, `time`, `control`: what was compared. Genes are shown by symbol, with
          any identifier in `identifier`.
        - `log2_change`, `low`, `high`: the change at that time, with its 95% interval.
        - `p_value`, `fdr`: for a change at any time.
        - `since`: for an FDR of at most 5%, the time from which the gene differs.

    Raises:
        InputError: if the data hold no time course or no such control, or as for `read`.

    Example:
        print(gj.changes(course.data).head())
    """
    return _table("changes", data, reading, control, None, out, overwrite)


def drivers(
    data: DataLike,
    prior: EdgesLike,
    control: str | None = None,
    *,
    out: FilePath | None = None,
    overwrite: bool = False,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """The regulators that drove each condition's changes, judged by their known targets.

    A regulator needs five measured targets, and need not be measured itself. Weak drivers are
    missed.

    Args:
        data, control, out, overwrite, reading: as for `changes`.
        prior: the regulators' known targets: "collectri" (human), "collectri-mouse", or anything
            that `read_network` takes.

    Returns:
        A row per driver, up to 12 for a condition, the strongest first. It may be empty.

        - `condition`, `regulator`, `control`: as for `changes`.
        - `direction`: "up" or "down". If the prior gives no sign, it is that of the targets.
        - `onset`, `peak`, `activity`: when the activity was halfway, when it was greatest, and its
          size then.
        - `fdr`: that neither the regulator nor a look-alike was active. It is at most 5%.
        - `evidence`: the log10 Bayes factor, given the drivers above it.
        - `look_alikes`: regulators that the data cannot tell from it.
        - `responding`, `known_targets`, `targets`: how many targets probably responded, of how many
          measured, and up to 25 that carry the evidence.

    Raises:
        InputError: if too few of the prior's targets were measured, or as for `changes`.

    Example:
        print(gj.drivers(course.data, course.prior)[["regulator", "direction", "onset", "fdr"]])
    """
    return _table("drivers", data, reading, control, prior, out, overwrite)


def activities(
    data: DataLike, prior: EdgesLike, control: str | None = None, **reading: Unpack[ReadOptions]
) -> pd.DataFrame:
    """Each regulator's activity through time.

    An activity is the log2 change in the production of a typical target that responds. Its shape is
    surer than its size.

    Args:
        data, prior, control, reading: as for `drivers`.

    Returns:
        A row per `condition`, `regulator` and `time`, with the `control`, and:

        - `activity`, `low`, `high`: the activity, with its 95% interval.
        - `role`: "driver"; "look-alike", fitted in its driver's place; or "other", with what the
          drivers leave to it.

    Raises:
        InputError: as for `drivers`.

    Example:
        print(gj.activities(course.data, course.prior).query("role == 'driver'"))
    """
    return _table("activities", data, reading, control, prior)


def dependents(
    data: DataLike, control: str | None = None, **reading: Unpack[ReadOptions]
) -> pd.DataFrame:
    """The genes that depend, directly or not, on a declared knockout or overexpression.

    Args:
        data, control, reading: as for `changes`.

    Returns:
        A row per perturbed `condition` and `gene` with an `fdr` of at most 5%, the clearest first,
        with the `control`, and:

        - `perturbed`, `sign`: the perturbed gene, and "+" if it raises the gene or "-" if it lowers
          it.
        - `since`, `peak`, `log2_change`: when the gene began to differ, when it differed most, and
          by how much.

    Raises:
        InputError: if no time course has a declared perturbation and an unperturbed twin, or as for
            `changes`.

    Example:
        strains = gj.synthetic.realistic(
            series=1, stimuli="none", replicates=3, knockouts=1, perturbed_series=True
        )
        print(gj.dependents(strains.data))
    """
    return _table("dependents", data, reading, control)


def modules(
    data: DataLike, control: str | None = None, **reading: Unpack[ReadOptions]
) -> pd.DataFrame:
    """The sets of changed genes whose changes correlate by 0.8 or more.

    Args:
        data, control, reading: as for `changes`.

    Returns:
        A row per `module`, up to 20, by condition and then by onset. With no changed gene it is
        empty.

        - `series`, `control`: the condition that the row describes, and its control. It is the one
          where genes change most, of those in which the module shows half of its largest change.
        - `direction`, `log2_change`, `peak`: the largest mean change, and its time.
        - `onset`: when the change first reached half of that.
        - `size`, `genes`: the members, the most typical first.

    Raises:
        InputError: if the data have no such control, or as for `read`.

    Example:
        print(gj.modules(course.data))
    """
    check_keywords("modules", reading, ReadOptions.__optional_keys__)
    data = read(data, **reading)
    return find(data, control).tables.get("modules", modules_table(data, []))


def compare(
    name: str,
    data: Expression,
    control: str | None,
    prior: Any = None,
    out: FilePath | None = None,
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


def _table(name: str, data: Any, reading: ReadOptions, *arguments: Any) -> pd.DataFrame:
    check_keywords(name, reading, ReadOptions.__optional_keys__)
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
