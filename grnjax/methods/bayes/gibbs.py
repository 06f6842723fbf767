"""A collapsed Gibbs sweep over a block of targets, under a spike-and-slab prior.

A cause outside a target's active set has a weight of exactly 0 (the spike), and one inside has a
Gaussian weight (the slab). Weights, noise variances and each cause's role are integrated out.

A sweep offers each cause in a few random kinds, of which the first is the one that the target holds,
if any. Each slot is then redrawn from all offers and from nothing, by rank-one formulas. The offers
are auxiliary variables, so the posterior stays exact.
"""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Float32, Int

from grnjax.methods.bayes.regression import Regression, Solution, solve

f32 = jnp.float32


class ActiveSet(NamedTuple):
    """The causes with a weight, one in each slot of each target. An empty slot holds -1.

    Attributes:
        setting: the target's place among the decay rates, noises, ridges and carries.
    """

    cause: Int[Array, "... slot"]
    kind: Int[Array, "... slot"]
    setting: Int[Array, "... 4"]


class Block(NamedTuple):
    """Some targets, with the class of each pair and how its sign leans, in hundredths."""

    targets: Int[Array, " target"]
    classes: Int[Array, "target cause"]
    lean: Int[Array, "target cause"]


class Odds(NamedTuple):
    """All that a block needs to know of the other targets.

    Attributes:
        edge: the prior odds that a cause regulates a target, by the pair's class.
        rival: the odds that it explains the target without regulating it.
        kinds: the chance of each kind for an edge and for a rival, over that of being offered.
        habit: how a cause's signs lean where the pair says nothing.
        power: what the likelihood is raised to.
    """

    edge: Float32[Array, "class cause"]
    rival: Float32[Array, " cause"]
    kinds: Float32[Array, "2 cause kind"]
    habit: Float32[Array, " cause"]
    power: Float[Array, ""]


class Chance(NamedTuple):
    """A sweep's random numbers: the kinds and settings on offer, and uniform variates."""

    offers: Int[Array, "copy cause"]
    swaps: Int[Array, " cause"]
    settings: Int[Array, "target option 4"]
    setting: Float[Array, " target"]
    slots: Float[Array, "slot 3 target"]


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


@jax.jit
def sweep(
    tables: Regression, block: Block, active: ActiveSet, odds: Odds, chance: Chance
) -> tuple[ActiveSet, Outcome]:
    """Redraw each target's setting, and then every slot once."""
    active, fit = _redraw_setting(tables, block.targets, active, odds, chance)
    return _redraw_slots(tables, block, active, fit, odds, chance)


def _choose(weights: Float[Array, "... option"], uniform: Float[Array, "..."]) -> Int[Array, "..."]:
    """One of a few options, in proportion to its weight."""
    count = weights.shape[-1]
    running = jnp.matmul(weights, jnp.tri(count, dtype=weights.dtype).T, precision="highest")
    passed = running < (uniform * running[..., -1]).astype(weights.dtype)[..., None]
    return passed.sum(-1, dtype=jnp.int32)


def _pick(values: Array, index: Array) -> Array:
    """`values[target, index[target]]`."""
    return values.at[jnp.arange(len(values)), index].get(mode="promise_in_bounds")


def _redraw_setting(
    tables: Regression,
    targets: Int[Array, " target"],
    active: ActiveSet,
    odds: Odds,
    chance: Chance,
) -> tuple[ActiveSet, Solution]:
    """Choose by their evidence among the present setting and others drawn from the prior."""
    options = jnp.hstack([active.setting[:, None], chance.settings])
    grid, ridge, scale = tables.at(options)
    on, column = active.cause >= 0, tables.lookup[active.cause, active.kind]
    plain = tables.columns[column] * on[..., None]
    weighted = tables.weighted[grid[:, :, None], column[:, None, :]] * scale[:, :, None] ** 2
    levels = tables.levels[grid, targets[:, None]] * scale
    gram = jnp.einsum("toap,tbp->toab", weighted, plain, precision="highest") * on[:, None, :, None]
    cross = jnp.einsum("top,tbp->tob", levels, plain, precision="highest")
    squares = tables.squares[grid, targets[:, None]]
    fits = solve((gram + gram.mT).astype(float) / 2, cross.astype(float), squares, ridge)
    evidence = -tables.volume[grid, targets[:, None]] - fits.volume
    evidence -= tables.freedom[targets, None] / 2 * jnp.log(fits.residual)
    option = _choose(jax.nn.softmax(odds.power * evidence), chance.setting)
    fit = Solution(*(_pick(part, option) for part in fits))
    fit = fit._replace(inverse=fit.inverse * on[:, :, None] * on[:, None, :])
    return active._replace(setting=_pick(options, option)), fit


