"""Single cells, pooled along their time or pseudotime."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.io.design.labels import LABELS, Design
from grnjax.io.formats.grid import check_size
from grnjax.io.tables.scale import are_counts

MOST_BINS = 50
_BLOCK = 5_000_000  # values that are held at once


def pool(
    values: Any, design: Design, notes: list[str], may_be_counts: bool
) -> tuple[Float[np.ndarray, "pool gene"], Design]:
    """Sum the counts, or average the levels, of neighbouring cells. Sparse cells stay sparse."""
    from scipy import sparse

    frame = design.frame.loc[design.frame["time"].notna()]
    keys = [*LABELS, *design.stimuli]
    bins = frame.groupby(keys, sort=False)["time"].transform(_bins).rename("bin")
    groups = frame.groupby([*keys, bins])
    pools = groups["time"].mean().round(12).reset_index()
    check_size(design.source, len(pools) * values.shape[1])
    members = sparse.csc_array(
        (np.ones(len(frame)), (groups.ngroup(), frame["row"])), (len(pools), values.shape[0])
    )
    sums, gaps, counts = np.zeros((len(pools), values.shape[1])), 0, may_be_counts
    step = max(_BLOCK // values.shape[1], 1) * (1 if isinstance(values, np.ndarray) else 10)
    for start in range(0, values.shape[0], step):
        block, weights = (
            sparse.csr_array(values[start : start + step]),
            members[:, start : start + step],
        )
        missing = np.isnan(block.data)
        if missing.any():
            pattern = block.indices, block.indptr
            gaps = (
                gaps
                + (weights @ sparse.csr_array((missing * 1.0, *pattern), block.shape)).toarray()
            )
            block = sparse.csr_array((np.nan_to_num(block.data), *pattern), block.shape)
        counts &= not block.nnz or are_counts(block.data, least=0)
        sums += (weights @ block).toarray()
    cells = groups.size().to_numpy()[:, None] - gaps
    sums = np.where(cells > 0, sums if counts else sums / np.maximum(cells, 1), np.nan)

    used = frame["row"].nunique()
    notes.append(
        f"Pooled {used:,} cells into {len(pools):,} samples along their "
        f"{'pseudotime' if design.pseudotime else 'time'}"
        + (f"; {values.shape[0] - used:,} cells have no time." if used < values.shape[0] else ".")
    )
    if design.pseudotime:
        notes.append(
            "Pseudotime is estimated from these same levels, so edges are less sure than they seem."
        )
    unit = "pseudotime" if design.pseudotime else design.unit
    names = [f"pool{row + 1}" for row in range(len(pools))]
    pools = pools.assign(row=np.arange(len(pools)), name=names, replicate=names, label="")
    return sums, Design(design.source, pools, design.stimuli, unit)


def _bins(times: pd.Series) -> pd.Series:
    """Bins with equally many cells: more cells give both more and fuller bins."""
    count = int(np.clip(np.sqrt(len(times)) * 2, 2, MOST_BINS))
    if times.nunique() <= count:
        return times.rank(method="dense")
    return (times.rank(method="min") - 1) * count // len(times)
