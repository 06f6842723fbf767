"""What acts on a model from outside: perturbations and stimuli, constant or changing in time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

Signal = ArrayLike | Callable[[Any], ArrayLike] | None


class Schedule(eqx.Module):
    """A signal that jumps: `values[0]` until `times[0]`, then `values[1]`, and so on.

    Solvers step exactly to its jumps, which they cannot do for a plain function of time.
    """

    times: Float[Any, " jump"]
    values: Float[Any, "jump+1 ..."]

    def __call__(self, t: Float[ArrayLike, ""]) -> Float[Array, "..."]:
        return jnp.asarray(self.values)[jnp.sum(jnp.asarray(self.times) <= t)]


class Curve(eqx.Module):
    """A signal that is interpolated linearly between its `values` at ascending `times`."""

    times: Float[Any, " time"]
    values: Float[Any, "time ..."]

    def __call__(self, t: Float[ArrayLike, ""]) -> Float[Array, "..."]:
        times, values = jnp.asarray(self.times), jnp.asarray(self.values)
        after = jnp.clip(jnp.searchsorted(times, t), 1, len(times) - 1)
        share = jnp.clip((t - times[after - 1]) / (times[after] - times[after - 1]), 0, 1)
        return values[after - 1] + share * (values[after] - values[after - 1])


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
