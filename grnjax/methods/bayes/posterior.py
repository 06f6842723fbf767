"""What the chains drew, in terms of the network."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int


@dataclass(frozen=True, eq=False)
class Draws:
    """Networks drawn from the posterior: `Network.details` of `Bayes`.

    Levels are transformed and standardised, z = (box_cox(level + offset, power) - centre) / spread,
    with box_cox(x, p) = x^p / p, or log x for p = 0. Near the data's mean, each draw says

        dz_i/dt = decay_i * (sum over slots of effect * z_regulator(t - lag) - z_i)

    Attributes:
        regulators: a place in `Network.regulators`, or -1 for an empty slot.
        effects: the lasting change in the target per change in the regulator, both in z.
        lags: the mean delay of each effect, in the data's unit of time.
        decay: each target's decay rate, per unit of the data's time.
        noise: the standard deviation of a measurement, in z.
        offset: for each gene of the data, as are `centre` and `spread`.
    """

    regulators: Int[np.ndarray, "draw target slot"]
    effects: Float[np.ndarray, "draw target slot"]
    lags: Float[np.ndarray, "draw target slot"]
    decay: Float[np.ndarray, "draw target"]
    noise: Float[np.ndarray, "draw target"]
    power: float
    offset: Float[np.ndarray, " gene"]
    centre: Float[np.ndarray, " gene"]
    spread: Float[np.ndarray, " gene"]
