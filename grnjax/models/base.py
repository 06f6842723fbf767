"""What every model is: a vector field that knows its genes, units and perturbations."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jax.core import Tracer
from jaxtyping import Array, ArrayLike, Bool, Float

from grnjax.errors import require
from grnjax.models.conditions import Conditions
from grnjax.models.edges import AbstractEdges
from grnjax.models.formulas import Formula, Number, exact, rounded
from grnjax.models.units import Units

State = Float[Array, " state"]
Levels = Float[Array, " gene"]
Stimuli = Float[Array, " stimulus"]
Time = Float[ArrayLike, ""]

# A power law sees no level below this, so a knocked-out gene makes no infinite rate.
LOWEST_LEVEL = 1e-9
# A solver can take a level of 0 this far below it.
_OVERSHOOT = 1e-6


class AbstractModel(eqx.Module):
    """Differential equations for expression levels. A subclass needs only `vector_field`.

    A model is an Equinox module, and a diffrax vector field as it stands, with `Conditions` or None
    as `args`. Its state holds the genes first, then anything hidden. Its float arrays are its
    parameters, and Python numbers are constants.

    This class knows no split into production and degradation, so a perturbation clamps a gene at
    that multiple of the level at which it found the gene.

    Attributes:
        genes: the names of the observed states.
        stimuli: the names of the outside inputs.
        units: how the user's levels and times become the model's.

    Example:
        class Toggle(gj.AbstractModel):
            strength: jax.Array

            def vector_field(self, t, x, stimuli):
                return self.strength / (1 + x[::-1] ** 2) - x

        toggle = Toggle(jax.numpy.array([3.0, 2.0]), genes=("lacI", "tetR"))
        print(gj.simulate(toggle, [1, 0], [0, 1, 2]))
    """

    genes: tuple[str, ...] = eqx.field(static=True, default=(), kw_only=True, converter=tuple)
    stimuli: tuple[str, ...] = eqx.field(static=True, default=(), kw_only=True, converter=tuple)
    units: Units = eqx.field(static=True, default=Units(), kw_only=True)

    @abstractmethod
    def vector_field(self, t: Time, x: State, stimuli: Stimuli) -> State:
        """The rate of change of the unperturbed state `x`, at time `t` and under the doses
        `stimuli`.
        """

    @property
    def states(self) -> tuple[str, ...]:
        """The names of the genes, then of the hidden states."""
        return self.genes

    def initial_state(self, levels: Levels) -> State:
        """The whole state, given the genes' `levels`. Hidden states need this and `states`."""
        return levels

    def formulas(self, symbols: Sequence[str], number: Number = exact) -> list[Formula] | None:
        """Each state's production and degradation as a `Formula` of text, for print and SBML.

        `symbols` names the states, then the stimuli. `number(name, value)` writes a parameter.
        """
        return None

    def perturbed_field(self, t: Time, x: State, stimuli: Stimuli, factor: State) -> State:
        return jnp.where(self.held(factor), 0, self.vector_field(t, self.seen(x, factor), stimuli))

    def held(self, factor: State) -> Bool[Array, " state"]:
        """Which states a perturbation clamps."""
        return factor != 1

    def seen(self, x: State, factor: State) -> State:
        """The state as the other genes and the user see it, with clamps applied."""
        zero = self.units.zero
        zero = zero[0] if len(zero) == 1 else self._per_state("units.offset", zero, x, 0.0)
        return x + (factor - 1) * (x - jnp.asarray(zero, x.dtype))

    def noise_scale(self, t: Time, x: State, args: Conditions | None = None) -> State:
        """Each state's share of the noise in a stochastic simulation."""
        factor, _ = self.signals(t, x, args)
        return jnp.ones_like(x) if factor is None else jnp.where(self.held(factor), 0, 1.0)

    def confine(self, x: State) -> State:
        """The nearest possible state, after noise has moved it."""
        return x

    @property
    def depends_on_time(self) -> bool:
        """Whether the equations are known to change with time, and so have no steady state."""
        return False

    def solver_stops(self, t0: Array, t1: Array, most: int) -> Float[Array, " stop"] | None:
        """Up to about `most` times that an adaptive solver must not step over."""
        return None

    @property
    def solver_tolerance(self) -> float | None:
        """A tighter tolerance than the usual one, for `simulate`."""
        return None

    def signals(self, t: Time, x: State, args: Conditions | None) -> tuple[State | None, Stimuli]:
        """The factor on each state, if there is a perturbation, and the stimuli, 0 by default."""
        factor, stimuli = (args or Conditions()).at(t)
        count = len(self.stimuli)
        doses = jnp.asarray(jnp.zeros(count) if stimuli is None else stimuli, x.dtype)
        doses = jnp.atleast_1d(doses) if count == 1 else doses
        require(
            not count or doses.shape == (count,),
            f"stimuli has shape {doses.shape}. Give one dose for each of the {count} stimuli, and "
            "use jax.vmap for batches.",
        )
        return None if factor is None else self._per_state("perturbation", factor, x, 1.0), doses

    def _per_state(self, name: str, values: Any, x: State, fill: float) -> State:
        values = jnp.asarray(values, x.dtype)
        # A model without names cannot tell its genes from its hidden states. `prepared` can.
        genes = len(self.genes) or min(values.size, len(x))
        require_per_gene(name, values.shape, genes, len(x))
        return padded(values, x, fill)

    def __call__(self, t: Time, x: State, args: Conditions | None = None) -> State:
        x = jnp.asarray(x)
        x = x if eqx.is_inexact_array(x) else x.astype(float)
        factor, stimuli = self.signals(t, x, args)
        if factor is None:
            return self.vector_field(t, x, stimuli)
        return self.perturbed_field(t, x, stimuli, factor)

    def __str__(self) -> str:
        symbols = *self.states, *self.stimuli
        formulas = self.formulas(symbols, rounded) if _has_values(self) else None
        if formulas is None:
            return repr(self)
        lines = [
            f"d {state}/dt = {production}" + ("" if degradation == "0" else f" - {degradation}")
            for state, (production, degradation) in zip(self.states, formulas, strict=True)
        ]
        if self.units != Units():
            lines.append("Levels and times are scaled: see the model's `units`.")
        return "\n".join(lines)


