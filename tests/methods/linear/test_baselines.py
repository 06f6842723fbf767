"""DBN against its formula, and the linear and undirected methods on awkward data."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.methods.linear import dbn
from grnjax.run.runner import run

METHODS = [gj.DPLSQ(), gj.GFA(), gj.MinNorm(), gj.DBN(), gj.ARACNE(), gj.GeneNet()]
every_method = pytest.mark.parametrize("method", METHODS, ids=lambda m: type(m).__name__)


def infer(data, method, **fields):
    return run(method, gj.Problem.of(data, **fields), progress="off")


def test_dbn_picks_the_set_of_least_bic(chain):
    x, y = chain.levels[:-1], chain.levels[1:]

    def bic(subset, target):
        design = np.column_stack([np.ones(119), *x.T[list(subset)]])
        error = np.linalg.lstsq(design, y[:, target])[1][0]
        return 119 * np.log(error / 119) + (len(subset) + 1) * np.log(119)

    called = infer(chain, gj.DBN()).matrix("called")
    subsets = [subset for size in range(4) for subset in combinations(range(6), size)]
    for target in range(6):
        best = min(subsets, key=lambda subset: bic(subset, target))
        assert {*np.flatnonzero(called[:, target])} == {*best} - {target}


def test_dbn_by_forward_selection_finds_the_chain(chain, monkeypatch):
    monkeypatch.setattr(dbn, "_EXHAUSTIVE_SECONDS", 0)
    top = infer(chain, gj.DBN()).called.head(2).sort_values("regulator")
    assert top[["regulator", "target", "sign"]].sum(axis=1).tolist() == ["G1G2+", "G2G3-"]


@every_method
def test_units_do_not_change_the_ranking(chain, method):
    series = [replace(series, times=series.times * 1e4) for series in chain.series]
    scaled = replace(chain, levels=chain.levels * np.geomspace(1e-15, 1e15, 6), series=series)
    np.testing.assert_allclose(
        infer(scaled, method).scores, infer(chain, method).scores, 0.02, 0.02
    )


@every_method
def test_gaps_and_constant_empty_or_duplicate_genes_leave_the_chain(chain, method):
    levels = chain.levels.copy()
    levels[np.random.default_rng(0).random(levels.shape) < 0.05] = np.nan
    levels[:, 3], levels[:, 4], levels[:, 5] = 0.1, np.nan, levels[:, 2]
    network = infer(replace(chain, levels=levels), method)
    called = network.matrix("called")
    assert not called[3:5].any() and not called[:, 3:5].any()
    assert network.scores[1, 2] > network.scores[3:5].max()


@every_method
def test_only_listed_regulators_and_allowed_pairs_are_tested(chain, method):
    ban = gj.KnownEdges(pd.DataFrame({"regulator": ["G1"], "target": ["G2"], "forbidden": True}))
    network = run(method, gj.Problem(chain, np.array([0, 1]), np.arange(1, 5), ban), progress="off")
    assert len(network.edges) == 6
    assert network.edges.iloc[0, [0, 1, 3]].tolist() == ["G2", "G3", "-"]
    assert network.model is None or network.model.weight[0, 1] == 0


@every_method
def test_two_time_points_are_refused(chain, method):
    with pytest.raises(gj.InputError, match="at least"):
        infer(gj.Expression.from_series([([0, 1], chain.levels[:2])]), method)


@every_method
def test_one_gene_has_no_edges(chain, method):
    assert infer(chain.select(["G1"]), method).edges.empty
