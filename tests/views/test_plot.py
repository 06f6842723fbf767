import io
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.patches import ArrowStyle
from scipy.spatial.distance import pdist
from scipy.stats import binomtest

import grnjax as gj
from grnjax.data.expression import mean_by_time
from grnjax.methods.vohradsky import kimura
from grnjax.views.layout import positions
from tests.views.examples import (
    DRIVER,
    HOSTILE,
    TIMES,
    driven,
    ensembl,
    extended,
    ring,
    ring_edges,
    undirected,
)

ABC = ("A", "B", "C")


@pytest.fixture
def ax():
    """Axes outside pyplot. They must render, and no other figure may have been opened."""
    figure, before = Figure(), plt.get_fignums()
    yield figure.subplots()
    figure.savefig(io.BytesIO(), format="svg")
    assert plt.get_fignums() == before


def texts(artists):
    return [artist.get_text() for artist in artists]


def gold(edges):
    return pd.DataFrame([(a, b) for a, _, b in edges], columns=["regulator", "target"])


def test_each_arrow_runs_from_its_regulator_and_a_repression_ends_in_a_bar(ax):
    assert gj.plot.network(ring(), ax=ax) is ax
    gene_at = {label.xy: label.get_text() for label in ax.texts}
    drawn = []
    for arrow in ax.patches:
        start, end = arrow._posA_posB
        bar = isinstance(arrow.get_arrowstyle(), ArrowStyle.BarAB)
        drawn.append((gene_at[start], "represses" if bar else "activates", gene_at[end]))
    assert drawn == ring_edges()


def test_genes_keeps_their_own_best_edges(ax):
    gj.plot.network(ring(), genes="NA", top=2, ax=ax)
    assert set(texts(ax.texts)) == set(HOSTILE[1:4])


def test_self_edges_and_undirected_links_are_drawn_once(ax):
    gj.plot.network(undirected(), ax=ax)
    assert len(ax.patches) == 2
    ax.clear()
    gj.plot.network(ring(("A",), self_edges=True), ax=ax)
    assert sum(label.arrow_patch is not None for label in ax.texts) == 1


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=30))
@example([(a, b) for a in range(12) for b in range(12)])
def test_no_two_genes_are_laid_on_each_other(pairs):
    assert pdist(positions(np.array(pairs), 12)).min() > 0.3


def test_time_courses_show_the_data_and_the_fit_under_their_exact_names(ax):
    net = ring()
    gj.plot.time_courses(replace(net, predicted=net.data.levels + 1), HOSTILE, series=1, ax=ax)
    assert tuple(texts(ax.get_legend().get_texts())) == HOSTILE
    drawn = np.array([line.get_ydata() for line in ax.lines])
    np.testing.assert_allclose(drawn[::2].T, net.data.levels[6:])
    np.testing.assert_allclose(drawn[1::2].T, net.data.levels[6:] + 1)


def test_a_network_with_only_a_model_is_drawn_against_its_trajectories(ax):
    net = ring(ABC, model=gj.Linear(-0.5 * np.eye(3), genes=ABC))
    gj.plot.time_courses(net, "B", ax=ax)
    expected = net.data.levels[[0, 6], 1, None] * np.exp(-0.5 * np.arange(6))
    np.testing.assert_allclose([line.get_ydata() for line in ax.lines[1::2]], expected, rtol=1e-3)


def test_the_heat_map_has_a_row_per_regulator_and_is_white_at_zero(ax):
    net = ring()
    gj.plot.weights(net, ax=ax)
    image = ax.images[0]
    assert tuple(texts(ax.get_yticklabels())) == HOSTILE
    assert image.get_array()[0, 1] == pytest.approx(2 * 0.99)
    assert image.get_array()[1, 2] < -1
    np.testing.assert_allclose(image.to_rgba(np.zeros(1))[0], 1)


def test_an_s_system_weight_is_g_less_h(ax):
    gj.plot.weights(gj.SSystem(1.0, [[0, 2.0], [0, 0]], 1.0, np.eye(2)), ax=ax)
    np.testing.assert_allclose(ax.images[0].get_array(), [[-1, 2], [0, -1]])


def test_the_area_under_the_drawn_curve_is_the_average_precision(ax):
    metrics = pytest.importorskip("sklearn.metrics")
    net, true = ring(), gold([*ring_edges()[2:], ("NA", "", "<script>")])
    gj.plot.precision_recall(net, true, ax=ax)
    pairs = pd.MultiIndex.from_frame(net.edges[["regulator", "target"]])
    expected = metrics.average_precision_score(
        pairs.isin(pd.MultiIndex.from_frame(true)), net.edges["score"]
    )
    recall, precision = ax.lines[0].get_data()
    assert ax.lines[0].get_drawstyle() == "steps-pre"
    assert np.diff(recall) @ precision[1:] == pytest.approx(expected)
    np.testing.assert_allclose(ax.lines[1].get_xydata(), [[7 / 8, 7 / 9]])


