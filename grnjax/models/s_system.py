"""Savageau's S-system: a difference of two power laws."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from grnjax.errors import require
from grnjax.models.base import (
    LOWEST_LEVEL,
    AbstractKineticModel,
    Levels,
    Stimuli,
    Time,
    rise_from_zero,
)
from grnjax.models.edges import AbstractEdges, Matrix, PerEdge, PerRegulator
from grnjax.models.formulas import Formula, Number, exact, total, weighted_terms
from grnjax.models.parameters import MatrixLike, Values, exp, log_parameter, parameter, set_names
from grnjax.models.units import Units
from grnjax.models.wiring import AbstractWired, EdgePairs, edge_list, is_sparse, weighted_edges


class SSystem(AbstractKineticModel, AbstractWired):
    """Savageau's S-system: a difference of two power laws, whose levels need not stay bounded.

        dx_j/dt = alpha_j * prod_i x_i^g_ij - beta_j * prod_i x_i^h_ij

    A stimulus at dose u multiplies a rate by exp(order * u). What is trained is `log_alpha`,
    `free_g`, `log_beta` and `free_h`.

    Args:
        alpha, beta: each gene's rate constants of production and of degradation.
        g, h: their kinetic orders. The rows are the genes, then the stimuli, then the `constants`.
        constants: the levels of factors that never change, which are folded into `alpha` and
            `beta`.
        genes, stimuli, units: as for `Vohradsky`.
        mask: the allowed edges: one matrix, or a pair for g and h.
    """

    log_alpha: Float[Array, " gene"]
    free_g: Matrix | PerEdge
    log_beta: Float[Array, " gene"]
    free_h: Matrix | PerEdge
    g_edges: AbstractEdges
    h_edges: AbstractEdges

    def __init__(
        self,
        alpha: Values,
        g: MatrixLike,
        beta: Values,
        h: MatrixLike,
        *,
        constants: Sequence[float] = (),
        genes: Sequence[str] = (),
        stimuli: Sequence[str] = (),
        mask: MatrixLike | tuple[MatrixLike, MatrixLike] | None = None,
        units: Units | None = None,
    ) -> None:
        masks = _for_each_term(mask)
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
            whole = rows + len(logs), count
            all_g, all_h = parameter("g", g, whole), parameter("h", h, whole)
            self.log_alpha += logs @ all_g[rows:]
            self.log_beta += logs @ all_h[rows:]
            g, h = all_g[:rows], all_h[:rows]
        self.free_g, self.g_edges = weighted_edges("g", g, masks[0], shape)
        self.free_h, self.h_edges = weighted_edges("h", h, masks[1], shape)

    @classmethod
    def from_edges(  # pyright: ignore[reportIncompatibleMethodOverride]
        cls,
        edges: EdgePairs,
        *args: Values,
        h_edges: EdgePairs | None = None,
        genes: Sequence[str] | int = (),
        stimuli: Sequence[str] = (),
        **kwargs: Values | Units | None,
    ) -> Self:
        """The S-system on these edges alone.

        Args:
            edges: those of `g`.
            h_edges: those of `h`. The default joins each gene to itself, so `h=1` is first-order
                decay.
            args, genes, stimuli, kwargs: as for `Vohradsky.from_edges`.

        Returns:
            The model, with an order per edge.

        Raises:
            InputError: if an edge is listed twice, or names an unknown gene.

        Example:
            print(gj.SSystem.from_edges([("lexA", "recA")], alpha=2, g=[-1], beta=1, h=1))
        """
        made, names = edge_list(edges, genes, stimuli)
        own = np.arange(len(names)).repeat(2).reshape(-1, 2)
        removed, _ = edge_list(own if h_edges is None else h_edges, names, stimuli)
        make: Callable[..., Self] = cls
        return make(*args, genes=names, stimuli=stimuli, mask=(made, removed), **kwargs)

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

    def production(self, t: Time, x: Levels, stimuli: Stimuli) -> Levels:
        return _power_law(self.log_alpha, self.g_edges, self.free_g, x, stimuli, own=True)

    def degradation(self, t: Time, x: Levels, stimuli: Stimuli) -> Levels:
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


def _for_each_term(mask: Any) -> tuple[Any, Any]:
    if mask is None or is_sparse(mask):
        return mask, mask
    return mask if is_sparse(mask[0]) or np.ndim(mask[0]) == 2 else (mask, mask)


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
