"""The fit that is drawn against the data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.data.network import Network

if TYPE_CHECKING:
    from grnjax.models.base import AbstractModel

# Genes squared times samples. Past this, solving a dense model would hold up the report.
_MOST_WORK = 2e7


class Prediction(NamedTuple):
    """Levels to compare with `data.levels`, NaN where there are none, and what they are."""

    levels: Float[np.ndarray, "sample gene"]
    label: str


def fit_of(network: Network) -> Prediction | None:
    """The fitted model's trajectories, else the method's own fit, else its model's trajectories."""
    data = network.data
    if network.fitted is not None:
        return trajectories(network.fitted, data, "the fitted model", network.inputs)
    if network.predicted is not None:
        levels = np.full(data.levels.shape, np.nan)
        levels[:, data.index(network.targets)] = network.predicted
        return Prediction(levels, "the method's fit")
    if network.model is not None and len(network.model.genes) ** 2 * len(data.samples) < _MOST_WORK:
        return trajectories(network.model, data, "the method's model")
    return None


def trajectories(
    model: "AbstractModel", data: Expression, name: str = "the model", inputs: Sequence[str] = ()
) -> Prediction | None:
    # Imported here, since it loads JAX, which a report without a model does not need.
    from grnjax.fitting.prediction import predict

    if not data.series:
        return None
    return Prediction(
        predict(model, data, inputs),
        f"{name}, run from the start of each series as far as it can be solved",
    )


def explained(
    levels: Float[np.ndarray, "sample gene"], fit: Float[np.ndarray, "sample gene"]
) -> Float[np.ndarray, " gene"]:
    """R²: the share of each gene's variance that the fit explains, over the samples with both."""
    both = np.isfinite(levels) & np.isfinite(fit)
    with np.errstate(all="ignore"):
        mean = levels.sum(0, where=both) / both.sum(0)
        total = np.square(levels - mean).sum(0, where=both)
        varies = total > 1e-24 * mean**2
        return np.where(varies, 1 - np.square(levels - fit).sum(0, where=both) / total, np.nan)