class _Working(NamedTuple):
    """The state between two slots.

    Attributes:
        rows: the Gram entries of each active column with each offered one.
        norms: what the active columns leave of each offered column's square, with the ridge.
        cross: what they leave of its product with the target.
        live: the offers that stand, as a held kind replaces its cause's first.
        sums: those of `Outcome.inclusion` and `Outcome.signed`.
    """

    active: ActiveSet
    fit: Solution
    rows: Float32[Array, "slot target offer"]
    norms: Float32[Array, "target offer"]
    cross: Float32[Array, "target offer"]
    live: Bool[Array, "target offer"]
    free: Bool[Array, "target offer"]
    sums: tuple[Float32[Array, "target offer"], ...]


class _Prior(NamedTuple):
    """The odds of some columns as an edge and as a rival, and how an edge's sign leans."""

    edge: Float32[Array, "target column"]
    rival: Float32[Array, "target column"]
    lean: Float32[Array, "target column"]

    def given(self, z: Array) -> tuple[Array, Array, Array]:
        """Given a weight's z-score: the odds of the column, those of an edge, and those signed."""
        sign = jnp.tanh(0.85 * z)  # within 0.02 of 2 Φ(z) - 1
        agreement = 1 + self.lean * sign
        # That is too lenient far out in the tail, where it matters only if the sign is certain.
        edge = jnp.where((jnp.abs(self.lean) >= 1) & (agreement < 0.1), 0, self.edge)
        return edge * agreement + self.rival, edge * agreement, edge * (sign + self.lean)


