"""How far a cell is from a target state."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.models.units import LOG_FLOOR, Units

# Counts are compared by their logarithms, once they are well above this.
FEW_COUNTS = 5.0
# A gene that hardly varies is still allowed this share of its level.
LEAST_SPREAD = 0.02

PerGene = Float[Any, " gene"]


class Goal(NamedTuple):
    """The distance is the sum of `(weight * (linked(level) - target))^2` over the genes.

    Attributes:
        weight: 0 for a gene that is free.
        lift: is added to a level before its logarithm is taken. None compares levels as they are.
    """

    target: PerGene
    weight: PerGene
    lift: float | None

    @classmethod
    def of(cls, target: PerGene, control: PerGene, units: Units, data: Expression | None) -> "Goal":
        """Each gene counts in its standard deviations over `data`, or else in its own level."""
        given = ~np.isnan(target)
        goal = cls(target, given, FEW_COUNTS if data and data.scale == "counts" else None)
        target, control = goal.linked(np.where(given, target, control)), goal.linked(control)
        logs = units.log2 or goal.lift is not None
        size = np.ones(len(target)) if logs else np.maximum(np.abs(target), np.abs(control))
        size = np.maximum(size, 0 if logs else 1e-6 * np.array(units.scale))
        if data is not None:
            spread = np.asarray(pd.DataFrame(goal.linked(data.levels)).std(ddof=0))
            usual = 1 if logs else np.asarray(pd.DataFrame(np.abs(data.levels)).mean())
            spread = np.fmax(spread, LEAST_SPREAD * usual)
            size = np.where(spread > 0, spread, size)
        return cls(target, given / size / np.sqrt(given.sum()), goal.lift)

    def linked(self, levels: Any, xp: Any = np) -> Any:
        return levels if self.lift is None else xp.log2(xp.maximum(levels, 0) + self.lift)

    def gaps(self, levels: Float[Any, "... gene"], xp: Any = np) -> Float[Any, "... gene"]:
        return self.weight * (self.linked(levels, xp) - self.target)

    def distance(self, levels: Float[np.ndarray, "... gene"]) -> Float[np.ndarray, "..."]:
        """The mean square of the gaps. A failed solve is infinitely far."""
        return np.nan_to_num((self.gaps(levels) ** 2).sum(-1), nan=np.inf)

    def traced_distance(self, levels: PerGene, units: Units) -> Any:
        """`distance`, from levels in a model's own units."""
        scale = np.array(units.scale)
        levels = levels * scale + np.array(units.offset)
        levels = jnp.log2(jnp.maximum(levels, LOG_FLOOR * scale)) if units.log2 else levels
        return (self.gaps(levels, jnp) ** 2).sum()
