"""A Markov chain over the whole network."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Float32, Int, PRNGKeyArray

from grnjax.methods.bayes.credit import Doubts
from grnjax.methods.bayes.gibbs import ActiveSet, Odds, Outcome, choose, gibbs_sweep, redraw_noise
from grnjax.methods.bayes.hierarchy import Hierarchy, redraw_hierarchy
from grnjax.methods.bayes.prior import CERTAIN, Prior
from grnjax.methods.bayes.regression import Regression

OPTIONS = 4
"""How many grid points a target weighs in a sweep, its present one included."""
HABIT_PRIOR = 6.0
"""How many edges of either sign a regulator's habit of activating or repressing starts from."""
MEMORY = 0.8
"""The share of a running mean that one sweep leaves."""


class Shape(NamedTuple):
    """The sizes that a compiled sweep depends on, besides those of its arrays."""

    offers: int
    noises: int


class Kept(NamedTuple):
    """A ring of recent draws."""

    active: ActiveSet
    weights: Float32[Array, "draw target slot"]
    errors: Float32[Array, "draw target slot"]
    variance: Float32[Array, "draw target"]


class ChainState(NamedTuple):
    """A chain's state.

    Attributes:
        inflation: a running mean of the squared z-scores of the causes that targets do not hold.
            It is 1 if the model is right, and the evidence is divided by it if it is more.
        doubts: running means too.
        habit: the mean sign of each regulator's edges, shrunk towards 0.
        inclusion: a sum over the sweeps since the warm-up, as is `signed`.
    """

    active: ActiveSet
    hierarchy: Hierarchy
    inflation: Float[Array, ""]
    doubts: Doubts
    habit: Float32[Array, " cause"]
    inclusion: Float32[Array, "target cause"]
    signed: Float32[Array, "target cause"]
    kept: Kept


