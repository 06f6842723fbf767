"""Which regulators act on which genes, as a mask or as a list.

A model keeps its parameters apart from its edges, and passes them in as `values`.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from jaxtyping import Array, Bool, Float, Int

from grnjax.errors import require

Matrix = Float[Array, "regulator gene"]
PerEdge = Float[Array, " edge"]
PerRegulator = Float[Array, " regulator"]
PerGene = Float[Array, " gene"]

# The positions are checked once, when a list is made.
_IN_RANGE: Any = {"mode": "promise_in_bounds", "wrap_negative_indices": False}
_NO_MATRIX = (
    "A gradient or a stack of models has no matrices. Read the parameters themselves, such as "
    "free_weight or log_fold."
)


class AbstractEdges(eqx.Module):
    """The regulators are the genes, then the stimuli."""

    if TYPE_CHECKING:  # which would take an `AbstractVar` for an argument of the constructor
        shape: ClassVar[Any]
        mask: ClassVar[Any]
    else:
        shape: eqx.AbstractVar[tuple[int, int]]
        mask: eqx.AbstractVar[Bool[Array, "regulator gene"]]

    @property
    @abstractmethod
    def single(self) -> bool:
        """False in a stack of models, and in a gradient, which holds None for its edges."""

    @abstractmethod
    def matrix(self, values: Matrix | PerEdge) -> Matrix:
        """The values by regulator and target, with 0 where there is no edge."""

    @abstractmethod
    def compact(self, values: Matrix | PerEdge) -> Matrix | PerEdge:
        """The values in the form that `sums` takes most cheaply."""

    @abstractmethod
    def sums(self, values: Matrix | PerEdge, inputs: PerRegulator) -> PerGene:
        """For each gene, the sum over its edges of the value times the regulator's input."""

    @abstractmethod
    def entries(self, values: Matrix | PerEdge) -> tuple[Any, Any, Any]:
        """Regulators, targets and values, which broadcast against each other."""

    def by_target(self, values: Matrix | PerEdge) -> list[list[tuple[int, float]]]:
        """Each gene's regulators whose values are not zero, with those values."""
        *ends, entries = np.broadcast_arrays(*self.entries(jax.device_get(values)))
        found: list[list[tuple[int, float]]] = [[] for _ in range(self.shape[1])]
        acting = (part[entries != 0].tolist() for part in (*ends, entries))
        for regulator, target, value in sorted(zip(*acting, strict=True)):
            found[target].append((regulator, value))
        return found

    def _check(self, inputs: PerRegulator) -> None:
        rows, genes = self.shape
        require(
            inputs.shape == (rows,),
            f"The model takes {genes} levels and {rows - genes} stimuli, {rows} numbers in all; "
            f"got shape {inputs.shape}.",
        )


class EdgeMask(AbstractEdges):
    """Edges as a matrix, which is fastest for a small or dense network."""

    mask: Bool[Array, "regulator gene"]

    @property
    def shape(self) -> tuple[int, int]:
        return self.mask.shape[-2], self.mask.shape[-1]

    @property
    def single(self) -> bool:
        return np.ndim(self.mask) == 2

    def matrix(self, values: Matrix) -> Matrix:
        require(self.mask is not None, _NO_MATRIX)
        return values * self.mask

    def compact(self, values: Matrix) -> Matrix:
        return values

    def sums(self, values: Matrix, inputs: PerRegulator) -> PerGene:
        self._check(inputs)
        return jnp.matmul(inputs, self.matrix(values), precision="highest")

    def entries(self, values: Matrix) -> tuple[Any, Any, Matrix]:
        return *np.indices(self.shape, sparse=True), self.matrix(values)


class EdgeList(AbstractEdges):
    """Edges as positions, so that time and memory follow their number."""

    regulator: Int[Array, " edge"]
    target: Int[Array, " edge"]
    shape: tuple[int, int] = eqx.field(static=True)

    @property
    def mask(self) -> Bool[Array, "regulator gene"]:
        return self.matrix(np.ones(len(self.target), bool))  # pyright: ignore[reportArgumentType]

    @property
    def single(self) -> bool:
        return np.ndim(self.target) == 1

    def matrix(self, values: Matrix | PerEdge) -> Matrix:
        require(self.single, _NO_MATRIX)
        regulator, target, values = parts = self.entries(values)
        if any(isinstance(part, Tracer) for part in parts):
            return (
                jnp.zeros(self.shape, jnp.asarray(values).dtype).at[regulator, target].set(values)
            )
        matrix: Any = np.zeros(self.shape, values.dtype)
        matrix[regulator, target] = values
        return matrix

    def compact(self, values: Matrix | PerEdge) -> PerEdge:
        if values.ndim == 1:
            return values
        traced = isinstance(self.regulator, Tracer)
        return (jnp.asarray(values) if traced else values)[self.regulator, self.target]

    def sums(self, values: Matrix | PerEdge, inputs: PerRegulator) -> PerGene:
        return self.totals(lambda spread: self.compact(values) * spread, inputs)

    def entries(self, values: Matrix | PerEdge) -> tuple[Any, Any, PerEdge]:
        return self.regulator, self.target, self.compact(values)

    def totals(self, effects: Callable[..., PerEdge], *inputs: PerRegulator) -> PerGene:
        """For each gene, the sum over its edges of the `effects` of their regulators' inputs."""
        self._check(inputs[0])

        def totals(*inputs: PerRegulator) -> PerGene:
            each = effects(*(values.at[self.regulator].get(**_IN_RANGE) for values in inputs))
            return jnp.zeros(self.shape[1], each.dtype).at[self.target].add(each, **_IN_RANGE)

        # Redoing the edges in the backward pass is quicker than storing them, and far smaller.
        return jax.checkpoint(totals, prevent_cse=False)(*inputs)
