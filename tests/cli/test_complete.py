import io

import numpy as np
import pandas as pd
from typer.testing import CliRunner

import grnjax as gj
from grnjax.cli.app import app


def test_complete_prints_and_saves_the_repairs(tmp_path):
    benchmark = gj.synthetic.quadratic(noise=0.1)
    start = gj.synthetic.damaged(benchmark, false=2, missing=2)
    table = benchmark.data.to_frame()
    table.insert(0, "time", np.concatenate([series.times for series in benchmark.data.series]))
    table.insert(0, "series", np.repeat(np.arange(20), 10))
    table.to_csv(tmp_path / "data.csv", index=False)
    start.table[["regulator", "target"]].to_csv(tmp_path / "start.csv", index=False)
    paths = [tmp_path / "data.csv", "--network", tmp_path / "start.csv", "--out", tmp_path / "run"]

    result = CliRunner().invoke(app, ["complete", *map(str, paths), "--set", "max_additions=2"])

    assert result.exit_code == 0, result.exception
    edits = pd.read_csv(io.StringIO(result.stdout), sep="\t")
    assert edits["edit"].tolist() == ["add", "add", "drop", "drop"]
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "run/edits.tsv", sep="\t"), edits)
    network = gj.load(tmp_path / "run")
    score = gj.score(network, benchmark.truth)
    assert score.precision == score.recall == 1
    assert isinstance(network.model, gj.Polynomial)
