"""The default method on whole genomes.

    python -m experiments.genome.scale --cases bsubtilis spellman simulated working-sets growth

Each case runs in a process of its own, so that its peak memory is its own. `--shrink 10` takes a
tenth of the targets, and of the regulators where every gene is one.
"""

import argparse
import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from joblib.externals.loky import get_reusable_executor

import grnjax as gj
from experiments.accuracy import datasets
from experiments.accuracy.datasets import FIRST_SEED, Case
from experiments.accuracy.peers import Forests
from experiments.accuracy.table import forecast
from experiments.common import data_folder, show, timed


def measured(case, method=None):
    """The network, and a row with what it took."""
    method = method or gj.Bayes()
    network, seconds = timed(lambda: case.infer(method))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return network, {
        "regulators": len(network.regulators),
        "targets": len(network.targets),
        "samples": len(network.data.samples),
        "seconds": seconds,
        "forecast core-seconds": forecast(method, case),
        "peak GB": peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
        "called": len(network.called),
    }


def scored(case, method=None):
    network, row = measured(case, method)
    scores = gj.score(network, case.benchmark.truth)
    return row | {"AUPR": scores.aupr, "chance": scores.chance, "precision": scores.precision}


def bsubtilis(shrink):
    """AUPR is on the 300 targets of experiments.accuracy, and the forests run on those alone."""
    (sample,) = datasets.bsubtilis()
    genes = sample.benchmark.data.genes
    network, row = measured(sample._replace(targets=tuple({*genes[::shrink], *sample.targets})))
    edges = network.edges[network.edges["target"].isin(sample.targets)]
    part = gj.Network(network.regulators, sample.targets, edges, network.data)
    few = sample._replace(targets=sample.targets[::shrink])
    forests, seconds = timed(lambda: few.infer(Forests()))
    seconds *= row["targets"] / len(few.targets)
    get_reusable_executor().shutdown()  # or this process waits minutes for the idle workers
    peer = {
        "forests' AUPR": gj.score(forests, sample.benchmark.truth).aupr,
        "forests, seconds scaled up": seconds,
        "speed-up": seconds / row["seconds"],
    }
    return [row | {"AUPR": gj.score(part, sample.benchmark.truth).aupr} | peer]


def spellman(shrink):
    data = gj.read(data_folder() / "spellman" / "spellman.txt.gz")
    (reference,) = datasets.spellman()
    benchmark = gj.synthetic.Benchmark(data.select(data.genes[::shrink]), reference.benchmark.truth)
    return [measured(Case("spellman", benchmark))[1]]


def simulation(genes, regulators):
    """10 series of 20 samples."""
    design = {"regulators": regulators, "series": 10, "times": np.linspace(0, 9.5, 20)}
    return Case("simulated", gj.synthetic.realistic(genes, FIRST_SEED, **design))


def simulated(shrink):
    return [scored(simulation(20_000 // shrink, min(1500, 20_000 // shrink)))]


def working_sets(shrink):
    """12 offers per regulator are as many columns as a full sweep has."""
    case = simulation(1000 // shrink, 100)
    settings = {"working sets": None, "12 offers per regulator": 12}
    return [
        {"sweep": name} | scored(case, gj.Bayes(offers=offers)) for name, offers in settings.items()
    ]


def growth(shrink):
    """The same data and defaults, with a tenth of the targets and with all."""
    case = simulation(4000 // shrink, 200)
    genes = case.benchmark.data.genes
    rows = [measured(case._replace(targets=genes[::every]))[1] for every in (10, 1)]
    return [row | {"times the first": row["seconds"] / rows[0]["seconds"]} for row in rows]


CASES = {
    case.__name__.replace("_", "-"): case
    for case in (bsubtilis, spellman, simulated, working_sets, growth)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--shrink", type=int, choices=range(1, 11), default=1, metavar="1-10")
    options = parser.parse_args()
    for name in options.cases:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            show(name, process.submit(CASES[name], options.shrink).result())


if __name__ == "__main__":
    main()
