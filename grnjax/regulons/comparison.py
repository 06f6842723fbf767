"""One condition against its reference, as the matrices of a linear model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int

from grnjax.data.expression import Expression
from grnjax.errors import listing, require
from grnjax.regulons.conditions import Condition
from grnjax.regulons.controls import START

ZERO = "zero"
"""The reference of log ratios that lack time 0."""
MOST_SAMPLES = 1000
MOST_TERMS = 10
"""Of the polynomial that stands for a smooth course."""

Design = Float[np.ndarray, "sample term"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """A *cell* holds the replicates of one condition at one time.

    Attributes:
        samples: the rows of the data that take part.
        treated: the condition's level at each of `times`, from the cells; `reference` likewise.
        start: a time before `times` at which the change is 0 by design, if there is one.
        donors: a number for each sample's donor or replicate label; -1 if it has none.
        arms: 0 for a sample of the condition, 1 for one of the control, 2 for one of both.
        ranks: the place of each sample's time among all.
        notes: what the user should know about this comparison.
    """

    condition: Condition
    control: str
    samples: Int[np.ndarray, " sample"]
    cells: Float[np.ndarray, "sample cell"]
    batches: Float[np.ndarray, "sample batch"]
    times: Float[np.ndarray, " time"]
    treated: Float[np.ndarray, "time cell"]
    reference: Float[np.ndarray, "time cell"]
    start: float | None
    donors: Int[np.ndarray, " sample"]
    arms: Int[np.ndarray, " sample"]
    ranks: Int[np.ndarray, " sample"]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        data: Expression,
        condition: Condition,
        control: Condition | None,
        *,
        ratios: bool = True,
    ) -> "Comparison":
        """Without a control, and if `ratios` allows, log ratios that lack time 0 face zero."""
        notes = []
        if control is None and (measured := condition.from_first_measured(data)) is not condition:
            condition = measured
            notes.append(
                f"The first samples of {condition.name} are empty, so it counts from the time "
                f"{condition.times.min():g}."
            )
        arms = [condition] if control is None else [condition, control]
        uses = np.concatenate([arm.samples for arm in arms])
        samples, first = np.unique(uses, return_index=True)
        require(
            len(samples) <= MOST_SAMPLES,
            f"{listing(arm.name for arm in arms)} hold {len(samples):,} samples, and changes can "
            f"be tested on at most {MOST_SAMPLES:,}. Pool or leave out samples.",
        )
        arm_of = np.sum([np.isin(samples, arm.samples) << n for n, arm in enumerate(arms)], 0) - 1
        stamps = np.concatenate([arm.times for arm in arms])[first]
        ranks = np.unique(stamps, return_inverse=True)[1]
        cells = _indicators(3 * ranks + arm_of)
        cultures = np.concatenate([arm.cultures for arm in arms])[first]

        def course(arm: Condition) -> tuple[np.ndarray, np.ndarray]:
            counts = _indicators(arm.times).T @ cells[np.searchsorted(samples, arm.samples)]
            return np.unique(arm.times), counts / counts.sum(1, keepdims=True)

        (times, treated), start = course(condition), None
        if control is not None:
            name, (known, levels) = control.name, course(control)
            if len(known) == 1 and known[0] <= times[0]:  # a control of the start holds throughout
                known, levels = times, np.tile(levels, (len(times), 1))
            reference = np.array(
                [np.interp(times, known, cell, np.nan, np.nan) for cell in levels.T]
            ).T
            notes += _unmatched(condition.name, name, times, known)
        elif ratios and times[0] > 0 and _are_ratios(data, condition):
            name, reference, start = ZERO, np.zeros_like(treated), 0.0
        else:
            name, reference = START, np.tile(treated[0], (len(times), 1))
        whole = cls(
            condition,
            name,
            samples,
            cells,
            _batch_contrasts(data, samples),
            times,
            treated,
            reference,
            start,
            np.where(cultures == "", -1, np.unique(cultures, return_inverse=True)[1]),
            arm_of,
            ranks,
            tuple(notes),
        )
        return whole._at(np.isfinite(reference[:, 0]))._apart_from_batches()

    @property
    def contrast(self) -> Float[np.ndarray, "time cell"]:
        return self.treated - self.reference

    @cached_property
    def replicated(self) -> bool:
        """Whether replicates alone are enough to measure the noise."""
        design = self.design()
        return len(design) - np.linalg.matrix_rank(design) >= self.cells.shape[1] / 2

    @cached_property
    def smooth(self) -> Float[np.ndarray, "time term"]:
        """An orthonormal basis of the courses that count as change. The rest is noise.

        It is polynomial in the rank of time, since labs sample densely where change is fast.
        """
        count = len(self.times)
        if self.replicated:
            return np.eye(count)
        degree = min((count + 1) // 2, MOST_TERMS) - 1
        return np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, count), degree))[0]

    @property
    def noise_shape(self) -> Float[np.ndarray, "time time"]:
        """The covariance of the changes' errors, with a mean variance of 1."""
        shape = self.contrast / self.cells.sum(0) @ self.contrast.T
        return shape / np.diag(shape).mean()

    def design(self, courses: Float[np.ndarray, "time term"] | None = None) -> Design:
        """The model in which the change is a combination of `courses`; by default, anything."""
        free = np.eye(self.cells.shape[1])
        if courses is not None:
            free = null_space(null_space(courses.T).T @ self.contrast)
        return np.hstack([self.cells @ free, self.batches])

    def timing(self, course: Float[np.ndarray, " time"]) -> tuple[float, float]:
        """When a course first gets halfway to its maximum, and when it is there."""
        times, peak = self.times, float(self.times[course.argmax()])
        if self.start is not None:
            times, course = np.r_[self.start, times], np.r_[0, course]
        crossing = np.argmax(course >= course.max() / 2)
        around = slice(max(crossing - 1, 0), crossing + 1)
        return float(np.interp(course.max() / 2, course[around], times[around])), peak

    def _at(self, chosen: np.ndarray) -> "Comparison":
        """The chosen times, without those at which samples would be compared with themselves."""
        same = chosen & (np.abs(self.contrast).max(1) < 1e-9)
        kept = chosen & ~same
        require(
            kept.any(),
            f"{self.condition.name} has no time at which to compare it with {self.control}.",
        )
        before = self.times[same & (self.times < self.times[kept][0])]
        return replace(
            self,
            times=self.times[kept],
            treated=self.treated[kept],
            reference=self.reference[kept],
            start=float(before[-1]) if len(before) else self.start,
        )

    def _apart_from_batches(self) -> "Comparison":
        """Keep what can be told from the batches: the change, or its growth since the start."""
        hidden = null_space(self.design())[: self.cells.shape[1]]

        def clear(contrast: np.ndarray) -> np.ndarray:
            return np.abs(contrast @ hidden).max(1, initial=0) < 1e-6

        kept, name = clear(self.contrast), self.condition.name
        if kept.all():
            return self
        if self.start is None and len(kept) > 1 and clear(self.contrast - self.contrast[0]).all():
            note = (
                f"{name} and {self.control} share no batch, so their difference at time "
                f"{self.times[0]:g} was taken as the batches' and subtracted."
            )
            shifted = replace(self, reference=self.reference + self.contrast[0])
            return replace(shifted._at(np.ones_like(kept)), notes=(*self.notes, note))
        require(
            kept.any(),
            f"The changes of {name} against {self.control} cannot be told from the batches, as no "
            "batch links them. To compare them all the same, remove the batch column.",
        )
        lost = listing(f"{time:g}" for time in self.times[~kept])
        note = f"Left out the times {lost} of {name}, which cannot be told from the batches."
        return replace(self._at(kept), notes=(*self.notes, note))


