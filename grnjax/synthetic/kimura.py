"""The test systems of Kimura, Sato and Okada-Hatakeyama (2013)."""

import jax
import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import require
from grnjax.models.integration import integrate
from grnjax.models.vohradsky import Vohradsky
from grnjax.synthetic.benchmark import Benchmark


def kimura_four_genes(seed: int = 0, *, series: int = 3, points: int = 50) -> Benchmark:
    """The network of Xu, Wunsch and Frank, free of noise and with exact slopes.

    Each series starts at random in [0, 1]. The paper gives no time step; this takes 0.5.

    Args:
        seed: fixes the random draws.
        series, points: how many series, and how many times in each.

    Returns:
        A `Benchmark` with its `Vohradsky` model.

    Raises:
        InputError: if a size is out of range.

    Example:
        print(gj.synthetic.kimura_four_genes().model)
    """
    require(min(series, points) >= 1, "Ask for a series and a time point or more.")
    weight = np.array([[20, 15, 0, 0], [-20, -10, -8, 0], [0, 0, 12, 8], [0, 0, 0, -12]])
    rate = np.array([0.1, 0.2, 0.2, 0.2])
    model = Vohradsky(weight, np.array([0, -5, 0, 0]), rate, rate)
    times = 0.5 * np.arange(points)
    levels = _courses(model, np.random.default_rng(seed).uniform(0, 1, (series, 4)), times)
    slopes = _slopes(model, levels.reshape(-1, 4))
    data = Expression.from_series(((times, course) for course in levels), slopes=slopes)
    return Benchmark(data, KnownEdges.from_matrix(weight, data.genes), model)


def kimura_random(
    genes: int = 20, seed: int = 0, *, series: int = 20, noise: float = 0.1
) -> Benchmark:
    """A random Vohradský network, measured 11 times per series with relative Gaussian noise.

    A gene has 1 to 5 regulators, itself perhaps among them. The paper gives no exponent for the
    power law of that number; this takes 2.

    Args:
        genes: how many.
        seed: fixes the random draws.
        series: how many, each from a random start.
        noise: its standard deviation, as a share of the level.

    Returns:
        A `Benchmark` with its `Vohradsky` model.

    Raises:
        InputError: if a size is out of range.

    Example:
        print(gj.synthetic.kimura_random(genes=5, series=3).data)
    """
    require(min(genes, series) >= 1 and noise >= 0, "Ask for a gene, a series and noise >= 0.")
    rng = np.random.default_rng(seed)
    degrees = np.arange(1, min(genes, 5) + 1)
    weight = np.zeros((genes, genes))
    for target, degree in enumerate(
        rng.choice(degrees, genes, p=degrees**-2.0 / sum(degrees**-2.0))
    ):
        strengths = rng.uniform(5, 10, degree) * rng.choice([-1, 1], degree)
        weight[rng.choice(genes, degree, replace=False), target] = strengths
    model = Vohradsky(weight, -weight.sum(0), rng.uniform(1, 3, genes), rng.uniform(1, 3, genes))
    times = 0.2 * np.arange(11)
    levels = _courses(model, rng.uniform(0, 3, (series, genes)), times)
    levels *= 1 + noise * rng.standard_normal(levels.shape)
    data = Expression.from_series((times, course) for course in levels)
    return Benchmark(data, KnownEdges.from_matrix(weight, data.genes), model)


def _courses(
    model: Vohradsky, starts: Float[np.ndarray, "series gene"], times: Float[np.ndarray, " time"]
) -> Float[np.ndarray, "series time gene"]:
    with jax.enable_x64(True):
        solution = jax.vmap(lambda start: integrate(model, start, times, steps=40))(starts)
        return np.array(solution.levels)


def _slopes(
    model: Vohradsky, levels: Float[np.ndarray, "sample gene"]
) -> Float[np.ndarray, "sample gene"]:
    with jax.enable_x64(True):
        return np.array(_vector_field(model, levels))


@jax.jit
def _vector_field(model: Vohradsky, levels: Float[np.ndarray, "sample gene"]) -> jax.Array:
    return jax.vmap(lambda x: model(0.0, x))(levels)
