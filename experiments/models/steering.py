"""Find a knockout from the state that it leads to, with its own gene's level hidden.

The networks are inferred and fitted from time series without knockouts. The targets are each
network's ten knockouts that move the other genes most. Name a folder to keep the fits in.
"""

import sys
import warnings
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import data_folder, show
from experiments.models.knockouts import linear_response

# The ranking was chosen on DREAM4 and on seeds 300 to 305.
GENES, SEEDS = 40, (400, 401)


def fitted(data, folder):
    if not folder.exists():
        gj.fit_network(gj.infer(data, progress="off"), holdout=0, progress="off").save(folder)
    return gj.load(folder)


def trials(network, strains, strength):
    data, genes = network.data, np.array(network.data.genes)
    spread, count = data.levels.std(0), len(genes)
    screen = gj.screen(network)
    resting = np.mean([data.levels[series.samples[0]] for series in data.series], axis=0)
    baselines = {
        "screen of the fitted model": screen["level"].to_numpy().reshape(count, count),
        "linear response": resting + linear_response(network),
    }
    for gene in np.argsort(-(strength**2 * ~np.eye(count, dtype=bool)).sum(1))[:10]:
        shown = np.arange(count) != gene

        def distance(levels, gene=gene, shown=shown):
            return (((levels - strains[gene]) / spread)[..., shown] ** 2).sum(-1)

        target = pd.Series(strains[gene], genes)[shown]
        orders = {
            "steer": gj.steer(network, target)["gene"],
            "steer, single knockouts": gj.steer(network, target, most=1, actions="knockout")[
                "gene"
            ],
        } | {name: genes[np.argsort(distance(levels))] for name, levels in baselines.items()}
        for method, order in orders.items():
            order = list(dict.fromkeys(order))
            yield {
                "method": method,
                "first": genes[gene] in order[:1],
                "top 3": genes[gene] in order[:3],
            }


def dream(number, cache):
    folder = data_folder() / "dream4" / "size100" / f"net{number}"
    strains, wild = (
        pd.read_csv(folder / file, sep="\t").to_numpy()
        for file in ("knockouts.tsv", "wildtype.tsv")
    )
    network = fitted(folder / "timeseries.tsv", cache / f"dream-{number}")
    return trials(network, strains, strains - wild)


def simulated(seed, cache):
    data = gj.synthetic.realistic(GENES, seed).data
    levels = gj.synthetic.realistic(GENES, seed, series=0, knockouts=GENES).data.levels
    strength = (levels[1:] - levels[0]) / data.levels.mean(0)
    return trials(fitted(data, cache / f"simulated-{seed}"), levels[1:], strength)


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    cache = Path(sys.argv[1] if sys.argv[1:] else mkdtemp())
    cases = {f"DREAM4 network {n}": (dream, n) for n in (1, 2, 3)}
    cases |= {f"simulated, seed {seed}": (simulated, seed) for seed in SEEDS}
    for name, (run, number) in cases.items():
        counts = pd.DataFrame(run(number, cache)).groupby("method", sort=False).sum()
        show(f"{name}: of ten knockouts", counts.reset_index())
