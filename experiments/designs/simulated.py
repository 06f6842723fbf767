"""The default method on the small, confounded studies that labs run.

    python -m experiments.designs.simulated --cases lab nulls --networks 10

Each figure is over fresh simulated networks. A group of regulators is true if one of them
regulates its target.

Replicates help because genes that fluctuate together between cultures are evidence of their own.
The rule for groups was chosen after seeing the nulls. The shuffled prior keeps the true hubs.
"""

import argparse
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.accuracy.datasets import FIRST_SEED, Case
from experiments.accuracy.peers import Correlation
from experiments.common import show

synthetic = gj.synthetic
STUDIES = {
    "lab study": lambda seed: synthetic.lab_study(seed=seed),
    "lab study, two treatments": lambda seed: synthetic.lab_study(seed=seed, control=False),
    "lab study, 18 unreplicated times": lambda seed: synthetic.lab_study(
        seed=seed, times=np.r_[0, np.geomspace(0.25, 24, 17)], replicates=1
    ),
    "20 genes, 8 series": lambda seed: synthetic.realistic(seed=seed),
}
BASES = ("lab study", "20 genes, 8 series")


def outcome(benchmark, prior=None):
    network = Case("", benchmark, prior=prior).infer()
    truth = set(benchmark.truth.table[["regulator", "target"]].itertuples(index=False, name=None))
    edges = [
        pair in truth
        for pair in zip(network.called["regulator"], network.called["target"], strict=True)
    ]
    groups = [
        any((regulator, target) in truth for regulator in regulators)
        for regulators, target in called_groups(network)
    ]
    scores = gj.score(network, benchmark.truth) if truth else None
    return {
        "genes": len(network.targets),
        "AUPR": scores.aupr if scores else np.nan,
        "chance": scores.chance if scores else np.nan,
        "edges": len(edges),
        "groups": len(groups),
        "calls": len(edges) + len(groups),
        "true": sum(edges) + sum(groups),
    }


def called_groups(network):
    groups = network.tables.get("groups", pd.DataFrame(columns=["regulators", "target"]))
    return zip(
        (names.split(" or ") for names in groups["regulators"]), groups["target"], strict=True
    )


def outcomes(seeds, make):
    """A row per seed, where `make(seed)` gives a benchmark and a prior."""
    return pd.DataFrame([outcome(*make(seed)) for seed in seeds])


@cache
def plain(study, seeds):
    return outcomes(seeds, lambda seed: (STUDIES[study](seed), None))


def share_true(runs):
    return runs["true"].sum() / (runs["calls"].sum() or np.nan)


def change(before, after):
    gain = after["AUPR"] - before["AUPR"]
    extra = (after - before).sum() * 100 / before["genes"].sum()
    return {
        "AUPR before": before["AUPR"].mean(),
        "AUPR after": after["AUPR"].mean(),
        "change": gain.mean(),
        "standard error": gain.sem(),
        "added calls per 100 genes": extra["calls"],
        "of them false": extra["calls"] - extra["true"],
        "share of calls true": share_true(after),
    }


def lab(seeds):
    def row(study):
        runs = plain(study, seeds)
        cases = [Case("", STUDIES[study](seed)) for seed in seeds]
        peer = [gj.score(case.infer(Correlation()), case.benchmark.truth).aupr for case in cases]
        return {
            "design": study,
            "AUPR": runs["AUPR"].mean(),
            "standard error": runs["AUPR"].sem(),
            "correlation": np.mean(peer),
            "chance": runs["chance"].mean(),
            "edges called per run": runs["edges"].mean(),
            "groups per run": runs["groups"].mean(),
            "share true": share_true(runs),
        }

    studies = [study for study in STUDIES if study.startswith("lab")]
    show("2 conditions, 36 samples (aims: AUPR 0.30, share true 0.8)", list(map(row, studies)))


def nulls(seeds):
    makers = {
        "own transients, lab study": lambda seed: synthetic.lab_study(seed=seed, network=False)
    }
    for kind in synthetic.NULLS:
        makers[kind] = lambda seed, kind=kind: synthetic.null(kind, seed=seed)
    makers["factors, 20 regulators of 300 genes"] = lambda seed: replace(
        many := synthetic.null("factors", 300, seed), regulators=many.data.genes[:20]
    )
    rows = []
    for name, make in makers.items():
        runs = outcomes(seeds, lambda seed, make=make: (make(seed), None))
        rows.append(
            {
                "case": name,
                "edges per run": runs["edges"].mean(),
                "groups per run": runs["groups"].mean(),
                "calls per 100 genes": 100 * runs["calls"].sum() / runs["genes"].sum(),
                "most in a run": runs["calls"].max(),
            }
        )
    show("No network (aims: under 1 call per lab study, at most 1 per 100 genes)", rows)


def priors(seeds):
    rows = []
    for study in BASES:
        make = STUDIES[study]
        kinds = {"shuffled": synthetic.shuffled_prior, "half right": synthetic.partly_right_prior}
        for name, prior in kinds.items():
            after = outcomes(seeds, lambda s, m=make, p=prior: (m(s), p(m(s), seed=s)))
            rows.append({"design": study, "prior": name} | change(plain(study, seeds), after))
        before = outcomes(seeds, lambda s, m=make: (synthetic.scrambled(m(s), s), None))
        after = outcomes(seeds, lambda s, m=make: (synthetic.scrambled(m(s), s), m(s).truth))
        rows.append({"design": study, "prior": "good, on pure noise"} | change(before, after))
    show("Priors (aims: a bad one adds at most 1 call per 100 genes and costs 0.02)", rows)


def nuisances(seeds):
    kinds = {"library sizes": synthetic.with_library_sizes, "batches": synthetic.with_batches}
    rows = []
    for study in BASES:
        for name, spoil in kinds.items():
            after = outcomes(seeds, lambda s, m=STUDIES[study], f=spoil: (f(m(s), seed=s), None))
            rows.append({"design": study, "nuisance": name} | change(plain(study, seeds), after))
    show("Library sizes that differ by 30%, and batch offsets (aim: a cost of at most 0.02)", rows)


def main():
    cases = {case.__name__: case for case in (lab, nulls, priors, nuisances)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--networks", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    for name in options.cases:
        cases[name](range(options.first_seed, options.first_seed + options.networks))


if __name__ == "__main__":
    main()
