from html.parser import HTMLParser

import pytest

from tests.views.examples import HOSTILE, ring


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("value", [ring(), ring().data], ids=["network", "expression"])
def test_a_display_shows_hostile_names_as_text(value):
    page = Page(value._repr_html_())
    assert all(gene in page.text for gene in HOSTILE)
    assert not page.tags & {"script", "img", "i"}


def test_a_network_shows_its_warnings_and_no_more_than_its_best_edges():
    html = ring(warnings=("Too few <times>.",))._repr_html_()
    assert "Too few <times>." in Page(html).text
    assert "The first 10 of 72 pairs" in html
