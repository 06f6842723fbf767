"""Savageau's S-system: a difference of two power laws."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from grnjax.errors import require
from grnjax.models.base import LOWEST_LEVEL, AbstractKineticModel, Levels, Stimuli, regulation
from grnjax.models.formulas import Formula, Number, exact, total, weighted_terms
from grnjax.models.parameters import edge_mask, exp, log_parameter, parameter, set_names
from grnjax.models.units import Units


class SSystem(AbstractKineticModel):
    """dx_j/dt = alpha_j * prod_i x_i^g_ij - beta_j * prod_i x_i^h_ij

    The rows of `g` and `h` are the genes, then the stimuli, then the `constants`. A stimulus at
    dose u multiplies a rate by exp(order * u). `constants` are the levels of factors that never
    change, which are folded into `alpha` and `beta`. `mask` is one matrix, or a pair for g and h.
    """

    log_alpha: Float[Array, " gene"]
    free_g: Float[Array, "regulator gene"]
    log_beta: Float[Array, " gene"]
    free_h: Float[Array, "regulator gene"]
    g_mask: Bool[Array, "regulator gene"]
    h_mask: Bool[Array, "regulator gene"]

    def __init__(
        self,
        alpha: Any,
        g: Any,
        beta: Any,
        h: Any,
        *,
        constants: Sequence[float] = (),
        genes: Sequence[str] = (),
        stimuli: Sequence[str] = (),
        mask: Any = None,
        units: Units | None = None,
    ) -> None:
        rows, count = set_names(self, g, genes, stimuli, units)
        require(all(level > 0 for level in constants), "The constants must be positive.")
        logs = np.log(np.asarray(constants, float))
        g = parameter("g", g, (rows + len(logs), count))
        h = parameter("h", h, g.shape)
        self.free_g, self.free_h = g[:rows], h[:rows]
        self.log_alpha = log_parameter("alpha", alpha, (count,)) + logs @ g[rows:]
        self.log_beta = log_parameter("beta", beta, (count,)) + logs @ h[rows:]
        masks: Any = mask if mask is not None and np.ndim(mask[0]) == 2 else (mask, mask)
        self.g_mask, self.h_mask = (edge_mask(part, (rows, count)) for part in masks)

    @property
    def alpha(self) -> Levels:
        return exp(self.log_alpha)

    @property
    def beta(self) -> Levels:
        return exp(self.log_beta)

    @property
    def g(self) -> Float[Array, "regulator gene"]:
        return self.free_g * self.g_mask

    @property
    def h(self) -> Float[Array, "regulator gene"]:
        return self.free_h * self.h_mask

    @property
    def weight(self) -> Float[Array, "regulator gene"]:
        """The net order of each regulator: positive if it raises its target."""
        return self.g - self.h

    def production(self, t: Any, x: Levels, stimuli: Stimuli) -> Levels:
        return _power_law(self.log_alpha, self.g, x, stimuli)

    def degradation(self, t: Any, x: Levels, stimuli: Stimuli) -> Levels:
        # What is used up cannot be degraded, whatever the orders say.
        return _power_law(self.log_beta, self.h, x, stimuli) * jnp.minimum(x / LOWEST_LEVEL, 1)

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula]:
        count = len(self.genes)

        def power_law(rate: str, order: str, j: int) -> str:
            orders = np.asarray(getattr(self, order))[:, j]
            factors = [number(f"{rate}_{j + 1}", np.asarray(getattr(self, rate))[j])]
            for i in np.flatnonzero(orders[:count]).tolist():
                factors.append(f"{symbols[i]}^({number(f'{order}_{i + 1}_{j + 1}', orders[i])})")
            doses = weighted_terms(f"{order}_stimulus", orders[count:], symbols[count:], j, number)
            return " * ".join([*factors, f"exp({total(doses)})"] if doses else factors)

        return [
            Formula(power_law("alpha", "g", j), power_law("beta", "h", j)) for j in range(count)
        ]


def _power_law(
    log_rate: Levels, orders: Float[Array, "regulator gene"], x: Levels, stimuli: Stimuli
) -> Levels:
    return jnp.exp(log_rate + regulation(jnp.log(jnp.maximum(x, LOWEST_LEVEL)), stimuli, orders))