def test_calibration_gives_each_bin_its_true_share_and_wilson_interval(ax):
    gj.plot.calibration(ring(), gold(ring_edges()[:6]), bins=2, ax=ax)
    np.testing.assert_allclose(ax.lines[0].get_xydata()[1], [0.845, 6 / 9])
    interval = binomtest(6, 9).proportion_ci(method="wilson")
    np.testing.assert_allclose(ax.collections[0].get_segments()[1][:, 1], interval, atol=1e-4)


def test_the_landscape_has_alpha_across_and_beta_up(ax, monkeypatch):
    alphas, betas = np.geomspace(1, 100, 3), np.geomspace(0.1, 10, 5)
    errors = 1 + np.log(alphas[:, None] / 100) ** 2 + np.log(betas / 0.1) ** 2
    monkeypatch.setattr(kimura, "landscape", lambda *_: (alphas, betas, errors, (100, 0.1)))
    gj.plot.landscape(ring(), HOSTILE[6], ax=ax)
    mesh = ax.collections[0]
    lowest = mesh.get_coordinates().reshape(-1, 2)[mesh.get_array().argmin()]
    np.testing.assert_allclose([lowest, *ax.lines[0].get_xydata()], [[100, 0.1]] * 2)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: gj.plot.calibration(ring(method=None), gold(ring_edges())), "not probabilities"),
        (lambda: gj.plot.time_courses(ring(), "b-cat"), "Did you mean 'β-cat'"),
        (lambda: gj.plot.time_courses(ring(), series=2), "from 0 to 1"),
        (lambda: gj.plot.landscape(ring(), "NA"), "Kimura's method"),
        (lambda: gj.plot.weights(ring(), "lag"), "Unknown column"),
        (lambda: gj.plot.network("run"), "no such folder"),
        (lambda: gj.plot.network(ring(), top=0), "1 or more"),
    ],
)
def test_a_request_that_cannot_be_drawn_says_why(draw, message):
    with pytest.raises(gj.InputError, match=message):
        draw()


def test_activities_are_drawn_from_zero_with_their_bands(ax):
    table = gj.activities(*driven(), "water")
    own = table.loc[table["regulator"] == DRIVER]
    (line,) = gj.plot.activities(table, ax=ax).lines
    np.testing.assert_allclose(line.get_xdata(), TIMES / 16)
    np.testing.assert_allclose(line.get_ydata(), [0, *own["activity"]])
    band = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == pytest.approx((min(own["low"].min(), 0), own["high"].max()))
    assert texts(ax.get_legend().get_texts()) == [DRIVER]
    assert ax.get_xlabel() == "time (h)"


def test_the_drivers_of_many_conditions_are_a_heat_map(ax):
    table = gj.activities(*driven(), "water")
    many = pd.concat([table.assign(condition=f"dose {k}", activity=k) for k in range(5)])
    gj.plot.activities(many, ax=ax)
    meshes = [mesh.get_array() for mesh in ax.collections if mesh.get_array() is not None]
    np.testing.assert_array_equal(np.hstack(meshes), [np.repeat(range(5), 5)])


def test_the_heat_map_has_the_largest_rises_then_the_largest_falls(ax):
    gj.plot.changes(extended(), top=4, ax=ax)
    data, _ = driven()
    water, drug = (mean_by_time(series, data.levels) for series in data.series)
    shown = [
        data.genes.index(name.replace("Fos", ensembl(1))) for name in texts(ax.get_yticklabels())
    ]
    assert max(shown[:2]) <= 5 and 190 <= min(shown[2:]) <= max(shown[2:]) <= 193
    meshes = [mesh.get_array() for mesh in ax.collections if mesh.get_array() is not None]
    np.testing.assert_allclose(np.vstack(meshes), (drug - water)[1:, shown].T, atol=1e-6)


def test_two_genes_with_one_symbol_keep_their_own_rows(ax):
    data = replace(driven()[0], symbols={ensembl(1): "Twin", ensembl(190): "Twin"})
    gj.plot.changes(gj.changes(data, "water"), ax=ax)
    assert {f"Twin ({ensembl(n)})" for n in (1, 190)} <= set(texts(ax.get_yticklabels()))


def test_a_discounted_value_is_a_cross_at_the_edge(ax):
    net = ring(ABC)
    levels = net.data.levels.copy()
    levels[3, 1] = 5000
    net = replace(net, data=replace(net.data, levels=levels), discounted=np.array([[3, 1]]))
    gj.plot.time_courses(net, "B", ax=ax)
    (cross,) = [line for line in ax.lines if line.get_marker() == "x"]
    assert cross.get_xydata().tolist() == [[3, 1]]
    assert ax.get_ylim()[1] < 10


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: gj.plot.activities(ring()), "Run it with a prior"),
        (lambda: gj.plot.activities(ring().edges), "table that gj.activities returns"),
        (lambda: gj.plot.changes(extended(), condition="drug"), "Unknown condition 'drug'"),
        (lambda: gj.plot.regulator(extended(), "Fos"), "Unknown regulator 'Fos'"),
        (lambda: gj.plot.self_check(3), "Give a Network"),
    ],
)
def test_a_figure_that_cannot_be_drawn_says_why(draw, message):
    with pytest.raises(gj.InputError, match=message):
        draw()
