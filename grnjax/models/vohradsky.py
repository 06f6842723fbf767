"""Vohradský's recurrent-network model of gene expression."""

from collections.abc import Sequence

import jax
import numpy as np
from jaxtyping import Array, Float

from grnjax.models.base import AbstractKineticModel, Levels, Stimuli, Time
from grnjax.models.formulas import Formula, Number, exact, total
from grnjax.models.parameters import MatrixLike, Values, exp, log_parameter, set_names
from grnjax.models.units import Units
from grnjax.models.weighted import AbstractWeightedSum


class Vohradsky(AbstractKineticModel, AbstractWeightedSum):
    """Saturating transcription with first-order decay.

        dx_j/dt = max_rate_j * sigmoid(sum_i x_i * weight_ij + bias_j) - decay_j * x_j

    A level that starts between 0 and `max_rate / decay` stays there. Each argument is also an
    attribute. What is trained, and what a gradient holds, is `free_weight`, `bias`, `log_max_rate`
    and `log_decay`.

    Args:
        weight: `weight[i, j] > 0` means that regulator i activates gene j. The rows are the genes,
            then the stimuli.
        bias: each gene's drive without regulators.
        max_rate: its highest rate of transcription.
        decay: its decay rate.
        genes: their names. The default is G1, G2, ...
        stimuli: the names of the outside inputs.
        mask: the allowed edges. The default is all.
        units: how the user's levels and times become the model's.

    Example:
        toggle = gj.Vohradsky([[0, -8], [-8, 0]], bias=4, genes=["lacI", "tetR"])
        print(toggle)  # its equations
    """

    log_max_rate: Float[Array, " gene"]
    log_decay: Float[Array, " gene"]

    def __init__(
        self,
        weight: MatrixLike,
        bias: Values = 0.0,
        max_rate: Values = 1.0,
        decay: Values = 1.0,
        *,
        genes: Sequence[str] = (),
        stimuli: Sequence[str] = (),
        mask: MatrixLike | None = None,
        units: Units | None = None,
    ) -> None:
        self._set_weights(set_names(self, weight, genes, stimuli, units, mask), weight, bias, mask)
        self.log_max_rate = log_parameter("max_rate", max_rate, self.bias.shape)
        self.log_decay = log_parameter("decay", decay, self.bias.shape)

    @property
    def max_rate(self) -> Levels:
        return exp(self.log_max_rate)

    @property
    def decay(self) -> Levels:
        return exp(self.log_decay)

    def production(self, t: Time, x: Levels, stimuli: Stimuli) -> Levels:
        return self.max_rate * jax.nn.sigmoid(self.drive(x, stimuli))

    def degradation(self, t: Time, x: Levels, stimuli: Stimuli) -> Levels:
        return self.decay * x

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula]:
        bias, max_rate, decay = map(np.asarray, (self.bias, self.max_rate, self.decay))
        terms = self.drive_terms(symbols, number)

        def formula(j: int) -> Formula:
            drive = total([*terms[j], number(f"bias_{j + 1}", bias[j])])
            return Formula(
                f"{number(f'max_rate_{j + 1}', max_rate[j])} / (1 + exp(-({drive})))",
                f"{number(f'decay_{j + 1}', decay[j])} * {symbols[j]}",
            )

        return [formula(j) for j in range(len(self.genes))]
