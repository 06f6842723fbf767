"""Vohradský's recurrent-network model of gene expression."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float

from grnjax.models.base import AbstractKineticModel, Levels, Stimuli
from grnjax.models.formulas import Formula, Number, exact, total
from grnjax.models.parameters import exp, log_parameter, set_names
from grnjax.models.units import Units
from grnjax.models.weighted import AbstractWeightedSum


class Vohradsky(AbstractKineticModel, AbstractWeightedSum):
    """Saturating transcription with first-order decay.

        dx_j/dt = max_rate_j * sigmoid(sum_i x_i * weight_ij + bias_j) - decay_j * x_j

    `weight[i, j] > 0` means that regulator i activates gene j. The rows of `weight` and `mask` are
    the genes, then the stimuli. A level that starts between 0 and `max_rate / decay` stays there.
    """

    log_max_rate: Float[Array, " gene"]
    log_decay: Float[Array, " gene"]

    def __init__(
        self,
        weight: Any,
        bias: Any = 0.0,
        max_rate: Any = 1.0,
        decay: Any = 1.0,
        *,
        genes: Sequence[str] = (),
        stimuli: Sequence[str] = (),
        mask: Any = None,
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

    def production(self, t: Any, x: Levels, stimuli: Stimuli) -> Levels:
        return self.max_rate * jax.nn.sigmoid(self.drive(x, stimuli))

    def degradation(self, t: Any, x: Levels, stimuli: Stimuli) -> Levels:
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
