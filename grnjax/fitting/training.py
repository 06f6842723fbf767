"""Training in rounds: re-estimate the noise, the gains and the grid, then descend."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.errors import InputError
from grnjax.fitting import shooting
from grnjax.fitting.courses import Courses, mean_where
from grnjax.fitting.descent import Setup, Vector, lower_cost, puller
from grnjax.fitting.shooting import Points, Rows, Shots
from grnjax.fitting.weights import PRECISION, Weights

GAINS = (0.0, 0.05, 0.15, 0.3, 0.5, 0.8)
MOST_STEPS = 64
_SLOPE_ROUNDS = 4


class Estimate(NamedTuple):
    """The parameters so far, the prior's centre, and how the series are shot.

    Attributes:
        steps: Runge-Kutta steps between two points.
    """

    vector: Vector
    centre: Vector
    gain: Float[np.ndarray, " gene"]
    steps: int = 1


def match_slopes(
    setup: Setup, centre: Vector, points: Points, slopes: Rows, rng: np.random.Generator
) -> Estimate:
    """Fit the slopes from each guess. The genes are independent here, so each keeps its best."""
    known, slopes = ~np.isnan(slopes), np.nan_to_num(slopes)
    # Smoothing biases slopes, so they are never believed to better than this.
    floor = 0.003 * np.sqrt(mean_where(slopes**2, known)) + PRECISION * setup.courses.size
    setup = setup._replace(spread=np.where(setup.owner >= -1, setup.spread, 0))
    pull, nothing = puller(shooting.slopes, setup.like, points, None), np.zeros_like(slopes)
    owned, genes = (setup.owner >= 0) & (setup.spread > 0), len(floor)

    def variance(vector: Vector) -> Float[np.ndarray, " gene"]:
        return mean_where((pull(vector, nothing, nothing)[0] - slopes) ** 2, known) + floor**2

    best, lowest = setup.guesses[0], np.full(genes, np.inf)
    for vector in setup.guesses:
        for _ in range(_SLOPE_ROUNDS):
            weight = known / variance(vector)
            vector, done = lower_cost(pull, slopes, weight, setup, vector, centre, rng, 0.05)
            if done:
                break
        surprise = setup.standardised(vector, centre)[owned[setup.spread > 0]] ** 2
        cost = known.sum(0) * np.log(variance(vector))
        cost += np.bincount(setup.owner[owned], surprise, genes)
        best = np.where(np.where(owned, (cost < lowest)[setup.owner * owned], True), vector, best)
        lowest = np.fmin(cost, lowest)
    return Estimate(best, _recentred(setup, best, centre), np.full(genes, GAINS[-1]))


def shoot(
    setup: Setup,
    estimate: Estimate,
    used: Bool[np.ndarray, " row"],
    jitter: Rows | None,
    rng: np.random.Generator,
    tolerance: float,
    adapt: bool,
) -> tuple[Estimate, bool]:
    """One round on the trajectories, and whether little was left to gain.

    Args:
        jitter: standard noise to add to the measurements, for a draw from the posterior.
        adapt: choose the gains afresh.
    """
    courses = setup.courses
    counts, target = courses.counts * used[:, None], courses.linked(courses.levels)
    estimate = _with_fine_grid(setup, estimate, used)
    if not np.isfinite(run(setup, estimate, used)).all():
        estimate = _rescued(setup, estimate, used)
    if adapt:
        estimate = _with_best_gains(setup, estimate, used)
    errors = courses.linked(run(setup, estimate, used)) - target
    weight, noise, trust, exact = Weights.of(courses, errors, counts, estimate.gain)
    if jitter is not None:
        target = target + jitter * noise
    # A disturbed gene follows its measurements, so that its targets still see its true level.
    shots = _shots(courses, 1 - trust * (1 - estimate.gain), used)
    pull = puller(shooting.linked_levels, setup.like, shots, estimate.steps)
    vector, done = lower_cost(pull, target, weight, setup, *estimate[:2], rng, tolerance)
    centre = estimate.centre if jitter is not None else _recentred(setup, vector, estimate.centre)
    return estimate._replace(vector=vector, centre=centre), done or exact


def run(setup: Setup, estimate: Estimate, used: Bool[np.ndarray, " row"]) -> Rows:
    """The predicted levels, with the nodes drawn towards the `used` rows."""
    shots = _shots(setup.courses, estimate.gain, used)
    return np.asarray(
        shooting.forward(estimate.vector, setup.like, shots, np.array(estimate.steps))
    )


def _shots(courses: Courses, gain: np.ndarray, used: Bool[np.ndarray, " row"]) -> Shots:
    return Shots(courses, gain * (courses.counts > 0) * used[:, None])


def _with_fine_grid(setup: Setup, estimate: Estimate, used: Bool[np.ndarray, " row"]) -> Estimate:
    """More steps, if the solver's error is not small beside the model's."""
    courses = setup.courses
    known = (courses.counts > 0) & used[:, None]
    steps, margin = estimate.steps, 0.1
    coarse = run(setup, estimate, used)
    while steps < MOST_STEPS:
        fine = run(setup, estimate._replace(steps=2 * steps), used)
        solver, model = (
            mean_where(((fine - other) / courses.size) ** 2, known).mean()
            for other in (coarse, courses.levels)
        )
        if solver <= margin**2 * model + PRECISION**2 < np.inf:
            break
        # Each new number of steps is compiled afresh, so overshoot.
        steps, coarse, margin = 2 * steps, fine, 0.003
    return estimate._replace(steps=steps)


def _rescued(setup: Setup, estimate: Estimate, used: Bool[np.ndarray, " row"]) -> Estimate:
    """The nearest point on the way back to the first guess from which every shot is finite."""
    first = setup.guesses[0]
    for share in (1, 0.7, 0.4, 0):
        vector = first + share * (estimate.vector - first)
        nearer = Estimate(vector, estimate.centre, np.ones_like(estimate.gain))
        nearer = _with_fine_grid(setup, nearer, used)
        if np.isfinite(run(setup, nearer, used)).all():
            return nearer
    raise InputError(
        "The model blows up, or gives NaN, even between two neighbouring measurements. Start it "
        "from milder parameters, and check that its vector field is finite at the data's levels."
    )


def _with_best_gains(setup: Setup, estimate: Estimate, used: Bool[np.ndarray, " row"]) -> Estimate:
    """For each gene, the lowest gain that predicts about as well as any.

    That is 0 if the model is right and only the measurements are noisy.
    """
    courses = setup.courses
    known, target = (courses.counts > 0) & used[:, None], courses.linked(courses.levels)
    runs = [run(setup, estimate._replace(gain=np.array(gain)), used) for gain in GAINS]
    errors = np.array(
        [mean_where((courses.linked(levels) - target) ** 2, known) for levels in runs]
    )
    errors = np.where(np.isfinite(errors), errors, np.inf)
    good = errors <= errors.min(0) * (1 + 4 / np.maximum(known.sum(0), 1))
    chosen = estimate._replace(gain=np.array(GAINS)[good.argmax(0)])
    return chosen if np.isfinite(run(setup, chosen, used)).all() else estimate


def _recentred(setup: Setup, vector: Vector, centre: Vector) -> Vector:
    """The prior's centre, with each pool moved to its own mean."""
    shift = np.zeros_like(centre)
    for pool in np.unique(setup.pool[setup.pool > 0]):
        members = setup.pool == pool
        first = setup.guesses[0][members].mean()
        mean = (vector[members].sum() + first / 2) / (members.sum() + 1 / 2)
        shift[members] = mean - centre[members].mean()
    return centre + shift + setup.led(shift)
