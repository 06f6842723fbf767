"""The transform between the user's levels and times and a model's."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from grnjax.errors import require

# The lowest level that a logarithm is taken of, as a share of the gene's scale.
LOG_FLOOR = 2.0**-20


@dataclass(frozen=True)
class Units:
    """How the user's numbers become a model's.

        model level = (level - offset) / scale,    model time = time / self.time

    `scale` and `offset` take one number, or one per gene. They are kept as tuples, which makes
    them constants of a model that no optimiser can move.

    Attributes:
        log2: the user's levels are logarithms, so `level` above stands for 2 to their power.
    """

    scale: Any = 1.0
    offset: Any = 0.0
    time: float = 1.0
    log2: bool = False

    def __post_init__(self) -> None:
        for name in ("scale", "offset"):
            values = np.asarray(getattr(self, name), float).ravel()
            object.__setattr__(self, name, tuple(values.tolist()))
        object.__setattr__(self, "time", float(self.time))
        require(min(*self.scale, self.time) > 0, "The scales of levels and time must be positive.")

    @property
    def zero(self) -> Float[np.ndarray, " #gene"]:
        """The model's level for a gene that is not expressed."""
        return -np.array(self.offset) / self.scale

    def to_model(self, levels: Float[Any, "... gene"]) -> Float[Any, "... gene"]:
        xp, levels, scale, offset = self._arrays(levels)
        return ((xp.exp2(levels) if self.log2 else levels) - offset) / scale

    def to_user(self, levels: Float[Any, "... gene"]) -> Float[Any, "... gene"]:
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
