"""Bayes against the forests on a 100-gene DREAM4 network, both on all cores.

The forests fit each target alone, so they are timed on a sample of the targets and scaled up;
`--targets 100` times them all.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import grnjax as gj
from experiments.accuracy.datasets import dream
from experiments.accuracy.peers import Forests
from experiments.common import data_folder, show, timed


def command(arguments, environment):
    """The seconds and the peak gigabytes of a whole process."""

    def run():
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(arguments, env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"Failed: {' '.join(map(str, arguments))}")
        return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)

    return timed(run)[::-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, default=24, help="how many the forests fit")
    count = parser.parse_args().targets

    # A child's peak memory starts from its parent's, so the commands go before any other work.
    table = data_folder() / "dream4" / "size100" / "net1" / "timeseries.tsv"
    with tempfile.TemporaryDirectory() as folder:
        cache = {"JAX_COMPILATION_CACHE_DIR": f"{folder}/cache"}
        infer = [Path(sys.executable).with_name("grnjax"), "infer", table, "--out"]
        cold, whole = (command([*infer, f"{folder}/{out}"], cache) for out in ("cold", "warm"))
    imports = command([sys.executable, "-c", "import pandas, sklearn.ensemble"], {})[0]

    case = dream(4, 100)[0]
    sample = case._replace(targets=case.benchmark.data.genes[:count])
    case.infer()
    bayes, warm = timed(case.infer)
    with_few = case._replace(targets=sample.targets[: os.cpu_count()])
    with_few.infer(Forests())  # starts the worker processes
    forests, seconds = timed(lambda: sample.infer(Forests()))
    peer = seconds * 100 / count

    def row(name, ours, theirs):
        return {"run": name, "Bayes, s": ours, "forests, s": theirs, "speed-up": theirs / ours}

    rows = [
        row("warm", warm, peer),
        row("whole command, warm compile cache", whole[0], peer + imports) | {"peak GB": whole[1]},
        row("whole command, cold compile cache", cold[0], peer + imports) | {"peak GB": cold[1]},
    ]
    show(f"DREAM4 network 1, 100 genes; forests timed on {count} targets and scaled up", rows)

    truth = case.benchmark.truth
    edges = bayes.edges[bayes.edges["target"].isin(sample.targets)]
    same = gj.Network(bayes.regulators, forests.targets, edges, bayes.data)
    networks = {
        "Bayes": bayes,
        f"Bayes, {count} targets": same,
        f"forests, {count} targets": forests,
    }
    show("AUPR", [{name: gj.score(network, truth).aupr for name, network in networks.items()}])


if __name__ == "__main__":
    main()
