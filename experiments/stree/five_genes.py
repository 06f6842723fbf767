"""How often the defaults rank the true five-gene structure first, from several starting states."""

import argparse

import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.stree.common import CASCADE, trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=10)
parser.add_argument("--series", type=int, default=5)
parser.add_argument("--noise", type=float, nargs="+", default=[0.0, 0.05])
parser.add_argument("--given", nargs="+", default=["cascade", "nothing"])
options = parser.parse_args()

rows = []
for given in options.given:
    method = gj.STree(required={"cascade": CASCADE, "nothing": ()}[given])
    for noise in options.noise:
        runs = []
        for seed in range(options.runs):
            benchmark = gj.synthetic.s_system_benchmark(
                "five", series=options.series, noise=noise, seed=seed
            )
            runs.append(trial(benchmark, method, seed))
        ranks = [run["true rank"] for run in runs]
        rows.append(
            {
                "given": given,
                "noise": noise,
                "true structure first": f"{ranks.count(1)} of {len(ranks)}",
                "its other ranks": ", ".join(str(rank) for rank in ranks if rank != 1),
                "mean AUPR": np.mean([run["AUPR"] for run in runs]),
                "median CPU s": np.median([run["CPU s"] for run in runs]),
            }
        )
show(f"The defaults on {options.series} series of 15 points", rows)
