"""Savageau's S-system: a difference of two power laws."""

from collections.abc import Sequence
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from grnjax.errors import require
from grnjax.models.base import LOWEST_LEVEL, AbstractKineticModel, Levels, Stimuli, rise_from_zero
from grnjax.models.edges import AbstractEdges, Matrix, PerEdge, PerRegulator
from grnjax.models.formulas import Formula, Number, exact, total, weighted_terms
from grnjax.models.parameters import exp, log_parameter, parameter, set_names
from grnjax.models.units import Units
from grnjax.models.wiring import AbstractWired, edge_list, is_sparse, weighted_edges


class SSystem(AbstractKineticModel, AbstractWired):
    """dx_j/dt = alpha_j * prod_i x_i^g_ij - beta_j * prod_i x_i^h_ij

    The rows of `g` and `h` are the genes, then the stimuli, then the `constants`. A stimulus at
    dose u multiplies a rate by exp(order * u). `constants` are the levels of factors that never
    change, which are folded into `alpha` and `beta`. `mask` is one matrix, or a pair for g and h.
    """

    log_alpha: Float[Array, " gene"]
    free_g: Matrix | PerEdge
    log_beta: Float[Array, " gene"]
    free_h: Matrix | PerEdge
    g_edges: AbstractEdges
    h_edges: AbstractEdges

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
        paired = mask is not None and not is_sparse(mask) and _is_matrix(mask[0])
        masks: Any = mask if paired else (mask, mask)
        rows, count = shape = set_names(self, g, genes, stimuli, units, masks[0])
        self.log_alpha = log_parameter("alpha", alpha, (count,))
        self.log_beta = log_parameter("beta", beta, (count,))
        if len(constants):
            require(all(level > 0 for level in constants), "The constants must be positive.")
            require(
                not any(map(is_sparse, (g, h, *masks))),
                "A sparse S-system takes no constants. Multiply them into alpha and beta.",
            )
            logs = np.log(np.asarray(constants, float))
            g, h = (parameter(*part, (rows + len(logs), count)) for part in (("g", g), ("h", h)))
            self.log_alpha += logs @ g[rows:]
            self.log_beta += logs @ h[rows:]
            g, h = g[:rows], h[:rows]
        self.free_g, self.g_edges = weighted_edges("g", g, masks[0], shape)
        self.free_h, self.h_edges = weighted_edges("h", h, masks[1], shape)

    @classmethod
    def from_edges(
        cls,
        edges: Any,
        *args: Any,
        h_edges: Any = None,
        genes: Sequence[str] | int = (),
        stimuli: Sequence[str] = (),
        **kwargs: Any,
    ) -> Self:
        """`Vohradsky.from_edges`, with `g` on `edges` and `h` on `h_edges`.

        By default `h_edges` joins each gene to itself, so `h=1` is first-order decay.
        """
        made, names = edge_list(edges, genes, stimuli)
        own = np.arange(len(names)).repeat(2).reshape(-1, 2)
        removed, _ = edge_list(own if h_edges is None else h_edges, names, stimuli)
        return cls(*args, genes=names, stimuli=stimuli, mask=(made, removed), **kwargs)

    @property
    def alpha(self) -> Levels:
        return exp(self.log_alpha)

    @property
    def beta(self) -> Levels:
        return exp(self.log_beta)

    @property
    def g(self) -> Matrix:
        return self.g_edges.matrix(self.free_g)

    @property
    def h(self) -> Matrix:
        return self.h_edges.matrix(self.free_h)

    @property
    def g_mask(self) -> Bool[Array, "regulator gene"]:
        return self.g_edges.mask

    @property
    def h_mask(self) -> Bool[Array, "regulator gene"]:
        return self.h_edges.mask

    @property
    def weight(self) -> Matrix:
        """The net order of each regulator: positive if it raises its target."""
        return self.g - self.h

    def compact(self) -> Self:
        orders = self.g_edges.compact(self.free_g), self.h_edges.compact(self.free_h)
        return eqx.tree_at(lambda model: (model.free_g, model.free_h), self, orders)

    def production(self, t: Any, x: Levels, stimuli: Stimuli) -> Levels:
        return _power_law(self.log_alpha, self.g_edges, self.free_g, x, stimuli, own=True)

    def degradation(self, t: Any, x: Levels, stimuli: Stimuli) -> Levels:
        rate = _power_law(self.log_beta, self.h_edges, self.free_h, x, stimuli, own=False)
        # What is used up cannot be degraded, whatever the orders say.
        return rate * jnp.minimum(x / LOWEST_LEVEL, 1)

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula]:
        count = len(self.genes)
        rates = {"alpha": np.asarray(self.alpha), "beta": np.asarray(self.beta)}
        orders = {
            "g": self.g_edges.by_target(self.free_g),
            "h": self.h_edges.by_target(self.free_h),
        }

        def power_law(rate: str, order: str, j: int) -> str:
            factors = [number(f"{rate}_{j + 1}", rates[rate][j])] + [
                f"{symbols[i]}^({number(f'{order}_{i + 1}_{j + 1}', value)})"
                for i, value in orders[order][j]
                if i < count
            ]
            dosed = [(i - count, value) for i, value in orders[order][j] if i >= count]
            doses = weighted_terms(f"{order}_stimulus", dosed, symbols[count:], j, number)
            return " * ".join([*factors, f"exp({total(doses)})"] if doses else factors)

        return [
            Formula(power_law("alpha", "g", j), power_law("beta", "h", j)) for j in range(count)
        ]


def _is_matrix(value: Any) -> bool:
    return is_sparse(value) or np.ndim(value) == 2


def _power_law(
    log_rate: Levels,
    edges: AbstractEdges,
    orders: Matrix | PerEdge,
    x: Levels,
    stimuli: Stimuli,
    *,
    own: bool,
) -> Levels:
    """The rate. At a level of 0 its slope counts the positive orders, the gene's `own` or not."""
    logs = jnp.log(jnp.where(x < LOWEST_LEVEL, LOWEST_LEVEL, x))
    regulator, target, listed = edges.entries(orders)
    rising = jnp.where((listed > 0) & (own | (regulator != target)), listed, 0)
    rise = jnp.concatenate([rise_from_zero(x) / LOWEST_LEVEL, jnp.zeros_like(stimuli)])
    slope = _sums_of_zeros(edges, jax.lax.stop_gradient(rising), rise)
    return jnp.exp(log_rate + edges.sums(orders, jnp.concatenate([logs, stimuli])) + slope)


@jax.custom_jvp
def _sums_of_zeros(edges: AbstractEdges, orders: Matrix | PerEdge, zeros: PerRegulator) -> Levels:
    """`edges.sums`, at no cost until it is differentiated."""
    return zeros[: edges.shape[1]]


@_sums_of_zeros.defjvp
def _(primals: Any, tangents: Any) -> tuple[Levels, Levels]:
    edges, orders, _ = primals
    return _sums_of_zeros(*primals), edges.sums(orders, tangents[2])
