"""Stimuli that the data do not report: one per series, on from its start until some time.

A stimulus adds a constant to the rates of some genes. Its *effect* on a gene is the lasting change
that this would make if no other gene moved. An effect is either 0 or Gaussian.
"""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy.special import expit, logit

from grnjax.fitting.courses import Courses, Rows
from grnjax.fitting.innovations import Filter

Effects = Float[np.ndarray, "series gene"]
Rates = Float[np.ndarray, " gene"]

# The standard deviation of an effect, in sizes of its gene, and the share of genes that have one.
_EFFECT, _SHARE = 0.4, 0.25
_SHARES = np.array([0.02, 0.1, _SHARE])[:, None, None, None]
_MOST_ENDS = 20
# The log Bayes factor that a stimulus needs. It grows with the measurements of its series, since
# in a long one the model's own small errors would pass any fixed test.
_EVIDENCE, _EVIDENCE_PER_MEASUREMENT = 3.0, 0.05
_NEGLIGIBLE = 0.05


class Stimuli(NamedTuple):
    """The stimulus of each series.

    Attributes:
        ends: the last point that it acts on, or 0 if there is none.
        chance: that the effect is not 0.
    """

    ends: Int[np.ndarray, " series"]
    effect: Effects
    chance: Effects

    @classmethod
    def none(cls, courses: Courses) -> "Stimuli":
        nothing = np.zeros((courses.times.shape[1], len(courses.size)))
        return cls(np.zeros(len(nothing), int), nothing, nothing)

    def spread(self, courses: Courses) -> Effects:
        """That of a Gaussian prior which stands in for each effect's own."""
        return np.sqrt(self.chance) * _EFFECT * courses.size

    def acting(self, courses: Courses) -> Float[np.ndarray, "interval series"]:
        return 1.0 * (np.arange(len(courses.times) - 1)[:, None] < self.ends)

    def pruned(self) -> "Stimuli":
        kept = self.chance > _NEGLIGIBLE
        return Stimuli(self.ends * kept.any(1), self.effect * kept, self.chance * kept)

    def reweighed(self, courses: Courses, variance: Effects) -> "Stimuli":
        """With the chances that the effects and their posterior `variance` imply."""
        share = (self.chance.sum(1, keepdims=True) + 2 * _SHARE) / (self.chance.shape[1] + 2)
        priors = self.spread(courses) ** 2, (_EFFECT * courses.size) ** 2
        chance = inclusion(self.effect, variance, *priors, np.minimum(share, 0.5))
        return self._replace(chance=np.where(self.chance > 0, chance, 0))


def responses(courses: Courses, rates: Rates, ends: Int[np.ndarray, "*batch series"]) -> Any:
    """The change in each row that an effect of 1 makes, as `[*batch, row, gene]`."""
    times = courses.times - courses.times[0]
    until = times[ends, np.arange(times.shape[1])][..., None, :]
    rise = -np.expm1(-rates * np.minimum(times, until)[..., None])
    timed = rise * np.exp(-rates * np.maximum(times - until, 0)[..., None])
    rows = np.zeros((*ends.shape[:-1], *courses.levels.shape))
    rows[..., : courses.timed, :] = timed.reshape(*ends.shape[:-1], courses.timed, -1)
    return rows


def inclusion(mean: Any, variance: Any, prior: Any, slab: Any, share: Any) -> Any:
    """The chance that a value is drawn from N(0, slab), as a `share` of them are, and is not 0.

    `mean` and `variance` are its posterior under N(0, prior). No chance falls so low that the data
    could not raise it again.
    """
    precision = np.maximum(1 / variance - 1 / np.maximum(prior, 1e-30), 0)
    return np.maximum(expit(logit(share) + _log_factor(precision, mean / variance, slab)), 1e-4)


def _log_factor(precision: Any, shift: Any, slab: Any) -> Any:
    """The log Bayes factor of N(0, slab) against 0, for the likelihood's natural parameters."""
    return (shift**2 / (precision + 1 / slab) - np.log1p(precision * slab)) / 2


def rescanned(
    found: Stimuli, noise: Filter, errors: Rows, slope: Rows, rates: Rates, strict: bool
) -> Stimuli:
    """Each series' likeliest end, given the rest of the model.

    Args:
        errors: those that are left with `found`, whitened and standardised.
        slope: how a change of level shows in `errors` before they are whitened.
        strict: drop the stimuli that lack evidence.
    """
    courses = noise.courses
    last, slab = courses.times.argmax(0), (_EFFECT * courses.size) ** 2
    # The latest end comes first, so that a stimulus goes on where no measurement says otherwise.
    shares = np.linspace(1, 0, min(last.max(), _MOST_ENDS), endpoint=False)[:, None]
    ends, lanes = np.ceil(shares * last - 1e-9).astype(int), np.arange(len(last))

    def whitened(ends: Int[np.ndarray, "*batch series"]) -> Any:
        rows = noise.whitened(responses(courses, rates, ends) * slope * ~courses.follows())
        return rows[..., : courses.timed, :].reshape(*ends.shape[:-1], *courses.times.shape, -1)

    left, bases = courses.by_series(errors) + found.effect * whitened(found.ends), whitened(ends)
    precision = np.einsum("epsg,epsg->esg", bases, bases)
    shift = np.einsum("epsg,psg->esg", bases, left)
    factor = _log_factor(precision, shift, slab)
    evidence = np.logaddexp(np.log1p(-_SHARES), np.log(_SHARES) + factor).sum(-1).max(0)
    best = (evidence >= evidence.max(0) - 1e-6).argmax(0), lanes
    measured = (courses.by_series(noise.scale > 0) & ~courses.follows())[1:].sum((0, 2))
    needed = _EVIDENCE + _EVIDENCE_PER_MEASUREMENT * measured if strict else -np.inf
    kept = (measured > 0) & (evidence[best] > needed)
    moved, new = (ends[best] != found.ends)[:, None], (found.ends == 0)[:, None]
    chance = np.maximum(np.where(new, 1, found.chance), expit(logit(_SHARE) + factor[best]))
    effect = shift[best] / (precision[best] + 1 / (chance * slab))
    acts = kept[:, None] & ~courses.follows()
    effect, chance = np.where(moved, (effect, chance), (found.effect, found.chance)) * acts
    return Stimuli(ends[best] * kept, effect, chance)
