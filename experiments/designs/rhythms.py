"""Real rhythms: whether the Millar clock's edges are called, and whether yeast's calls reproduce.

Spellman's cells were synchronised in four ways. Each series is analysed alone, on the genes that
respond most clearly to time, and its edges are looked up in the result of the other three. Chance
is the same look-up with each regulator's targets drawn at random, so that shared hubs earn nothing.
"""

import argparse

import numpy as np

import grnjax as gj
from experiments.accuracy.datasets import SETS, spellman, with_data
from experiments.common import show

BEST = 100


def millar():
    rows = []
    for name in ("millar-low", "millar-high"):
        (case,) = SETS[name]()
        scores = gj.score(case.infer(), case.benchmark.truth)
        figures = {key: getattr(scores, key) for key in ("aupr", "called", "precision", "recall")}
        rows.append({"set": name} | figures)
    show("The Millar clock, 15 true edges", rows)


def overlap(chosen, found):
    """The share of the `chosen` edges that are `found`, and that share by chance."""
    if not chosen.any():
        return np.nan, np.nan
    return found[chosen].mean(), np.average(found.mean(axis=1), weights=chosen.sum(axis=1))


def best(network):
    scores = network.scores
    return scores >= np.sort(scores, axis=None)[-BEST]


def yeast(genes):
    (case,) = spellman()
    data = case.benchmark.data
    tests = gj.changes(data, "start").groupby(["gene", "condition"])["p_value"].first()
    p_value = np.log(tests).groupby("gene").sum().reindex(case.targets, fill_value=0).to_numpy()
    targets = tuple(case.targets[place] for place in np.argsort(p_value, kind="stable")[:genes])
    case = case._replace(targets=targets)
    rows = []
    for series in data.series:
        alone = with_data(case, data.subset([series])).infer()
        rest = with_data(case, data.subset(s for s in data.series if s is not series)).infer()
        calls = overlap(alone.matrix("called"), rest.matrix("called"))
        ranking = overlap(best(alone), best(rest))
        rows.append(
            {
                "series": series.name,
                "called": len(alone.called),
                "called by the rest": len(rest.called),
                "share of calls reproduced": calls[0],
                "chance": calls[1],
                f"share of best {BEST} reproduced": ranking[0],
                "its chance": ranking[1],
            }
        )
    regulators = len(case.benchmark.regulators)
    show(f"Spellman, {regulators} regulators and {len(targets)} targets", rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, default=150, help="how many yeast targets")
    genes = parser.parse_args().genes
    millar()
    yeast(genes)


if __name__ == "__main__":
    main()
