"""Ten suggested knockouts against ten of the largest inferred hubs and ten at random.

    python -m experiments.suggest.knockouts --sets dream4-100 dream3-100 realistic-100

Each set has a knockout of every gene. The choosers see only the time series and the wild type;
then the chosen strains are revealed, and the network is inferred again.

The ranking's constants were chosen on the DREAM networks and on simulator seeds 0 to 4. Doubles,
knockdowns, overexpression and the comparison of sampling designs have no benchmark.
"""

import argparse

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.accuracy.datasets import SETS, with_data
from experiments.common import show
from grnjax.analysis.reproducibility import out_degree

DEFAULT_SETS = ("dream4-100", "dream3-100", "realistic-100")


def revealed(case, genes):
    """The network from the series, the wild type and the knockouts of `genes`."""
    data = case.benchmark.data
    others = np.delete(data.perturbation[data.steady], data.index(genes), axis=1)
    return with_data(case, data.subset(data.series, data.steady[(others == 1).all(axis=1)])).infer()


def gains(case, count, draws):
    before = revealed(case, [])
    start = gj.score(before, case.benchmark.truth).aupr

    def gain(genes):
        return gj.score(revealed(case, genes), case.benchmark.truth).aupr - start

    rng = np.random.default_rng(0)
    return {
        "before": start,
        "suggested": gain(gj.suggest(before, count)["genes"]),
        "hubs": gain(out_degree(before).nlargest(count).index),
        "random": np.mean([gain(rng.permutation(before.regulators)[:count]) for _ in range(draws)]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = [name for name in SETS if f"{name}-knockouts" in SETS]
    parser.add_argument("--sets", nargs="+", choices=names, default=DEFAULT_SETS)
    parser.add_argument("--count", type=int, default=10, help="knockouts to reveal")
    parser.add_argument("--draws", type=int, default=3, help="random choices per network")
    options = parser.parse_args()
    means = []
    for name in options.sets:
        cases = SETS[f"{name}-knockouts"]()
        rows = pd.DataFrame([gains(case, options.count, options.draws) for case in cases])
        show(name, rows.set_axis([case.name for case in cases]).reset_index(names="network"))
        means.append({"set": name, "networks": len(cases), **rows.mean()})
    show(f"Mean AUPR before, and its gain from {options.count} knockouts", means)


if __name__ == "__main__":
    main()
