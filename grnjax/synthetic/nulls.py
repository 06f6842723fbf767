"""Data with no network behind them, in which every called edge is false."""

from collections.abc import Callable

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import require, unknown_name
from grnjax.synthetic.benchmark import Benchmark

Signal = Float[np.ndarray, "series time gene"]
Clock = Float[np.ndarray, "series time 1"]
"""The share of a series that has passed."""


def null(
    kind: str, genes: int = 20, seed: int = 0, *, series: int = 5, points: int = 21
) -> Benchmark:
    """Genes that do not regulate each other, sampled hourly with 10% noise.

    Args:
        kind: one of `NULLS`. The genes are independent in "white" noise, "autoregressive" processes
            and "smooth" curves. Otherwise they follow hidden causes, each in its own way: a linear
            "trend"; a "stimulus" that is on for half of each series; a "rhythm", or a "drifting
            rhythm" whose period differs by series; a "wave" of switches; "branches" that part from
            one start; or twelve unmeasured "factors".
        genes: how many.
        seed: fixes the random draws.
        series, points: how many series, and how many times in each.

    Returns:
        A `Benchmark` in which every called edge is false.

    Raises:
        InputError: if the kind is unknown, or a size is out of range.

    Example:
        print(gj.synthetic.null("rhythm").data)
    """
    if kind not in NULLS:
        raise unknown_name("null case", kind, NULLS)
    require(min(genes, series, points - 1) >= 1, "Ask for a gene, a series and two points or more.")
    rng = np.random.default_rng(seed)
    clock = np.tile(np.linspace(0, 1, points)[:, None], (series, 1, 1))
    signal = NULLS[kind](clock, genes, rng)
    levels = rng.lognormal(np.log(400), 1.1, genes) * rng.lognormal(0.5 * signal, 0.1)
    data = Expression.from_series([(np.arange(points), block) for block in levels], time_unit="h")
    return Benchmark(data, no_edges())


def no_edges() -> KnownEdges:
    return KnownEdges.from_matrix(np.zeros((0, 0)), ())


def _white(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    return rng.standard_normal((*clock.shape[:2], genes))


def _autoregressive(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    signal, memory = _white(clock, genes, rng), rng.uniform(0.6, 0.95, genes)
    for time in range(1, clock.shape[1]):
        signal[:, time] = memory * signal[:, time - 1] + np.sqrt(1 - memory**2) * signal[:, time]
    return signal


def _smooth(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    """Random Fourier features of a Gaussian process, with a length scale for each gene."""
    shape = (16, len(clock), 1, genes)
    frequency = rng.standard_normal(shape) / rng.uniform(0.1, 0.3, genes)
    waves = np.cos(frequency * clock + rng.uniform(0, 2 * np.pi, shape))
    return waves.sum(axis=0) * np.sqrt(2 / len(waves))


def _factors(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    """Each gene mixes about two of twelve unmeasured activities, as in a real compendium."""
    loadings = rng.standard_normal((12, genes)) * (rng.random((12, genes)) < 1 / 6)
    return _autoregressive(clock, 12, rng) @ loadings


def _trend(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    return 3 * (clock - 0.5) * rng.standard_normal(genes)


def _stimulus(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    """A step for the first half of each series, which half the genes follow at their own pace."""
    rate = rng.lognormal(np.log(8), 0.5, genes)
    response = np.exp(-rate * np.maximum(clock - 0.5, 0)) - np.exp(-rate * clock)
    shape = (len(clock), 1, genes)
    return response * rng.normal(0, 2, shape) * (rng.random(shape) < 0.5)


def _rhythm(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    """Two cycles, with a phase for each gene."""
    return rng.uniform(0.7, 1.7, genes) * np.cos(2 * np.pi * (2 * clock + rng.random(genes)))


def _drifting_rhythm(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    """As `_rhythm`, but each series starts elsewhere in the cycle and has its own period."""
    shape = (len(clock), 1, 1)
    return _rhythm(clock * rng.uniform(0.8, 1.2, shape) + rng.random(shape), genes, rng)


def _wave(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    """A switch on or off, with an onset for each gene."""
    size = rng.uniform(0.7, 1.7, genes) * rng.choice([-1, 1], genes)
    return size * np.tanh((clock - rng.uniform(0.1, 0.9, genes)) / rng.uniform(0.08, 0.2, genes))


def _branches(clock: Clock, genes: int, rng: np.random.Generator) -> Signal:
    """Fates that part from one state: each gene has its own switch on each."""
    shape = (len(clock), 1, genes)
    switch = np.tanh((clock - rng.uniform(0.2, 0.8, shape)) / rng.uniform(0.15, 0.4, shape))
    return rng.normal(0, 1, shape) * (switch - switch[:, :1])


NULLS: dict[str, Callable[[Clock, int, np.random.Generator], Signal]] = {
    "white": _white,
    "autoregressive": _autoregressive,
    "smooth": _smooth,
    "trend": _trend,
    "stimulus": _stimulus,
    "rhythm": _rhythm,
    "drifting rhythm": _drifting_rhythm,
    "wave": _wave,
    "branches": _branches,
    "factors": _factors,
}
