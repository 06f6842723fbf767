"""Least-squares fits of many responses on many subsets of the inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.solvers.factorisations import inverse_cholesky

# A column counts as dependent when less than this share of its squared norm is new.
PIVOT = 1e-11


class SubsetFit(NamedTuple):
    """One least-squares fit. The coefficients are in the order of `Regression`'s columns."""

    coefficients: Float[np.ndarray, " term"]
    residuals: Float[np.ndarray, " row"]

    @property
    def error(self) -> float:
        return float(self.residuals @ self.residuals)


@dataclass(frozen=True, eq=False)
class Regression:
    """For a subset S of the inputs, each response is fitted by the columns

        weights * [1, x_p for p in S, x_p * x_q for p < q in S if `products`, its `own` column]

    The inputs should be standardised, or exactly 0 where they are constant.
    """

    inputs: Float[np.ndarray, "row input"]
    weights: Float[np.ndarray, " row"]
    responses: Float[np.ndarray, "row response"]
    own: Float[np.ndarray, "row response"] | None = None
    products: bool = False

    def terms(self, size: Any) -> Any:
        """The number of coefficients for a subset of this size."""
        return 1 + size + self.products * size * (size - 1) // 2 + (self.own is not None)

    def fit(self, subset: Sequence[int], response: int) -> SubsetFit:
        return self._fit(subset, response, self.responses[:, response])

    def errors_with_each(self, subset: Sequence[int], response: int) -> Float[np.ndarray, " input"]:
        """The squared error with each input added to the subset, as one more plain column."""
        inputs, fit = self.inputs * self.weights[:, None], self.fit(subset, response)
        new = self._fit(subset, response, inputs).residuals
        norms = np.sum(new**2, 0)
        norms[norms <= PIVOT * np.sum(inputs**2, 0)] = np.inf
        return fit.error - (fit.residuals @ new) ** 2 / norms

    def held_out_error(
        self, subset: Sequence[int], response: int, folds: Int[np.ndarray, " row"]
    ) -> float:
        """The squared error when each run of equal `folds` is predicted from all other rows."""
        design, wanted = self._design(subset, response)[0], self.responses[:, response, None]
        _, starts, fold = np.unique(folds, return_index=True, return_inverse=True)
        grams = np.add.reduceat(design[:, :, None] * design[:, None], starts)
        moments = np.add.reduceat(design * wanted, starts)[..., None]
        others = grams.sum(0) - grams + PIVOT * np.eye(design.shape[1])
        coefficients = np.linalg.solve(others, moments.sum(0) - moments)[fold, :, 0]
        return float(np.sum((wanted[:, 0] - np.sum(design * coefficients, 1)) ** 2))

    def _fit(self, subset: Sequence[int], response: int, wanted: np.ndarray) -> SubsetFit:
        design, norms = self._design(subset, response)
        scaled = np.linalg.lstsq(design, wanted, rcond=PIVOT**0.5)[0]
        return SubsetFit((scaled.T / norms).T, wanted - design @ scaled)

    def _design(
        self, subset: Sequence[int], response: int
    ) -> tuple[Float[np.ndarray, "row term"], Float[np.ndarray, " term"]]:
        """The columns at length 1, and the lengths that they had."""
        linear = [self.inputs[:, member] for member in subset]
        pairs = [a * b for a, b in combinations(linear, 2)] if self.products else []
        own = [] if self.own is None else [self.own[:, response]]
        design = np.array([np.ones_like(self.weights), *linear, *pairs, *own]) * self.weights
        norms = np.sqrt(np.einsum("ij,ij->i", design, design))
        norms[norms == 0] = 1
        return design.T / norms, norms


class Greedy(NamedTuple):
    """Forward selection. `errors[s]` holds the errors with each input added to `picks[:s]`."""

    picks: Int[np.ndarray, "step response"]
    errors: Float[np.ndarray, "step input response"]


