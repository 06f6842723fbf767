"""A Markov chain over the whole network.

Given the hierarchy, targets are independent. So each block of them is swept on its own, with random
numbers of its own, and hands back only a `Tally`, whose size does not depend on the block's.
"""

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Float32, Int

from grnjax.methods.bayes.columns import WITNESS
from grnjax.methods.bayes.gibbs import ActiveSet, Block, Chance, Outcome, sweep
from grnjax.methods.bayes.hierarchy import Hierarchy, Model
from grnjax.methods.bayes.plan import Plan
from grnjax.methods.bayes.regression import Regression

OPTIONS = 3
"""How many new settings a target weighs in a sweep."""


class Draw(NamedTuple):
    """A whole network. `edge` tells the slots that hold a regulator from those of its rivals."""

    active: ActiveSet
    edge: np.ndarray
    weights: Float32[np.ndarray, "... target slot"]
    errors: Float32[np.ndarray, "... target slot"]
    variance: Float32[np.ndarray, "... target"]


class Chain(NamedTuple):
    """A chain's state.

    Attributes:
        sums: of `Outcome.inclusion` and `Outcome.signed`, over the sweeps since the warm-up.
        blind: whether it ignores the prior network.
    """

    active: ActiveSet
    hierarchy: Hierarchy
    sums: Float32[np.ndarray, "2 target cause"]
    draws: tuple[Draw, ...]
    seed: int
    blind: bool
    done: int
    goal: int


def start(model: Model, patterns: int, slots: int) -> ActiveSet:
    """No edges: each target holds the patterns that serve it, which an edge must displace."""
    end, classes = (model.family <= WITNESS).sum(), model.pairs.classes
    cause = -np.sort(
        -np.where(classes[:, end - patterns : end], np.arange(end - patterns, end), -1)
    )
    cause = np.pad(cause, ((0, 0), (0, slots)), constant_values=-1)[:, :slots].astype(np.int32)
    kind = np.full_like(cause, len(model.priors.lags) * model.priors.kinds[1])
    middle = np.array(model.settings, np.int32) // 2 * np.array([1, 0, 1, 0], np.int32)
    return ActiveSet._make((cause, kind, np.tile(middle, (len(cause), 1))))


def advance(tables: Regression, model: Model, chain: Chain, plan: Plan, end: int) -> Chain:
    """Run the sweeps up to number `end`."""
    active, hierarchy, sums, draws = chain.active, chain.hierarchy, chain.sums.copy(), chain.draws
    for number in range(chain.done, end):
        odds, offers = model.odds(hierarchy)
        parts, total = [], None
        for first in range(0, len(active.cause), plan.width):
            rows = np.arange(first, first + plan.width)
            rng = np.random.default_rng([chain.seed, number, first + 1])
            # The last block is filled up with copies of its last target, which are then dropped.
            rows, count = rows.clip(0, len(active.cause) - 1), len(active.cause) - first
            block = Block._make((rows, model.pairs.classes[rows], model.pairs.lean[rows]))
            now = ActiveSet._make(part[rows] for part in active)
            chance = _chance(rng, hierarchy, offers, plan.offers, now.cause.shape)
            now, outcome = _head(sweep(tables, block, now, odds, chance), count)
            tally = model.tally(model.pairs.classes[rows[:count]], now, outcome)
            total = tally if total is None else jax.tree.map(np.add, total, tally)
            if number >= plan.warm_up:
                sums[:, first : first + plan.width] += outcome[:2]
            # One number for all slots, or several doubtful markers would add up to a sure edge.
            edge = rng.random((len(outcome.edge), 1)) < outcome.edge
            parts.append(Draw._make((now, edge, outcome.weights, outcome.errors, outcome.variance)))
        assert total is not None
        draw = jax.tree.map(lambda *blocks: np.concatenate(blocks), *parts)
        if number >= plan.warm_up and number % plan.thinning == 0:
            draws = (*draws, draw)[-plan.draws :]
        rng = np.random.default_rng([chain.seed, number, 0])
        active, hierarchy = draw.active, model.redraw(hierarchy, total, rng)
    return chain._replace(active=active, hierarchy=hierarchy, sums=sums, draws=draws, done=end)


def _head(swept: tuple[ActiveSet, Outcome], count: int) -> tuple[ActiveSet, Outcome]:
    return jax.tree.map(lambda part: np.asarray(part)[:count], swept)


def _chance(
    rng: np.random.Generator,
    hierarchy: Hierarchy,
    offers: Float[np.ndarray, "cause kind"],
    copies: int,
    shape: tuple[int, ...],
) -> Chance:
    def choose(weights: np.ndarray, *size: int) -> Int[np.ndarray, "..."]:
        running = weights.cumsum(-1)
        return (running < rng.random((*size, 1)) * running[..., -1:]).sum(-1, dtype=np.int32)

    (targets, slots), kinds = shape, choose(offers, copies + 1, len(offers))
    settings = np.stack([choose(axis, targets, OPTIONS) for axis in hierarchy.settings], 2)
    return Chance._make(
        (
            kinds[1:],
            kinds[0],
            settings,
            *(1 - rng.random(s) for s in (targets, (slots, 3, targets))),
        )
    )
