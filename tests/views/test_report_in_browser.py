import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import grnjax as gj
from experiments.outputs.browser import AT_REST, find, offline_tab
from grnjax.views.report import payload
from tests.views.examples import HOSTILE, ring, ring_edges, undirected

pytest.importorskip("playwright")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def tab():
    with offline_tab() as opened:
        yield opened


@pytest.fixture
def show(tab, tmp_path):
    """Opens a network's report. Any error, dialog or request from the page fails the test."""
    path, faults = tmp_path / "report.html", []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "dialog": lambda dialog: (faults.append(dialog.message), dialog.dismiss()),
        "request": lambda request: request.url == path.as_uri() or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_report(net):
        tab.goto(gj.report(net, path).as_uri())
        return tab

    yield open_report
    tab.evaluate("new Promise(requestAnimationFrame)")
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert not faults


def rows(page, table="#edge-table", columns=3):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return [tuple(row[:columns]) for row in page.eval_on_selector_all(f"{table} tbody tr", script)]


def test_hostile_text_stays_text_everywhere(show):
    table = pd.DataFrame({"<u>column</u>": HOSTILE, "gain": np.nan})
    net = ring(tables={"<u>table": table}, warnings=(f"Beware {HOSTILE[5]}",))
    series = [replace(part, name=HOSTILE[5]) for part in net.data.series]
    page = show(replace(net, data=replace(net.data, series=series, time_unit="<u>h")))

    assert rows(page) == ring_edges()
    assert rows(page, "#table-0") == [(gene, "") for gene in HOSTILE]
    for gene in HOSTILE:
        find(page, gene)
        assert page.text_content("#panel .name") == gene
        assert page.text_content(".course .gene") == gene
    text = page.text_content("main")
    assert all(part in text for part in (net.warnings[0], "Dropped <i>x</i>.", "<b>setting</b>"))
    assert page.locator("img, u, i, main b").count() == 0
    assert page.locator("script").count() == 2
    assert page.evaluate("window.ran") is None


def test_the_slider_shows_the_edges_above_its_threshold(show):
    net = ring()
    page = show(net)
    page.fill("#confidence", "1000")
    assert rows(page) == ring_edges()[:1]
    page.fill("#confidence", "400")
    count, threshold = re.match(
        r"(\d+) edges with probability ≥ ([\d.]+)", page.text_content("#shown")
    ).groups()
    assert len(rows(page)) == int(count) > len(net.called)
    assert float(threshold) == pytest.approx(net.edges["score"][int(count) - 1], abs=1e-3)
    page.click("#only-called")
    assert rows(page) == ring_edges()


def test_a_heading_sorts_the_table_both_ways(show):
    net = ring()
    page = show(net)
    by_weight = list(net.called.sort_values("weight")["regulator"])
    for expected in (by_weight[::-1], by_weight):
        page.click("#edge-table th >> text=weight")
        assert [row[0] for row in rows(page)] == expected


def test_clicking_a_gene_in_the_picture_narrows_the_table_to_it(show):
    page = show(ring())
    page.wait_for_selector(AT_REST)
    place = page.evaluate("picture.layout.nodes.filter(n => n.gene === 2).map(n => [n.px, n.py])")
    page.click("canvas", position=dict(zip("xy", place[0], strict=True)))
    assert rows(page) == ring_edges()[1:3]


def test_the_saved_picture_has_both_colours_of_edge(show):
    page = show(ring())
    page.wait_for_selector(AT_REST)
    with page.expect_download() as download:
        page.click("#save-picture")
    pixels = 255 * imread(download.value.path(), format="png")[..., :3].reshape(-1, 3)
    for colour in ((0, 114, 178), (213, 94, 0)):
        # More than the key alone would give.
        assert (np.abs(pixels - colour).max(1) < 30).sum() > 3000


