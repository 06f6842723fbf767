"""Linear differential equations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grnjax.models.base import AbstractModel, Levels, Stimuli
from grnjax.models.formulas import Formula, Number, exact, total
from grnjax.models.parameters import set_names
from grnjax.models.units import Units
from grnjax.models.weighted import AbstractWeightedSum


class Linear(AbstractModel, AbstractWeightedSum):
    """dx_j/dt = sum_i x_i * weight_ij + bias_j

    Decay is the diagonal of `weight`, so a mask should allow it. The rows of `weight` and `mask`
    are the genes, then the stimuli. A perturbation clamps a gene's level.
    """

    def __init__(
        self,
        weight: Any,
        bias: Any = 0.0,
        *,
        genes: Sequence[str] = (),
        stimuli: Sequence[str] = (),
        mask: Any = None,
        units: Units | None = None,
    ) -> None:
        self._set_weights(set_names(self, weight, genes, stimuli, units, mask), weight, bias, mask)

    def vector_field(self, t: Any, x: Levels, stimuli: Stimuli) -> Levels:
        return self.drive(x, stimuli)

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula]:
        terms = self.drive_terms(symbols, number)
        for j, bias in enumerate(np.asarray(self.bias)):
            terms[j] += [number(f"bias_{j + 1}", bias)] if bias else []
        return [Formula(total(summed), "0") for summed in terms]
