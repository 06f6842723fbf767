"""Kimura's method against the same search on HiGHS, its defaults, and ADMM against the simplex.

It needs no outside data, and runs on a GPU if there is one. With GRNJAX_DATA, the 100 genes are
DREAM3's Yeast1. Name parts (peer, defaults, solvers) to run only those.

On a CPU, Kimura's loops compile as one kernel through hints that only JAX before 0.13 is given.
Later releases give the same results more slowly.
"""

import os
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib.util import find_spec
from multiprocessing import get_context

import jax
import numpy as np

import grnjax as gj
from experiments.common import show, timed
from experiments.kimura.dream3 import yeast1
from grnjax.preprocess.slopes import pooled_slopes
from grnjax.solvers.devices import usable_cores
from grnjax.solvers.hardware import Hardware
from grnjax.solvers.l1.basis import Basis


@cache
def cases():
    """By name: the data, the true edges, the published C, and how many targets HiGHS is given."""
    small = gj.synthetic.kimura_random(20, 1000)
    if os.environ.get("GRNJAX_DATA"):
        large = {"DREAM3, 100 genes": (*yeast1(), 100, 2)}
    else:
        simulated = gj.synthetic.kimura_random(100, 1000, series=88)
        large = {"100 genes, 88 series": (simulated.data, simulated.truth, 20, 2)}
    return {"20 genes, 20 series": (small.data, small.truth, 20, 10), **large}


def device():
    return "gpu" if Hardware.detect().wide else "cpu"


def peer():
    if not find_spec("highspy"):
        print("Skipped the peer: it needs highspy.")
        return
    from experiments.kimura.highs import objective, search

    rows, cores = [], min(usable_cores(), 2)
    with ProcessPoolExecutor(cores, get_context("spawn")) as pool:
        list(pool.map(search, *zip(*[(np.eye(3), 0, np.ones(3), 1)] * cores, strict=True)))
        for name, (data, _, C, count) in cases().items():
            genes = np.sort(np.random.default_rng(0).permutation(len(data.genes))[:count])
            levels, slopes = pooled_slopes(data, span=6)[:2]
            jobs = [levels] * count, genes, slopes.T[genes], [C] * count
            theirs, slow = timed(lambda jobs=jobs: list(pool.map(search, *jobs)))
            options = {"targets": [data.genes[g] for g in genes], "workers": cores}
            method = gj.Kimura.published(C=C, span=6)
            run = partial(gj.infer, data, method, device=device(), progress="off", **options)
            (_, cold), (network, warm) = timed(run), timed(run)
            fit = network.tables["kinetics"]
            points = np.log(fit[["alpha", "beta"]].to_numpy())
            checks = [
                objective(levels, gene, slopes[:, gene], C)(point)
                for gene, point in zip(genes, points, strict=True)
            ]
            rows.append(
                {
                    "data": name,
                    "targets": count,
                    "HiGHS s": slow,
                    "first call s": cold,
                    "warm s": warm,
                    "speed-up": slow / warm,
                    "median S / HiGHS's": np.median(fit["S"] / theirs),
                    "S against HiGHS at our best point": np.abs(fit["S"] / checks - 1).max(),
                }
            )
    show(f"Published settings, {cores} workers each", rows)


def defaults():
    rows = []
    for name, (data, truth, _, _) in cases().items():
        run = partial(gj.infer, data, gj.Kimura(), device=device(), progress="off")
        run(targets=None if device() == "gpu" else data.genes[:1])
        network, seconds = timed(run)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
        aupr = gj.score(network, truth).aupr
        rows.append({"data": name, "warm s": seconds, "AUPR": aupr, "peak GB so far": peak})
    show("Default settings, every gene", rows)


def solvers():
    """Batches of programs on one matrix: from nothing, then from the basis for a nearby y."""
    hardware, rng, rows = Hardware.detect(), np.random.default_rng(0), []
    for genes, points, batch in (100, 400, 8), (500, 1000, 1):
        batch = 64 if hardware.wide else batch
        matrix = np.c_[rng.normal(size=(points, genes)), np.ones(points)]
        ys = (matrix[:, :3] @ [1, -1, 2]) + rng.normal(size=(batch, points))
        nearby, penalty = ys + 0.02 * rng.normal(size=ys.shape), np.r_[np.ones(genes), 0]
        for algorithm in "simplex", "admm":

            @jax.jit
            def solve(matrix, penalty, weight, ys, bases, algorithm=algorithm):
                def one(member):
                    options = {"penalty": penalty, "basis": member[1], "algorithm": algorithm}
                    return gj.l1_solve(matrix, member[0], weight, weight, **options)

                return hardware.map(one, (ys, bases), 40 * len(penalty) ** 2)

            empty = jax.tree.map(lambda a, n=batch: np.tile(a, (n, 1)), Basis.empty(*matrix.shape))
            for number, C in enumerate((0.5, 10)):
                run = partial(solve, matrix, penalty, C / points**0.5)
                if not number:
                    jax.block_until_ready(run(ys, empty))
                first, cold = timed(lambda r=run, a=(ys, empty): jax.device_get(r(*a)))
                again, warm = timed(lambda r=run, a=(nearby, first.basis): jax.device_get(r(*a)))
                assert first.ok.all() and again.ok.all()
                rows.append(
                    {
                        "genes": genes,
                        "in use": int((first.value != 0).sum(1).mean()),
                        "algorithm": algorithm,
                        "cold ms": 1e3 * cold / batch,
                        "cold pivots": first.pivots.mean(),
                        "warm ms": 1e3 * warm / batch,
                        "warm pivots": again.pivots.mean(),
                        "objective": f"{first.objective.mean():.9f}",
                    }
                )
    show("One L1 program", sorted(rows, key=lambda row: (row["genes"], row["in use"])))


if __name__ == "__main__":
    for part in peer, defaults, solvers:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with jax.enable_x64(True):
                part()
