"""The units that a built-in model is trained in, and its way back to the user's."""

from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool

from grnjax.data.expression import Expression
from grnjax.fitting.courses import mean_step, typical_size
from grnjax.fitting.families import Kind
from grnjax.models.base import AbstractModel
from grnjax.models.hill import Hill
from grnjax.models.linear import Linear
from grnjax.models.s_system import SSystem
from grnjax.models.units import Units
from grnjax.models.vohradsky import Vohradsky


def working_units(data: Expression, kind: Kind) -> Units:
    """Units in which levels reach about 1, and the mean time step is 1."""
    log2 = data.scale == "log"
    levels = Units(log2=log2).to_model(data.levels)
    frame = pd.DataFrame(levels)
    low, high = frame.min().to_numpy(), frame.max().to_numpy()
    # Noise takes a silent gene a little below zero. Centred data lie far below.
    shifted = (low < -0.2 * (high - low)) & (kind != "linear")
    offset = np.where(shifted, low - 0.2 * np.where(high > low, high - low, -low), 0)
    return Units(typical_size(levels - offset), offset, mean_step(data), log2)


def in_user_units(
    model: AbstractModel,
    mask: Bool[np.ndarray, "regulator gene"] | None,
    units: Units,
    names: tuple[tuple[str, ...], tuple[str, ...]],
) -> AbstractModel:
    """The same dynamics, with parameters that refer to the user's levels and times.

    A gene whose levels are too large or small for a solver's tolerances keeps its scale. `names`
    are those of the genes and of the stimuli.
    """
    scale, (genes, stimuli) = np.array(units.scale), names
    ratio = np.where((scale > 1e-3) & (scale < 1e6), scale, 1)
    rows = np.concatenate([ratio, np.ones(len(stimuli))])[:, None]
    kept = [np.unique(v) if np.ptp(v) == 0 else v for v in (scale / ratio, np.array(units.offset))]
    named: Any = {
        "genes": genes,
        "stimuli": stimuli,
        "units": Units(kept[0], kept[1], log2=units.log2),
    }
    pace = 1 / units.time
    if isinstance(model, Hill):
        lag = None if model.protein_decay is None else model.protein_decay * pace
        shape = model.fold, model.threshold * rows, model.cooperativity
        return Hill(*shape, model.rate * ratio * pace, model.decay * pace, lag, mask=mask, **named)
    if isinstance(model, Vohradsky):
        rates = model.max_rate * ratio * pace, model.decay * pace
        return Vohradsky(model.weight / rows, model.bias, *rates, mask=mask, **named)
    if isinstance(model, SSystem):
        alpha = model.alpha * ratio * pace / (rows**model.g).prod(0)
        beta = model.beta * ratio * pace / (rows**model.h).prod(0)
        return SSystem(alpha, model.g, beta, model.h, mask=(model.g_mask, model.h_mask), **named)
    assert isinstance(model, Linear)
    weight, bias = model.weight / rows * ratio * pace, model.bias * ratio * pace
    return Linear(weight, bias, mask=model.mask, **named)
