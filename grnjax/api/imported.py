"""What an imported model adds to an experiment: its own start, parameters, aliases and rules."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import equinox as eqx
import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Float

from grnjax.errors import listing, require, unknown_name
from grnjax.models.base import AbstractModel
from grnjax.models.conditions import Conditions
from grnjax.models.reactions import ReactionModel


def renamed(model: AbstractModel, given: Any) -> Any:
    """A name, a mapping from names, or a list of either, with aliases replaced."""
    if not isinstance(model, ReactionModel) or given is None:
        return given
    if isinstance(given, Mapping):
        return {renamed(model, name): value for name, value in given.items()}
    if isinstance(given, str):
        return given if given in model.states else dict(model.aliases).get(given, given)
    return [renamed(model, one) for one in given] if isinstance(given, Iterable) else given


def adjusted(
    models: Sequence[AbstractModel], parameters: Mapping[str, float] | None, dosed: Iterable[str]
) -> list[AbstractModel]:
    """The models with these values, and with the parameters in `dosed` among their stimuli."""
    imported = [model for model in models if isinstance(model, ReactionModel)]
    require(imported or not parameters, "Only a model from an SBML file takes parameters by name.")
    names = list(dict.fromkeys((*models[0].stimuli, *dosed)))
    return [m.with_parameters(parameters or {}).driven_by(names) for m in imported] or list(models)


def resting_dose(model: AbstractModel) -> float:
    return np.nan if isinstance(model, ReactionModel) else 0.0


def completed_start(model: AbstractModel, start: Any) -> Any:
    """`start`, with the file's initial values for the genes that it leaves out."""
    named = isinstance(start, Mapping | pd.Series | pd.DataFrame)
    if not isinstance(model, ReactionModel) or not (named or start is None):
        return start
    given = {} if start is None else dict(start.items())
    ruled = [name for name in given if name in dict(model.readouts) and name not in model.states]
    given = renamed(model, {name: level for name, level in given.items() if name not in ruled})
    if all(gene in given for gene in model.genes):
        return given
    require(
        not ruled,
        f"{listing(ruled)} follows from other values, so it takes no start. Give those: "
        f"{listing(model.states)}.",
    )
    for name in given:
        if name not in model.states:
            raise unknown_name("species", str(name), model.states, most=8)
    columns = np.broadcast_arrays(*(given.get(gene, np.nan) for gene in model.genes))
    require(np.array(columns).dtype.kind in "iuf", "start must be numbers.")
    levels = model.units.to_model(np.stack(columns, axis=-1))
    states = np.apply_along_axis(model.initial_state, -1, levels)
    own = model.units.to_user(states[..., : len(model.genes)])
    return dict(zip(model.genes, own.T, strict=True)) | given


def columns_of(model: AbstractModel, states: Sequence[str], hidden: bool) -> list[str]:
    """What a simulation reports."""
    if not isinstance(model, ReactionModel):
        return list(states if hidden else model.genes or states)
    rest = (*states, *dict(model.readouts)) if hidden else ()
    return list(dict.fromkeys((*model.columns, *rest)))


def readouts(
    model: AbstractModel,
    columns: Sequence[str],
    times: Float[np.ndarray, " time"],
    states: Float[np.ndarray, "run time state"],
    conditions: Conditions,
) -> dict[str, Float[np.ndarray, "run time"]]:
    """Those of the columns that follow from the states by a rule, in the file's units."""
    if not isinstance(model, ReactionModel):
        return {}
    ruled = dict(model.readouts).keys() - (set(model.states) - set(model.stimuli))
    if not (names := tuple(name for name in columns if name in ruled)):
        return {}
    with jax.enable_x64(True):
        values = np.asarray(_read(model, names, times, states, conditions))
    return dict(zip(names, np.moveaxis(values, -1, 0), strict=True))


@eqx.filter_jit
def _read(
    model: ReactionModel, names: tuple[str, ...], times: Any, states: Any, runs: Any
) -> Array:
    def read(t: Array, x: Array, conditions: Conditions) -> Array:
        return model.read(names, t, x, model.signals(t, x, conditions)[1])

    return jax.vmap(jax.vmap(read, (0, 0, None)), (None, 0, 0))(times, states, runs)
