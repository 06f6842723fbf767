"""S-tree's fitness against SciPy's `odeint` and `gj.integrate`, then whole runs of the defaults.

The fitness is timed on one core for all three, on 200 trees near the five-gene system.
"""

import os
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
from scipy.integrate import odeint

import grnjax as gj
from experiments.common import show, timed
from experiments.stree.common import CASCADE, trial
from experiments.stree.yeast import FACTORS, REQUIRED
from grnjax.methods.s_system.stree import tuning
from grnjax.methods.s_system.stree.setup import Setup
from grnjax.methods.s_system.stree.trees import Trees
from grnjax.synthetic.s_systems import SPECIMENS


def fitness():
    data, method = gj.synthetic.s_system_benchmark("five").data, gj.STree.published(max_extra=8)
    levels, times = data.levels, data.series[0].times
    setup, true = Setup.of(method, gj.Problem.of(data)), SPECIMENS["five"].terms
    terms = true + 0.1 * np.random.default_rng(0).normal(size=(200, *true.shape)) * (true != 0)
    trees = Trees.untried(terms, terms[..., 1:] != 0, setup.objective.courses.starts)

    def with_odeint(**tolerances):
        def field(x, _, rates, orders):
            flows = np.exp(rates + orders @ np.log(x))
            return flows[:, 0] - flows[:, 1]

        parts = [(tree[..., 0].copy(), tree[..., 1:].copy()) for tree in terms]
        courses = np.array([odeint(field, levels[0], times, part, **tolerances) for part in parts])
        return np.sum((courses / levels - 1) ** 2, (1, 2))

    @jax.jit
    @jax.vmap
    def with_integrate(tree):
        rates = jnp.exp(tree[..., 0])
        model = gj.SSystem(rates[:, 0], tree[:, 0, 1:].T, rates[:, 1], tree[:, 1, 1:].T)
        return jnp.sum((gj.integrate(model, levels[0], times, steps=4).levels / levels - 1) ** 2)

    rivals = {
        "S-tree": lambda: tuning.evaluate(setup.objective, method.stepping, trees).error,
        "odeint": with_odeint,
        "odeint, tolerance 1e-4": lambda: with_odeint(rtol=1e-4, atol=1e-6),
        "gj.integrate, 4 steps": lambda: np.asarray(with_integrate(terms)),
    }
    exact, rows = with_odeint(rtol=1e-11, atol=1e-12), []
    for name, function in rivals.items():
        error, seconds = min((timed(function) for _ in range(8)), key=lambda run: run[1])
        micro = 1e6 * seconds / len(terms)
        rows.append(
            {
                "integrator": name,
                "µs per tree": micro,
                "times S-tree's": micro / rows[0]["µs per tree"] if rows else 1.0,
                "median relative error of F": np.median(np.abs(error / exact - 1)),
            }
        )
    show("One fitness evaluation, on one core", rows)


def whole_runs():
    rows = []
    for system, series, method in (
        ("five", 5, gj.STree(required=CASCADE)),
        ("yeast", 10, gj.STree(required=REQUIRED, factors=FACTORS)),
    ):
        benchmark = gj.synthetic.s_system_benchmark(system, series=series)
        result, seconds = timed(lambda b=benchmark, m=method: trial(b, m, 0))
        rows.append({"system": system, "seconds": seconds, "true rank": result["true rank"]})
    show("The defaults on all cores, compilation included (the paper: 7.3 and 79 hours)", rows)


if sys.argv[1:] == ["fitness"]:
    with jax.enable_x64(True):
        fitness()
else:
    core = str(min(os.sched_getaffinity(0)))
    subprocess.run(
        ["taskset", "-c", core, sys.executable, "-m", __spec__.name, "fitness"], check=True
    )
    whole_runs()
