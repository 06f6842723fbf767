"""AnnData, and the pooling of single cells."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import grnjax as gj

anndata = pytest.importorskip("anndata")


def cells_of(matrix, **obs):
    names = [f"cell{n}" for n in range(matrix.shape[0])]
    genes = pd.DataFrame(index=[f"g{n}" for n in range(matrix.shape[1])])
    return anndata.AnnData(matrix, obs=pd.DataFrame(obs, index=names), var=genes)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("on_disk", [False, True])
def test_cells_are_averaged_along_each_branch(tmp_path, form, on_disk):
    time = np.random.default_rng(0).random(600)
    late = np.arange(600) % 2
    levels = np.stack([2 * time, np.where(late, time, 0)], axis=1)
    cells = cells_of(form(levels), dpt_pseudotime=time, branch=np.where(late, "late", "early"))
    if on_disk:
        cells.write_h5ad(cells := tmp_path / "cells.h5ad")
    data = gj.read(cells)
    assert [series.name for series in data.series] == ["early", "late"]
    for slope, (times, means, _) in enumerate(data.trajectories()):
        assert len(times) > 10
        np.testing.assert_allclose(means, np.outer(times, [2, slope]), atol=1e-9)


def test_counts_at_real_times_are_summed_for_each_library():
    counts = np.random.default_rng(0).poisson(1, (600, 3))
    library = np.arange(600) % 4
    cells = cells_of(sparse.csr_matrix(counts), day=library // 2 * 3, sample=library)
    data = gj.read(cells)
    assert data.series[0].times.tolist() == [0, 0, 3, 3]
    np.testing.assert_equal(data.levels, pd.DataFrame(counts).groupby(library).sum().to_numpy())


def test_bulk_samples_stay_as_they_are_and_a_layer_can_be_chosen():
    levels = np.random.default_rng(0).random((4, 3))
    cells = cells_of(sparse.csr_matrix(levels), time=["0h", "0h", "2h", "2h"])
    cells.layers["double"] = 2 * levels
    np.testing.assert_equal(gj.read(cells).levels, levels)
    np.testing.assert_equal(gj.read(cells, sheet="double").levels, 2 * levels)


def test_a_hundred_thousand_sparse_cells_are_never_dense():
    random, shape = np.random.default_rng(0), (100_000, 2000)
    places = random.integers(shape[1], size=500_000), np.arange(0, 500_001, 5)
    cells = cells_of(
        sparse.csr_matrix((np.ones(500_000), *places), shape), pseudotime=random.random(shape[0])
    )
    tracemalloc.start()
    data = gj.read(cells)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data.levels.shape == (50, 2000)
    assert peak < 8 * shape[0] * shape[1] / 10
