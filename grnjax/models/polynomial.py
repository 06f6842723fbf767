"""Linear differential equations with products of two genes."""

from collections.abc import Sequence
from typing import Any, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from grnjax.errors import require
from grnjax.models.base import AbstractModel, Levels, Stimuli, Time
from grnjax.models.formulas import Formula, Number, exact, total
from grnjax.models.linear import Linear
from grnjax.models.parameters import MatrixLike, Values, parameter
from grnjax.models.units import Units
from grnjax.models.wiring import AbstractWired


class Polynomial(AbstractModel, AbstractWired):
    """A `Linear` model with products of two genes, as `DPLSQ` gives.

        dx_j/dt = bias_j + sum_i x_i * weight_ij + sum over terms (p, q, j) of strength * x_p * x_q

    A perturbation clamps a gene's level.

    Args:
        weight, bias: as for `Linear`.
        terms: for each product, the positions of its two regulators and its target.
        strength: each product's coefficient.
        genes, mask, units: as for `Vohradsky`.
    """

    linear: Linear
    terms: Int[Array, "term 3"]
    strength: Float[Array, " term"]

    def __init__(
        self,
        weight: MatrixLike,
        bias: Values = 0.0,
        terms: Values = (),
        strength: Values = 0.0,
        *,
        genes: Sequence[str] = (),
        mask: MatrixLike | None = None,
        units: Units | None = None,
    ) -> None:
        self.linear = Linear(weight, bias, genes=genes, mask=mask)
        self.genes, self.units = self.linear.genes, units or Units()
        indices: Any = np.asarray(terms, int).reshape(-1, 3)
        require(
            np.isin(indices, np.arange(len(self.genes))).all(),
            f"A term names two regulators and a target, each from 0 to {len(self.genes) - 1}.",
        )
        self.terms = indices
        self.strength = parameter("strength", strength, (len(indices),))

    @property
    def weight(self) -> Float[Array, "gene gene"]:
        return self.linear.weight

    @property
    def bias(self) -> Float[Array, " gene"]:
        return self.linear.bias

    def compact(self) -> Self:
        return eqx.tree_at(lambda model: model.linear, self, self.linear.compact())

    def vector_field(self, t: Time, x: Levels, stimuli: Stimuli) -> Levels:
        first, second, target = self.terms.T
        x = jnp.asarray(x)
        products = self.strength * x[first] * x[second]
        return self.linear.vector_field(t, x, stimuli).at[target].add(products)

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula]:
        sums = [[linear.production] for linear in self.linear.formulas(symbols, number)]
        for (p, q, j), value in zip(np.asarray(self.terms), np.asarray(self.strength), strict=True):
            factor = number(f"strength_{p + 1}_{q + 1}_{j + 1}", value)
            sums[j].append(f"{factor} * {symbols[p]} * {symbols[q]}")
        return [Formula(total(terms), "0") for terms in sums]
