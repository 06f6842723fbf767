"""What each device of Bayes gains, on several families of simulators.

    python -m experiments.accuracy.ablations [--devices NAME ...] [--families NAME ...]

A cell gives the mean AUPR, then the true and the false calls of all its networks.

The families with a `fresh` seed are simulations that played no part in tuning: 20-gene circuits,
the same with knockouts, lab studies, panels with a hidden cause or a shift, and two kinds of data
with no network. The runs are short, so differences under about 0.03 are noise.
"""

import argparse
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np

import grnjax as gj
from experiments.accuracy.datasets import FIRST_SEED, SETS, Case
from experiments.common import show
from grnjax.methods.bayes import columns, hierarchy, method
from grnjax.preprocess import levels

synthetic = gj.synthetic


def fresh(simulate, count):
    return lambda: [Case("", simulate(seed=FIRST_SEED + number)) for number in range(count)]


FAMILIES = {
    "circuits": fresh(synthetic.realistic, 3),
    "knockouts": fresh(partial(synthetic.realistic, series=3, knockouts=20), 2),
    "lab": fresh(synthetic.lab_study, 4),
    "hidden": fresh(partial(synthetic.panel, hidden_causes=1), 4),
    "shifted": fresh(partial(synthetic.panel, shift=0.3), 2),
    "rhythm": fresh(partial(synthetic.null, "drifting rhythm"), 3),
    "branches": fresh(partial(synthetic.null, "branches"), 3),
    "millar-low": SETS["millar-low"],
    "millar-high": SETS["millar-high"],
    "dream4-10": SETS["dream4-10"],
    "dream4-100": SETS["dream4-100"],
    "bsubtilis": SETS["bsubtilis"],
}


def _cold(odds):
    return lambda model, now: odds(
        model._replace(temperature=1.0, repeats=0.0), now._replace(inflation=1.0)
    )


# What each loss sets among the priors, or replaces in the code.
DEVICES = {
    "intact": {},
    "markers": {"lifetimes": (1e-3,), "direct": 0.999},
    "witnesses": {"witnesses": 0, "patterns": 0},
    "lags": {"lags": (0.0,), "marker_lags": (0.2,)},
    "Hill shapes": {"centres": ()},
    "hubs": {"hub_shape": 1000.0},
    "sign habits": {"habit": 1e6},
    "reach": {"reach": 0.0},
    "carry": {"carries": (0.0,)},
    "smooth noise": {"drifts": (), "trends": ()},
    "departures": {"departures": ()},
    "common noise": {"common": ()},
    "unexplainable share": {"unexplainable": 0.0},
    "unreported stimuli": (columns, "STEP_HEIGHT", lambda _: 0.0),
    "tempering": (hierarchy.Model, "odds", _cold),
    "z-scores of strains": (method, "responses", lambda z: lambda *given: np.nan * z(*given)),
    "shifts": (levels, "log_sizes_of_shifts", lambda _: lambda logs, _: np.zeros(len(logs))),
}


def cell(bayes, cases):
    areas, called, true = [], 0, 0
    for case in cases:
        network = case.infer(bayes)
        called += len(network.called)
        if len(case.benchmark.truth.table):
            scores = gj.score(network, case.benchmark.truth)
            areas.append(scores.aupr)
            true += round(scores.called * scores.precision) if scores.called else 0
    return f"{np.mean(areas):.2f}, {true}/{called - true}" if areas else f"0/{called}"


def measure(loss, families):
    bayes = gj.Bayes(chains=2, sweeps=150, tolerance=1, offers=1)
    if isinstance(loss, dict):
        bayes = replace(bayes, priors=gj.Priors(**loss))
        return {name: cell(bayes, cases) for name, cases in families.items()}
    home, name, swap = loss
    with mock.patch.object(home, name, swap(getattr(home, name))):
        return measure({}, families)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", choices=DEVICES, default=list(DEVICES))
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=list(FAMILIES)[:-2])
    options = parser.parse_args()
    families = {name: FAMILIES[name]() for name in options.families}
    rows = [{"without": name} | measure(DEVICES[name], families) for name in options.devices]
    show("Bayes without each device", rows)


if __name__ == "__main__":
    main()
