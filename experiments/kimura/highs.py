"""The peer: Kimura's published search in NumPy, on HiGHS.

HiGHS gets its fastest form: the dual program, warm-started from the gene's previous solve.
"""

import highspy
import numpy as np
from scipy import sparse
from scipy.special import expit, logit


def objective(levels, gene, slopes, C):
    """S as a function of (ln α, ln β)."""
    count, rows = len(levels), np.arange(len(levels), dtype=np.int32)
    design = np.c_[levels, np.ones(count)]
    matrix, limit = sparse.csr_array(design.T), np.r_[np.ones(levels.shape[1]), 0]
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.addVars(count, np.zeros(count), np.ones(count))
    solver.addRows(
        len(limit), -limit, limit, matrix.nnz, matrix.indptr, matrix.indices, matrix.data
    )

    def error(point):
        alpha, beta = np.exp(point)
        production = slopes + beta * levels[:, gene]
        share = np.clip(production / alpha, 1e-10, 1 - 1e-10)
        trust = 4 * share * (1 - share)
        over, under = np.where(share <= 0.5, [trust**0.5, trust], [trust, trust**0.5])
        factor = 2 * C / (over + under).sum()
        solver.changeColsCost(count, rows, -logit(share))
        solver.changeColsBounds(count, rows, -factor * over, factor * under)
        solver.run()
        weights = -np.array(solver.getSolution().row_dual)
        return ((production - alpha * expit(design @ weights)) ** 2).sum()

    return error


def search(levels, gene, slopes, C):
    """The least S after 250 generations of REXstar/JGG."""
    error, rng = objective(levels, gene, slopes, C), np.random.default_rng(gene)
    points = rng.uniform(-3, 3, (40, 2))
    values = np.array([error(point) for point in points])
    for _ in range(250):
        picked = rng.choice(40, 3, replace=False)
        parents = points[picked]
        centre = parents.mean(0)
        pool = np.r_[parents, 2 * centre - parents]
        order = np.argsort([*values[picked], *map(error, pool[3:])])
        downhill = rng.uniform(0, 2.5, (6, 2)) * (pool[order[:3]].mean(0) - centre)
        brood = np.clip(centre + downhill + rng.uniform(-1, 1, (6, 3)) @ (parents - centre), -3, 3)
        errors = np.array([*values[picked], *map(error, brood)])
        best = np.argsort(errors)[:3]
        points[picked], values[picked] = np.r_[parents, brood][best], errors[best]
    return values.min()
