"""How often reading sets a good sample aside, and how often it finds a spoilt one.

The public sets need GRNJAX_DATA.
"""

from dataclasses import replace

import numpy as np

import grnjax as gj
from experiments.accuracy.datasets import SETS
from experiments.common import data_folder, show
from experiments.regulons.studies import FILES, study

SEEDS = range(2000, 2010)
TRIALS = 10
SHORT = (0, 0.5, 1, 2, 4, 8)


def public():
    folder = data_folder()
    yield from ((name, [study(name)]) for name in FILES)
    for name in ("fly_gap", "thp1_kouno"):
        sheet = folder / name / "samples.tsv"
        yield name, [gj.read(folder / name / "expression.tsv.gz", samples=sheet)]
    yield "spellman", [gj.read(folder / "spellman" / "spellman.txt.gz")]
    for name in ("bsubtilis", "sos", "irma", "beeline"):
        yield name, [case.benchmark.data for case in SETS[name]()]
    for family in ("millar", "dream3", "dream4"):
        names = [n for n in SETS if n.startswith(family) and f"{n}-knockouts" not in SETS]
        yield family, [case.benchmark.data for name in names for case in SETS[name]()]


def simulated():
    realistic, lab = gj.synthetic.realistic, gj.synthetic.lab_study
    studies = {
        "8 genes, 3 x 6 times": lambda seed: realistic(8, seed, series=3, times=SHORT),
        "8 genes, 8 x 21 times": lambda seed: realistic(8, seed),
        "20 genes, 5 x 21 times": lambda seed: realistic(20, seed, series=5),
        "20 genes, no noise": lambda seed: realistic(20, seed, series=5, noise=0, process_noise=0),
        "60 genes, counts, 2 x 6 times x 3": lambda seed: lab(60, seed),
        "the same, library sizes": lambda seed: gj.synthetic.with_library_sizes(lab(60, seed), 1),
        "60 genes, counts, 2 x 6 times": lambda seed: lab(60, seed, replicates=1),
    }
    yield from ((name, [one(seed).data for seed in SEEDS]) for name, one in studies.items())


def spoilt(data, row, kind, rng):
    """`kind` is "zeros", "few reads", or the standard deviation of each gene's log factor."""
    levels, genes = data.levels.copy(), len(data.genes)
    if kind == "zeros":
        levels[row] = 0
    elif kind == "few reads":
        amounts = np.nan_to_num(2 ** levels[row] if data.scale == "log" else levels[row].clip(0))
        reads = rng.poisson(0.3 * amounts / (amounts.mean() or 1))
        if data.scale == "log":
            levels[row] = np.log2(1 + reads)
        else:
            levels[row] = reads * (1 if data.scale == "counts" else amounts.mean() / 1000)
    elif data.scale == "log":
        levels[row] += rng.normal(0, kind, genes) / np.log(2)
    else:
        levels[row] *= rng.lognormal(0, kind, genes)
    return replace(data, levels=levels)


def set_aside(data):
    return np.isnan(gj.read(data).levels).all(1)


def detection(name, sets, rng):
    flagged = [one.samples[row] for one in sets for row in np.flatnonzero(set_aside(one))]
    row = {
        "data": name,
        "samples": sum(len(one.samples) for one in sets),
        "set aside": len(flagged),
    }
    for kind in ("zeros", "few reads", 0.5, 1.0, 1.5):
        found = []
        for trial in range(max(TRIALS, 3 * len(sets))):
            data = sets[trial % len(sets)]
            sample = rng.choice(np.setdiff1d(np.arange(len(data.samples)), data.steady))
            found.append(set_aside(spoilt(data, sample, kind, rng))[sample])
        row[kind if isinstance(kind, str) else f"wild {kind:g}"] = f"{np.mean(found):.0%}"
    return row | {"which": ", ".join(flagged[:4])}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    show("Simulated studies", [detection(*one, rng) for one in simulated()])
    show("Public sets", [detection(*one, rng) for one in public()])
