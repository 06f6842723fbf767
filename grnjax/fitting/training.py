"""The rounds of training on the trajectories."""

from typing import Any

import numpy as np
from jaxtyping import Bool

from grnjax.errors import InputError
from grnjax.fitting import shooting
from grnjax.fitting.courses import Rows, mean_where
from grnjax.fitting.descent import lower_cost
from grnjax.fitting.setup import Estimate, Setup
from grnjax.fitting.shooting import Shots
from grnjax.fitting.stimuli import Stimuli
from grnjax.fitting.weights import PRECISION, Weights
from grnjax.models.conditions import Conditions

GAINS = (0.0, 0.05, 0.15, 0.3, 0.5, 0.8)
MOST_STEPS = 64
_MOST_WORSENING = 2
_BLOWN_UP = 1e3
# A prior about the result of guided runs is this much narrower than the first.
_REFINING = 0.4
# A resting cell is nudged by this share, left for so many series, and may end so far off, in
# half sizes.
_NUDGE, _WAITS, _MOST_DRIFT = 0.03, 4, 0.06

Used = Bool[np.ndarray, " row"]


def shoot(
    setup: Setup,
    estimate: Estimate,
    used: Used,
    jitter: Rows | None,
    rng: np.random.Generator,
    tolerance: float,
) -> tuple[Estimate, bool]:
    """One round of L-BFGS, and whether little was left to gain.

    Args:
        jitter: standard noise to add to the measurements, for a draw from the posterior.
    """
    estimate = solvable(setup, estimate, used)
    weights, target = weighed(setup, estimate, used, jitter)
    # A faulty model, or one whose genes amplify themselves, would bend the starts to fit its runs,
    # and then forecast badly from measured ones.
    starts_too = weights.sound and not np.any(setup.courses.looped)
    unknowns, prior = setup.unknowns(estimate), setup.prior_of_all(estimate, starts_too)
    problem = shots(setup, estimate, used), estimate.steps, target, weights.weight
    vector, done = lower_cost(unknowns, prior, *problem, rng, tolerance)
    vector, effect = np.split(vector, [len(estimate.vector)])
    found = estimate.stimuli._replace(effect=effect.reshape(unknowns.effects.shape))
    centre = estimate.centre
    if jitter is None:
        centre = setup.prior.recentred(setup.split(vector)[0], centre)
    return estimate._replace(vector=vector, centre=centre, stimuli=found), done or weights.exact


def weighed(
    setup: Setup, estimate: Estimate, used: Used, jitter: Rows | None
) -> tuple[Weights, Rows]:
    """The weights that the present errors imply, and the linked levels to aim at."""
    courses = setup.courses
    target, counts = courses.linked(courses.levels), courses.scored(used)
    wrong = courses.linked(run(setup, estimate, used)) - target
    weights = Weights.of(courses, setup.loss, wrong, counts, estimate.gain, estimate.anchored)
    return weights, target if jitter is None else target + jitter * weights.noise


def run(setup: Setup, estimate: Estimate, used: Used) -> Rows:
    """The predicted levels, with the nodes drawn towards the `used` rows."""
    inputs = setup.unknowns(estimate), shots(setup, estimate, used), np.array(estimate.steps)
    return np.asarray(shooting.forward(*inputs))


def shots(setup: Setup, estimate: Estimate, used: Used) -> Shots:
    courses = setup.courses
    gain = estimate.gain * (courses.scored(used) > 0)
    return Shots(courses, gain, estimate.stimuli.acting(courses))


def solvable(setup: Setup, estimate: Estimate, used: Used) -> Estimate:
    """On a fine grid, and if need be nearer to the first guess, so that every shot is finite."""
    fine = _with_fine_grid(setup, estimate, used)
    if np.isfinite(run(setup, fine, used)).all():
        return fine
    first = setup.first_estimate().vector
    for share in (1, 0.7, 0.4, 0):
        vector = first + share * (estimate.vector - first)
        nearer = _with_fine_grid(setup, estimate._replace(vector=vector, gain=1.0, steps=1), used)
        if np.isfinite(run(setup, nearer, used)).all():
            return nearer
    raise InputError(
        "The model blows up, or gives NaN, even between two neighbouring measurements. Start it "
        "from milder parameters, and check that its vector field is finite at the data's levels."
    )


