"""SPEM's search: over the degradation term alone, with production given by regression."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from grnjax.methods.s_system.levenberg import Quadratic, levenberg_marquardt

_SMALLEST_PRODUCTION = 1e-10


class Regression(NamedTuple):
    """One gene's slopes. `projector` takes the logs of its production to (ln α, g)."""

    slopes: Float[Any, " row"]
    weights: Float[Any, " row"]
    projector: Float[Any, "1+regulator row"]


def projector(
    design: Float[np.ndarray, "row 1+regulator"],
    weights: Float[np.ndarray, " row"],
    allowed: Bool[np.ndarray, " regulator"],
) -> Float[np.ndarray, "1+regulator row"]:
    columns = np.append(True, allowed)
    matrix = np.zeros(design.T.shape)
    matrix[columns] = np.linalg.pinv(design[:, columns] * weights[:, None], rcond=1e-10) * weights
    return matrix


def residuals(design: Array, gene: Regression, terms: Float[Array, "2 1+regulator"]) -> Array:
    production, degradation = jnp.exp(terms @ design.T)
    return gene.weights * (production - degradation - gene.slopes)


def feasible(design: Array, gene: Regression, degradation: Float[Array, " 1+regulator"]) -> Array:
    """The degradation term, its rate raised until it leaves a positive production at every row."""
    needed = jnp.max(-gene.slopes * (gene.weights > 0) / jnp.exp(design[:, 1:] @ degradation[1:]))
    return degradation.at[0].max(jnp.log(1.05 * jnp.maximum(needed, 1e-300)))


def search_degradation(
    design: Float[Array, "row 1+regulator"],
    gene: Regression,
    start: Float[Array, " 1+regulator"],
    lower: Float[Array, " 1+regulator"],
    upper: Float[Array, " 1+regulator"],
    max_steps: int,
) -> Float[Array, "2 1+regulator"]:
    """Both terms, where (ln β, h) minimises the squared error of the slopes within the box."""

    def regress(point: Array) -> tuple[Array, Array, Array]:
        degradation = jnp.exp(design @ point)
        wanted = jnp.maximum(gene.slopes + degradation, _SMALLEST_PRODUCTION)
        return gene.projector @ jnp.log(wanted), degradation, wanted

    def expand(point: Array) -> Quadratic:
        coefficients, degradation, wanted = regress(point)
        production = jnp.exp(design @ coefficients)
        change = degradation[:, None] * design
        log_change = jnp.where(wanted > _SMALLEST_PRODUCTION, 1 / wanted, 0)[:, None] * change
        jacobian = production[:, None] * (design @ (gene.projector @ log_change)) - change
        errors = production - degradation - gene.slopes
        return Quadratic.of_squares(gene.weights * errors, gene.weights[:, None] * jacobian)

    exact = 1e-20 * jnp.sum((gene.weights * gene.slopes) ** 2)
    point = levenberg_marquardt(
        expand, start, lower, upper, max_steps=max_steps, rtol=1e-8, atol=exact
    ).point
    return jnp.stack([regress(point)[0], point])
