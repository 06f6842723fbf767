"""Training in rounds: re-estimate the noise, the gains and the grid, then descend."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.errors import InputError
from grnjax.methods.fit import shooting
from grnjax.methods.fit.courses import Courses
from grnjax.methods.fit.families import Prior
from grnjax.methods.fit.shooting import Points, Rows, Shots, Unknowns
from grnjax.solvers.quasi_newton import Blocks, Whitening, descend, group

Vector = Float[np.ndarray, " entry"]

GAINS = (0.0, 0.05, 0.15, 0.3, 0.5, 0.8)
MOST_STEPS = 64
_EVALUATIONS = 40
_TEMPER = 20
_SLOPE_ROUNDS = 4
_LARGEST_BLOCK = 48
# Errors below this share of a gene's size count as none.
_PRECISION = 5e-6


class Setup(NamedTuple):
    """What stays the same while one model is trained. See `Prior` for the last four."""

    courses: Courses
    like: Unknowns
    guesses: list[Vector]
    spread: Vector
    owner: Int[np.ndarray, " entry"]
    pool: Int[np.ndarray, " entry"]
    leader: Int[np.ndarray, " entry"]

    @classmethod
    def of(cls, priors: Sequence[Prior], courses: Courses) -> "Setup":
        """The first prior counts. The models of the others are further places to start from."""
        prior, starts = priors[0], courses.first_levels()
        # A start says little about any other parameter, so each is a block of its own.
        alone = -2 - np.arange(starts.size)
        return cls(
            courses,
            Unknowns(prior.model, starts),
            [Unknowns(other.model, starts).vector() for other in priors],
            np.concatenate([prior.spread, np.tile(courses.size, len(starts))]),
            np.concatenate([prior.owner, alone]),
            np.pad(prior.pool, (0, starts.size)),
            np.pad(prior.leader, (0, starts.size), constant_values=-1),
        )

    def led(self, vector: Vector) -> Vector:
        """For each entry, the value of its leader, or 0."""
        return np.where(self.leader >= 0, vector[self.leader], 0)

    def standardised(self, vector: Vector, centre: Vector) -> Vector:
        """The distance of each trained entry from the prior's centre, in standard deviations."""
        free, offset = self.spread > 0, vector - centre
        return (offset - self.led(offset))[free] / self.spread[free]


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
    floor = 0.003 * np.sqrt(_mean(slopes**2, known)) + _PRECISION * setup.courses.size
    setup = setup._replace(spread=np.where(setup.owner >= -1, setup.spread, 0))
    pull, nothing = _puller(shooting.slopes, setup.like, points, None), np.zeros_like(slopes)
    owned, genes = (setup.owner >= 0) & (setup.spread > 0), len(floor)

    def variance(vector: Vector) -> Float[np.ndarray, " gene"]:
        return _mean((pull(vector, nothing, nothing)[0] - slopes) ** 2, known) + floor**2

    best, lowest = setup.guesses[0], np.full(genes, np.inf)
    for vector in setup.guesses:
        for _ in range(_SLOPE_ROUNDS):
            weight = known / variance(vector)
            vector, done = _descend(pull, slopes, weight, setup, vector, centre, rng, 0.05)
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
    noise = _noise(courses, errors, counts)
    # Beyond three standard deviations, a measurement's pull fades.
    weight = counts / np.maximum(noise**2, counts * errors**2 / 9)
    exact = bool((noise[0] < 2 * _PRECISION * _half_size(courses)).all())
    temper = _temper(courses, noise[0], estimate.gain)
    weight, noise = weight / temper, noise * np.sqrt(temper)
    if jitter is not None:
        target = target + jitter * noise / np.sqrt(np.maximum(counts, 1))
    shots = _shots(courses, estimate, used)
    pull = _puller(shooting.linked_levels, setup.like, shots, estimate.steps)
    vector, done = _descend(pull, target, weight, setup, *estimate[:2], rng, tolerance)
    centre = estimate.centre if jitter is not None else _recentred(setup, vector, estimate.centre)
    return estimate._replace(vector=vector, centre=centre), done or exact


def run(setup: Setup, estimate: Estimate, used: Bool[np.ndarray, " row"]) -> Rows:
    """The predicted levels, with the nodes drawn towards the `used` rows."""
    shots = _shots(setup.courses, estimate, used)
    return np.asarray(
        shooting.forward(estimate.vector, setup.like, shots, np.array(estimate.steps))
    )


def _shots(courses: Courses, estimate: Estimate, used: Bool[np.ndarray, " row"]) -> Shots:
    return Shots(courses, estimate.gain * (courses.counts > 0) * used[:, None])


def _mean(values: Rows, known: Bool[np.ndarray, "row gene"]) -> Float[np.ndarray, " gene"]:
    return np.where(known, values, 0).sum(0) / np.maximum(known.sum(0), 1)


