"""SOS DNA repair in E. coli, scored against the paper's own gold standard, self-edges included.

The data are promoter activities that rise and fall together, and the LexA protein that drives them
is not measured. On the log scale, reading sets the all-zero first sample aside.
"""

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import data_folder, show

GENES = ("uvrD", "lexA", "umuDC", "recA", "uvrA", "polB")
PUBLISHED = {
    "SPEM, as published": (21, 13, 15),
    "Kimura 2008, as published": (21, 7, 11),
    "Kimura 2009, as published": (24, 4, 16),
    "Kabir 2010, as published": (18, 7, 12),
}
"""Edges predicted, right with their sign, and right without it: implied by the paper's Table 5."""


def sos_levels(experiment):
    table = pd.read_csv(data_folder() / "sos" / f"Exp{experiment}.txt", sep="\t", index_col=0)
    return table.columns.astype(float), table.loc[list(GENES)].to_numpy().T


def gold_signs():
    """The paper's Table 4, as `[regulator, target]`."""
    gold = pd.DataFrame(0, GENES, GENES)
    gold.loc[["lexA", "umuDC"]], gold.loc["recA"] = -1, 1
    gold.loc["uvrD", "uvrA"] = gold.loc["uvrA", "uvrD"] = 1
    return gold.to_numpy()


def main():
    times, levels = sos_levels(3)
    gold, logs = gold_signs(), np.log2(levels + 1)

    def counts(signs):
        return (signs != 0).sum(), ((signs == gold) & (gold != 0)).sum(), (signs * gold != 0).sum()

    results = PUBLISHED | {"every edge, as a repression": counts(-np.ones_like(gold))}
    for name, method, values, first in (
        ("published(), log2(x + 1)", gj.SPEM.published(), logs, 0),
        ("published(clean_up=True), log2(x + 1)", gj.SPEM.published(clean_up=True), logs, 0),
        ("published(), log2(x + 1), without t = 0", gj.SPEM.published(), logs, 1),
        ("defaults, log2(x + 1)", gj.SPEM(), logs, 0),
        ("defaults, raw levels", gj.SPEM(), levels, 0),
    ):
        data = gj.Expression.from_series([(times[first:], values[first:])], GENES)
        net = gj.infer(data, method, progress="off")
        # An edge without a sign is given one that matches nothing.
        signs = np.where(net.matrix("sign") == 0, 2, net.matrix("sign"))
        results[name] = counts(signs * net.matrix("called"))
    true = np.count_nonzero(gold)
    rows = [
        {
            "method": name,
            "edges": edges,
            "signed PPV": signed / max(edges, 1),
            "signed Se": signed / true,
            "PPV": unsigned / max(edges, 1),
            "Se": unsigned / true,
        }
        for name, (edges, signed, unsigned) in results.items()
    ]
    show("SOS repair, experiment 3", rows)


if __name__ == "__main__":
    main()
