import numpy as np
import pytest

import grnjax as gj

synthetic = gj.synthetic


@pytest.fixture(scope="module")
def study():
    return synthetic.lab_study()


def pairs(edges):
    return set(zip(edges.table["regulator"], edges.table["target"], strict=True))


def test_in_the_null_study_only_treated_genes_move():
    benchmark = synthetic.lab_study(network=False)
    control, treated = (np.log(t.levels + 1).std(axis=0) for t in benchmark.data.trajectories())
    assert benchmark.data.levels.shape == (36, 60) and not pairs(benchmark.truth)
    assert np.median(treated) > 3 * np.median(control)


@pytest.mark.parametrize("kind", ["white", "autoregressive", "smooth"])
def test_independent_nulls_are_uncorrelated_between_genes(kind):
    levels = np.log(synthetic.null(kind, 5, series=400).data.levels)
    assert np.abs(np.corrcoef(levels.T) - np.eye(5)).max() < 0.15


@pytest.mark.parametrize("kind", ["trend", "rhythm", "drifting rhythm", "wave"])
def test_driven_nulls_lie_near_a_plane(kind):
    levels = np.log(synthetic.null(kind, 40).data.levels)
    power = np.linalg.svdvals(levels - levels.mean(axis=0)) ** 2
    assert power[:2].sum() > 0.8 * power.sum()


def test_library_sizes_scale_whole_samples(study):
    ratios = np.log(
        synthetic.with_library_sizes(study).data.levels.sum(1) / study.data.levels.sum(1)
    )
    assert ratios.std() == pytest.approx(0.3, abs=0.1)


def test_each_replicate_is_a_batch_with_its_own_factor_per_gene(study):
    data = synthetic.with_batches(study).data
    seen = (study.data.levels > 0).all(axis=0)
    ratios = data.levels[:, seen] / study.data.levels[:, seen]
    assert data.batches == ("batch1", "batch2", "batch3") * 12
    np.testing.assert_allclose(ratios, np.tile(ratios[:3], (12, 1)))
    assert np.log(ratios[0] / ratios[1]).std() > 0.4


def test_priors_are_as_right_as_they_say(study):
    truth, half = pairs(study.truth), pairs(synthetic.partly_right_prior(study))
    assert len(half) == len(truth) and len(half & truth) == round(len(truth) / 2)
    assert {regulator for regulator, _ in half} <= set(study.regulators)
    assert len(pairs(synthetic.shuffled_prior(study)) & truth) < 0.3 * len(truth)


def test_scrambling_keeps_each_genes_values_and_no_edge(study):
    noise = synthetic.scrambled(study)
    np.testing.assert_array_equal(np.sort(noise.data.levels, 0), np.sort(study.data.levels, 0))
    assert (noise.data.levels != study.data.levels).mean() > 0.8 and not pairs(noise.truth)
