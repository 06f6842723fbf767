"""Everything that may explain a target: regulators, and the causes that compete with them.

A *cause* is a regulator, a stimulus or a hidden driver. It comes in several *kinds*, each a column
of values, and a target holds at most one kind of each cause.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from grnjax.methods.bayes.proxies import Proxies
from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels
from grnjax.preprocess.points import Points

LAGS = (0.0, 0.8, 2.4)
"""The mean delay from a regulator's mRNA to its protein, in short steps."""
CENTRES = (None, -1.0, 0.0, 1.0)
"""Where a saturating response is steepest, in a range that runs from -2 to 2. `None` is linear."""
SIBLING_LEADS = (0.0, 0.6)
"""The share of its last change by which a sibling runs ahead, to undo the target's own delay."""
LEADING_KINDS = len(LAGS) * len(CENTRES)
MRNA_KINDS = LEADING_KINDS + len(SIBLING_LEADS)
"""A regulator's kinds are those that lead, then siblings, then any activities."""
KINDS = 20
LEAST_TIMED = 1 / 3
"""The share of the points that must lie in series for siblings to be told from regulators."""
REGULATOR, HIDDEN_STIMULUS, KNOWN_STIMULUS, DRIVER = FAMILIES = range(4)
STEP_HEIGHT = 3.0
"""A stimulus is expected to do as much as a regulator that moves by this many deviations."""
BACKGROUND = 0.02
"""The share of a regulator's highest level below which its changes matter little."""
REACH_POWER, REACH_RANGE = 0.5, (1 / 3, 3)
"""A regulator's expected effect grows as this power of its amplitude over the usual one."""
CARRY = 0.4
"""The share of an edge's effect that shows between replicates, most of whose scatter is noise."""


class Kinds(NamedTuple):
    """The columns of some causes.

    Attributes:
        values: the mean over the interval that ends at each point.
        slope: the mean change per unit of the cause's standardised level.
        deviations: how each replicated sample's level departs from its point's.
    """

    values: Float32[np.ndarray, "cause kind point"]
    slope: Float[np.ndarray, "cause kind"]
    lag: Float[np.ndarray, " kind"]
    deviations: Float[np.ndarray, "replicate cause"] | None = None


@dataclass(frozen=True, eq=False)
class Columns:
    """The regulators come first among the causes.

    Attributes:
        values: at each point, then at each replicated sample.
        index: the column of each kind of each cause, in each view of the data.
        views: the view that each gene has as a target.
        family: -1 for the causes that pad the list to a round length.
        kinds: which kinds each family has.
        oriented: false for an activity that may as well be the mirror image of its regulator's.
    """

    values: Float32[np.ndarray, "column row"]
    slope: Float[np.ndarray, " column"]
    lag: Float[np.ndarray, " column"]
    index: Int[np.ndarray, "view cause kind"]
    views: Int[np.ndarray, " gene"]
    family: Int[np.ndarray, " cause"]
    kinds: Bool[np.ndarray, "family kind"]
    oriented: Bool[np.ndarray, " column"]


def padded(causes: int) -> int:
    return causes + -causes % (8 if causes < 512 else 64)


def build_columns(
    problem: Problem, points: Points, levels: Levels, drivers: Proxies, activities: Proxies
) -> Columns:
    deviations = points.deviations(levels.standard)[points.replicated]
    parts: list[Kinds] = []

    def add(part: Kinds) -> Int[np.ndarray, "cause kind"]:
        start = sum(earlier.slope.size for earlier in parts)
        parts.append(part)
        return start + np.arange(part.slope.size).reshape(part.slope.shape)

    def proxies(weights: np.ndarray, centres: tuple[float | None, ...]) -> Kinds:
        course = levels.course @ weights
        spread = np.maximum(course.std(0), 1e-9)
        kinds = _responses(points, course / spread, None, (0.0,), centres)
        return kinds._replace(deviations=deviations @ weights / spread)

    genes = problem.regulators
    natural = None if levels.natural is None else levels.natural[:, genes]
    lags = tuple(lag * points.short_step for lag in LAGS)
    kinds = _responses(points, levels.course[:, genes], natural, lags, CENTRES)
    # A list of regulators already says which of two genes is the cause.
    siblings = np.isin(problem.targets, genes).mean() >= 0.8 and points.timed.mean() >= LEAST_TIMED
    if siblings:
        kinds = _with_siblings(kinds, points, levels.course[:, genes])
    amplitude = levels.amplitude[genes] / max(np.median(levels.amplitude[genes]), 1e-12)
    reach = (np.clip(amplitude, *REACH_RANGE) ** REACH_POWER).astype(np.float32)[:, None]
    kinds = kinds._replace(values=kinds.values * reach[..., None], slope=kinds.slope * reach)
    mrna = _widened(add(kinds._replace(deviations=deviations[:, genes])))[:, :MRNA_KINDS]
    stimuli = add(_hidden_stimuli(points)), add(_known_stimuli(problem, points))
    by_driver_fold = [add(proxies(weights, (None,))) for weights in drivers.weights]
    by_prior_fold, unoriented = [mrna], [np.zeros(0, int)]
    if len(activities.members):
        by_prior_fold = []
        for weights in activities.weights:
            # A regulator with no known target outside the fold falls back on its mRNA.
            extra, usable = mrna[:, : len(CENTRES)].copy(), np.abs(weights).max(0) > 1e-6
            extra[activities.members[usable]] = add(proxies(weights[:, usable], CENTRES))
            unoriented.append(extra[activities.members[usable & ~activities.oriented]].ravel())
            by_prior_fold.append(np.hstack([mrna, extra]))

    pairs, views = np.unique(np.c_[activities.folds, drivers.folds], axis=0, return_inverse=True)
    tables = [(by_prior_fold[a], *stimuli, by_driver_fold[b]) for a, b in pairs]
    index = np.array([np.vstack([_widened(table) for table in view]) for view in tables])
    family = np.repeat(FAMILIES, [len(table) for table in tables[0]])
    padding = padded(len(family)) - len(family)
    offered = np.array([np.arange(KINDS) < table.shape[1] for table in tables[0]])
    offered[REGULATOR, LEADING_KINDS:MRNA_KINDS] = siblings
    return Columns(
        np.concatenate([_rows(part, len(deviations)) for part in parts], dtype=np.float32),
        np.concatenate([part.slope.ravel() for part in parts], dtype=np.float32),
        np.concatenate([np.tile(part.lag, len(part.slope)) for part in parts]),
        np.pad(index.astype(np.int32), ((0, 0), (0, padding), (0, 0))),
        views.ravel(),
        np.pad(family, (0, padding), constant_values=-1),
        offered,
        ~np.isin(np.arange(sum(part.slope.size for part in parts)), np.concatenate(unoriented)),
    )


