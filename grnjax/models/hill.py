"""Hill kinetics, with an optional protein between each gene and its targets."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from jaxtyping import Array, Bool, Int

from grnjax.models.base import (
    LOWEST_LEVEL,
    AbstractKineticModel,
    Levels,
    State,
    Stimuli,
    Time,
    rise_from_zero,
)
from grnjax.models.edges import EdgeList, Matrix, PerEdge
from grnjax.models.formulas import Formula, Number, exact
from grnjax.models.parameters import MatrixLike, Values, exp, log_parameter, set_names
from grnjax.models.units import Units
from grnjax.models.wiring import AbstractWired, is_sparse, listed_edges, masked_edges, per_edge


class Hill(AbstractKineticModel, AbstractWired):
    """Each regulator multiplies transcription by a Hill function that runs from 1 to `fold`.

        dx_j/dt = rate_j * prod_i (1 + fold_ij * r_ij) / (1 + r_ij) - decay_j * x_j
        r_ij = (p_i / threshold_ij) ^ cooperativity_ij

    Without `protein_decay`, p is x. With it, p is a hidden protein, such as "lexA_protein", that
    starts at its gene's level:

        dp_i/dt = protein_decay_i * (x_i - p_i)

    Levels stay bounded, and the cost grows with the edges. Each argument is also an attribute. What
    is trained is their logarithms, such as `log_fold`, which has a value per edge.

    Args:
        fold: `fold[i, j] > 1` means that regulator i activates gene j, and below 1 it represses.
            The rows are the genes, then the stimuli.
        threshold: the regulator's level at which an edge is half on.
        cooperativity: each edge's Hill coefficient.
        rate: each gene's transcription without regulators.
        decay: the decay rate of its mRNA.
        protein_decay: that of its protein.
        genes, stimuli, units: as for `Vohradsky`.
        mask: the edges. The default is those whose fold is not 1.
    """

    edges: EdgeList
    log_fold: PerEdge
    log_threshold: PerEdge
    log_cooperativity: PerEdge
    log_rate: Levels
    log_decay: Levels
    log_protein_decay: Levels | None

    def __init__(
        self,
        fold: MatrixLike,
        threshold: MatrixLike = 1.0,
        cooperativity: MatrixLike = 2.0,
        rate: Values = 1.0,
        decay: Values = 1.0,
        protein_decay: Values | None = None,
        *,
        genes: Sequence[str] = (),
        stimuli: Sequence[str] = (),
        mask: MatrixLike | None = None,
        units: Units | None = None,
    ) -> None:
        _, count = shape = set_names(self, fold, genes, stimuli, units, mask)
        if mask is None:
            known = not is_sparse(fold) and not isinstance(fold, Tracer)
            edges = listed_edges("fold", np.asarray(fold) != 1 if known else fold, shape)
        else:
            edges = masked_edges(mask, shape)

        def on_edges(name: str, value: Any, absent: float = np.nan) -> PerEdge:
            return log_parameter(name, per_edge(name, value, edges, absent), edges.target.shape)

        self.edges = edges
        self.log_fold = on_edges("fold", fold, absent=1)
        self.log_threshold = on_edges("threshold", threshold)
        self.log_cooperativity = on_edges("cooperativity", cooperativity)
        self.log_rate = log_parameter("rate", rate, (count,))
        self.log_decay = log_parameter("decay", decay, (count,))
        self.log_protein_decay = (
            None
            if protein_decay is None
            else log_parameter("protein_decay", protein_decay, (count,))
        )

    @property
    def regulator(self) -> Int[Array, " edge"]:
        return self.edges.regulator

    @property
    def target(self) -> Int[Array, " edge"]:
        return self.edges.target

    @property
    def weight(self) -> Matrix:
        """The log of each fold: positive for activation, and 0 where there is no edge."""
        return self.edges.matrix(self.log_fold)

    @property
    def mask(self) -> Bool[Array, "regulator gene"]:
        return self.edges.mask

    @property
    def fold(self) -> Matrix:
        return exp(self.weight)

    @property
    def threshold(self) -> Matrix:
        return exp(self.edges.matrix(self.log_threshold))

    @property
    def cooperativity(self) -> Matrix:
        return exp(self.edges.matrix(self.log_cooperativity))

    @property
    def rate(self) -> Levels:
        return exp(self.log_rate)

    @property
    def decay(self) -> Levels:
        return exp(self.log_decay)

    @property
    def protein_decay(self) -> Levels | None:
        return None if self.log_protein_decay is None else exp(self.log_protein_decay)

    @property
    def states(self) -> tuple[str, ...]:
        if self.log_protein_decay is None:
            return self.genes
        return (*self.genes, *(f"{gene}_protein" for gene in self.genes))

    def initial_state(self, levels: Levels) -> State:
        return levels if self.log_protein_decay is None else jnp.concatenate([levels, levels])

    def production(self, t: Time, x: State, stimuli: Stimuli) -> State:
        count = len(self.genes)
        levels = jnp.concatenate([x[-count:], stimuli])
        # Below the lowest level the ratio runs straight to 0, so it has its value and slope there.
        logs = jnp.log(jnp.where(levels < LOWEST_LEVEL, LOWEST_LEVEL, levels))
        low = jax.lax.stop_gradient(jnp.maximum(levels, 0)) + rise_from_zero(levels)
        shares = jnp.where(levels < LOWEST_LEVEL, low / LOWEST_LEVEL, 1)

        def effects(log: PerEdge, share: PerEdge) -> PerEdge:
            drive = exp(self.log_cooperativity) * (log - self.log_threshold)
            # The clip keeps a steep edge's ratio finite in float32.
            ratio = share * jnp.exp(jnp.minimum(drive, 30))
            return jnp.log((1 + exp(self.log_fold) * ratio) / (1 + ratio))

        transcription = jnp.exp(self.log_rate + self.edges.totals(effects, logs, shares))
        if self.protein_decay is None:
            return transcription
        return jnp.concatenate([transcription, self.protein_decay * x[:count]])

    def degradation(self, t: Time, x: State, stimuli: Stimuli) -> State:
        if self.protein_decay is None:
            return self.decay * x
        return jnp.concatenate([self.decay, self.protein_decay]) * x

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula]:
        count = len(self.genes)
        regulators = symbols[len(self.states) - count :]
        factors = [[number(f"rate_{j + 1}", rate)] for j, rate in enumerate(np.asarray(self.rate))]
        values = np.exp([self.log_fold, self.log_threshold, self.log_cooperativity]).T
        edges = zip(self.regulator.tolist(), self.target.tolist(), values, strict=True)
        for i, j, edge in edges:
            fold, threshold, power = (
                number(f"{name}_{i + 1}_{j + 1}", value)
                for name, value in zip(("fold", "threshold", "cooperativity"), edge, strict=True)
            )
            ratio = f"({regulators[i]} / {threshold})^{power}"
            factors[j].append(f"(1 + {fold} * {ratio}) / (1 + {ratio})")
        formulas = [
            Formula(" * ".join(factors[j]), f"{number(f'decay_{j + 1}', decay)} * {symbols[j]}")
            for j, decay in enumerate(np.asarray(self.decay))
        ]
        if self.protein_decay is not None:
            for j, value in enumerate(np.asarray(self.protein_decay)):
                decay = number(f"protein_decay_{j + 1}", value)
                formulas.append(Formula(f"{decay} * {symbols[j]}", f"{decay} * {regulators[j]}"))
        return formulas
