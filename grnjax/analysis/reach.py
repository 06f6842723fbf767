"""Which perturbations a model can pass on at all."""

from collections.abc import Callable, Sequence
from typing import Any

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.models.base import AbstractModel
from grnjax.models.conditions import Conditions
from grnjax.models.reactions import ReactionModel
from grnjax.models.revealed import revealed

Mask = Bool[np.ndarray, " state"]


def without_targets(
    model: AbstractModel, start: Float[np.ndarray, " gene"], states: Sequence[int]
) -> list[int]:
    """Those of `states` on which no other gene depends, even by way of hidden states."""
    targets = target_finder(model, start)
    return [state for state in states if not len(targets(state))]


def target_finder(
    model: AbstractModel, start: Float[np.ndarray, " gene"]
) -> Callable[[int], Int[np.ndarray, " target"]]:
    """From a state to the other genes that read it, directly or through hidden states."""
    genes, readers = len(start), _readers(model, start)
    places = np.arange(max(len(model.states), genes))

    def targets(state: int) -> Int[np.ndarray, " target"]:
        reached = new = places == state
        while new.any():
            new = readers(new) & ~reached
            reached, new = reached | new, new & (places >= genes)
        return np.flatnonzero(reached & (places < genes) & (places != state))

    return targets


def _readers(model: AbstractModel, start: Float[np.ndarray, " gene"]) -> Callable[[Mask], Mask]:
    """From some states to those whose rates read any of them."""
    if isinstance(model, ReactionModel):
        names, read_by = np.array(model.states, object), model.readers()
        return lambda some: np.isin(names, [name for s in names[some] for name in read_by[s]])
    whole, (state,) = revealed(model, start[None])
    rng = np.random.default_rng(0)
    # An edge may be saturated, or lack a partner, at any one state, so look at very different ones.
    sizes = np.array([1, 1, 0.3, 0.03, 1e-4])[:, None] * np.where(state != 0, state, 1)
    probes = sizes * rng.uniform(0.5, 1.5, sizes.shape)
    doses = rng.uniform(0, 1, (len(probes), len(model.stimuli))) * (np.arange(5) % 2)[:, None]
    direction = rng.uniform(1, 2, len(state))

    def readers(some: Mask) -> Mask:
        with jax.enable_x64(True):
            return (np.asarray(_responses(whole, probes, doses, direction * some)) != 0).any(0)

    return readers


@eqx.filter_jit
def _responses(model: AbstractModel, probes: Any, doses: Any, direction: Any) -> Array:
    def response(probe: Array, dose: Array) -> Array:
        def rates(levels: Array) -> Array:
            return model(0.0, model.initial_state(levels), Conditions(None, dose))[: len(levels)]

        return jax.jvp(rates, (probe,), (direction,))[1]

    return jax.vmap(response)(probes, doses)
