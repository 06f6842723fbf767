"""Genes that respond alike, in the order in which they respond."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels
from grnjax.regulons import FALSE_SHARE
from grnjax.regulons.changes import Changes
from grnjax.regulons.mixed_model import adjusted

COLUMNS = (
    "module",
    "series",
    "direction",
    "onset",
    "peak",
    "log2_change",
    "size",
    "genes",
    "control",
)
LEAST_CORRELATION = 0.8
MOST_MODULES = 20
_MOST_CLUSTERED = 1500

Course = Float[np.ndarray, "time gene"]


def modules_table(data: Expression, found: Sequence[Changes]) -> pd.DataFrame:
    """The modules of changed genes, by condition and then by onset."""
    p_values = np.full((len(found), len(data.genes)), np.nan)
    for row, changes in zip(p_values, found, strict=True):
        row[changes.genes] = changes.p_value
    changed = (adjusted(p_values.ravel()).reshape(p_values.shape) <= FALSE_SHARE).any(0)
    courses = [_smoothed(changes, len(data.genes)) for changes in found]
    # A gene that moves has no course if its reference was not measured.
    genes = np.flatnonzero(changed & np.any([course.any(0) for course in courses], axis=0))
    if not len(genes):
        return pd.DataFrame(columns=pd.Index(COLUMNS))
    courses = [course[:, genes] for course in courses]
    # The row of zeros stands for the control, so that a constant difference has a shape too.
    padded = (np.pad(course, ((1, 0), (0, 0))) for course in courses)
    shapes = _unit(np.vstack([course - course.mean(0) for course in padded]).T)
    clearest = np.argsort(np.fmin.reduce(p_values[:, genes]), kind="stable")
    likeness = shapes @ _centres(shapes[clearest[:_MOST_CLUSTERED]]).T
    nearest, fit = likeness.argmax(axis=1), likeness.max(axis=1)

    liveliest = np.argsort([-(course**2).mean(0).sum() for course in courses], kind="stable")
    symbols, rows = np.array(labels(data, data.genes)[0], object), []
    for module in np.unique(nearest[fit >= LEAST_CORRELATION]):
        members = np.flatnonzero((nearest == module) & (fit >= LEAST_CORRELATION))
        members = members[np.argsort(-fit[members], kind="stable")]
        means = [(found[place], courses[place][:, members].mean(1)) for place in liveliest]
        rows.append(
            _timing(means) | {"size": len(members), "genes": ", ".join(symbols[genes[members]])}
        )
    table = pd.DataFrame(rows).sort_values(["place", "onset"], ignore_index=True)
    return table.assign(module=np.arange(len(table)) + 1).loc[:, list(COLUMNS)]


def _smoothed(changes: Changes, genes: int) -> Course:
    smooth, course = changes.comparison.smooth, np.zeros((len(changes.change), genes))
    course[:, changes.genes] = smooth @ (smooth.T @ changes.filled)
    return course


def _centres(shapes: Float[np.ndarray, "gene point"]) -> Float[np.ndarray, "module point"]:
    """Mean shapes: of the gene with most neighbours and those neighbours, then of the rest."""
    near, centres = shapes @ shapes.T >= LEAST_CORRELATION, []
    while near.any() and len(centres) < MOST_MODULES:
        members = near[near.sum(axis=1).argmax()].copy()
        centres.append(shapes[members].mean(axis=0))
        near[members] = near[:, members] = False
    return _unit(np.array(centres))


def _timing(means: list[tuple[Changes, Float[np.ndarray, " time"]]]) -> dict[str, Any]:
    """In the first of the conditions in which the module shows half of its largest change."""
    sizes = np.array([np.abs(mean).max() for _, mean in means])
    place = int(np.argmax(sizes >= sizes.max() / 2))
    comparison, mean = means[place][0].comparison, means[place][1]
    change = mean[np.abs(mean).argmax()]
    onset, peak = comparison.timing(mean * np.sign(change))
    return {
        "place": place,
        "series": comparison.condition.name,
        "direction": "up" if change > 0 else "down",
        "onset": onset,
        "peak": peak,
        "log2_change": change,
        "control": comparison.control,
    }


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)
