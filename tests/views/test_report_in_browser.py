"""What the report shows."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import grnjax as gj
from experiments.outputs.browser import AT_REST, find
from grnjax.views import listed
from grnjax.views.report import payload
from tests.views.examples import (
    DRIVER,
    DRUG,
    HOSTILE,
    driven,
    ensembl,
    extended,
    ring,
    ring_edges,
    rows,
    undirected,
)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def saved(page, button):
    with page.expect_download() as download:
        page.click(button)
    return ElementTree.parse(download.value.path()).getroot()


def test_the_first_screen_answers_with_the_drivers(show):
    page = show(extended())
    answers = dict(zip(texts(page, "#answers h2"), texts(page, "#answers p"), strict=True))
    assert re.match(
        rf"In {re.escape(DRUG)}, 4\d of 200 genes differ from water", answers["What changed?"]
    )
    assert f"{DRIVER} (up by 1 h)" in answers["Who drove it, and when?"]
    assert "5 edges, of which 2 are not in the prior" in answers["Through which targets?"]
    assert f"{DRIVER} activates Fos (0.99; in the prior)" in answers["Through which targets?"]
    assert "AUPR of 0.61" in answers["How sure is that?"]
    assert answers["What next?"] == f"Knock out {DRIVER}."
    assert texts(page, "#lead svg [role=button]") == [DRIVER]
    for part in ("#answers", "#lead svg"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= page.viewport_size["height"]
    order = ["summary", "changes", "regulators", "edges", "trust", "next"]
    assert page.eval_on_selector_all("section:visible", "all => all.map(s => s.id)")[:6] == order


def test_without_a_prior_the_network_comes_first_and_without_calls_the_reason(show):
    reason = "These data cannot decide any single edge: they are too few."
    page = show(replace(ring(), edges=ring().edges.assign(called=False), warnings=(reason,)))
    assert page.is_visible("#lead #picture")
    assert reason in page.text_content("#answers")
    assert not page.is_visible("#changes")


def test_the_folder_of_drivers_has_the_same_report_without_edges(show, tmp_path):
    gj.drivers(*driven(), "water", out=tmp_path / "drivers")
    page = show(tmp_path / "drivers")
    assert texts(page, "#lead svg [role=button]") == [DRIVER]
    assert "25 of 25 known targets respond" in page.text_content("#answers")
    assert not page.is_visible("#edges")
    assert page.locator("i, main b").count() == 0
    find(page, ensembl(1))
    assert page.text_content("#panel .name") == "Fos"


@pytest.mark.parametrize("name", ["changes", "regulator"])
def test_the_page_and_matplotlib_draw_the_same_heat_map(show, name):
    page, net, ax = show(extended()), extended(), Figure().subplots()
    getattr(gj.plot, name)(net, *[DRIVER] * (name == "regulator"), ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert texts(page, f"#{name}-figure .row [role=button]") == names
    meshes = [mesh for mesh in ax.collections if mesh.get_array() is not None]
    colours = np.vstack([mesh.to_rgba(mesh.get_array().ravel())[:, :3] for mesh in meshes])
    script = "cells => cells.map(cell => cell.getAttribute('fill').match(/\\d+/g).map(Number))"
    drawn = page.eval_on_selector_all(f"#{name}-figure .row rect", script)
    # D3 smooths between the same eleven colours that Matplotlib joins with straight lines.
    np.testing.assert_allclose(drawn, 255 * colours, atol=16)


def test_a_regulator_shows_its_known_and_new_targets(show):
    page = show(extended())
    script = """groups => groups.map(group => {
        const names = [];
        for (let row = group.nextSibling; row?.matches('.row'); row = row.nextSibling)
            names.push(row.firstChild.textContent);
        return [group.textContent, names];
    })"""
    groups = dict(page.eval_on_selector_all("#regulator-figure .group", script))
    assert groups["Known targets, called"] == ["Fos", ensembl(2), ensembl(3)]
    assert groups["New targets, called"] == [ensembl(26), ensembl(27)]
    assert "5 called targets, of which the prior lists 3" in page.text_content("#regulator-summary")
    page.select_option("#regulator", label=ensembl(31))
    assert "not named as a driver. No target is called" in page.text_content("#regulator-summary")


@pytest.mark.parametrize("where", ["table", "picture", "regulator"])
def test_a_chosen_edge_shows_its_evidence(show, where):
    page = show(extended())
    page.wait_for_selector(AT_REST)
    if where == "picture":
        script = "(({source: a, target: b}) => ({x: (a.px + b.px) / 2, y: (a.py + b.py) / 2}))"
        page.click("#picture", position=page.evaluate(f"{script}(picture.links[0])"))
    else:
        page.click(
            {"table": "#edge-table .edge", "regulator": "#regulator-figure >> text=Fos"}[where]
        )
    assert page.text_content("#panel .name") == f"{DRIVER} activates Fos"
    values = page.eval_on_selector_all("#panel dd", "all => all.map(dd => dd.firstChild.data)")
    assert values == ["0.99", "yes", "0.5 (95% interval 0.25 to 0.75)", "1.5 h"]
    assert "The prior lists this edge. It rests on that and on association" in page.text_content(
        "#panel"
    )
    assert rows(page, "#panel", 4)[0] == (ensembl(31), "activates", "0.4", "no")
    for course in ("measured", "regulator"):
        assert page.locator(f"#panel .panel:has(.{course})").count() == 2


def test_the_evidence_of_a_knockout_is_quoted_ringed_and_saved_with_its_key(show):
    data = ring(("A", "B", "C")).data
    levels = np.vstack([data.levels, [[0, 2, 5], [5, 0, 5], [5, 8, 0], [5, 8, 5]]])
    perturbation = np.vstack([np.ones((12, 3)), 1 - np.eye(4, 3)])
    data = replace(data, levels=levels, samples=(), perturbation=perturbation)
    page = show(replace(ring(("A", "B", "C")), data=data))
    page.click("#edge-table .edge")
    assert "With A perturbed, it settles near 2; otherwise near 8." in page.text_content("#panel")
    assert page.locator("#panel .strain").count() == 1
    figure = "".join(saved(page, "#panel .save").itertext())
    assert all(part in figure for part in ("B (left axis)", "A (right axis)", "linear levels"))


def test_two_genes_with_one_symbol_keep_their_own_changes(show, tmp_path):
    data = replace(driven()[0], symbols={ensembl(1): "Twin", ensembl(190): "Twin"})
    gj.changes(data, "water", out=tmp_path / "changes")
    page = show(tmp_path / "changes")
    for number, change in ((1, 3), (190, -2)):
        find(page, ensembl(number))
        page.press("#search", "Enter")
        assert page.text_content("#panel .name") == f"Twin ({ensembl(number)})"
        (said,) = re.findall(r"log2 change is (\S+)", page.text_content("#panel"))
        assert float(said) == pytest.approx(change, abs=0.3)


def test_a_correlation_is_not_said_to_activate(show):
    net = undirected()
    page = show(replace(net, edges=net.edges.assign(sign="+")))
    page.click("#edge-table .edge")
    assert page.text_content("#panel .name") == "A moves with B"
    assert "activat" not in page.inner_text("body")
    assert "calls 2 edges between" in page.text_content("#trust")


def test_identifiers_are_whole_everywhere(show):
    genes = tuple(f"{ensembl(number)}.12|Gm{number}-ps1" for number in range(4))
    series = [
        replace(s, name=f"the {s.name} of a rather long study") for s in ring(genes).data.series
    ]
    page = show(replace(ring(genes), data=replace(ring(genes).data, series=series)))
    page.wait_for_selector(AT_REST)
    assert sorted(texts(page, "#picture .names text")) == list(genes)
    find(page, genes[1])
    assert "…" not in page.inner_text("body")
    clipped = "all => all.filter(name => name.scrollWidth > name.parentNode.clientWidth + 1).length"
    assert page.eval_on_selector_all("#panel .gene, .course .gene", clipped) == 0
    assert "".join(texts(page, "#panel .panel >> nth=0 >> text")[:-2]) == series[0].name


def test_a_discounted_value_is_a_cross_and_leaves_the_scale_alone(show):
    net = ring(("A", "B", "C"))
    levels = net.data.levels.copy()
    levels[3, 1] = 5000
    data = replace(net.data, levels=levels)
    page = show(replace(net, data=data, discounted=np.array([[3, 1]]), predicted=net.data.levels))
    find(page, "B")
    assert texts(page, "#panel .discounted") == ["5,000: discounted as an outlier"]
    assert page.get_attribute("#panel .measured", "d").count("M") == 5
    assert float(page.text_content("#panel svg text")) < 9
    assert "R² 1.00" in page.text_content("#panel")


def test_a_fit_says_how_much_of_it_needs_no_regulator(show):
    net = ring(("A", "B", "C"), method=gj.Bayes())
    levels, edges = net.data.levels, net.edges.assign(called=net.edges["target"] == "A")
    flat = np.tile(levels.mean(0), (len(levels), 1))
    halfway = (levels + flat) / 2
    page = show(replace(net, edges=edges, predicted=levels, unregulated=halfway))
    assert "also holds unmeasured causes" in page.text_content("#courses")
    assert "explains 100%, and without any regulator 75%" in page.text_content("#courses")
    find(page, "B")
    notes = texts(page, ".course >> nth=0 >> small")
    assert notes == ["R² 1.00; 0.75 without any regulator", "no called regulator"]


@pytest.mark.parametrize("name", ["activities", "changes", "regulator", "self_check"])
def test_a_saved_figure_is_svg_with_the_text_of_the_page(show, name):
    page = show(extended())
    figure = saved(page, f"#{name}-figure .save")
    drawn = [text.text for text in figure.iterfind(".//{*}text")]
    assert drawn == texts(page, f"#{name}-figure svg text")
    assert drawn


def test_hostile_text_stays_text_everywhere(show):
    table = pd.DataFrame({"<u>column</u>": HOSTILE, "gain": [2] + [np.nan] * 8})
    net = ring(tables={"<u>table": table}, warnings=(f"Beware {HOSTILE[5]}",))
    series = [replace(part, name=HOSTILE[5]) for part in net.data.series]
    page = show(replace(net, data=replace(net.data, series=series, time_unit="<u>h")))

    assert rows(page) == ring_edges()
    assert rows(page, "#table-0") == list(zip(HOSTILE, ["2"] + [""] * 8, strict=True))
    for gene in HOSTILE:
        find(page, gene)
        assert page.text_content("#panel .name") == gene
        assert page.text_content(".course .gene") == gene
    text = page.text_content("main")
    assert all(part in text for part in (net.warnings[0], "Dropped <i>x</i>.", "<b>setting</b>"))
    assert page.locator("img, u, i, main b").count() == 0
    assert page.locator("script").count() == 2
    assert page.evaluate("window.ran") is None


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
    place = page.evaluate("picture.nodes.filter(n => n.gene === 2).map(n => [n.px, n.py])")
    page.click("#picture", position=dict(zip("xy", place[0], strict=True)))
    assert rows(page) == ring_edges()[1:3]


def test_the_saved_picture_has_each_edge_in_its_colour_and_each_name(show):
    picture = saved(show(ring()), "#save-picture")
    strokes = [path.get("stroke") for path in picture[0] if path.get("stroke")]
    assert strokes == ["#0072b2", "#d55e00"] * 4 + ["#0072b2"]
    assert {text.text for text in picture.iterfind(".//{*}text")} >= set(HOSTILE)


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
        np.testing.assert_allclose((17 + 78 - y) / 72 * 8 + 1, values[known], atol=0.02)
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
    assert (
        page.text_content("#panel .group")
        == "One of A or B acts on it, with a probability of 0.93."
    )
    assert "not a listed regulator" in page.text_content("#panel")


def test_an_undirected_link_is_listed_once(show):
    page = show(undirected())
    assert rows(page) == [("A", "linked", "B"), ("B", "linked", "C")]
    assert texts(page, "#regulator option")[0] == "B: 2 called partners"


def test_without_calls_the_best_edges_are_shown_as_not_called(show):
    page = show(replace(ring(), edges=ring().edges.assign(called=False)))
    assert [row[:3] + row[4:] for row in rows(page, columns=5)] == [
        (*e, "no") for e in ring_edges()
    ]
    page.click("#edge-table .edge")
    assert page.text_content("#panel .name") == " ".join(ring_edges()[0]) + "?"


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
    monkeypatch.setattr(listed, "MOST_UNCALLED", 3)
    monkeypatch.setattr(listed, "MOST_BESIDE", 0)
    monkeypatch.setattr(payload, "MOST_LEVELS", 24)
    page = show(ring())
    assert "12 pairs of the 72" in page.text_content("#edges")
    assert "only the 2 genes" in page.text_content("#courses")
    assert page.locator(".course .gene").all_text_contents() == list(HOSTILE[:2])
