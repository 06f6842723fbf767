"""The data as Vohradský's model is fitted to them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.errors import require
from grnjax.methods.problem import Problem
from grnjax.models.units import Units
from grnjax.preprocess.dynamics import intervals, varies
from grnjax.preprocess.slopes import pooled_slopes
from grnjax.solvers.smoothing import SMALLEST_SPAN

Edges = Float[np.ndarray, "regulator target"]


class Parameters(NamedTuple):
    """A fit of every target, in the model's units."""

    weight: Edges
    bias: Float[np.ndarray, " target"]
    alpha: Float[np.ndarray, " target"]
    beta: Float[np.ndarray, " target"]


@dataclass(frozen=True, eq=False)
class Observations:
    """Smoothed levels and slopes in the model's units: the series, then the steady states.

    Attributes:
        slopes: 0 where they are not `known`: in a gap, or where the gene itself was perturbed.
        series: the series of each point, or -1 for a steady state.
        spread: each gene's standard deviation, exactly 0 for one that never changes.
        span: the neighbours that the smoother looked at.
        exact: whether the slopes came with the data.
    """

    levels: Float[np.ndarray, "point gene"]
    slopes: Float[np.ndarray, "point gene"]
    known: Bool[np.ndarray, "point gene"]
    series: Int[np.ndarray, " point"]
    spread: Float[np.ndarray, " gene"]
    span: int
    exact: bool
    units: Units

    @classmethod
    def of(cls, data: Expression, span: int | None, normalise: bool) -> "Observations":
        if span is None:
            lengths = [len(np.unique(series.times)) for series in data.series]
            span = max(SMALLEST_SPAN, int(np.median(lengths or [0])) // 10)
        pooled, steady = pooled_slopes(data, span=span, fewest=4), data.levels[data.steady]
        gaps = np.isnan(steady)
        levels = np.vstack([pooled.levels, np.where(gaps, pooled.levels.mean(0), steady)])
        slopes = np.vstack([pooled.slopes, np.where(gaps, np.nan, 0)])
        known = ~np.isnan(slopes)
        if data.perturbation is not None:
            known &= data.perturbation[np.concatenate([pooled.samples, data.steady])] == 1
        units = natural_units(data, levels) if normalise else Units()
        slopes = np.where(known, slopes, 0) * units.time / units.scale
        series = np.concatenate([pooled.series, np.full(len(steady), -1)])
        scaled = units.to_model(levels)
        spread = scaled.std(0) * varies(levels)
        return cls(scaled, slopes, known, series, spread, span, data.slopes is not None, units)


class Regressors(NamedTuple):
    """The regulators as a fit sees them: in the order of their names, so that the order of the
    user's table breaks no tie.

    Attributes:
        levels: with `centre` taken off, and divided by `unit`.
        own: which regulator is the target itself.
        back: the indices that restore the problem's order.
    """

    levels: Float[np.ndarray, "point regulator"]
    centre: Float[np.ndarray, " regulator"]
    unit: Float[np.ndarray, " regulator"]
    possible: Bool[np.ndarray, "regulator target"]
    own: Bool[np.ndarray, "regulator target"]
    back: Int[np.ndarray, " regulator"]

    @classmethod
    def of(
        cls, problem: Problem, observed: Observations, *, centre: bool, scale: bool
    ) -> "Regressors":
        order = np.argsort(np.array(problem.regulator_names))
        columns = problem.regulators[order]
        levels, spread = observed.levels[:, columns], observed.spread[columns]
        middle, unit = centre * levels.mean(0), np.where(scale & (spread > 0), spread, 1)
        possible = possible_edges(problem, observed.spread > 0)[order]
        own = columns[:, None] == problem.targets
        return cls(
            (levels - middle) / unit * (spread > 0), middle, unit, possible, own, np.argsort(order)
        )

    def parameters(
        self, weight: Edges, bias: np.ndarray, alpha: np.ndarray, beta: np.ndarray
    ) -> Parameters:
        """A fit to `levels`, its weights already put `back`, as a fit to the observed levels."""
        weight = weight / self.unit[self.back, None]
        return Parameters(weight, bias - self.centre[self.back] @ weight, alpha, beta)


def time_scales(data: Expression) -> tuple[float, float]:
    """A short step between samples, and the length of the longest series."""
    steps = intervals(data)
    if not len(steps):
        return 1.0, 1.0
    return float(np.quantile(steps, 0.25)), max(float(np.ptp(s.times)) for s in data.series)


def natural_units(data: Expression, levels: Float[np.ndarray, "point gene"]) -> Units:
    """Units in which levels reach from 0 or more up to 1, and visible rates are near 1.

    The model has no negative levels, and logarithms no natural zero: both start at their least.
    """
    least = levels.min(0)
    offset = least if data.scale == "log" else np.minimum(least, 0)
    scale = levels.max(0) - offset
    return Units(np.where(scale > 0, scale, 1), offset, np.sqrt(np.prod(time_scales(data))))


def check_shared_settings(span: int | None, threshold: float) -> None:
    require(
        span is None or span >= SMALLEST_SPAN, f"span must be {SMALLEST_SPAN} or more, not {span}."
    )
    require(0 <= threshold <= 1, f"threshold must lie between 0 and 1, not {threshold}.")


def possible_edges(
    problem: Problem, varying: Bool[np.ndarray, " gene"]
) -> Bool[np.ndarray, "regulator target"]:
    """The allowed pairs of genes that both change."""
    both = varying[problem.regulators, None] & varying[problem.targets]
    return problem.allowed(self_edges=True) & both
