"""Redrawing the slots of a block of targets, one after another, by rank-one changes."""

from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Float32, Int

from grnjax.methods.bayes.active import ActiveSet
from grnjax.methods.bayes.offers import LANE, Offers, beside
from grnjax.methods.bayes.regression import Moments, Regression, Solution, times

f32 = jnp.float32


class Setting(NamedTuple):
    """What stays fixed while the slots are redrawn."""

    grid: Int[Array, " target"]
    ridge: Float[Array, " target"]
    scale: Float32[Array, "target row"]
    freedom: Float[Array, " target"]
    power: Float[Array, ""]


class Fit(NamedTuple):
    """A `Solution` with the target as its last axis, along which loops vectorise.

    Attributes:
        pending: outer products that are still to be taken from `inverse`. They wait for the next
            slot, since XLA's CPU code does not vectorise a loop that also looks their factors up.
    """

    inverse: Float[Array, "slot slot target"]
    weights: Float[Array, "slot target"]
    residual: Float[Array, " target"]
    pending: tuple[tuple[Array, Array], ...]

    def settled(self) -> "Fit":
        change = sum(left[:, None] * right for left, right in self.pending)
        return self._replace(inverse=self.inverse - change, pending=())

    def row(self, slot: Int[Array, ""]) -> Float[Array, "slot target"]:
        return self.inverse[slot] - sum(left[slot] * right for left, right in self.pending)


class Working(NamedTuple):
    """The state between two changes.

    Attributes:
        held: the offer in each slot, or -1.
        rows: the Gram entries of each active column with each offered one.
        first_rows: those at the start of the sweep.
        norms: what the active columns leave of each offered column's square, with the ridge.
        cross: what they leave of its product with the target.
        live: the offers that stand, as a held kind replaces its cause's first.
        free: those whose cause is in no slot.
        sums: those of `Outcome.inclusion` and `Outcome.signed`.
    """

    held: Int[Array, "slot target"]
    fit: Fit
    rows: Float32[Array, "target slot offer"]
    first_rows: Float32[Array, "target slot offer"]
    norms: Float32[Array, "target offer"]
    cross: Float32[Array, "target offer"]
    live: Bool[Array, "target offer"]
    free: Bool[Array, "target offer"]
    sums: tuple[Float32[Array, "target offer"], ...]

    def changed(
        self,
        mix: Float[Array, "slot target"],
        norm: Float[Array, " target"],
        cross: Float[Array, " target"],
    ) -> "Working":
        """Give a combination of the active columns back to the residual, or with a negative
        `norm` take it. `cross` is its product with the target."""
        fit, moved = self.fit, _combine(self.rows, mix)
        fit = Fit(
            fit.inverse,
            fit.weights - norm * cross * mix,
            jnp.maximum(fit.residual + norm * cross**2, 1e-6 * fit.residual),
            (*fit.pending, (norm * mix, mix)),
        )
        norms, cross = self.norms + _each(norm) * moved**2, self.cross + _each(norm * cross) * moved
        return self._replace(fit=fit, norms=norms, cross=cross)

    def emptied(self, slot: Int[Array, ""], first: ActiveSet, offers: Offers) -> "Working":
        """A slot past the last leaves the fit as it is."""
        here, dual = jnp.arange(len(self.held))[:, None] == slot, self.fit.row(slot)
        norm = jnp.where((self.held[slot] >= 0) & here.any(), 1 / dual[slot], 0)
        return self.changed(dual, norm, self.fit.weights[slot])._replace(
            held=jnp.where(here, -1, self.held),
            free=self.free | (offers.cause == first.cause[:, slot, None]),
        )

    def z(self, setting: Setting) -> tuple[Float32[Array, "target offer"], ...]:
        """Each offer's partial correlation with the target, and its norm."""
        norms = jnp.maximum(self.norms, _each(setting.ridge))
        return self.cross * jax.lax.rsqrt(norms * _each(self.fit.residual)), norms

    def inflation(self, offers: Offers, setting: Setting) -> Float[Array, " target"]:
        tested = self.free & (offers.prior.rival > 0)
        total = (self.z(setting)[0] ** 2 * tested).sum(1) * setting.freedom
        return total / jnp.maximum(tested.sum(1, dtype=f32), 1)


def begin(
    tables: Regression,
    targets: Int[Array, " target"],
    active: ActiveSet,
    offers: Offers,
    setting: Setting,
    fit: Solution,
    moments: Moments,
) -> Working:
    (grid, ridge, scale, *_), slots = setting, active.cause.shape[1]
    held = tables.weigh(grid[:, None], tables.lookup[active.cause, active.kind], scale[:, None])
    rows = beside(times(held, offers.shared), moments.gram)
    cross = beside(times(tables.levels[grid, targets] * scale, offers.shared), moments.cross)
    between, within = (part[grid[:, None], offers.column] for part in tables.norms)
    duals = times(fit.inverse.astype(f32), rows)
    norms = between + within * scale[:, -1:] ** 2 + _each(ridge)
    norms -= sum(duals[:, slot] * rows[:, slot] for slot in range(slots))
    free = reduce(jnp.logical_and, (offers.cause != cause[:, None] for cause in active.cause.T))
    own = offers.shared.shape[1] + jnp.arange(slots, dtype=jnp.int32)
    nothing = jnp.zeros_like(fit.weights.T)
    return Working(
        jnp.where(active.cause >= 0, own, -1).T,
        Fit(fit.inverse.transpose(1, 2, 0), fit.weights.T, fit.residual, ((nothing, nothing),)),
        rows,
        rows,
        norms,
        cross - _combine(rows, fit.weights.T),
        free | (jnp.arange(free.shape[1]) >= len(tables.lookup)),
        free,
        (jnp.zeros_like(norms),) * 2,
    )


