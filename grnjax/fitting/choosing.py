"""Which kind of model predicts best, by a split within the training data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from grnjax.fitting.courses import mean_where
from grnjax.fitting.regression import regress
from grnjax.fitting.setup import Setup
from grnjax.fitting.training import Used

_EVERY = 5
# Errors below this share of half a gene's size may be those of the path between measurements.
_FLOOR = 0.003
# A kind must beat the simpler ones by this log likelihood.
_MARGIN = 3.0
# Stimuli can absorb any smooth error, so they must gain this much for each measurement.
_STIMULUS_MARGIN = 0.15
# A rough model pays a little for resting at the start. One that pays more is not at rest there.
_REST_MARGIN = 0.05


class Trial(NamedTuple):
    """A negative log likelihood with any margin, and whether it took unreported stimuli."""

    cost: float
    seek: bool


def trial(setup: Setup, used: Used, seek: bool) -> Trial:
    """How well every fifth measurement is predicted, after training on the others."""
    courses = setup.courses
    measured = used & courses.counts.any(1)
    order = np.cumsum(measured)
    timed = courses.by_series(measured).cumsum(0)
    # The hidden times differ from series to series, and no start is among them.
    order[: courses.timed] = np.where(timed > 1, timed + np.arange(timed.shape[1]), -1).ravel()
    hidden = measured & (order % _EVERY == 0)
    hidden[-1] &= ~courses.rests
    scored = courses.scored(hidden) > 0

    def tried(seek: bool) -> Trial:
        estimate, surprises = regress(setup, setup.first_estimate(), used, used & ~hidden, seek)
        squares = mean_where((surprises / courses.half_size()) ** 2, scored)
        cost = float(scored.sum(0) @ np.log(squares + _FLOOR**2) / 2)
        found = bool(estimate.stimuli.ends.any())
        margin = found * _STIMULUS_MARGIN - bool(courses.rests) * _REST_MARGIN
        return Trial(cost + margin * scored.sum(), found)

    first = tried(seek)
    # Series that part from one start were stimulated, whether or not the data say how.
    certain = courses.parted and courses.conditions.stimuli is None
    return min(first, tried(False)) if first.seek and not certain else first


def best(costs: Sequence[float]) -> int:
    """The place of the winner among kinds that are listed simplest first."""
    finite = np.nan_to_num(costs, nan=np.inf)
    return int(np.argmax(finite <= finite.min() + _MARGIN))
