"""The tests and the benchmarks on a GPU, from a bare checkout and on simulated data.

python -m experiments.gpu.benchmarks [tests | methods | growth | kimura | dplsq | gfa | stree ...]
"""

import os
import subprocess
import sys

PARTS = {
    "tests": "pytest -q tests/solvers tests/models tests/methods tests/run/test_runner.py",
    "methods": "experiments.speed.interfaces --genes 100",
    "growth": "experiments.speed.growth",
    **{name: f"experiments.{name}.speed" for name in ("kimura", "dplsq", "gfa", "stree", "models")},
}
NAME_THE_GPU = "import jax; print(jax.devices('gpu')[0].device_kind)"


def main(parts):
    # Several parts start processes of their own, which need the card's memory too.
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "GRNJAX_DATA": ""}
    card = subprocess.run([sys.executable, "-c", NAME_THE_GPU], capture_output=True, text=True)
    if card.returncode:
        print("Skipped: JAX finds no GPU. On a machine with one, install the 'cuda' extra.")
        return 0
    failed = []
    for part in parts or PARTS:
        print(f"\n## {part}, on {card.stdout.strip()}", flush=True)
        if subprocess.run([sys.executable, "-m", *PARTS[part].split()], env=environment).returncode:
            failed.append(part)
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
