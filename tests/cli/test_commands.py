import io
import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import grnjax as gj
from grnjax.cli import app
from grnjax.cli.settings import build_method

TABLE = "time\ta\tb\tc\n" + "".join(
    f"{t}\t{1 + t % 3}\t{2 + t * t % 5}\t{9 - t / 2}\n" for t in range(12)
)


@pytest.fixture
def grnjax(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds data.tsv. Gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(app, "_speed_up_process", lambda: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "data.tsv").write_text(TABLE)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["grnjax", *line.split()])
        with pytest.raises(SystemExit) as stop:
            app.main()
        return stop.value.code, *capsys.readouterr()

    return run


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", index_col=0)


@pytest.mark.parametrize("number", ["nan", "inf", "-1", "1e308"])
def test_a_number_out_of_all_range_is_bad_input(grnjax, number):
    status, _, errors = grnjax(f"infer data.tsv --out run --memory={number}")
    assert (status, "memory must be" in errors) == (2, True)


def test_running_out_of_memory_ends_with_advice(grnjax, monkeypatch):
    monkeypatch.setattr("grnjax.io.formats.delimited.lay_out", lambda *_, **__: bytes(2**62))
    status, _, errors = grnjax("inspect data.tsv")
    assert (status, errors.startswith("Error: Out of memory")) == (1, True)


def test_output_survives_a_windows_pipe(grnjax, monkeypatch):
    Path("data.tsv").write_text(TABLE.replace("\ta\t", "\tβ-cat\t"), "utf-8")
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert grnjax("inspect data.tsv")[0] == 0
    pipe.seek(0)
    assert "β-cat" in pipe.read()