def redraw_slot(
    tables: Regression,
    first: ActiveSet,
    offers: Offers,
    setting: Setting,
    state: Working,
    inputs: tuple[Int[Array, ""], Float32[Array, "3 target"]],
) -> tuple[Working, None]:
    """Fill the slot that was just emptied, or leave it so, and empty the next."""
    (slot, uniform), state = inputs, state._replace(fit=state.fit.settled())
    z, norms = state.z(setting)
    fall = jnp.log(norms * _each(1 / setting.ridge))
    fall += _each(setting.freedom) * jnp.log(jnp.maximum(1 - z * z, 1e-6))
    odds, *parts = offers.prior.given(z * _each(jnp.sqrt(setting.freedom * setting.power)))
    evidence = jnp.where(odds > 0, -(setting.power / 2).astype(f32) * fall, -jnp.inf)

    # A Metropolis step may first swap the held kind for its cause's first offer.
    own, other = offers.shared.shape[1] + slot, first.cause[:, slot]
    gain = jnp.exp(_pick(evidence, other) - evidence[:, own]) * _pick(odds, other)
    swaps, place = (other >= 0) & (uniform[2] * odds[:, own] < gain), jnp.arange(odds.shape[1])
    live = state.live ^ (swaps[:, None] & ((place == own) | (place == other[:, None])))
    evidence = jnp.where(live & state.free, evidence, -jnp.inf)

    top = jnp.maximum(evidence.max(1, keepdims=True), 0)
    likelihood, empties = jnp.exp(evidence - top), (state.held < 0).sum(0, dtype=f32)[:, None]
    lanes = (likelihood * odds).reshape(len(odds), -1, LANE)
    options = jnp.hstack([empties * jnp.exp(-top), lanes.sum(2)])
    share = likelihood * (1 / options.sum(1, keepdims=True))
    lane = _choose(options, uniform[0]) - 1
    offer = jnp.where(lane >= 0, lane * LANE + _choose(_pick(lanes, lane), uniform[1]), -1)

    sums = tuple(old + share * part for old, part in zip(state.sums, parts, strict=True))
    state = _filled(tables, offers, setting, state._replace(live=live, sums=sums), slot, offer)
    return state.emptied(slot + 1, first, offers), None


def _filled(
    tables: Regression,
    offers: Offers,
    setting: Setting,
    state: Working,
    slot: Int[Array, ""],
    offer: Int[Array, " target"],
) -> Working:
    everyone, here = jnp.arange(len(offer)), jnp.arange(len(state.held))[:, None] == slot
    vector = tables.weigh(setting.grid, _pick(offers.column, offer), setting.scale)
    # The Gram matrix is symmetric, so the new column's entries with the held kinds are known.
    row = beside(times(vector, offers.shared), state.first_rows[everyone, :, offer])
    rows = state.rows.at[:, slot].set(row)
    overlaps = jnp.where(here, 0, rows[everyone, :, offer].T)
    mix = jnp.where(here, 1, -(state.fit.inverse * overlaps[:, None]).sum(0))
    norm = jnp.where(offer >= 0, -1 / jnp.maximum(_pick(state.norms, offer), setting.ridge), 0)
    cause = jnp.where(offer >= 0, _pick(offers.cause, offer), -1)
    free = state.free & (offers.cause != cause[:, None])
    state = state._replace(held=jnp.where(here, offer, state.held), rows=rows, free=free)
    return state.changed(mix, norm, _pick(state.cross, offer))


def _choose(
    weights: Float32[Array, "target option"], uniform: Float32[Array, " target"]
) -> Int[Array, " target"]:
    """One of a few options, in proportion to its weight."""
    running = times(weights, jnp.tri(weights.shape[1], dtype=f32).T)
    return (running < (uniform * running[:, -1])[:, None]).sum(1, dtype=jnp.int32)


def _pick(values: Array, index: Int[Array, " target"]) -> Array:
    """`values[target, index[target]]`."""
    return values.at[jnp.arange(len(values)), index].get(mode="promise_in_bounds")


def _each(values: Float[Array, " target"]) -> Float32[Array, "target 1"]:
    return values.astype(f32)[:, None]


def _combine(
    rows: Float32[Array, "target slot offer"], mix: Float[Array, "slot target"]
) -> Float32[Array, "target offer"]:
    """Written out, so that it fuses with what follows."""
    return sum((_each(amount) * rows[:, slot] for slot, amount in enumerate(mix)), f32(0))