def select_greedily(
    regression: Regression, allowed: Bool[np.ndarray, "input response"], steps: int
) -> Greedy:
    """Add the best input to each response's fit, `steps` times, without products.

    An input that is not allowed or already picked has an infinite error.
    """
    inputs = regression.inputs * regression.weights[:, None]
    left, allowed = regression.responses.copy(), allowed.copy()
    norms = np.sum(inputs**2, 0)[:, None]
    new = norms + np.zeros(allowed.shape)
    basis = []

    def absorb(columns: Float[np.ndarray, "row response"]) -> None:
        before = np.sum(columns**2, 0)
        for vector in basis:
            columns = columns - vector * np.sum(vector * columns, 0)
        after = np.sum(columns**2, 0)
        basis.append(columns / np.sqrt(np.where(after > PIVOT * before, after, np.inf)))
        left[:] -= basis[-1] * np.sum(basis[-1] * left, 0)
        new[:] -= (inputs.T @ basis[-1]) ** 2

    absorb(np.broadcast_to(regression.weights[:, None], left.shape))
    if regression.own is not None:
        absorb(regression.own * regression.weights[:, None])
    picks, errors = [], []
    for _ in range(steps):
        explained = (inputs.T @ left) ** 2 / np.where(new > PIVOT * norms, new, np.inf)
        errors.append(np.where(allowed, np.maximum(np.sum(left**2, 0) - explained, 0), np.inf))
        picks.append(errors[-1].argmin(0))
        np.put_along_axis(allowed, picks[-1][None], False, 0)
        absorb(inputs[:, picks[-1]])
    return Greedy(np.array(picks), np.array(errors))


class Block(NamedTuple):
    """A block of responses on the device. The last input is zero, and serves as padding.

    Attributes:
        sides: the responses, then their weighted own columns if there are any.
        pair_moments: see `pair_moments`. Without them, each stem computes its own.
    """

    inputs: Float[Array, "input row"]
    weights: Float[Array, " row"]
    sides: Float[Array, "side row response"]
    allowed: Bool[Array, "input response"]
    pair_moments: tuple[Float[Array, "input input response"], ...] | None


@jax.jit
def pair_moments(block: Block) -> tuple[Float[Array, "input input response"], ...]:
    """The inner products of each side with each product of two inputs."""
    weighted = block.inputs * block.weights
    return tuple(
        jax.lax.map(lambda factor, side=side: (block.inputs * factor) @ side, weighted)
        for side in block.sides
    )


class Extensions(NamedTuple):
    """The least squared errors in a batch: by stem, by leaf, and the pair that has the least."""

    by_stem: Float[Array, "stem response"]
    by_leaf: Float[Array, "input response"]
    stem: Int[Array, " response"]
    leaf: Int[Array, " response"]


