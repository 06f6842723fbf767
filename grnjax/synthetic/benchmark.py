"""What every generator returns."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges

if TYPE_CHECKING:
    from grnjax.models.base import AbstractModel


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Data with the network that made them.

    Attributes:
        data: the simulated measurements.
        truth: the signed edges, for `score`.
        model: the equations behind the data, if they are one of grnjax's models.
        regulators: the candidate regulators, or None if any gene may regulate.
    """

    data: Expression
    truth: KnownEdges
    model: "AbstractModel | None" = None
    regulators: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", replace(self.data, simulated=True))
