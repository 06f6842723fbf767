import datetime
import json
import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import grnjax as gj
from grnjax.cli.app import app
from grnjax.methods.registry import METHODS, method_class
from grnjax.views import workbook
from grnjax.views.columns import meaning_of
from grnjax.views.methods import APPROACHES, methods_of, record_of
from tests.views.examples import DRIVER, DRUG, HOSTILE, driven, ensembl, extended, ring

SAVED = Path(__file__).parents[1] / "io" / "saved"


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    extended().save(folder)
    assert CliRunner().invoke(app, ["paper", str(folder)]).exit_code == 0
    return folder / "paper"


def test_the_figures_are_svg_with_whole_names_as_text(paper):
    def texts(name):
        return {text.text for text in ElementTree.parse(paper / name).iterfind(".//{*}text")}

    assert texts("activities.svg") >= {DRIVER, DRUG, "time (h)"}
    assert texts("changes.svg") >= {"Fos", ensembl(190), "log2 change against water"}
    assert texts("network.svg") >= {DRIVER, "Fos", ensembl(27)}
    assert texts("self_check.svg") >= {"0.61", "0.27", "0.25"}
    (regulator,) = paper.glob("regulator-*.svg")
    assert texts(regulator.name) >= {"New targets, called", ensembl(26)}


def test_the_workbook_holds_the_tables_and_explains_every_column(paper):
    sheets, net = pd.read_excel(paper / "supplement.xlsx", sheet_name=None), extended()
    assert list(sheets)[:5] == ["About", "Columns", "drivers", "activities", "changes"]
    pd.testing.assert_frame_equal(sheets["edges"], net.edges, rtol=1e-5, check_dtype=False)
    changed = net.tables["changes"].query("fdr <= 0.05")
    np.testing.assert_allclose(sheets["changes"]["log2_change"], changed["log2_change"], rtol=1e-5)
    assert len(sheets["modules"]) == net.tables["modules"]["size"].sum()
    explained = sheets.pop("Columns").dropna()
    about = sheets.pop("About").set_index("item")["value"]
    assert set(zip(explained["sheet"], explained["column"], strict=True)) == {
        (name, column) for name, table in sheets.items() for column in table
    }
    assert (paper / "methods.txt").read_text("utf-8").startswith(about["Methods"])
    assert about["prior"] == "known.tsv"


def test_a_name_is_never_a_formula_and_a_cut_is_stated(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 20)
    genes = (*HOSTILE, "bell\x07", "#N/A")
    net = ring(genes, tables={"a/b: c": pd.DataFrame({"=1+1": [np.nan, np.inf, 2]})})
    gj.paper(net, tmp_path)
    book = openpyxl.load_workbook(tmp_path / "supplement.xlsx")
    kinds = {cell.data_type for sheet in book for row in sheet for cell in row}
    assert not kinds & {"f", "e"}
    assert [cell.value for cell in book["edges"]["A"][1:12]] == [*HOSTILE, r"bell\x07", "#N/A"]
    assert [cell.value for cell in book["a_b__c"]["A"]] == ["=1+1", None, None, 2]
    assert any("first 20 of 110 rows" in str(cell.value) for cell in book["About"]["B"])
    ElementTree.parse(tmp_path / "network.svg")


def test_writing_again_keeps_the_users_work_and_drops_outdated_figures(paper, tmp_path):
    folder = Path(shutil.copytree(paper, tmp_path / "paper"))
    (folder / "methods.txt").write_text("My words")
    (folder / "mine.svg").write_text("<svg/>")
    with pytest.warns(UserWarning, match="methods.kept.txt"):
        gj.paper(ring(), folder)
    assert (folder / "methods.kept.txt").read_text() == "My words"
    assert {path.name for path in folder.glob("*.svg")} == {"mine.svg", "network.svg"}
    (tmp_path / "network.svg").write_text("<svg/>")
    with pytest.raises(gj.InputError, match="not grnjax's own output"):
        gj.paper(ring(), tmp_path)
    assert not (tmp_path / "methods.txt").exists()


def test_the_record_names_what_was_asked(tmp_path):
    study, listed, prior = (
        gj.synthetic.realistic(genes=8, series=2),
        tmp_path / "tfs.txt",
        tmp_path / "known.csv",
    )
    listed.write_text("G1\nG2\n")
    prior.write_text("regulator,target\nG1,G3\n")
    first = datetime.date.today().isoformat()
    gj.infer(study.data, "dplsq", regulators=listed, prior=prior, top=7, out=tmp_path / "run")
    record = json.loads((tmp_path / "run" / "run.json").read_bytes())
    asked = {"prior": "known.csv", "regulators": "tfs.txt", "top": 7, "simulated": True}
    assert {key: record[key] for key in asked} == asked
    assert first <= record["date"] <= datetime.date.today().isoformat()

    net = gj.load(tmp_path / "run")
    assert gj.repeat(net, seed=1).provenance.regulators == "tfs.txt"
    paragraph, references = methods_of(net)
    assert paragraph.startswith(
        f"Simulated expression data were analysed with grnjax {gj.__version__}"
    )
    parts = f"JAX {version('jax')}", "known.csv, with 1 edge", "(from tfs.txt)", "the 7 genes that"
    assert all(
        part in paragraph for part in (*parts, "(Nakajima et al. 2012)", "max_deletions = 3")
    )
    assert [reference.split()[0] for reference in references] == ["Bradbury", "Nakajima,"]
    assert str(tmp_path) not in (tmp_path / "run" / "report.html").read_text("utf-8")


def test_only_a_simulators_data_are_simulated():
    simulated = gj.synthetic.regulon_study(genes=200, regulators=4).data
    assert simulated.simulated and gj.read(simulated, top=5).simulated
    assert not driven()[0].simulated
    assert record_of(replace(ring(), data=driven()[0]))["simulated by grnjax"] == "no"


def test_an_earlier_run_is_described_with_its_own_versions():
    written = json.loads((SAVED / "1" / "kimura" / "run.json").read_bytes())["versions"]["grnjax"]
    net = gj.load(SAVED / "1" / "kimura")
    assert written != gj.__version__
    assert f"with grnjax {written}, " in methods_of(net).paragraph
    assert record_of(net)["date"] == record_of(net)["top"] == "not recorded"


def test_every_method_and_each_of_its_columns_is_explained():
    assert {method_class(name).__name__ for name in METHODS} == set(APPROACHES)
    folders = [path.parent for path in SAVED.glob("*/*/edges.tsv")]
    networks = [gj.load(folder) for folder in folders if folder.name != "own-method"]
    data = gj.synthetic.quadratic(genes=10).data
    networks.append(gj.complete(data, pd.DataFrame({"regulator": ["G1"], "target": ["G2"]})))
    networks.append(gj.reproducibility(gj.infer(ring(HOSTILE[:4]).data, "min-norm")))
    assert {net.made_by.name for net in networks} >= set(APPROACHES)
    unexplained = {
        (name, column)
        for net in (*networks, extended())
        for name, table in {"edges": net.edges, **net.tables}.items()
        for column in table
        if not meaning_of(net, name, column)
    }
    assert not unexplained
