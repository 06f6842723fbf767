"""What the targets share. It is redrawn between sweeps from sums over them."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Float32, Int
from scipy.special import digamma, gammaln

from grnjax.methods.bayes.active import ActiveSet, Odds
from grnjax.methods.bayes.columns import FAMILIES, REGULATOR, WITNESS, Columns
from grnjax.methods.bayes.moves import Moves
from grnjax.methods.bayes.pairs import Pairs
from grnjax.methods.bayes.priors import Priors

TIMING_FIRMNESS, MARKER_FIRMNESS = 10, 30
"""As counts: how closely a gene's timing follows all genes', and the markers' their prior."""


class Tally(NamedTuple):
    """What the targets hold. `signs` sums `Outcome.inclusion` and `Outcome.signed` over them."""

    held: Float[np.ndarray, "cause kind"]
    edges: Float[np.ndarray, " class"]
    settings: tuple[Float[np.ndarray, " place"], ...]
    signs: Float[np.ndarray, "2 cause"]
    inflation: Float[np.ndarray, "2"]


class Hierarchy(NamedTuple):
    """The odds of a cause are its `popularity` times its family's `mean`.

    Attributes:
        weight: that of each class of pairs.
        roles: the share of the regulators' timings that is due to edges, and to markers.
        habit: the mean sign of each regulator's edges, shrunk towards 0.
        inflation: a running mean of the squared z-scores of the causes that targets do not hold.
    """

    popularity: Float[np.ndarray, " cause"]
    mean: Float[np.ndarray, " family"]
    weight: Float[np.ndarray, " class"]
    roles: Float[np.ndarray, "2 timing"]
    kinds: Float[np.ndarray, "cause kind"]
    settings: tuple[Float[np.ndarray, " place"], ...]
    habit: Float[np.ndarray, " cause"]
    inflation: float


