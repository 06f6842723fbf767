"""Replicates, batches and library sizes."""

from dataclasses import replace

import numpy as np
import pytest

from grnjax import synthetic
from grnjax.preprocess.levels import standardise
from grnjax.preprocess.points import Points
from grnjax.synthetic.kimura import kimura_random


def cleaned(data):
    return standardise(data, Points.of(data))


@pytest.fixture(scope="module")
def study():
    return synthetic.realistic(genes=12, seed=2, series=5)


def test_the_order_of_replicates_changes_nothing():
    data = synthetic.lab_study(genes=12, regulators=4).data
    series = [replace(s, samples=s.samples[::-1], times=s.times[::-1]) for s in data.series]
    np.testing.assert_allclose(cleaned(replace(data, series=series)).course, cleaned(data).course)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_rescaling_a_batch_changes_nothing(study, scale):
    data = replace(synthetic.with_batches(study).data, scale=scale)
    factors = np.where(np.array(data.batches) == "batch1", 50, 1)[:, None]
    rescaled = cleaned(replace(data, levels=data.levels * factors))
    np.testing.assert_allclose(rescaled.standard, cleaned(data).standard, atol=1e-4)


def test_library_sizes_are_removed_only_where_they_differ():
    study = synthetic.realistic(genes=30)
    assert cleaned(study.data).size_spread == 0
    spoilt = synthetic.with_library_sizes(study).data
    sizes = spoilt.levels[:, :1] / study.data.levels[:, :1]
    assert np.log(cleaned(spoilt).correction.scale / sizes).std() < np.log(sizes).std() / 2


def test_library_sizes_of_replicates_are_found():
    study = synthetic.lab_study()
    spoilt = synthetic.with_library_sizes(study).data
    sizes = spoilt.levels.sum(1, keepdims=True) / study.data.levels.sum(1, keepdims=True)
    assert np.log(cleaned(spoilt).correction.scale / sizes).std() < np.log(sizes).std() / 2


def test_genes_that_start_far_from_rest_are_no_library_size():
    assert cleaned(kimura_random(20, 0).data).size_spread == 0


def test_a_smooth_shift_of_all_genes_is_removed_but_a_shared_response_is_not():
    plain, shifted = (synthetic.panel(seed=1000, shift=shift).data for shift in (0, 0.3))
    shift = np.log(shifted.levels / plain.levels).mean(1, keepdims=True)
    assert (np.log(cleaned(shifted).correction.scale) - shift).std() < shift.std() / 2
    assert cleaned(plain).size_spread == 0
    uneven = np.random.default_rng(0).uniform(0, 2, len(plain.genes))
    assert cleaned(replace(plain, levels=plain.levels * np.exp(shift * uneven))).size_spread == 0
