"""Every method on every awkward input. Each cell is a sound result, a refusal, or a FAULT.

python -m experiments.awkward [METHOD ...]
"""

import sys
import traceback
import warnings
from dataclasses import replace
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import show
from grnjax.methods.registry import METHODS, method_class

SHORT_SEARCH = {"generations": 20}


def awkward_inputs():
    """Keyword arguments of `infer`, by the name of what is awkward. Most share one shape."""
    data = gj.synthetic.realistic(genes=4, series=4, times=np.linspace(0, 6, 9)).data
    first, second = data.genes[:2]

    def with_last(values):
        return replace(data, levels=np.column_stack([data.levels[:, :-1], values]))

    def with_series(change):
        return replace(data, series=[replace(series, **change(series)) for series in data.series])

    gaps = np.random.default_rng(0).random(data.levels.shape) < 0.1
    slow = with_series(lambda series: {"times": series.times * 3600})
    tables = {
        "plain": data,
        "one gene": data.select([first]),
        "two time points": gj.Expression.from_series([([0, 1], data.levels[:2])]),
        "no series": replace(data, series=()),
        "constant gene": with_last(np.full(len(gaps), 2.0)),
        "zero gene": with_last(np.zeros(len(gaps))),
        "empty gene": with_last(np.full(len(gaps), np.nan)),
        "all constant": replace(data, levels=np.ones(gaps.shape)),
        "duplicate": with_last(data.levels[:, 0]),
        "gaps": replace(data, levels=np.where(gaps, np.nan, data.levels)),
        "huge units": replace(slow, levels=data.levels * 1e12),
        "tiny units": replace(data, levels=data.levels * 1e-12),
        "negative": replace(data, levels=np.log2(data.levels / data.levels.mean()), scale="log"),
    }
    forbidden = pd.DataFrame({"regulator": [first], "target": [second], "forbidden": True})
    return {name: {"data": table} for name, table in tables.items()} | {
        "one regulator": {"data": data, "regulators": [second]},
        "one target": {"data": data, "targets": [second]},
        "forbidden edge": {"data": data, "prior": gj.KnownEdges(forbidden)},
    }


def quick(name):
    """The method's defaults, with a long search cut short."""
    kind = method_class(name)
    return kind(**{k: v for k, v in SHORT_SEARCH.items() if k in kind.__dataclass_fields__})


def outcome(method, case, arguments, plain=None):
    """Run to a saved folder and its report. Raises if the result is unsound."""
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            gj.infer(method=method, out=folder, progress="off", **arguments)
        except gj.InputError as error:
            return None, f"refused: {error}"
        net = gj.load(folder)
    called = net.called
    if case in ("constant gene", "zero gene", "empty gene", "all constant"):
        idle = net.data.genes[-1]
        assert idle not in {*called["regulator"], *called["target"]}, "a flat gene has an edge"
    if case.endswith("units") and plain is not None:
        agreement = np.corrcoef(net.scores.ravel(), plain.scores.ravel())[0, 1]
        assert agreement > 0.9, f"the units changed the scores: r = {agreement:.2f}"
    return net, f"{len(called)} called"


def main(names):
    cases, rows, faults = awkward_inputs(), {}, 0
    for name in names or METHODS:
        plain = None
        for case, arguments in cases.items():
            try:
                net, cell = outcome(quick(name), case, arguments, plain)
                plain = net if case == "plain" else plain
            except Exception:
                cell, faults = f"FAULT: {traceback.format_exc(limit=-2)}", faults + 1
            print(f"{name}, {case}: {cell}", file=sys.stderr, flush=True)
            rows.setdefault(case, {"input": case})[name] = cell.partition(":")[0]
    show("Awkward inputs", list(rows.values()))
    return faults


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) > 0)
