"""A model's own run through each series of the data."""

from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.fitting import shooting
from grnjax.fitting.courses import arrange, in_model_units
from grnjax.fitting.shooting import Shots, Unknowns
from grnjax.models.base import AbstractModel

_STEPS = 4 ** np.arange(1, 6)


def predict(
    model: AbstractModel, data: Expression, inputs: Sequence[str] = ()
) -> Float[np.ndarray, "sample gene"]:
    """Run each series from its first measurements, with its perturbations and stimuli.

    The result has the shape and units of `data.levels`. It is NaN for steady states, for genes
    outside the model, and wherever the solve blew up or did not converge. The genes in `inputs`
    follow their measurements.
    """
    genes = model.genes or data.genes
    scaled = in_model_units(data, genes, model.stimuli, model.units)
    courses, rows = arrange(scaled.subset(scaled.series), model.units, inputs)
    starts = courses.first_levels()
    unknowns, shots = Unknowns(model, starts, 0 * starts), Shots.unbroken(courses)
    levels = coarse = np.full(courses.levels.shape, np.nan)
    with jax.enable_x64(True), np.errstate(all="ignore"):
        for steps in _STEPS:
            fine = np.asarray(shooting.forward(unknowns, shots, np.array(steps)))
            settled = np.abs(fine - coarse) < 1e-4 * (np.abs(fine) + courses.size)
            levels, coarse = np.where(settled, fine, np.nan), fine
            if settled.all():
                break
    return in_data(data, genes, model.units.to_user(levels[rows]))


def in_data(
    data: Expression, genes: Sequence[str], levels: Float[np.ndarray, "timed chosen"]
) -> Float[np.ndarray, "sample gene"]:
    """The `genes`' levels in the samples of the series, and NaN elsewhere in the data."""
    predicted = np.full(data.levels.shape, np.nan)
    timed = np.setdiff1d(np.arange(len(data.samples)), data.steady)
    predicted[np.ix_(timed, data.index(genes))] = levels
    return predicted
