"""The published procedure: random starts, and a loop that prunes small degradation orders."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.s_system.projection import (
    Regression,
    feasible,
    projector,
    residuals,
    search_degradation,
)
from grnjax.methods.s_system.slope_rows import SlopeRows
from grnjax.methods.s_system.system import Leaves
from grnjax.solvers.hardware import Hardware

PRODUCTION_THRESHOLD = 0.1
LEAF_COST = 0.1
SMALLEST_RATE = 1e-8
THRESHOLD_SLACK = 1e-3
"""An order that equals the threshold must not be pruned for a rounding error."""


class Box(NamedTuple):
    max_rate: Float[Any, ""]
    max_order: Float[Any, ""]
    threshold: Float[Any, ""]


class Start(NamedTuple):
    gene: Regression
    allowed: Bool[Any, " regulator"]
    degradation: Float[Any, " 1+regulator"]


def starting_points(
    rows: SlopeRows, allowed: Leaves, gene: int, rates: Float[np.ndarray, " start"], box: Box
) -> list[Start]:
    """Two starts for each rate: flat orders, and orders that explain the falling slopes."""
    slopes, weights, free = rows.slopes[gene], rows.weights[gene], allowed[gene, 1]
    regression = Regression(slopes, weights, projector(rows.design, weights, allowed[gene, 0]))
    falling = (slopes < 0) & (weights > 0)
    used = falling if falling.any() else weights > 0
    starts = []
    for rate in rates:
        wanted = 2 - slopes[used] / rate if falling.any() else slopes[used] + 0.1 / rate
        orders = np.zeros(len(free))
        orders[free] = np.linalg.lstsq(rows.design[used, 1:][:, free], np.log(wanted))[0]
        if used.sum() < free.sum() or np.abs(orders).max() > box.max_order:
            orders = 0.01 * free
        starts += [
            Start(regression, free, np.append(np.log(rate), h)) for h in (orders, 0 * orders)
        ]
    return starts


def prune(
    rows: SlopeRows,
    allowed: Leaves,
    genes: Int[np.ndarray, " block"],
    rates: Float[np.ndarray, " start"],
    box: Box,
    hardware: Hardware,
) -> tuple[Float[np.ndarray, "block fit 2 1+regulator"], Float[np.ndarray, "block fit"]]:
    """The best equation from each start, with its squared error plus the cost of its leaves."""
    starts = [start for gene in genes for start in starting_points(rows, allowed, gene, rates, box)]
    batch = jax.tree.map(lambda *arrays: np.stack(arrays), *starts)
    terms, scores = map(np.asarray, _prune_all(rows.design, batch, box, hardware))
    return terms.reshape(len(genes), -1, *terms.shape[1:]), scores.reshape(len(genes), -1)


@eqx.filter_jit
def _prune_all(design: Array, starts: Start, box: Box, hardware: Hardware) -> tuple[Array, Array]:
    return hardware.map(lambda start: _prune(design, start, box), starts, 32 * design.size)


def _prune(design: Array, start: Start, box: Box) -> tuple[Array, Array]:
    def one_round(carry: tuple[Array, ...]) -> tuple[Array, ...]:
        degradation, free, best, best_score, _ = carry
        degradation = feasible(design, start.gene, degradation * jnp.append(1, free))
        rate = jnp.exp(degradation[0])
        top = jnp.where(rate > box.max_rate, rate + 5, box.max_rate)
        lower = jnp.append(np.log(SMALLEST_RATE), -box.max_order * free)
        upper = jnp.append(jnp.log(top), box.max_order * free)
        terms = search_degradation(design, start.gene, degradation, lower, upper, 200)
        terms = terms.at[0, 1:].multiply(jnp.abs(terms[0, 1:]) >= PRODUCTION_THRESHOLD)
        error = jnp.sum(residuals(design, start.gene, terms) ** 2)
        score = error + LEAF_COST * jnp.count_nonzero(terms[:, 1:])
        large = free & (jnp.abs(terms[1, 1:]) >= box.threshold - THRESHOLD_SLACK)
        again = (large != free).any()
        best = jnp.where(score < best_score, terms, best)
        return terms[1], large, best, jnp.fmin(score, best_score), again

    nothing = jnp.zeros((2, design.shape[1]))
    first = (start.degradation, start.allowed, nothing, jnp.array(jnp.inf), jnp.array(True))
    _, _, best, score, _ = jax.lax.while_loop(lambda carry: carry[-1], one_round, first)
    return best, score


def cleaned_up(
    terms: Float[np.ndarray, "gene 2 1+regulator"], max_order: float
) -> Float[np.ndarray, "gene 2 1+regulator"]:
    """The authors' last step: no regulator stays in both terms. Nothing is refitted."""
    g, h = terms[:, 0, 1:], terms[:, 1, 1:]
    g = np.where(np.abs(g) > max_order, 0, g)
    keep_g = ((np.round(g) != 0) & (np.round(h) != 0)) | (np.abs(g) >= np.abs(h))
    return np.concatenate([terms[..., :1], np.stack([g * keep_g, h * ~keep_g], 1)], -1)
