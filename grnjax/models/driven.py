"""A model in which some genes, its inputs, follow a given course and not their equations."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from grnjax.models.base import AbstractModel, State, Stimuli
from grnjax.models.conditions import Conditions, Schedule
from grnjax.models.revealed import AbstractWrapper, revealed


class InputCourse(NamedTuple):
    """The inputs' levels in the user's units: joined by straight lines, and flat beyond the ends.

    Without times, the inputs stay where they start.
    """

    genes: Bool[np.ndarray, " gene"]
    times: Float[np.ndarray, " time"]
    levels: Float[np.ndarray, "time gene"]

    def ended(self) -> "InputCourse":
        return InputCourse(self.genes, self.times[-1:], self.levels[-1:])


class Driven(AbstractWrapper):
    """An input moves by its `slopes`, if there are any. A perturbation multiplies its level."""

    inputs: Bool[Any, " state"]
    slopes: Schedule | None

    def vector_field(self, t: Any, x: State, stimuli: Stimuli) -> State:
        return self._steered(t, self.model.vector_field(t, x, stimuli))

    def perturbed_field(self, t: Any, x: State, stimuli: Stimuli, factor: State) -> State:
        x, factor = self._applied(x, factor)
        return self._steered(t, self.model.perturbed_field(t, x, stimuli, factor))

    def held(self, factor: State) -> Any:
        return self.inputs | self.model.held(factor)

    def seen(self, x: State, factor: State) -> State:
        return self.model.seen(*self._applied(x, factor))

    def noise_scale(self, t: Any, x: State, args: Conditions | None = None) -> State:
        factor, stimuli = self.signals(t, x, args)
        x, factor = (x, None) if factor is None else self._applied(x, factor)
        return ~self.inputs * self.model.noise_scale(t, x, Conditions(factor, stimuli))

    def solver_stops(self, t0: Any, t1: Any, most: int) -> Float[Array, " stop"] | None:
        stops = self.model.solver_stops(t0, t1, most)
        if self.slopes is None:
            return stops
        times = jnp.asarray(self.slopes.times)
        return times if stops is None else jnp.append(stops, times)

    def _steered(self, t: Any, rates: State) -> State:
        return jnp.where(self.inputs, 0 if self.slopes is None else self.slopes(t), rates)

    def _applied(self, x: State, factor: State) -> tuple[State, State]:
        """The state with the inputs' factors in it, and the factors that are left."""
        return jnp.where(self.inputs, factor * x, x), jnp.where(self.inputs, 1, factor)


def driven(
    model: AbstractModel,
    levels: Float[np.ndarray, "run gene"],
    course: InputCourse | None,
    begin: float = 0.0,
) -> tuple[AbstractModel, Float[np.ndarray, "run state"]]:
    """As `revealed`, for runs from time `begin` in which the inputs follow their `course`."""
    if course is None:
        return revealed(model, levels)
    units, slopes = model.units, None
    path, times = units.to_model(course.levels), course.times / units.time
    if len(times):
        first = [np.interp(begin / units.time, times, gene) for gene in path.T]
        levels = np.where(course.genes, units.to_user(first), levels)
    whole, states = revealed(model, levels)
    hidden = states.shape[1] - levels.shape[1]
    if len(times) > 1:
        rises = np.diff(path, axis=0) / np.diff(times)[:, None]
        slopes = Schedule(times, np.pad(rises, ((1, 1), (0, hidden))))
    inputs = np.pad(course.genes, (0, hidden))
    return Driven(whole, inputs, slopes, genes=whole.genes, stimuli=whole.stimuli), states
