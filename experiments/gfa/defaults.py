"""The defaults of GFA, DPLSQ and their baselines on noisy data, and GFA's gap to the optimum."""

import jax
import numpy as np
from scipy.optimize import linprog

import grnjax as gj
from experiments.accuracy.datasets import SETS
from experiments.common import show

METHODS = "gfa", "dplsq", "min-norm", "dbn", "aracne", "genenet"


def row(label, cases):
    scores = {m: [gj.score(case.infer(m), case.benchmark.truth) for case in cases] for m in METHODS}
    chance = np.mean([score.chance for score in scores["gfa"]])
    aupr = {name: np.mean([score.aupr for score in each]) for name, each in scores.items()}
    return {"data": label, "chance": chance} | aupr


def gaps(data, targets=10):
    """For each family, the L1 norm that the search finds over the optimum by HiGHS."""
    method = gj.GFA()
    problem = gj.Problem(data, np.arange(len(data.genes)), np.arange(targets))
    shared, tasks = method.prepare(problem)
    decomposition, rows = shared.decomposition, []
    for task in tasks:
        with jax.enable_x64(True):
            found = method.step(shared, method.init(shared, task, jax.random.key(0))).members
        group = decomposition.groups[task.group]
        start, basis, _ = decomposition.particular(group, task.rank, group.targets).families
        costs, matrix = np.ones(2 * len(basis)), np.hstack([basis.T, -basis.T])
        optimum = sum(linprog(costs, A_eq=matrix, b_eq=wanted).fun for wanted in start @ basis)
        rows.append({"rank": task.rank, "L1 norm / optimum": f"{abs(found).sum() / optimum:.4f}"})
    return rows


if __name__ == "__main__":
    dream = SETS["dream4-100"]()
    rows = [row(f"DREAM4-100 {case.name}", [case]) for case in dream]
    mean = {name: np.mean([each[name] for each in rows]) for name in ("chance", *METHODS)}
    rows.append({"data": "DREAM4-100, mean"} | mean)
    rows += [row(name, SETS[name]()) for name in ("realistic-20", "realistic-100", "kimura-20")]
    show("AUPR with default settings", rows)
    show("The default search on DREAM4-100 net1, ten targets", gaps(dream[0].benchmark.data))
