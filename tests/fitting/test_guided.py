"""The pieces of the first stage, against dense linear algebra."""

import numpy as np

from grnjax.fitting.courses import Courses
from grnjax.fitting.innovations import Filter
from grnjax.fitting.newton import Curvature
from grnjax.models.conditions import Conditions


def test_the_filter_whitens_as_the_dense_covariance_does():
    times, precision = np.array([0, 0.5, 0.7, 2, 3.0]), np.array([1, 2, 0, 1, 3.0])
    courses = Courses(times[:, None], *np.ones((2, 5, 1)), Conditions(), *np.ones((2, 1)))
    errors, seen = np.random.default_rng(0).normal(size=5), precision > 0
    fading = np.exp(-0.8 * times)
    lasting = 2 * np.exp(-0.8 * abs(times[:, None] - times)) + (1e4 - 2) * np.outer(fading, fading)
    covariance = lasting[np.ix_(seen, seen)] + np.diag(1 / precision[seen])
    noise = Filter.of(courses, precision[:, None], np.array([0.8]), np.array([2.0]))
    expected = np.linalg.solve(np.linalg.cholesky(covariance), errors[seen])
    np.testing.assert_allclose(noise.whitened(errors[:, None])[seen, 0], expected, atol=1e-9)
    np.testing.assert_allclose(noise.volume(), np.linalg.slogdet(covariance)[1])


def test_eliminating_the_effects_solves_the_whole_regression():
    rng = np.random.default_rng(0)
    jacobian, errors, basis = (rng.normal(size=s) for s in ((3, 8, 2), (8, 2), (4, 2, 2)))
    priors = np.zeros((2, 2)), np.full((2, 2), 0.5)
    whole = Curvature.of(jacobian, errors, basis, *priors, np.arange(2))
    whole = whole.with_prior(np.ones((2, 3)), np.ones((2, 3), bool))
    (change, effect), variances = whole.step(whole.pull, np.zeros(2)), whole.variances()
    design = np.hstack([jacobian[..., 1].T, (basis[..., 1, None] * np.eye(2)).reshape(8, 2)])
    covariance = np.linalg.inv(design.T @ design + np.diag([1, 1, 1, 0.5, 0.5]))
    np.testing.assert_allclose([*change[1], *effect[:, 1]], covariance @ design.T @ errors[:, 1])
    np.testing.assert_allclose([*variances[0][1], *variances[1][:, 1]], np.diag(covariance))
