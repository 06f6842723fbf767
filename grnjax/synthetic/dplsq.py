"""The test system of DPLSQ: quadratic dynamics on ten genes with three regulators each."""

from itertools import combinations

import numpy as np
import pandas as pd

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import InputError, require
from grnjax.synthetic.benchmark import Benchmark

# The paper shows its network only in a figure. This is a random one with the same in-degrees.
_PARENTS = np.array([
    [1, 2, 6], [6, 7, 9], [3, 4, 6], [1, 6, 7], [3, 8, 9],
    [3, 6, 9], [5, 8, 9], [4, 5, 6], [0, 6, 9], [1, 2, 8],
])  # fmt: skip
_INTERVAL = 0.2


def quadratic(
    genes: int = 10,
    *,
    noise: float = 0.1,
    process_noise: float = 0.2,
    series: int = 20,
    points: int = 10,
    seed: int = 0,
) -> Benchmark:
    """DPLSQ's test system: Euler steps of a random `Polynomial`, on copies of a ten-gene network.

    Args:
        genes: a multiple of 10.
        noise: the half-width of the uniform error of each measurement.
        process_noise: the half-width of the uniform error of each slope.
        series, points: how many series, and how many times in each.
        seed: fixes the random draws.

    Returns:
        A `Benchmark` with its `model`.

    Raises:
        InputError: if `genes` is no multiple of 10, or so many points keep blowing up.

    Example:
        print(gj.synthetic.quadratic(noise=0.3).data)
    """
    from grnjax.models.polynomial import Polynomial

    require(genes > 0 and genes % 10 == 0, f"genes must be a multiple of 10, not {genes}.")
    random, targets = np.random.default_rng(seed), np.arange(genes)
    parents = _PARENTS[targets % 10] + targets[:, None] // 10 * 10
    terms = np.array([(*pair, j) for j in targets for pair in combinations(parents[j], 2)])
    for _ in range(100):
        weight = np.zeros((genes, genes))
        weight[parents, targets[:, None]] = random.uniform(-1, 1, parents.shape)
        bias, strength = random.uniform(-1, 1, genes), random.uniform(-0.5, 0.5, len(terms))
        levels = [random.uniform(-1, 1, (series, genes))]
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(points - 1):
                x = levels[-1]
                products = (strength * x[:, terms[:, 0]] * x[:, terms[:, 1]]).reshape(-1, genes, 3)
                kicks = process_noise * random.uniform(-1, 1, x.shape)
                levels.append(x + _INTERVAL * (bias + x @ weight + products.sum(2) + kicks))
        if np.isfinite(levels).all():
            break
    else:
        raise InputError(f"Series of {points} points keep blowing up. Ask for fewer points.")
    measured = np.stack(levels, 1) + noise * random.uniform(-1, 1, (series, points, genes))
    data = Expression.from_series((_INTERVAL * np.arange(points), course) for course in measured)
    model = Polynomial(weight, bias, terms, strength, genes=data.genes)
    return Benchmark(data, KnownEdges.from_matrix(weight, data.genes), model)


def damaged(benchmark: Benchmark, *, false: int, missing: int, seed: int = 0) -> KnownEdges:
    """The true network with some mistakes.

    Args:
        benchmark: the study to start from.
        false: how many random edges to put in.
        missing: how many true ones to take out.
        seed: fixes the random draws.

    Returns:
        The unsigned edges, for `complete`.

    Raises:
        InputError: if there are not that many to put in or take out.

    Example:
        print(gj.synthetic.damaged(study, false=1, missing=2).table)
    """
    random, genes = np.random.default_rng(seed), benchmark.data.genes
    truth = benchmark.truth.locate(genes, genes)
    taken = np.eye(len(genes), dtype=bool)
    taken[truth["row"], truth["column"]] = True
    require(
        0 <= false <= (~taken).sum() and 0 <= missing <= len(truth),
        f"At most {(~taken).sum()} edges can be put in, and {len(truth)} taken out.",
    )
    pairs = np.array(genes)[random.choice(np.argwhere(~taken), false, replace=False)]
    kept = truth.drop(random.choice(truth.index, missing, replace=False).tolist())
    wrong = pd.DataFrame({"regulator": pairs[:, 0], "target": pairs[:, 1]})
    return KnownEdges(pd.concat([kept.loc[:, ["regulator", "target"]], wrong]))
