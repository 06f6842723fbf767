"""Three methods that people use today, on scikit-learn, behind grnjax's method protocol.

None of them has a rule for calling edges, so each calls as many as there are targets. Given a
prior, each replaces a regulator's mRNA by its activity, estimated from its known targets.
"""

import warnings

import numpy as np

import grnjax as gj
from grnjax.data.expression import mean_by_time


class Correlation(gj.AbstractDirectMethod):
    """The absolute Pearson correlation over all samples."""

    def solve(self, problem):
        levels = _standardised(_filled(problem.data.levels))
        weights = _inputs(problem).T @ levels[:, problem.targets] / len(levels)
        # Rounding keeps the two directions of a pair tied.
        return _ranked(problem, np.abs(weights).round(10), weights)


class LaggedLasso(gj.AbstractDirectMethod):
    """A cross-validated lasso of each gene on itself and the regulators one time earlier.

    It has no use for steady states.
    """

    def solve(self, problem):
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LassoCV

        data = problem.data
        now, then, _ = _transitions(data, _standardised(_filled(data.levels)))
        inputs = _transitions(data, _inputs(problem))[0]

        def weights(target):
            others = inputs * (problem.regulators != target)
            lasso = LassoCV(alphas=20, eps=0.01, tol=1e-3)
            return lasso.fit(np.c_[others, now[:, target]], then[:, target]).coef_[:-1]

        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            fitted = np.transpose([weights(target) for target in problem.targets])
        return _ranked(problem, np.abs(fitted), fitted)


class Forests(gj.AbstractDirectMethod):
    """The procedure of dynGENIE3 (Huynh-Thu and Geurts 2018), trying all regulators per split.

    A forest of 100 trees predicts (x(t+1) - x(t)) / Δt + decay * x(t) from the regulators at t.
    A steady state is a row whose slope is zero. Targets are shared among a process per core.
    """

    def solve(self, problem):
        from joblib import Parallel, delayed
        from sklearn.ensemble import RandomForestRegressor

        data, levels, inputs = problem.data, _filled(problem.data.levels), _inputs(problem)
        now, then, steps = _transitions(data, levels)
        inputs = np.vstack([_transitions(data, inputs)[0], inputs[data.steady]])
        decay = _decay(data, levels)
        outputs = np.vstack([(then - now) / steps + decay * now, decay * levels[data.steady]])
        untouched = np.ones(outputs.shape, bool)
        if data.perturbation is not None:
            untouched[len(now) :] = data.perturbation[data.steady] == 1

        regulators, seed = problem.regulators, problem.seed  # so that workers need no grnjax

        def importances(target):
            rows = untouched[:, target]
            forest = RandomForestRegressor(100, max_features=None, random_state=seed)
            shares = forest.fit(inputs[rows], outputs[rows, target]).feature_importances_
            shares = shares * (regulators != target)
            return shares / (shares.sum() or 1)

        columns = Parallel(-1)(map(delayed(importances), problem.targets))
        return _ranked(problem, np.transpose(columns), None)


PEERS = {"correlation": Correlation, "lagged-lasso": LaggedLasso, "forests": Forests}


def _filled(levels):
    return np.where(np.isnan(levels), np.ma.masked_invalid(levels).mean(axis=0).filled(0), levels)


def _standardised(levels):
    spread = levels.std(axis=0)
    return (levels - levels.mean(axis=0)) / np.where(spread > 0, spread, 1)


def _inputs(problem):
    levels = _standardised(_filled(problem.data.levels))
    inputs = levels[:, problem.regulators]
    if problem.prior is not None:
        known = problem.prior.locate(problem.regulator_names, problem.data.genes)
        links = np.zeros((len(problem.regulators), levels.shape[1]))
        links[known["row"], known["column"]] = known["sign"].replace(0, 1)
        inputs = np.where(links.any(axis=1), levels @ np.linalg.pinv(links), inputs)
    return _standardised(inputs)


def _courses(data, values):
    return [(np.unique(s.times), mean_by_time(s, values)) for s in data.series]


def _transitions(data, values):
    """The values at the start and the end of each interval, and its length."""
    parts = [(x[:-1], x[1:], np.diff(times)[:, None]) for times, x in _courses(data, values)]
    return tuple(map(np.vstack, zip(*parts, strict=True)))


def _decay(data, levels):
    """The fastest exponential, among the series, from a gene's highest level to its lowest."""
    rates = []
    for times, x in _courses(data, levels - levels.min()):
        fall = np.log(np.maximum(x.max(axis=0), 1e-6) / np.maximum(x.min(axis=0), 1e-6))
        span = np.abs(times[x.argmax(axis=0)] - times[x.argmin(axis=0)])
        rates.append(fall / np.where(span > 0, span, np.inf))
    return np.max(rates, axis=0)


def _ranked(problem, scores, signs):
    ranking = np.sort(scores[problem.allowed(self_edges=False)])[::-1]
    called = (scores >= ranking[: len(problem.targets)][-1]) & (scores > 0)
    return problem.network(scores, called=called, signs=signs)
