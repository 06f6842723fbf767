"""Each job on the GPU against the CPU: its times, and whether the answers agree."""

import sys
from contextlib import nullcontext
from functools import partial

import numpy as np

from experiments.common import show, timed
from experiments.gpu.jobs import arguments, cpu_as_gpu, jobs
from grnjax.solvers.devices import Machine


def distance(one, other):
    return float(np.linalg.norm(np.subtract(one, other)) / np.linalg.norm(other))


def compare(job):
    """A random search may differ between devices by twice as much as between seeds."""
    row, results = {}, {}
    for device in "cpu", "gpu":
        for call in "first", "warm":
            results[device], row[f"{device} {call} s"] = timed(partial(job, device=device, seed=0))
    devices = distance(results["gpu"], results["cpu"])
    seeds = distance(job(device="cpu", seed=1), results["cpu"])
    agree = devices <= 1e-4 + 2 * seeds
    return row | {"between devices": devices, "between seeds": seeds, "agree": agree}


def main():
    given, machine = arguments(), Machine.here()
    if not (machine.gpus or given.stand_in):
        print("Skipped the times: JAX finds no GPU.")
        return 0
    with nullcontext() if machine.gpus else cpu_as_gpu():
        rows = [{"job": name, "genes": n, **compare(job)} for name, n, job in jobs(given)]
    show(f"{machine.cores} cores against {machine.gpu_name or 'themselves, in a GPU form'}", rows)
    differing = [row["job"] for row in rows if not row["agree"]]
    return f"The devices disagree on {', '.join(differing)}." if differing else 0


if __name__ == "__main__":
    sys.exit(main())
