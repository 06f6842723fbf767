"""Everything that the model assumes before it sees the data."""

import dataclasses
import math

import equinox as eqx

from grnjax.errors import require
from grnjax.preprocess.noise import Noise


class Priors(eqx.Module):
    """The priors of `Bayes`, whose model `docs/methods/bayes.md` describes.

    A tuple lists alternatives, whose shares are learnt. Times are in short sampling intervals, and
    variances are multiples of the measurement variance.

    Attributes:
        degree: how many regulators a gene is expected to have.
        hub_shape: the expected shape of the gamma prior on popularity. Less gives larger hubs.
        few_points: with fewer points, hubs are damped, as one lucky gene would win all targets.
        lags: the delays from a regulator's mRNA to its protein.
        lifetimes: those of the mRNA of a gene that only marks an unmeasured cause.
        marker_lags: the chance that such a marker still seems to lead by each of `lags`.
        direct: the chance that a regulator which looks like a marker is the cause after all. It
            falls with the marker's lifetime.
        witnesses: how many genes that are no regulators may mark unmeasured causes.
        patterns: how many principal components of all genes may do so.
        centres: where each Hill curve is steepest, in a range from -2 to 2.
        ridges: the measurement variance over the prior variance of a weight.
        reach: a regulator's expected effect grows as this power of its amplitude.
        carries: the share of an effect that shows between replicates.
        habit: how many edges of either sign a regulator's habit starts from.
        bursts: the variance of transcription that is white in time.
        drifts: that of transcription which is smooth over a few samples.
        trends: that of transcription which is smooth over a quarter of the series.
        departures: that of a smooth course away from the start, as a multiple of all genes'.
        common: that of a smooth course which all series share.
        stimulus_odds: the expected odds that a series' unreported stimulus acts on a gene.
        listed_weight: the expected factor on the odds of an edge that the prior network lists.
        moved_odds: the expected odds of an edge whose target moved far in the regulator's strain.
        head_start: the lead over all mediators, in a strain's time course, that gives even odds.
        sign_trust: from 0 to 1, how far a sign from the prior network or a strain is believed.
        unexplainable: the share of a gene's variance that no model may claim to explain.
        coarsening: how many points the model is trusted to describe exactly.
    """

    degree: float = 1.5
    hub_shape: float = 0.6
    few_points: float = 60.0
    lags: tuple[float, ...] = (0.0, 0.7, 1.8, 4.5)
    lifetimes: tuple[float, ...] = (0.5, 1.25, 3.3)
    marker_lags: tuple[float, ...] = (0.2, 0.03, 0.02, 0.02)
    direct: float = 0.4
    witnesses: int = 6
    patterns: int = 3
    centres: tuple[float, ...] = (-1.0, 0.0, 1.0)
    ridges: tuple[float, ...] = (0.03, 0.1, 0.3, 1.0, 3.0)
    reach: float = 0.5
    carries: tuple[float, ...] = (0.0, 0.2, 0.5)
    habit: float = 6.0
    bursts: tuple[float, ...] = (0.2, 0.02, 1.5)
    drifts: tuple[float, ...] = (0.4, 4.0)
    trends: tuple[float, ...] = (0.3, 3.0)
    departures: tuple[float, ...] = (0.3, 2.0)
    common: tuple[float, ...] = (2.0, 20.0)
    stimulus_odds: float = 0.05
    listed_weight: float = 20.0
    moved_odds: float = 0.5
    head_start: float = 1.3
    sign_trust: float = 0.9
    unexplainable: float = 0.01
    coarsening: float = 1000.0

    def __check_init__(self) -> None:
        positive = "degree hub_shape lifetimes marker_lags ridges habit stimulus_odds coarsening"
        for field in dataclasses.fields(self):
            name, value = field.name, getattr(self, field.name)
            strict = name in (*positive.split(), "listed_weight", "moved_odds", "head_start")
            least, most = -math.inf if name == "centres" else 0, math.inf
            most = 1 if name in ("direct", "sign_trust", "unexplainable") else most
            numbers = value if isinstance(value, tuple) else (value,)
            kind = int if field.type is int else int | float
            require(
                isinstance(value, tuple) == isinstance(field.default, tuple)
                and all(isinstance(x, kind) and least <= x < most for x in numbers)
                and not (strict and 0 in numbers),
                f"The prior {name} cannot be {value!r}. Its default is {field.default!r}.",
            )
        require(
            all((self.lags, self.lifetimes, self.ridges, self.carries, self.bursts)),
            "The priors lags, lifetimes, ridges, carries and bursts need a value each.",
        )
        require(
            len(self.marker_lags) == len(self.lags) and sum(self.marker_lags) < 1,
            "The prior marker_lags needs a chance for each of lags, and they must sum to under 1.",
        )

    @property
    def noises(self) -> tuple[Noise, ...]:
        """The first is where a chain starts."""
        return (
            *(Noise(size) for size in self.bursts),
            *(Noise(drift=size) for size in self.drifts),
            *(Noise(trend=size) for size in self.trends),
            *(Noise(departure=size) for size in self.departures),
            *(Noise(size / 10, common=size) for size in self.common),
        )

    @property
    def kinds(self) -> tuple[int, int]:
        """How many timings, and how many shapes, a gene has as a cause."""
        return len(self.lags) + len(self.lifetimes), 1 + len(self.centres)
