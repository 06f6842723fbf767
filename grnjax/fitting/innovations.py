"""A gene's errors along a series, made independent by a Kalman filter.

An error is measurement noise plus a departure of the true level from the model's, which fades at
the gene's own rate. A departure lasts over several points, and so must count only once.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.fitting.courses import Courses, Rows

# The variance of a start that nothing is known of, in variances of a measurement.
_VAGUE = 1e4


class Filter(NamedTuple):
    """Variances are in those of one measurement.

    Attributes:
        kept: the share of a departure that is left from the point before.
        gain: the share of a row's surprise that is a departure.
        scale: 1 over the surprise's standard deviation; 0 for a row that says nothing.
    """

    courses: Courses
    kept: Float[np.ndarray, "point series gene"]
    gain: Float[np.ndarray, "point series gene"]
    scale: Rows

    @classmethod
    def of(
        cls,
        courses: Courses,
        precision: Rows,
        rates: Float[np.ndarray, " gene"],
        ratio: Float[np.ndarray, " gene"],
    ) -> "Filter":
        """`ratio` is the variance of departures, and `precision` 1 over that of a row's noise."""
        spans = np.diff(courses.times, axis=0, prepend=courses.times[:1])
        kept = np.exp(-rates * spans[..., None])
        gain, inverse = np.empty_like(kept), precision / (1 + ratio * precision)
        variance = np.full(kept.shape[1:], _VAGUE)
        for point, known in enumerate(courses.by_series(precision)):
            variance = ratio + kept[point] ** 2 * (variance - ratio)
            courses.by_series(inverse)[point] = surprise = known / (1 + variance * known)
            gain[point] = variance * surprise
            variance = variance / (1 + variance * known)
        return cls(courses, kept, gain, np.sqrt(inverse))

    def whitened(self, errors: Float[np.ndarray, "*batch row gene"]) -> np.ndarray:
        """The surprises, each with the variance of one measurement."""
        return self.surprises(errors) * self.scale

    def surprises(self, errors: Float[np.ndarray, "*batch row gene"]) -> np.ndarray:
        """What each row's error adds to those before it."""
        surprises, lanes = errors.copy(), self.kept.shape[1]
        departure = np.zeros_like(errors[..., :lanes, :])
        for point, (kept, gain) in enumerate(zip(self.kept, self.gain, strict=True)):
            departure *= kept
            surprise = surprises[..., point * lanes : (point + 1) * lanes, :]
            surprise -= departure
            departure += gain * surprise
        return surprises

    def volume(self) -> Float[np.ndarray, " gene"]:
        """The log determinant of each gene's covariance."""
        return -2 * np.log(np.where(self.scale > 0, self.scale, 1)).sum(0)
