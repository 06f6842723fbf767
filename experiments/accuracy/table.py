"""Every method on every data set that has a reference network.

    python -m experiments.accuracy.table --methods bayes forests --sets dream4-10 millar-low

AUPR, AUROC and seconds are means over a set's networks. The figures on calls are pooled.
"""

import argparse
from functools import partial
from itertools import pairwise

import numpy as np

import grnjax as gj
from experiments.accuracy.datasets import SETS
from experiments.accuracy.peers import PEERS
from experiments.common import show, timed
from grnjax.analysis.scoring import Comparison, compare, scores
from grnjax.methods.registry import METHODS, method_class

BANDS = (0, 0.05, 0.2, 0.5, 0.8, 1.0)


def pooled(comparisons):
    arrays = [np.concatenate(parts) for parts in zip(*(c[:-2] for c in comparisons), strict=True)]
    return Comparison(*arrays, *np.sum([c[-2:] for c in comparisons], axis=0))


def bands(comparison):
    """The edges in each band of probability."""
    band = np.digitize(comparison.score, BANDS[1:-1])
    return {
        f"{low:g} to {high:g}": band == number for number, (low, high) in enumerate(pairwise(BANDS))
    }


def calibration_error(comparison):
    """How far the mean probability is from the share true, over the bands from 0.2 up."""
    likely = list(bands(comparison).values())[2:]
    gaps = [abs((comparison.score - comparison.true)[band].sum()) for band in likely]
    return sum(gaps) / (np.sum(likely) or np.nan)


def calibration_row(comparison):
    def cell(band):
        if not band.any():
            return ""
        return f"{comparison.true[band].mean():.2f} of {band.sum():,}"

    return {name: cell(band) for name, band in bands(comparison).items()}


def forecast(method, case):
    data = case.benchmark.data
    chosen = (case.benchmark.regulators or data.genes, case.targets or data.genes)
    cost = method.cost(gj.Problem(data, *(np.sort(data.index(names)) for names in chosen)))
    return cost.seconds if cost else 0


def measure(method, cases, budget, seeds):
    """A row of the table, and the pooled edges if the method ran."""
    try:
        if (seconds := max(forecast(method, case) for case in cases)) > budget:
            return {"note": f"not run: forecast of {seconds:,.0f} s"}, None
        runs = [timed(partial(case.infer, method, seed=s)) for s in range(seeds) for case in cases]
    except gj.InputError as refusal:
        return {"note": f"refused: {str(refusal).split('. ')[0]}"}, None
    comparisons = [
        compare(network, case.benchmark.truth)
        for (network, _), case in zip(runs, cases * seeds, strict=True)
    ]
    each, edges = [scores(c) for c in comparisons], pooled(comparisons)
    calls = scores(edges)
    row = {
        "AUPR": np.mean([s.aupr for s in each]),
        "each": " ".join(f"{s.aupr:.2f}" for s in each),
        "chance": np.mean([s.chance for s in each]),
        "AUROC": np.mean([s.auroc for s in each]),
        "called": str(calls.called),
        "precision": calls.precision,
        "recall": calls.recall,
        "sign accuracy": calls.sign_accuracy if (runs[0][0].edges["sign"] != "").any() else np.nan,
        "calibration error": calibration_error(edges) if method.gives_probabilities else np.nan,
        "seconds": np.mean([seconds for _, seconds in runs]),
    }
    return row, edges


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = [*METHODS, *PEERS]
    parser.add_argument("--methods", nargs="+", choices=names, default=names, metavar="METHOD")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument(
        "--budget",
        type=float,
        default=600,
        help="leave out a grnjax method that forecasts more core-seconds than this for a network",
    )
    parser.add_argument("--seeds", type=int, default=1, help="runs per network")
    options = parser.parse_args()

    summary, calibration = [], []
    for name in options.sets:
        cases, rows = SETS[name](), []
        for label in options.methods:
            method = (PEERS.get(label) or method_class(label))()
            row, edges = measure(method, cases, options.budget, options.seeds)
            rows.append({"method": label} | row)
            if edges is not None and method.gives_probabilities:
                calibration.append({"set": name, "method": label} | calibration_row(edges))
        show(name, rows)
        chance = next((row["chance"] for row in rows if "chance" in row), np.nan)
        cells = {row["method"]: row.get("AUPR", row.get("note", "").split(":")[0]) for row in rows}
        summary.append({"set": name, "chance": chance} | cells)
    show("Mean AUPR", summary)
    if calibration:
        show("The share of edges that are true, by stated probability", calibration)


if __name__ == "__main__":
    main()
