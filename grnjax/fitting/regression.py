"""The first stage of training: Gauss-Newton steps on each gene's guided run.

A gene's parameters touch no other gene's errors there. So one derivative moves a parameter of
every gene at once, and each gene takes or refuses its own step.
"""

from typing import Any, NamedTuple

import jax
import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.fitting import guided, stimuli
from grnjax.fitting.courses import Courses, Rows, mean_where
from grnjax.fitting.entries import Vector
from grnjax.fitting.guided import Linearised, Path
from grnjax.fitting.innovations import Filter
from grnjax.fitting.newton import Curvature
from grnjax.fitting.penalties import influence
from grnjax.fitting.prior import built_in
from grnjax.fitting.setup import Estimate, Setup
from grnjax.fitting.stimuli import Stimuli
from grnjax.fitting.training import Used
from grnjax.fitting.weights import noise_of

PerGene = Float[np.ndarray, " gene"]

MOST_SLOTS = 200
"""A model with more parameters that act together skips this stage."""
_FEWEST_STEPS, _MOST_STEPS = 12, 30
# The noise and the stimuli are judged only once the model is roughly right.
_ROUGH_STEPS, _ROUGHER_STEPS = 6, 3
# The variances of a gene's lasting departures that are tried, in those of its measurements.
_RATIOS = np.array([0, 0.1, 0.3, 1, 3, 10])
# The path between two measurements is a guess, so no error counts below this share of half a size.
_FLOOR = 0.003
# The regulators' own noise is ignored, and the edges were chosen on the same data.
_TEMPER = 2
_DOUBTFUL_SHARE = 0.3
# So many derivatives are taken at once, which bounds the memory and fixes the compiled shape.
_MOVES = 8


def slots_of(setup: Setup) -> Int[np.ndarray, "block slot"]:
    """The entries of each gene, or all in one block if it is not known whose they are. -1 pads."""
    prior, model = setup.prior, setup.model
    free = prior.spread > 0
    if not built_in(model):
        return np.flatnonzero(free)[None]
    entries = np.flatnonzero(free & (prior.owner >= 0))
    entries = entries[np.argsort(prior.owner[entries], kind="stable")]
    owner = prior.owner[entries]
    place = np.arange(len(entries)) - np.searchsorted(owner, owner)
    slots = np.full((len(setup.courses.size), place.max(initial=0) + 1), -1)
    slots[owner, place] = entries
    return slots


class Regressed(NamedTuple):
    """`surprises` is each row's error, given the measurements of its gene that came before."""

    estimate: Estimate
    surprises: Rows


