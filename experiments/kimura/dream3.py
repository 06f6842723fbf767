"""DREAM3's Yeast1 network of 100 genes: the paper's Table 5, and the defaults.

Give a number of targets to run Table 5 on a seeded sample of them, which is quicker.
"""

import sys

import numpy as np

import grnjax as gj
from experiments.common import data_folder, show

# Recall, precision and specificity for each C.
TABLE_5 = {
    20: (0.078, 0.464, 0.998),
    50: (0.211, 0.310, 0.992),
    100: (0.325, 0.148, 0.968),
    150: (0.428, 0.101, 0.935),
    200: (0.452, 0.079, 0.910),
    500: (0.494, 0.040, 0.800),
    2000: (0.584, 0.024, 0.588),
}
MEASURES = ("recall", "precision", "specificity")


def yeast1():
    folder = data_folder() / "dream3" / "size100" / "yeast1"
    return gj.read(folder / "timeseries.tsv"), folder / "gold_signed.tsv"


def defaults():
    data, gold = yeast1()
    scores = gj.score(gj.infer(data, gj.Kimura(), progress="off"), gold)
    names = ("aupr", "auroc", "chance", *MEASURES)
    show("The defaults, all 100 genes", [{name: getattr(scores, name) for name in names}])


def table_5(count=100):
    data, gold = yeast1()
    targets, rows = list(np.random.default_rng(0).permutation(data.genes)[:count]), []
    for C, paper in TABLE_5.items():
        method = gj.Kimura.published(C=C, span=6)
        scores = gj.score(gj.infer(data, method, targets=targets, progress="off"), gold)
        ours = {name: getattr(scores, name) for name in MEASURES}
        theirs = {f"paper's {name}": value for name, value in zip(MEASURES, paper, strict=True)}
        rows.append({"C": C} | ours | theirs)
    show(f"Table 5, on {count} targets with {scores.true_edges} true edges", rows)


if __name__ == "__main__":
    defaults()
    table_5(*map(int, sys.argv[1:]))
