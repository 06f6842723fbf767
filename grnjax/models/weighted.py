"""What the models share in which each gene answers to a weighted sum of its regulators."""

from typing import Any

import equinox as eqx
from jaxtyping import Array, Bool, Float

from grnjax.models.base import Levels, Stimuli, regulation
from grnjax.models.parameters import edge_mask, parameter


class AbstractWeightedSum(eqx.Module):
    """sum_i x_i * weight_ij + bias_j, over the genes and then the stimuli."""

    free_weight: Float[Array, "regulator gene"]
    bias: Float[Array, " gene"]
    mask: Bool[Array, "regulator gene"]

    def _set_weights(self, shape: tuple[int, int], weight: Any, bias: Any, mask: Any) -> None:
        self.mask = edge_mask(mask, shape)
        self.free_weight = parameter("weight", weight, shape)
        self.bias = parameter("bias", bias, shape[1:])

    @property
    def weight(self) -> Float[Array, "regulator gene"]:
        return self.free_weight * self.mask

    def drive(self, x: Levels, stimuli: Stimuli) -> Levels:
        return regulation(x, stimuli, self.weight) + self.bias
