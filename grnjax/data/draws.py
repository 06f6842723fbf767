"""Whole networks drawn from a posterior."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int


@dataclass(frozen=True, eq=False)
class Draws:
    """Whole networks drawn from the posterior: the `Network.details` of `Bayes`.

    They speak of z, a gene's level after a logarithm (for positive data), in standard deviations
    over the samples. Across the range of the data, each draw says roughly

        dz_target/dt = decay * (sum over slots of effect * z_regulator(t - lag) - z_target)

    Attributes:
        regulators: a place in `Network.regulators`, or -1 for a slot that holds none.
        effects: the lasting change in the target per change in the regulator. It is 0, with
            its size in `errors`, where nothing shows its sign.
        errors: the standard error of each effect, given the draw's edges.
        lags: the mean delay of each effect, in the data's unit of time.
        decay: each target's decay rate, per unit of the data's time.
        noise: the standard deviation of a measurement.
    """

    regulators: Int[np.ndarray, "draw target slot"]
    effects: Float[np.ndarray, "draw target slot"]
    errors: Float[np.ndarray, "draw target slot"]
    lags: Float[np.ndarray, "draw target slot"]
    decay: Float[np.ndarray, "draw target"]
    noise: Float[np.ndarray, "draw target"]

    def edges(self, draw: int, regulators: int) -> Bool[np.ndarray, "regulator target"]:
        """The edges of one `draw`, given the number of `regulators`."""
        return (self.regulators[draw] == np.arange(regulators)[:, None, None]).any(2)
