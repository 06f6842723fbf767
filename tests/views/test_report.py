import json
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import grnjax as gj
from grnjax.cli.app import app
from grnjax.views.answers import answers
from grnjax.views.names import Names
from grnjax.views.report.page import report_html
from grnjax.views.trust import describe_scores, describe_untested
from tests.views.examples import HOSTILE, extended, ring, undirected


def test_the_report_of_a_run_goes_into_its_folder(tmp_path):
    ring(method=None).save(tmp_path)
    assert CliRunner().invoke(app, ["report", str(tmp_path)]).exit_code == 0
    assert (tmp_path / "report.html").read_text(encoding="utf-8").startswith("<!DOCTYPE html>")


def test_the_report_replaces_no_file_of_another_kind(tmp_path):
    with pytest.raises(gj.InputError, match=r"ends in \.html"):
        gj.report(ring(), tmp_path / "edges.tsv")


def test_writing_a_report_loads_no_plotting_or_solving(tmp_path):
    net = ring(method=None)
    replace(net, predicted=net.data.levels).save(tmp_path)
    code = "import sys, grnjax; grnjax.report(sys.argv[1]); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code, tmp_path], capture_output=True, text=True, check=True
    )
    assert not {"matplotlib", "diffrax"} & set(run.stdout.split())


def test_probabilities_give_the_expected_false_and_missed_edges():
    net = ring()
    lines = " ".join(describe_scores(net))
    assert "about 1 of the called edges" in lines  # nine edges of mean probability 0.845
    assert f"about {round(net.scores[net.scores < 0.5].sum())} true edges" in lines
    assert "not probabilities" in describe_scores(ring(method=None))[0]


def test_only_what_was_left_out_is_listed_as_untested():
    def topics(net):
        return {line.split(":")[0] for line in describe_untested(net)} & {
            "Autoregulation",
            "Direction",
            "Sign",
        }

    assert topics(ring()) == {"Autoregulation"}
    assert topics(ring(self_edges=True)) == set()
    assert topics(undirected()) == {"Autoregulation", "Direction", "Sign"}


def answer(net, section):
    return " ".join(
        *(one.sentences for one in answers(net, Names(net.data)) if one.section == section)
    )


def test_the_summary_gives_the_less_flattering_self_check():
    net = extended()
    check = net.tables["self_check"]
    check = pd.concat([check, check.assign(evidence="both", aupr=0.26)])
    said = answer(replace(net, tables=net.tables | {"self_check": check}), "trust")
    assert "AUPR of 0.26" in said and "no better" in said
    assert "no better" not in answer(net, "trust")


def test_without_calls_or_a_list_of_regulators_the_next_step_is_that_list():
    assert "--regulators" in answer(
        replace(ring(), edges=ring().edges.assign(called=False)), "next"
    )
    assert "--regulators" not in answer(ring(), "next")


def test_a_completed_network_answers_with_its_edits():
    edits = {"regulator": ["A", "B"], "target": ["B", "A"], "edit": "add", "gain": 1.0}
    said = answer(ring(("A", "B"), tables={"edits": pd.DataFrame(edits)}), "edges")
    assert said == "To add: A on B, B on A. To drop: no edge."


def test_a_name_with_a_comma_stays_one_name():
    names = Names(ring(("A, B", "A", "C")).data)
    assert names.split("C, A, B, A, unknown") == ["C", "A, B", "A", "unknown"]


class Page(HTMLParser):
    def __init__(self, net):
        super().__init__()
        self.tags, self.scripts = [], []
        self.feed(report_html(net))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts.append(data)


@settings(max_examples=20)
@given(
    st.lists(st.text(min_size=1) | st.sampled_from(HOSTILE), min_size=3, max_size=3, unique=True)
)
def test_no_name_changes_the_pages_elements(genes):
    page = Page(ring(tuple(genes), warnings=tuple(genes)))
    assert page.tags == Page(ring(("A", "B", "C"), warnings=("A", "B", "C"))).tags
    assert json.loads(page.scripts[0])["names"] == genes
