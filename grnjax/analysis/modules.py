"""Genes that respond alike, in the order in which they respond."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.analysis.responses import responses
from grnjax.data.expression import Expression

COLUMNS = ("module", "series", "direction", "onset", "peak", "log2_change", "size", "genes")
FALSE_SHARE = 0.05
LEAST_CORRELATION = 0.8
MOST_MODULES = 20
_MOST_CLUSTERED = 1500


def modules(data: Expression) -> pd.DataFrame:
    """The modules of responding genes, by series and then by onset. No network is involved.

    A module is described in the `series` where genes change most, among those in which it shows
    at least half of its own largest change. Its `peak` is the time of the largest change from the
    start, and its `onset` the time when it first reached half of that. Its `genes` are listed from
    the most typical. With no responding gene the table is empty.
    """
    fitted = responses(data)
    genes = np.flatnonzero(_discoveries(fitted.p_value))
    if not len(genes):
        return pd.DataFrame(columns=pd.Index(COLUMNS))
    courses = [course[:, genes] for course in fitted.courses]
    centred = np.vstack([course - course.mean(axis=0) for course in courses]).T
    clearest = np.argsort(-np.linalg.norm(centred, axis=1) / fitted.noise[genes], kind="stable")
    shapes = _unit(centred)
    likeness = shapes @ _centres(shapes[clearest[:_MOST_CLUSTERED]]).T
    nearest, fit = likeness.argmax(axis=1), likeness.max(axis=1)

    liveliest = np.argsort([-course.var(axis=0).sum() for course in courses], kind="stable")
    rows = []
    for module in np.unique(nearest[fit >= LEAST_CORRELATION]):
        members = np.flatnonzero((nearest == module) & (fit >= LEAST_CORRELATION))
        members = members[np.argsort(-fit[members], kind="stable")]
        names = ", ".join(data.genes[gene] for gene in genes[members])
        timing = _timing(data, courses, liveliest, members)
        rows.append(timing | {"size": len(members), "genes": names})
    table = pd.DataFrame(rows).sort_values(["place", "onset"], ignore_index=True)
    return table.assign(module=np.arange(len(table)) + 1).loc[:, list(COLUMNS)]


def _discoveries(p_value: Float[np.ndarray, " gene"]) -> Bool[np.ndarray, " gene"]:
    """Benjamini and Hochberg's rule."""
    ordered = np.sort(p_value)
    passing = ordered <= FALSE_SHARE * np.arange(1, len(ordered) + 1) / len(ordered)
    return p_value <= ordered[passing].max(initial=-1)


def _centres(shapes: Float[np.ndarray, "gene point"]) -> Float[np.ndarray, "module point"]:
    """Mean shapes: of the gene with most neighbours and those neighbours, then of the rest."""
    near, centres = shapes @ shapes.T >= LEAST_CORRELATION, []
    while near.any() and len(centres) < MOST_MODULES:
        members = near[near.sum(axis=1).argmax()].copy()
        centres.append(shapes[members].mean(axis=0))
        near[members] = near[:, members] = False
    return _unit(np.array(centres))


def _timing(
    data: Expression,
    courses: list[np.ndarray],
    preferred: Int[np.ndarray, " series"],
    members: Int[np.ndarray, " member"],
) -> dict[str, Any]:
    changes = [(course[:, members] - course[0, members]).mean(axis=1) for course in courses]
    sizes = np.array([np.abs(change).max() for change in changes])
    place = next(place for place in preferred if sizes[place] >= sizes.max() / 2)
    change, times = changes[place], np.unique(data.series[place].times)
    peak = np.abs(change).argmax()
    share = change / change[peak]
    crossing = np.argmax(share >= 0.5) + np.array([-1, 0])
    return {
        "place": list(preferred).index(place),
        "series": data.series[place].name,
        "direction": "up" if change[peak] > 0 else "down",
        "onset": np.interp(0.5, share[crossing], times[crossing]),
        "peak": times[peak],
        "log2_change": change[peak],
    }


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
