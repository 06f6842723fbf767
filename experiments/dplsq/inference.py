"""Inference from scratch, beside the table of Nakajima et al. (2012).

The test favours `published()`: the data follow its model, and it is told that each gene has three
regulators. ARACNE and GeneNet are undirected, so their chance level is higher. Noise is the
half-width of the measurement error.
"""

import numpy as np

import grnjax as gj
from experiments.common import show

NOISES = 0.1, 0.3, 0.5, 0.7
DRAWS = 20
METHODS = {
    "DPLSQ": gj.DPLSQ.published(),
    "DPLSQ, defaults": gj.DPLSQ(),
    "ARACNE": gj.ARACNE(),
    "GeneNet": gj.GeneNet(),
}
PAPER = {
    (10, "DPLSQ"): (1.000, 0.966, 0.803, 0.620),
    (10, "ARACNE"): (0.523, 0.523, 0.523, 0.526),
    (10, "GeneNet"): (0.526, 0.526, 0.533, 0.533),
    (30, "DPLSQ"): (0.995, 0.914, 0.663, 0.443),
    (30, "ARACNE"): (0.332, 0.328, 0.326, 0.326),
    (30, "GeneNet"): (0.368, 0.380, 0.383, 0.384),
    (50, "DPLSQ"): (0.999, 0.913, 0.613, 0.392),
    (50, "ARACNE"): (0.308, 0.312, 0.310, 0.391),
    (50, "GeneNet"): (0.313, 0.316, 0.314, 0.316),
}


def accuracy(network, benchmark):
    """The true share of the best 3n pairs, and of all. Undirected pairs count either way."""
    true = benchmark.model.weight != 0
    pairs = ~np.eye(len(true), dtype=bool)
    if not network.directed:
        true, pairs = true | true.T, np.triu(pairs)
    best = np.argsort(-network.scores[pairs], kind="stable")[: 3 * len(true)]
    return true[pairs][best].mean(), true[pairs].mean()


def main():
    rows = []
    for genes in (10, 30, 50):
        for name, method in METHODS.items():
            row = {"genes": genes, "method": name}
            for column, noise in enumerate(NOISES):
                draws = (
                    gj.synthetic.quadratic(genes, noise=noise, seed=100 + s) for s in range(DRAWS)
                )
                mean, chance = np.mean([accuracy(gj.infer(b.data, method), b) for b in draws], 0)
                paper = f" ({PAPER[genes, name][column]:.3f})" if (genes, name) in PAPER else ""
                row[f"noise {noise}"] = f"{mean:.3f}{paper}"
            rows.append(row | {"chance": chance})
    show(f"Accuracy of the best 3n edges, mean of {DRAWS} draws (the paper's in brackets)", rows)


if __name__ == "__main__":
    main()
