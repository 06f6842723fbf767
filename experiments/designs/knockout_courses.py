"""One regulator's knockout, followed in time beside the wild type.

    python -m experiments.designs.knockout_courses

Each row scores that regulator's edges alone. The baselines rank by the mean difference in log level
between the strains: by its size, or with the knowledge that the regulator activates.
"""

import numpy as np
from sklearn.metrics import average_precision_score

import grnjax as gj
from experiments.accuracy.datasets import FIRST_SEED
from experiments.common import data_folder, show
from grnjax.synthetic.realistic_circuit import Circuit
from grnjax.synthetic.realistic_lab import Lab, random_effects


def simulated(seed, genes=150, regulators=30):
    """A treatment, in the wild type and without one of the three largest hubs."""
    wiring, rng = np.random.default_rng(seed).spawn(2)
    lab = Lab(Circuit.random(genes, regulators, 2, 0.1, wiring), rng)
    hub = np.argsort(-np.bincount(lab.circuit.sites.regulator))[seed % 3]
    factors = np.ones((2, genes))
    factors[1, hub] = 0
    treated = random_effects(np.where(np.arange(genes) < regulators, 0.3, 0.05), (1, genes), wiring)
    times = np.array([0, 0.5, 1, 2, 4, 8])
    lab.time_courses(["wt", "ko"], times, 3, factors, lambda _: np.exp(treated), followed=False)
    study = lab.measure(0.1, counts=True)
    return study.data, study.regulators, study.data.genes[hub], study.truth


def pho4():
    folder = data_folder() / "pho4"
    regulators = (folder / "regulators.txt").read_text().split()
    data = gj.read(
        folder / "counts.tsv.gz", samples=folder / "samples.csv", top=400, keep=regulators
    )
    regulators = [name for name in regulators if name in data.genes]
    return data, regulators, "CAGL0D05170g", gj.read_network(folder / "gold.tsv")


def figures(data, regulators, deleted, truth):
    edges = gj.infer(data, regulators=regulators, progress="off").edges
    edges = edges[edges["regulator"] == deleted]
    true = edges["target"].isin(truth.table.query("regulator == @deleted")["target"])
    wild, strain = (np.log(each.levels + 5).mean(0) for each in data.trajectories())
    difference = (wild - strain)[data.index(edges["target"])]
    return {
        "AUPR": average_precision_score(true, edges["score"]),
        "size of the difference": average_precision_score(true, np.abs(difference)),
        "signed difference": average_precision_score(true, difference),
        "called": int(edges["called"].sum()),
        "of them true": int(true[edges["called"]].sum()),
    }


if __name__ == "__main__":
    runs = [figures(*simulated(FIRST_SEED + number)) for number in range(6)]
    mean = {name: np.mean([run[name] for run in runs]) for name in runs[0]}
    show(
        "Knockout time courses", [{"data": "simulated"} | mean, {"data": "pho4"} | figures(*pho4())]
    )
