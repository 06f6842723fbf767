"""A gene's equation from its slopes: SPEM's search, then a joint fit that sheds leaves in turn."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import cho_factor, cho_solve
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.s_system.evidence import ORDER_SPREAD, RATE_SPREAD, independent_share
from grnjax.methods.s_system.levenberg import Quadratic, levenberg_marquardt
from grnjax.methods.s_system.projection import (
    Regression,
    feasible,
    projector,
    search_degradation,
)
from grnjax.methods.s_system.slope_rows import SlopeRows
from grnjax.solvers.hardware import Hardware

_RATE_RANGE = 8.0
"""How far a log rate may lie from that of the gene's typical slope."""
_EXACT = 1e-3
"""A tolerance below this says that the slopes have no noise to overfit."""
_CROWDED_ERROR = 0.2
"""The relative error assumed of a fit with so many leaves that it could match any slopes."""


class Limits(NamedTuple):
    """The box of each kinetic order, which is a point at zero for a leaf that is not allowed."""

    lower: Float[np.ndarray, "*gene 2 regulator"]
    upper: Float[np.ndarray, "*gene 2 regulator"]
    prices: Float[np.ndarray, "*gene 2 regulator"]


class _Path(NamedTuple):
    """One elimination: a gene, a start, and the leaves that it begins with."""

    gene: Regression
    limits: Limits
    leaves: Bool[Any, "2 regulator"]
    degradation: Float[Any, " 1+regulator"]
    typical_slope: Float[Any, ""]


def eliminate(
    rows: SlopeRows,
    limits: Limits,
    genes: Int[np.ndarray, " block"],
    starts: int,
    tolerance: float,
    hardware: Hardware,
) -> Float[np.ndarray, "block fit 2 1+regulator"]:
    """Equations of every size for each gene, from each of several starts.

    For each starting rate, one path begins with every leaf and one with plain decay. `tolerance`
    is the relative error of the slopes below which fits count as equally good.
    """
    paths = []
    for gene in genes:
        own = Limits(*(array[gene] for array in limits))
        allowed, typical = own.lower < own.upper, rows.typical_slope[gene]
        itself = np.arange(allowed.shape[1]) == gene
        matrix = projector(rows.design, rows.weights[gene], allowed[0])
        regression = Regression(rows.slopes[gene], rows.weights[gene], matrix)
        for rate in np.geomspace(1, 30, 2 * starts + 1)[1::2]:
            for leaves in (allowed, allowed & np.stack([allowed[0], itself])):
                start = np.append(np.log(rate * typical), itself * 1.0)
                paths.append(_Path(regression, own, leaves, start, typical))
    batch = jax.tree.map(lambda *arrays: np.stack(arrays), *paths)
    terms = np.asarray(_follow_all(rows.design, batch, np.float64(tolerance), hardware))
    return terms.reshape(len(genes), -1, *terms.shape[2:])


def criteria(
    rows: SlopeRows,
    gene: int,
    fits: Float[np.ndarray, "fit 2 1+regulator"],
    prices: Float[np.ndarray, "2 regulator"],
    tolerance: float,
    max_regulators: int,
) -> Float[np.ndarray, " fit"]:
    """Each fit's misfit plus the price of its leaves. Lower is better."""
    count, typical = max(rows.counts[gene], 1), rows.typical_slope[gene]
    flows = np.exp(np.minimum(fits @ rows.design.T, 50))
    errors = rows.weights[gene] * (flows[:, 0] - flows[:, 1] - rows.slopes[gene]) / typical
    variance = np.sum(errors**2, 1) / count + tolerance**2
    misfit = count * np.log(variance)
    leaves = fits[..., 1:] != 0
    sizes = leaves.sum((1, 2))
    price = np.sum(leaves * prices + (fits[..., 1:] / ORDER_SPREAD) ** 2, (1, 2))
    others = np.delete(leaves.any(1), gene, axis=1).sum(1)
    fitting = (others <= max_regulators) & (
        _has_room(sizes, count, tolerance) | (sizes == sizes.min())
    )
    best = np.argmin(np.where(fitting, misfit + price, np.inf))
    values = independent_share(errors[best] / np.sqrt(variance[best])) * misfit + price
    # The larger fits still say in which order the leaves were shed.
    return np.where(fitting, values, values[fitting].max() + price)


