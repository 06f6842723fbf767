"""What each job asks of an H100, and on a real GPU its time and answer beside the CPU's.

python -m experiments.gpu [JOB ...] [--genes N] [--stand-in]

The counts need the `cuda` extra, but no GPU.
"""

import os
import subprocess
import sys

from experiments.gpu.jobs import arguments

arguments()
# Counting replaces `jax.jit`, so it has a process of its own.
parts = {"times": {}, "counting": {"JAX_PLATFORMS": "cpu"}}
commands = [([sys.executable, "-m", f"experiments.gpu.{p}"], more) for p, more in parts.items()]
sys.exit(max([subprocess.call([*c, *sys.argv[1:]], env=os.environ | e) != 0 for c, e in commands]))