def _with_fine_grid(setup: Setup, estimate: Estimate, used: Used) -> Estimate:
    """More steps, if the solver's error is not small beside the model's."""
    courses = setup.courses
    known = courses.scored(used) > 0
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
        # Each new number of steps is compiled afresh, so overshoot if the error is likely to fall.
        steps, coarse, margin = 2 * steps, fine, 0.003 if model < 1e-4 else margin
    return estimate._replace(steps=steps)


def loss(setup: Setup, estimate: Estimate, used: Used) -> float:
    """The mean squared error in half sizes. Unlike the weighted cost, it compares across rounds."""
    courses = setup.courses
    levels, counts = run(setup, estimate, used), courses.scored(used)
    squares = ((courses.linked(levels) - courses.linked(courses.levels)) / courses.half_size()) ** 2
    bounded = (np.abs(levels) < _BLOWN_UP * courses.size).all()
    return float(np.sum(counts * squares) / max(counts.sum(), 1)) if bounded else np.inf


def loosened(setup: Setup, estimate: Estimate, used: Used, forced: bool) -> Estimate:
    """With the lowest gain at which the runs stay near the data, so that no step is too sudden.

    If `forced`, the gain falls by at least one step, unless a run would then blow up.
    """
    lower = [estimate._replace(gain=gain) for gain in GAINS if gain < estimate.gain]
    allowed = _MOST_WORSENING * loss(setup, estimate, used) if lower else 0
    for looser in lower:
        if loss(setup, looser, used) < (np.inf if forced and looser is lower[-1] else allowed):
            return looser
    return estimate


def anchored(setup: Setup, estimate: Estimate, used: Used) -> Estimate:
    """Held near the result of guided runs, if that already runs well unbroken.

    Guided runs judge a doubtful edge better: in an unbroken one, a false edge gains by standing in
    for whatever moved a regulator. A model that loses its way unbroken, like a clock, is free.
    """
    if loosened(setup, estimate, used, False).gain:
        return estimate
    centre, spread = setup.split(estimate.vector)[0], _REFINING * estimate.spread
    return estimate._replace(centre=centre, spread=spread, anchored=True)


def unsettles(setup: Setup, before: Estimate, after: Estimate) -> bool:
    """Whether a round has made the resting state one that the cell would leave.

    Unbroken runs gain from strong feedback, and stimuli hide that it tips the cell over.
    """
    if not setup.courses.rests:
        return False
    drift = _drift(setup, after)
    return not (drift < _MOST_DRIFT or drift <= _drift(setup, before))


def _drift(setup: Setup, estimate: Estimate) -> float:
    """How far untreated cells end from the resting state, in half sizes."""
    courses = setup.courses

    def at_rest(rows: Any) -> Any:
        return None if rows is None else np.broadcast_to(rows[-1], rows.shape)

    inputs = courses.inputs and courses.inputs._replace(levels=at_rest(courses.inputs.levels))
    calm = courses._replace(conditions=Conditions(*map(at_rest, courses.conditions)), inputs=inputs)
    setup, (entries, starts) = setup._replace(courses=calm), setup.split(estimate.vector)
    estimate, rest = estimate._replace(stimuli=Stimuli.none(courses)), courses.levels[-1]
    levels = rest * (1 + _NUDGE * np.cos(np.arange(starts.size))).reshape(starts.shape)
    for _ in range(_WAITS):
        begun = estimate._replace(vector=np.append(entries, levels))
        levels = courses.by_series(run(setup, begun, np.zeros(len(courses.levels), bool)))[-1]
    gaps = np.abs(courses.linked(levels) - courses.linked(rest)) / courses.half_size()
    return float(np.nan_to_num(gaps.mean(), nan=np.inf))
