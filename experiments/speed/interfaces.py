"""Every method and verb, through the command line and Python, cold and warm.

python -m experiments.speed.interfaces [--genes 10 100] [--only NAME ...] [--most SECONDS]

cold command: the whole process, with an empty compile cache. warm command: the same again.
first call: in a new Python process with the cache, after `import grnjax`. warm call: the second.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import show
from experiments.speed.processes import measure
from grnjax.methods.registry import METHODS, method_class

CALL_TWICE = """
import time
import grnjax as gj
for _ in range(2):
    start = time.perf_counter()
    {call}
    print(time.perf_counter() - start)
"""


def write_study(genes, folder):
    study = gj.synthetic.realistic(genes, seed=genes)
    data = study.data
    blocks = [data.to_frame().iloc[s.samples].set_axis(s.times) for s in data.series]
    pd.concat(blocks).rename_axis("time").to_csv(folder / "data.csv")
    study.truth.table[["regulator", "target"]].to_csv(folder / "gold.csv", index=False)
    halved = data.to_frame().iloc[0] * np.where(np.arange(genes) < 3, 0.5, 1)
    halved.rename_axis("gene").rename("level").to_csv(folder / "target.csv")
    return data


def jobs(folder, gene):
    """Each job's command line and its Python call. The verbs use the default method's run."""
    data, gold, run = (str(folder / name) for name in ("data.csv", "gold.csv", "bayes"))
    graph, target = str(folder / "network.graphml"), str(folder / "target.csv")

    def out(name):
        return ["--out", folder / name, "--overwrite"]

    methods = {
        name: (["infer", data, "--method", name, *out(name)], f"gj.infer({data!r}, {name!r})")
        for name in METHODS
    }
    return methods | {
        "inspect": (["inspect", data], f"gj.read({data!r})"),
        "changes": (["changes", data, *out("changes")], f"gj.changes({data!r})"),
        "complete": (
            ["complete", data, "--network", gold, *out("complete")],
            f"gj.complete({data!r}, {gold!r})",
        ),
        "score": (["score", run, gold], f"gj.score({run!r}, {gold!r})"),
        "report": (["report", run], f"gj.report({run!r})"),
        "export": (["export", run, "--to", graph], f"gj.export({run!r}, {graph!r})"),
        "suggest": (["suggest", run], f"gj.suggest({run!r})"),
        "fit": (["fit", run], f"gj.fit(gj.load({run!r}))"),
        "simulate": (
            ["simulate", run, "--knockout", gene],
            f"gj.simulate({run!r}, knockout={gene!r})",
        ),
        "steer": (["steer", run, "--to", target], f"gj.steer({run!r}, {target!r})"),
    }


def obstacle(name, data, most):
    """Why a method is not timed at this size, if it is not."""
    try:
        cost = method_class(name)().cost(gj.Problem.of(data)) if name in METHODS else None
    except gj.InputError:
        return "refused"
    return f"not run: forecast {cost.seconds:.0f} core-s" if cost and cost.seconds > most else None


def times(command, call, cache):
    cold, warm = (measure(["-m", "grnjax", *command], cache) for _ in range(2))
    first, second = measure(["-c", CALL_TWICE.format(call=call)], cache).output.split()
    return {
        "cold command, s": cold.seconds,
        "warm command, s": warm.seconds,
        "first call, s": float(first),
        "warm call, s": float(second),
        "peak MB": str(max(cold.megabytes, warm.megabytes)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genes", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--only", nargs="+", help="methods and verbs; verbs need bayes")
    parser.add_argument("--most", type=float, default=120, help="skip longer forecasts")
    options = parser.parse_args()
    for genes in options.genes:
        rows = []
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            data = write_study(genes, folder)
            for name, job in jobs(folder, data.genes[0]).items():
                if options.only is None or name in options.only:
                    reason = obstacle(name, data, options.most)
                    cells = {"note": reason} if reason else times(*job, folder / f"{name}-cache")
                    rows.append({"job": name} | cells)
                    print(rows[-1], file=sys.stderr, flush=True)
        show(f"{genes} genes, {len(data.samples)} samples", rows)


if __name__ == "__main__":
    main()
