"""Every method on every awkward input. Each must end as `REQUIRED` says, or its cell is a FAULT.

python -m experiments.awkward [METHOD ...]
"""

import re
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

SOUND = None
"""A result that passes the checks in `outcome`. Any other outcome is a pattern for the cause that
the refusal must name."""
FLAT = ("constant gene", "zero gene", "empty gene", "all constant")


def everyone(ending):
    return dict.fromkeys(METHODS, ending)


REQUIRED = {
    "plain": everyone(SOUND),
    "one gene": everyone(SOUND),
    "two time points": everyone("Too few time points")
    | {"bayes": "3 or more distinct times"}
    # These ignore time, and count samples.
    | dict.fromkeys(("aracne", "genenet"), "at least 4 samples")
    # These take any series with an interval, and warn that it cannot decide the network.
    | dict.fromkeys(("spem", "stree"), SOUND),
    "no series": everyone("series .*two or more distinct times")
    # These learn from steady states too.
    | dict.fromkeys(("bayes", "aracne", "genenet"), SOUND),
    "constant gene": everyone(SOUND),
    "zero gene": everyone(SOUND),
    "empty gene": everyone(SOUND),
    # Bayes measures effects in standard deviations, which are all 0. The rest call no edge.
    "all constant": everyone(SOUND) | {"bayes": "No gene's level changes"},
    "duplicate": everyone(SOUND),
    "gaps": everyone(SOUND),
    "huge units": everyone(SOUND),
    "tiny units": everyone(SOUND),
    # An S-system raises levels to powers.
    "negative": everyone(SOUND) | dict.fromkeys(("spem", "stree"), "cannot use negative"),
    "one regulator": everyone(SOUND),
    "one target": everyone(SOUND),
    "forbidden edge": everyone(SOUND),
}
"""How each method must end on each input."""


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


def outcome(name, case, arguments, plain=None):
    """Run to a saved folder and its report. Raises unless it ends as `REQUIRED` says.

    `plain` is the method's result on the plain input, which other units must agree with.
    """
    cause = REQUIRED[case][name]
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            gj.infer(method=quick(name), out=folder, progress="off", **arguments)
        except gj.InputError as error:
            assert cause is not SOUND, f"it must give a result, but refused: {error}"
            assert re.search(cause, str(error)), f"the refusal must say {cause!r}, not: {error}"
            return None, f"refused: {error}"
        net = gj.load(folder)
    assert cause is SOUND, f"it must refuse with {cause!r}, but gave a result"
    called = net.called
    pairs = set(zip(called["regulator"], called["target"], strict=True))
    if case in FLAT:
        flat = net.data.genes if case == "all constant" else net.data.genes[-1:]
        assert not {gene for pair in pairs for gene in pair} & {*flat}, "a flat gene has an edge"
    if case == "two time points":
        assert not pairs, "one interval decided an edge"
        assert net.warnings, "nothing warns that the data are too few"
    if case.endswith("units"):
        assert plain is not None, "there is no plain result to compare with"
        agreement = np.corrcoef(net.scores.ravel(), plain.scores.ravel())[0, 1]
        assert agreement > 0.9, f"the units changed the scores: r = {agreement:.2f}"
    for role in ("regulators", "targets"):
        if role in arguments:
            assert list(getattr(net, role)) == arguments[role], (
                f"the {role} are not those asked for"
            )
    if case == "forbidden edge":
        banned = arguments["prior"].table.iloc[0]
        assert (banned["regulator"], banned["target"]) not in pairs, "a forbidden edge is called"
    return net, f"{len(called)} called"


def main(names):
    cases, rows, faults = awkward_inputs(), {}, 0
    for name in names or METHODS:
        plain = None
        for case, arguments in cases.items():
            try:
                net, cell = outcome(name, case, arguments, plain)
                plain = net if case == "plain" else plain
            except Exception:
                cell, faults = f"FAULT: {traceback.format_exc(limit=-2)}", faults + 1
            print(f"{name}, {case}: {cell}", file=sys.stderr, flush=True)
            rows.setdefault(case, {"input": case})[name] = cell.partition(":")[0]
    show("Awkward inputs", list(rows.values()))
    return faults


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]) > 0)
