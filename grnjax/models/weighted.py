"""What the models share in which each gene answers to a weighted sum of its regulators."""

from collections.abc import Sequence
from typing import Any, Self

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from grnjax.models.base import Levels, Stimuli
from grnjax.models.edges import AbstractEdges, Matrix, PerEdge
from grnjax.models.formulas import Number, weighted_terms
from grnjax.models.parameters import parameter
from grnjax.models.wiring import AbstractWired, weighted_edges


class AbstractWeightedSum(AbstractWired):
    """sum_i x_i * weight_ij + bias_j, over the genes and then the stimuli.

    Attributes:
        free_weight: what is trained: a value per edge in a model made from edges or from sparse
            matrices, and otherwise a matrix whose entries outside the mask have no effect.
    """

    free_weight: Matrix | PerEdge
    bias: Float[Array, " gene"]
    edges: AbstractEdges

    def _set_weights(self, shape: tuple[int, int], weight: Any, bias: Any, mask: Any) -> None:
        self.free_weight, self.edges = weighted_edges("weight", weight, mask, shape)
        self.bias = parameter("bias", bias, shape[1:])

    @property
    def weight(self) -> Matrix:
        return self.edges.matrix(self.free_weight)

    @property
    def mask(self) -> Bool[Array, "regulator gene"]:
        return self.edges.mask

    def compact(self) -> Self:
        return eqx.tree_at(lambda model: model.free_weight, self, replace_fn=self.edges.compact)

    def drive(self, x: Levels, stimuli: Stimuli) -> Levels:
        return self.edges.sums(self.free_weight, jnp.concatenate([x, stimuli])) + self.bias

    def drive_terms(self, symbols: Sequence[str], number: Number) -> list[list[str]]:
        """Each gene's terms of `drive` as text, less the bias."""
        return [
            weighted_terms("weight", weights, symbols, target, number)
            for target, weights in enumerate(self.edges.by_target(self.free_weight))
        ]
