"""From a regulator's activity to the levels of its targets.

    dx/dt = decay * (2 ** (strength * activity(t)) - x)

x is a target's level over its reference's. Activity is linear between knots.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.regulons.comparison import Comparison

LIFETIMES = 7
MOST_KNOTS = 24
JUMP = 0.25
"""The share of the first interval after which there is one more knot."""

Activity = Float[np.ndarray, " knot"]


class Kinetics(NamedTuple):
    """Mean lifetimes lie on a grid, from the shortest interval to the whole course.

    Attributes:
        at_times: the activity at the sampled times, from the knots; `at_steps` likewise on a grid.
        memory: the share of a level that was produced in each step of that grid.
        roughness: the activity's change from each knot to the next.
    """

    at_times: Float[np.ndarray, "time knot"]
    at_steps: Float[np.ndarray, "step knot"]
    memory: Float[np.ndarray, "decay time step"]
    roughness: Float[np.ndarray, "knot knot"]

    @classmethod
    def of(cls, comparison: Comparison) -> "Kinetics":
        """Without a start at which nothing has changed, targets are at rest at the first time."""
        times, known_start = comparison.times, comparison.start is not None
        course = np.r_[comparison.start, times] if known_start else times
        knots = course[np.unique(np.linspace(0, len(course) - 1, MOST_KNOTS).round().astype(int))]
        if known_start:  # a treatment may act at once
            knots = np.insert(knots, 1, knots[0] + JUMP * (knots[1] - knots[0]))
        substeps = int(np.clip(96 // len(course), 1, 8))
        edges = np.interp(
            np.arange((len(course) - 1) * substeps + 1) / substeps, np.arange(len(course)), course
        )
        middles = np.r_[course[0], (edges[1:] + edges[:-1]) / 2]

        def interpolation(places: np.ndarray) -> np.ndarray:
            tents = [np.interp(places, knots, unit) for unit in np.eye(len(knots))]
            return np.transpose(tents[known_start:])

        span = np.ptp(course) or 1.0
        shortest = max(np.diff(course).min(initial=span), span / 500)
        decays = 1 / np.geomspace(shortest, span, LIFETIMES)
        older = np.exp(-decays[:, None, None] * np.maximum(times[:, None] - edges, 0))
        count = len(knots) - known_start
        roughness = np.eye(count) - np.eye(count, k=-1)
        return cls(
            interpolation(times), interpolation(middles), np.diff(older, prepend=0), roughness
        )

    def changes(
        self, activity: Activity, strengths: Float[np.ndarray, " strength"]
    ) -> tuple[Float[np.ndarray, "kind time"], Float[np.ndarray, "kind time knot"]]:
        """The log2 change of a target of each strength and lifetime, and its Jacobian."""
        production = 2 ** np.clip(np.outer(strengths, self.at_steps @ activity), -60, 60)
        levels = (production @ self.memory.reshape(-1, production.shape[1]).T).reshape(
            -1, len(self.at_times)
        )
        slopes = (strengths[:, None] * production)[:, None, :, None] * self.at_steps
        moved = self.memory @ slopes
        return np.log2(levels), moved.reshape(*levels.shape, -1) / levels[..., None]
