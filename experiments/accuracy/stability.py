"""How many of the default method's calls survive another seed, or another order of the genes.

python -m experiments.accuracy.stability --sets dream4-100 realistic-20
"""

import argparse

import numpy as np

from experiments.accuracy.datasets import SETS, with_data
from experiments.common import show


def calls(case, seed=0):
    called = case.infer(seed=seed).called
    return set(zip(called["regulator"], called["target"], strict=True))


def shuffled(case):
    data = case.benchmark.data
    return with_data(case, data.select(np.random.default_rng(0).permutation(data.genes)))


def row(name):
    runs = [(calls(case), calls(case, 1), calls(shuffled(case))) for case in SETS[name]()]
    total = sum(len(first) for first, *_ in runs)
    kept = np.sum([[len(first & other) for other in others] for first, *others in runs], 0) / total
    return {"set": name, "calls": total, "kept by another seed": kept[0], "by gene order": kept[1]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=["dream4-100"])
    show("Stability", [row(name) for name in parser.parse_args().sets])
