"""Random networks that scipy integrates, so that the data owe nothing to grnjax."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import expit

import grnjax as gj

TIMES = np.linspace(0, 5, 21)


def random_model(genes, seed):
    """Each gene has one to three other genes as regulators, and works near its midpoint."""
    rng = np.random.default_rng(seed)
    weight = np.zeros((genes, genes))
    for target in range(genes):
        chosen = rng.choice(np.delete(np.arange(genes), target), rng.integers(1, 4), replace=False)
        weight[chosen, target] = rng.uniform(2, 5, len(chosen)) * rng.choice([-1, 1], len(chosen))
    decay = rng.uniform(0.5, 1.5, genes)
    return gj.Vohradsky(weight, -weight.sum(0) / 2, decay * rng.uniform(0.8, 1.2, genes), decay)


def course(parameters, start, times=TIMES, factor=1.0, **options):
    weight, bias, max_rate, decay = parameters

    def field(t, x):
        return factor * max_rate * expit(x @ weight + bias) - decay * x

    return solve_ivp(field, (times[0], times[-1]), start, t_eval=times, **options).y.T


def parameters_of(model):
    return model.weight, model.bias, model.max_rate, model.decay


def measure(model, series, noise, seed):
    """Series from random starts, which are known exactly."""
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 1.2, (series, len(model.genes)))
    levels = np.array([course(parameters_of(model), x, rtol=1e-10, atol=1e-12) for x in starts])
    levels[:, 1:] += noise * rng.normal(size=levels[:, 1:].shape)
    return gj.Expression.from_series((TIMES, block) for block in levels)


def edges_of(model):
    """The model's edges, without their signs."""
    known = gj.KnownEdges.from_matrix(model.weight, model.genes)
    return gj.KnownEdges(known.table[["regulator", "target"]])
