"""A Markov chain over the whole network."""

from functools import partial
from typing import NamedTuple

import jax
import jax.flatten_util
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Float32, Int, PRNGKeyArray

from grnjax.methods.bayes.beliefs import CERTAIN, Beliefs
from grnjax.methods.bayes.hierarchy import Hierarchy, redraw_hierarchy
from grnjax.methods.bayes.regression import Regression
from grnjax.methods.bayes.slots import Holdings, Odds, Outcome, choose, redraw_noise, redraw_slots

OPTIONS = 4
KNOBS = dict(
    base=1.25,
    own=0.0,
    all=1.0,
    conc=1e4,
    table=1.0,
    fam=1.0,
    grid=1.0,
    hub=0.4,
    hubsd=0.8,
    sign=1e9,
)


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
    """`chance` and `signed` are sums over the sweeps since the warm-up."""

    held: Holdings
    hierarchy: Hierarchy
    inflation: Float[Array, " target"]
    discount: Float[Array, ""]
    habit: Float32[Array, " cause"]
    chance: Float32[Array, "target cause"]
    signed: Float32[Array, "target cause"]
    kept: Kept


def start(tables: Regression, beliefs: Beliefs, slots: int, draws: int, grid: int) -> Walker:
    (targets, causes), grids, ridges = beliefs.classes.shape, len(tables.norms), len(tables.ridges)

    def holdings(*lead: int) -> Holdings:
        fills = ((-1, slots), (0, slots), (grid,), (ridges // 2,))
        return Holdings(*(np.full((*lead, *tail), fill, np.int32) for fill, *tail in fills))

    kinds = np.asarray(beliefs.kinds) / np.asarray(beliefs.kinds).sum(1, keepdims=True)
    shares = kinds, kinds[np.asarray(beliefs.family)], np.ones(grids), np.ones(ridges)
    estimates = np.zeros((draws, targets, slots), np.float32)
    sums = np.zeros((targets, causes), np.float32)
    return Walker(
        holdings(targets),
        Hierarchy(beliefs.popularity, beliefs.weight, *shares),
        np.ones(targets),
        np.ones(()),
        np.zeros(causes, np.float32),
        sums,
        sums,
        Kept(holdings(draws, targets), estimates, estimates, estimates[..., 0].copy()),
    )


@partial(jax.jit, static_argnames="shape")
def advance(
    tables: Regression,
    beliefs: Beliefs,
    walker: Walker,
    key: PRNGKeyArray,
    span: Int[Array, " 4"],
    knobs: Array,
    shape: Shape,
) -> Walker:
    """Run the sweeps numbered from `span[0]` up to `span[1]`.

    `span[2]` sweeps are warm-up, and every `span[3]`th draw after them is kept.
    """
    begin, end, warm_up, thinning = span

    def sweep(number: Array, walker: Walker) -> Walker:
        moved, outcome = _sweep(
            tables, beliefs, walker, jax.random.fold_in(key, number), knobs, shape
        )
        counts = number >= warm_up
        place = jnp.maximum(number - warm_up, 0) // thinning % len(walker.kept.weights)
        draw = Kept(moved.held, outcome.weights, outcome.errors, outcome.variance)
        return moved._replace(
            chance=walker.chance + counts * outcome.chance,
            signed=walker.signed + counts * outcome.signed,
            kept=jax.tree.map(lambda ring, new: ring.at[place].set(new), walker.kept, draw),
        )

    return jax.lax.fori_loop(begin, end, sweep, walker)


def likelihood_power(inflation, real, knobs):
    typical = jnp.exp(
        (jnp.log(jnp.maximum(inflation, 0.1)) * real).sum() / jnp.maximum(real.sum(), 1)
    )
    return 1 / (
        knobs[0]
        * jnp.maximum(inflation / typical, 0.5) ** knobs[1]
        * jnp.maximum(typical, 1) ** knobs[2]
    )


def _sweep(
    tables: Regression, beliefs: Beliefs, walker: Walker, key: PRNGKeyArray, knobs, shape: Shape
) -> tuple[Walker, Outcome]:
    (targets, causes), slots = beliefs.classes.shape, walker.held.cause.shape[1]
    blocks, shared = len(tables.views), walker.hierarchy
    for_shared, for_kinds, for_slots, for_noise = _uniforms(
        key,
        (3, 1 + sum(part.size for part in shared)),
        (blocks, shape.offers, causes),
        (blocks, slots, 3, targets // blocks),
        (blocks, 5, targets // blocks, OPTIONS),
    )
    real = beliefs.classes.any(1)
    power = likelihood_power(walker.inflation, real, knobs)
    log_popularity, log_weight = jnp.log(shared.popularity), jnp.log(shared.weight)
    log_popularity, log_weight, log_most = (
        part.astype(jnp.float32)
        for part in (log_popularity, log_weight, jnp.log(beliefs.most_odds))
    )

    def sweep_block(inputs: tuple) -> tuple[Holdings, Outcome]:
        (rows, held, classes, lean, power), view, for_kinds, for_slots, for_noise = inputs
        seen = tables._replace(index=tables.index[view])
        grid, ridge = _noise_options(
            held, for_noise[:4], len(shared.grid), len(shared.ridge), shape
        )
        log_prior = jnp.log(shared.grid[grid] * shared.ridge[ridge])
        held, fit = redraw_noise(
            seen, rows, held, (grid, ridge), log_prior, power, for_noise[4, :, 0]
        )
        log_odds = jnp.minimum(log_popularity + log_weight[classes], log_most[classes])
        odds = Odds(
            log_odds, jnp.where(lean == 0, walker.habit, lean.astype(jnp.float32) / CERTAIN), power
        )
        kinds = choose(shared.kinds, for_kinds)
        return redraw_slots(seen, rows, held, fit, odds, kinds, for_slots)

    by_target = jnp.arange(targets), walker.held, beliefs.classes, beliefs.lean, power
    by_block = jax.tree.map(lambda x: x.reshape(blocks, -1, *x.shape[1:]), by_target)
    results = jax.lax.map(sweep_block, (by_block, tables.views, for_kinds, for_slots, for_noise))
    held, outcome = jax.tree.map(lambda x: x.reshape(targets, *x.shape[2:]), results)
    return walker._replace(
        held=held,
        hierarchy=redraw_hierarchy(shared, beliefs, held, real, for_shared, knobs),
        habit=(beliefs.hubs * outcome.signed.sum(0) / (outcome.chance.sum(0) + knobs[9])).astype(
            jnp.float32
        ),
        discount=1 / power.mean(),
        inflation=0.8 * walker.inflation + 0.2 * outcome.inflation,
    ), outcome


def _noise_options(
    held: Holdings, uniforms: Float[Array, "4 target option"], grids: int, ridges: int, shape: Shape
) -> tuple[Int[Array, "target option"], Int[Array, "target option"]]:
    """The present grid point and ridge, and others that differ in a random set of coordinates."""
    present = held.grid // shape.noises, held.grid % shape.noises, held.ridge
    sizes = grids // shape.noises, shape.noises, ridges
    moving = (uniforms[3, :, :3] < 0.5).T[:, :, None] & (jnp.arange(OPTIONS) > 0)
    decay, noise, ridge = (
        jnp.where(moves, (uniform * size).astype(jnp.int32), now[:, None])
        for now, size, moves, uniform in zip(present, sizes, moving, uniforms[:3], strict=True)
    )
    return decay * shape.noises + noise, ridge


def _uniforms(key: PRNGKeyArray, *shapes: tuple[int, ...]) -> list[Array]:
    """Arrays in the open unit interval, from one call, as each call is slow to compile."""
    sizes = [int(np.prod(shape)) for shape in shapes]
    bits = jax.random.bits(key, (sum(sizes),), jnp.uint32)
    parts = jnp.split((bits + 0.5) / 2**32, np.cumsum(sizes)[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]
