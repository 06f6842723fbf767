"""The design is held against the levels."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.preprocess.samples.screening import sample_warnings
from tests.io.design.studies import described, expand

HOURS = np.array([0, 1, 2, 3, 4, 6])


def courses(names, hours, kinds=0, genes=40):
    """Each kind of sample has its own response, which grows with the true hours."""
    random = np.random.default_rng(0)
    slopes = random.normal(0, 0.2, (2, genes))[np.broadcast_to(kinds, len(names))]
    logs = random.normal(5, 2, genes) + slopes * np.array(hours)[:, None]
    levels = np.exp(logs + random.normal(0, 0.1, logs.shape))
    return pd.DataFrame(levels.T, pd.Index([f"g{n}" for n in range(genes)], name="gene"), names)


def test_a_right_design_draws_no_warning():
    data = gj.read(courses(expand("{0,1,2,3,4,6}h_{A,B}"), HOURS.repeat(2)))
    assert (described(data), sample_warnings(data)) == ("0 0 1 1 2 2 3 3 4 4 6 6 [h]", [])


def test_letters_that_follow_courses_of_their_own_are_not_pooled(tmp_path):
    table = courses(expand("{0,1,2,3,4,6}h_{A,B}"), HOURS.repeat(2), [0, 1] * 6)
    with pytest.raises(gj.InputError, match="A, B in the sample names look like replicates"):
        gj.read(table, write_samples=tmp_path / "samples.csv")
    assert len(gj.read(table, samples=tmp_path / "samples.csv").series) == 2


def test_replicates_that_agree_no_better_than_times_are_warned_of():
    table = courses(expand("{0,2,4}h_rep{1,2,3}"), [0, 2, 4] * 3)
    assert "agree no better" in " ".join(sample_warnings(gj.read(table)))


def test_named_replicates_with_courses_of_their_own_are_warned_of():
    table = courses(expand("{0,1,2,3,4,6}h_rep{1,2}"), HOURS.repeat(2), [0, 1] * 6)
    assert "a course of their own" in " ".join(sample_warnings(gj.read(table)))


def test_names_whose_order_the_levels_deny_are_refused():
    table = courses(expand("t{0,1,15,2,25,3}"), [0, 2, 3, 4, 5, 6])
    with pytest.raises(gj.InputError, match=r"out of order \(0, 1, 15, 2, 25, 3\)"):
        gj.read(table)
    by_alphabet = courses(expand("t{0,1,15,2,25,3}"), [0, 1, 5, 2, 6, 3])
    assert described(gj.read(by_alphabet)) == "0 1 2 3 15 25 []"


def test_swapped_times_are_warned_of():
    table = courses(expand("{0,1,2,3,4,6}h_rep{1,2}"), HOURS[[0, 4, 2, 3, 1, 5]].repeat(2))
    assert "the times 1 and 4 swapped" in " ".join(sample_warnings(gj.read(table)))


def test_a_series_that_is_no_expression_profile_is_warned_of():
    table = courses(expand("{0,1,2}h"), [0, 1, 2])
    scores = np.random.default_rng(1).uniform(1, 99, (40, 3))
    table[expand("{0,1,2}h_wert")] = scores
    assert "may hold statistics" in " ".join(sample_warnings(gj.read(table)))


def test_columns_that_are_no_samples_are_left_out_whatever_their_headings():
    table = courses(expand("{0,2}h_{1,2,3}|stationary"), [0, 0, 0, 2, 2, 2, 4], genes=12).round()
    first, random = table.iloc[:, :3], np.random.default_rng(1)
    strangers = {
        "GC_pct": random.uniform(35, 60, 12).round(1),
        "transcript_count": random.integers(1, 12, 12),
        "tss": random.integers(1e6, 1e8, 12),
        "0h_MW": first.mean(axis=1),
        "0h_Stabw": first.std(axis=1),
    }
    data = gj.read(table.assign(**strangers))
    assert (data.samples, data.scale) == (tuple(table.columns), "counts")
    assert all(heading in " ".join(data.notes) for heading in strangers)
