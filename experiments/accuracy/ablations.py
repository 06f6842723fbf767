"""Switch off each device of Bayes in turn, and see which floors of its accuracy tests break.

    python -m experiments.accuracy.ablations [--seeds 5] [--devices NAME ...]

It fails unless the intact method passes every test, and each loss takes a simulation's figure
below its floor, under every sampler seed. With GRNJAX_DATA it shows DREAM4's figures too.
"""

import argparse
import io
import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from experiments.common import show
from grnjax.methods.bayes import chain, columns, method
from grnjax.preprocess.levels import standardise
from grnjax.preprocess.points import Points

TESTS = Path(__file__).parents[2] / "tests" / "methods" / "bayes" / "test_accuracy.py"
INTACT = "intact"


def without_knockout_scores(patch):
    """Strains are rows of the regression, but set no prior odds or signs."""
    responses = method.responses
    patch.setattr(method, "responses", lambda *inputs: np.nan * responses(*inputs))


def without_knockout_rows(patch):
    """Strains set prior odds and signs, but the regression sees only the series."""
    infer, responses = gj.infer, method.responses

    def on_series(data, *settings, **options):
        points = Points.of(data)
        moved = responses(gj.Problem.of(data), points, standardise(data, points))
        patch.setattr(method, "responses", lambda *_: moved)
        return infer(data.subset(data.series), *settings, **options)

    patch.setattr(gj, "infer", on_series)


def without_hubs(patch):
    """Every regulator keeps the popularity that it starts with."""
    redraw = chain.redraw_hierarchy

    def evenly(old, prior, *rest):
        new = redraw(old, prior, *rest)
        return new._replace(popularity=jnp.where(prior.hubs, prior.popularity, new.popularity))

    patch.setattr(chain, "redraw_hierarchy", evenly)


def without_lags(patch):
    """Regulators act at once. `LAGS` itself cannot be zeroed, as stimuli divide by it."""
    responses = columns._responses

    def at_once(points, course, natural, lags, centres):
        return responses(points, course, natural, (0.0,) * len(lags), centres)

    patch.setattr(columns, "_responses", at_once)


def without_hill_shapes(patch):
    patch.setattr(columns, "CENTRES", (None,) * len(columns.CENTRES))


DEVICES = {
    INTACT: lambda _: None,
    "knockout-scores": without_knockout_scores,
    "knockout-rows": without_knockout_rows,
    "hubs": without_hubs,
    "lags": without_lags,
    "hill-shapes": without_hill_shapes,
}


class Recorder:
    """A pytest plugin that keeps the tests' figures. A test that ends without any is an error."""

    def __init__(self):
        self.figures, self.errors = [], []

    def pytest_runtest_makereport(self, item, call):
        if call.when == "call":
            test = {"test": item.name, "failed": call.excinfo is not None}
            test["simulated"] = "data_folder" not in item.fixturenames
            for name, (value, floor) in item.user_properties:
                self.figures.append(test | {"figure": name, "value": value, "floor": floor})

    def pytest_runtest_logreport(self, report):
        if report.failed and not report.user_properties:
            self.errors.append(report.longreprtext)


def measure(device, seeds):
    """A row for each figure under each seed."""
    jax.clear_caches()  # or a sweep that was compiled earlier would escape the patch
    rows = []
    for seed in range(seeds):
        recorder = Recorder()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(io.StringIO()) as output:
            patch.setattr(gj, "infer", partial(gj.infer, seed=seed))
            DEVICES[device](patch)
            pytest.main([str(TESTS), "-p", "no:cacheprovider"], plugins=[recorder])
        if recorder.errors or not recorder.figures:
            sys.exit(f"{device}, seed {seed}: the tests did not run through.\n{output.getvalue()}")
        failed = sorted({row["test"] for row in recorder.figures if row["failed"]})
        print(f"{device}, seed {seed}: {len(failed)} failed", *failed, sep="\n  ", flush=True)
        rows += [row | {"device": device, "seed": seed} for row in recorder.figures]
    return rows


def cell(runs):
    """The range over seeds, in bold if all of it is below the floor."""
    text = " to ".join(dict.fromkeys(f"{value:.3f}" for value in runs["value"].agg(["min", "max"])))
    return f"**{text}**" if runs["broken"].all() else text


def as_required(device, runs):
    if device == INTACT:
        return not runs["failed"].any()
    noticed = runs["broken"] & runs["failed"] & runs["simulated"]
    return noticed.groupby(runs["seed"]).any().all()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help="how many sampler seeds to try")
    parser.add_argument("--devices", nargs="+", choices=DEVICES, default=list(DEVICES))
    options = parser.parse_args()
    runs = pd.DataFrame([row for name in options.devices for row in measure(name, options.seeds)])
    runs["broken"] = ~(runs["value"] >= runs["floor"])
    rows = [
        {"figure": figure, "floor": floor}
        | {device: cell(part) for device, part in group.groupby("device", sort=False)}
        for (figure, floor), group in runs.groupby(["figure", "floor"], sort=False)
    ]
    show("Each figure, with the method intact and without each device", rows)
    if wrong := [name for name, part in runs.groupby("device") if not as_required(name, part)]:
        sys.exit(f"The floors must pass the intact method alone, but misjudge: {', '.join(wrong)}.")


if __name__ == "__main__":
    main()
