"""Plain arrays."""

from typing import Any

import numpy as np
import pandas as pd

from grnjax.errors import require
from grnjax.io.tables.table import Sheet, Table


def read_array(array: np.ndarray, times: Any, genes: Any, samples: Sheet | None) -> Table:
    """Levels `[sample, gene]` or `[series, time, gene]`, with their times or a sheet in order."""
    require(
        array.ndim in (2, 3) and array.size and array.dtype.kind in "iuf",
        "An array of levels holds numbers, as [sample, gene] or [series, time, gene].",
    )
    values = array.reshape(-1, array.shape[-1]).astype(float)
    genes = [f"G{n + 1}" for n in range(values.shape[1])] if genes is None else list(genes)
    require(
        len(genes) == values.shape[1],
        f"The array has {values.shape[1]} columns for {len(genes)} genes. Transpose it?",
    )
    if samples is None:
        require(
            np.shape(times) == array.shape[-2:-1],
            f"Give the array's {array.shape[-2]} times with time=, or a sheet with samples=.",
        )
        about = pd.DataFrame({"time": np.resize(np.asarray(times).astype(str), len(values))})
        if array.ndim == 3:
            about["series"] = [f"series{row // len(times) + 1}" for row in range(len(values))]
        samples = Sheet("the array", about.set_axis(about.index + 1), in_order=True)
    require(
        len(samples.about) == len(values),
        f"The array has {len(values)} samples, and {samples.source} has {len(samples.about)}.",
    )
    named = samples.headed("sample")
    names = samples.lines[named[0]] if named else [f"sample{n + 1}" for n in range(len(values))]
    return Table(values, genes, names, samples)
