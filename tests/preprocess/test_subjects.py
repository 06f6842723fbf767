"""When subjects are replicates, and when each is evidence of its own."""

from dataclasses import replace

import numpy as np
import pytest

import grnjax as gj
from grnjax.preprocess.subjects import pooled_subjects


def donors(offset=0.15, response=1.0, count=6):
    """Four donors in two conditions. Half the genes switch within the first interval."""
    rng, times = np.random.default_rng(0), 6 * np.arange(count)
    switch = response * rng.normal(0, 2, 30) * (np.arange(30) < 15) * (times > 0)[:, None]
    offsets, noise = rng.normal(0, offset, (4, 1, 30)), rng.normal(0, 0.3, (2, 4, count, 30))
    logs = noise + offsets + np.array([0, 1])[:, None, None, None] * switch
    data = gj.Expression.from_series(
        [(times, part) for part in logs.reshape(8, count, 30)], scale="log"
    )
    series = [replace(s, condition=("rest", "active")[n // 4]) for n, s in enumerate(data.series)]
    return replace(data, series=series, replicates=np.tile(np.repeat(list("ABCD"), count), 2))


def test_donors_give_the_network_of_replicates_and_a_sudden_switch_is_no_noise():
    data = donors()
    merged = [
        gj.Series(name, rows, np.tile(data.series[0].times, 4), name)
        for name, rows in zip(("rest", "active"), np.split(np.arange(48), 2), strict=True)
    ]
    quick = {"method": gj.Bayes(chains=2, sweeps=20, tolerance=1), "progress": "off"}
    network = gj.infer(data, **quick)
    np.testing.assert_allclose(
        network.scores, gj.infer(replace(data, series=merged), **quick).scores
    )
    silent = set(network.tables["not_assessable"]["regulator"])
    moved = np.abs(data.levels[25:30].mean(0) - data.levels[24]) > 1.5
    assert moved.sum() >= 4
    assert not silent & set(np.array(data.genes)[moved])
    assert any("taken as its replicates" in warning for warning in network.warnings)


@pytest.mark.parametrize("own", [{"count": 13}, {"offset": 2}, {"response": 0, "offset": 1}])
def test_subjects_with_courses_of_their_own_stay_apart(own):
    assert len(pooled_subjects(donors(**own)).series) == 8


def test_a_knockout_is_no_replicate_of_the_wild_type():
    data = donors()
    perturbation = np.ones(data.levels.shape)
    perturbation[:6, 0] = 0
    assert len(pooled_subjects(replace(data, perturbation=perturbation)).series) == 3
