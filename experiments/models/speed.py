"""`fit` and `screen` beside scipy. "First" includes compilation, and "again" does not.

scipy's `least_squares` starts where no edge acts, and is stopped when it reaches our loss, or
after `LIMIT` seconds. Both are given the edges, and both are scored by the same `solve_ivp` runs.
"""

import time
from contextlib import suppress

import numpy as np
from scipy.optimize import least_squares

import grnjax as gj
from experiments.common import show, timed
from experiments.models.systems import course, edges_of, measure, parameters_of, random_model

LIMIT = 45


class Stop(Exception):
    pass


def residuals(parameters, data):
    blocks = [data.levels[series.samples] for series in data.series]
    return np.ravel([course(parameters, x[0], rtol=1e-6, atol=1e-8) - x for x in blocks])


def by_scipy(data, mask, goal):
    """The lowest loss that `least_squares` has found when it is stopped."""
    genes, deadline, losses = len(mask), time.perf_counter() + LIMIT, []

    def errors(point):
        weight = np.zeros(mask.shape)
        weight[mask] = point[3 * genes :]
        bias, *logs = point[: 3 * genes].reshape(3, genes)
        values = residuals((weight, bias, *np.exp(logs)), data)
        losses.append(np.mean(values**2))
        if losses[-1] <= goal or time.perf_counter() > deadline:
            raise Stop
        return values

    with suppress(Stop):
        least_squares(errors, np.zeros(3 * genes + mask.sum()))
    return min(losses)


def fitting(genes, against_scipy):
    truth = random_model(genes, 0)
    data = measure(truth, 10, 0.02, 0)

    def fit():
        return gj.fit(data, "vohradsky", edges=edges_of(truth), holdout=0, progress="off")

    (_, first), (model, again) = timed(fit), timed(fit)
    loss = np.mean(residuals(parameters_of(model), data) ** 2)
    row = {"genes": genes, "first, s": first, "again, s": again, "loss x 1e6": 1e6 * loss}
    if against_scipy:
        theirs, seconds = timed(lambda: by_scipy(data, truth.weight != 0, loss))
        row |= {"scipy, s": seconds, "scipy's loss x 1e6": 1e6 * theirs}
        row |= {"speed-up, first": seconds / first, "speed-up, again": seconds / again}
    return row


def screening(genes=100, end=50.0):
    model, start = random_model(genes, 0), np.full(genes, 0.5)
    factors = np.vstack([np.ones(genes), 1 - np.eye(genes)])

    def loop():
        options = {"rtol": 1e-8, "atol": 1e-10}
        ends = [course(parameters_of(model), start, [0, end], f, **options)[-1] for f in factors]
        return np.ravel(ends[1:])

    def screen():
        return gj.screen(model, start, time=end)["level"].to_numpy()

    (_, first), (ours, again), (theirs, seconds) = timed(screen), timed(screen), timed(loop)
    return {
        "genes": genes,
        "first, s": first,
        "again, s": again,
        "scipy, s": seconds,
        "speed-up, again": seconds / again,
        "largest difference": np.abs(ours - theirs).max(),
    }


if __name__ == "__main__":
    gj.fit, gj.screen  # noqa: B018 (imports are not timed, for either side)
    show("Every single knockout, at the same tolerance", [screening()])
    show("Fitting 10 series", [fitting(10, True), fitting(30, True), fitting(100, False)])
