"""The gravitation field search against the same search in vectorised NumPy, on the same cores."""

import os
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np

import grnjax as gj
from experiments.common import show, timed
from grnjax.methods.linear import sparsest


def numpy_evolve(families, dusts, done, tuning, random):
    """`sparsest.evolve` for the GFA, with the same random numbers and updates in place."""
    draws = sparsest.draw_kicks(families, tuning, random)
    kicks, single = draws.pool[draws.picks] * draws.sizes[..., None], families.single()
    shape = tuning.groups, -1, *families.start.shape
    for number, spread in enumerate(sparsest.schedule(families, done, tuning)):
        if number % sparsest.REGROUP_EVERY == 0:
            dusts = dusts[draws.orders[number // sparsest.REGROUP_EVERY]]
        grouped = dusts.reshape(shape)
        winners = np.einsum("gdre->gdr", np.abs(grouped)).argmin(1)
        places = np.arange(tuning.groups)[:, None], winners, np.arange(winners.shape[1])
        centres = grouped[places]
        pull = tuning.pace * centres
        if tuning.descent:
            pull -= tuning.descent * spread * single.along(np.sign(grouped).mean(1))
        grouped *= 1 - tuning.pace
        grouped += pull[:, None]
        dusts += (kicks[number] * spread)[:, None]
        grouped[places] = centres
    return dusts


def search(evolve, blocks, tuning):
    """The total mass found, with a thread for each block of rows."""

    def one(families):
        random = np.random.default_rng(0)
        dusts = sparsest.scatter(families, tuning, random)
        with jax.enable_x64(True):
            for done in range(0, tuning.generations, sparsest.STRETCH):
                dusts = evolve(families, dusts, done, tuning, random)
        return abs(sparsest.lightest(families, dusts)).sum()

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return sum(pool.map(one, blocks))


def compare(name, method, genes, states, blocks):
    data = gj.synthetic.scale_free(genes, series=states).data
    start, basis = (
        np.linalg.pinv(data.levels) @ data.slopes,
        np.linalg.svd(data.levels)[2][:states].T,
    )
    parts = [
        sparsest.Families(rows, basis, np.ones(genes, bool)) for rows in np.split(start.T, blocks)
    ]
    tuning = sparsest.Tuning(*(getattr(method, field) for field in sparsest.Tuning._fields))
    mass, first = timed(lambda: search(sparsest.evolve, parts, tuning))
    ours, peer = (
        [timed(lambda evolve=evolve: search(evolve, parts, tuning)) for _ in range(3)]
        for evolve in (sparsest.evolve, numpy_evolve)
    )
    warm, slow = (min(seconds for _, seconds in runs) for runs in (ours, peer))
    optimum = abs(gj.infer(data, gj.GFA.published(search="exact")).model.weight).sum()
    return {
        "settings": name,
        "genes": genes,
        "first call (s)": first,
        "warm (s)": warm,
        "NumPy (s)": slow,
        "speed-up": slow / warm,
        "L1 / optimum": f"{mass / optimum:.4f}",
        "NumPy's": f"{peer[0][0] / optimum:.4f}",
    }


if __name__ == "__main__":
    rows = [
        compare("published", gj.GFA.published(), 20, 12, blocks=1),
        compare("published", gj.GFA.published(), 100, 90, blocks=4),
        compare("defaults", gj.GFA(), 100, 30, blocks=2),
    ]
    show(f"One family's search on {len(os.sched_getaffinity(0))} cores", rows)
