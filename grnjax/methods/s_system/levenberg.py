"""Levenberg-Marquardt inside a box, for small dense problems. It works under jit and vmap.

Optimistix's has no bounds, and takes only residuals, where ours takes any model of the cost.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.scipy.linalg import cho_factor, cho_solve
from jaxtyping import Array, ArrayLike, Bool, Float, Int


class Quadratic(NamedTuple):
    """A cost near a point: cost + 2 gradient·step + step·curvature·step."""

    cost: Float[Array, ""]
    gradient: Float[Array, " parameter"]
    curvature: Float[Array, "parameter parameter"]

    @classmethod
    def of_squares(
        cls, residuals: Float[Array, " row"], jacobian: Float[Array, "row parameter"]
    ) -> "Quadratic":
        """The Gauss-Newton model of the sum of squared residuals."""
        return cls(
            jnp.sum(residuals**2),
            jnp.matmul(residuals, jacobian, precision="highest"),
            jnp.matmul(jacobian.T, jacobian, precision="highest"),
        )

    def with_ridge(
        self, offset: Float[Array, " parameter"], precision: Float[Array, " parameter"]
    ) -> "Quadratic":
        """Add sum(precision * offset²), where `offset` is the point less the ridge's centre."""
        return Quadratic(
            self.cost + jnp.sum(precision * offset**2),
            self.gradient + precision * offset,
            self.curvature + jnp.diag(precision),
        )


class Minimum(NamedTuple):
    """The best point found. Its cost is infinite if the start could not be evaluated."""

    point: Float[Array, " parameter"]
    model: Quadratic
    steps: Int[Array, ""]
    converged: Bool[Array, ""]


def levenberg_marquardt(
    expand: Callable[[Float[Array, " parameter"]], Quadratic],
    start: Float[Array, " parameter"],
    lower: Float[ArrayLike, "#parameter"],
    upper: Float[ArrayLike, "#parameter"],
    *,
    max_steps: Int[ArrayLike, ""] = 100,
    rtol: float = 1e-10,
    atol: Float[ArrayLike, ""] = 0.0,
) -> Minimum:
    """Minimise the cost that `expand` models, within `lower <= point <= upper`.

    A parameter may end on a bound, and equal bounds pin it. The search has converged when a step
    promises less than `atol + rtol * |cost|`. A point whose model is not finite is never accepted.
    """
    start = jnp.clip(start, lower, upper)

    def advance(carry: tuple[Minimum, Array, Array, Array]) -> tuple[Minimum, Array, Array, Array]:
        best, trial, promised, damping = carry
        model = expand(trial)
        gain = best.model.cost - model.cost
        better = (gain > 0) & jnp.isfinite(model.cost + jnp.trace(model.curvature))
        point, model = jax.tree.map(
            lambda new, old: jnp.where(better, new, old), (trial, model), (best.point, best.model)
        )
        easing = jnp.clip(1 - (2 * gain / promised - 1) ** 3, 0.1, 2)
        damping = jnp.maximum(damping * jnp.where(better, easing, 6), 1e-15)
        step = _damped_step(model, point, lower, upper, damping)
        promised = -step @ (2 * model.gradient + model.curvature @ step)
        # Damping hides a long, flat valley, so a small promise is believed only once the damping
        # is gone or a step has failed.
        small = ~(promised > atol + rtol * jnp.abs(model.cost))
        done = small & (~better | (damping < 1e-6))
        done |= ~jnp.isfinite(model.cost)
        trial = jnp.clip(point + step, lower, upper)
        return Minimum(point, model, best.steps + 1, done), trial, promised, damping

    # The first pass evaluates the start, so that `expand` is compiled only once.
    unknown = Quadratic(
        jnp.array(jnp.inf, start.dtype), jnp.zeros_like(start), jnp.diag(jnp.zeros_like(start))
    )
    first = Minimum(start, unknown, jnp.array(0), jnp.array(False))
    best, *_ = jax.lax.while_loop(
        lambda carry: ~carry[0].converged & (carry[0].steps <= max_steps),
        advance,
        (first, start, jnp.ones((), start.dtype), jnp.array(1e-2, start.dtype)),
    )
    return best._replace(converged=best.converged & jnp.isfinite(best.model.cost))


def _damped_step(
    model: Quadratic, point: Array, lower: ArrayLike, upper: ArrayLike, damping: Array
) -> Float[Array, " parameter"]:
    """The step over the parameters that the gradient does not press against a bound."""
    scale = jnp.diag(model.curvature)
    blocked = jnp.where(model.gradient > 0, point <= lower, point >= upper)
    free = ~blocked & (scale > 0)
    matrix = jnp.where(free[:, None] & free, model.curvature, 0)
    matrix += jnp.diag(jnp.where(free, damping * scale, 1))
    # A CPU takes one fit at a time, so this is no batch that could deadlock LAPACK.
    return cho_solve(cho_factor(matrix, lower=True), jnp.where(free, -model.gradient, 0))
