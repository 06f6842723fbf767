"""A gene network as a layer of a larger model."""

from collections.abc import Sequence
from typing import Any

import equinox as eqx
import numpy as np
from jax.core import Tracer
from jaxtyping import ArrayLike, Float

from grnjax.errors import require
from grnjax.models.base import AbstractModel
from grnjax.models.conditions import Signal
from grnjax.models.integration import Autodiff, integrate
from grnjax.models.status import Solution
from grnjax.models.steady import steady_state


class Layer(eqx.Module):
    """A gene network as a layer: it maps a start and inputs to levels, under `jit`, `vmap` and
    `grad`.

    It is written for one sample, in the model's units and the dtype of `start`. Its parameters are
    those of `model`. A built-in model also holds its edges, which are no floats, so use
    `eqx.filter_grad`.

    Attributes:
        model: any model.
        times: where the trajectory is read, the start first, unless a call gives its own. With
            neither, the layer gives the steady state.
        steps: fixed Runge-Kutta steps between two times, which is fastest. None adapts the steps.
        stiff: adapt with an implicit solver.
        tolerance: as for `integrate` and `steady_state`. None takes their default.
        max_steps: likewise.
        autodiff: for adaptive steps, "reverse" serves `grad`, and "forward" `jvp` and `jacfwd`.
    """

    model: AbstractModel
    times: tuple[float, ...] | None = eqx.field(static=True)
    steps: int | None = eqx.field(static=True)
    stiff: bool = eqx.field(static=True)
    tolerance: float | None = eqx.field(static=True)
    max_steps: int | None = eqx.field(static=True)
    autodiff: Autodiff = eqx.field(static=True)

    def __init__(
        self,
        model: AbstractModel,
        times: Sequence[float] | Float[ArrayLike, " time"] | None = None,
        *,
        steps: int | None = None,
        stiff: bool = False,
        tolerance: float | None = None,
        max_steps: int | None = None,
        autodiff: Autodiff = "reverse",
    ) -> None:
        if times is not None:
            require(
                not isinstance(times, Tracer),
                "Give traced times to the call, as in layer(start, times=times).",
            )
            grid = np.asarray(times, float)
            require(
                grid.ndim == 1 and len(grid) > 1 and (np.diff(grid) > 0).all(),
                "times must ascend from the start, such as (0, 1, 2).",
            )
            times = tuple(grid.tolist())
        self.model, self.times, self.steps, self.stiff = model, times, steps, stiff
        self.tolerance, self.max_steps, self.autodiff = tolerance, max_steps, autodiff

    def __call__(
        self,
        start: Float[ArrayLike, " gene"],
        stimuli: Signal = None,
        perturbation: Signal = None,
        times: Float[ArrayLike, " time"] | None = None,
    ) -> Solution:
        """Solve for one sample.

        Args:
            start: each gene's level at the first time.
            stimuli, perturbation: as for `integrate`.
            times: this sample's own. They may be traced, mapped over and differentiated. Pad a
                short series with its last time.

        Returns:
            A solution like that of `integrate`, with `levels[time, gene]`, or `levels[gene]` at the
            steady state. Check its `ok`.

        Raises:
            InputError: for wrong shapes, or for `steps` without times.

        Example:
            def loss(layer, starts):
                return jax.vmap(layer)(starts).levels[:, -1].mean()

            layer = gj.Layer(model, times=(0, 1, 2), steps=8)
            print(eqx.filter_grad(loss)(layer, np.ones((4, 2))).model.log_decay)
        """
        options: dict[str, Any] = {
            "perturbation": perturbation,
            "stimuli": stimuli,
            "stiff": self.stiff,
            "tolerance": self.tolerance,
        } | ({} if self.max_steps is None else {"max_steps": self.max_steps})
        if times is None and self.times is None:
            require(
                self.steps is None,
                "A steady state takes no fixed steps. Give the layer or the call its times.",
            )
            return steady_state(self.model, start, **options)
        times = np.array(self.times) if times is None else times
        options |= {"steps": self.steps, "autodiff": self.autodiff}
        return integrate(self.model, start, times, **options)
