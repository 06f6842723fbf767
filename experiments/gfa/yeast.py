"""Sixteen genes of the yeast cell cycle. The paper's are only drawn, so these are substitutes.

The searches use `rank=10`, since the full family is a single point. The defaults' lead on one
series is gone when all four are pooled, so it is no evidence of skill.
"""

import grnjax as gj
from experiments.common import show
from experiments.dplsq.yeast import cell_cycle, only

# The paper's threshold presumes its own units, so the methods call as many edges as are known.
PAPER = {
    "GFA": "0.286 / 0.658",
    "GA": "0.238 / 0.628",
    "SA": "0.196 / 0.576",
    "MinNorm": "0.307 / 0.594",
    "DBN": "0.229 / 0.483",
}


def main():
    data, truth = cell_cycle(16)
    alpha, top = only(data, ["alpha"]), len(truth.table)
    methods = {
        name: gj.GFA.published(search=name.lower(), rank=10, top=top)
        for name in ("GFA", "GA", "SA", "exact")
    }
    methods |= {"MinNorm": gj.MinNorm.published(top=top), "DBN": gj.DBN()}
    rows = []
    for name, method in (methods | {"GFA, defaults": gj.GFA(top=top)}).items():
        score, pooled = (gj.score(gj.infer(each, method), truth) for each in (alpha, data))
        rows.append(
            {
                "method": name,
                "precision / recall": f"{score.precision:.2f} / {score.recall:.2f}",
                "paper": PAPER.get(name, ""),
                "AUPR": score.aupr,
                "AUPR, all four series": pooled.aupr,
            }
        )
    show(f"The alpha-factor series: {top} known edges, so chance is {score.chance:.3f}", rows)


if __name__ == "__main__":
    main()