def _noise(courses: Courses, errors: Rows, counts: Rows) -> Rows:
    """The standard deviation of one measurement's error: per gene, and apart for steady states."""
    unit = _half_size(courses)
    squares, noise = counts * (errors / unit) ** 2, np.empty_like(errors)
    for rows in (slice(courses.timed), slice(courses.timed, None)):
        known = counts[rows] > 0
        variance = _mean(squares[rows], known)
        variance = _mean(np.minimum(squares[rows], 16 * variance), known)
        # A gene with few points borrows from the others, or it would be fitted to its noise.
        usual = np.median(variance[known.any(0)]) if known.any() else 1.0
        variance = (known.sum(0) * variance + 4 * usual) / (known.sum(0) + 4)
        noise[rows] = unit * np.sqrt(variance + _PRECISION**2)
    return noise


def _half_size(courses: Courses) -> Float[np.ndarray, " gene"]:
    """Half of each gene's size, on the scale on which errors are measured."""
    return courses.linked(courses.size) - courses.linked(courses.size / 2)


def _temper(
    courses: Courses, noise: Float[np.ndarray, " gene"], gain: Float[np.ndarray, " gene"]
) -> Float[np.ndarray, " gene"]:
    """How many of a gene's measurements count as one.

    Large errors that need a high gain are the model's own, and they recur from point to point.
    Counted in full, they would overrule the prior and be explained by strong false feedback.
    """
    return 1 + _TEMPER * gain * np.minimum(noise / (0.1 * _half_size(courses)), 1) ** 2


def _with_fine_grid(setup: Setup, estimate: Estimate, used: Bool[np.ndarray, " row"]) -> Estimate:
    """More steps, if the solver's error is not small beside the model's."""
    courses = setup.courses
    known = (courses.counts > 0) & used[:, None]
    steps, margin = estimate.steps, 0.1
    coarse = run(setup, estimate, used)
    while steps < MOST_STEPS:
        fine = run(setup, estimate._replace(steps=2 * steps), used)
        solver, model = (
            _mean(((fine - other) / courses.size) ** 2, known).mean()
            for other in (coarse, courses.levels)
        )
        if solver <= margin**2 * model + _PRECISION**2 < np.inf:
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
    errors = np.array([_mean((courses.linked(levels) - target) ** 2, known) for levels in runs])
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


def _puller(predict: Any, like: Unknowns, inputs: Any, steps: int | None) -> Callable[..., Any]:
    inputs = jax.device_put(inputs)

    def pull(vector: Vector, weight: Rows, target: Rows) -> Any:
        outputs = shooting.pull_back(predict, vector, like, inputs, steps, weight, target)
        return tuple(map(np.asarray, outputs))

    return pull


def _descend(
    pull: Callable[[Vector, Rows, Rows], tuple[Rows, Vector]],
    target: Rows,
    weight: Rows,
    setup: Setup,
    initial: Vector,
    centre: Vector,
    rng: np.random.Generator,
    tolerance: float,
) -> tuple[Vector, bool]:
    """Lower the weighted squared error plus the prior's, and say if little was left to gain."""
    free, nothing = np.flatnonzero(setup.spread), np.zeros_like(target)
    start, followers = setup.standardised(initial, centre), setup.leader >= 0

    def vector(point: Vector) -> Vector:
        move = np.zeros_like(initial)
        move[free] = setup.spread[free] * (point - start)
        return initial + move + setup.led(move)

    def standardise(gradient: Vector) -> Vector:
        through = np.bincount(setup.leader[followers], gradient[followers], len(gradient))
        return ((gradient + through) * setup.spread)[free]

    def evaluate(point: Vector) -> tuple[float, Vector]:
        predicted, gradient = pull(vector(point), weight, weight * target)
        cost = np.sum(weight * (predicted - target) ** 2) + point @ point
        return cost / 2, standardise(gradient) + point

    def probe() -> Vector:
        white = np.sqrt(weight) * rng.choice((-1.0, 1.0), weight.shape)
        return standardise(pull(initial, nothing, white)[1])

    cost, gradient = evaluate(start)
    if not np.isfinite(cost + gradient.sum()):
        return initial, True
    blocks: Blocks = group(setup.owner[free], _LARGEST_BLOCK)
    count = int(1.5 * max(block.shape[1] for block in blocks)) + 6
    whitening = Whitening.of(np.array([probe() for _ in range(count)]), gradient, blocks)
    enough = tolerance * cost + 1e-3
    options = {"evaluations": _EVALUATIONS, "tolerance": enough / 10}
    point, lowest = descend(evaluate, start, cost, gradient, whitening, **options)
    return vector(point), bool(cost - lowest < enough)
