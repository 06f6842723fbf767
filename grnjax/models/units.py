"""The transform between the user's levels and times and a model's."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from grnjax.errors import require

# The lowest level that a logarithm is taken of, as a share of the gene's scale.
LOG_FLOOR = 2.0**-20

PerGene = float | Sequence[float] | np.ndarray
"""One number, or one for each gene."""


@dataclass(frozen=True)
class Units:
    """How the user's numbers become a model's.

        model level = (level - offset) / scale,    model time = time / self.time

    `scale` and `offset` take one number, or one per gene. They are kept as tuples, which makes them
    constants of a model that no optimiser can move.

    Attributes:
        scale: the user's size of the model's level 1.
        offset: the user's level at the model's 0.
        time: the user's length of the model's unit of time.
        log2: the user's levels are logarithms, so `level` above stands for 2 to their power.
    """

    scale: PerGene = 1.0
    offset: PerGene = 0.0
    time: float = 1.0
    log2: bool = False

    def __post_init__(self) -> None:
        for name in ("scale", "offset"):
            values = np.asarray(getattr(self, name), float).ravel()
            object.__setattr__(self, name, tuple(values.tolist()))
        object.__setattr__(self, "time", float(self.time))
        least = min(*np.ravel(self.scale), self.time)
        require(least > 0, "The scales of levels and time must be positive.")

    @property
    def zero(self) -> Float[np.ndarray, " #gene"]:
        """The model's level for a gene that is not expressed."""
        return -np.array(self.offset) / self.scale

    def to_model(self, levels: ArrayLike) -> Float[np.ndarray, "... gene"]:
        """The user's `levels` in the model's units. Traced levels stay traced."""
        xp, levels, scale, offset = self._arrays(levels)
        return ((xp.exp2(levels) if self.log2 else levels) - offset) / scale

    def to_user(self, levels: ArrayLike) -> Float[np.ndarray, "... gene"]:
        """The model's `levels` in the user's units. Traced levels stay traced."""
        xp, levels, scale, offset = self._arrays(levels)
        linear = levels * scale + offset
        return xp.log2(xp.maximum(linear, LOG_FLOOR * scale)) if self.log2 else linear

    def _arrays(self, levels: Any) -> tuple[Any, Any, Any, Any]:
        """NumPy and float64, unless the levels are traced. They can be only if JAX is loaded."""
        jax = sys.modules.get("jax")
        xp, dtype = np, float
        if jax is not None and isinstance(levels, jax.core.Tracer):
            xp, dtype = jax.numpy, jax.numpy.result_type(levels, float)
        return xp, *(xp.asarray(part, dtype) for part in (levels, self.scale, self.offset))  # pyright: ignore[reportReturnType]