def _widened(table: Int[np.ndarray, "cause some"]) -> Int[np.ndarray, "cause kind"]:
    return table[:, np.minimum(np.arange(KINDS), table.shape[1] - 1)]


def _rows(part: Kinds, replicates: int) -> Float[np.ndarray, "column row"]:
    """A culture in which a regulator happens to be high passes some of that on to its targets."""
    causes, kinds, points = part.values.shape
    deviations = np.zeros((replicates, causes)) if part.deviations is None else part.deviations
    passed = CARRY * part.slope[..., None] * deviations.T[:, None]
    return np.concatenate([part.values, passed], 2).reshape(causes * kinds, points + replicates)


def _responses(
    points: Points,
    course: Float[np.ndarray, "point cause"],
    natural: Float[np.ndarray, "point cause"] | None,
    lags: tuple[float, ...],
    centres: tuple[float | None, ...],
) -> Kinds:
    """Each lag with each shape. With `natural` levels, a tanh of their log is a Hill function."""
    columns, slopes = [], []
    for lag in lags:
        protein, level = course if natural is None else natural, course
        if lag:
            relaxation = points.relaxation(1 / lag)
            protein, level = (relaxation @ points.over_intervals(x) for x in (protein, level))
        if natural is not None:
            protein = np.log(protein + BACKGROUND * natural.max(0) + 1e-300)
        level = level - level.mean(0)
        low, high = np.quantile(protein, [0.01, 0.99], axis=0)
        span = np.maximum(high - low, 1e-3 * np.ptp(protein, axis=0) + 1e-9)
        place = 4 * (protein - (low + high) / 2) / span
        for centre in centres:
            if centre is None:
                response = protein / (protein.std(0) + 1e-9)
            else:
                response = 1.5 * np.tanh(place - centre)
            response = response - response.mean(0)
            columns.append(points.over_intervals(response).T.astype(np.float32))
            slopes.append((response * level).mean(0) / (level.var(0) + 1e-9))
    return Kinds(np.stack(columns, 1), np.stack(slopes, 1), np.repeat(lags, len(centres)))


def _with_siblings(kinds: Kinds, points: Points, course: Float[np.ndarray, "point cause"]) -> Kinds:
    spread = course.std(0) + 1e-9
    level = ((course - course.mean(0)) / spread).T
    change = np.diff(level, prepend=0) * ~points.first
    values = np.stack([level + lead * change for lead in SIBLING_LEADS], 1, dtype=np.float32)
    return Kinds(
        np.hstack([kinds.values, values]),
        np.hstack([kinds.slope, np.repeat(1 / spread[:, None], len(SIBLING_LEADS), 1)]),
        np.pad(kinds.lag, (0, len(SIBLING_LEADS))),
    )


def _hidden_stimuli(points: Points) -> Kinds:
    """For each series, a step that starts with it and ends at one of the sampled times."""
    ends = np.unique(points.times)
    ends = ends[np.linspace(0, len(ends) - 1, min(len(ends), KINDS + 1)).round().astype(int)]
    ends = ends[1:] if len(ends) > 1 else ends
    on = np.clip((ends[:, None] - points.times) / points.intervals + 1, 0, 1) * ~points.first
    series = np.unique(points.series[points.timed])
    return _stimuli(on * (points.series == series[:, None, None]))


def _known_stimuli(problem: Problem, points: Points) -> Kinds:
    """Each recorded stimulus, acting at once or through a hidden messenger."""
    stimuli = problem.data.stimuli
    doses = np.zeros((len(points), 0)) if stimuli is None else np.nan_to_num(points.mean(stimuli))
    doses = doses / np.maximum(np.abs(doses).max(0), 1e-300)
    delayed = [points.over_intervals(points.relaxation(1 / lag) @ doses) for lag in LAGS[1:]]
    return _stimuli(np.stack([doses, *delayed]).transpose(2, 0, 1))


def _stimuli(doses: Float[np.ndarray, "cause kind point"]) -> Kinds:
    values = (STEP_HEIGHT * doses).astype(np.float32)
    return Kinds(values, np.zeros(doses.shape[:2]), np.zeros(doses.shape[1]))