def leaf_counts(most: int) -> list[int]:
    """The sizes at which an equation is refitted: every small one, and a few of the large."""
    sizes = [most]
    while sizes[-1]:
        sizes.append(sizes[-1] - max(1, (sizes[-1] - 4) // 3))
    return sizes


def _has_room(leaves: Any, rows: Any, tolerance: Any) -> Any:
    """Whether the rows pin the parameters down: two for each, or little over one if exact."""
    return (1.2 + 0.8 * (tolerance > _EXACT)) * (leaves + 2) <= rows


@eqx.filter_jit
def _follow_all(design: Array, paths: _Path, tolerance: Any, hardware: Hardware) -> Array:
    def follow(path: _Path) -> Array:
        return _follow(design, path, tolerance)

    return hardware.map(follow, paths, bytes_each=64 * design.size)


def _follow(design: Array, path: _Path, tolerance: Array) -> Float[Array, "size 2 1+regulator"]:
    gene, limits = path.gene, path.limits
    count = jnp.maximum(jnp.sum(gene.weights > 0), 1)

    def flat(rates: Array | float, orders: Array | np.ndarray) -> Array:
        return jnp.column_stack([jnp.full(2, rates), orders]).ravel()

    usual, zeros = jnp.log(path.typical_slope), jnp.zeros(path.leaves.shape)
    lower = flat(usual - _RATE_RANGE, limits.lower)
    upper = flat(usual + _RATE_RANGE, limits.upper)
    centre, precision = flat(usual + 1, zeros), flat(RATE_SPREAD**-2, zeros + ORDER_SPREAD**-2)
    prices = flat(-jnp.inf, limits.prices)

    def refit(carry: tuple[Array, Array], next_size: Array) -> tuple[tuple[Array, Array], Array]:
        point, kept = carry
        floor = jnp.where(_has_room(kept.sum() - 2, count, tolerance), tolerance, _CROWDED_ERROR)

        def expand(point: Array) -> Quadratic:
            flows = jnp.exp(point.reshape(2, -1) @ design.T) * gene.weights
            errors = flows[0] - flows[1] - gene.weights * gene.slopes
            jacobian = jnp.hstack([flows[0, :, None] * design, -flows[1, :, None] * design])
            squares = Quadratic.of_squares(errors, jacobian)
            variance = squares.cost / count + (floor * path.typical_slope) ** 2
            misfit = Quadratic(
                count * jnp.log(variance), squares.gradient / variance, squares.curvature / variance
            )
            return misfit.with_ridge(point - centre, precision)

        fit = levenberg_marquardt(
            expand, point, lower * kept, upper * kept, max_steps=60, rtol=0, atol=0.01
        )
        return _shed(fit.point, kept, fit.model.curvature, prices, next_size), fit.point

    kept = flat(1.0, path.leaves) > 0
    low, high = ((bound * kept).reshape(2, -1)[1] for bound in (lower, upper))
    first = feasible(design, gene, path.degradation)
    start = search_degradation(design, gene, first, low, high, 60)
    sizes = jnp.array([*leaf_counts(path.leaves.size)[1:], 0])
    points = jax.lax.scan(refit, (jnp.nan_to_num(start).ravel(), kept), sizes)[1]
    return points.reshape(len(sizes), 2, -1)


def _shed(
    point: Array, kept: Array, curvature: Array, prices: Array, size: Array
) -> tuple[Array, Array]:
    """Drop the leaves that least earn their price, moving the rest to make up for each."""
    identity = jnp.eye(len(point))
    factor = cho_factor(jnp.where(kept[:, None] & kept, curvature, identity), lower=True)
    covariance = cho_solve(factor, identity)

    def drop(carry: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        point, kept, covariance = carry
        worth = jnp.nan_to_num(point**2 / jnp.abs(jnp.diag(covariance)), posinf=1e300) - prices
        weakest = jnp.argmin(jnp.where(kept, worth, jnp.inf))
        along = covariance[weakest] / covariance[weakest, weakest]
        kept = kept.at[weakest].set(False)
        moved = jnp.nan_to_num(point - point[weakest] * along) * kept
        return moved, kept, covariance - jnp.outer(along, covariance[weakest])

    carry = (point, kept, covariance)
    return jax.lax.while_loop(lambda carry: carry[1].sum() - 2 > size, drop, carry)[:2]
