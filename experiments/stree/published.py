"""The paper's search on the five-gene system: one series, with the cascade given.

The paper makes 20 runs of each setting, at 5,000 generations of 200 children.
"""

import argparse

import grnjax as gj
from experiments.common import show
from experiments.stree.common import CASCADE, trial

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=1)
parser.add_argument("--generations", type=int, default=5000)
parser.add_argument("--max-extra", type=int, nargs="+", default=[4, 5, 6, 7])
parser.add_argument("--noise", type=float, nargs="+", default=[0.0], help="e.g. 0.01 0.05 0.15")
parser.add_argument("--polish", type=int, default=0)
options = parser.parse_args()

rows = []
for noise in options.noise:
    for extra in options.max_extra:
        method = gj.STree.published(
            required=CASCADE,
            max_extra=extra,
            generations=options.generations,
            polish=options.polish,
        )
        for seed in range(options.runs):
            benchmark = gj.synthetic.s_system_benchmark("five", noise=noise, seed=seed)
            rows.append({"noise": noise, "max_extra": extra, **trial(benchmark, method, seed)})
show(f"The published search, {options.generations} generations", rows)
print(
    "\nPublished: the true structure is in every final population with F < 0.05. Its rank holds "
    "up to 10% noise, and scatters beyond 500 at 15%."
)
