"""A collapsed Gibbs sweep over a block of targets, under a spike-and-slab prior.

A cause outside a target's active set has a weight of exactly 0 (the spike), and one inside has a
Gaussian weight (the slab). Weights, noise variances and each cause's role are integrated out.

A sweep offers each cause in a few random kinds, of which the first is the one that a target holds,
if any. Each slot is then redrawn from all offers and from nothing, by rank-one formulas. The offers
are auxiliary variables, so the posterior stays exact.
"""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Float32, Int

from grnjax.methods.bayes.active import ActiveSet, Block, Chance, Odds
from grnjax.methods.bayes.moves import RIDGE
from grnjax.methods.bayes.offers import Offers, Prior
from grnjax.methods.bayes.regression import Moments, Regression, Solution, solve, times
from grnjax.methods.bayes.slots import Setting, Working, begin, redraw_slot


class Outcome(NamedTuple):
    """What a sweep learnt.

    Attributes:
        inclusion: the conditional probability of each edge, to be averaged over sweeps.
        signed: likewise, that of a positive weight less that of a negative one.
        edge: the probability that the cause in a slot is there as a regulator.
        inflation: the mean squared z-score of inactive causes: 1 if the noise model is right.
    """

    inclusion: Float32[Array, "target cause"]
    signed: Float32[Array, "target cause"]
    edge: Float32[Array, "target slot"]
    weights: Float32[Array, "target slot"]
    errors: Float32[Array, "target slot"]
    variance: Float32[Array, " target"]
    inflation: Float32[Array, " target"]


def sweep(
    tables: Regression, block: Block, active: ActiveSet, odds: Odds, chance: Chance
) -> tuple[ActiveSet, Outcome]:
    """Redraw each target's setting, and then every slot once."""
    step = partial(_redraw_setting, tables, block.targets, odds)
    active, fits = jax.lax.scan(step, active, chance.settings)
    fit, moments = jax.tree.map(lambda part: part[-1], fits)
    offers = Offers.of(tables, block, active, odds, chance)
    setting = Setting(*tables.at(active.setting), tables.freedom[block.targets], odds.power)
    state = begin(tables, block.targets, active, offers, setting, fit, moments)
    inflation, slots = state.inflation(offers, setting), jnp.arange(len(chance.slots))
    redraw = partial(redraw_slot, tables, active, offers, setting)
    state = state.emptied(slots[0], active, offers)
    state, _ = jax.lax.scan(redraw, state, (slots, chance.slots))

    on, everyone = state.held.T >= 0, jnp.arange(len(block.targets))
    held = (part[everyone, state.held].T for part in (offers.cause, offers.kind, *offers.prior))
    (cause, kind, *prior), fit = held, state.fit.settled()
    weights, variance = fit.weights.T, fit.residual / setting.freedom
    errors = jnp.sqrt(jnp.abs(jnp.diagonal(fit.inverse)) * (variance / odds.power)[:, None])
    total, edge, _ = Prior(*prior).given(weights / jnp.maximum(errors, 1e-30))
    estimates = on * edge / jnp.maximum(total, 1e-30), on * weights, errors, variance, inflation
    parts = *_by_cause(state, active, *chance.offers.shape), *estimates
    active = ActiveSet(jnp.where(on, cause, -1), kind, active.setting)
    return active, Outcome(*(part.astype(jnp.float32) for part in parts))


def _by_cause(
    state: Working, first: ActiveSet, copies: int, causes: int
) -> list[Float[Array, "target cause"]]:
    (count, slots), shared = first.cause.shape, copies * causes
    return [
        part[:, :shared]
        .reshape(count, copies, causes)
        .sum(1)
        .at[jnp.arange(count)[:, None], first.cause]
        .add(part[:, shared : shared + slots])
        for part in state.sums
    ]


def _redraw_setting(
    tables: Regression,
    targets: Int[Array, " target"],
    odds: Odds,
    active: ActiveSet,
    uniform: Float32[Array, "target 6"],
) -> tuple[ActiveSet, tuple[Solution, Moments]]:
    """A Metropolis step to another setting but for its ridge, and then one to that ridge."""
    other, hurdles = odds.moves.propose(active.setting, uniform)
    both = active.setting, other
    on, column = active.cause >= 0, tables.lookup[active.cause, active.kind]
    plain, grams, crosses = tables.columns[column], [], []
    for grid, _, scale in map(tables.at, both):
        grams.append(times(plain, tables.weigh(grid[:, None], column, scale[:, None]).mT))
        crosses.append(times(plain, (tables.levels[grid, targets] * scale)[..., None])[..., 0])
    options, gram, cross = map(jnp.stack, (both, grams, crosses))
    moments = Moments((gram + gram.mT) / 2 * on[:, None] * on[..., None], cross * on)
    grid, ridge, _ = tables.at(options)
    # All four fits are made at once: each ridge, with the rest of each setting.
    gram, cross, squares = (
        jnp.stack([part] * 2).astype(float) for part in (*moments, tables.squares[grid, targets])
    )
    fits = solve(gram, cross, squares, jnp.stack([ridge] * 2, 1))
    evidence = -tables.volume[grid, targets] - fits.volume
    evidence = odds.power * (evidence - tables.freedom[targets] / 2 * jnp.log(fits.residual))
    moves = evidence[0, 1] - evidence[0, 0] > hurdles[0]
    before, after = jnp.where(moves, evidence[:, 1], evidence[:, 0])
    shifts = after - before > hurdles[1]
    fit = Solution(*(_either(moves, *_either(shifts, *part, skip=1)) for part in fits))
    fit = fit._replace(inverse=fit.inverse * on[:, :, None] * on[:, None, :])
    taken = jnp.where(jnp.arange(options.shape[2]) == RIDGE, shifts[:, None], moves[:, None])
    active = active._replace(setting=jnp.where(taken, other, active.setting))
    return active, (fit, Moments(*(_either(moves, *part) for part in moments)))


def _either(changes: Bool[Array, " target"], old: Array, new: Array, skip: int = 0) -> Array:
    """The target's axis comes after `skip` others."""
    return jnp.where(changes.reshape(-1, *[1] * (old.ndim - 1 - skip)), new, old)
