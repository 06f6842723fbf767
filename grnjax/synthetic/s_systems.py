"""The S-systems on which SPEM and S-tree were published, and random ones."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import require, unknown_name
from grnjax.methods.s_system.system import Terms, s_system
from grnjax.models.units import Units
from grnjax.synthetic.benchmark import Benchmark

PowerLaw = tuple[float, Mapping[int, float]]
"""A rate, and the kinetic order of each gene by its number."""


class Specimen(NamedTuple):
    """Each gene's production and degradation, and how the system is sampled.

    Attributes:
        start: the first series' levels. Other series start uniformly within `spread`.
    """

    equations: tuple[tuple[PowerLaw, PowerLaw], ...]
    start: tuple[float, ...] | None
    spread: tuple[float, float]
    times: Float[np.ndarray, " time"]

    @property
    def terms(self) -> Terms:
        terms = np.zeros((len(self.equations), 2, 1 + len(self.equations)))
        for gene, equation in enumerate(self.equations):
            for term, (rate, orders) in enumerate(equation):
                terms[gene, term, [0, *orders]] = np.log(rate), *orders.values()
        return terms


YEAST_FACTORS = (
    (47.5, 24.1),
    (24.1, 53.9**0.8322 * 82.9**0.1678),
    (53.9, 91.4**0.8547 * 92.4**0.1453),
    (91.4, 18.1),
    ((91.4 * 18.1) ** 0.5, 24.1**0.3514 * 53.9**0.2925 * 82.9**0.0589),
)
"""The known factor that constant enzyme activities put on each term of the yeast system."""

_YEAST = (
    ((1.0006, {2: -0.0492}), (1.6497, {1: 0.5582, 5: 0.0465})),
    ((1.6497, {1: 0.5582, 5: 0.0465}), (0.5793, {2: 0.5097, 5: -0.2218})),
    ((0.4536, {2: 0.4407, 5: -0.2665}), (0.2456, {3: 0.4506, 4: 0.0441, 5: 0.0920})),
    ((0.2365, {3: 0.5285, 5: 0.0994}), (2.0892, {3: -0.0075, 4: 0.3040, 5: 0.0484})),
    ((1.4060, {3: 0.2605, 4: 0.1520, 5: 0.0739}), (2.9437, {1: 0.1962, 2: 0.1791, 5: 0.2354})),
)

SPECIMENS = {
    "four": Specimen(
        (
            ((12, {3: -0.8}), (10, {1: 0.5})),
            ((8, {1: 0.5}), (3, {2: 0.75})),
            ((3, {2: 0.75}), (5, {3: 0.5, 4: 0.2})),
            ((2, {1: 0.5}), (6, {4: 0.8})),
        ),
        (0.1, 0.1, 0.1, 0.1),
        (0.1, 3),
        np.linspace(0, 5, 101),
    ),
    "five": Specimen(
        (
            ((5, {3: 1, 5: -1}), (10, {1: 2})),
            ((10, {1: 2}), (10, {2: 2})),
            ((10, {2: -1}), (10, {2: -1, 3: 2})),
            ((8, {3: 2, 5: -1}), (10, {4: 2})),
            ((10, {4: 2}), (10, {5: 2})),
        ),
        (0.7, 0.12, 0.14, 0.16, 0.18),
        (0.1, 2),
        0.035 * np.arange(15),
    ),
    "six": Specimen(
        (
            ((10, {3: -2, 5: 1}), (5, {1: 0.5})),
            ((5, {1: 0.5}), (10, {2: 0.5})),
            ((2, {2: 0.5}), (1.25, {3: 0.5})),
            ((8, {2: 0.5}), (5, {4: 0.5})),
            ((0.5, {}), (1, {6: 1})),
            ((1, {5: 1}), (0.5, {})),
        ),
        (1.1, 0.5, 0.9, 0.75, 0.5, 0.75),
        (0.3, 0.8),
        np.linspace(0, 10, 101),
    ),
    "yeast": Specimen(
        tuple(
            ((made[0] * factors[0], made[1]), (used[0] * factors[1], used[1]))
            for (made, used), factors in zip(_YEAST, YEAST_FACTORS, strict=True)
        ),
        None,
        (0.1, 10),
        0.05 * np.arange(20),
    ),
}
"""A branched pathway, a gene cascade (Kikuchi et al. 2003), an oscillator, and fermentation."""


def random_specimen(genes: int, seed: int = 0) -> Specimen:
    """A stable system in which each gene's production has one or two regulators."""
    require(genes >= 3, f"A random S-system needs 3 or more genes, not {genes}.")
    rng = np.random.default_rng(seed)

    def equation(gene: int) -> tuple[PowerLaw, PowerLaw]:
        others = np.delete(np.arange(1, genes + 1), gene - 1)
        regulators = rng.choice(others, rng.integers(1, 3), replace=False)
        orders = {int(j): rng.choice([-1, 1]) * rng.uniform(0.4, 1.2) for j in regulators}
        return (rng.uniform(2, 6), orders), (rng.uniform(2, 6), {gene: rng.uniform(0.8, 2)})

    while True:
        equations = tuple(equation(gene) for gene in range(1, genes + 1))
        specimen = Specimen(equations, None, (0.2, 2), np.linspace(0, 1, 21))
        net = specimen.terms[:, 0, 1:] - specimen.terms[:, 1, 1:]
        if np.linalg.eigvals(net).real.max() < -0.4:
            return specimen


