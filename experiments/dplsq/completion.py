"""Completion of a damaged network, beside the table of Nakajima et al. (2012)."""

import numpy as np

import grnjax as gj
from experiments.common import show

NOISES = 0.1, 0.3, 0.5, 0.7
TRIALS = 25
PAPER = {
    (0, 1): (0.990, 0.910, 0.730, 0.410),
    (0, 2): (1.000, 0.955, 0.670, 0.395),
    (1, 0): (0.990, 0.850, 0.470, 0.240),
    (1, 1): (0.995, 0.845, 0.405, 0.210),
    (1, 2): (0.983, 0.843, 0.470, 0.190),
    (2, 0): (1.000, 0.795, 0.440, 0.215),
    (2, 1): (0.996, 0.833, 0.453, 0.223),
    (2, 2): (1.000, 0.862, 0.517, 0.285),
}


def edits(benchmark, method, false, missing, seed):
    """The numbers of right and of wrong edits, after that damage."""
    start = gj.synthetic.damaged(benchmark, false=false, missing=missing, seed=seed)
    table = gj.complete(benchmark.data, start, method).tables["edits"]
    true = table.merge(benchmark.truth.table, "left", ["regulator", "target"])["forbidden"].notna()
    right = int((true == (table["edit"] == "add")).sum())
    return right, len(table) - right


def known_counts():
    rows, ours = [], {}
    for (h, k), paper in PAPER.items():
        method = gj.DPLSQ.published(deletions=h, additions=k)
        # Ten genes have 90 pairs, of which 30 are edges.
        row = {"h": h, "k": k, "chance": (h * h / (30 + h - k) + k * k / (60 - h + k)) / (h + k)}
        for noise, printed in zip(NOISES, paper, strict=True):
            seeds = 1000 * (3 * h + k) + np.arange(TRIALS)
            right = np.array(
                [
                    edits(gj.synthetic.quadratic(noise=noise, seed=s), method, h, k, s)[0]
                    for s in seeds
                ]
            ) / (h + k)
            ours.setdefault(noise, []).append(right.mean())
            row[f"noise {noise}"] = (
                f"{right.mean():.2f} ({printed:.2f}) / {(right == 1).mean():.2f}"
            )
        rows.append(row)
    means = zip(NOISES, np.mean(list(PAPER.values()), 0), strict=True)
    last = {f"noise {noise}": f"{np.mean(ours[noise]):.3f} ({paper:.3f})" for noise, paper in means}
    rows.append({"h": "mean", "k": ""} | last)
    show(f"Share of right edits (the paper's) / share of perfect trials, {TRIALS} trials", rows)


def chosen_counts():
    kinds = {
        f"quadratic, noise {o}": lambda s, o=o: gj.synthetic.quadratic(noise=o, seed=s)
        for o in NOISES[:3]
    }
    kinds["realistic, 20 genes"] = lambda s: gj.synthetic.realistic(20, s, stimuli="none")
    rows, method = [], gj.DPLSQ(max_additions=2)
    for name, generate in kinds.items():
        right, wrong = np.mean([edits(generate(s), method, 2, 2, s) for s in range(100, 110)], 0)
        rows.append({"data": name, "right edits (of 4)": right, "wrong edits": wrong})
    show("The default criterion, with 2 false and 2 missing edges, mean of 10 trials", rows)


if __name__ == "__main__":
    known_counts()
    chosen_counts()