def test_help_loads_no_heavy_library():
    program = "import sys, grnjax.cli.app; assert not {'jax', 'numpy', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_commands_that_only_read_a_result_do_not_load_jax(tmp_path):
    run = Path(__file__).parents[1] / "io/saved/1/bayes"
    network = gj.load(run)
    network.save(tmp_path / "fitted")
    replace(network, fitted=None).save(tmp_path / "plain")  # drawing a model's run needs JAX
    network.edges.iloc[:3, :2].to_csv(tmp_path / "gold.csv", index=False)
    program = """if True:
        import sys
        from grnjax.cli.app import app
        for line in "score fitted gold.csv", "export fitted --to a.sif", "suggest fitted":
            app(line.split(), standalone_mode=False)
        app(["report", "plain"], standalone_mode=False)
        assert not {"jax", "scipy", "matplotlib"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path)
    assert "false_share" in (tmp_path / "plain/report.html").read_text("utf-8")


def test_the_demo_finds_its_network_and_its_files_give_the_same_again(grnjax, tmp_path):
    status, out, err = grnjax("demo")
    scores = table(out)["value"]
    assert status == 0
    assert scores["aupr"] > 5 * scores["chance"]
    assert [json.loads(line) for line in err.splitlines()][-1]["event"] == "done"
    assert "Next experiments" in (tmp_path / "grnjax-demo" / "report.html").read_text("utf-8")

    assert grnjax("infer grnjax-demo/demo-expression.tsv --out run")[0] == 0
    again = table(grnjax("score run grnjax-demo/demo-gold.tsv")[1])["value"]
    assert again["aupr"] == pytest.approx(scores["aupr"], abs=0.05)


def test_the_command_and_python_and_a_repeat_agree(grnjax, tmp_path):
    (tmp_path / "tfs.txt").write_text("c\na\n")
    status, out, _ = grnjax("infer data.tsv --method dbn --regulators tfs.txt --seed 4 --out run")
    expected = gj.infer(gj.read("data.tsv"), gj.DBN(), regulators=["a", "c"], seed=4)
    assert status == 0
    assert table(out)["target"].tolist() == expected.called["target"].tolist()
    assert grnjax("repeat run --out again")[0] == 0
    for folder in ("run", "again"):
        pd.testing.assert_frame_equal(gj.load(folder).edges, expected.edges)
        assert gj.load(folder).seed == 4


def test_a_configuration_gives_options_and_settings_and_the_line_wins(grnjax, tmp_path):
    (tmp_path / "run.toml").write_text(
        'data = "data.tsv"\nout = "run"\nmethod = "dbn"\nseed = 3\n'
        'genes = ["c", "a"]\ngenes_in = "columns"\n'
        "[dbn]\nmax_regulators = 1\n[kimura]\nC = 20\n"
    )
    assert grnjax("infer --config run.toml --seed 5")[0] == 0
    assert (gj.load("run").method, gj.load("run").seed) == (gj.DBN(max_regulators=1), 5)
    assert gj.load("run").targets == ("c", "a")


def test_settings_are_converted_to_their_fields_types():
    method = build_method("Kimura", True, {"C": 5}, ["C=20", "generations=1e2"])
    assert method == gj.Kimura.published(C=20.0, generations=100)
    assert type(method.generations) is int


def test_the_settings_of_a_method_are_listed(grnjax):
    assert f"generations = {gj.Kimura().generations}" in grnjax("settings kimura")[1]


def test_a_result_names_its_input_and_says_how_much_of_a_gold_standard_it_meets(grnjax, tmp_path):
    (tmp_path / "gold.csv").write_text("a,b\nb,c\nc,a\nc,zz\n")
    assert grnjax("infer data.tsv --method dbn --regulators a,c -o run")[0] == 0
    assert json.loads((tmp_path / "run/run.json").read_text())["inputs"] == ["data.tsv"]
    assert "Only 2 of the gold standard's 4 edges" in grnjax("score run gold.csv")[2]
    assert "Give its folder, run" in grnjax("score run/edges.tsv gold.csv")[2]
    assert "lists edges" in grnjax("inspect data.tsv gold.csv")[2]
    (tmp_path / "data.tsv").rename(tmp_path / "moved.tsv")
    assert "already holds this" in grnjax("infer moved.tsv --method dbn --regulators a,c -o run")[2]


def test_inspect_shows_the_design_and_writes_it_even_if_it_is_in_doubt(grnjax, tmp_path):
    (tmp_path / "th.csv").write_text("gene,Th1_0h,Th1_2h,Th2_0h,Th2_2h\na,1,2,3,4\nb,9,7,8,5\n")
    status, _, errors = grnjax("inspect th.csv")
    assert (status, "--write-samples FILE" in errors) == (2, True)
    status, output, errors = grnjax("inspect th.csv --write-samples s.csv")
    assert (status, output, "--samples s.csv" in errors) == (0, "", True)
    facts = table(grnjax("inspect th.csv --samples s.csv")[1])["value"]
    assert facts["design: Th2 at 2 h"] == "n: 1; samples: Th2_2h"
    assert grnjax("inspect data.tsv --write-samples s.csv")[0] == 2


def test_inspect_counts_what_was_read(grnjax):
    facts = table(grnjax("inspect data.tsv --genes a,c")[1])["value"]
    assert facts[["genes", "samples", "series", "gaps"]].tolist() == ["2", "12", "1", "0"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("infer absent.tsv --out run", ["absent.tsv"]),
        ("infer word.tsv --out run", ["word.tsv", "oops"]),
        ("infer short.tsv --method kimura --out run", ["time"]),
        ("infer dat.tsv --out run", ["Did you mean data.tsv"]),
        ("infer data.tsv --genes a,zz,B --out run", ["zz", "B"]),
        ("infer data.tsv --method kimra --out run", ["kimra", "Did you mean 'kimura'"]),
        ("infer data.tsv --method kimura --set generation=3 --out run", ["'generations'"]),
        ("infer data.tsv --method kimura --set generations=many --out run", ["whole number"]),
        ("infer data.tsv --method kimura --set C=-1 --out run", ["C"]),
        ("infer data.tsv --set C --out run", ["C=VALUE"]),
        ("infer data.tsv --published --out run", ["--published"]),
        ("infer data.tsv --config data.tsv --out run", ["data.tsv", "line 1"]),
        ("infer data.tsv --config absent.toml --out run", ["absent.toml"]),
        ("infer data.tsv --seed -1 --out run", ["seed"]),
        ("infer data.tsv --workers 0 --out run", ["workers"]),
        ("infer data.tsv --out data.tsv", ["is a file"]),
        ("infer data.tsv --out .", ["--overwrite"]),
        ("score run data.tsv", ["run holds no grnjax result"]),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(line, words, grnjax, tmp_path):
    (tmp_path / "word.tsv").write_text(TABLE.replace("8.5", "oops"))
    (tmp_path / "short.tsv").write_text("".join(TABLE.splitlines(True)[:3]))
    before = set(tmp_path.iterdir())
    status, out, err = grnjax(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert all(word in err for word in ["Error: ", *words])
    assert set(tmp_path.iterdir()) == before


def test_an_sbml_file_is_simulated_and_steered(grnjax):
    """A makes B, and both rest at 1 with a decay of 1: without A, A = exp(-t)."""
    pytest.importorskip("libsbml")
    model = gj.SSystem(1, [[0, 1], [0, 0]], 1, [[1, 0], [0, 1]], genes=["A", "B"])
    gj.export(model, "model.xml", start=[1, 1])
    status, out, _ = grnjax("simulate model.xml --knockout A --until 2")
    assert status == 0
    assert table(out).iloc[-1].to_dict() == pytest.approx({"A": 0.13534, "B": 0.40601}, abs=1e-4)
    status, out, _ = grnjax("steer model.xml --to B=3 --genes A --most 1")
    best = table(out).reset_index().iloc[0]
    assert (status, best["gene"], best["action"]) == (0, "A", "overexpress")
    assert best["value"] == pytest.approx(3, rel=0.02)
    status, _, errors = grnjax("steer model.xml --to C=3")
    assert status == 2 and "C" in errors
