"""Checks that the models' constructors share.

Host values stay NumPy float64, so a model made outside `jax.enable_x64` loses no digits. Traced
values pass unchecked, so a model can be made under `jit`, `vmap` and `grad`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from numpy.typing import ArrayLike

from grnjax.errors import require
from grnjax.models.units import Units

if TYPE_CHECKING:
    from scipy.sparse import sparray, spmatrix

    from grnjax.models.edges import EdgeList

Values: TypeAlias = ArrayLike | jax.Array
"""A number for each gene or edge, or one for all. It may be traced."""

MatrixLike: TypeAlias = Union[Values, "sparray", "spmatrix", "EdgeList"]
"""A dense or sparse matrix with a row per regulator (the genes, then the stimuli) and a column per
target. With a sparse one, the model holds a parameter per edge."""


def parameter(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    """`value` as a float array of this shape. One number stands for all."""
    on_device = isinstance(value, jax.Array)
    value = value * 1.0 if on_device else np.asarray(value, float)
    require(
        value.shape in ((), shape),
        f"{name} has shape {value.shape}; expected {shape}, or one number. "
        + "A matrix has a row per regulator (genes, then stimuli) and a column per target."
        * (len(shape) == 2),
    )
    if on_device:
        return jnp.broadcast_to(value, shape)
    require(np.isfinite(value).all(), f"{name} must be finite.")
    return np.broadcast_to(value, shape).copy()


def log_parameter(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    """The logarithm of a rate, which training can move freely while the rate stays positive."""
    value = parameter(name, value, shape)
    if isinstance(value, Tracer):
        # At a rate of 0, a shift keeps the gradient that a floor would cut. Below 0 is NaN.
        return jnp.log(value + (value == 0) * jnp.finfo(value.dtype).tiny ** 0.5)
    require((np.asarray(value) >= 0).all(), f"{name} must not be negative.")
    xp = value.__array_namespace__()
    return xp.log(xp.maximum(value, xp.finfo(value.dtype).tiny))


def exp(value: Any) -> Any:
    """The exponential, on the host for a host array."""
    return value.__array_namespace__().exp(value)


def set_names(
    model: Any,
    matrix: Any,
    genes: Sequence[str],
    stimuli: Sequence[str],
    units: Units | None,
    mask: Any = None,
) -> tuple[int, int]:
    """Give a new model its genes (G1, G2, ... by default), stimuli and units.

    The result is the shape of its `[regulator, target]` matrices.
    """
    shape: Any = np.shape(matrix) if np.ndim(matrix) == 2 else getattr(mask, "shape", ())
    require(len(shape) == 2, "Give the edges as a [regulator, target] matrix, or use from_edges.")
    count = shape[1]
    names = tuple(map(str, genes)) or numbered(count)
    require(len(set(names)) == len(names) == count, f"Give {count} distinct gene names.")
    model.genes, model.stimuli, model.units = names, tuple(stimuli), units or Units()
    sizes = {np.size(model.units.scale), np.size(model.units.offset)}
    require(sizes <= {1, count}, f"Give the units one scale and offset, or {count} of them.")
    return count + len(stimuli), count


def numbered(count: int) -> tuple[str, ...]:
    return tuple(f"G{gene + 1}" for gene in range(count))
