"""The design as a table."""

import numpy as np
import pandas as pd

from grnjax.data.expression import Expression
from grnjax.errors import listing


def design_table(data: Expression, most: int = 12) -> pd.DataFrame:
    """A row for each time of each series, and one for the steady states, with `most` labels."""
    groups = [
        (series.name, f"{time:g} {data.time_unit}".strip(), series.samples[series.times == time])
        for series in data.series
        for time in np.unique(series.times)
    ]
    groups += [("none", "steady", data.steady)] if len(data.steady) else []

    def each(labels: tuple[str, ...], rows: np.ndarray) -> str:
        return listing(dict.fromkeys(labels[row] for row in rows if labels and labels[row]), most)

    doses = (
        ()
        if data.stimuli is None
        else tuple(
            " ".join(
                f"{n}={dose:g}" for n, dose in zip(data.stimulus_names, row, strict=True) if dose
            )
            for row in data.stimuli
        )
    )
    perturbed = (
        ()
        if data.perturbation is None
        else tuple(
            " ".join(f"{data.genes[gene]}:{row[gene]:g}" for gene in np.flatnonzero(row != 1))
            for row in data.perturbation
        )
    )
    columns = {
        "replicates": data.replicates,
        "batch": data.batches,
        "stimuli": doses,
        "perturbed": perturbed,
        "samples": data.samples,
    }
    return pd.DataFrame(
        {"series": name, "time": time, "n": len(rows)}
        | {heading: each(labels, rows) for heading, labels in columns.items() if any(labels)}
        for name, time, rows in groups
    )


def as_facts(design: pd.DataFrame) -> pd.DataFrame:
    """The table in the two columns of `data_facts`, so that a program reads one table."""
    rows = design.drop(columns=["series", "time"]).to_dict("records")
    return pd.DataFrame(
        {
            "item": "design: " + design["series"] + " at " + design["time"],
            "value": ["; ".join(f"{k}: {v}" for k, v in row.items() if v) for row in rows],
        }
    )
