"""A model whose hidden states are genes too, so that solvers start and report all of them."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from grnjax.models.base import AbstractModel, State, Stimuli
from grnjax.models.conditions import Conditions
from grnjax.models.reactions import ReactionModel
from grnjax.models.units import Units


class AbstractWrapper(AbstractModel):
    """The same dynamics as `model`, in the same units, but for what a subclass changes."""

    model: AbstractModel

    def vector_field(self, t: Any, x: State, stimuli: Stimuli) -> State:
        return self.model.vector_field(t, x, stimuli)

    def perturbed_field(self, t: Any, x: State, stimuli: Stimuli, factor: State) -> State:
        return self.model.perturbed_field(t, x, stimuli, factor)

    def held(self, factor: State) -> Any:
        return self.model.held(factor)

    def seen(self, x: State, factor: State) -> State:
        return self.model.seen(x, factor)

    def noise_scale(self, t: Any, x: State, args: Conditions | None = None) -> State:
        return self.model.noise_scale(t, x, args)

    def confine(self, x: State) -> State:
        return self.model.confine(x)

    def signals(self, t: Any, x: State, args: Conditions | None) -> tuple[State | None, Stimuli]:
        return self.model.signals(t, x, args)

    def solver_stops(self, t0: Any, t1: Any, most: int) -> Float[Array, " stop"] | None:
        return self.model.solver_stops(t0, t1, most)

    @property
    def solver_tolerance(self) -> float | None:
        return self.model.solver_tolerance


class Revealed(AbstractWrapper):
    """Its genes are all the states of `model`."""


def hidden_states(model: AbstractModel) -> tuple[str, ...]:
    return model.states[len(model.genes) :] if model.genes else ()


def revealed(
    model: AbstractModel, levels: Float[np.ndarray, "run gene"]
) -> tuple[AbstractModel, Float[np.ndarray, "run state"]]:
    """The model to solve, and its starts in its own units, from the genes' in the user's."""
    starts = _initial_states(model, model.units.to_model(levels))
    if not hidden_states(model):
        return model, starts
    return Revealed(model, genes=model.states, stimuli=model.stimuli), starts


def strain_starts(
    model: AbstractModel,
    whole: AbstractModel,
    starts: Float[np.ndarray, "#run state"],
    factors: Float[np.ndarray, "run state"],
) -> Float[np.ndarray, "run state"]:
    """The starts of strains that always had these factors: a knockout has no RNA and no protein.

    `whole` is the model to solve. Where it clamps a state, it applies the factor itself.
    """
    genes = factors.shape[1] - len(hidden_states(model))
    scaled = _initial_states(model, (starts * factors)[:, :genes])
    scaled[:, genes:] *= factors[:, genes:]
    return np.where([whole.held(row) for row in factors], starts, scaled)


def _initial_states(
    model: AbstractModel, starts: Float[np.ndarray, "run gene"]
) -> Float[np.ndarray, "run state"]:
    if not hidden_states(model):
        return starts
    with jax.enable_x64(True):
        if isinstance(model, ReactionModel):
            return np.array([model.initial_state(start) for start in starts])
        return np.array(jax.vmap(model.initial_state)(jnp.asarray(starts)))


def hidden_units(model: AbstractModel) -> Units:
    """Hidden states are reported in the model's own units, or in those of its file."""
    scales = model.scales[len(model.genes) :] if isinstance(model, ReactionModel) else ()
    return Units(scales if len(scales) else 1)


def in_user_units(
    model: AbstractModel, states: Float[np.ndarray, "... state"]
) -> Float[np.ndarray, "... state"]:
    genes = states.shape[-1] - len(hidden_states(model))
    hidden = hidden_units(model).to_user(states[..., genes:])
    return np.concatenate([model.units.to_user(states[..., :genes]), hidden], axis=-1)
