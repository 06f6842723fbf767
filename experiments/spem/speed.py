"""SPEM's published procedure, against the same procedure on SciPy's `least_squares`.

Both get the same starts and exact slopes on the paper's three systems. SciPy is given the analytic
Jacobian and a process per core, and its imports and processes are not timed.
"""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
from scipy.optimize import least_squares

import grnjax as gj
from experiments.common import show, timed
from experiments.spem.systems import SYSTEMS, compare, parameters


def scipy_pruning(design, slopes, start):
    """The pruning loop from one start: the best score, and its terms."""
    projector = np.linalg.pinv(design)

    def parts(point, columns):
        degradation = np.exp(columns @ point)
        wanted = np.maximum(slopes + degradation, 1e-10)
        return np.exp(design @ (projector @ np.log(wanted))), degradation, wanted

    def residuals(point, columns):
        production, degradation, _ = parts(point, columns)
        return production - degradation - slopes

    def jacobian(point, columns):
        production, degradation, wanted = parts(point, columns)
        change = degradation[:, None] * columns
        log_change = ((wanted > 1e-10) / wanted)[:, None] * change
        return production[:, None] * (design @ (projector @ log_change)) - change

    point, free, best = start.copy(), np.ones(len(start), bool), (np.inf, None)
    while True:
        point *= free
        needed = np.max(-slopes / np.exp(design[:, 1:] @ point[1:]))
        rate = max(np.exp(point[0]), 1.05 * needed)
        point[0], columns = np.log(rate), design[:, free]
        upper = np.append(np.log(rate + 5 if rate > 10 else 10), np.full(free.sum() - 1, 3.0))
        lower = np.append(np.log(1e-8), -upper[1:])
        first = np.clip(point[free], lower, upper)
        point[free] = least_squares(
            residuals, first, jacobian, (lower, upper), max_nfev=200, args=(columns,)
        ).x
        production = projector @ np.log(parts(point[free], columns)[2])
        production[1:] *= np.abs(production[1:]) >= 0.1
        terms = np.stack([production, point])
        error = np.sum((np.exp(design @ terms.T) @ [1, -1] - slopes) ** 2)
        score = error + 0.1 * np.count_nonzero(terms[:, 1:])
        best = (score, terms) if score < best[0] else best
        large = np.append(True, np.abs(point[1:]) >= 0.199)
        if (large == free).all():
            return best
        free = large


def scipy_spem(data, pool):
    from grnjax.methods.s_system.spem import pruning

    system, rows, rates, _ = gj.SPEM.published().prepare(gj.Problem.of(data))[0]
    design, box = rows.design[: len(data.levels)], pruning.Box(10.0, 3.0, 0.2)
    jobs = [
        [
            pool.submit(scipy_pruning, design, data.slopes[:, gene], start.degradation)
            for start in pruning.starting_points(rows, system.allowed_leaves, gene, rates, box)
        ]
        for gene in range(system.size)
    ]
    terms = np.array([min((j.result() for j in own), key=lambda fit: fit[0])[1] for own in jobs])
    return np.vstack([np.exp(terms[..., 0].T), *terms[..., 1:].transpose(1, 2, 0)])


def main():
    rows, cores = [], len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        for name, sampling in SYSTEMS.items():
            benchmark = gj.synthetic.s_system_benchmark(name, exact_slopes=True, **sampling)
            data, true = benchmark.data, parameters(benchmark.model)

            def ours(data=data):
                return parameters(gj.infer(data, gj.SPEM.published(), progress="off").model)

            def theirs(data=data):
                return scipy_spem(data, pool)

            first = timed(ours)[1]
            found, warm = min((timed(ours) for _ in range(5)), key=lambda run: run[1])
            peer, slow = min((timed(theirs) for _ in range(3)), key=lambda run: run[1])
            rows.append(
                {
                    "system": name,
                    "first call s": first,
                    "compiled s": warm,
                    "SciPy s": slow,
                    "speed-up, compiled": slow / warm,
                    "our worst error": compare(found, true)["worst error"],
                    "SciPy's": compare(peer, true)["worst error"],
                }
            )
    show(f"SPEM.published() on {cores} cores", rows)


if __name__ == "__main__":
    main()
