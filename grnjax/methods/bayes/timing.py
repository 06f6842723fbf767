"""How much a held regulator counts as an edge, given whether it comes before its target.

A regulator leads its target, but two targets of one unmeasured cause move at the same moment. So
each regulator is also offered as a *sibling*, which explains a target but is seldom an edge. Where
most of what targets hold are siblings, the sampling cannot resolve who leads, and all count alike.
"""

from typing import NamedTuple

from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.bayes.columns import LEADING_KINDS, MRNA_KINDS

RESOLVED, UNRESOLVED = 0.25, 0.65
"""The shares of siblings between which timing loses its say."""
SIBLING_CREDIT, UNRESOLVED_CREDIT = 0.2, 0.5
SLOWEST_SIBLING = 1
"""The last decay rate at which a target follows a column within about half a step."""
LEADERS_FIRST = 4.0
"""How many regulators that lead are assumed before any is seen."""


class Credit(NamedTuple):
    """The chance that a held regulator is an edge."""

    leading: Float[Array, ""]
    sibling: Float[Array, ""]

    @classmethod
    def of(cls, siblings: Float[Array, ""]) -> "Credit":
        """`siblings` is their share among the held regulators."""
        doubt = ((siblings - RESOLVED) / (UNRESOLVED - RESOLVED)).clip(0, 1)
        return cls._make(sure + doubt * (UNRESOLVED_CREDIT - sure) for sure in (1, SIBLING_CREDIT))

    def by_kind(self, kind: Int[Array, "..."], decay: Int[Array, "..."]) -> Float[Array, "..."]:
        return self.leading + _is_sibling(kind, decay) * (self.sibling - self.leading)


def sibling_share(
    kind: Int[Array, "..."], decay: Int[Array, "..."], regulator: Bool[Array, "..."]
) -> Float[Array, ""]:
    """Among the slots that hold a `regulator`."""
    return (regulator & _is_sibling(kind, decay)).sum() / (regulator.sum() + LEADERS_FIRST)


def _is_sibling(kind: Int[Array, "..."], decay: Int[Array, "..."]) -> Bool[Array, "..."]:
    """`decay` counts from the fastest. A slow target trails even a column that runs ahead."""
    ahead = kind - LEADING_KINDS
    return (ahead >= 0) & (kind < MRNA_KINDS) & (decay <= ahead + SLOWEST_SIBLING)
