"""Everything that may explain a target: regulators, and the causes that compete with them.

A *cause* comes in several *kinds*, each a column of values, and a target holds at most one kind of
each cause. A gene's kinds are each timing with each shape.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32, Int

from grnjax.methods.bayes.priors import Priors
from grnjax.methods.bayes.witnesses import Witnesses
from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels
from grnjax.preprocess.points import Points

REGULATOR, WITNESS, HIDDEN_STIMULUS, KNOWN_STIMULUS = FAMILIES = range(4)
STEP_HEIGHT = 3.0
"""A stimulus is expected to do as much as a regulator that moves by this many deviations."""
MOST_STIMULI = 48
"""Only the series that move most get an unreported stimulus, as a target can hold few."""


class Columns(NamedTuple):
    """The regulators come first among the causes, then other genes, patterns and stimuli.

    Attributes:
        values: over the interval that ends at each point, then at each replicated sample.
        slope: the mean change per unit of the cause's standardised level.
        lookup: the column of each kind of each cause.
        family: that of each cause. The last few only pad the list to a round length.
        kinds: how many kinds each family has.
    """

    values: Float32[np.ndarray, "column row"]
    slope: Float32[np.ndarray, " column"]
    lookup: Int[np.ndarray, "cause kind"]
    family: Int[np.ndarray, " cause"]
    kinds: Int[np.ndarray, " family"]
    unpadded: int


Kinds = tuple[Float32[np.ndarray, "cause kind row"], Float[np.ndarray, "cause kind"]]


def padded(causes: int) -> int:
    return causes + -causes % (8 if causes < 512 else 64)


def build_columns(
    problem: Problem, points: Points, levels: Levels, witnesses: Witnesses, priors: Priors
) -> Columns:
    genes = np.r_[problem.regulators, witnesses.genes]
    course = _with_steady_starts(points, levels)
    natural = levels.natural(course)[:, genes] if levels.positive else None
    values, slope = _responses(points, course[:, genes], natural, priors)
    amplitude = levels.amplitude[genes] / max(np.median(levels.amplitude[genes]), 1e-12)
    reach = np.clip(amplitude, 1 / 3, 3, dtype=np.float32)[:, None] ** priors.reach
    # A culture in which a regulator happens to be high may pass that on to its targets.
    deviations = witnesses.damping(points.deviations(levels.standard[:, genes])[points.replicated])
    values = np.dstack([values, np.float32(slope[..., None] * deviations.T[:, None])])
    most, rows = values.shape[1:]
    parts = (
        (values * reach[..., None], slope * reach),
        _responses(points, witnesses.patterns, None, priors),
        _stimuli(_hidden_stimuli(points, levels, most)),
        _stimuli(_known_stimuli(problem, points)[:, :most]),
    )
    shapes = [part[1].shape for part in parts]
    starts = np.cumsum([0, *(part[1].size for part in parts)])
    index = np.vstack(
        [
            start + kinds * np.arange(causes)[:, None] + np.arange(most).clip(0, kinds - 1)
            for start, (causes, kinds) in zip(starts, shapes, strict=False)
        ]
    )
    columns = np.zeros((starts[-1], rows), np.float32)
    for start, end, (part, _) in zip(starts, starts[1:], parts, strict=False):
        columns[start:end, : part.shape[2]] = part.reshape(-1, part.shape[2])
    counts, kinds = np.array(shapes).T
    counts[:2] = len(problem.regulators), counts[1] + len(witnesses.genes)
    padding = 0, padded(len(index)) - len(index)
    return Columns(
        columns,
        np.concatenate([part[1].ravel() for part in parts], dtype=np.float32),
        np.pad(index.astype(np.int32), (padding, (0, 0))),
        np.pad(np.repeat(FAMILIES, counts), padding, constant_values=KNOWN_STIMULUS),
        kinds,
        len(index),
    )


def _with_steady_starts(points: Points, levels: Levels) -> Float[np.ndarray, "point gene"]:
    """A gene's first value sets its protein's, so its noise would linger.

    The starts are drawn together as far as they differ by noise alone, in most genes and in this.
    """
    course, starts = levels.course.copy(), points.first & points.timed
    if starts.any():
        excess = course[starts] - course[starts].mean(0)
        ratio = (excess**2).mean(0) / (levels.noise**2 + 1e-12)
        ratio = np.maximum(np.median(ratio[levels.varying]), ratio / 3)
        course[starts] -= excess * (2 - ratio / 1.25).clip(0, 1)
    return course


def _responses(
    points: Points,
    course: Float[np.ndarray, "point cause"],
    natural: Float[np.ndarray, "point cause"] | None,
    priors: Priors,
) -> Kinds:
    """What a gene's protein does after each lag, then what drove the gene given each lifetime.

    With `natural` levels, a tanh of their log is a Hill function.
    """
    columns, slopes = [], []
    timings = [(lag, 0) for lag in priors.lags] + [(0, life) for life in priors.lifetimes]
    for lag, lifetime in np.array(timings) * points.short_step:
        protein, level = course if natural is None else natural, course
        if lag:
            relaxation = points.relaxation(1 / lag)
            protein, level = (relaxation @ points.over_intervals(x) for x in (protein, level))
        if natural is not None:  # changes far below the highest level matter little
            protein = np.log(protein + 0.02 * natural.max(0) + 1e-300)
        level = level - level.mean(0)
        low, high = np.quantile(protein, [0.01, 0.99], axis=0)
        span = np.maximum(high - low, 1e-3 * np.ptp(protein, axis=0) + 1e-9)
        place = 4 * (protein - (low + high) / 2) / span
        curves = (1.5 * np.tanh(place - centre) for centre in priors.centres)
        for curve in (protein / (protein.std(0) + 1e-9), *curves):
            curve = curve - curve.mean(0)
            column = points.set_points(curve, 1 / lifetime) if lifetime else None
            columns.append(np.float32(points.over_intervals(curve) if column is None else column).T)
            slopes.append((curve * level).mean(0) / (level.var(0) + 1e-9))
    return np.stack(columns, 1), np.stack(slopes, 1)


def _hidden_stimuli(
    points: Points, levels: Levels, kinds: int
) -> Float[np.ndarray, "series end point"]:
    """For each series, a step that starts with it and ends at one of the sampled times."""
    ends = np.unique(points.times)
    ends = ends[np.linspace(0, len(ends) - 1, min(len(ends), kinds + 1)).round().astype(int)]
    ends = ends[1:] if len(ends) > 1 else ends
    on = np.clip((ends[:, None] - points.times) / points.intervals + 1, 0, 1) * ~points.first
    moved = ((levels.course - levels.course[points.first][points.series]) ** 2).sum(1)
    series = np.argsort(-np.bincount(points.series, moved), kind="stable")
    series = np.sort(series[points.timed[points.first][series]][:MOST_STIMULI])
    return on * (points.series == series[:, None, None])


def _known_stimuli(problem: Problem, points: Points) -> Float[np.ndarray, "stimulus lag point"]:
    """Each recorded stimulus, acting at once or through a messenger that takes 1 or 3 steps."""
    stimuli = problem.data.stimuli
    doses = np.zeros((len(points), 0)) if stimuli is None else np.nan_to_num(points.mean(stimuli))
    doses = doses / np.maximum(np.abs(doses).max(0), 1e-300)
    delayed = [points.over_intervals(points.relaxation(1 / lag) @ doses) for lag in (1, 3)]
    return np.stack([doses, *delayed]).transpose(2, 0, 1)


def _stimuli(doses: Float[np.ndarray, "cause kind point"]) -> Kinds:
    return (STEP_HEIGHT * doses).astype(np.float32), np.zeros(doses.shape[:2])