class AbstractKineticModel(AbstractModel):
    """A model of production minus degradation, where a perturbation multiplies production.

    Attributes:
        genes, stimuli, units: as for `AbstractModel`.
    """

    @abstractmethod
    def production(self, t: Time, x: State, stimuli: Stimuli) -> State:
        """How fast each state of `x` is made, at time `t` and under the doses `stimuli`."""

    @abstractmethod
    def degradation(self, t: Time, x: State, stimuli: Stimuli) -> State:
        """How fast each state of `x` is removed, at time `t` and under the doses `stimuli`."""

    def vector_field(self, t: Time, x: State, stimuli: Stimuli) -> State:
        return self.production(t, x, stimuli) - self.degradation(t, x, stimuli)

    def perturbed_field(self, t: Time, x: State, stimuli: Stimuli, factor: State) -> State:
        return factor * self.production(t, x, stimuli) - self.degradation(t, x, stimuli)

    def held(self, factor: State) -> Bool[Array, " state"]:
        return jnp.zeros(factor.shape, bool)

    def seen(self, x: State, factor: State) -> State:
        return x

    def noise_scale(self, t: Time, x: State, args: Conditions | None = None) -> State:
        """The chemical Langevin equation: the variance grows as the sum of both fluxes."""
        removal = self.degradation(t, x, self.signals(t, x, args)[1])
        return spread_of(jnp.abs(self(t, x, args) + removal) + jnp.abs(removal))

    def confine(self, x: State) -> State:
        return jnp.maximum(x, 0)


def observed(model: AbstractModel, conditions: Conditions, genes: int, t: Any, x: State) -> Array:
    factor, _ = model.signals(t, x, conditions)
    return (x if factor is None else model.seen(x, factor))[:genes]


def require_per_gene(name: str, shape: tuple[int, ...], genes: int, states: int) -> None:
    hidden = f" (or of the {states} states)" * (states > genes)
    require(
        shape in ((genes,), (states,)),
        f"{name} has shape {shape}. Give one value for each of the {genes} genes{hidden}.",
    )


def rise_from_zero(x: Float[Array, " level"]) -> Float[Array, " level"]:
    """Zero, with the slope that `maximum(x, LOWEST_LEVEL)` hides from a level of 0."""
    hidden = (x > -_OVERSHOOT) & (x < LOWEST_LEVEL)
    return jnp.where(hidden, x - jax.lax.stop_gradient(x), 0)


def spread_of(variance: Array) -> Array:
    """The square root, whose gradient at 0 is taken as 0."""
    return jnp.where(variance == 0, 0, jnp.sqrt(jnp.where(variance == 0, 1, variance)))


def _has_values(model: AbstractModel) -> bool:
    """False while the model is traced, and for a gradient or a stack of models."""
    parts = jax.tree.leaves(model, is_leaf=lambda node: isinstance(node, AbstractEdges))
    traced = any(isinstance(leaf, Tracer) for leaf in jax.tree.leaves(model))
    return not traced and all(part.single for part in parts if isinstance(part, AbstractEdges))


def padded(per_gene: Any, x: State, fill: float) -> State:
    """A value per gene, with `fill` for the hidden states."""
    values = jnp.asarray(per_gene, x.dtype)
    return jnp.pad(values, (0, len(x) - len(values)), constant_values=fill)
