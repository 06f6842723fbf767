"""`changes` and `drivers`, and their tables in a run's folder."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import grnjax as gj
from grnjax.cli.app import app

TF, DRUG = "=<b>$TF$", "<script>drug"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("comparing"), np.random.default_rng(1)
    sheet = pd.DataFrame(
        [(c, t, r) for c in ("water", DRUG) for t in (0, 1, 2, 4) for r in (1, 2, 3)],
        columns=["condition", "time", "replicate"],
    ).rename(index="s{}".format)
    treated = ((sheet["condition"] == DRUG) & (sheet["time"] > 1)).to_numpy()
    counts = rng.poisson(300 * 4.0 ** np.outer(np.arange(300) < 12, treated))
    pd.DataFrame(counts, [f"G{n}" for n in range(300)], sheet.index).to_csv(folder / "counts.csv")
    sheet.to_csv(folder / "samples.csv", index_label="sample")
    edges = [(TF if n < 20 else f"R{n // 20}", f"G{n}", "+") for n in range(300)]
    pd.DataFrame(edges, columns=["regulator", "target", "sign"]).to_csv(
        folder / "prior.csv", index=False
    )
    return [folder / "counts.csv", "--samples", folder / "samples.csv"], folder / "prior.csv"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout), sep="\t"), result.stderr


def test_drivers_prints_its_table_and_keeps_text_as_text(files, tmp_path):
    data, prior = files
    command = "drivers", *data, "--prior", prior, "--control", "water", "--out", tmp_path
    table, said = run(*command)
    assert table.iloc[:, :3].to_dict("records") == [
        {"condition": DRUG, "regulator": f"'{TF}", "direction": "up"}
    ]
    assert "the control water" in said
    assert {"changes", "drivers", "activities"} <= {path.stem for path in tmp_path.glob("*.tsv")}
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "=<b>" not in page and page.count("<script") == 2
    assert page.count("=&lt;b&gt;$TF$") >= 3

    run(*command)
    with pytest.raises(gj.InputError, match="--overwrite"):
        run("changes", *data, "--out", tmp_path)
    with pytest.raises(gj.InputError, match="no network"):
        gj.load(tmp_path)
    run("changes", *data, "--out", tmp_path, "--overwrite")
    assert not (tmp_path / "drivers.tsv").exists()


def test_with_no_driver_the_header_stands_alone(files):
    data, prior = files
    edges = pd.read_csv(prior).iloc[20:]
    edges.to_csv(idle := prior.with_name("idle.csv"), index=False)
    table, said = run("drivers", *data, "--prior", idle, "--control", "water")
    assert table.empty and list(table)[:3] == ["condition", "regulator", "direction"]
    assert "No driver" in said


def test_infer_saves_the_tables_of_all_genes_and_repeat_keeps_them(files, tmp_path):
    data, prior = files
    out = tmp_path / "run"
    command = "infer", *data, "--prior", prior, "--method", "genenet", "--top", 5, "--out", out
    run(*command, "--control", "water")
    net = gj.load(out)
    assert len(net.targets) == 5
    assert net.tables["drivers"]["regulator"].tolist() == [TF]
    saved = pd.read_csv(out / "changes.tsv", sep="\t")
    pd.testing.assert_frame_equal(saved, run("changes", *data, "--control", "water")[0])
    assert saved["gene"].nunique() == 300
    assert gj.repeat(out, out=tmp_path / "again").tables["drivers"].equals(net.tables["drivers"])

    assert "already holds this" in run(*command, "--control", "water")[1]
    with pytest.raises(gj.InputError, match="--overwrite"):
        run(*command)
    with pytest.raises(gj.InputError, match="Unknown control 'mock'"):
        run(*command, "--control", "mock", "--overwrite")


def test_infer_says_what_its_input_cannot_give():
    made = gj.synthetic.realistic(genes=5)
    net = gj.infer(made.data, "genenet", prior=made.truth)
    assert "changes" in net.tables and "drivers" not in net.tables
    assert any("no table of drivers" in note for note in net.notes)
    net = gj.infer(replace(made.data, series=()), "genenet")
    assert any("no table of changes" in note for note in net.notes)


def test_edges_keep_their_identifiers_and_gain_symbols(tmp_path):
    data = gj.synthetic.realistic(genes=4).data
    names = {f"ENSG0000000000{n}": f"ABC{n}" for n in range(4)}
    ban = pd.DataFrame({"regulator": ["ABC0"], "target": ["ABC1"], "forbidden": True})
    net = gj.infer(
        replace(data, genes=list(names)), "genenet", names=names, prior=ban, out=tmp_path
    )
    assert net.edges["target_symbol"].equals(net.edges["target"].map(names))
    assert net.edges.query("regulator_symbol == 'ABC0' and target_symbol == 'ABC1'").empty
    gj.export(net, tmp_path / "network.graphml")
