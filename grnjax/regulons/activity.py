"""A regulator's activity: the log2 change in the production of a typical responding target."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.optimize import minimize

from grnjax.regulons.background import Background
from grnjax.regulons.kinetics import LIFETIMES, Kinetics
from grnjax.regulons.scores import Scores
from grnjax.regulons.selection import Member
from grnjax.regulons.target_sets import Regulons

STRENGTHS = 2 ** np.linspace(-1.5, 1.5, 13)
STRENGTH_SPREAD = 0.6
"""Of the natural log of a target's strength."""
OWN_MISFIT, COMMON_MISFIT = 0.14, 0.05
"""How far one target, and all of them together, may miss first-order kinetics, for their size."""
STEP, STEP_FREEDOM = 0.3, 2
"""The Student's t prior on the change from one knot to the next, for the size of the response."""
SCALE_ERROR = 0.25
"""What the assumed strengths and lifetimes leave open of an activity's size."""
MOST_TARGETS = 300
RESPONDING = 0.3
"""The share of its listed targets that a regulator outside the drivers is taken to reach."""

Parameters = Float[np.ndarray, " parameter"]


class Course(NamedTuple):
    """At the sampled times, with its standard error."""

    activity: Float[np.ndarray, "... time"]
    error: Float[np.ndarray, "... time"]

    @classmethod
    def of(cls, kinetics: Kinetics, knots: np.ndarray, covariance: np.ndarray) -> "Course":
        at_times = kinetics.at_times
        return cls(knots @ at_times.T, np.sqrt((at_times @ covariance * at_times).sum(-1)))


class Targets:
    """The likelihood of a driver's targets, with their strengths and lifetimes integrated out.

    Each target may instead be doing something else. The parameters are the activity at the knots,
    for the `size` of the response, and then a fluctuation that all targets share.
    """

    def __init__(
        self, member: Member, scores: Scores, background: Background, kinetics: Kinetics
    ) -> None:
        best = np.argsort(-member.responded, kind="stable")[:MOST_TARGETS]
        best = best[: max((member.responded > 0.02).sum(), 3)]
        genes, responded = member.targets[best], member.responded[best].clip(0.01, 0.9)
        self.signs, self.background, self.kinetics = member.signs[best], background, kinetics
        self.change, self.noise = background.change[genes], background.noise[genes]
        plain = self.signs[:, None] * scores.change[genes]
        self.mean = np.average(plain, 0, responded * scores.weight[genes] ** 2)
        self.size = np.abs(self.mean).max() + 1e-6
        self.together = np.hypot(
            np.sqrt(scores.shared_noise[member.regulator]), COMMON_MISFIT * self.size
        )
        self.power = (plain**2).mean(1)
        self.if_responding, self.if_not = np.log([responded, 1 - responded])[..., None]
        kinds = np.repeat(-((np.log(STRENGTHS) / STRENGTH_SPREAD) ** 2) / 2, LIFETIMES)
        self.kinds = kinds - np.logaddexp.reduce(kinds)

    def fit(self) -> Course:
        """The posterior mode. Its errors come from the spread of the targets' gradients."""

        def cost(parameters: Parameters, misfit: float) -> tuple[float, Parameters]:
            total, gradients = self.log_likelihood(parameters, misfit)
            penalty, precision = self.prior(parameters)
            return penalty - total, precision @ parameters - gradients.sum(0)

        guess = np.linalg.lstsq(self.kinetics.at_times, self.mean / self.size)[0]
        found, knots = np.r_[guess, np.zeros(len(self.mean))], slice(len(guess))
        # The grid of strengths and lifetimes makes local optima, which a loose first fit avoids.
        for misfit in (3 * OWN_MISFIT, OWN_MISFIT):
            # L-BFGS-B would wake SciPy's own BLAS threads, which contend with NumPy's.
            gradients = self.log_likelihood(found, misfit)[1]
            inverse = np.linalg.inv(gradients.T @ gradients + self.prior(found)[1])
            options = {"gtol": 0.05, "hess_inv0": (inverse + inverse.T) / 2}
            found = minimize(cost, found, (misfit,), "BFGS", True, options=options).x
        gradients = self.log_likelihood(found)[1]
        covariance = np.linalg.inv(gradients.T @ gradients + self.prior(found)[1])[knots, knots]
        covariance += SCALE_ERROR**2 * np.outer(found[knots], found[knots])
        return Course.of(self.kinetics, self.size * found[knots], self.size**2 * covariance)

    def prior(
        self, parameters: Parameters
    ) -> tuple[float, Float[np.ndarray, "parameter parameter"]]:
        """Its cost and its local precision. Activity is mostly steady, and sometimes jumps."""
        roughness, precision = self.kinetics.roughness, np.eye(len(parameters))
        knots = len(roughness)
        spread = STEP_FREEDOM * STEP**2 + (roughness @ parameters[:knots]) ** 2
        precision[:knots, :knots] = roughness.T * (STEP_FREEDOM + 1) / spread @ roughness
        cost = (STEP_FREEDOM + 1) * np.log(spread).sum() + (parameters[knots:] ** 2).sum()
        return cost / 2, precision

    def log_likelihood(
        self, parameters: Parameters, misfit: float = OWN_MISFIT
    ) -> tuple[float, Float[np.ndarray, "gene parameter"]]:
        """Also gives each target's part of the gradient."""
        activity, shared = np.split(parameters, [len(self.kinetics.roughness)])
        rotation, total = self.background.rotation, 0.0
        gradients = np.empty((len(self.signs), len(parameters)))
        noise = self.noise + misfit**2 * self.power
        unexplained = noise[:, None] + self.background.typical
        for sign in np.unique(self.signs):
            rows = self.signs == sign
            own, precision = (
                self.change[rows] - sign * self.together * shared,
                1 / unexplained[rows],
            )
            curves, slopes = self.kinetics.changes(self.size * activity, sign * STRENGTHS)
            curves, slopes = curves @ rotation.T, self.size * rotation @ slopes
            weighted = precision * own
            fits = self.kinds + weighted @ curves.T - precision @ curves.T**2 / 2
            fits += (
                self.if_responding[rows]
                + (np.log(precision) - weighted * own).sum(1, keepdims=True) / 2
            )
            others, pulls = self.background.log_densities(own, noise[rows])
            logs = np.hstack([fits, others + self.if_not[rows]])
            weights = np.exp(logs - (top := logs.max(1, keepdims=True)))
            sums = weights.sum(1, keepdims=True)
            total += float((top + np.log(sums)).sum())

            follows, ignores = np.split(weights / sums, [len(curves)], 1)
            linear, square = (
                np.tensordot(follows, x, 1) for x in (slopes, slopes * curves[..., None])
            )
            by_activity = (weighted[..., None] * linear - precision[..., None] * square).sum(1)
            pull = follows.sum(1, keepdims=True) * weighted - precision * (follows @ curves)
            pull += np.einsum("gs,gsa->ga", ignores, pulls)
            gradients[rows] = np.hstack([by_activity, sign * self.together * pull])
        return total, gradients


