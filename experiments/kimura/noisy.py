"""Random networks with 10% noise. The paper plots these results and prints no values.

It found that recall, precision and specificity all rise with the number of series, and that the
method beats least squares. All N² pairs are scored. Give a number of networks for each setting.
"""

import sys

import numpy as np

import grnjax as gj
from experiments.common import show

FIRST_SEED = 1000  # the defaults were tuned on seeds below 200
MEASURES = ("recall", "precision", "specificity", "aupr", "signed_aupr")


def mean_scores(method, benchmarks):
    scores = [
        gj.score(gj.infer(one.data, method, progress="off"), one.truth, self_edges=True)
        for one in benchmarks
    ]
    return {name: np.mean([getattr(score, name) for score in scores]) for name in MEASURES}


def simulate(genes, series, networks):
    seeds = range(FIRST_SEED, FIRST_SEED + networks)
    return [gj.synthetic.kimura_random(genes, seed, series=series) for seed in seeds]


def sizes(networks=2):
    methods = {"published": gj.Kimura.published(C=20, span=6), "default": gj.Kimura()}
    rows = []
    for genes, series in (10, 5), (10, 10), (10, 20), (10, 40), (20, 20), (30, 20):
        benchmarks = simulate(genes, series, networks)
        for name, method in methods.items():
            setting = {"genes": genes, "series": series, "settings": name}
            rows.append(setting | mean_scores(method, benchmarks))
    show(f"Kimura's method, mean of {networks} networks", rows)


def baselines():
    methods = {f"Kimura, C = {C}": gj.Kimura.published(C=C, span=6) for C in (5, 20, 100)}
    for free, penalty in (0, 1), (5, 1):
        methods[f"least squares, I = {free}, penalty {penalty}"] = gj.LeastSquares.published(
            penalty=penalty, max_regulators=free, span=6, generations=3000
        )
    methods["BPTTLS"] = gj.BPTTLS.published()
    methods["Kimura, default"] = gj.Kimura()
    benchmarks = simulate(20, 20, 1)
    rows = [{"method": name} | mean_scores(method, benchmarks) for name, method in methods.items()]
    show("Against the baselines: one network of 20 genes, 20 series", rows)


if __name__ == "__main__":
    sizes(*map(int, sys.argv[1:]))
    baselines()