def regress(
    setup: Setup, estimate: Estimate, seen: Used, used: Used, seek: bool, drawn: bool = False
) -> Regressed:
    """Fit the `used` rows, with the regulators following those that are `seen`.

    Args:
        seek: look for unreported stimuli.
        drawn: the prior's centre is that of a draw, and must stay.
    """
    courses, prior, slots = setup.courses, setup.prior, slots_of(setup)
    (vector, starts), centre, found = (
        setup.split(estimate.vector),
        estimate.centre,
        estimate.stimuli,
    )
    counts, target = courses.counts * used[:, None], courses.linked(courses.levels)
    there, genes = slots >= 0, len(courses.size)
    block = np.arange(genes) % len(slots)
    moves = np.zeros((-(-slots.shape[1] // _MOVES) * _MOVES, len(vector)))
    moves[np.nonzero(there)[1], slots[there]] = prior.spread[slots[there]]
    lag = getattr(setup.unknowns(estimate).model, "protein_decay", None)
    path = Path.of(courses, courses.without_gaps(seen), lag if built_in(setup.model) else None)
    first, path = jax.device_put((starts, path))
    moves = jax.device_put(np.split(moves + prior.led(moves), len(moves) // _MOVES))

    def linearise(vector: Vector) -> Linearised:
        parts = [guided.linearised(vector, setup.model, first, path, some) for some in moves]
        levels, rates, *slopes = zip(*jax.device_get(parts), strict=True)
        slopes = (np.concatenate(each)[: slots.shape[1]] for each in slopes)
        return Linearised._make((levels[0], rates[0], *slopes))

    def errors_of(at: Linearised, found: Stimuli) -> Rows:
        return target - courses.linked(at.levels + _caused(courses, at.rates, found))

    def cost_of(vector: Vector, found: Stimuli, white: Rows) -> Float[np.ndarray, " block"]:
        own = (white**2).sum(0) + (found.effect**2 * _firmness(courses, found)).sum(0)
        surprise = (prior.standardised(vector, centre)[slots] ** 2 * there / chance).sum(1)
        return np.bincount(block, np.nan_to_num(own, nan=np.inf)) + surprise

    at, precision, damping = linearise(vector), counts, np.ones(len(slots))
    ratio, spent, chance = np.zeros(genes), np.zeros(genes), np.ones(slots.shape)
    if not np.isfinite(at.levels).all():
        return Regressed(estimate, np.full_like(target, np.inf))
    for step in range(_MOST_STEPS):
        errors = errors_of(at, found)
        if step >= _ROUGH_STEPS and step % 3 == 0:
            ratio = _likeliest_ratio(courses, errors, precision, at.rates)
        noise = Filter.of(courses, precision, at.rates, ratio)
        weight = 1 / _deviation(noise, errors, spent) / np.sqrt(_TEMPER)
        slope = weight / np.hypot(courses.knee, at.levels + _caused(courses, at.rates, found))
        if seek and step % 2 == 0:
            strict = step >= _ROUGH_STEPS
            white = noise.whitened(errors * weight)
            found = stimuli.rescanned(found, noise, white, slope, at.rates, strict)
        white = noise.whitened(errors_of(at, found) * weight)
        curvature = _curvature(noise, at, found, slope, white, block)
        point = prior.standardised(vector, centre)[slots] * there
        pull = curvature.pull - point / chance
        curvature = curvature.with_prior(1 / chance, there & ~prior.blocked(vector, slots, pull))
        change, push = curvature.step(pull, damping)
        move = np.zeros_like(vector)
        move[slots[there]] = (change * prior.spread[slots])[there]
        trial, pushed = prior.moved(vector, move), found._replace(effect=found.effect + push)
        tried = linearise(trial)
        before = cost_of(vector, found, white)
        gain = before - cost_of(trial, pushed, noise.whitened(errors_of(tried, pushed) * weight))
        better = gain > 0
        damping = np.where(better, damping / 5, np.maximum(10 * damping, curvature.scale() / 100))
        vector, taken = vector.copy(), slots[there & better[:, None]]
        vector[taken] = trial[taken]
        at = Linearised(*(np.where(better[block], *pair) for pair in zip(tried, at, strict=True)))
        found = found._replace(effect=np.where(better[block], pushed.effect, found.effect))
        if step >= _ROUGHER_STEPS:
            # A row that counts for less has a smaller whitened error for that alone.
            squares = _TEMPER * white**2 * counts / np.maximum(precision, 1e-12)
            precision = counts * influence(setup.loss, squares)
            variance, effect_variance = curvature.variances()
            spent = (1 - effect_variance * _firmness(courses, found)).sum(0)
            spent += ((1 - variance / chance).sum(1) / np.bincount(block))[block]
            found = found.reweighed(courses, effect_variance)
            likely = stimuli.inclusion(point, variance, chance, 1, _DOUBTFUL_SHARE)
            chance = np.where(there & prior.doubtful[slots], likely, 1)
        centre = centre if drawn else prior.recentred(vector, centre)
        if step >= _FEWEST_STEPS and np.abs(gain).sum() < 3e-3 * before.sum():
            break
    spread = prior.spread.copy()
    spread[slots[there]] *= np.sqrt(chance[there])
    estimate = Estimate(np.append(vector, starts), centre, spread, found.pruned(), *estimate[4:])
    noise = Filter.of(courses, precision, at.rates, ratio)
    return Regressed(estimate, noise.surprises(errors_of(at, found)))


def _caused(courses: Courses, rates: PerGene, found: Stimuli) -> Any:
    """The change in each row that is due to the stimuli."""
    if not found.ends.any():
        return 0.0
    changes = stimuli.responses(courses, rates, found.ends)
    courses.by_series(changes)[:] *= found.effect
    return changes


def _firmness(courses: Courses, found: Stimuli) -> Float[np.ndarray, "series gene"]:
    """The precision of each effect's prior."""
    return 1 / np.maximum(found.spread(courses) ** 2, 1e-30)


def _curvature(
    noise: Filter, at: Linearised, found: Stimuli, slope: Rows, white: Rows, block: Any
) -> Curvature:
    courses, slopes = noise.courses, at.level_slopes
    if found.ends.any():
        faster, now = (_caused(courses, at.rates * factor, found) for factor in (1 + 1e-6, 1))
        slopes = slopes + (faster - now) / 1e-6 * (at.rate_slopes / at.rates)[:, None]
    jacobian = np.nan_to_num(noise.whitened(slopes * slope), copy=False)
    basis = noise.whitened(stimuli.responses(courses, at.rates, found.ends) * slope)
    effects = courses.by_series(basis), found.effect, _firmness(courses, found)
    return Curvature.of(jacobian, white, *effects, block)


def _informative(noise: Filter) -> Bool[np.ndarray, "row gene"]:
    """The measurements, less the first of each series, which only sets its start."""
    known = noise.scale > 0
    timed = noise.courses.by_series(known)
    timed &= timed.cumsum(0) > 1
    return known


def _deviation(noise: Filter, errors: Rows, spent: PerGene) -> Rows:
    """That of one measurement, when the fit has `spent` some degrees of freedom."""
    courses, known = noise.courses, _informative(noise)
    count = np.maximum(known.sum(0), 1)
    white = noise.whitened(errors) * np.sqrt(count / np.maximum(count - spent, 1))
    return np.hypot(noise_of(courses, white, known), _FLOOR * courses.half_size())


def _likeliest_ratio(courses: Courses, errors: Rows, precision: Rows, rates: PerGene) -> PerGene:
    costs = []
    for ratio in _RATIOS:
        noise = Filter.of(courses, precision, rates, ratio)
        known, floor = _informative(noise), _FLOOR * courses.half_size()
        variance = mean_where(noise.whitened(errors) ** 2, known) + floor**2
        costs.append(known.sum(0) * np.log(variance) + noise.volume())
    return _RATIOS[np.argmin(costs, 0)]
