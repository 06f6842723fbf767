"""The working set of a sweep: the columns on offer to each target, and their prior odds."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float32, Int

from grnjax.methods.bayes.active import ActiveSet, Block, Chance, Odds
from grnjax.methods.bayes.regression import Regression

LANE = 16
"""Offers come in whole lanes, so that a draw can choose a lane and then a place in it."""


class Prior(NamedTuple):
    """The odds of some columns as an edge and as a rival, and how an edge's sign leans."""

    edge: Float32[Array, "target column"]
    rival: Float32[Array, "target column"]
    lean: Float32[Array, "target column"]

    def given(self, z: Array) -> tuple[Array, Array, Array]:
        """Given a weight's z-score: the odds of the column, those of an edge, and those signed."""
        half = jnp.clip(z / 2, -1, 1)
        sign = half * (1.5 - 0.5 * half**2)  # within 0.05 of 2 Φ(z) - 1, and exact in the tails
        edge = self.edge * (1 + self.lean * sign)
        return edge + self.rival, edge, self.edge * (sign + self.lean)


def beside(shared: Array, own: Array, fill: int = 0) -> Array:
    """All targets share the first offers. A target's held kinds follow, then fill up a lane."""
    spare = -(shared.shape[-1] + own.shape[-1]) % LANE
    shared = jnp.broadcast_to(shared, (*own.shape[:-1], shared.shape[-1]))
    return jnp.concatenate([shared, own, jnp.full((*own.shape[:-1], spare), fill, own.dtype)], -1)


class Offers(NamedTuple):
    """`shared` holds the values of the columns that all targets are offered."""

    cause: Int[Array, "target offer"]
    kind: Int[Array, "target offer"]
    column: Int[Array, "target offer"]
    prior: Prior
    shared: Float32[Array, "row shared"]

    @classmethod
    def of(
        cls, tables: Regression, block: Block, active: ActiveSet, odds: Odds, chance: Chance
    ) -> "Offers":
        (copies, causes), pairs = chance.offers.shape, (block.classes, block.lean)
        shared = jnp.tile(jnp.arange(causes, dtype=jnp.int32), copies), chance.offers.ravel()

        def prior(known: list[Array], cause: Array, kind: Array) -> Prior:
            classes, lean = known
            edge, rival = (of[cause, kind] * (cause >= 0) * (classes > 0) for of in odds.kinds)
            lean = jnp.where(lean == 0, odds.habit[cause], lean.astype(jnp.float32) / 100)
            edge, rival = odds.edge[classes, cause] * edge, odds.rival[cause] * rival
            return Prior(edge / copies, rival / copies, lean)

        first = prior([jnp.tile(part, copies) for part in pairs], *shared)
        own = prior([jnp.take_along_axis(part, active.cause, 1) for part in pairs], *active[:2])
        return cls(
            beside(shared[0], active.cause, -1),
            beside(shared[1], active.kind),
            beside(tables.lookup[shared], tables.lookup[active[:2]]),
            Prior(*map(beside, first, own)),
            tables.columns[tables.lookup[shared]].T,
        )
