"""Causes that are estimated from other genes: hidden drivers, and the activities of regulators.

A target must not help to estimate its own cause, or it would confirm itself. So genes are dealt
into folds, and a target sees the *view* of the data that leaves its fold out.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels

MOST_DRIVERS, LEAST_GENES = 4, 16
LEAST_SHARE, LEAST_TOTAL = 0.1, 0.85
LEAST_ALONE = 0.5  # for a pattern that has no second, since the rest is then mostly noise
LEAST_RESIDUAL = 0.02  # of a gene's standard deviation
DRIVER_FOLDS = PRIOR_FOLDS = 4
LEAST_COHERENCE = 4.0  # standard errors
ACTIVITY_RIDGE = 0.5
CLEAR_RESPONSE = 3.5  # as a z-score


class Proxies(NamedTuple):
    """Each proxy is a weighted sum of genes, with one set of weights for each fold.

    Attributes:
        folds: the set that each gene, as a target, may use.
        members: the regulator that each proxy stands for, if any.
        oriented: whether a proxy is known to rise with its cause, and not just with its genes.
    """

    weights: Float[np.ndarray, "fold gene proxy"]
    folds: Int[np.ndarray, " gene"]
    members: Int[np.ndarray, " proxy"]
    oriented: Bool[np.ndarray, " proxy"]

    @classmethod
    def none(cls, genes: int) -> "Proxies":
        return cls(
            np.zeros((1, genes, 0)), np.zeros(genes, int), np.zeros(0, int), np.zeros(0, bool)
        )


def hidden_drivers(problem: Problem, levels: Levels) -> Proxies:
    """The few patterns that most genes follow, if there are such: a rhythm, a wave, a response."""
    course, genes = levels.course - levels.course.mean(0), len(levels.varying)
    variances, patterns = np.linalg.eigh(course @ course.T)
    shares = variances[::-1][:MOST_DRIVERS] / variances.sum()
    count = int((shares >= LEAST_SHARE).sum())
    enough = LEAST_ALONE if count == 1 else LEAST_TOTAL
    if levels.varying.sum() < LEAST_GENES or shares[:count].sum() < enough:
        return Proxies.none(genes)
    patterns = patterns[:, ::-1][:, :count]
    loadings = course.T @ patterns
    loadings *= np.where((loadings**3).sum(0) < 0, -1, 1)
    # Clean genes count for more, or the cleanest one would outdo the driver and be called a hub.
    residual = course - patterns @ (patterns.T @ course)
    trust = 1 / np.maximum(residual.std(0), LEAST_RESIDUAL)
    folds = _deal(problem, levels.varying, DRIVER_FOLDS)
    kept = [(trust * (folds != fold))[:, None] for fold in range(DRIVER_FOLDS)]
    weights = [np.linalg.pinv(loadings * share).T * share for share in kept]
    return Proxies(np.array(weights), folds, np.arange(count), np.ones(count, bool))


def activities(
    problem: Problem, levels: Levels, responses: Float[np.ndarray, "regulator target"]
) -> Proxies:
    """What each regulator's known targets do, since its own mRNA often says little of that.

    There are none unless the prior's sets of targets move together more than random sets do.
    """
    genes = len(levels.varying)
    if problem.prior is None:
        return Proxies.none(genes)
    known = problem.prior.locate(problem.regulator_names, problem.data.genes)
    known = known.loc[~known["forbidden"] & levels.varying[known["column"]]]
    known = known.loc[known["regulator"] != known["target"]]
    members, place = np.unique(known["row"].to_numpy(), return_inverse=True)
    links = np.zeros((genes, len(members)))
    signs = _known_signs(problem, known, responses)
    usual = np.bincount(place, signs, len(members))
    links[known["column"], place] = np.where(signs != 0, signs, np.where(usual < 0, -1, 1)[place])
    course = levels.course - levels.course.mean(0)
    course /= np.maximum(np.linalg.norm(course, axis=0), 1e-12)
    if not len(members) or _coherence(course, links, levels.varying) < LEAST_COHERENCE:
        return Proxies.none(genes)

    # The last fold holds the genes that the prior does not list, so it leaves nothing out.
    listed = np.count_nonzero(links, axis=1) > 0
    folds = np.where(listed, _deal(problem, listed, PRIOR_FOLDS), PRIOR_FOLDS)
    weights = []
    for fold in range(PRIOR_FOLDS + 1):
        kept = links * (folds != fold)[:, None]
        gram = kept.T @ kept + ACTIVITY_RIDGE * np.eye(len(members))
        weights.append(np.linalg.solve(gram, kept.T).T.astype(np.float32))
    return Proxies(np.array(weights), folds, members, np.bincount(place, signs != 0) > 0)


def _known_signs(
    problem: Problem, known: pd.DataFrame, responses: Float[np.ndarray, "regulator target"]
) -> Float[np.ndarray, " edge"]:
    """From the list of regulators, the prior or the regulator's strain; 0 if none says."""
    rows, targets = known["row"].to_numpy(), pd.Index(problem.targets).get_indexer(known["column"])
    z = np.nan_to_num(responses[rows, targets]) * (targets >= 0)
    listed = np.array([problem.regulator_signs.get(name, 0) for name in known["regulator"]])
    signs = np.where(known["sign"] != 0, known["sign"], np.sign(z) * (np.abs(z) > CLEAR_RESPONSE))
    return np.where(listed != 0, listed, signs)


def _coherence(
    course: Float[np.ndarray, "point gene"],
    links: Float[np.ndarray, "gene proxy"],
    varying: Bool[np.ndarray, " gene"],
) -> float:
    """How much more the genes of each set correlate than those of shuffled sets, as a z-score."""
    listed = np.flatnonzero(links.any(1))
    sets = links[listed] / np.sqrt((links**2).sum(0))
    # Sorted by their values, so that the order of the genes does not matter.
    pool = course[:, varying][:, np.argsort(course[0, varying], kind="stable")]
    rng = np.random.default_rng(0)
    draws = (rng.permutation(pool.shape[1])[: len(listed)] for _ in range(30))
    shuffled = [((pool[:, genes] @ sets) ** 2).sum() for genes in draws]
    return (((course[:, listed] @ sets) ** 2).sum() - np.mean(shuffled)) / (np.std(shuffled) + 1e-6)


def _deal(
    problem: Problem, chosen: Bool[np.ndarray, " gene"], count: int
) -> Int[np.ndarray, " gene"]:
    """Folds in the order of the genes' names, which the order of the file does not change."""
    by_name = np.argsort(problem.data.genes)
    folds = np.zeros(len(chosen), int)
    folds[by_name] = np.cumsum(chosen[by_name]) % count
    return folds
