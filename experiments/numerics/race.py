"""A piece of ours against a library's, each swapped into the function that calls it."""

import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from unittest import mock

import equinox as eqx
import jax
import numpy as np

import grnjax as gj
from experiments.common import timed

FEWEST_ROUNDS, SECONDS = 3, 1.0


class _Called(Exception):
    pass


def inferring(data, method, **options):
    return partial(gj.infer, data, method, progress="off", workers=1, **options)


def first_call(module, name, run, wanted=lambda *arguments: True):
    """The first `wanted` arguments with which `run` calls `module.name`. The run ends there."""
    function, found = getattr(module, name), []

    def spy(*arguments, **options):
        if wanted(*arguments):
            found.append(arguments)
            raise _Called
        return function(*arguments, **options)

    with mock.patch.object(module, name, spy), suppress(_Called):
        run()
    return found[0]


def compiled(function, *arguments):
    """A call of the function as it stands now, which outlives a later swap."""
    return partial(eqx.filter_jit(function).lower(*arguments).compile(), *arguments)


@contextmanager
def swapped(swap):
    """`swap` is None, or a module, a name in it, and the function that takes its place."""
    # Tracing is cached for inner functions too, and they would keep the form before.
    jax.clear_caches()
    eqx.clear_caches()
    if swap is None:
        yield
        return
    with mock.patch.object(*swap[:2], wraps=swap[2]) as spy:
        yield
    assert spy.called, f"{swap[1]} was not called"


def race(job, build, swaps, *, tolerance, outcome=lambda result: result):
    """A row for our code, and one for each of the `swaps`. Stops if their outcomes differ.

    `build` compiles the caller and gives a call of it. The calls take turns, and the best counts.
    """
    calls, compiling = {}, {}
    for form, swap in {"ours": None, **swaps}.items():
        with swapped(swap):
            calls[form], compiling[form] = timed(build)
    return tabulated(job, calls, compiling, tolerance, outcome)


def tabulated(job, calls, compiling, tolerance, outcome):
    results, warm = {}, dict.fromkeys(calls, np.inf)
    rounds, end = 0, time.monotonic() + SECONDS
    while rounds < FEWEST_ROUNDS or time.monotonic() < end:
        rounds += 1
        for form, call in calls.items():
            results[form], seconds = timed(lambda call=call: jax.block_until_ready(call()))
            warm[form] = min(warm[form], seconds)
    rows = []
    for form in calls:
        gap = difference(outcome(results[form]), outcome(results["ours"]))
        if not gap <= tolerance:
            sys.exit(f"{job}: {form} differs from ours by {gap:.2g}.")
        rows.append(
            {
                "job": job if form == "ours" else "",
                "form": form,
                "compile s": round(compiling.get(form, np.nan), 2),
                "warm ms": 1e3 * warm[form],
                "times ours": warm[form] / warm["ours"],
                "difference": "" if form == "ours" else f"{gap:.1g}",
            }
        )
    return rows


def difference(found, expected):
    """The largest difference in any array, relative to that array's largest finite entry."""
    gaps = []
    for pair in zip(jax.tree.leaves(expected), jax.tree.leaves(found), strict=True):
        ours, theirs = (np.nan_to_num(x, nan=np.nan, posinf=0, neginf=0) for x in pair)
        gaps.append(np.abs(ours - theirs).max() / max(np.abs(ours).max(), 1e-300))
    return float(np.max(gaps))
