"""A regulator's activity in time: the log2 change in the production of a typical target."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize

from grnjax.regulons.changes import Changes
from grnjax.regulons.kinetics import Kinetics
from grnjax.regulons.scores import Scores
from grnjax.regulons.selection import Member
from grnjax.regulons.target_sets import Regulons

STRENGTHS = 2 ** np.linspace(-1.5, 1.5, 7)
STRENGTH_SPREAD = 0.6
"""Of the natural log of a target's strength."""
BACKGROUNDS = np.array([0.01, 0.1, 0.4, 1.5, 6, 24])
"""The variance of a gene's own response, over that of all genes."""
MISFIT = 0.02
"""The share of a target's squared change that first-order kinetics are not expected to fit."""
STEP_FREEDOM=2
STEP = 0.25
"""The prior's standard deviation from one knot to the next, over the size of the response."""
MOST_TARGETS = 300
RESPONDING = 0.3
"""The share of its listed targets that a regulator outside the drivers is taken to reach."""
COMMON_MISFIT=0.05


class Course(NamedTuple):
    activity: Float[np.ndarray, "... time"]
    error: Float[np.ndarray, "... time"]


class Activities:
    """The times are rotated so that both the noise and the genes' own responses are independent."""

    def __init__(self, changes: Changes, scores: Scores, regulons: Regulons) -> None:
        self.scores, self.regulons, self.noise = scores, regulons, changes.noise
        self.kinetics = Kinetics.of(changes.comparison)
        whiten = np.linalg.inv(np.linalg.cholesky(changes.comparison.noise_shape))
        weighted = scores.weight[:, None] * scores.change @ whiten.T
        spreads, axes = np.linalg.eigh(weighted.T @ weighted / (scores.weight**2).sum())
        noise = np.average(self.noise, weights=scores.weight**2)
        self.spreads = np.maximum(spreads - noise, 0.05 * spreads) + 1e-12
        self.rotation = axes.T @ whiten
        self.change = scores.change @ self.rotation.T

        some = np.flatnonzero(scores.usable)[:: len(self.noise) // 4000 + 1]
        logs = self._background(self.change[some], self.noise[some])[0]
        evidence, self.shares = np.exp(logs - logs.max(1, keepdims=True)), np.ones(len(BACKGROUNDS))
        for _ in range(30):
            self.shares = self.shares * (evidence.T @ (1 / (evidence @ self.shares))) + 1
        self.shares /= self.shares.sum()

    def of_driver(self, member: Member) -> Course:
        """Fit the targets' kinetics, integrating over their strengths and half-lives.

        The targets may also fluctuate together, and each may be doing something else.
        """
        best = np.argsort(-member.responded, kind="stable")[:MOST_TARGETS]
        best = best[: max((member.responded > 0.02).sum(), 3)]
        genes, responded = member.targets[best], member.responded[best].clip(0.01, 0.9)
        signs = np.sign(self.regulons.weights[[member.regulator]].toarray()[0, genes])
        repressed, change, noise = (signs < 0).astype(int), self.change[genes], self.noise[genes]
        plain = self.scores.change[genes]
        guess = np.average(signs[:, None] * plain, 0, responded * self.scores.weight[genes] ** 2)
        size = np.abs(guess).max() + 1e-6
        typical = np.exp(self.shares @ np.log(BACKGROUNDS))
        precision = 1 / ((noise + MISFIT * (plain**2).mean(1))[:, None] + typical * self.spreads)
        kinds = np.repeat(-((np.log(STRENGTHS) / STRENGTH_SPREAD) ** 2) / 2, len(self.kinetics.memory))
        kinds -= np.logaddexp.reduce(kinds)
        constant = kinds + (np.log(precision).sum(1) / 2 + np.log(responded))[:, None]
        otherwise = np.log(self.shares) + np.log1p(-responded)[:, None]
        knots, times = len(self.kinetics.roughness), len(self.rotation)
        together = np.sqrt(self.scores.shared_noise[member.regulator] + (COMMON_MISFIT * size) ** 2)
        sides = [(sign, signs == sign) for sign in np.unique(signs)]

        def by_gene(parameters: np.ndarray) -> tuple[float, Float[np.ndarray, "gene parameter"]]:
            """The log likelihood, and each gene's share of its gradient."""
            own = change - together * np.outer(signs, parameters[knots:])
            logs, pulls = self._background(own, noise)
            total, gradients = 0.0, np.empty((len(genes), len(parameters)))
            for sign, rows in sides:
                curves, slopes = self.kinetics.changes(size * parameters[:knots], sign * STRENGTHS)
                curves, slopes = curves @ self.rotation.T, size * self.rotation @ slopes
                weighted = precision[rows] * own[rows]
                fits = weighted @ curves.T - precision[rows] @ curves.T**2 / 2
                fits += constant[rows] - (weighted * own[rows]).sum(1, keepdims=True) / 2
                both = np.hstack([fits, logs[rows] + otherwise[rows]])
                top = both.max(1, keepdims=True)
                weights = np.exp(both - top)
                sums = weights.sum(1, keepdims=True)
                follows, strays = np.split(weights / sums, [len(curves)], 1)
                total += float((top + np.log(sums)).sum())
                pull = np.einsum("gb,gbt->gt", strays, pulls[rows])
                pull += follows.sum(1, keepdims=True) * weighted - precision[rows] * (follows @ curves)
                linear, square = (
                    (follows @ part.reshape(len(curves), -1)).reshape(-1, times, knots)
                    for part in (slopes, slopes * curves[..., None])
                )
                moved = (weighted[..., None] * linear - precision[rows, :, None] * square).sum(1)
                gradients[rows] = np.hstack([moved, sign * together * pull])
            return total, gradients

        def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            total, gradients = by_gene(parameters)
            penalty, precision = self._prior(parameters)
            return penalty - total, precision @ parameters - gradients.sum(0)

        start = np.r_[np.linalg.lstsq(self.kinetics.at_times, guess / size)[0], np.zeros(times)]
        found = minimize(cost, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x
        gradients = by_gene(found)[1]
        covariance = np.linalg.inv(gradients.T @ gradients + self._prior(found)[1])[:knots, :knots]
        return self._at_times(size * found[:knots], size**2 * covariance)

    def _prior(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """Its cost and its local precision. Activity is mostly steady, and sometimes jumps."""
        roughness, precision = self.kinetics.roughness, np.eye(len(parameters))
        knots = len(roughness)
        spread = STEP_FREEDOM * STEP**2 + (roughness @ parameters[:knots]) ** 2
        precision[:knots, :knots] = roughness.T * (STEP_FREEDOM + 1) / spread @ roughness
        cost = (STEP_FREEDOM + 1) * np.log(spread).sum() + (parameters[knots:] ** 2).sum()
        return cost / 2, precision

    def _background(self, change: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's log density under each of `BACKGROUNDS`, and its change over the variance."""
        variance = noise[:, None, None] + BACKGROUNDS[:, None] * self.spreads
        pulls = change[:, None] / variance
        return -(pulls * change[:, None] + np.log(variance)).sum(2) / 2, pulls

    def _at_times(self, activity: np.ndarray, covariance: np.ndarray) -> Course:
        at_times = self.kinetics.at_times
        variance = (at_times @ covariance * at_times).sum(-1)
        return Course(activity @ at_times.T, np.sqrt(variance))


def timing(
    times: Float[np.ndarray, " time"], course: Float[np.ndarray, " time"], start: float | None
) -> tuple[float, float]:
    """When a course first gets halfway to its maximum, and when it is there.

    `start` is a time before the others at which it is 0.
    """
    if start is not None:
        times, course = np.r_[start, times], np.r_[0, course]
    peak = course.argmax()
    crossing = np.argmax(course >= course[peak] / 2)
    around = slice(max(crossing - 1, 0), crossing + 1)
    return float(np.interp(course[peak] / 2, course[around], times[around])), float(times[peak])
