import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import grnjax as gj
from grnjax.data import network as network_module
from tests import toy


@given(st.lists(st.integers(0, 4), min_size=1, max_size=12), st.integers(0, 99))
def test_trajectories_average_replicates_as_pandas_does(times, seed):
    rng = np.random.default_rng(seed)
    levels = np.where(rng.random((len(times), 3)) < 0.3, np.nan, rng.random((len(times), 3)))
    (trajectory,) = gj.Expression.from_series([(times, levels)]).trajectories()
    expected = pd.DataFrame(levels).groupby(np.array(times)).mean()
    np.testing.assert_array_equal(trajectory.times, expected.index)
    np.testing.assert_allclose(trajectory.levels, expected)


def test_a_subset_keeps_each_sample_with_its_time_and_batch():
    series = gj.Series("x", [4, 0], [1, 0]), gj.Series("y", [0, 2], [0, 5])
    data = gj.Expression(np.arange(5.0)[:, None], ("g",), series, batches=tuple("abcde"))
    assert data.steady.tolist() == [1, 3]
    part = data.subset(series[:1], steady=[3])
    assert part.trajectories()[0].levels.ravel().tolist() == [0, 4]
    assert [part.batches[row] for row in part.steady] == ["d"]


@pytest.mark.parametrize(
    ("times", "levels", "genes", "cause"),
    [
        ([0, 1], [[1, 2], [3, np.inf]], "ab", "'b' is infinite"),
        ([0, 1], [[1, 2], [3, 4]], "aa", "Repeated gene names: a"),
        ([0, np.nan], [[1, 2], [3, 4]], "ab", "lacks a time"),
        ([0], [[1, 2], [3, 4]], "ab", "one time per sample"),
        ([0, 1], [[1, 2], [3, 4]], "abc", "shape"),
    ],
)
def test_unsound_data_are_refused(times, levels, genes, cause):
    with pytest.raises(gj.InputError, match=cause):
        gj.Expression.from_series([(times, levels)], list(genes))


def test_an_unknown_gene_gets_the_nearest_name():
    with pytest.raises(gj.InputError, match="Did you mean 'lexA'"):
        toy.data(genes=("recA", "lexA")).select(["LEXA"])


def test_matrices_are_indexed_regulator_then_target():
    problem = gj.Problem(toy.data(), np.array([1, 3]), np.array([0, 1, 2]))
    weights = np.array([[1.0, 9, -6], [2, -3, 4]])
    net = problem.network(abs(weights), signs=weights, called=abs(weights) > 5)
    assert net.edges.iloc[0].tolist() == ["b", "c", 6, "-", True]
    np.testing.assert_array_equal(net.scores * net.matrix("sign"), [[1, 0, -6], [2, -3, 4]])


def test_a_huge_network_lists_the_best_of_each_target_and_every_call(monkeypatch):
    monkeypatch.setattr(network_module, "MOST_EDGES", 4)
    scores = np.arange(16.0).reshape(4, 4)
    net = gj.Problem.of(toy.data()).network(scores, called=scores == 1)
    assert net.edges["score"].tolist() == [14, 13, 12, 11, 1]


def test_a_pair_known_with_both_signs_has_none():
    table = pd.DataFrame({"regulator": "a", "target": list("bbcc"), "sign": [1, -1, -1, -1]})
    assert gj.KnownEdges(table).table["sign"].tolist() == [0, -1]


def test_every_public_name_imports_and_changes_nothing_global():
    program = """
import sys, grnjax as gj
gj.read, gj.Expression
assert "jax" not in sys.modules
import jax
before = dict(jax.config.values)
[getattr(gj, name) for name in gj.__all__]
assert all(jax.config.values[name] == value for name, value in before.items())
"""
    subprocess.run([sys.executable, "-c", program], check=True)
