"""One sweep over some blocks of a chain's targets.

Given the hierarchy, targets are independent. So a part is swept on its own, with random numbers of
its own, and what it hands back grows with its targets but not with the regulators.
"""

from collections.abc import Sequence
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float32, Int

from grnjax.methods.bayes.active import ActiveSet, Block, Chance, Odds
from grnjax.methods.bayes.gibbs import sweep
from grnjax.methods.bayes.plan import Plan
from grnjax.methods.bayes.regression import Regression

TRIES = 3
"""The settings offered to a target in a sweep. With fewer, a chain is slow to forget its start."""


class Sums(NamedTuple):
    """Those of `Outcome.inclusion` and `Outcome.signed`, over the sweeps since the warm-up.

    Attributes:
        regulators: where there are too many pairs to list, each target's likeliest so far. The
            sums of one that drops out are lost, and they were the smallest.
    """

    values: Float32[Array, "*block 2 target kept"]
    regulators: Int[Array, "*block target kept"] | None

    def spread(self, regulators: int) -> Float32[Array, "2 target regulator"]:
        if self.regulators is None:
            return self.values
        rows = jnp.arange(len(self.regulators))[:, None]
        blank = jnp.zeros((len(rows), regulators), jnp.float32)
        return jnp.stack([blank.at[rows, self.regulators].set(part) for part in self.values])

    def plus(self, more: Float32[Array, "2 target regulator"]) -> "Sums":
        total = self.spread(more.shape[2]) + more
        if self.regulators is None:
            return Sums(total, None)
        _, likeliest = jax.lax.top_k(total[0], self.regulators.shape[1])
        return Sums(
            jnp.take_along_axis(total, likeliest[None], 2), likeliest.astype(self.regulators.dtype)
        )


class Part(NamedTuple):
    """The numbers of some blocks, and their state. Each array starts with the block."""

    blocks: Int[np.ndarray, " block"]
    active: ActiveSet
    sums: Sums


class Report(NamedTuple):
    """An `Outcome` in three arrays, as each costs a transfer.

    Attributes:
        signs: its inclusion and signed, summed over the targets.
        estimates: its edge, weights and errors.
        scalars: its variance and inflation.
    """

    signs: Float32[Array, "block 2 cause"]
    estimates: Float32[Array, "block 3 target slot"]
    scalars: Float32[Array, "block 2 target"]


class Errand(NamedTuple):
    """All that a sweep of one part needs.

    Attributes:
        offering: the cumulative chances of each cause's kinds.
        counted: whether the warm-up is over.
    """

    part: Part
    odds: Odds
    offering: Float32[np.ndarray, "kind cause"]
    seed: tuple[int, int]
    counted: bool
    blind: bool


class Swept(NamedTuple):
    """What comes back."""

    part: Part
    report: Report


def run(tables: Regression, blocks: Block, errands: Sequence[Errand], plan: Plan) -> list[Swept]:
    """Several errands run as one batch. `blocks` holds all blocks of their model."""
    inputs = [(e.part, e.odds, _chance(e, plan), np.bool_(e.counted)) for e in errands]
    if len(inputs) == 1:
        results = [jax.tree.map(np.asarray, sweep_part(tables, blocks, inputs[0], plan.regulators))]
    else:
        batch = jax.tree.map(lambda *parts: np.stack(parts), *inputs)
        swept = jax.device_get(sweep_parts(tables, blocks, batch, plan.regulators))
        results = [jax.tree.map(itemgetter(i), swept) for i in range(len(inputs))]
    return [
        Swept(Part(errand.part.blocks, active, sums), report)
        for errand, (active, sums, report) in zip(errands, results, strict=True)
    ]


_Inputs = tuple[Part, Odds, Chance, Bool[Array, ""]]
_Results = tuple[ActiveSet, Sums, Report]


@partial(jax.jit, static_argnames="regulators")
def sweep_part(tables: Regression, blocks: Block, inputs: _Inputs, regulators: int) -> _Results:
    part, odds, chance, counted = inputs

    def sweep_block(each: tuple[Part, Chance]) -> _Results:
        (number, active, sums), chance = each
        block = Block(*(values[number] for values in blocks))
        active, outcome = sweep(tables, block, active, odds, chance)
        both = jnp.stack(outcome[:2])
        report = Report(both.sum(1), jnp.stack(outcome[2:5]), jnp.stack(outcome[5:]))
        sums = jax.lax.cond(counted, lambda: sums.plus(both[..., :regulators]), lambda: sums)
        return active, sums, report

    return jax.lax.map(sweep_block, (part, chance))


@partial(jax.jit, static_argnames="regulators")
def sweep_parts(tables: Regression, blocks: Block, batch: _Inputs, regulators: int) -> _Results:
    return jax.vmap(lambda inputs: sweep_part(tables, blocks, inputs, regulators))(batch)


def _chance(errand: Errand, plan: Plan) -> Chance:
    rng = np.random.default_rng([*errand.seed, errand.part.blocks[0] + 1])

    def uniform(*shape: int) -> Float32[np.ndarray, "block ..."]:
        return 1 - rng.random((plan.blocks, *shape), np.float32)

    passed = errand.offering < uniform(plan.offers, 1, errand.offering.shape[1])
    variates = uniform(TRIES, plan.width, 6), uniform(plan.slots, 3, plan.width)
    return Chance._make((passed.sum(2, dtype=np.int32), *variates))
