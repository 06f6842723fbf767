"""Vohradský's model as a recurrent network: one step from each sample time to the next."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float

from grnjax.data.expression import mean_by_time
from grnjax.data.network import Network
from grnjax.methods.problem import Problem
from grnjax.methods.vohradsky.observations import Parameters, natural_units, possible_edges
from grnjax.methods.vohradsky.result import above_threshold, network_of
from grnjax.models.units import Units
from grnjax.preprocess.dynamics import require_dynamics, varies
from grnjax.preprocess.slopes import pooled_slopes
from grnjax.solvers import rex

# A diverging run is held here, so that its error is huge and its gradient finite.
DIVERGED = 1e30


class Courses(NamedTuple):
    """The series of the regulators and targets, by name, padded to one length with empty steps.

    Attributes:
        levels: 0 where they are not `known`.
        factors: on each gene's production during the step.
        mask: which weights may be non-zero, `[regulator, target]` among these genes.
        exponential: whether a step solves the decay exactly, or takes Euler's rule.
    """

    starts: Float[Array, "series gene"]
    steps: Float[Array, "step series 1"]
    levels: Float[Array, "step series gene"]
    known: Bool[Array, "step series gene"]
    factors: Float[Array, "step series gene"]
    mask: Bool[Array, "gene gene"]
    exponential: Bool[Array, ""]


def error(courses: Courses, point: Float[Array, " parameter"]) -> Float[Array, ""]:
    """The squared error of a free run from each series' first levels."""
    weight, bias, alpha, beta = _unpack(point, courses.mask)
    decay = jnp.maximum(beta * courses.steps, 1e-12)
    steps = courses.steps * jnp.where(courses.exponential, -jnp.expm1(-decay) / decay, 1)

    def advance(x: Array, step: tuple[Array, ...]) -> tuple[Array, Array]:
        duration, factor, level, known = step
        x += duration * (factor * alpha * jax.nn.sigmoid(x @ weight + bias) - beta * x)
        x = jnp.clip(x, -DIVERGED, DIVERGED)
        return x, (known * (x - level) ** 2).sum()

    inputs = steps, courses.factors, courses.levels, courses.known
    return lax.scan(advance, courses.starts, inputs)[1].sum()


class FreeRun(NamedTuple):
    """A problem's `Courses`, with what turns a point back into a network.

    Attributes:
        genes: the columns of the data that the courses hold.
        unit: what the weight of each is multiplied by to rank it.
    """

    courses: Courses
    units: Units
    genes: np.ndarray
    unit: Float[np.ndarray, " gene"]

    @classmethod
    def of(cls, problem: Problem, normalise: bool, exponential: bool) -> "FreeRun":
        data = problem.data
        pooled = pooled_slopes(data, "forward", fewest=2)
        require_dynamics(data, "A free run")
        measured = np.vstack(
            [pooled.levels, np.where(np.isnan(data.levels), pooled.levels[0], data.levels)]
        )
        units = natural_units(data, measured) if normalise else Units()
        genes = problem.involved
        genes = genes[np.argsort(np.array(data.genes)[genes])]
        numbers, firsts = np.unique(pooled.series, return_index=True)
        longest = max(len(np.unique(data.series[number].times)) for number in numbers) - 1
        steps, shape = np.zeros((longest, len(numbers), 1)), (longest, len(numbers), len(genes))
        levels, factors = np.full(shape, np.nan), np.ones(shape)
        for place, series in enumerate(data.series[number] for number in numbers):
            gaps = np.diff(np.unique(series.times)).astype(float)
            rows = np.s_[: len(gaps), place]
            steps[rows] = gaps[:, None] / units.time
            levels[rows] = units.to_model(mean_by_time(series, data.levels))[1:, genes]
            if data.perturbation is not None:
                factors[rows] = mean_by_time(series, data.perturbation)[1:, genes]
        varying, mask = varies(measured), np.zeros((len(genes), len(genes)), bool)
        regulators, targets = _places(genes, problem)
        mask[regulators] = varying[problem.regulators, None]
        mask[np.ix_(regulators, targets)] = possible_edges(problem, varying)
        starts, known = units.to_model(pooled.levels[firsts])[:, genes], ~np.isnan(levels)
        parts = starts, steps, np.nan_to_num(levels), known, factors, mask, np.array(exponential)
        unit = units.to_model(measured)[:, genes].std(0) if normalise else np.ones(len(genes))
        return cls(Courses(*jax.device_put(parts)), units, genes, unit)

    def box(self, max_weight: float) -> rex.Box:
        """A point holds the weights, then each gene's bias, α and β."""
        count = len(self.genes)
        free, rates = np.full(count * (count + 1), max_weight), np.full(2 * count, 3.0)
        return rex.Box(np.append(-free, 0 * rates), np.append(free, rates))

    def network(
        self, problem: Problem, point: np.ndarray, least: float, threshold: float
    ) -> Network:
        weight, *rest = _unpack(np.asarray(point), np.asarray(self.courses.mask))
        regulators, targets = _places(self.genes, problem)
        fit = Parameters(weight[np.ix_(regulators, targets)], *(part[targets] for part in rest))
        scores = fit.weight * self.unit[regulators, None]
        called = above_threshold(scores, threshold)
        warnings = ()
        if least >= DIVERGED:
            warnings = (
                "Every run diverged, so these edges mean nothing. Use the default settings.",
            )
        columns = {"objective": float(least)}
        return network_of(
            problem, self.units, fit, scores, called, per_target=columns, warnings=warnings
        )


def _unpack(point: Any, mask: Any) -> tuple[Any, Any, Any, Any]:
    """Weights, biases, α and β. Rates count by their size, so that a gradient needs no bounds."""
    table = point.reshape(-1, len(mask))
    return table[:-3] * mask, table[-3], abs(table[-2]), abs(table[-1])


def _places(genes: np.ndarray, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    place = np.zeros(len(problem.data.genes), int)
    place[genes] = np.arange(len(genes))
    return place[problem.regulators], place[problem.targets]
