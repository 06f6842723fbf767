"""The data as Vohradský's model is fitted to them, and the way back to a network."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import listing, require
from grnjax.methods.problem import Problem
from grnjax.methods.slopes import pooled_slopes
from grnjax.models.units import Units
from grnjax.models.vohradsky import Vohradsky
from grnjax.solvers.smoothing import SMALLEST_SPAN

# A model holds a dense gene-by-gene matrix.
LARGEST_MODEL = 2000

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


def varies(levels: Float[np.ndarray, "point gene"]) -> Bool[np.ndarray, " gene"]:
    """Whether a gene changes by more than rounding."""
    return np.ptp(levels, axis=0) > 1e-12 * np.abs(levels).max(0)


def time_scales(data: Expression) -> tuple[float, float]:
    """A short step between samples, and the length of the longest series."""
    steps = np.concatenate([np.diff(np.unique(series.times)) for series in data.series])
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


def random_stream(seed: int, gene: str, *counts: int) -> np.random.Generator:
    """Random numbers that follow a gene's name, whatever its place among the genes or the tasks."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(gene.encode()), *map(int, counts)])


def possible_edges(
    problem: Problem, varying: Bool[np.ndarray, " gene"]
) -> Bool[np.ndarray, "regulator target"]:
    """The allowed pairs of genes that both change."""
    both = varying[problem.regulators, None] & varying[problem.targets]
    return problem.allowed(self_edges=True) & both


def above_threshold(weight: Edges, threshold: float) -> Bool[np.ndarray, "regulator target"]:
    """The paper's rule: a weight counts if it reaches a share of its target's largest."""
    size = np.abs(weight)
    return (size > 0) & (size >= threshold * np.maximum(size.max(0), 1e-3))


def rate_units(problem: Problem, units: Units) -> Float[np.ndarray, " target"]:
    """The model's unit of each target's slope, in the user's units."""
    return np.broadcast_to(units.scale, len(problem.data.genes))[problem.targets] / units.time


def network_of(
    problem: Problem,
    units: Units,
    fit: Parameters,
    scores: Edges,
    called: Bool[np.ndarray, "regulator target"],
    *,
    per_target: Mapping[str, Any],
    warnings: tuple[str, ...] = (),
) -> Network:
    """The network for signed `scores`, with its model, and its parameters in the user's units."""
    genes, regulators, targets = problem.data.genes, problem.regulators, problem.targets
    scale = np.broadcast_to(units.scale, len(genes))
    kinetics = {
        "target": problem.target_names,
        "alpha": fit.alpha * rate_units(problem, units),
        "beta": fit.beta / units.time,
    }
    model = None
    if len(targets) == len(genes) <= LARGEST_MODEL:
        weight, mask = np.zeros((2, len(genes), len(genes)))
        weight[regulators], mask[regulators] = fit.weight, problem.allowed(self_edges=True)
        model = Vohradsky(weight, *fit[1:], genes=genes, mask=mask, units=units)
    if not called.any():
        warnings = (
            *warnings,
            "No edge is called: the data support none well enough. Use the ranking with care.",
        )
    return problem.network(
        np.abs(scores),
        signs=scores,
        called=called,
        self_edges=True,
        columns={"weight": fit.weight / scale[regulators, None]},
        model=model,
        tables={"kinetics": pd.DataFrame(kinetics | dict(per_target))},
        warnings=warnings,
    )


def twin_warning(problem: Problem, observed: Observations) -> tuple[str, ...]:
    """Name the regulators that no fit can tell apart."""
    columns = problem.regulators[observed.spread[problem.regulators] > 0]
    levels = observed.levels[:, columns]
    shapes = ((levels - levels.mean(0)) / observed.spread[columns]).round(7) + 0.0
    twins = columns[pd.Series([shape.tobytes() for shape in shapes.T]).duplicated(keep=False)]
    names = listing(problem.data.genes[column] for column in twins)
    return (f"{names} repeat one another's course; one of them stands for all.",) * bool(len(twins))
