from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import grnjax as gj
from grnjax.analysis.reproducibility import leave_out
from grnjax.cli.app import app


class Covariance(gj.AbstractDirectMethod):
    def solve(self, problem):
        levels = problem.data.levels
        weights = np.cov(levels.T)[problem.regulators][:, problem.targets]
        return problem.network(np.abs(weights), called=np.abs(weights) > 0.3, signs=weights)


@pytest.fixture(scope="module")
def data():
    """A drives B and C in every series, D in the first alone, and E against the first's sign."""
    drive = np.linspace(-2, 2, 9)[:, None]
    gains = [[1, 1, 1, 2, 9], [1, 1, 1, 0, -1], [1, 1, 1, 0, -1]]
    return gj.Expression.from_series([(np.arange(9), drive * row) for row in gains], "ABCDE")


def test_an_edge_that_rests_on_one_series_loses_its_support_without_it(data):
    tables = gj.reproducibility(gj.infer(data, Covariance(), regulators=["A"])).tables
    edges = tables["reproducibility"].set_index("target")
    assert edges["times_called"].to_dict() == {"B": 3, "C": 3, "D": 2, "E": 2}
    assert edges.loc[["D", "E"], "without series1"].tolist() == [0, 0]
    assert edges.loc["D", "without series2"] == pytest.approx(30 / 17)
    hubs = tables["hub_reproducibility"]
    assert hubs.loc[0, ["regulator", "targets", "lowest"]].tolist() == ["A", 4, 3]


def test_batches_take_precedence_and_every_sample_is_left_out_once(data):
    rest = leave_out(replace(data, batches="abcdefghi" * 3), 4)
    assert list(rest) == ["a, e, i", "b, f", "c, g", "d, h"]
    left = [sample for part in rest.values() for sample in set(data.samples) - set(part.samples)]
    assert sorted(left) == sorted(data.samples)


def test_a_network_without_calls_gives_empty_tables(data):
    faint = replace(data, levels=data.levels / 100)
    tables = gj.reproducibility(gj.infer(faint, Covariance())).tables
    assert tables["reproducibility"].empty and tables["hub_reproducibility"].empty


def test_one_experiment_is_refused(data):
    with pytest.raises(gj.InputError, match="two or more independent"):
        gj.reproducibility(gj.infer(data.subset(data.series[:1]), Covariance()))


def test_the_command_adds_the_tables_to_the_folder_and_the_report(tmp_path):
    run = tmp_path / "run"
    gj.infer(gj.synthetic.realistic(5, series=3).data, gj.GeneNet(), out=run)
    result = CliRunner().invoke(app, ["reproducibility", str(run)])
    assert result.stdout == (run / "reproducibility.tsv").read_text()
    assert "without series3" in gj.load(run).tables["hub_reproducibility"]
    assert "Hub reproducibility" in (run / "report.html").read_text(encoding="utf-8")
