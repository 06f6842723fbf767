"""What stays the same while one model is trained, and what changes."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.fitting.courses import Courses
from grnjax.fitting.entries import Vector, filled, flattened, parameters
from grnjax.fitting.penalties import LossName
from grnjax.fitting.prior import Prior, built_in
from grnjax.fitting.shooting import Unknowns
from grnjax.fitting.stimuli import Stimuli
from grnjax.models.base import AbstractModel


class Estimate(NamedTuple):
    """The parameters so far, what has been learnt of their prior, and how the series are shot.

    Attributes:
        vector: the model's entries, then each series' start. `centre` and `spread` lack the starts.
        gain: how far a run is moved to each measurement that it passes: one number, or `Rows`.
        steps: Runge-Kutta steps between two points.
        anchored: the prior is about the result of guided runs, which is only to be refined.
    """

    vector: Vector
    centre: Vector
    spread: Vector
    stimuli: Stimuli
    gain: Any
    steps: int = 2
    anchored: bool = False


class Setup(NamedTuple):
    """`model` is the first guess, and `prior` is about its entries.

    Attributes:
        unsure: some edges are only probable.
    """

    courses: Courses
    model: AbstractModel
    prior: Prior
    loss: LossName
    unsure: bool = False

    @classmethod
    def of(cls, courses: Courses, model: AbstractModel, prior: Prior, loss: LossName) -> "Setup":
        looped = np.zeros(len(courses.size), bool)
        for _, places, regulator, gene in parameters(model).values() if built_in(model) else ():
            looped[gene[(regulator == gene) & (prior.spread[places] > 0)]] = True
        return cls(courses._replace(looped=looped), model, prior, loss)

    def first_estimate(self) -> Estimate:
        prior, courses = self.prior, self.courses
        vector = np.append(prior.bounded(prior.centre), courses.first_levels())
        return Estimate(vector, prior.centre, prior.spread, Stimuli.none(courses), 0.0)

    def split(self, vector: Vector) -> tuple[Vector, Float[np.ndarray, "series gene"]]:
        count = len(self.prior.centre)
        return vector[:count], vector[count:].reshape(-1, len(self.courses.size))

    def unknowns(self, estimate: Estimate) -> Unknowns:
        entries, starts = self.split(estimate.vector)
        return Unknowns(filled(self.model, entries), starts, estimate.stimuli.effect)

    def prior_of_all(self, estimate: Estimate, starts_too: bool) -> Prior:
        """About the model, the starts and the stimuli's effects, with what has been learnt.

        Without `starts_too`, a start that was measured stays as it is.
        """
        courses, found = self.courses, estimate.stimuli
        starts, follows = courses.first_levels(), courses.follows()
        # An input follows its measurements, which then say nothing of its own equation.
        idle = (self.prior.owner >= 0) & follows[self.prior.owner]
        own = self.prior._replace(centre=estimate.centre, spread=estimate.spread * ~idle)
        # A start says little about any other parameter, so each is a block of its own.
        alone, genes = -2 - np.arange(starts.size), np.indices(starts.shape)[1].ravel()
        unknown = starts_too | (courses.by_series(courses.counts)[0] == 0)
        begun = Prior.plain(starts.ravel(), (courses.size * (unknown & ~follows)).ravel(), alone)
        pushed = Prior.plain(np.zeros(starts.size), flattened(found.spread(courses)), genes)
        return own.joined(begun).joined(pushed)
