from dataclasses import replace

import numpy as np
import pytest

import grnjax as gj
from grnjax import modules

TIMES = np.repeat([0, 0.5, 1, 2, 6, 24], 3)
SHAPES = {"early": [0, 2, 2, 0, 0, 0], "down": [0, 0, 0, -2, -2, -2], "late": [0, 0, 0, 0, 0, 2]}


@pytest.fixture(scope="module")
def data():
    shapes = SHAPES | {"flat": [0] * 6}
    treated = np.repeat(np.repeat(list(shapes.values()), 3, axis=1), 5, axis=0).T
    noise = np.random.default_rng(0).normal(0, 0.1, (2, *treated.shape))
    genes = [f"{name}{number}" for name in shapes for number in range(5)]
    series = [(TIMES, 100 * 2 ** noise[0]), (TIMES, 100 * 2 ** (treated + noise[1]))]
    return gj.Expression.from_series(series, genes)


def members(table):
    return [set(genes.split(", ")) for genes in table["genes"]]


def test_planted_modules_come_back_in_their_order(data):
    table = modules(data).query("size > 1")
    assert members(table) == [{f"{name}{n}" for n in range(5)} for name in SHAPES]
    assert table["direction"].tolist() == ["up", "down", "up"]
    assert set(table["series"]) == {"series2"}
    np.testing.assert_allclose(table["onset"], [0.25, 1.5, 15], rtol=0.1)


def test_units_gene_order_and_batches_change_no_module(data):
    factors = np.random.default_rng(1).lognormal(0, 0.5, (3, 20)) * np.geomspace(1e-12, 1e12, 20)
    batched = replace(data, levels=data.levels * np.tile(factors, (12, 1)), batches="abc" * 12)
    found = modules(batched.select(data.genes[::-1])).query("size > 1")
    assert members(found) == members(modules(data).query("size > 1"))


def test_noise_constants_and_empty_genes_form_no_module():
    noise = gj.synthetic.null("white", 200).data
    levels = noise.levels.copy()
    levels[:, :3] = [0.1, 0, np.nan]
    levels[np.random.default_rng(3).random(levels.shape) < 0.1] = np.nan
    assert modules(replace(noise, levels=levels)).empty


@pytest.mark.filterwarnings("error")
def test_too_few_points_give_an_empty_table_and_one_gene_a_module(data):
    assert modules(gj.Expression.from_series([([0, 1], [[1, 2], [5, 1]])])).empty
    assert modules(gj.Expression(np.eye(3), tuple("abc"), ())).empty
    assert modules(data.select(["late0"]))["genes"].tolist() == ["late0"]


def test_a_module_is_measured_against_the_control(data):
    """These genes fall in the treated culture, but far less than in the control."""
    control, treated = data.series
    levels = data.levels.copy()
    levels[control.samples[3:], -5:] /= 60
    levels[treated.samples[3:], -5:] /= 2
    series = replace(control, condition="control"), replace(treated, condition="treated")
    row = modules(replace(data, levels=levels, series=series)).query("genes.str.contains('flat0')")
    assert row[["series", "control", "direction"]].to_numpy().tolist() == [
        ["treated", "control", "up"]
    ]
    assert row["log2_change"].item() == pytest.approx(np.log2(30), abs=0.2)


def pulses(missing):
    """Two genes rise and fall beside four flat ones. The first sample lacks the `missing` ones."""
    times = np.arange(30.0)
    noise = np.random.default_rng(0).lognormal(0, 0.02, (30, 6))
    courses = times[:, None] * np.exp(-times[:, None] / np.array([4, 8]))
    levels = np.c_[courses, np.ones((30, 4))] * noise
    levels[0, :missing] = np.nan
    return gj.Expression.from_series([(times, levels)])


def test_genes_without_a_reference_form_no_module_and_do_not_stop_infer():
    assert modules(pulses(2)).empty
    assert len(gj.infer(pulses(2), "min-norm").edges) == 30


def test_an_empty_first_sample_gives_way_to_the_next():
    data = pulses(6)
    with pytest.warns(UserWarning, match="Set aside"):
        table = gj.changes(data)
    expected = np.log2(data.levels[2:, 0] / data.levels[1, 0])
    np.testing.assert_allclose(table.query("gene == 'G1'")["log2_change"], expected, atol=1e-6)
    assert any("counts from the time 1." in note for note in table.attrs["notes"])