def null_space(matrix: Float[np.ndarray, "row column"]) -> Float[np.ndarray, "column free"]:
    _, sizes, axes = np.linalg.svd(matrix)
    return axes[(sizes > 1e-9).sum() :].T


def _indicators(labels: np.ndarray) -> Float[np.ndarray, "sample label"]:
    return (labels[:, None] == np.unique(labels)).astype(float)


def _batch_contrasts(data: Expression, samples: Int[np.ndarray, " sample"]) -> Design:
    if not data.batches:
        return np.zeros((len(samples), 0))
    member = _indicators(np.array(data.batches)[samples])[:, 1:]
    return member - member.mean(0)


def _are_ratios(data: Expression, condition: Condition) -> bool:
    """Log ratios start near 0 and on both sides of it. Levels that were centred do so too."""
    if data.scale != "log":
        return False
    levels = data.levels[condition.samples]
    first = levels[condition.times == condition.times.min()]
    first, levels = first[np.isfinite(first)], np.nan_to_num(levels)
    if not (len(first) and 0.2 < np.mean(first < 0) < 0.8 and np.median(np.abs(first)) < 1.5):
        return False
    centred = min(np.abs(x.mean(0)).mean() for x in (levels, np.nan_to_num(data.levels)))
    return bool(centred > 0.02 * np.abs(levels).mean())


def _unmatched(name: str, control: str, times: np.ndarray, known: np.ndarray) -> list[str]:
    outside = (times < known[0]) | (times > known[-1])
    cases = {
        "it was interpolated there": ~np.isin(times, known) & ~outside,
        "those were left out": outside,
    }
    stamps = np.array([f"{time:g}" for time in times])
    return [
        f"{control} lacks the times {listing(stamps[chosen])} of {name}, so {what}."
        for what, chosen in cases.items()
        if chosen.any()
    ]
