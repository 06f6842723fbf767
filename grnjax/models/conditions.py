"""What acts on a model from outside: perturbations and stimuli, constant or changing in time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from grnjax.errors import require

Signal = ArrayLike | Callable[..., ArrayLike] | None
"""A value for each gene or stimulus: an array, a `Schedule`, or a JAX function of time."""


class Schedule(eqx.Module):
    """A perturbation or stimuli that jump, for `integrate` and `Layer`.

    Solvers step exactly to its jumps, which they cannot do for a plain function of time.

    Attributes:
        times: those of the jumps, in order.
        values: a row for each stretch: `values[0]` until `times[0]`, then `values[1]`, and so on.

    Example:
        off = gj.Schedule(np.array([1.0]), np.array([[1.0, 1.0], [0.0, 1.0]]))  # lexA, from 1
        print(gj.integrate(model, np.ones(2), np.arange(3), perturbation=off, steps=8).levels)
    """

    times: Float[Array | np.ndarray, " jump"]
    values: Float[Array | np.ndarray, "jump+1 ..."]

    def __call__(self, t: Float[ArrayLike, ""]) -> Float[Array, "..."]:
        times, values = _arrays(self, more=1)
        return values[jnp.sum(times <= t)]


class Curve(eqx.Module):
    """A signal that is interpolated linearly between its `values` at ascending `times`."""

    times: Float[Any, " time"]
    values: Float[Any, "time ..."]

    def __call__(self, t: Float[ArrayLike, ""]) -> Float[Array, "..."]:
        times, values = _arrays(self, more=0)

        def from_side(side: str) -> Float[Array, "..."]:
            place = jnp.searchsorted(times, t, side)
            before, after = jnp.maximum(place - 1, 0), jnp.minimum(place, len(times) - 1)
            width = jnp.where(after > before, times[after] - times[before], 1)
            return values[before] + (t - times[before]) / width * (values[after] - values[before])

        # Fixed steps land on the corners, where either slope alone would bias a gradient.
        return (from_side("left") + from_side("right")) / 2


def _arrays(signal: Schedule | Curve, more: int) -> tuple[Array, Array]:
    times, values = jnp.asarray(signal.times), jnp.asarray(signal.values)
    require(
        times.ndim == 1 and values.shape[:1] == (len(times) + more,),
        f"A {type(signal).__name__} takes a vector of times, and a row of values for each"
        f"{' and one more' * more}; got shapes {times.shape} and {values.shape}.",
    )
    return times, values


class Conditions(NamedTuple):
    """The `args` of a model. A signal is an array, any function of time, or None.

    Attributes:
        perturbation: a factor per gene on its production: 0 is a knockout, 1 is untouched.
        stimuli: a dose per stimulus.
    """

    perturbation: Signal = None
    stimuli: Signal = None

    def at(self, t: Float[ArrayLike, ""]) -> tuple[Any, Any]:
        """Both signals at one time."""
        perturbation, stimuli = (signal(t) if callable(signal) else signal for signal in self)
        return perturbation, stimuli
