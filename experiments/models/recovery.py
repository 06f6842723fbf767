"""Does `fit` give back a known model from its trajectories and its edges?"""

from dataclasses import replace

import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.models.systems import edges_of, measure, parameters_of, random_model
from grnjax.fitting.prediction import predict


def row(system, cases):
    """Each case is the true model, noise-free data, the data to fit, and the edges."""
    trajectories, parameters = [], []
    for truth, clean, data, edges in cases:
        model = gj.fit(data, "vohradsky", edges=edges, holdout=0, progress="off")
        trajectories.append(np.abs(predict(model, clean) - clean.levels).max())
        true, found = (np.concatenate([*map(np.ravel, parameters_of(m))]) for m in (truth, model))
        parameters.append(np.abs(found[true != 0] / true[true != 0] - 1))
    return {
        "system": system,
        "trajectories within 1e-4": f"{np.sum(np.less(trajectories, 1e-4))} of {len(cases)}",
        "median of largest errors": np.median(trajectories),
        "all parameters within 1%": f"{sum(e.max() < 0.01 for e in parameters)} of {len(cases)}",
        "median parameter error": np.median(np.concatenate(parameters)),
    }


def four_genes(seed):
    benchmark = gj.synthetic.kimura_four_genes(seed)
    data = replace(benchmark.data, slopes=None)
    return benchmark.model, data, data, benchmark.truth


def random_network(genes, noise, seed):
    truth = random_model(genes, seed)
    return truth, measure(truth, 10, 0, seed), measure(truth, 10, noise, seed), edges_of(truth)


if __name__ == "__main__":
    rows = [row("four genes, 3 series", [four_genes(seed) for seed in range(10)])]
    for genes, noise in ((10, 0), (30, 0), (10, 0.02)):
        cases = [random_network(genes, noise, seed) for seed in range(3)]
        rows.append(row(f"{genes} random genes, 10 series, noise {noise}", cases))
    show("Recovery from trajectories alone", rows)
