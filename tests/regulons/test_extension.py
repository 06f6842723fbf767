"""What association learns from a prior, and what it must not."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import grnjax as gj
from grnjax.regulons.extension import known, logistic, pairs, weighing
from grnjax.regulons.extension.association import Association

GENES, SIZE = 500, 30


def planted(regulators=6, noise=0.8):
    """The first genes each move 30 others, half of which are listed. Later ones have no regulator.

    Sixty of those move together all the same.
    """
    rng = np.random.default_rng(0)
    levels, truth = rng.normal(0, noise, (40, GENES)), np.zeros((regulators, GENES), bool)
    for row in range(regulators):
        truth[row, 10 + SIZE * row :][:SIZE] = True
    levels += rng.normal(size=(40, regulators)) @ truth
    levels[:, -60:] += rng.normal(size=(40, 1))
    data = gj.Expression.from_series([(np.arange(40), levels)], scale="log")
    listed = truth & (np.arange(GENES) % 2 == 0)
    return data, gj.KnownEdges.from_matrix(listed, data.genes), truth


def probabilities(data, prior, workers=1):
    association = Association.learn(data, prior, workers)
    genes = association.profiles.places(data.index(f"G{n + 1}" for n in range(GENES)))
    return association.probability(np.arange(len(association.known.regulators)), genes)


def test_logistic_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    features, counts = rng.normal(size=(3, 2000)), rng.uniform(1, 5, 2000)
    labels = rng.logistic(size=2000) < np.array([2, -1, 0]) @ features - 1
    ours = logistic.Logistic.fit(features, labels, counts, np.zeros(2000))
    theirs = LogisticRegression(C=1 / logistic.RIDGE, tol=1e-9).fit(features.T, labels, counts)
    np.testing.assert_allclose(ours(features), theirs.decision_function(features.T), atol=2e-3)


@pytest.mark.parametrize("regulators", [1, 2, 6])
def test_unlisted_targets_are_found_and_genes_without_a_regulator_are_left(regulators):
    data, prior, truth = planted(regulators)
    found, unlisted = probabilities(data, prior)[:, 1::2], truth[:, 1::2]
    assert average_precision_score(unlisted.ravel(), found.ravel()) > 0.95
    assert np.median(found[unlisted]) > 0.5
    assert found[~unlisted].max() < 0.5


def test_noise_teaches_nothing():
    data, prior, _ = planted()
    noise = replace(data, levels=np.random.default_rng(1).normal(size=data.levels.shape))
    assert Association.learn(noise, prior).skill == 0
    assert probabilities(noise, prior).max() < 0.2


def test_luck_on_a_small_panel_is_seldom_taken_for_skill():
    listed = np.arange(30) % 3 == np.arange(2)[:, None]
    lucky = 0
    for seed in range(20):
        levels = np.random.default_rng(seed).normal(size=(12, 30))
        data = gj.Expression.from_series([(np.arange(12), levels)], scale="log")
        lucky += Association.learn(data, gj.KnownEdges.from_matrix(listed, data.genes)).skill > 0
    assert lucky <= 1


def test_knowing_which_genes_have_many_regulators_is_no_skill():
    """Sixty genes move together, and each is listed under random regulators more often."""
    data, rng = planted()[0], np.random.default_rng(0)
    listed = rng.random((10, GENES)) < np.where(np.arange(GENES) < GENES - 60, 0.1, 0.6)
    assert Association.learn(data, gj.KnownEdges.from_matrix(listed, data.genes)).skill == 0


def test_a_gene_does_not_see_its_own_label():
    data, prior, truth = planted()
    table = prior.table.copy()
    table.loc[0, "regulator"] = "G6"
    gene = data.genes.index(table["target"][0])
    assert truth[0, gene]
    found = probabilities(data, gj.KnownEdges(table))[:, gene]
    assert found[0] > 0.6 and found[5] < 0.05


def test_the_order_of_genes_the_blocks_and_the_workers_change_nothing(monkeypatch):
    data, prior, _ = planted()
    before = probabilities(data, prior)
    monkeypatch.setattr(known, "BLOCK_PAIRS", 500)
    np.testing.assert_allclose(
        probabilities(data.select(data.genes[::-1]), prior, 2), before, atol=0.01
    )


def test_a_sample_of_the_pairs_keeps_the_calibration(monkeypatch):
    data, prior, _ = planted(noise=2)
    whole = probabilities(data, prior)
    monkeypatch.setattr(pairs, "TRAINING_ROWS", 200)
    assert probabilities(data, prior).sum() == pytest.approx(whole.sum(), rel=0.15)


def test_a_small_prior_is_not_learnt_from():
    data, *_ = planted()
    prior = gj.KnownEdges(pd.DataFrame({"regulator": "G1", "target": data.genes[10:15]}))
    assert Association.learn(data, prior) is None


def weighed(blind, perturbed=False, extra=None):
    """The scores on the planted data, if the dynamics had found `blind`."""
    data, _, truth = planted()
    listed = truth & (np.arange(GENES) % 2 == 0) | (False if extra is None else extra)
    association = Association.learn(data, gj.KnownEdges.from_matrix(listed, data.genes))
    regulons = weighing.Regulons(
        association, np.arange(6), association.profiles.places(np.arange(GENES))
    )
    everything = np.ones(truth.shape, bool)
    dynamics = weighing.Dynamics(
        blind, blind, listed, everything, everything[0], np.arange(6) < perturbed
    )
    return weighing.weigh(dynamics, regulons, weighing.Weights.of(dynamics, regulons))


def test_a_listed_edge_that_the_data_do_not_show_stays_unlikely():
    wrong = np.zeros((6, GENES), bool)
    wrong[np.arange(12) % 6, 300 + np.arange(12)] = True
    found = weighed(np.full(wrong.shape, 0.01), extra=wrong)
    assert found.score[wrong].max() < 0.75 and np.median(found.score[wrong]) < 0.5
    assert found.score[found.support == weighing.NOTHING].max() < 0.5


def test_sure_dynamics_count_unless_the_prior_refutes_them_and_a_knockout_always():
    truth = planted()[2]
    right, wrong = truth.copy(), np.roll(truth, 1, 0)
    right[0, 300] = True
    assert weighed(0.97 * right).score[0, 300] == pytest.approx(0.97)
    found = weighed(0.97 * wrong, perturbed=True).score
    assert found[1:][wrong[1:]].max() < 0.2
    assert found[0][wrong[0]].min() == pytest.approx(0.97)


def test_no_edge_without_support_can_be_called_or_outrank_a_call():
    score, support = np.array([[0.99, 0.7, 0.6, 0.55]]), np.array([[2, 1, 0, 2]])
    assert list(weighing.Weighed(score, score, support).callable[0]) == [0.99, 0.7, 0, 0]
