from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import make_smoothing_spline

from grnjax.solvers.smoothing import interpolating_spline, local_linear, smoothing_spline

SMOOTHERS = [partial(local_linear, span=5), interpolating_spline, smoothing_spline]


@given(st.integers(0, 999), st.integers(4, 9))
def test_local_linear_matches_a_weighted_polynomial_fit_across_gaps(seed, span):
    rng = np.random.default_rng(seed)
    times, values = np.cumsum(rng.uniform(0.1, 2, 14)), rng.normal(size=(14, 3))
    values[rng.integers(1, 13, 3), rng.integers(0, 3, 3)] = np.nan
    fit = local_linear(times, values, span)
    for row, curve in np.ndindex(values.shape):
        present = ~np.isnan(values[:, curve])
        offset = times[present] - times[row]
        weight = np.maximum(1 - np.abs(offset / np.sort(np.abs(offset))[span - 1]) ** 3, 0) ** 3
        line = np.polyfit(offset, values[present, curve], 1, w=np.sqrt(weight))
        np.testing.assert_allclose([fit.slopes[row, curve], fit.levels[row, curve]], line, 1e-7)


def test_the_interpolating_spline_differentiates_a_cubic_exactly():
    times = np.array([0, 1, 1.5, 4, 5, 9.0])
    slopes = interpolating_spline(times, (times**3 - 2 * times)[:, None]).slopes
    np.testing.assert_allclose(slopes[:, 0], 3 * times**2 - 2, atol=1e-9)


def test_the_smoothing_spline_matches_scipys_cross_validation():
    times = np.linspace(0, 20, 40)
    values = np.sin(times / 3) + np.random.default_rng(0).normal(0, 0.1, 40)
    oracle, fit = make_smoothing_spline(times, values), smoothing_spline(times, values[:, None])
    np.testing.assert_allclose(fit.levels[:, 0], oracle(times), atol=0.01)
    np.testing.assert_allclose(fit.slopes[:, 0], oracle(times, 1), atol=0.01)


@pytest.mark.parametrize("smooth", SMOOTHERS)
def test_sparse_curves_are_held_and_not_extrapolated(smooth):
    gap = np.nan
    values = np.array([[gap, 1, gap, 5, gap], [gap, gap, 2, gap, gap], [gap] * 5, [7] * 5]).T
    levels, slopes = smooth(np.arange(5.0), values)
    np.testing.assert_allclose(levels.T, [[1, 1, 3, 5, 5], [2] * 5, [gap] * 5, [7] * 5])
    np.testing.assert_allclose(slopes.T, [[gap, 2, 2, 2, gap], [gap] * 5, [gap] * 5, [0] * 5])


@pytest.mark.parametrize("smooth", SMOOTHERS)
def test_units_do_not_change_the_curve(smooth):
    rng = np.random.default_rng(1)
    times, values = np.cumsum(rng.uniform(0.5, 2, 12)), rng.normal(size=(12, 2))
    scaled = smooth(times * 1e5, values * 1e-9).slopes
    np.testing.assert_allclose(scaled * 1e14, smooth(times, values).slopes, 1e-6)