def test_a_chart_places_data_and_fit_at_their_levels_and_skips_gaps(show):
    net = ring(("A", "B", "C"))
    levels = net.data.levels.copy()
    levels[:6, 1] = [1, 9, np.nan, 5, 3, 7]
    fit = levels.copy()
    fit[:6, 1] = [2, 8, 6, 4, 4, 6]
    page = show(replace(net, data=replace(net.data, levels=levels), predicted=fit))
    find(page, "B")
    for kind, values in (("measured", levels[:6, 1]), ("fit", fit[:6, 1])):
        path = page.get_attribute(f".course .{kind}", "d")
        x, y = np.array(re.findall(r"[ML]([\d.]+),([\d.]+)", path), float).T
        known = np.flatnonzero(np.isfinite(values))
        np.testing.assert_allclose((x - x[0]) / (x[-1] - x[0]), known / 5)
        np.testing.assert_allclose((96 + 6 - y) / 72 * 8 + 1, values[known], atol=0.02)
    explained = 1 - 5 / np.nansum((levels[:, 1] - np.nanmean(levels[:, 1])) ** 2)
    assert f"R² {explained:.2f}" in page.text_content(".course .label")


def test_a_gene_shows_its_groups_and_why_it_has_no_targets(show):
    groups = {"regulators": ["A or B", "A or C"], "target": ["C", "B"], "probability": 0.93}
    silent = {"regulator": ["B"], "reason": ["it is flat"]}
    tables = {"groups": pd.DataFrame(groups), "not_assessable": pd.DataFrame(silent)}
    problem = gj.Problem(ring(("A", "B", "C")).data, np.arange(2), np.arange(3))
    scores = np.array([[0, 0.95, 0.5], [0, 0, 0.5]])
    page = show(problem.network(scores, called=scores > 0.9, tables=tables))
    page.click("#table-1 .gene")
    assert "Not assessable: it is flat." in page.text_content("#panel")
    find(page, "C")
    assert page.text_content("#panel .group") == "A or B0.93"
    assert "not a listed regulator" in page.text_content("#panel")


def test_an_undirected_link_is_listed_once(show):
    page = show(undirected())
    assert rows(page) == [("A", "linked", "B"), ("B", "linked", "C")]
    assert page.text_content("#panel .row") == "B2"


def test_without_calls_the_best_edges_are_shown_as_not_called(show):
    page = show(replace(ring(), edges=ring().edges.assign(called=False)))
    assert [row[:3] + row[4:] for row in rows(page, columns=5)] == [
        (*e, "no") for e in ring_edges()
    ]


def test_one_empty_gene_without_edges_makes_a_page(show):
    data = gj.Expression.from_series([([0.0], [[np.nan]])])
    nothing = np.zeros((1, 1))
    page = show(
        gj.Problem.of(data).network(nothing, called=nothing > 0, tables={"groups": pd.DataFrame()})
    )
    assert page.is_visible("#no-edges")
    assert page.text_content(".course .gene") == "G1"


def test_five_thousand_genes_can_be_searched_in_a_small_file(show, tmp_path):
    rng = np.random.default_rng(0)
    data = gj.Expression.from_series([(np.arange(20), rng.normal(size=(20, 5000)))] * 10)
    scores = rng.uniform(0, 0.5, (50, 5000))
    scores[np.arange(5000) % 49, np.arange(5000)] = 0.9
    problem = gj.Problem(data, np.arange(50), np.arange(5000))
    page = show(problem.network(scores, called=scores > 0.5, predicted=data.levels))
    assert (tmp_path / "report.html").stat().st_size < 5e6
    assert page.text_content("#shown") == "4,951 called edges"
    find(page, "G5000")
    assert rows(page) == [("G2", "regulates", "G5000")]
    assert page.text_content(".course .gene") == "G5000"
    assert page.evaluate("document.querySelectorAll('*').length") < 2000


def test_the_page_says_what_it_had_no_room_for(show, monkeypatch):
    monkeypatch.setattr(payload, "MOST_UNCALLED", 3)
    monkeypatch.setattr(payload, "MOST_LEVELS", 24)
    page = show(ring())
    assert "12 pairs of the 72" in page.text_content("#edges")
    assert "only the 2 genes" in page.text_content("#courses")
    assert page.locator(".course .gene").all_text_contents() == list(HOSTILE[:2])
