"""SOS DNA repair in E. coli: six genes of Ronen et al.'s fourth experiment."""

import argparse

import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.spem.sos import GENES, sos_levels

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--generations", type=int, default=200, help="the paper's are 20,000")
options = parser.parse_args()

_, levels = sos_levels(4)
data = gj.Expression.from_series([(np.arange(len(levels)), levels / levels.max(0))], GENES)
shape = {"production_leaves": (1, 2), "degradation_leaves": (1, 1), "max_extra": 7}
paper = shape | {"max_order": 2.0, "max_rate": 5.0, "generations": options.generations}
methods = {
    f"published, {options.generations} generations": gj.STree.published(**paper),
    "defaults, the paper's limits on leaves": gj.STree(**shape),
    "defaults": gj.STree(),
}
rows = [
    {
        "method": "the paper",
        "repressed by lexA": 4,
        "recA acts on lexA": True,
        "other edges": "uvrA + recA",
    }
]
for name, method in methods.items():
    edges = gj.infer(data, method, progress="off").called.query("regulator != target")
    repressed = (edges["regulator"] == "lexA") & (edges["sign"] == "-")
    cleaved = (edges["regulator"] == "recA") & (edges["target"] == "lexA")
    others = edges[~repressed & ~cleaved].itertuples()
    rows.append(
        {
            "method": name,
            "repressed by lexA": int(repressed.sum()),
            "recA acts on lexA": bool(cleaved.any()),
            "other edges": ", ".join(f"{e.regulator} {e.sign or '?'} {e.target}" for e in others),
        }
    )
show("SOS repair. LexA represses all five other genes", rows)
