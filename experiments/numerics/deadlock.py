"""Whether batched LAPACK calls from two threads deadlock JAX's CPU backend.

Each case repeats one compiled call on two cores, in a process of its own. It has deadlocked if the
calls stop returning while the process uses no CPU time.
"""

import os
import subprocess
import sys
import threading
import time
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from experiments.common import show

SECONDS, STILL, TIMEOUT = 2.5, 1, 90


def cholesky(batch, size):
    factor = np.random.default_rng(0).normal(size=(batch, size, 2 * size))
    return partial(jax.jit(jnp.linalg.cholesky), jnp.asarray(factor @ factor.swapaxes(1, 2)))


def in_method(name, lapack):
    from experiments.numerics import rivals
    from experiments.numerics.race import swapped

    if name == "bayes":
        build, swap = rivals.bayes_sweeps(), rivals.BAYES_ON_LAPACK
    else:
        build, swap = rivals.dplsq_batch(30, 6), rivals.DPLSQ_ON_LAPACK
    with swapped(swap if lapack else None):
        return build()


CASES = {
    "`cholesky`, 4,096 matrices of size 16": (partial(cholesky, 4096, 16), 2),
    "The same, from one thread": (partial(cholesky, 4096, 16), 1),
    "`cholesky`, one matrix of size 100": (partial(cholesky, 1, 100), 2),
    "Bayes with Cholesky for `sweep`": (partial(in_method, "bayes", True), 2),
    "Bayes as it is": (partial(in_method, "bayes", False), 2),
    "DPLSQ, 6 additions, with Cholesky for `inverse_cholesky`": (
        partial(in_method, "dplsq", True),
        2,
    ),
}


def trial(build, threads):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    with jax.enable_x64(True):
        call, returned = build(), []
        jax.block_until_ready(call())
    end = time.monotonic() + SECONDS

    def work():
        with jax.enable_x64(True):
            while time.monotonic() < end:
                jax.block_until_ready(call())
                returned.append(None)

    workers = [threading.Thread(target=work, daemon=True) for _ in range(threads)]
    for worker in workers:
        worker.start()
    while any(worker.is_alive() for worker in workers):
        before, used = len(returned), time.process_time()
        time.sleep(STILL)
        idle = len(returned) == before and time.process_time() - used < 0.01
        if idle and any(worker.is_alive() for worker in workers):
            print(f"deadlock after {before:,} calls", flush=True)
            os._exit(0)  # a normal exit would wait for JAX's threads
    print(f"no deadlock in {len(returned):,} calls")


if sys.argv[1:]:
    trial(*CASES[sys.argv[1]])
else:
    rows = []
    for case in CASES:
        command = [sys.executable, "-m", __spec__.name, case]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, text=True, timeout=TIMEOUT, check=True
        )
        rows.append({"call": case, "outcome": done.stdout.strip()})
    show("Repeated calls from two threads on two cores", rows)
