"""Every method, and the verbs that run a model, as jobs on simulated data."""

import argparse
import warnings
from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np

import grnjax as gj
from grnjax.methods.registry import METHODS, method_class

VERBS = "fit", "simulate", "screen"
# A GPU's form is slow on a CPU, so the long searches get few genes and are cut short.
GENES = {"kimura": 20, "spem": 10, "stree": 5, "least-squares": 10, "bpttls": 10, "bpttga": 5}
GENES |= {"fit": 10}
SETTINGS = {
    "stree": {"generations": 5},
    "least-squares": {"generations": 200},
    "bpttls": {"iterations": 100},
    "bpttga": {"generations": 200},
}


def arguments():
    parser = argparse.ArgumentParser("python -m experiments.gpu")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join([*METHODS, *VERBS]))
    parser.add_argument("--genes", type=int, help="the same size for every job")
    parser.add_argument(
        "--stand-in", action="store_true", help="without a GPU, time its form on the CPU"
    )
    given = parser.parse_args()
    for name in set(given.jobs) - {*METHODS, *VERBS}:
        parser.error(f"there is no job {name!r}")
    return given


def jobs(given):
    """Each job's name, its genes, and a function from `device` and `seed` to an array."""
    warnings.filterwarnings("ignore", ".*no targets in this model")
    for name in given.jobs or (*METHODS, *VERBS):
        genes = given.genes or GENES.get(name, 100)
        yield name, genes, job(name, genes)


def job(name, genes):
    if name in METHODS and name != "kimura":
        study = gj.synthetic.realistic(genes, seed=genes)
    else:
        study = gj.synthetic.kimura_random(genes, 1000, series=max(round(0.88 * genes), 20))
    if name in METHODS:
        method = method_class(name)(**SETTINGS.get(name, {}))
        return lambda **how: gj.infer(study.data, method, progress="off", **how).scores
    start, times = study.data.levels[0], np.linspace(0, 2, 11)
    if name == "fit":
        fit = partial(gj.fit_network, study.data, "vohradsky", edges=study.truth, progress="off")
        return lambda **how: fit(**how).fitted.weight
    if name == "simulate":
        return lambda **how: gj.simulate(study.model, start, times, **how).to_numpy()
    return lambda device, seed: gj.screen(study.model, start, device=device, time=2)["level"]


@contextmanager
def cpu_as_gpu():
    """Let `device="gpu"` run the form that an H100 would get, on the CPU."""
    from grnjax.solvers import devices

    with ExitStack() as stack:
        stack.enter_context(patch.object(devices, "gpus", lambda: devices.cpus()[:1]))
        stack.enter_context(patch.object(devices, "gpu_memory", lambda _: 63 * 10**9))
        yield
