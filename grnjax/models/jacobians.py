"""What solves need of a Jacobian, from its products alone if the model is large."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax.scipy.sparse.linalg import gmres
from jaxtyping import Array, Float

from grnjax.models.base import State

Product = Callable[[State], State]

# Up to this many states a Jacobian is formed and factorised, which cannot fail to converge.
MOST_DENSE_STATES = 512
_BASIS, _MOST_RESTARTS, _PROBES, _POWERS = 40, 400, 8, 32
_ABOVE = 1e-4


def solve_linear(product: Product, right: State, size: State) -> State:
    """The x with `product(x) = right`, differentiably. It is NaN if the iteration stalls.

    Args:
        size: each state's typical level, so that genes count alike whatever their units.
    """
    if len(right) <= MOST_DENSE_STATES:
        return jnp.linalg.solve(jax.jacfwd(product)(jnp.zeros_like(right)), right)
    # Rows of equal length put fast, slow and clamped genes on one footing.
    lengths = jnp.abs(jax.vmap(product)(size * probes(_PROBES, size))).mean(0)
    lengths = jax.lax.stop_gradient(lengths)
    return size * jax.lax.custom_linear_solve(
        lambda x: product(size * x) / lengths, right / lengths, _restarted, _restarted
    )


def linearised(field: Callable[[State], State], x: State) -> Product:
    """Products with the Jacobian just above `x`, since a power law has no slope at 0."""
    product = jax.linearize(field, jax.lax.stop_gradient(x) + _ABOVE)[1]
    return lambda direction: jnp.nan_to_num(product(direction), posinf=0, neginf=0)


def fastest_rate(field: Callable[[State], State], x: State) -> Float[Array, ""]:
    """Roughly the largest size of the Jacobian's eigenvalues, by the growth of a probe."""
    product = linearised(field, x)

    def power(probe: State, _: None) -> tuple[State, Array]:
        image = product(probe)
        growth = jnp.abs(image).max()
        return image / jnp.where(growth > 0, growth, 1), jnp.log(growth)

    # The first powers tell more of the genes' units than of their rates.
    logs = jax.lax.scan(power, probes(1, x)[0], length=_POWERS)[1]
    return jnp.exp(logs[_POWERS // 4 :].mean())


def probes(count: int, like: State) -> Float[Array, "probe state"]:
    """Directions that are no special ones, and always the same."""
    normal = jax.random.normal(jax.random.key(0), (count, len(like)), like.dtype)
    return normal + jnp.zeros_like(like)  # inside shard_map they must vary as `like` does


def _restarted(product: Product, right: State) -> State:
    """GMRES, restarted on the true residual until rounding could explain what is left."""
    eps, norm = float(jnp.finfo(right.dtype).eps), jnp.linalg.norm
    scale = jnp.abs(right).max()
    right = right / jnp.where(scale > 0, scale, 1)

    def within(roundings: int, x: State, residual: State) -> Array:
        return norm(residual) <= roundings * eps * (norm(right) + norm(x))

    def unfinished(carry: Any) -> Array:
        x, residual, before, number = carry
        return ~within(2, x, residual) & (norm(residual) < before) & (number < _MOST_RESTARTS)

    def restart(carry: Any) -> Any:
        x, residual, _, number = carry
        length = norm(residual)
        options: Any = {"restart": _BASIS, "maxiter": 1, "solve_method": "incremental"}
        x += length * gmres(product, residual / length, tol=eps**0.6, **options)[0]
        return x, right - product(x), length, number + 1

    first = jnp.zeros_like(right), right, 2 * norm(right), 0
    x, residual, *_ = jax.lax.while_loop(unfinished, restart, first)
    return jnp.where(within(200, x, residual), scale * x, jnp.nan)