def start(tables: Regression, prior: Prior, slots: int, draws: int, grid: int) -> ChainState:
    """The empty network. It is made of NumPy arrays, so that nothing is compiled for it."""
    (targets, causes), grids, ridges = prior.classes.shape, len(tables.norms), len(tables.ridges)

    def empty_set(*lead: int) -> ActiveSet:
        fills = ((-1, slots), (0, slots), (grid,), (ridges // 2,))
        return ActiveSet._make(np.full((*lead, *tail), fill, np.int32) for fill, *tail in fills)

    shares = np.asarray(prior.kinds, float), np.ones(grids), np.ones(ridges)
    estimates = np.zeros((draws, targets, slots), np.float32)
    sums = np.zeros((targets, causes), np.float32)
    kept = Kept._make((empty_set(draws, targets), estimates, estimates, estimates[..., 0]))
    hierarchy = Hierarchy._make((prior.popularity, prior.weight, *shares))
    running = np.ones(()), Doubts._make([np.zeros(())] * 2)
    return ChainState._make((empty_set(targets), hierarchy, *running, sums[0], sums, sums, kept))


@partial(jax.jit, static_argnames="shape")
def advance(
    tables: Regression,
    prior: Prior,
    chain_state: ChainState,
    key: PRNGKeyArray,
    span: Int[np.ndarray, " 4"],
    shape: Shape,
) -> ChainState:
    """Run the sweeps numbered from `span[0]` up to `span[1]`.

    The first `span[2]` of a chain are warm-up, and every `span[3]`th draw after them is kept.
    """
    begin, end, warm_up, thinning = span

    def sweep(number: Array, chain_state: ChainState) -> ChainState:
        fresh = jax.random.fold_in(key, number)
        moved, outcome = _sweep(tables, prior, chain_state, fresh, number >= warm_up, shape)
        place = jnp.maximum(number - warm_up, 0) // thinning % len(chain_state.kept.weights)
        draw = Kept(moved.active, outcome.weights, outcome.errors, outcome.variance)
        kept = jax.tree.map(lambda ring, new: ring.at[place].set(new), chain_state.kept, draw)
        return moved._replace(kept=kept)

    return jax.lax.fori_loop(begin, end, sweep, chain_state)


def _sweep(
    tables: Regression,
    prior: Prior,
    chain_state: ChainState,
    key: PRNGKeyArray,
    counts: Bool[Array, ""],
    shape: Shape,
) -> tuple[ChainState, Outcome]:
    """The outcome's `inclusion` and `signed` are summed over each block's targets."""
    (targets, causes), slots = prior.classes.shape, chain_state.active.cause.shape[1]
    blocks, shared = len(tables.views), chain_state.hierarchy
    for_shared, *for_blocks = _uniforms(
        key,
        (3, 1 + sum(part.size for part in shared)),
        (blocks, shape.offers, causes),
        (blocks, slots, 3, targets // blocks),
        (blocks, 5, targets // blocks, OPTIONS),
    )
    inverse_temperature = 1 / (
        prior.temperature * jnp.maximum(chain_state.inflation, prior.repetition)
    )
    log_popularity, log_weight, log_most = (
        jnp.log(part).astype(jnp.float32)
        for part in (shared.popularity, shared.weight, prior.most_odds)
    )

    def sweep_block(sums: tuple[Array, ...], inputs: tuple) -> tuple[tuple[Array, ...], tuple]:
        (rows, active, classes, lean), view, for_kinds, for_slots, for_noise = inputs
        seen = tables._replace(lookup=tables.lookup[view])
        sizes = len(shared.grid) // shape.noises, shape.noises, len(shared.ridge)
        grid, ridge = _noise_options(active, sizes, for_noise[:4])
        log_prior = jnp.log(shared.grid[grid] * shared.ridge[ridge])
        active, fit = redraw_noise(
            seen, rows, active, (grid, ridge), log_prior, inverse_temperature, for_noise[4, :, 0]
        )
        odds = Odds(
            jnp.minimum(log_popularity + log_weight[classes], log_most[classes]),
            jnp.where(lean == 0, chain_state.habit, lean.astype(jnp.float32) / CERTAIN),
            inverse_temperature,
            chain_state.doubts,
            active.grid // shape.noises,
        )
        kinds = choose(shared.kinds[prior.family], for_kinds)
        active, outcome = gibbs_sweep(seen, rows, active, fit, odds, kinds, for_slots)
        # Added in place, since a second copy of all pairs would be much of a genome's memory.
        sums = tuple(
            _add_rows(old, counts * new, rows[0])
            for old, new in zip(sums, (outcome.inclusion, outcome.signed), strict=True)
        )
        totals = {
            "inclusion": outcome.inclusion.sum(0)[None],
            "signed": outcome.signed.sum(0)[None],
        }
        return sums, (active, outcome._replace(**totals))

    by_target = jnp.arange(targets), chain_state.active, prior.classes, prior.lean
    by_block = jax.tree.map(lambda x: x.reshape(blocks, -1, *x.shape[1:]), by_target)
    (inclusion, signed), results = jax.lax.scan(
        sweep_block,
        (chain_state.inclusion, chain_state.signed),
        (by_block, tables.views, *for_blocks),
    )
    active, outcome = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), results)
    real = prior.classes.any(1)
    logs = jnp.log(jnp.maximum(outcome.inflation, 0.1))
    inflation = jnp.exp((logs * real).sum() / jnp.maximum(real.sum(), 1))
    regulator = (active.cause >= 0) & prior.hubs[active.cause]
    doubts = Doubts.of(active.kind, regulator, *jnp.divmod(active.grid, shape.noises), real)
    inflation, doubts = jax.tree.map(
        lambda old, new: MEMORY * old + (1 - MEMORY) * new,
        (chain_state.inflation, chain_state.doubts),
        (inflation, doubts),
    )
    return chain_state._replace(
        active=active,
        hierarchy=redraw_hierarchy(shared, prior, active, real, for_shared),
        inflation=inflation,
        doubts=doubts,
        inclusion=inclusion,
        signed=signed,
        habit=prior.hubs * outcome.signed.sum(0) / (outcome.inclusion.sum(0) + HABIT_PRIOR),
    ), outcome


def _add_rows(table: Array, rows: Array, first: Int[Array, ""]) -> Array:
    present = jax.lax.dynamic_slice_in_dim(table, first, len(rows))
    return jax.lax.dynamic_update_slice_in_dim(table, present + rows, first, 0)


def _noise_options(
    active: ActiveSet, sizes: tuple[int, int, int], uniforms: Float[Array, "4 target option"]
) -> tuple[Int[Array, "target option"], Int[Array, "target option"]]:
    """The present decay, noise and ridge, then others in which a random set of those is redrawn."""
    present = active.grid // sizes[1], active.grid % sizes[1], active.ridge
    moving = (uniforms[3, :, :3] < 0.5).T[:, :, None] & (jnp.arange(OPTIONS) > 0)
    decay, noise, ridge = (
        jnp.where(moves, (uniform * size).astype(jnp.int32), now[:, None])
        for now, size, moves, uniform in zip(present, sizes, moving, uniforms[:3], strict=True)
    )
    return decay * sizes[1] + noise, ridge


def _uniforms(key: PRNGKeyArray, *shapes: tuple[int, ...]) -> list[Array]:
    """Arrays in the open unit interval, from one call, as each call is slow to compile."""
    sizes = [int(np.prod(shape)) for shape in shapes]
    bits = jax.random.bits(key, (sum(sizes),), jnp.uint32)
    parts = jnp.split((bits + 0.5) / 2**32, np.cumsum(sizes)[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
