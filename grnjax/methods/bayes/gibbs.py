"""A collapsed Gibbs sweep over a block of targets, under a spike-and-slab prior.

A cause outside a target's active set has a weight of exactly 0 (the spike), and one inside has a
Gaussian weight (the slab). Weights and noise variances are integrated out.

A sweep offers each cause in a few kinds drawn from their prior: the working set. Each slot is then
redrawn from the whole working set, from what it holds, and from nothing, by rank-one formulas.
Treating the offered kinds as auxiliary variables keeps the posterior exact.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Float32, Int

from grnjax.methods.bayes.credit import Doubts
from grnjax.methods.bayes.regression import Regression, Solution, solve

f32 = jnp.float32


class ActiveSet(NamedTuple):
    """The causes with a weight, one in each slot of each target. An empty slot holds -1."""

    cause: Int[Array, "... slot"]
    kind: Int[Array, "... slot"]
    grid: Int[Array, "..."]
    ridge: Int[Array, "..."]


class Odds(NamedTuple):
    """The prior of a block's targets.

    Attributes:
        lean: from -1 for a weight that must be negative to +1 for one that must be positive.
        inverse_temperature: what the likelihood is raised to.
        decay: the place of each target's decay rate on the grid.
    """

    log_odds: Float32[Array, "target cause"]
    lean: Float32[Array, "target cause"]
    inverse_temperature: Float[Array, ""]
    doubts: Doubts
    decay: Int[Array, " target"]


class Outcome(NamedTuple):
    """What a sweep learnt.

    Attributes:
        inclusion: each cause's conditional inclusion probability, to be averaged over sweeps.
        signed: likewise, that of a positive weight less that of a negative one.
        inflation: the mean squared z-score of inactive causes: 1 if the noise model is right.
    """

    inclusion: Float32[Array, "target cause"]
    signed: Float32[Array, "target cause"]
    weights: Float32[Array, "target slot"]
    errors: Float32[Array, "target slot"]
    variance: Float32[Array, " target"]
    inflation: Float32[Array, " target"]


def choose(weights: Float[Array, "... option"], uniform: Float[Array, "..."]) -> Int[Array, "..."]:
    """One of a few options, in proportion to its weight."""
    count = weights.shape[-1]
    running = jnp.matmul(weights, jnp.tri(count, dtype=weights.dtype).T, precision="highest")
    passed = running < (uniform * running[..., -1]).astype(weights.dtype)[..., None]
    return passed.sum(-1, dtype=jnp.int32)


def pick(values: Array, index: Array) -> Array:
    """`values[target, index[target]]`."""
    return values.at[jnp.arange(len(values)), index].get(mode="promise_in_bounds")


def redraw_noise(
    tables: Regression,
    targets: Int[Array, " target"],
    active: ActiveSet,
    proposed: tuple[Int[Array, "target option"], Int[Array, "target option"]],
    log_prior: Float[Array, "target option"],
    inverse_temperature: Float[Array, ""],
    uniform: Float[Array, " target"],
) -> tuple[ActiveSet, Solution]:
    """Choose among options for the grid point and ridge, the first being the present ones."""
    grid, ridge = proposed
    on = active.cause >= 0
    column = tables.lookup[active.cause, active.kind]
    plain = tables.columns[column] * on[..., None]
    weighted = tables.weighted[grid[:, :, None], column[:, None, :]]
    levels = tables.levels[grid, targets[:, None]]
    gram = jnp.einsum("toap,tbp->toab", weighted, plain, precision="highest") * on[:, None, :, None]
    cross = jnp.einsum("top,tbp->tob", levels, plain, precision="highest")
    squares = tables.squares[grid, targets[:, None]]
    gram = (gram + gram.mT).astype(float) / 2
    fits = solve(gram, cross.astype(float), squares, tables.ridges[ridge])
    evidence = -tables.volume[grid, targets[:, None]] - fits.volume
    evidence -= tables.freedom[targets, None] / 2 * jnp.log(fits.residual)
    option = choose(jax.nn.softmax(inverse_temperature * evidence + log_prior), uniform)
    fit = Solution(*(pick(part, option) for part in fits))
    fit = fit._replace(inverse=fit.inverse * on[:, :, None] * on[:, None, :])
    return active._replace(grid=pick(grid, option), ridge=pick(ridge, option)), fit


class _Working(NamedTuple):
    """The state between two slots.

    Attributes:
        rows: the Gram entries of each active column with each offered one.
        norms: what the active columns leave of each offered column's square, with the ridge.
        cross: what they leave of its product with the target.
    """

    active: ActiveSet
    fit: Solution
    rows: Float32[Array, "slot target offer"]
    norms: Float32[Array, "target offer"]
    cross: Float32[Array, "target offer"]
    free: Bool[Array, "target offer"]
    inclusion: Float32[Array, "target offer"]
    signed: Float32[Array, "target offer"]


def gibbs_sweep(
    tables: Regression,
    targets: Int[Array, " target"],
    active: ActiveSet,
    fit: Solution,
    odds: Odds,
    kinds: Int[Array, "copy cause"],
    uniforms: Float[Array, "slot 3 target"],
) -> tuple[ActiveSet, Outcome]:
    """Redraw every slot once, offering `kinds`."""
    (copies, causes), (count, slots) = kinds.shape, active.cause.shape
    offered_cause = jnp.tile(jnp.arange(causes, dtype=jnp.int32), copies)
    offered_kind = kinds.ravel()
    offered = tables.lookup[offered_cause, offered_kind]
    offers = tables.columns[offered].T
    log_odds = jnp.tile(odds.log_odds, copies) - jnp.log(f32(copies))
    lean = jnp.tile(odds.lean, copies)
    # A draw is made in two stages, a lane and a place in it, as a long cumulative sum is slow.
    lane_count = math.gcd(len(offered), 2 ** (len(offered).bit_length() // 2))
    ridge, freedom = tables.ridges[active.ridge], tables.freedom[targets]

    def products(vectors: Array) -> Array:
        return jnp.matmul(vectors, offers, precision="highest")

    def gram_rows(cause: Array, kind: Array) -> Array:
        return products(tables.weighted[active.grid, tables.lookup[cause, kind]])

    def each(values: Array) -> Array:
        return values.astype(f32)[:, None]

    def combine(rows: Array, amounts: Array) -> Array:
        return sum((each(amounts[:, slot]) * rows[slot] for slot in range(slots)), f32(0))

    def weigh(norm: Array, cross: Array, residual: Array, log_odds: Array, lean: Array) -> tuple:
        """The log weight of adding a column, and its expected sign."""
        norm = jnp.maximum(norm, each(ridge))
        z = cross * jax.lax.rsqrt(norm * each(residual))
        fall = jnp.log(norm / each(ridge)) + each(freedom) * jnp.log(jnp.maximum(1 - z * z, 1e-6))
        # tanh(0.85 z) is within 0.02 of 2 Φ(z) - 1.
        sign = jnp.tanh(z * each(0.85 * jnp.sqrt(freedom * odds.inverse_temperature)))
        agreement = jnp.maximum(1 + lean * sign, 1e-30)
        # That is too lenient far out in the tail, where it matters only if the sign is certain.
        log_odds = jnp.where((jnp.abs(lean) >= 1) & (agreement < 0.1), -jnp.inf, log_odds)
        tempered = (odds.inverse_temperature / 2).astype(f32) * fall
        return log_odds - tempered + jnp.log(agreement), (sign + lean) / agreement

    def redraw(state: _Working, inputs: tuple[Array, Array]) -> tuple[_Working, tuple]:
        slot, uniform = inputs
        active, (inverse, weights, residual, _) = state.active, state.fit
        cause, kind = active.cause[:, slot], active.kind[:, slot]

        # Empty the slot.
        dual = inverse[:, slot]
        own_norm = jnp.where(cause >= 0, 1 / dual[:, slot], 0)
        own_cross = own_norm * weights[:, slot]
        others = jnp.arange(slots) != slot
        inverse = inverse - own_norm[:, None, None] * dual[:, :, None] * dual[:, None, :]
        inverse = inverse * others * others[:, None]
        residual = residual + own_cross * weights[:, slot]
        weights = (weights - own_cross[:, None] * dual) * others
        released = combine(state.rows, dual)
        norms = state.norms + each(own_norm) * released**2
        cross = state.cross + each(own_cross) * released
        own = offered_cause == cause[:, None]
        own_odds = jnp.where(cause >= 0, pick(log_odds, cause), -jnp.inf)
        # The active kind stands in for its cause's first offer, unless a Metropolis step swaps.
        pair, pair_sign = weigh(
            jnp.stack([own_norm.astype(f32), pick(norms, cause)], 1),
            jnp.stack([own_cross.astype(f32), pick(cross, cause)], 1),
            residual,
            own_odds[:, None],
            each(pick(lean, cause)),
        )
        swaps = each(jnp.log(uniform[2])) < pair[:, 1:] - pair[:, :1]
        own_logit, own_sign = jnp.where(swaps, -jnp.inf, pair[:, :1]), pair_sign[:, :1]
        allowed = state.free | (own & (swaps | (jnp.arange(len(offered)) >= causes)))
        logit, sign = weigh(norms, cross, residual, jnp.where(allowed, log_odds, -jnp.inf), lean)
        top = jnp.maximum(jnp.maximum(logit.max(1, keepdims=True), own_logit), 0)
        weight = jnp.exp(jnp.maximum(logit - top, -80)) * (logit > -jnp.inf)
        empties = ((active.cause < 0) | ~others).sum(1, keepdims=True, dtype=f32)
        lanes = weight.reshape(count, lane_count, -1)
        options = jnp.hstack([empties * jnp.exp(-top), jnp.exp(own_logit - top), lanes.sum(2)])
        total = options.sum(1, keepdims=True)
        option = choose(options, uniform[0])
        lane = jnp.maximum(option - 2, 0)
        offer = lane * lanes.shape[2] + choose(pick(lanes, lane), uniform[1])

        # Fill it.
        stays, filled = option == 1, option > 0
        new_cause = jnp.where(stays, cause, jnp.where(filled, offered_cause[offer], -1))
        new_kind = jnp.where(stays, kind, offered_kind[offer])
        norm = jnp.maximum(jnp.where(stays, own_norm, pick(norms, offer)), ridge)
        gain = jnp.where(stays, own_cross, pick(cross, offer))
        overlap = state.rows[:, jnp.arange(count), offer].T
        direction = ~others - (inverse * overlap[:, None, :]).sum(2)
        direction = jnp.where(stays[:, None], own_norm[:, None] * dual, direction)
        scale = filled / norm
        rows = state.rows.at[slot].set(gram_rows(new_cause, new_kind))
        taken = combine(rows, direction)
        fit = Solution(
            inverse + scale[:, None, None] * direction[:, :, None] * direction[:, None, :],
            weights + (scale * gain)[:, None] * direction,
            jnp.maximum(residual - scale * gain**2, 1e-6 * residual),
            state.fit.volume,
        )
        active = active._replace(
            cause=active.cause.at[:, slot].set(new_cause),
            kind=active.kind.at[:, slot].set(new_kind),
        )
        inclusion = (
            weight / total * odds.doubts.credit(offered_kind, odds.decay[:, None]).astype(f32)
        )
        state = _Working(
            active,
            fit,
            rows,
            norms - each(scale) * taken**2,
            cross - each(scale * gain) * taken,
            (state.free | own) & (offered_cause != new_cause[:, None]),
            state.inclusion + inclusion,
            state.signed + inclusion * sign,
        )
        kept = options[:, 1] / total[:, 0] * odds.doubts.credit(kind, odds.decay).astype(f32)
        return state, (kept, kept * own_sign[:, 0])

    rows = gram_rows(active.cause.T, active.kind.T)
    duals = jnp.einsum("tab,bto->ato", fit.inverse.astype(f32), rows, precision="highest")
    explained = sum(duals[slot] * rows[slot] for slot in range(slots))
    norms = tables.norms[:, offered][active.grid] + each(ridge) - explained
    cross = products(tables.levels[active.grid, targets]) - combine(rows, fit.weights)
    everyone = jnp.arange(count)
    place = jnp.where(active.cause >= 0, active.cause, causes).T
    free = jnp.ones((count, causes), bool).at[everyone, place].set(False, mode="drop")
    tested = jnp.tile(free, copies) & (log_odds > -jnp.inf)
    squared = cross**2 / jnp.maximum(norms, each(ridge)) * each(freedom / fit.residual)
    inflation = (squared * tested).sum(1) / jnp.maximum(tested.sum(1, dtype=f32), 1)

    zeros = jnp.zeros_like(norms)
    state = _Working(active, fit, rows, norms, cross, jnp.tile(free, copies), zeros, zeros)
    state, kept = jax.lax.scan(redraw, state, (jnp.arange(slots), uniforms))
    inclusion, signed = (
        fresh.reshape(count, copies, causes).sum(1).at[everyone, place].add(old, mode="drop")
        for fresh, old in zip((state.inclusion, state.signed), kept, strict=True)
    )
    variance = state.fit.residual / freedom
    errors = (
        jnp.diagonal(state.fit.inverse, axis1=1, axis2=2)
        * (variance / odds.inverse_temperature)[:, None]
    )
    estimates = state.fit.weights, jnp.sqrt(jnp.abs(errors)), variance, inflation
    return state.active, Outcome(inclusion, signed, *(part.astype(f32) for part in estimates))
