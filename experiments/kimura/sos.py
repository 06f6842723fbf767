"""The SOS response of E. coli: lexA's weight on each of the paper's six genes."""

from dataclasses import replace

import numpy as np

import grnjax as gj
from experiments.common import data_folder, show

GENES = ("uvrD", "lexA", "umuDC", "recA", "uvrA", "polB")
TABLE_4 = (-6.461, -14.288, -11.751, -14.738, -20.042, -4.866)


def papers_data():
    """Experiments 3 and 4 without their all-zero first point, each gene divided by its peak."""
    data = gj.read(*(data_folder() / "sos" / f"Exp{n}.txt" for n in (3, 4))).select(GENES)
    data = data.subset(replace(s, samples=s.samples[1:], times=s.times[1:]) for s in data.series)
    return replace(data, levels=np.maximum(data.levels / data.levels.max(0), 1e-6))


def main():
    data, lexa = papers_data(), GENES.index("lexA")
    rows = [{"settings": "the paper's Table 4", **dict(zip(GENES, TABLE_4, strict=True))}]
    rows[0]["seeds of 10 with all six repressed"] = 10
    for name, method in {
        "published": gj.Kimura.published(),
        "published, span 10": gj.Kimura.published(span=10),
        "default, C = 300": gj.Kimura(C=300),
        "default": gj.Kimura(),
    }.items():
        networks = [gj.infer(data, method, seed=seed, progress="off") for seed in range(10)]
        repressed = sum((n.matrix("sign") * n.matrix("called"))[lexa].max() < 0 for n in networks)
        cells = name, *networks[0].matrix("weight")[lexa], repressed
        rows.append(dict(zip(rows[0], cells, strict=True)))
    show("The weight of lexA on each gene (seed 0)", rows)


if __name__ == "__main__":
    main()
