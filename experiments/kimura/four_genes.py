"""Four genes without noise: Kimura's method and the two trajectory fits, over ten data sets."""

import numpy as np

import grnjax as gj
from experiments.common import show

TRIALS = 10


def fits(method, benchmarks):
    return [gj.infer(benchmark.data, method, progress="off") for benchmark in benchmarks]


def weight_errors(networks, benchmarks):
    """The largest error among each gene's weights, `[trial, gene]`."""
    found = np.array([network.matrix("weight") for network in networks])
    return np.abs(found - benchmarks[0].model.weight).max(1)


def main():
    benchmarks = [gj.synthetic.kimura_four_genes(seed) for seed in range(TRIALS)]
    rows = [{"settings": "the paper", "S < 1e-6, of 40": 37, "whole trials, of 10": 7}]
    for name, method in {
        "published": gj.Kimura.published(),
        "published, children only": gj.Kimura.published(survivors="children"),
        "default": gj.Kimura(),
    }.items():
        networks = fits(method, benchmarks)
        solved = np.array([network.tables["kinetics"]["S"] for network in networks]) < 1e-6
        recovered = str((weight_errors(networks, benchmarks) < 0.5).sum())
        row = dict(zip(rows[0], (name, solved.sum(), solved.all(1).sum()), strict=True))
        rows.append(row | {"weights within 0.5, of 40": recovered})
    show("Kimura's method", rows)

    rows, benchmarks = [], benchmarks[:3]
    for name, method, paper in (
        ("BPTTLS", gj.BPTTLS.published(), "6.38 ± 5.52"),
        ("BPTTGA", gj.BPTTGA.published(generations=5000), "0.006 ± 0.011"),
    ):
        networks = fits(method, benchmarks)
        errors = [network.tables["kinetics"]["objective"][0] for network in networks]
        rows.append(
            {
                "method": name,
                "objective": f"{np.mean(errors):.3g} ± {np.std(errors):.3g}",
                "in the paper": paper,
                "weights within 0.5, of 12": (weight_errors(networks, benchmarks) < 0.5).sum(),
            }
        )
    show("Trajectory fits as published, on three of the data sets", rows)


if __name__ == "__main__":
    main()
