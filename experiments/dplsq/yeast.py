"""The yeast cell cycle. The paper's genes and edges are only drawn, so these are substitutes."""

import pandas as pd

import grnjax as gj
from experiments.common import data_folder, show

# The eight genes that the paper names, then other regulators and cyclins of the cycle.
GENES = {
    "MCM1": "YMR043W", "YOX1": "YML027W", "YHP1": "YDR451C", "SWI4": "YER111C",
    "SWI6": "YLR182W", "MBP1": "YDL056W", "CLN3": "YAL040C", "CDC28": "YBR160W",
    "CLN1": "YMR199W", "CLN2": "YPL256C", "CLB2": "YPR119W", "CLB5": "YPR120C",
    "FKH2": "YNL068C", "SWI5": "YDR146C", "ACE2": "YLR131C", "SIC1": "YLR079W",
}  # fmt: skip
PAPER = {
    ("cdc15",): 11,
    ("cdc15", "cdc28"): 8,
    ("cdc15", "cdc28", "alpha"): 8,
    ("cdc15", "cdc28", "alpha", "elu"): 11,
}


def cell_cycle(count):
    """Spellman's series of the first genes, and their edges in either yeast reference."""
    orfs, folder = list(GENES.values())[:count], data_folder()
    data = gj.read(folder / "spellman" / "spellman.txt.gz").select(orfs)
    files = "gold_standard.tsv", "YEASTRACT_20190713_BOTH.tsv.gz"
    known = [
        gj.read_network(folder / "yeast_reference" / f, regulators_in="columns") for f in files
    ]
    edges = pd.concat([each.locate(orfs, orfs) for each in known]).query("regulator != target")
    return data, gj.KnownEdges(edges.assign(sign=0))


def only(data, names):
    return data.subset(s for s in data.series if s.name in names)


def main():
    data, truth = cell_cycle(10)
    rows = []
    for names, paper in PAPER.items():
        row = {"series": " + ".join(names), "paper (chance 6.9)": paper}
        for name, method in {"published": gj.DPLSQ.published, "defaults": gj.DPLSQ}.items():
            score = gj.score(gj.infer(only(data, names), method(additions=25)), truth)
            row[name] = round(25 * score.precision)
        rows.append(row | {"chance": 25 * score.chance})
    show(f"Known edges among 25 called, for 10 genes with {len(truth.table)} known edges", rows)


if __name__ == "__main__":
    main()
