"""The loss as a function of a model, for a sampler or a training loop of the user's."""

from collections.abc import Sequence
from typing import get_args

import equinox as eqx
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jaxtyping import Array, ArrayLike, Float, Int

from grnjax.data.expression import Expression
from grnjax.errors import require, unknown_name
from grnjax.fitting.courses import Courses, arrange, in_model_units
from grnjax.fitting.penalties import LossName, penalty
from grnjax.fitting.shooting import Shots, Unknowns, linked_levels
from grnjax.models.base import AbstractModel
from grnjax.models.parameters import Values

# No estimate of a gene's noise is lower than this share of half its size.
_LEAST_NOISE = 0.01


class Loss(eqx.Module):
    """How badly a model predicts the data: the negative log likelihood, less a constant.

    `Loss(data, model)(model)` works under `jit`, `vmap` and `grad`, in JAX's default dtype. It
    uses the gaps, replicates, steady states, perturbations and reported stimuli of the data. It
    holds no prior and no unreported stimulus.

    Args:
        data: as `read` returns them.
        model: it gives the genes, stimuli and units, which later models must share.
        loss: as for `fit`. With "squared", the errors are Gaussian.
        noise: the standard deviation of a measurement, or one for each gene. It is a share of the
            level for counts and the relative loss, and otherwise in the data's units. By default
            it is estimated from how rough each gene's series are.
        inputs: genes that follow their measurements, and are not scored.
        steps: Runge-Kutta steps between two times. There is no error control.

    Attributes:
        starts: the first levels of each series, in the model's units.
    """

    courses: Courses
    starts: Float[np.ndarray, "series gene"]
    deviation: Float[np.ndarray, " gene"]
    loss: LossName = eqx.field(static=True)
    steps: int = eqx.field(static=True)

    def __init__(
        self,
        data: Expression,
        model: AbstractModel,
        *,
        loss: LossName = "robust",
        noise: Values | None = None,
        inputs: Sequence[str] = (),
        steps: int = 4,
    ) -> None:
        require(
            isinstance(data, Expression) and isinstance(model, AbstractModel),
            "Give the data, as gj.read returns them, and then a model.",
        )
        if loss not in get_args(LossName):
            raise unknown_name("loss", str(loss), get_args(LossName))
        require(steps >= 1, f"steps must be 1 or more, not {steps}.")
        units, inputs = model.units, [inputs] if isinstance(inputs, str) else inputs
        data = in_model_units(data, model.genes or data.genes, model.stimuli, units)
        courses = arrange(data, units, inputs, loss == "relative")[0]
        self.courses, self.starts = courses, courses.first_levels()
        self.loss, self.steps = loss, steps
        if noise is None:
            self.deviation = _roughness(courses)
            return
        noise, genes = np.asarray(noise, float), len(courses.size)
        require(
            noise.shape in ((), (genes,)) and (noise > 0).all(),
            f"noise must be one positive number, or one for each of the {genes} genes.",
        )
        shares = data.scale == "counts" or loss == "relative"
        unit = np.log(2) if units.log2 else 1 if shares else 1 / (courses.knee * units.scale)
        self.deviation = np.full(genes, noise * unit)

    def __call__(
        self,
        model: AbstractModel,
        series: Int[ArrayLike, " chosen"] | None = None,
        *,
        starts: Float[ArrayLike, "series gene"] | None = None,
        gain: Float[ArrayLike, ""] = 0.0,
    ) -> Float[Array, ""]:
        """The loss of the model's runs.

        Args:
            model: one with the genes, stimuli and units of the first.
            series: the positions of a minibatch. Its loss is scaled up to estimate the whole.
            starts: in place of `self.starts`, to train them too.
            gain: moves each run this share of the way to each measurement that it passes, which
                makes a poor first guess easier to train. Lower it to 0 in the end.

        Returns:
            One number.

        Raises:
            InputError: if `starts` has the wrong shape.

        Example:
            guess = gj.Vohradsky(np.zeros((8, 8)), max_rate=500, genes=study.data.genes)
            loss = gj.Loss(study.data, guess)
            print(loss(guess))  # eqx.filter_grad(loss)(guess) is its gradient
        """
        courses, count = self.courses, len(self.starts)
        lanes = jnp.arange(count) if series is None else jnp.atleast_1d(jnp.asarray(series))
        first = jnp.asarray(self.starts if starts is None else starts)
        require(first.shape == self.starts.shape, f"starts must have shape {self.starts.shape}.")
        counts = jnp.asarray(courses.counts * ~courses.follows())
        shots = Shots.unbroken(courses)._replace(gain=gain * (counts > 0))
        predicted = linked_levels(Unknowns(model, first, 0 * first), shots, self.steps, lanes)
        rows = courses.rows_of(lanes)
        errors = (predicted - courses.linked(jnp.asarray(courses.levels)[rows])) / self.deviation
        costs = penalty(self.loss, counts[rows] * errors**2) * (counts[rows] > 0)
        return costs.sum(1) @ jnp.where(rows < courses.timed, count / len(lanes), 1) / 2


def _roughness(courses: Courses) -> Float[np.ndarray, " gene"]:
    """Each gene's noise, from how far its levels lie off the line between their neighbours."""
    counts = courses.by_series(courses.counts)
    levels = np.where(counts > 0, courses.by_series(courses.linked(courses.levels)), np.nan)
    spans = np.maximum(np.diff(courses.times, axis=0), 1e-300)[..., None]
    share = spans[1:] / (spans[:-1] + spans[1:])
    off = levels[1:-1] - share * levels[:-2] - (1 - share) * levels[2:]
    off *= np.sqrt(counts[1:-1] / (1 + share**2 + (1 - share) ** 2))
    median = np.asarray(pd.DataFrame(abs(off).reshape(-1, len(courses.size))).median(), float)
    unit = courses.half_size()
    return np.maximum(np.where(np.isnan(median), 0.1 * unit, median / 0.6745), _LEAST_NOISE * unit)
