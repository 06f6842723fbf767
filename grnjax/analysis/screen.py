"""Perturb each gene in turn, in silico."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.analysis.cell import Cell
from grnjax.errors import require
from grnjax.models.base import AbstractModel
from grnjax.models.driven import InputCourse
from grnjax.models.revealed import strain_starts
from grnjax.models.status import Status
from grnjax.solvers.hardware import Hardware


def screen_table(
    models: Sequence[AbstractModel],
    states: Sequence[str],
    start: Float[np.ndarray, " gene"],
    inputs: InputCourse | None,
    perturbed: Int[np.ndarray, " perturbed"],
    factor: float,
    stimuli: Float[np.ndarray, " stimulus"] | None,
    time: float | None,
    interval: float,
    hardware: Hardware,
    strains: bool,
) -> pd.DataFrame:
    """A row per perturbed gene and gene, in the user's units. Several models give intervals.

    With `strains`, each perturbation has acted on its own gene since before the start.
    """
    factors = np.ones((1 + len(perturbed), len(states)))
    factors[1 + np.arange(len(perturbed)), perturbed] = factor
    doses = np.tile(() if stimuli is None else stimuli, (len(factors), 1))
    outcomes = []
    for model in models:
        cell = Cell.of(model, start, inputs, stimuli, time, hardware)
        starts = strain_starts(model, cell.model, cell.state[None], factors) if strains else None
        outcomes.append(cell.outcomes(np.hstack([factors, doses]), starts))
    levels, status = (np.stack(part) for part in zip(*outcomes, strict=True))
    # A change is only as sound as the control that it is measured from.
    status = np.where(status[:, 1:] == Status.OK, status[:, :1], status[:, 1:])
    require(
        np.isfinite(levels[:, 0]).any(),
        "The model blows up even without a perturbation. Fit a bounded model (hill or vohradsky), "
        "or screen over a limited time with time=.",
    )
    change = pd.DataFrame((levels[:, 1:] - levels[:, :1]).reshape(len(models), -1))
    names, genes = np.array(states, object), np.array(states[: len(start)], object)
    table = pd.DataFrame(
        {
            "perturbed": np.repeat(names[perturbed], len(genes)),
            "gene": np.tile(genes, len(perturbed)),
            "control": np.tile(pd.DataFrame(levels[:, 0]).mean(), len(perturbed)),
        }
    )
    table["level"] = table["control"] + change.mean()
    table["change"] = change.mean()
    if len(models) > 1:
        table["lower"], table["upper"] = bounds(change.to_numpy(), interval)
    texts = np.array([member.text for member in Status], object)
    return table.assign(status=np.repeat(texts[status.max(0)], len(genes)))


def bounds(draws: Float[np.ndarray, "draw ..."], interval: float) -> Float[np.ndarray, "2 ..."]:
    """The range that holds a further draw with probability `interval`. NaN marks a failed draw."""
    ordered, count = np.sort(draws, axis=0), np.isfinite(draws).sum(0, keepdims=True)

    def quantile(share: float) -> np.ndarray:
        # n draws cut the line into n + 1 equally likely parts.
        place = np.clip(share * (count + 1) - 1, 0, np.maximum(count - 1, 0))
        below, above = (
            np.take_along_axis(ordered, side(place).astype(int), 0) for side in (np.floor, np.ceil)
        )
        return (below + place % 1 * (above - below))[0]

    return np.stack([quantile((1 - interval) / 2), quantile((1 + interval) / 2)])
