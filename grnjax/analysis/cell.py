"""A model's unperturbed cell, and where perturbations take it."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.errors import require
from grnjax.models.base import AbstractModel
from grnjax.models.batches import steady_states, time_courses
from grnjax.models.conditions import Conditions
from grnjax.models.driven import InputCourse, driven
from grnjax.models.status import Status
from grnjax.models.units import Units
from grnjax.solvers.hardware import Hardware

_ANSWERS = (Status.OK, Status.NO_STEADY_STATE)


class Cell(NamedTuple):
    """A cell at rest, or at its start if it is to be looked at after a `time`.

    Attributes:
        model: with its hidden states revealed. `state` and `time` are in its own units.
        status: how the cell came to rest.
    """

    model: AbstractModel
    units: Units
    genes: int
    state: Float[np.ndarray, " state"]
    time: float | None
    status: Status
    hardware: Hardware

    @classmethod
    def of(
        cls,
        model: AbstractModel,
        start: Float[np.ndarray, " gene"],
        inputs: InputCourse | None,
        stimuli: Float[np.ndarray, " stimulus"] | None,
        time: float | None,
        hardware: Hardware,
    ) -> "Cell":
        if inputs is not None:
            inputs = inputs._replace(times=inputs.times - inputs.times[:1])
            inputs = inputs.ended() if time is None else inputs
        whole, states = driven(model, start[None], inputs)
        status = Status.OK
        if time is None:
            require(
                not model.depends_on_time,
                "This model's equations change with time, so it has no steady state. Give the time "
                "at which to compare, with --until (time=).",
            )
            control = Conditions(np.ones_like(states), None if stimuli is None else stimuli[None])
            rest = steady_states(whole, states, control, hardware)
            status = Status(int(rest.status[0]))
            # Perturb the resting cell. With several attractors, or a clamp, the start matters.
            states = np.asarray(rest.levels) if status == Status.OK else states
        span = None if time is None else time / model.units.time
        return cls(whole, model.units, len(start), states[0], span, status, hardware)

    def outcomes(
        self,
        settings: Float[np.ndarray, "run place"],
        starts: Float[np.ndarray, "run state"] | None = None,
    ) -> tuple[Float[np.ndarray, "run gene"], Int[np.ndarray, " run"]]:
        """The genes' levels in the user's units, with NaN for a failure, and each `Status`.

        A row of `settings` has each state's factor, and then the doses, if there are any.
        """
        factors, doses = np.split(settings, [len(self.state)], axis=1)
        conditions = Conditions(factors, doses if doses.size else None)
        starts = np.tile(self.state, (len(settings), 1)) if starts is None else starts
        if self.status not in _ANSWERS:
            levels, status = starts, np.repeat(self.status, len(starts))
        elif self.time is None:
            levels, status = steady_states(self.model, starts, conditions, self.hardware)
        else:
            times = np.array([0, self.time])
            levels, status = time_courses(self.model, starts, times, conditions, self.hardware)
            levels = levels[:, -1]
        levels = self.units.to_user(levels[:, : self.genes])
        return np.where(np.isin(status, _ANSWERS)[:, None], levels, np.nan), np.asarray(status)
