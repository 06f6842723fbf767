"""Scales, library sizes, the choice of genes, and knockouts."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj

TIMES = np.arange(20.0)


def read(levels, **options):
    return gj.read(np.asarray(levels), time=TIMES[: len(levels)], **options)


def error(data, truth):
    """How far the samples' overall levels are from the truth, up to one common factor."""
    return np.std(np.mean(np.log(data.levels / truth), axis=1))


def test_counts_of_many_genes_are_divided_by_their_library_size():
    random = np.random.default_rng(0)
    truth = random.lognormal(6, 1, 800) * np.ones((20, 1))
    sizes = np.linspace(0.5, 2, 20)[:, None]
    data = read(random.poisson(truth * sizes))
    assert data.scale == "counts"
    assert error(data, truth) < 0.01


@pytest.mark.parametrize(("spread", "limit"), [(0, 0.02), (0.3, 0.15)])
def test_a_small_panel_keeps_the_rise_that_its_genes_share(spread, limit):
    random = np.random.default_rng(1)
    truth = random.lognormal(7, 0.5, 20) * np.exp(np.outer(TIMES / 19, random.uniform(0.5, 2, 20)))
    data = read(random.poisson(truth * random.lognormal(0, spread, (20, 1))))
    assert data.scale == "counts"
    assert error(data, truth) < limit  # plain median ratios would be off by 0.38


@pytest.mark.parametrize(
    ("scale", "draw"),
    [
        ("linear", lambda random: random.uniform(0, 1, (8, 300))),
        ("linear", lambda random: random.uniform(0, 10, (8, 300))),
        ("linear", lambda random: random.lognormal(2, 2, (8, 300))),
        ("linear", lambda random: random.poisson(100, (8, 4))),
        ("linear", lambda random: random.lognormal(5, 1, (8, 30)) - 40),
        ("log", lambda random: random.normal(0, 1, (8, 5))),
        ("log", lambda random: random.uniform(4, 14, 300) + random.normal(0, 0.5, (8, 300))),
        ("counts", lambda random: random.poisson(100, (8, 30))),
    ],
)
def test_the_scale_is_judged_from_the_values(scale, draw):
    assert read(draw(np.random.default_rng(0))).scale == scale


def test_a_stated_scale_leaves_whole_numbers_alone():
    counts = np.random.default_rng(0).poisson(100, (8, 30)) * np.arange(1, 9)[:, None]
    np.testing.assert_equal(read(counts, scale="linear").levels, counts)


def test_repeated_names_are_added_if_counts_and_else_averaged(write):
    counts = gj.read(write("gene,0,1\na,10,40\nb,1,2\na,20,NA\n"))
    assert counts.to_frame()["a"].tolist() == [30, 40]
    levels = gj.read(write("gene,0,1\na,1.5,4\nb,1,2\na,2.5,NA\n"))
    assert levels.to_frame()["a"].tolist() == [2, 4]
    assert "repeated gene names" in levels.notes[0]


GENES = "gene,0,1,2\nflat,1,1,1\nempty,NA,NA,NA\nslight,100,101,102\nsteep,1.5,9,90\nnoise,0,.1,0\n"


def test_constant_and_empty_genes_are_left_out_unless_listed(write):
    data = gj.read(write(GENES))
    assert data.genes == ("slight", "steep", "noise")
    assert "flat, empty" in data.notes[0]
    assert "flat" in gj.read(write(GENES), keep=["flat"]).genes


def test_top_takes_what_changes_most_and_keeps_the_regulators(write):
    assert gj.read(write(GENES), top=1).genes == ("steep",)
    regulators = write("slight\n", "regulators.txt")
    assert gj.read(write(GENES), top=1, keep=regulators).genes == ("slight", "steep")


def test_genes_are_chosen_by_list_by_text_or_by_file(write):
    data = gj.read(write(GENES))
    assert gj.read(data) is data
    for genes in (
        ["steep", "slight"],
        "steep,slight",
        write("gene\nsteep\nslight\nother\n", "g.txt"),
    ):
        assert gj.read(data, genes=genes).genes == ("steep", "slight")
    with pytest.raises(gj.InputError, match="Did you mean 'steep'"):
        gj.read(data, genes="stepe,slight")


SERIES = pd.DataFrame({"time": [0, 1], "a": [1.0, 2], "b": [2.0, 3], "c": [3.0, 1]})


def test_strain_labels_give_factors_in_either_orientation():
    labels = ["wt", "a(-/-)", "b(+/-)", "Δc", "a_OE", "a+b", "b:0.2", "c_KD_rep2"]
    factors = [[1, 1, 1], [0, 1, 1], [1, 0.5, 1], [1, 1, 0], [5, 1, 1], [0, 0, 1], [1, 0.2, 1]]
    strains = pd.DataFrame(np.arange(24.0).reshape(8, 3), labels, ["c", "b", "a"])
    for table in strains, strains.T:
        data = gj.read(SERIES, knockouts=table)
        assert data.perturbation[data.steady].tolist() == [*factors, [1, 1, 0.5]]
        np.testing.assert_equal(data.levels[data.steady], strains[["a", "b", "c"]].to_numpy())


@pytest.mark.parametrize("left", [0, 0.5])
def test_unlabelled_rows_perturb_the_gene_on_the_diagonal(left):
    table = pd.DataFrame(np.where(np.eye(3), left, 1.1), columns=["c", "a", "b"])
    data = gj.read(SERIES, knockouts=table)
    assert data.perturbation[data.steady].tolist() == [[1, 1, left], [left, 1, 1], [1, left, 1]]
    assert len(gj.read(data, genes=["a", "b"]).steady) == 2


def test_unlabelled_rows_that_lower_nothing_are_refused():
    with pytest.raises(gj.InputError, match="does not seem to perturb"):
        gj.read(SERIES, knockouts=pd.DataFrame(np.ones((3, 3)), columns=["a", "b", "c"]))
