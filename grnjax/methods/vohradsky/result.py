"""From a fit of Vohradský's model to the network."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.data.network import Network
from grnjax.errors import listing
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.observations import Edges, Observations, Parameters
from grnjax.models.units import Units
from grnjax.models.vohradsky import Vohradsky

# A model holds a dense gene-by-gene matrix.
LARGEST_MODEL = 2000


def above_threshold(weight: Edges, threshold: float) -> Bool[np.ndarray, "regulator target"]:
    """The paper's rule: a weight counts if it reaches a share of its target's largest."""
    size = np.abs(weight)
    return (size > 0) & (size >= threshold * np.maximum(size.max(0), 1e-3))


def rate_units(problem: Problem, units: Units) -> Float[np.ndarray, " target"]:
    """The model's unit of each target's slope, in the user's units."""
    return np.broadcast_to(units.scale, len(problem.data.genes))[problem.targets] / units.time


def network_of(
    problem: Problem,
    units: Units,
    fit: Parameters,
    scores: Edges,
    called: Bool[np.ndarray, "regulator target"],
    *,
    per_target: Mapping[str, Any],
    warnings: tuple[str, ...] = (),
) -> Network:
    """The network for signed `scores`, with its model, and its parameters in the user's units."""
    genes, regulators, targets = problem.data.genes, problem.regulators, problem.targets
    scale = np.broadcast_to(units.scale, len(genes))
    kinetics = {
        "target": problem.target_names,
        "alpha": fit.alpha * rate_units(problem, units),
        "beta": fit.beta / units.time,
    }
    model = None
    if len(targets) == len(genes) <= LARGEST_MODEL:
        weight, mask = np.zeros((2, len(genes), len(genes)))
        weight[regulators], mask[regulators] = fit.weight, problem.allowed(self_edges=True)
        model = Vohradsky(weight, *fit[1:], genes=genes, mask=mask, units=units)
    if not called.any():
        warnings = (
            *warnings,
            "No edge is called: the data support none well enough. Use the ranking with care.",
        )
    return problem.network(
        np.abs(scores),
        signs=scores,
        called=called,
        self_edges=True,
        columns={"weight": fit.weight / scale[regulators, None]},
        model=model,
        tables={"kinetics": pd.DataFrame(kinetics | dict(per_target))},
        warnings=warnings,
    )


def twin_warning(problem: Problem, observed: Observations) -> tuple[str, ...]:
    """Name the regulators that no fit can tell apart."""
    columns = problem.regulators[observed.spread[problem.regulators] > 0]
    levels = observed.levels[:, columns]
    shapes = ((levels - levels.mean(0)) / observed.spread[columns]).round(7) + 0.0
    twins = columns[pd.Series([shape.tobytes() for shape in shapes.T]).duplicated(keep=False)]
    names = listing(problem.data.genes[column] for column in twins)
    return (f"{names} repeat one another's course; one of them stands for all.",) * bool(len(twins))
