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
_UNGUIDED = (
    "It is not corrected by later samples, so errors add up, and it ends where it cannot be solved."
)


class Prediction(NamedTuple):
    """Levels to compare with `data.levels`, NaN where there are none, and what they are.

    Attributes:
        contents: a sentence on what the levels rest on.
        part: the same levels less something, which `lacking` names.
    """

    levels: Float[np.ndarray, "sample gene"]
    label: str
    contents: str = ""
    part: Float[np.ndarray, "sample gene"] | None = None
    lacking: str = ""


def fit_of(network: Network) -> Prediction | None:
    """The fitted model's trajectories, else the method's own fit, else its model's trajectories."""
    data = network.data
    if network.fitted is not None:
        free = trajectories(network.fitted, data, "the fitted model", network.inputs)
        if free is None or network.stimulated is None:
            return free
        contents = (
            f"{_UNGUIDED} It includes the unreported stimuli that the fit found in the series. "
            "They are no part of the model, so grnjax simulate runs without them."
        )
        return Prediction(
            network.stimulated, free.label, contents, free.levels, "unreported stimuli"
        )
    if network.predicted is not None:
        return _own_fit(network, network.predicted)
    if network.model is not None and len(network.model.genes) ** 2 * len(data.samples) < _MOST_WORK:
        return trajectories(network.model, data, "the method's model")
    return None


def _own_fit(network: Network, predicted: Float[np.ndarray, "sample target"]) -> Prediction:
    def widened(levels: Float[np.ndarray, "sample target"]) -> Float[np.ndarray, "sample gene"]:
        wide = np.full(network.data.levels.shape, np.nan)
        wide[:, network.data.index(network.targets)] = levels
        return wide

    if network.made_by.name != "Bayes":
        return Prediction(widened(predicted), "the method's fit")
    contents = (
        "It follows the measured levels of all likely regulators, called or not, and also holds "
        "unmeasured causes, stimuli and each series' start. So it can be close for a gene without "
        "any edge. It lacks what the method takes for noise, such as a drift that many genes share."
    )
    part = None if network.unregulated is None else widened(network.unregulated)
    return Prediction(widened(predicted), "the method's fit", contents, part, "any regulator")


def trajectories(
    model: "AbstractModel", data: Expression, name: str = "the model", inputs: Sequence[str] = ()
) -> Prediction | None:
    # Imported here, since it loads JAX, which a report without a model does not need.
    from grnjax.fitting.prediction import predict

    if not data.series:
        return None
    label = f"{name}, run from the start of each series"
    return Prediction(predict(model, data, inputs), label, _UNGUIDED)


def counted_levels(network: Network) -> Float[np.ndarray, "sample gene"]:
    """The data, with gaps for the values that the method discounted."""
    levels = network.data.levels
    if network.discounted is not None and len(network.discounted):
        levels = levels.copy()
        levels[tuple(network.discounted.T)] = np.nan
    return levels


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
