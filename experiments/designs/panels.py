"""The default method on panels with causes that were not measured.

    python -m experiments.designs.panels --genes 10 24 500 --listed true half all

Each figure is over fresh simulated panels. `--listed` says which genes are given as regulators:
the true ones, half of all genes with the true ones among them, or all.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

import grnjax as gj
from experiments.accuracy.datasets import FIRST_SEED
from experiments.common import show
from experiments.designs.simulated import outcomes, share_true

panel = gj.synthetic.panel
KINDS = {
    "a network": panel,
    "a network and one hidden cause": partial(panel, hidden_causes=1),
    "a network and two hidden causes": partial(panel, hidden_causes=2),
    "a network and a smooth shift": partial(panel, shift=0.3),
    "one hidden cause alone": partial(panel, network=False, hidden_causes=1),
    "six hidden causes alone": partial(panel, network=False, hidden_causes=6),
}


def case(simulate, genes, listed, seed):
    regulators = int(np.clip(genes / 4, 4, 20))
    study = simulate(genes, seed, regulators=regulators)
    count = {"true": regulators, "half": max(genes // 2, regulators), "all": genes}[listed]
    return replace(study, regulators=study.data.genes[:count]), None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", nargs="+", type=int, default=[24])
    parser.add_argument("--listed", nargs="+", choices=("true", "half", "all"), default=["true"])
    parser.add_argument("--networks", type=int, default=10)
    options = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + options.networks)
    for genes in options.genes:
        for listed in options.listed:
            rows = []
            for name, simulate in KINDS.items():
                runs = outcomes(seeds, partial(case, simulate, genes, listed))
                rows.append(
                    {
                        "case": name,
                        "AUPR": runs["AUPR"].mean(),
                        "true calls per run": runs["true"].mean(),
                        "false calls per run": (runs["calls"] - runs["true"]).mean(),
                        "share true": share_true(runs),
                    }
                )
            show(f"{genes} genes, {listed} listed (aims: under 1 false call, or 85% true)", rows)


if __name__ == "__main__":
    main()
