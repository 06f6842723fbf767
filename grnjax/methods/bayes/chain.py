"""A Markov chain over the whole network."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Float32, Int, PRNGKeyArray

from grnjax.methods.bayes.beliefs import CERTAIN, Beliefs
from grnjax.methods.bayes.credit import Doubts
from grnjax.methods.bayes.hierarchy import Hierarchy, redraw_hierarchy
from grnjax.methods.bayes.regression import Regression
from grnjax.methods.bayes.slots import Holdings, Odds, Outcome, choose, redraw_noise, redraw_slots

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

    held: Holdings
    weights: Float32[Array, "draw target slot"]
    errors: Float32[Array, "draw target slot"]
    variance: Float32[Array, "draw target"]


class Walker(NamedTuple):
    """A chain's state.

    Attributes:
        inflation: a running mean of the squared z-scores of the causes that targets do not hold.
            It is 1 if the model is right, and the evidence is divided by it if it is more.
        doubts: running means too.
        habit: the mean sign of each regulator's edges, shrunk towards 0.
        chance: a sum over the sweeps since the warm-up, as is `signed`.
    """

    held: Holdings
    hierarchy: Hierarchy
    inflation: Float[Array, ""]
    doubts: Doubts
    habit: Float32[Array, " cause"]
    chance: Float32[Array, "target cause"]
    signed: Float32[Array, "target cause"]
    kept: Kept


def start(tables: Regression, beliefs: Beliefs, slots: int, draws: int, grid: int) -> Walker:
    """The empty network. It is made of NumPy arrays, so that nothing is compiled for it."""
    (targets, causes), grids, ridges = beliefs.classes.shape, len(tables.norms), len(tables.ridges)

    def holdings(*lead: int) -> Holdings:
        fills = ((-1, slots), (0, slots), (grid,), (ridges // 2,))
        return Holdings._make(np.full((*lead, *tail), fill, np.int32) for fill, *tail in fills)

    shares = np.asarray(beliefs.kinds, float), np.ones(grids), np.ones(ridges)
    estimates = np.zeros((draws, targets, slots), np.float32)
    sums = np.zeros((targets, causes), np.float32)
    kept = Kept._make((holdings(draws, targets), estimates, estimates, estimates[..., 0]))
    hierarchy = Hierarchy._make((beliefs.popularity, beliefs.weight, *shares))
    running = np.ones(()), Doubts._make([np.zeros(())] * 2)
    return Walker._make((holdings(targets), hierarchy, *running, sums[0], sums, sums, kept))


@partial(jax.jit, static_argnames="shape")
def advance(
    tables: Regression,
    beliefs: Beliefs,
    walker: Walker,
    key: PRNGKeyArray,
    span: Int[np.ndarray, " 4"],
    shape: Shape,
) -> Walker:
    """Run the sweeps numbered from `span[0]` up to `span[1]`.

    The first `span[2]` of a chain are warm-up, and every `span[3]`th draw after them is kept.
    """
    begin, end, warm_up, thinning = span

    def sweep(number: Array, walker: Walker) -> Walker:
        fresh = jax.random.fold_in(key, number)
        moved, outcome = _sweep(tables, beliefs, walker, fresh, number >= warm_up, shape)
        place = jnp.maximum(number - warm_up, 0) // thinning % len(walker.kept.weights)
        draw = Kept(moved.held, outcome.weights, outcome.errors, outcome.variance)
        kept = jax.tree.map(lambda ring, new: ring.at[place].set(new), walker.kept, draw)
        return moved._replace(kept=kept)

    return jax.lax.fori_loop(begin, end, sweep, walker)


def _sweep(
    tables: Regression,
    beliefs: Beliefs,
    walker: Walker,
    key: PRNGKeyArray,
    counts: Bool[Array, ""],
    shape: Shape,
) -> tuple[Walker, Outcome]:
    """The outcome's `chance` and `signed` are summed over each block's targets."""
    (targets, causes), slots = beliefs.classes.shape, walker.held.cause.shape[1]
    blocks, shared = len(tables.views), walker.hierarchy
    for_shared, *for_blocks = _uniforms(
        key,
        (3, 1 + sum(part.size for part in shared)),
        (blocks, shape.offers, causes),
        (blocks, slots, 3, targets // blocks),
        (blocks, 5, targets // blocks, OPTIONS),
    )
    power = 1 / (beliefs.caution * jnp.maximum(walker.inflation, beliefs.repetition))
    log_popularity, log_weight, log_most = (
        jnp.log(part).astype(jnp.float32)
        for part in (shared.popularity, shared.weight, beliefs.most_odds)
    )

    def sweep_block(sums: tuple[Array, ...], inputs: tuple) -> tuple[tuple[Array, ...], tuple]:
        (rows, held, classes, lean), view, for_kinds, for_slots, for_noise = inputs
        seen = tables._replace(lookup=tables.lookup[view])
        sizes = len(shared.grid) // shape.noises, shape.noises, len(shared.ridge)
        grid, ridge = _noise_options(held, sizes, for_noise[:4])
        log_prior = jnp.log(shared.grid[grid] * shared.ridge[ridge])
        held, fit = redraw_noise(
            seen, rows, held, (grid, ridge), log_prior, power, for_noise[4, :, 0]
        )
        odds = Odds(
            jnp.minimum(log_popularity + log_weight[classes], log_most[classes]),
            jnp.where(lean == 0, walker.habit, lean.astype(jnp.float32) / CERTAIN),
            power,
            walker.doubts,
            held.grid // shape.noises,
        )
        kinds = choose(shared.kinds[beliefs.family], for_kinds)
        held, outcome = redraw_slots(seen, rows, held, fit, odds, kinds, for_slots)
        # Added in place, since a second copy of all pairs would be much of a genome's memory.
        sums = tuple(
            _add_rows(old, counts * new, rows[0])
            for old, new in zip(sums, (outcome.chance, outcome.signed), strict=True)
        )
        totals = {"chance": outcome.chance.sum(0)[None], "signed": outcome.signed.sum(0)[None]}
        return sums, (held, outcome._replace(**totals))

    by_target = jnp.arange(targets), walker.held, beliefs.classes, beliefs.lean
    by_block = jax.tree.map(lambda x: x.reshape(blocks, -1, *x.shape[1:]), by_target)
    (chance, signed), results = jax.lax.scan(
        sweep_block, (walker.chance, walker.signed), (by_block, tables.views, *for_blocks)
    )
    held, outcome = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), results)
    real = beliefs.classes.any(1)
    logs = jnp.log(jnp.maximum(outcome.inflation, 0.1))
    inflation = jnp.exp((logs * real).sum() / jnp.maximum(real.sum(), 1))
    regulator = (held.cause >= 0) & beliefs.hubs[held.cause]
    doubts = Doubts.of(held.kind, regulator, *jnp.divmod(held.grid, shape.noises), real)
    inflation, doubts = jax.tree.map(
        lambda old, new: MEMORY * old + (1 - MEMORY) * new,
        (walker.inflation, walker.doubts),
        (inflation, doubts),
    )
    return walker._replace(
        held=held,
        hierarchy=redraw_hierarchy(shared, beliefs, held, real, for_shared),
        inflation=inflation,
        doubts=doubts,
        chance=chance,
        signed=signed,
        habit=beliefs.hubs * outcome.signed.sum(0) / (outcome.chance.sum(0) + HABIT_PRIOR),
    ), outcome


def _add_rows(table: Array, rows: Array, first: Int[Array, ""]) -> Array:
    present = jax.lax.dynamic_slice_in_dim(table, first, len(rows))
    return jax.lax.dynamic_update_slice_in_dim(table, present + rows, first, 0)


def _noise_options(
    held: Holdings, sizes: tuple[int, int, int], uniforms: Float[Array, "4 target option"]
) -> tuple[Int[Array, "target option"], Int[Array, "target option"]]:
    """The present decay, noise and ridge, then others in which a random set of those is redrawn."""
    present = held.grid // sizes[1], held.grid % sizes[1], held.ridge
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
