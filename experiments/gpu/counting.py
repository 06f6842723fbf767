"""What a run would ask of an H100, found without one.

The run takes place on the CPU, in its GPU form. Each jitted function that it calls is also compiled
for the card, and each loop of open length reports its turns. `install` must precede any other use
of grnjax, since it replaces `jax.jit`. Operations outside `jit` are not seen.
"""

import itertools
import os
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial, wraps
from pathlib import Path

import jax
import numpy as np
from jax import lax
from jax.experimental import topologies
from jax.extend.core import jaxpr_as_fun

from experiments.common import show
from experiments.gpu import hlo
from experiments.gpu.jobs import arguments, cpu_as_gpu, jobs

_jit, _labels, _thread = jax.jit, itertools.count(), threading.local()


@dataclass
class Tally:
    """The calls of each program, and the turns of each loop."""

    calls: Counter = field(default_factory=Counter)
    turns: Counter = field(default_factory=Counter)

    def row(self):
        """A call counts as one wait, as if the host read its result at once."""
        compiled = {program: _for_card(*program) for program in self.calls}
        total = sum((n * (compiled[p][0] + hlo.WAIT) for p, n in self.calls.items()), np.zeros(2))
        loops = {label: cost for _, turns, _ in compiled.values() for label, cost in turns.items()}
        total += sum(self.turns[label] * cost for label, cost in loops.items())
        # A loop of JAX's own, as in drawing from a gamma distribution, does not report its turns.
        least = "≥ " * (None in loops)
        return {
            "programs": len(compiled),
            "calls": self.calls.total(),
            "launches": f"{least}{total[0]:,.0f}",
            "waits": f"{least}{total[1]:,.0f}",
            "largest call, MB": max((size for *_, size in compiled.values()), default=0) / 1e6,
        }


_tallies = []


@contextmanager
def counted():
    _tallies.append(tally := Tally())
    try:
        yield tally
    finally:
        jax.effects_barrier()
        _tallies.pop()


@cache
def card():
    """A sharding on the described card, or None without JAX's CUDA plugin."""
    description = Path(__file__).with_name("h100.txtpb").read_text()
    try:
        topology = topologies.get_topology_desc(
            platform="cuda", target_config=description, topology="1x1x1"
        )
    except (RuntimeError, NotImplementedError):
        return None
    return jax.NamedSharding(jax.sharding.Mesh(topology.devices, "card"), jax.P())


@cache
def _for_card(program, x64):
    with jax.enable_x64(x64), jax.default_device(None):
        shapes = [
            jax.ShapeDtypeStruct(a.shape, a.dtype, sharding=card(), weak_type=a.weak_type)
            for a in program.in_avals
        ]
        compiled = _jit(jaxpr_as_fun(program), out_shardings=card()).lower(*shapes).compile()
    sizes = compiled.memory_analysis()
    size = sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes
    return *hlo.read(compiled.as_text()), size


def _counting_jit(function=None, **options):
    if function is None:
        return partial(_counting_jit, **options)
    jitted = _jit(function, **options)

    @wraps(function)
    def call(*args, **keywords):
        traced = any(isinstance(x, jax.core.Tracer) for x in jax.tree.leaves((args, keywords)))
        if traced or not _tallies or getattr(_thread, "inside", False):
            return jitted(*args, **keywords)
        _thread.inside = True
        try:
            program = jitted.trace(*args, **keywords).jaxpr
            _tallies[-1].calls[program, jax.config.jax_enable_x64] += 1
            return jitted(*args, **keywords)
        finally:
            _thread.inside = False

    return call


def _turn(label):
    for tally in _tallies:
        tally.turns[label] += 1


def _reporting(loop, body_at):
    """`loop`, under a label, with a body that reports each turn on the CPU alone."""

    def labelled(*args, **options):
        bounds = args[:2] if body_at == 2 else [None]
        if all(isinstance(bound, int | np.integer) for bound in bounds):
            return loop(*args, **options)
        label, body = next(_labels), args[body_at]

        def reporting(*state):
            report = partial(jax.debug.callback, partial(_turn, label))
            lax.platform_dependent(cpu=report, default=lambda: None)
            return body(*state)

        with jax.named_scope(f"{hlo.LABEL}{label}"):
            return loop(*args[:body_at], reporting, *args[body_at + 1 :], **options)

    return labelled


def install():
    os.environ["EQX_ON_ERROR"] = "nan"  # as on the command line; a callback needs a real card
    jax.jit = _counting_jit
    lax.while_loop, lax.fori_loop = _reporting(lax.while_loop, 1), _reporting(lax.fori_loop, 2)


def main():
    install()
    if card() is None:
        print("Skipped the counts: they need the 'cuda' extra, with JAX 0.12 or later.")
        return
    rows = []
    with cpu_as_gpu():
        for name, genes, job in jobs(arguments()):
            with counted() as tally:
                job(device="gpu", seed=0)
            rows.append({"job": name, "genes": genes, **tally.row()})
            print(rows[-1], file=sys.stderr, flush=True)
    show(f"Whole runs, compiled for an H100 by JAX {jax.__version__}", rows)


if __name__ == "__main__":
    main()