def s_system_benchmark(
    system: str | Specimen = "five",
    *,
    series: int = 1,
    starts: ArrayLike | None = None,
    times: ArrayLike | None = None,
    noise: float = 0.0,
    exact_slopes: bool = False,
    seed: int = 0,
) -> Benchmark:
    """The S-systems on which SPEM and S-tree were published.

    Args:
        system: "four", "five", "six", "yeast", or a `Specimen` of your own.
        series: how many. The first has the system's own start, if it has one.
        starts: the first levels of each series, instead of `series` drawn ones.
        times: when they are sampled. The default is the system's own.
        noise: each level but the first is multiplied by 1 + U(-noise, noise).
        exact_slopes: also give the true time derivatives.
        seed: fixes the random draws.

    Returns:
        A `Benchmark` with its `SSystem`, and the genes X1, X2, ...

    Raises:
        InputError: if the system is unknown.

    Example:
        print(gj.synthetic.s_system_benchmark("four").model)
    """
    # SciPy makes the data, so that they owe nothing to the integrators that they test.
    from scipy.integrate import odeint

    if isinstance(system, str) and system not in SPECIMENS:
        raise unknown_name("S-system", system, SPECIMENS)
    specimen = SPECIMENS[system] if isinstance(system, str) else system
    terms, rng = specimen.terms, np.random.default_rng(seed)
    genes = tuple(f"X{gene + 1}" for gene in range(len(terms)))
    times = specimen.times if times is None else np.asarray(times, float)
    if starts is None:
        starts = rng.uniform(*specimen.spread, (series, len(genes)))
        starts[0] = specimen.start or starts[0]

    def field(levels: np.ndarray, _: float = 0.0) -> np.ndarray:
        return np.exp(terms @ np.append(1, np.log(levels))) @ [1, -1]

    exact = [odeint(field, x, times, rtol=1e-11, atol=1e-13) for x in np.atleast_2d(starts)]
    factors = 1 + rng.uniform(-noise, noise, np.shape(exact))
    factors[:, 0] = 1
    slopes = np.apply_along_axis(field, 1, np.vstack(exact)) if exact_slopes else None
    data = Expression.from_series([(times, x) for x in factors * exact], genes, slopes=slopes)
    return Benchmark(data, _edges(terms, genes), s_system(terms, genes, Units()))


def _edges(terms: Terms, genes: tuple[str, ...]) -> KnownEdges:
    """Self-degradation is no edge, and a regulator that moves both terms alike has no sign."""
    g, h = terms[:, 0, 1:].T, terms[:, 1, 1:].T * ~np.eye(len(genes), dtype=bool)
    present = (g != 0) | (h != 0)
    table = KnownEdges.from_matrix(present, genes).table
    return KnownEdges(table.assign(sign=np.sign(g - h)[present]))