def _redraw_slots(
    tables: Regression, block: Block, active: ActiveSet, fit: Solution, odds: Odds, chance: Chance
) -> tuple[ActiveSet, Outcome]:
    (copies, causes), (count, slots) = chance.offers.shape, active.cause.shape
    (grid, ridge, scale), freedom = tables.at(active.setting), tables.freedom[block.targets]
    everyone, width = jnp.arange(count), copies * causes
    # All targets share the first offers. Then come a target's held kinds, and another of each.
    shared = jnp.tile(jnp.arange(causes, dtype=jnp.int32), copies), chance.offers.ravel()
    own = jnp.tile(active.cause, 2), jnp.hstack([active.kind, chance.swaps[active.cause]])
    offered_cause, offered_kind = (
        jnp.hstack([jnp.tile(first, (count, 1)), rest])
        for first, rest in zip(shared, own, strict=True)
    )
    shared_columns, own_columns = (tables.columns[tables.lookup[each]] for each in (shared, own))
    place = jnp.arange(width + 2 * slots)
    # A draw is made in two stages, a lane and a place in it, as a long cumulative sum is slow.
    lane_size = math.isqrt(len(place))

    def prior_of(cause: Array, kind: Array) -> _Prior:
        classes, lean = (pairs[everyone[:, None], cause] for pairs in block[1:])
        edge, rival = odds.kinds[:, cause, kind] * (cause >= 0) * (classes > 0) / copies
        lean = jnp.where(lean == 0, odds.habit[cause], lean.astype(f32) / 100)
        return _Prior(odds.edge[classes, cause] * edge, odds.rival[cause] * rival, lean)

    def products(vectors: Array) -> Array:
        first = jnp.matmul(vectors, shared_columns.T, precision="highest")
        return jnp.concatenate([first, (vectors[..., None, :] * own_columns).sum(-1)], -1)

    def gram_rows(cause: Array, kind: Array) -> Array:
        return products(tables.weighted[grid, tables.lookup[cause, kind]] * scale**2)

    def each(values: Array) -> Array:
        return values.astype(f32)[:, None]

    def combine(rows: Array, amounts: Array) -> Array:
        return sum((each(amounts[:, slot]) * rows[slot] for slot in range(slots)), f32(0))

    def redraw(state: _Working, inputs: tuple[Array, Array]) -> tuple[_Working, None]:
        slot, uniform = inputs
        active, (inverse, weights, residual, volume) = state.active, state.fit
        cause, others = active.cause[:, slot], jnp.arange(slots) != slot

        # Empty the slot.
        dual = inverse[:, slot]
        own_norm = jnp.where(cause >= 0, 1 / dual[:, slot], 0)
        own_cross = own_norm * weights[:, slot]
        inverse = inverse - own_norm[:, None, None] * dual[:, :, None] * dual[:, None, :]
        inverse = inverse * others * others[:, None]
        residual = residual + own_cross * weights[:, slot]
        weights = (weights - own_cross[:, None] * dual) * others
        released = combine(state.rows, dual)
        norms = jnp.maximum(state.norms + each(own_norm) * released**2, each(ridge))
        cross = state.cross + each(own_cross) * released
        free = state.free | (offered_cause == cause[:, None])

        # Weigh the offers. A Metropolis step may first swap the held kind for the other.
        z = cross * jax.lax.rsqrt(norms * each(residual))
        fall = jnp.log(norms / each(ridge)) + each(freedom) * jnp.log(jnp.maximum(1 - z * z, 1e-6))
        total, *parts = prior.given(z * each(jnp.sqrt(freedom * odds.power)))
        logit = jnp.log(total) - (odds.power / 2).astype(f32) * fall
        held, other = width + slot, width + slots + slot
        swaps = jnp.log(uniform[2]) < logit[:, other] - logit[:, held]
        live = state.live ^ (swaps[:, None] & ((place == held) | (place == other)))
        logit = jnp.where(live & free, logit, -jnp.inf)
        top = jnp.maximum(logit.max(1, keepdims=True), 0)
        weight = jnp.exp(jnp.maximum(logit - top, -60)) * (logit > -jnp.inf)
        empties = ((active.cause < 0) | ~others).sum(1, keepdims=True, dtype=f32)
        lanes = jnp.pad(weight, ((0, 0), (0, -len(place) % lane_size))).reshape(
            count, -1, lane_size
        )
        options = jnp.hstack([empties * jnp.exp(-top), lanes.sum(2)])
        share = weight / options.sum(1, keepdims=True) / jnp.maximum(total, 1e-30)
        lane = _choose(options, uniform[0]) - 1
        offer = jnp.maximum(lane, 0) * lane_size + _choose(_pick(lanes, lane), uniform[1])
        offer = jnp.minimum(offer, len(place) - 1)

        # Fill it.
        cause, kind = (
            jnp.where(lane >= 0, _pick(offered_cause, offer), -1),
            _pick(offered_kind, offer),
        )
        step, gain = (lane >= 0) / _pick(norms, offer).astype(float), _pick(cross, offer)
        direction = ~others - (inverse * state.rows[:, everyone, offer].T[:, None, :]).sum(2)
        rows = state.rows.at[slot].set(gram_rows(cause, kind))
        taken = combine(rows, direction)
        return _Working(
            active._replace(
                cause=active.cause.at[:, slot].set(cause), kind=active.kind.at[:, slot].set(kind)
            ),
            Solution(
                inverse + step[:, None, None] * direction[:, :, None] * direction[:, None, :],
                weights + (step * gain)[:, None] * direction,
                jnp.maximum(residual - step * gain**2, 1e-6 * residual),
                volume,
            ),
            rows,
            norms - each(step) * taken**2,
            cross - each(step * gain) * taken,
            live,
            free & (offered_cause != cause[:, None]),
            tuple(old + share * part for old, part in zip(state.sums, parts, strict=True)),
        ), None

    prior, rows = prior_of(offered_cause, offered_kind), gram_rows(active.cause.T, active.kind.T)
    duals = jnp.einsum("tab,bto->ato", fit.inverse.astype(f32), rows, precision="highest")
    between, within = tables.norms[:, grid[:, None], tables.lookup[offered_cause, offered_kind]]
    norms = between + within * scale[:, -1:] ** 2 + each(ridge)
    norms -= sum(duals[slot] * rows[slot] for slot in range(slots))
    cross = products(tables.levels[grid, block.targets] * scale) - combine(rows, fit.weights)
    free = (offered_cause != active.cause.T[..., None]).all(0)
    tested = free & (prior.rival > 0)
    squared = cross**2 / jnp.maximum(norms, each(ridge)) * each(freedom / fit.residual)
    inflation = (squared * tested).sum(1) / jnp.maximum(tested.sum(1, dtype=f32), 1)

    live = (free | (place >= causes)) & (place < width + slots)
    state = _Working(active, fit, rows, norms, cross, live, free, (jnp.zeros_like(norms),) * 2)
    state, _ = jax.lax.scan(redraw, state, (jnp.arange(slots), chance.slots))
    inclusion, signed = (
        part[:, :width]
        .reshape(count, copies, -1)
        .sum(1)
        .at[everyone[:, None], own[0]]
        .add(part[:, width:])
        for part in state.sums
    )
    weights, variance = state.fit.weights, state.fit.residual / freedom
    errors = jnp.abs(jnp.diagonal(state.fit.inverse, axis1=1, axis2=2))
    errors = jnp.sqrt(errors * (variance / odds.power)[:, None])
    total, edge, _ = prior_of(*state.active[:2]).given(weights / jnp.maximum(errors, 1e-30))
    estimates = edge / jnp.maximum(total, 1e-30), weights, errors, variance, inflation
    return state.active, Outcome(inclusion, signed, *(part.astype(f32) for part in estimates))
