"""What every registered method owes the runner and the user. `experiments.awkward` tries more."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from experiments.awkward import REQUIRED, SOUND, awkward_inputs, outcome, quick
from grnjax.io.saved.file import read_tree, write_tree
from grnjax.methods.registry import METHODS
from grnjax.run.workers import Work

CASES = awkward_inputs()
REFUSALS = [(name, case) for case in CASES for name in METHODS if REQUIRED[case][name] is not SOUND]


@pytest.mark.parametrize("name", METHODS)
def test_a_method_survives_a_checkpoint_at_every_step_and_awkward_data(name, tmp_path, monkeypatch):
    method = quick(name)
    plain, _ = outcome(name, "plain", CASES["plain"])
    for case in ("two time points", "huge units"):
        outcome(name, case, CASES[case], plain)  # raises unless it ends as REQUIRED says

    advance = Work.advance

    def through_a_file(work, job):
        write_tree(job, tmp_path / "job")
        return advance(work, read_tree(tmp_path / "job"))

    monkeypatch.setattr(Work, "advance", through_a_file)
    resumed = gj.infer(plain.data, method, workers=1)
    pd.testing.assert_frame_equal(resumed.edges, plain.edges, check_exact=True)

    if plain.model is not None:
        start = plain.data.levels[0]
        np.testing.assert_allclose(gj.simulate(plain, start, [0, 0.1]).iloc[0], start, rtol=1e-6)


@pytest.mark.parametrize(("name", "case"), REFUSALS)
def test_data_that_a_method_cannot_use_are_refused_with_the_cause(name, case):
    with pytest.raises(gj.InputError, match=REQUIRED[case][name]):
        gj.infer(method=quick(name), progress="off", **CASES[case])


@pytest.mark.parametrize("name", ["stree", "spem"])
def test_an_interrupted_search_repeats_only_the_lost_step(name, tmp_path, interrupt):
    method, data = quick(name), CASES["plain"]["data"]
    begun = interrupt(type(method), 3)
    with pytest.raises(KeyboardInterrupt):
        gj.infer(data, method, out=tmp_path, workers=1)
    resumed, steps = gj.infer(data, method, out=tmp_path, workers=1), len(begun)
    alone = gj.infer(data, method, workers=1)
    assert steps == len(begun) - steps + 1
    pd.testing.assert_frame_equal(resumed.edges, alone.edges, check_exact=True)


def test_a_matrix_over_all_genes_is_refused_when_only_some_may_regulate():
    problem = gj.Problem(CASES["plain"]["data"], np.array([1, 3]), np.arange(4))
    assert problem.network(np.ones((2, 4))).called.empty
    with pytest.raises(gj.InputError, match=r"\(4, 4\), not \(2, 4\)"):
        problem.network(np.ones((4, 4)))
