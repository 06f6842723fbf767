"""Both S-system methods on fresh random systems with noise, and on public data."""

import argparse

import numpy as np

import grnjax as gj
from experiments.common import data_folder, show
from grnjax.synthetic.s_systems import random_specimen

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--runs", type=int, default=5)
options = parser.parse_args()

methods = {"SPEM.published()": gj.SPEM.published(), "SPEM()": gj.SPEM(), "STree()": gj.STree()}
cases = {}
for noise in (0, 0.05, 0.15):
    benchmarks = [
        gj.synthetic.s_system_benchmark(random_specimen(6, seed), series=4, noise=noise, seed=seed)
        for seed in range(1000, 1000 + options.runs)
    ]
    cases[f"6 genes, 4 series, {noise:.0%} noise"] = [(b.data, b.truth) for b in benchmarks]
dream = data_folder() / "dream3" / "size10" / "yeast1"
cases["DREAM3 size 10, yeast 1"] = [(gj.read(dream / "timeseries.tsv"), dream / "gold.tsv")]
irma = data_folder() / "irma"
cases["IRMA, on and off"] = [
    (gj.read(irma / f"switch_{way}.tsv"), irma / "gold.tsv") for way in ("on", "off")
]

rows = []
for case, sets in cases.items():
    row = {"data": case}
    for name, method in methods.items():
        scores = [gj.score(gj.infer(data, method, progress="off"), gold) for data, gold in sets]
        means = np.nan_to_num([(s.aupr, s.precision, s.recall) for s in scores]).mean(0)
        row |= {"chance": np.mean([s.chance for s in scores])}
        row[name] = " / ".join(f"{mean:.2f}" for mean in means)
    rows.append(row)
show("Mean AUPR / precision / recall", rows)
