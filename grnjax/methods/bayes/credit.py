"""The probability that an active regulator is an edge, and not a proxy for the target's cause.

A regulator leads its target, but two targets of one unmeasured cause move at the same moment. So
each regulator is also offered as a *sibling*, which explains a target but is seldom an edge. Where
siblings abound, the sampling cannot resolve who leads; where most targets need the background,
unmeasured causes are everywhere. In both cases no regulator's mRNA earns better than even odds.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.bayes.columns import LEADING_KINDS, MRNA_KINDS
from grnjax.preprocess.noise import NOISES

SIBLING_RAMP, BACKGROUND_RAMP = (0.25, 0.65), (0.55, 0.8)
"""The shares over which doubt grows from none to all."""
SIBLING_CREDIT, DOUBTED_CREDIT = 0.2, 0.5
SLOWEST_SIBLING = 1
"""The last decay rate at which a target follows a column within about half a step."""
LEADERS_FIRST = 4.0
"""How many regulators that lead are assumed before any is seen."""


class Doubts(NamedTuple):
    """The shares of active regulators that are siblings, and of targets with background noise."""

    siblings: Float[Array, ""]
    background: Float[Array, ""]

    @classmethod
    def of(
        cls,
        kind: Int[Array, "target slot"],
        regulator: Bool[Array, "target slot"],
        decay: Int[Array, " target"],
        noise: Int[Array, " target"],
        real: Bool[Array, " target"],
    ) -> "Doubts":
        siblings = (regulator & _is_sibling(kind, decay[:, None])).sum()
        background = (real & (noise >= len(NOISES))).sum()
        return cls(
            siblings / (regulator.sum() + LEADERS_FIRST), background / jnp.maximum(real.sum(), 1)
        )

    @property
    def degrees(self) -> tuple[Float[Array, ""], ...]:
        """Each share as a doubt from 0 to 1."""
        ramps = zip(self, (SIBLING_RAMP, BACKGROUND_RAMP), strict=True)
        return tuple(((share - low) / (high - low)).clip(0, 1) for share, (low, high) in ramps)

    def credit(self, kind: Int[Array, "..."], decay: Int[Array, "..."]) -> Float[Array, "..."]:
        """`decay` is the place of the target's decay rate on the grid. An activity counts fully."""
        untimed, confounded = self.degrees
        usual = 1 - _is_sibling(kind, decay) * (1 - SIBLING_CREDIT)
        timed = usual + untimed * (DOUBTED_CREDIT - usual)
        lost = 1 - timed + confounded * (timed - DOUBTED_CREDIT).clip(0)
        return 1 - (kind < MRNA_KINDS) * lost


def _is_sibling(kind: Int[Array, "..."], decay: Int[Array, "..."]) -> Bool[Array, "..."]:
    """`decay` counts from the fastest. A slow target trails even a column that runs ahead."""
    ahead = kind - LEADING_KINDS
    return (ahead >= 0) & (kind < MRNA_KINDS) & (decay <= ahead + SLOWEST_SIBLING)
