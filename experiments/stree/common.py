"""The paper's prior knowledge, and what the S-tree experiments report of a run."""

import time

import numpy as np

import grnjax as gj

CASCADE = tuple((f"X{gene}", f"X{gene + 1}", "production") for gene in range(1, 5))


def extras(leaves, method):
    """The `[term, regulator, target]` leaves that the method was not given."""
    leaves = leaves.copy()
    np.fill_diagonal(leaves[1], False)
    for regulator, target, term in method.required:
        leaves[int(term == "degradation"), int(regulator[1:]) - 1, int(target[1:]) - 1] = False
    return leaves


def trial(benchmark, method, seed):
    """One run, compared with the system that made the data."""
    start = time.process_time()
    net = gj.infer(benchmark.data, method, seed=seed, progress="off")
    pool, model = net.details, benchmark.model
    true, found = extras(np.stack([model.g, model.h]) != 0, method), extras(pool.leaves[0], method)
    rank = pool.rank_of(model)
    return {
        "best F": float(pool.error[0]),
        "extras found": f"{(true & found).sum()} of {true.sum()}",
        "false leaves": int((found & ~true).sum()),
        "true rank": rank or "absent",
        "true F": float(pool.error[rank - 1]) if rank else np.nan,
        "AUPR": gj.score(net, benchmark.truth).aupr,
        "generations": max(pool.generations),
        "CPU s": time.process_time() - start,
    }
