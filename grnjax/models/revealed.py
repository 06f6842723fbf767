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


class Revealed(AbstractModel):
    """The same dynamics as `model`, in the same units."""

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


def hidden_states(model: AbstractModel) -> tuple[str, ...]:
    return model.states[len(model.genes) :] if model.genes else ()


def revealed(
    model: AbstractModel, levels: Float[np.ndarray, "run gene"]
) -> tuple[AbstractModel, Float[np.ndarray, "run state"]]:
    """The model to solve, and its starts in its own units, from the genes' in the user's."""
    starts = model.units.to_model(levels)
    if not hidden_states(model):
        return model, starts
    with jax.enable_x64(True):
        if isinstance(model, ReactionModel):
            states = [model.initial_state(start) for start in starts]
        else:
            states = jax.vmap(model.initial_state)(jnp.asarray(starts))
    return Revealed(model, genes=model.states, stimuli=model.stimuli), np.array(states)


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
