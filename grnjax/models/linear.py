"""Linear differential equations."""

from collections.abc import Sequence

import numpy as np

from grnjax.models.base import AbstractModel, Levels, Stimuli, Time
from grnjax.models.formulas import Formula, Number, exact, total
from grnjax.models.parameters import MatrixLike, Values, set_names
from grnjax.models.units import Units
from grnjax.models.weighted import AbstractWeightedSum


class Linear(AbstractModel, AbstractWeightedSum):
    """Linear differential equations, whose levels need not stay bounded.

        dx_j/dt = sum_i x_i * weight_ij + bias_j

    A perturbation clamps a gene's level. What is trained is `free_weight` and `bias`.

    Args:
        weight: the rows are the genes, then the stimuli. Decay is the diagonal, so a mask should
            allow it.
        bias: each gene's constant rate.
        genes, stimuli, mask, units: as for `Vohradsky`.
    """

    def __init__(
        self,
        weight: MatrixLike,
        bias: Values = 0.0,
        *,
        genes: Sequence[str] = (),
        stimuli: Sequence[str] = (),
        mask: MatrixLike | None = None,
        units: Units | None = None,
    ) -> None:
        self._set_weights(set_names(self, weight, genes, stimuli, units, mask), weight, bias, mask)

    def vector_field(self, t: Time, x: Levels, stimuli: Stimuli) -> Levels:
        return self.drive(x, stimuli)

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula]:
        terms = self.drive_terms(symbols, number)
        for j, bias in enumerate(np.asarray(self.bias)):
            terms[j] += [number(f"bias_{j + 1}", bias)] if bias else []
        return [Formula(total(summed), "0") for summed in terms]