class Model(NamedTuple):
    """The priors as they apply to one problem.

    Attributes:
        explicable: the targets that some cause may explain.
        mean: the expected odds of each family's causes.
        roles: the expected timings of an edge, and of a marker.
        settings: the number of places on each axis of `ActiveSet.setting`.
        evenness: the factor by which few points stiffen the priors on regulators.
        temperature: what the log likelihood is divided by, even if the model fits.
        repeats: how many times over the data hold the same evidence, beyond once.
    """

    priors: Priors
    pairs: Pairs
    explicable: Bool[np.ndarray, " target"]
    family: Int[np.ndarray, " cause"]
    kinds: Bool[np.ndarray, "family kind"]
    mean: Float[np.ndarray, " family"]
    roles: Float[np.ndarray, "2 timing"]
    settings: tuple[int, ...]
    evenness: float
    temperature: float
    repeats: float

    @classmethod
    def of(
        cls,
        priors: Priors,
        pairs: Pairs,
        columns: Columns,
        decays: int,
        points: int,
        repeats: float,
    ) -> "Model":
        regulators, witnesses = np.bincount(columns.family, minlength=2)[:2]
        degrees = np.array([priors.degree / regulators, 0.5 / (regulators + witnesses)])
        lags, lifetimes = len(priors.lags), len(priors.lifetimes)
        markers = [*priors.marker_lags, *[(1 - sum(priors.marker_lags)) / lifetimes] * lifetimes]
        return cls(
            priors,
            pairs,
            pairs.classes.max(1) > 0,
            columns.family,
            np.arange(columns.lookup.shape[1]) < columns.kinds[:, None],
            np.r_[degrees.clip(0, 0.3), priors.stimulus_odds, 0.3],
            np.array([np.pad(np.full(lags, 1 / lags), (0, lifetimes)), markers]),
            (decays, len(priors.noises), len(priors.ridges), len(priors.carries)),
            1 + (priors.few_points / points) ** 4,
            1 + (14 / points) ** 2 + points / priors.coarsening,
            repeats,
        )

    def start(self) -> Hierarchy:
        ones, settings = np.ones(len(self.family)), tuple(map(np.ones, self.settings))
        kinds = _shares(self.kinds[self.family])
        return Hierarchy(
            ones, self.mean, self.pairs.weight, self.roles, kinds, settings, 0 * ones, 1
        )

    def tally(
        self,
        now: ActiveSet,
        edge: Float[np.ndarray, "target slot"],
        signs: Float[np.ndarray, "2 cause"],
        inflation: Float[np.ndarray, " target"],
    ) -> Tally:
        on, real, kinds = now.cause >= 0, self.explicable, self.kinds.shape[1]
        causes = now.cause[on]
        held = np.bincount(causes * kinds + now.kind[on], minlength=len(self.family) * kinds)
        held_class = self.pairs.classes[np.nonzero(on)[0], causes]
        axes = zip(now.setting[real].T, self.settings, strict=True)
        return Tally(
            held.reshape(-1, kinds).astype(float),
            np.bincount(held_class, edge[on], len(self.pairs.weight)),
            tuple(np.bincount(axis, minlength=size) for axis, size in axes),
            signs,
            np.array([np.log(inflation[real].clip(0.1)).sum(), real.sum()]),
        )

    def _parts(self, now: Hierarchy) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each cause's odds, the chance that a kind of it is an edge, and its capped weights."""
        rate = (now.popularity * now.mean[self.family]).clip(
            0, np.where(self.family > WITNESS, 20, 2)
        )
        lifetimes = np.pad(self.priors.lifetimes, (len(self.priors.lags), 0))
        direct = self.priors.direct / (1 + lifetimes)
        by_timing = (now.roles[0] + direct * now.roles[1]) / now.roles.sum(0)
        edge = np.outer(self.family == REGULATOR, by_timing.repeat(self.priors.kinds[1]))
        most = self.pairs.most_odds[:, None] / (rate * (now.kinds * edge).sum(1) + 1e-20)
        return rate, edge, np.minimum(now.weight[:, None], most)

    def odds(self, now: Hierarchy) -> tuple[Odds, Float32[np.ndarray, "kind cause"]]:
        """Also each kind's cumulative chance to be offered, which favours rare ones a little."""
        (rate, edge, weight), offers = self._parts(now), _shares(now.kinds**0.7)
        kinds = np.array([edge, 1 - edge]) * now.kinds / (offers + 1e-30)
        parts = (part.astype(np.float32) for part in (rate * weight, rate, kinds, now.habit))
        power = np.float64(1 / (self.temperature * max(now.inflation, 1) + self.repeats))
        running = offers.T.cumsum(0)
        running = (running / running[-1]).astype(np.float32)
        return Odds._make((*parts, power, Moves.of(now.settings))), running

    def redraw(self, old: Hierarchy, tally: Tally, rng: np.random.Generator) -> Hierarchy:
        """Each conditional is a gamma or a Dirichlet."""
        inflation = np.exp(tally.inflation[0] / max(tally.inflation[1], 1))
        return Hierarchy(
            *self._redraw_odds(old, tally, rng),
            *self._redraw_kinds(old, tally, rng),
            tuple(_gamma(rng, 2 + counts) for counts in tally.settings),
            tally.signs[1] / (tally.signs[0] + self.priors.habit),
            float(old.inflation + inflation) / 2,
        )

    def _by_family(self, values: Float[np.ndarray, "cause ..."]) -> Float[np.ndarray, "family ..."]:
        return (self.family == np.array(FAMILIES)[:, None]) @ values

    def _redraw_odds(
        self, old: Hierarchy, tally: Tally, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The popularities, the families' means and the classes' weights."""
        (rate, edge, weight), pairs, genes = self._parts(old), self.pairs, self.family <= WITNESS
        edge, degree = (old.kinds * edge).sum(1), tally.held.sum(1)
        factor = weight * edge + 1 - edge
        # The prior's normaliser, (1 + odds)^-pairs, is taken as exponential near the present odds.
        exposure = pairs.counts / (1 + rate * factor)
        chances = (exposure * factor).sum(0)
        expected = chances * old.mean[self.family]
        shape = np.where(genes, self._hub_shape(degree[genes], expected[genes], rng), 3)
        popularity = (
            _gamma(rng, shape + degree) / (shape + expected) + 0.01
        )  # so that none is shut out
        firmness = np.array([2 * self.evenness, 1, 0.5, 1])
        mean = _gamma(rng, firmness + self._by_family(degree))
        mean /= firmness / self.mean + self._by_family(popularity * chances)
        weight = _gamma(rng, pairs.firmness + tally.edges)
        weight /= pairs.firmness / pairs.weight + exposure @ (rate * edge)
        return popularity, mean, weight

    def _redraw_kinds(
        self, old: Hierarchy, tally: Tally, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The roles, and each cause's shares of the kinds."""
        genes = self.family <= WITNESS
        held = tally.held[genes].reshape(-1, *self.priors.kinds)
        listed, seen = self.family[genes] == REGULATOR, held.sum(2)
        usual = np.where(listed[:, None], _shares(old.roles.sum(0)), _shares(old.roles[1]))
        usual = TIMING_FIRMNESS * usual + 1e-9
        # A gene has one timing, so its many targets are little more evidence of its role than one.
        votes = usual * (digamma(usual + seen) - digamma(usual))
        split = votes[listed].sum(0) * old.roles / old.roles.sum(0)
        timings = self.roles * [[len(self.priors.lags)], [MARKER_FIRMNESS]] + split
        timings[1] += votes[~listed].sum(0)
        # Unmeasured causes that follow each other make markers lead, and such pairs grow as the
        # square of the markers that a target holds.
        lags, timings = len(self.priors.lags), _shares(_gamma(rng, timings))
        markers = (seen[~listed].sum() + seen[listed, lags:].sum()) / max(tally.inflation[1], 1)
        least = self.roles[1, :lags] * (1 + markers**2 / 4)
        timings[1, :lags] = np.maximum(timings[1, :lags], least)
        roles = _shares(_gamma(rng, np.array([2, 1]) + split.sum(1)))[:, None] * _shares(timings)
        kinds = _gamma(rng, self.kinds + self._by_family(tally.held))[self.family]
        timing, shapes = _gamma(rng, usual + seen) + usual / 5, _gamma(rng, 2 + held.sum((0, 1)))
        kinds[genes] = (timing[..., None] * shapes).reshape(len(held), -1)
        return roles, _shares(kinds)

    def _hub_shape(
        self, degree: np.ndarray, expected: np.ndarray, rng: np.random.Generator
    ) -> float:
        """How evenly genes share the targets, with their popularities integrated out."""
        z = np.linspace(-2, 2, 9)
        shape = self.priors.hub_shape * self.evenness * np.exp(0.8 * z)[:, None]
        terms = gammaln(degree + shape) - gammaln(shape) + shape * np.log(shape)
        terms -= (degree + shape) * np.log(shape + expected)
        return shape[np.argmax(terms.sum(1) - z**2 / 2 + rng.gumbel(size=len(z))), 0]


def _shares(amounts: np.ndarray) -> np.ndarray:
    return amounts / amounts.sum(-1, keepdims=True)


def _gamma(rng: np.random.Generator, shape: np.ndarray) -> np.ndarray:
    return rng.standard_gamma(shape) + 1e-12 * (shape > 0)
