"""From a table and its design to an `Expression`."""

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.errors import require
from grnjax.io.design.labels import Design
from grnjax.io.design.matching import made_distinct
from grnjax.io.design.perturbations import factors
from grnjax.io.design.pooling import pool
from grnjax.io.design.series import find_series
from grnjax.io.formats.grid import check_size
from grnjax.io.tables.gene_names import distinct_genes
from grnjax.io.tables.headings import PERTURBATIONS
from grnjax.io.tables.table import Table


def assemble(table: Table, design: Design, notes: list[str]) -> Expression:
    """The table's samples as the design describes them, with their values still as they were."""
    if table.single_cells or design.pseudotime:
        require(design.frame["time"].notna().any(), f"{design.source} gives no cell a time.")
        levels, design = pool(table.values, design, notes, table.scale != "linear")
    else:
        rows, renumbered = np.unique(design.frame["row"], return_inverse=True)
        levels = dense(table) if len(rows) == len(table.names) else dense(table)[rows]
        design = design.holding(design.frame.assign(row=renumbered))
    levels, genes = distinct_genes(levels, table.genes, notes)
    samples = design.frame.drop_duplicates("row").sort_values("row")
    changes = [
        factors(samples[kind].tolist(), genes, kind, design.source)
        for kind in PERTURBATIONS
        if any(samples[kind])
    ]
    (series, snapshots), replicates = find_series(design, notes), samples["label"]
    if design.in_runs:
        treated = [sample for one in series if one.condition for sample in one.samples]
        replicates = replicates.where(samples["row"].isin(treated), "")
    return Expression(
        levels,
        tuple(genes),
        tuple(series),
        made_distinct(samples["name"].tolist()),
        perturbation=np.prod(changes, axis=0) if changes else None,
        stimuli=samples[list(design.stimuli)].to_numpy(float) if design.stimuli else None,
        stimulus_names=tuple(name.removeprefix("stimulus ") for name in design.stimuli),
        batches=tuple(samples["batch"]) if samples["batch"].nunique() > 1 else (),
        time_unit=design.unit,
        replicates=tuple(replicates) if any(replicates) else (),
        symbols=table.symbols,
        snapshots=tuple(snapshots),
    )


def dense(table: Table) -> Float[np.ndarray, "sample gene"]:
    check_size(table.source, len(table.names) * len(table.genes))
    values = table.values[:]
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values, float)
