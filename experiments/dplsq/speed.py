"""DPLSQ against one `numpy.linalg.lstsq` per fit, which is timed on a sample of the fits."""

import os
import resource
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations
from math import comb
from multiprocessing import get_context

import numpy as np

import grnjax as gj
from experiments.common import show, timed

SAMPLE = 20_000


def lstsq_seconds(levels, changes):
    """The time per fit of three regulators, without the time to build its design."""
    random, total = np.random.default_rng(0), 0.0
    for _ in range(SAMPLE):
        target, *parents = random.choice(levels.shape[1], 4, replace=False)
        x = levels.T[parents]
        design = 0.2 * np.array([x[0] ** 0, *x, *(a * b for a, b in combinations(x, 2))]).T
        total += timed(lambda: np.linalg.lstsq(design, changes[:, target]))[1]  # noqa: B023
    return total / SAMPLE


def main():
    cores, rows = len(os.sched_getaffinity(0)), []
    courses = gj.synthetic.quadratic(50).data.trajectories()
    levels = np.vstack([course.levels[:-1] for course in courses])
    changes = np.vstack([np.diff(course.levels, axis=0) for course in courses])
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        each = np.mean(list(pool.map(lstsq_seconds, [levels] * cores, [changes] * cores))) / cores
    for genes in (50, 100, 300):
        benchmark = gj.synthetic.quadratic(genes)

        def infer(data=benchmark.data):
            return gj.infer(data, gj.DPLSQ.published(), progress="off")

        network, first = timed(infer)
        warm = min(timed(infer)[1] for _ in range(3)) if genes < 300 else first
        peer = each * genes * comb(genes - 1, 3)
        rows.append(
            {
                "genes": genes,
                "first call (s)": first,
                "warm (s)": warm if genes < 300 else np.nan,
                "lstsq per fit (s, scaled up)": peer,
                "speed-up": peer / warm,
                "accuracy": gj.score(network, benchmark.truth).recall,
                "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
            }
        )
    show(f"DPLSQ.published() on {cores} cores; lstsq from {SAMPLE:,} fits on each core", rows)


if __name__ == "__main__":
    main()