def other_activities(
    regulons: Regulons,
    drivers: Sequence[int],
    scores: Scores,
    background: Background,
    kinetics: Kinetics,
) -> Course:
    """What the drivers leave to each regulator: the same model to first order, on average."""
    links, weight = regulons.signs * scores.weight, scores.weight[:, None]
    basis = np.linalg.svd(
        np.hstack([weight, links.tocsr()[list(drivers)].toarray().T]), full_matrices=False
    )[0]
    residuals = weight * background.change
    residuals -= basis @ (basis.T @ residuals)
    whole = links.power(2).sum(1) + 1e-12
    norms = np.maximum(whole - ((links @ basis) ** 2).sum(1), 1e-3 * whole)[:, None]
    pooled = (residuals**2).sum(0) / scores.usable.sum()
    pooled = np.maximum(pooled, 1e-6 * pooled.max() + 1e-12)  # few genes span few axes
    by_genes = np.maximum(pooled, links.power(2) @ residuals**2 / whole[:, None]) / norms
    mean, variance = links @ residuals / norms, by_genes + scores.shared_noise[:, None]

    roughness = kinetics.roughness
    slopes = kinetics.changes(np.zeros(len(roughness)), np.ones(1))[1].mean(0)
    design = RESPONDING * background.rotation @ slopes
    unrotated = np.linalg.inv(background.rotation).T
    size = np.sqrt((mean @ unrotated) ** 2 + variance @ unrotated**2).max(1) / RESPONDING
    prior = roughness.T @ roughness / size[:, None, None] ** 2
    covariance = np.linalg.inv(design.T / variance[:, None] @ design + prior)
    knots = covariance @ (mean / variance @ design)[..., None]
    return Course.of(kinetics, knots[..., 0], covariance)
