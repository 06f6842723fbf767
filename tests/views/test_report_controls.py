"""The report under the slider, the keyboard, fingers and the printer."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from experiments.outputs.browser import AT_REST, find
from grnjax.views import listed
from tests.views.examples import Probable, ring, ring_edges, rows

FOCUS = "document.activeElement.id || document.activeElement.textContent"


def genome(genes=3000):
    """Hundreds of edges are certain, thousands likely, and the last gene has none worth listing."""
    rng = np.random.default_rng(0)
    data = gj.Expression.from_series([(np.arange(4), rng.normal(size=(4, genes)))])
    scores = rng.uniform(0.001, 0.9, (10, genes)).round(3)
    scores[0, 10:510], scores[:, -1] = 1, 0
    problem = gj.Problem(data, np.arange(10), np.arange(genes))
    return problem.network(scores, called=scores == 1, method=Probable())


def test_the_slider_shows_the_edges_above_its_threshold(show):
    net = ring()
    page = show(net)
    page.fill("#confidence", "0")
    assert rows(page) == ring_edges()[:1]
    page.fill("#confidence", "9")
    count, threshold = re.match(
        r"(\d+) edges with probability ≥ ([\d.]+)", page.text_content("#shown")
    ).groups()
    assert len(rows(page)) == int(count) > len(net.called)
    assert float(threshold) == pytest.approx(net.edges["score"][int(count) - 1], abs=1e-3)
    page.click("#only-called")
    assert rows(page) == ring_edges()


def test_every_step_of_the_slider_changes_the_picture_of_a_genome(show):
    page = show(genome())
    drawn = page.evaluate(
        """() => d3.range(Number(sliders[0].max) + 1).map((step) => {
            sliders[0].value = step;
            sliders[0].oninput();
            return picture.links.length;
        })"""
    )
    assert drawn[0] == 500 and drawn[-1] > 4000 and len(drawn) > 10
    assert (np.diff(drawn) > 0).all()


def test_the_slider_of_a_chosen_gene_runs_over_its_own_edges(show):
    net = genome()
    page = show(net)
    find(page, "G2000")
    page.fill("#confidence", "0")
    best = net.edges.loc[net.edges["target"] == "G2000"].iloc[0]
    assert rows(page) == [(best["regulator"], "regulates", "G2000")]
    page.click("#all-genes")
    assert page.text_content("#shown").startswith("500 called edges")
    assert page.evaluate(FOCUS) == "zoom-fit"


def test_a_gene_without_an_edge_in_the_file_says_so(show):
    page = show(genome())
    find(page, "G3000")
    assert page.text_content("#no-edges") == "This file holds no edge of G3000."
    assert page.is_disabled("#confidence")


def test_a_listed_edge_has_its_best_rivals_with_it(monkeypatch):
    monkeypatch.setattr(listed, "MOST_UNCALLED", 5)
    net = genome(600)
    edges = listed.listed_edges(net)
    assert len(edges) < len(net.edges) / 2
    for target in ("G11", "G510"):
        best = net.edges.loc[net.edges["target"] == target].head(listed.RIVALS)
        assert set(best.index) <= set(edges.index)


def test_enter_chooses_what_the_search_box_holds(show):
    page = show(ring(("Sox2", "Sox21", "Pax6", "Nanog")))
    find(page, "sox2")
    assert page.text_content("#panel .name") == "Sox2"
    page.click("#panel .gene >> text=Nanog")
    page.press("#search", "Enter")
    assert page.text_content("#panel .name") == "Nanog"
    find(page, "Oct4")
    assert page.text_content("#matches") == "No such gene"
    assert page.text_content("#panel .name") == "Nanog"
    page.fill("#search", "sox")
    page.press("#search", "ArrowDown")
    page.press("#search", "Enter")
    assert page.text_content("#panel .name") == "Sox21"
    page.fill("#search", "pax")
    page.click("#matches li")
    assert page.text_content("#panel .name") == "Pax6"


def test_the_keyboard_keeps_its_place(show):
    page = show(ring(tuple(f"G{number}" for number in range(15))))
    for button, text in (
        ("#edge-table th >> text=weight", "weight"),
        ("#edge-table >> text=Next", "Next"),
    ):
        for _ in range(2):
            page.press(button, "Enter")
            assert page.evaluate(FOCUS) == text
    for link in (
        "#edge-table .edge",
        "#edge-table .gene",
        "#charts .gene",
        "#regulator-figure [role=button]",
    ):
        text = page.text_content(link)
        page.press(link, "Enter")
        assert page.evaluate(FOCUS) == "panel"
        page.keyboard.press("Escape")
        assert page.is_hidden("#panel")
        assert page.evaluate(
            f"document.querySelector('{link.split()[0]}').matches(':focus-within')"
        )
        # A row that is no longer on the table's page leaves the focus with the table.
        assert page.evaluate(FOCUS) in (text, "edge-table")
    page.press("#edge-table .edge", "Enter")
    page.press("#close", "Enter")
    assert page.evaluate("document.activeElement.matches('#edge-table .edge')")
    page.press("#edge-table .edge", "Enter")
    page.press("#panel table .gene", "Enter")
    assert page.evaluate(FOCUS) == "panel"


@pytest.mark.parametrize("link", [".edge", ".gene"])
def test_closing_the_panel_returns_to_the_tables_page_and_row(show, link):
    page = show(ring(tuple(f"G{number}" for number in range(15))))
    page.click("#edge-table >> text=Next")
    before = rows(page)
    page.press(f"#edge-table {link}", "Enter")
    page.keyboard.press("Escape")
    assert rows(page) == before
    assert page.evaluate(f"document.activeElement === document.querySelector('#edge-table {link}')")


def test_the_table_has_a_slider_when_the_picture_is_far_from_it(show):
    page = show(ring())
    page.fill("#table-slider input", "0")
    assert rows(page) == ring_edges()[:1]
    assert page.input_value("#confidence") == "0"


def test_a_choice_does_not_move_the_table_under_the_pointer(show):
    table = pd.DataFrame({"gene": [f"G{number % 15}" for number in range(60)]})
    page = show(ring(tuple(table["gene"][:15]), tables={"names": table}))
    page.locator("#table-0").scroll_into_view_if_needed()
    before = page.locator("#table-0").bounding_box()["y"]
    page.click("#table-0 .gene")
    assert page.locator("#table-0").bounding_box()["y"] == pytest.approx(before, abs=1)


@pytest.mark.parametrize("way", ["fingers", "trackpad"])
def test_a_pinch_zooms(show, way):
    page = show(ring())
    page.wait_for_selector(AT_REST)
    width = "d3.max(picture.nodes, n => n.px) - d3.min(picture.nodes, n => n.px)"
    before, box = page.evaluate(width), page.locator("#picture").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    if way == "fingers":
        send = page.context.new_cdp_session(page).send
        for kind, gap in (("Start", 40), ("Move", 60), ("Move", 80), ("End", 0)):
            points = [{"x": x + side * gap, "y": y, "id": side + 1} for side in (-1, 1) if gap]
            send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    else:
        page.mouse.move(x, y)
        page.keyboard.down("Control")
        for _ in range(4):
            page.mouse.wheel(0, -17.5)
        page.keyboard.up("Control")
    page.wait_for_function(f"() => Math.abs(({width}) / {before} - 2) < 0.02")
    assert page.evaluate("visualViewport.scale") == 1


def test_a_plain_wheel_scrolls_the_page_and_a_drag_moves_a_gene(show):
    page = show(ring())
    page.wait_for_selector(AT_REST)
    box, place = page.locator("#picture").bounding_box(), "picture.nodes.map(n => [n.px, n.py])"
    before = np.array(page.evaluate(place))
    x, y = before[0] + (box["x"], box["y"])
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 30, y + 10)
    page.mouse.up()
    page.wait_for_selector(AT_REST)
    np.testing.assert_allclose(page.evaluate(place) - before, [[30, 10]] + [[0, 0]] * 8, atol=1)
    assert page.is_hidden("#panel")
    page.mouse.wheel(0, 100)
    page.wait_for_function("() => scrollY > 0")
    assert page.evaluate("d3.zoomTransform(picture.svg).k") == 1


def test_print_keeps_the_shape_and_every_series_column_and_row(show):
    genes = tuple(f"ENSMUSG{number:011d}" for number in range(40))
    columns = {f"a_long_heading_{number}": np.full((40, 40), 1234.5) for number in range(12)}
    net = ring(genes, columns=columns)
    series = [replace(net.data.series[0], name=f"series {number}") for number in range(30)]
    page = show(replace(net, data=replace(net.data, series=series)))
    page.wait_for_selector(AT_REST)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    page.add_style_tag(content="html { width: 700px }")  # A4, which sends no resize event
    assert len(rows(page)) == 40
    assert page.locator("#edge-table th").count() == 17
    assert page.locator(".course >> nth=0 >> .panel").count() == 31  # and the steady states
    rights = "all => all.map(part => part.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("td, .panel, svg", rights)) <= 700
    across, down = page.evaluate("(m => [m.a, m.d])(picture.svg.getScreenCTM())")
    assert across == pytest.approx(down)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert len(rows(page)) == 10
