"""The test system of the SVD method: a linear model on a scale-free network."""

import numpy as np

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import require
from grnjax.synthetic.benchmark import Benchmark

_INTERVAL = 0.1


def scale_free(
    genes: int = 20, *, series: int = 12, points: int = 1, noise: float = 0.0, seed: int = 0
) -> Benchmark:
    """GFA's test system: a linear model on a scale-free network.

    Each new gene takes one or two earlier regulators, preferring those with many targets.

    Args:
        genes: how many.
        series: how many states to draw, uniformly between 0 and 1.
        points: with 1, each state comes with its slopes. With more, it starts a series of Euler
            steps.
        noise: the half-width of the uniform error of each slope.
        seed: fixes the random draws.

    Returns:
        A `Benchmark` with its `Linear` model.

    Raises:
        InputError: if a size is out of range.

    Example:
        print(gj.synthetic.scale_free(genes=5).model)
    """
    from grnjax.models.linear import Linear

    require(min(genes, series, points) >= 1, "Ask for at least one gene, series and point.")
    random = np.random.default_rng(seed)
    weight = -np.diag(random.uniform(1, 2, genes))
    for gene in range(1, genes):
        # The diagonal gives every gene the 1 that is added to its number of targets.
        appeal, count = np.count_nonzero(weight[:gene], axis=1), min(gene, random.integers(1, 3))
        parents = random.choice(gene, count, replace=False, p=appeal / appeal.sum())
        weight[parents, gene] = random.choice([-1, 1], count) * random.uniform(1, 2, count)
    levels, slopes = [random.random((series, genes))], []
    for _ in range(points):
        slopes.append(levels[-1] @ weight + noise * random.uniform(-1, 1, (series, genes)))
        levels.append(levels[-1] + _INTERVAL * slopes[-1])
    data = Expression.from_series(
        ((_INTERVAL * np.arange(points), course) for course in np.stack(levels[:-1], 1)),
        slopes=slopes[0] if points == 1 else None,
    )
    truth = KnownEdges.from_matrix(weight - np.diag(np.diag(weight)), data.genes)
    return Benchmark(data, truth, Linear(weight, genes=data.genes))
