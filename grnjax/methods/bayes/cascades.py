"""Strains that were followed in time beside a control.

Whatever differs from the control depends on the perturbed regulator. It does so directly if it
differs sooner, and by more, than any other regulator that could have passed the change on.
"""

import numpy as np
from jaxtyping import Float, Int

from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels
from grnjax.preprocess.points import Points

UNSEEN = 0.2
"""The change in log level that is allowed for a mediator which was not measured."""
SURE_ERRORS = 3
"""A change of this many standard errors counts by half."""


def head_starts(
    problem: Problem, points: Points, levels: Levels
) -> Float[np.ndarray, "regulator target"]:
    """A target's change over the largest of any mediator so far, at the time when that is greatest.

    It is positive if the target follows the regulator, and 0 without such a strain.
    """
    data, regulators = problem.data, problem.regulators
    sums, strains = np.zeros((len(regulators), len(problem.targets)), np.float32), 0 * regulators
    if data.perturbation is None or not (levels.positive or data.scale == "log"):
        return sums
    clean = levels.natural(levels.course)
    logs = np.log(2) * clean
    if levels.positive:
        logs = np.log(clean + 0.02 * clean.mean(0) + (data.scale == "counts") + 1e-300)
    noise = levels.noise * logs.std(0) / (levels.course.std(0) + 1e-9)
    pushes = np.sign(points.mean(data.perturbation - 1).round(9))
    courses = np.split(np.arange(len(points)), np.flatnonzero(points.first))
    controls = [rows for rows in courses if len(rows) > 2 and not pushes[rows].any()]
    for rows in courses if controls else ():
        pushed = np.flatnonzero(pushes[rows].any(0))
        if len(rows) < 3 or len(pushed) != 1 or pushed[0] not in regulators:
            continue
        # The closest control is the one that was treated alike.
        gaps = (_gap(points, logs, rows, control) for control in controls)
        gap = min(gaps, key=lambda gap: np.abs(gap).mean())
        # A few reads are far noisier than the gene's usual level.
        counting = 0
        if data.scale == "counts":
            counting = np.exp(-logs[rows[: len(gap)]]) * (1 + np.exp(gap))
        variance = (2 * noise**2 + counting) / points.replicates[rows[: len(gap)], None]
        sure = np.abs(gap) ** 3 / (gap**2 + SURE_ERRORS**2 * variance + 1e-12)
        passed = np.maximum.accumulate(sure) * np.isin(np.arange(len(noise)), regulators)
        passed[:, pushed] = 0
        passed = (passed + np.r_[passed[:1], passed[:-1]]) / 2
        second, first = np.sort(passed)[:, -2:].T[..., None]
        # A change must last to the next time and in the long run, and no gene mediates its own.
        lasting = np.minimum(sure, np.roll(sure, -1, 0)) * (gap * np.roll(gap, -1, 0) > 0)
        later = np.cumsum(gap[::-1], 0)[::-1] / np.arange(len(gap), 0, -1)[:, None]
        lasting = lasting.clip(0, np.maximum(later * np.sign(gap), 0))
        lasting[-1] = 0
        ratio = np.sign(gap) * lasting / (np.where(passed == first, second, first) + UNSEEN)
        best = ratio[np.abs(ratio).argmax(0)[problem.targets], problem.targets]
        sums[regulators == pushed[0]] += best * np.sign(pushes[rows, pushed[0]].sum())
        strains += regulators == pushed[0]
    return sums / np.maximum(strains, 1, dtype=np.float32)[:, None]


def _gap(
    points: Points,
    logs: Float[np.ndarray, "point gene"],
    strain: Int[np.ndarray, " time"],
    control: Int[np.ndarray, " other"],
) -> Float[np.ndarray, "time gene"]:
    """The strain less the control, as long as the control lasts."""
    strain = strain[points.times[strain] <= points.times[control[-1]]]
    place = np.interp(points.times[strain], points.times[control], np.arange(len(control)))
    before, after = (logs[control[whole(place).astype(int)]] for whole in (np.floor, np.ceil))
    return logs[strain] - before - (place % 1)[:, None] * (after - before)
