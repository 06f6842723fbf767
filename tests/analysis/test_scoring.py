from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj
from tests import toy

metrics = pytest.importorskip("sklearn.metrics")
GENES = tuple("abcdefg")


@given(st.integers(0, 999), st.integers(1, 6), st.booleans(), st.booleans())
def test_scores_match_scikit_learn_with_ties_and_unlisted_pairs(seed, levels, loops, cut):
    rng = np.random.default_rng(seed)
    scores = rng.integers(0, levels + 1, (4, 7)).astype(float)
    truth = rng.random((7, 7)) < 0.3
    truth[0, 1], truth[0, 2] = True, False
    problem = gj.Problem(toy.data(genes=GENES), np.arange(4), np.arange(7))
    net = problem.network(scores, called=scores > 1, self_edges=True)
    if cut:
        net = replace(net, edges=net.edges[net.edges["score"] > 0])
    result = gj.score(net, gj.KnownEdges.from_matrix(truth, GENES), self_edges=loops)

    scored = ~np.eye(4, 7, dtype=bool) | loops
    true, ranked = truth[:4][scored], scores[scored]
    assert result.aupr == pytest.approx(metrics.average_precision_score(true, ranked))
    assert result.auroc == pytest.approx(metrics.roc_auc_score(true, ranked))
    assert result.recall == pytest.approx(metrics.recall_score(true, ranked > 1))
    assert result.specificity == pytest.approx(metrics.recall_score(~true, ranked <= 1))
    assert (result.pairs, result.chance) == (scored.sum(), pytest.approx(true.mean()))


def test_a_wrong_sign_counts_as_a_false_edge():
    weights = np.zeros((4, 4))
    weights[0, 1:] = 3, -2, 1
    net = gj.Problem.of(toy.data()).network(abs(weights), signs=weights, called=weights != 0)
    gold = pd.DataFrame({"regulator": "a", "target": ["b", "c"], "sign": [-1, -1]})
    result = gj.score(net, gj.KnownEdges(gold))
    assert (result.aupr, result.precision) == (1, 2 / 3)
    assert (result.signed_aupr, result.signed_precision) == (1 / 4, 1 / 3)
    assert result.sign_accuracy == result.signed_recall == 1 / 2
    assert np.isnan(gj.score(net, gj.KnownEdges(gold.assign(sign=0))).signed_aupr)
