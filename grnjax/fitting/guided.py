"""What each gene does on its own while all other genes follow their measurements.

Along the measured path m, a gene's equation is taken to be

    dx/dt = f(m) - rate * (x - m)

which is exact if its production does not depend on itself and its decay is of first order. It is
linear in x, so nothing can blow up, and no gene's parameters touch another gene's errors.
"""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float
from scipy.interpolate import PchipInterpolator

from grnjax.fitting.courses import Courses, Rows
from grnjax.fitting.entries import filled
from grnjax.fitting.shooting import as_rows, return_rates
from grnjax.models.base import AbstractKineticModel, AbstractModel
from grnjax.models.conditions import Conditions

# Gauss's two nodes, as shares of an interval.
_NODES = 0.5 + np.array([-0.5, 0.5]) / np.sqrt(3)
_PROTEIN_STEPS = 4


class Path(NamedTuple):
    """The measured states at two nodes of each interval."""

    courses: Courses
    times: Float[Any, "node interval series"]
    states: Float[Any, "node interval series state"]

    @classmethod
    def of(cls, courses: Courses, levels: Rows, protein_decay: Any = None) -> "Path":
        """Through `levels`, which have no gaps. With a `protein_decay`, the proteins follow."""
        times = courses.times[:-1] + _NODES[:, None, None] * np.diff(courses.times, axis=0)
        levels, lanes = courses.by_series(levels), []
        for lane, own in enumerate(courses.times.T):
            own = np.unique(own)
            states = levels[: len(own), lane]
            if protein_decay is not None:
                states = np.hstack([states, _proteins(own, states, protein_decay)])
            lanes.append(_curve(own, states)(times[..., lane]))
        return cls(courses, times, np.stack(lanes, 2))


def _curve(times: Float[np.ndarray, " time"], values: Float[np.ndarray, "time state"]) -> Any:
    if len(times) == 1:
        times, values = times + np.arange(2), values.repeat(2, 0)
    return PchipInterpolator(times, values)


def _proteins(times: Any, levels: Float[np.ndarray, "time gene"], decay: Any) -> np.ndarray:
    sizes = np.diff(times) / _PROTEIN_STEPS
    middles = times[:-1, None] + sizes[:, None] * (np.arange(_PROTEIN_STEPS) + 0.5)
    proteins = [levels[0]]
    for size, goals in zip(sizes, _curve(times, levels)(middles), strict=True):
        protein = proteins[-1]
        for goal in goals:
            protein = goal + (protein - goal) * np.exp(-decay * size)
        proteins.append(protein)
    return np.array(proteins)


def _levels(model: AbstractModel, starts: Any, path: Path) -> tuple[Rows, Float[Array, " gene"]]:
    courses = path.courses
    genes, rates = starts.shape[1], return_rates(model, courses)

    def supply(t: Any, state: Array, conditions: Conditions) -> Array:
        state = model.initial_state(state) if len(state) == genes else state
        if not isinstance(model, AbstractKineticModel):  # the measurement already shows a clamp
            conditions = conditions._replace(perturbation=None)
        return model(t, state, conditions)[:genes] + rates * state[:genes]

    acting = jax.tree.map(lambda rows: courses.by_series(rows)[1:], courses.conditions)
    over_nodes = jax.vmap(jax.vmap(jax.vmap(supply)), (0, 0, None))
    early, late = over_nodes(path.times, path.states, acting)
    # The supply is a straight line through the nodes, whose decay is integrated exactly.
    spans = jnp.diff(courses.times, axis=0)[..., None]
    decayed = jnp.maximum(rates * spans, 1e-6)
    mean = -jnp.expm1(-decayed) / decayed
    tilt = ((1 - mean) / decayed - mean / 2) * np.sqrt(3)
    gained = spans * (mean * (early + late) / 2 + tilt * (late - early))

    def advance(x: Array, interval: tuple[Array, Array]) -> tuple[Array, Array]:
        x = interval[0] * x + interval[1]
        return x, x

    later = jax.lax.scan(advance, starts, (jnp.exp(-rates * spans), gained))[1]
    return as_rows(model, courses, starts, later), rates


class Linearised(NamedTuple):
    """The guided levels without unreported stimuli, the rates, and their slopes along each move."""

    levels: Rows
    rates: Float[Any, " gene"]
    level_slopes: Float[Any, "move row gene"]
    rate_slopes: Float[Any, "move gene"]


@eqx.filter_jit
def linearised(
    vector: Float[Any, " entry"],
    like: AbstractModel,
    starts: Float[Any, "series gene"],
    path: Path,
    moves: Float[Any, "move entry"],
) -> Linearised:
    values, along = jax.linearize(lambda v: _levels(filled(like, v), starts, path), vector)
    return Linearised(*values, *jax.vmap(along)(moves))
