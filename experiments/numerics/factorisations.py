"""Each of our factorisations against the libraries', in the function that calls it.

`sweep` and `inverse_cholesky` are ours because LAPACK deadlocks in their place: see `deadlock`.
`invert_independent` drops dependent columns, which `inv` cannot, so that any guess can start the
simplex. It also lets Kimura's loop compile as one kernel.
"""

import sys
from functools import partial

import jax
import jax.numpy as jnp
from threadpoolctl import threadpool_limits

import grnjax as gj
from experiments.common import show
from experiments.numerics import rivals
from experiments.numerics.race import first_call, inferring, race
from grnjax.methods.vohradsky.kimura import blocks, search
from grnjax.solvers.l1 import basis


def sweep():
    yield from race(
        "`sweep`: a block of Bayes's sweep, 128 genes",
        rivals.bayes_sweeps(),
        {"Cholesky": rivals.BAYES_ON_LAPACK},
        outcome=lambda swept: swept[2].signs,
        tolerance=1e-5,
    )


def inverse_cholesky():
    yield from race(
        "`inverse_cholesky`: a batch of DPLSQ, 100 genes",
        rivals.dplsq_batch(100, 3),
        {"Cholesky": rivals.DPLSQ_ON_LAPACK},
        outcome=lambda found: found.by_stem,
        tolerance=1e-8,
    )


def by_inv(square, barred, count):
    """It needs a basis that is already valid, where ours mends any guess."""
    used = ~barred & square.any(0)
    source = jnp.where(used, jnp.arange(len(square), dtype=jnp.int32), -1)
    return source, jnp.linalg.inv(square + jnp.diag(~used)) * used * used[:, None]


def invert_independent():
    run, ours = (
        inferring(gj.synthetic.kimura_random(20).data, gj.Kimura()),
        basis.invert_independent,
    )
    *given, keep = first_call(blocks, "advance", run)

    def build():
        # A single kernel cannot hold a LAPACK call, so the library's form gets a plain `jit`.
        plain = jax.jit(search._advance, static_argnames="keep_parents")
        step = search._advance_narrow if basis.invert_independent is ours else plain
        return partial(step.lower(*given, keep_parents=keep).compile(), *given)

    yield from race(
        "`invert_independent`: Kimura's first step, 20 genes",
        build,
        {"`jnp.linalg.inv`": (basis, "invert_independent", by_inv)},
        outcome=lambda result: result[0].population.values,
        tolerance=1e-8,
    )


JOBS = {job.__name__: job for job in (sweep, inverse_cholesky, invert_independent)}
with jax.enable_x64(True), threadpool_limits(1):
    show("Factorisations", [row for name in sys.argv[1:] or JOBS for row in JOBS[name]()])
