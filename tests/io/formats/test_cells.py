"""AnnData, and the pooling of single cells."""

import shutil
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


def eightfold(cells_per_time, depth):
    """Counts of 40 genes at 0, 1 and 2 h. From 1 h on, g0 is up 8-fold and g1 makes room."""
    random = np.random.default_rng(0)
    hours = np.repeat([0, 1, 2], cells_per_time)
    shares = np.ones((len(hours), 40))
    shares[:, 0], shares[:, 1] = np.where(hours, 8, 1), np.where(hours, 1, 8)
    counts = random.poisson(depth * shares * random.uniform(1, 2, (len(hours), 1))).astype("f4")
    return counts, 1e4 * counts / counts.sum(1, keepdims=True), [f"{hour}h" for hour in hours]


def fold_change(data):
    ((_, means, _),) = data.trajectories()
    first, last = means[[0, -1], data.genes.index("g0")]
    return 2 ** (last - first) if data.scale == "log" else last / first


def as_scanpy_leaves_it(state, cells_per_time, depth):
    counts, levels, times = eightfold(cells_per_time, depth)
    cells = cells_of(sparse.csr_matrix(np.log1p(levels)), time=times)
    cells.uns["log1p"] = {"base": None}
    if state == "base 10":
        cells.X, cells.uns["log1p"] = np.log10(1 + levels), {"base": 10}
    elif state == "flag lost":
        cells.uns.clear()
    elif state == "some genes, flag lost":
        cells = cells[:, :20].copy()
        cells.uns.clear()
    elif state == "reset to counts":
        cells.X = counts
    elif state == "reset to small levels":
        cells.X = levels / 500
    elif state in ("scaled, with raw", "scaled, with counts", "scaled"):
        if "raw" in state:
            cells.raw = cells.copy()
        if "counts" in state:
            cells.layers["counts"] = counts
        logs = cells.X.toarray()
        cells.X = (logs - logs.mean(0)) / logs.std(0)
    elif state == "no X":
        cells.layers["velocity"], cells.layers["lognorm"], cells.X = -counts, cells.X, None
    return cells


STATES = [
    "logged",
    "base 10",
    "flag lost",
    "reset to counts",
    "reset to small levels",
    "scaled, with raw",
    "scaled, with counts",
    "no X",
]


@pytest.mark.parametrize(
    ("state", "cells_per_time", "depth"),
    [(state, *size) for state in STATES for size in ((3, 500), (400, 0.7))]
    + [("some genes, flag lost", 400, 0.7)],
)
def test_an_eightfold_change_stays_eightfold(tmp_path, state, cells_per_time, depth):
    as_scanpy_leaves_it(state, cells_per_time, depth).write_h5ad(tmp_path / "a.h5ad")
    assert fold_change(gj.read(tmp_path / "a.h5ad")) == pytest.approx(8, rel=0.12)


def test_z_scores_alone_are_read_only_on_request():
    cells = as_scanpy_leaves_it("scaled", 3, 500)
    with pytest.raises(gj.InputError, match=r"z-scores.*--sheet"):
        gj.read(cells)
    np.testing.assert_equal(gj.read(cells, sheet="X").levels, cells.X)


def test_raw_has_genes_of_its_own_and_a_stated_scale_wins():
    cells = as_scanpy_leaves_it("logged", 3, 500)
    cells.raw = cells.copy()
    cells = cells[:, :5].copy()
    assert "--sheet raw" in " ".join(gj.read(cells).notes)
    assert len(gj.read(cells, sheet="raw").genes) == 40
    np.testing.assert_equal(gj.read(cells, scale="linear").levels, cells.X.toarray())


@pytest.mark.filterwarnings("ignore")
def test_a_zarr_store_reads_as_a_folder_and_zipped(tmp_path):
    pytest.importorskip("zarr")
    cells = as_scanpy_leaves_it("logged", 3, 500)
    cells.write_zarr(store := tmp_path / "cells.zarr")
    flat = shutil.make_archive(tmp_path / "flat", "zip", store)
    nested = shutil.make_archive(tmp_path / "nested", "zip", tmp_path, store.name)
    for source in store, flat, nested:
        np.testing.assert_equal(gj.read(source).levels, gj.read(cells).levels)


def test_cells_are_pooled_by_library_and_treatment_and_across_the_rest():
    counts, _, times = eightfold(400, 1)
    number = np.arange(1200)
    obs = {
        "time": times,
        "orig.ident": [f"lib{n}" for n in number // 100],
        "stim": np.where(number // 200 % 2, "IFN", "PBS"),
        "leiden": (number % 5).astype(str),
        "barcode": [f"AC{n}" for n in number],
    }
    data = gj.read(cells_of(counts, **obs))
    assert {series.name: series.times.tolist() for series in data.series} == {
        name: [0, 0, 1, 1, 2, 2] for name in ("IFN", "PBS")
    }
    assert "leiden, barcode" in " ".join(data.notes)


@pytest.mark.parametrize("cells_per_time", [30, 96])
@pytest.mark.parametrize("timed", [False, True], ids=["times in names", "times in a column"])
def test_the_number_in_a_cells_name_makes_no_series(cells_per_time, timed):
    counts, _, times = eightfold(2 * cells_per_time, 1)
    names = [
        f"{('LPS', 'PIC')[n % 2]}_{time}_S{n // 2 % cells_per_time + 1}"
        for n, time in enumerate(times)
    ]
    cells = cells_of(counts, **({"time": times} if timed else {}))
    cells.obs_names = names
    for source in cells, cells.to_df().T:
        found = {series.name: set(series.times) for series in gj.read(source).series}
        assert found == {"LPS": {0, 1, 2}, "PIC": {0, 1, 2}}


def test_the_names_of_the_libraries_may_hold_the_times():
    counts, _, times = eightfold(200, 1)
    libraries = [f"LPS_{time}_S{n // 100 + 1}" for n, time in enumerate(times)]
    (series,) = gj.read(cells_of(counts, sample=libraries)).series
    assert series.times.tolist() == [0, 0, 1, 1, 2, 2]