@partial(jax.jit, static_argnames=("products", "tile"))
def extend_stems(
    block: Block,
    stems: Int[Array, "stem member"],
    usable: Bool[Array, "stem response"],
    first_leaf: Int[Array, " stem"],
    *,
    products: bool,
    tile: int,
) -> Extensions:
    """Fit every subset made of a stem and one more input, its leaf, from `first_leaf` on.

    A stem's orthonormal basis serves all its leaves, and a subset's serves all responses. The
    leaves are taken `tile` at a time, which must divide the number of inputs.
    """
    members = block.inputs[stems.T]
    factors = block.weights * jnp.concatenate([jnp.ones_like(members[:1]), members])
    first, second = np.triu_indices(len(members) if products else 0, 1)
    columns = jnp.concatenate([factors, factors[1 + first] * members[second]])
    gram = jnp.einsum("isr,jsr->ijs", columns, columns)
    basis = jnp.einsum("ijs,jsr->isr", inverse_cholesky(gram, gram, PIVOT), columns)
    along = [basis @ side for side in block.sides]
    sides = [(a, b) for a in range(len(along)) for b in range(a + 1)]
    unexplained = [
        jnp.sum(block.sides[a] * block.sides[b], 0) - jnp.sum(along[a] * along[b], 0)
        for a, b in sides
    ]
    unexplained[0] = jnp.where(usable, unexplained[0], jnp.inf)
    own_floor = PIVOT * jnp.sum(block.sides[-1] ** 2, 0)
    # A leaf brings one column for each factor: itself, then its products with the stem.
    factors = factors if products else factors[:1]
    factor_basis, factor_pairs = factors[:, None] * basis, factors[:, None] * factors

    def moments(side: int, start: Array, leaves: Array) -> list[Array]:
        plain = ((leaves * block.weights) @ block.sides[side])[None]
        if not products:
            return [plain]
        if block.pair_moments is None:
            return [plain, *jnp.einsum("usr,cr,rt->usct", factors[1:], leaves, block.sides[side])]
        table, size = block.pair_moments[side], (1, tile, block.sides.shape[2])
        rows = jax.vmap(lambda member: jax.lax.dynamic_slice(table, (member, start, 0), size)[0])
        return [plain, *(rows(member) for member in stems.T)]

    def errors(start: Array) -> Float[Array, "stem tile response"]:
        leaves = jax.lax.dynamic_slice_in_dim(block.inputs, start, tile)
        overlap, gram = factor_basis @ leaves.T, factor_pairs @ (leaves**2).T
        whitening = inverse_cholesky(gram - jnp.sum(overlap[:, None] * overlap, 2), gram, PIVOT)
        gained = [
            _coordinates(whitening, overlap, moments(side, start, leaves), along[side])
            for side in range(len(along))
        ]
        error, *own = (
            before[:, None] - sum(x * y for x, y in zip(gained[a], gained[b], strict=True))
            for before, (a, b) in zip(unexplained, sides, strict=True)
        )
        if own:
            error -= own[0] ** 2 / jnp.where(own[1] > own_floor, own[1], jnp.inf)
        allowed = jax.lax.dynamic_slice_in_dim(block.allowed, start, tile)
        later = start + jnp.arange(tile) >= first_leaf[:, None]
        return jnp.where(allowed & later[..., None], error, jnp.inf)

    def visit(number: Array, best: tuple[Array, ...]) -> tuple[Array, ...]:
        by_stem, by_leaf, stem, leaf = best
        error = errors(number * tile)
        of_stem = error.min(1)
        winner = of_stem.argmin(0)
        of_winner = jnp.take_along_axis(error, winner[None, None], 0)[0]
        better = of_stem.min(0) < by_stem.min(0)
        return (
            jnp.minimum(by_stem, of_stem),
            jax.lax.dynamic_update_slice_in_dim(by_leaf, error.min(0), number * tile, 0),
            jnp.where(better, winner, stem),
            jnp.where(better, number * tile + of_winner.argmin(0), leaf),
        )

    nowhere = jnp.zeros(usable.shape[1], int)
    best = jnp.full(usable.shape, jnp.inf), jnp.full(block.allowed.shape, jnp.inf), nowhere, nowhere
    tiles = len(block.inputs) // tile
    return Extensions(*jax.lax.fori_loop(first_leaf.min() // tile, tiles, visit, best))


def _coordinates(
    whitening: Float[Array, "new new stem tile"],
    overlap: Float[Array, "new old stem tile"],
    moments: list[Array],
    along: Float[Array, "old stem response"],
) -> list[Float[Array, "stem tile response"]]:
    """A side's coordinates along the basis vectors that each leaf adds to its stem's."""
    new, old = overlap.shape[:2]
    if new * old > 40:
        # Spelt out, these sums fuse into one fast loop, but long ones compile slowly.
        fresh = jnp.stack(jnp.broadcast_arrays(*moments))
        fresh -= jnp.sum(overlap[..., None] * along[:, :, None], 1)
        return list(jnp.sum(whitening[..., None] * fresh, 1))
    fresh = [
        moments[u] - sum(overlap[u, i, ..., None] * along[i, :, None] for i in range(old))
        for u in range(new)
    ]
    return [
        sum((whitening[v, u, ..., None] * fresh[u] for u in range(v + 1)), jnp.zeros(()))
        for v in range(new)
    ]
