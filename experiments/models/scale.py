"""Large sparse networks in a layer: the time and memory of a training step, and a whole training.

Each row runs in a process of its own, so that its peak memory is its own. Times are CPU times:
pin the script to one core, as with `taskset -c 0`.
"""

import multiprocessing
import resource
import sys
import time

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy import sparse
from scipy.integrate import solve_ivp
from scipy.special import expit

import grnjax as gj
from experiments.common import show

TIMES, BATCH = (0, 1, 2), 8
OPTIMISER = optax.adam(0.1)
SOLVERS = {"grid": {"times": TIMES, "steps": 4}, "adaptive": {"times": TIMES}, "steady": {}}


def network(genes, edges):
    """Distinct edges in no order, which is the worst case for a cache, and their weights."""
    rng = np.random.default_rng(0)
    pairs = np.stack(np.divmod(rng.choice(genes**2, edges, replace=False), genes), 1)
    return pairs, rng.normal(0, (5 * genes / edges) ** 0.5, edges)


def build(kind, pairs, weight, genes):
    match kind:
        case "Vohradsky":
            return gj.Vohradsky.from_edges(pairs, weight, genes=genes)
        case "Vohradsky, mask=":
            matrix = sparse.coo_array((weight, pairs.T), (genes, genes)).toarray()
            return gj.Vohradsky(matrix, mask=matrix != 0)
        case "Hill":
            return gj.Hill.from_edges(pairs, np.exp(weight / 4), genes=genes)
        case "SSystem":
            return gj.SSystem.from_edges(pairs, 1, weight / 10, 1, 1, genes=genes)
        case "Linear":
            return gj.Linear.from_edges(pairs, weight / 10, genes=genes)


@eqx.filter_jit
def update(layer, state, starts, wanted):
    def loss(layer):
        solution = jax.vmap(layer)(starts)
        return jnp.mean((solution.levels - wanted) ** 2), solution.ok.all()

    (error, ok), gradient = eqx.filter_value_and_grad(loss, has_aux=True)(layer)
    # Adam's epsilon would swamp the gradient of a mean over so many genes.
    change, state = OPTIMISER.update(jax.tree.map(lambda g: g * starts.size, gradient), state)
    return eqx.apply_updates(layer, change), state, error, ok


def with_state(layer):
    layer = jax.tree.map(jnp.asarray, layer)
    return layer, OPTIMISER.init(eqx.filter(layer, eqx.is_inexact_array))


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def step(kind, solver, genes, edges, batch=BATCH):
    layer = gj.Layer(build(kind, *network(genes, edges), genes), **SOLVERS[solver])
    starts = np.random.default_rng(1).uniform(0.2, 1, (batch, genes)).astype(np.float32)
    given, seconds = (*with_state(layer), starts, jnp.array(0.5)), []
    for _ in range(4):
        begin = time.process_time()
        assert jax.block_until_ready(update(*given))[-1]
        seconds.append(time.process_time() - begin)
    row = {"model": kind, "solver": solver, "genes": genes, "edges": edges, "batch": batch}
    best = min(seconds[1:])
    return row | {"step, s": best, "µs per edge": 1e6 * best / edges, "peak, GB": peak()}


def training(genes=20_000, edges=100_000, cells=32, steps=100):
    """From weights of 0, on courses that scipy made."""
    pairs, truth = network(genes, edges)
    weight = sparse.csc_array((truth, pairs.T), (genes, genes))
    rng = np.random.default_rng(1)

    def course(start):
        def field(t, x):
            return expit(x @ weight) - x

        return solve_ivp(field, (0, TIMES[-1]), start, t_eval=TIMES, rtol=1e-5).y.T

    levels = np.array([course(x) for x in rng.uniform(0, 2, (cells, genes))], np.float32)
    model = gj.Vohradsky.from_edges(pairs, 0.0, genes=genes)
    layer, state = with_state(gj.Layer(model, **SOLVERS["grid"]))
    errors, begin = [], time.process_time()
    for _ in range(steps):
        batch = levels[rng.choice(cells, BATCH, replace=False)]
        layer, state, error, ok = update(layer, state, batch[:, 0], batch)
        errors.append(float(error) ** 0.5)
        assert ok
    return {
        "steps": steps,
        "CPU, s": time.process_time() - begin,
        "first error": errors[0],
        "last error": errors[-1],
        "correlation of weights": np.corrcoef(layer.model.free_weight, truth)[0, 1],
        "peak, GB": peak(),
    }


def apart(function, *args):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, args)


LARGE = 20_000, 100_000
STEPS = {
    "edges": [("Vohradsky", "grid", 20_000, 25_000 * 2**power) for power in range(5)],
    "batches": [
        ("Vohradsky", "grid", 2_000, 8_000, 32),
        ("Vohradsky, mask=", "grid", 2_000, 8_000, 32),
        ("Vohradsky", "grid", *LARGE, 32),
    ],
    "kinds": [
        *(("Vohradsky", solver, *LARGE) for solver in ("adaptive", "steady")),
        *((kind, "grid", *LARGE) for kind in ("Hill", "SSystem", "Linear")),
    ],
}

if __name__ == "__main__":
    for name in sys.argv[1:] or [*STEPS, "training"]:
        if name == "training":
            show("Learning 100,000 weights among 20,000 genes", [apart(training)])
        else:
            show(f"One step of Adam: {name}", [apart(step, *case) for case in STEPS[name]])
