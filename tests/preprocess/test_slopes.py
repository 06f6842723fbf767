from typing import get_args

import numpy as np
import pytest

from grnjax import Expression, InputError
from grnjax.preprocess.slopes import Estimator, pooled_slopes


def line(times, slope):
    return times, np.outer(times, [slope, 0]) + 1


@pytest.mark.parametrize("estimator", get_args(Estimator))
def test_series_are_never_smoothed_together_and_gaps_give_no_slope(estimator):
    first, second = line([0, 1, 1, 2, 4, 7.0], 2), line([0, 3.0], -1)
    first[1][3, 0] = second[1][:, 1] = np.nan
    pooled = pooled_slopes(Expression.from_series([first, line([0.0], 9), second]), estimator)
    true = np.where(pooled.series == 0, 2, -1)
    known = ~np.isnan(pooled.slopes[:, 0])
    assert not known[2] and known.sum() >= 3
    np.testing.assert_allclose(pooled.slopes[known, 0], true[known])
    np.testing.assert_allclose(pooled.levels, np.outer(true * pooled.times, [1, 0]) + 1)
    assert pooled.samples[:4].tolist() == [0, 1, 3, 4]


def test_known_slopes_are_used_with_the_raw_levels():
    levels, slopes = np.random.default_rng(0).normal(size=(2, 6, 2))
    pooled = pooled_slopes(Expression.from_series([(range(6), levels)], slopes=slopes))
    np.testing.assert_array_equal([pooled.levels, pooled.slopes], [levels, slopes])


def test_too_few_time_points_are_refused():
    with pytest.raises(InputError, match=r"Too few time points.*at least 3 slopes.*give 2"):
        pooled_slopes(Expression.from_series([line([0, 1.0], 1)]))
