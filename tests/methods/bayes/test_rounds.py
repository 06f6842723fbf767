"""Chains as tasks: split into parts on many cores, and batched on a GPU."""

import json
import pickle
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.methods.bayes import plan, tabulating
from grnjax.methods.bayes.parts import Errand
from grnjax.run import checkpoint
from grnjax.run.runner import run
from grnjax.solvers.hardware import Hardware

BRIEF = gj.Bayes(chains=2, sweeps=60, tolerance=1)


@pytest.fixture(scope="module")
def study():
    return gj.synthetic.realistic(genes=70, seed=3, regulators=8, series=6)


@pytest.fixture(scope="module")
def problem(study):
    return replace(gj.Problem.of(study.data), regulators=np.arange(30))


@pytest.fixture
def as_a_genome(monkeypatch):
    """Three parts, the last of them not full, which keep sums for 20 of the 30 regulators."""
    for name, value in {"PART_SECONDS": 1e-6, "BLOCK_OFFERS": 1, "MOST_EDGES": 1}.items():
        monkeypatch.setattr(plan, name, value)


def test_parts_find_the_network_on_any_workers_and_after_a_stop(
    study, problem, as_a_genome, monkeypatch, tmp_path, capsys
):
    shape = BRIEF._plan(problem)
    assert (shape.parts, shape.width, shape.kept, shape.cost.tasks) == (3, 24, 20, 6)
    whole = run(BRIEF, problem, workers=1, progress="off")
    scores = gj.score(whole, study.truth)
    assert scores.aupr > 0.7 and scores.precision > 0.85 and scores.recall > 0.3

    finish, rounds = gj.Bayes.finish, iter(range(1000))

    def stopping(*arguments):
        result = finish(*arguments)
        if next(rounds) == 40:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(gj.Bayes, "finish", stopping)
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 1e9)
    with pytest.raises(KeyboardInterrupt):
        run(BRIEF, problem, checkpoint=tmp_path / "saved", workers=3, progress="off")
    resumed = run(BRIEF, problem, checkpoint=tmp_path / "saved", workers=2, progress="json")
    pd.testing.assert_frame_equal(resumed.edges, whole.edges, check_exact=True)
    events = map(json.loads, capsys.readouterr().err.splitlines())
    first = next(event for event in events if event["event"] == "progress")
    assert (first["round"], first["done"]) == (1, round(40 / 60, 4))


def test_a_genome_makes_over_a_hundred_equal_and_small_tasks():
    data = gj.synthetic.realistic(genes=10, series=10, times=np.arange(20.0)).data
    names = tuple(f"g{number}" for number in range(20_000))
    data = replace(data, genes=names, levels=np.tile(data.levels, 2000))
    problem = replace(gj.Problem.of(data), regulators=np.arange(1500))
    shape = gj.Bayes()._plan(problem)
    assert shape.cost.tasks == shape.chains * shape.parts >= 128
    assert 20_000 <= shape.parts * shape.blocks * shape.width < 20_400
    assert shape.kept == 200


def test_an_errand_carries_its_own_targets_alone(problem, as_a_genome, x64):
    shared, tasks = BRIEF.prepare(problem)
    states = [BRIEF.init(shared, task, jax.random.key(0)) for task in tasks]
    errands = [each for each in BRIEF.finish(problem, shared, states) if isinstance(each, Errand)]
    blocks = [int(block) for errand in errands for block in errand.part.blocks]
    assert blocks == [0, 1, 2] * 2
    assert len(pickle.dumps(BRIEF.step(shared, errands[0]))) < 60_000


def test_chains_in_a_batch_sweep_as_they_do_alone(x64):
    problem = gj.Problem.of(gj.synthetic.realistic(genes=10, series=5).data)
    method = gj.Bayes(chains=2, sweeps=5)
    shared, tasks = method.prepare(replace(problem, hardware=Hardware(wide=True)))
    assert len(tasks) == 1
    batch = method.init(shared, tasks[0], jax.random.key(0))
    together = method.step(shared, batch).chains
    for chain, batched in zip(batch.chains, together, strict=True):
        (alone,) = method.step(shared, batch._replace(chains=(chain,))).chains
        np.testing.assert_allclose(batched.sums(shared.plan), alone.sums(shared.plan), atol=0.01)
    assert np.abs(together[0].sums(shared.plan) - together[1].sums(shared.plan)).max() > 0.1


@pytest.mark.parametrize(("wide", "dense"), [(False, 0), (False, 320), (True, 0)])
def test_tables_match_dense_algebra_with_gaps_and_replicates(wide, dense, monkeypatch, x64):
    monkeypatch.setattr(tabulating, "DENSE", dense)
    data = gj.synthetic.realistic(genes=6, series=4, replicates=2).data
    levels = data.levels.copy()
    for series in data.series[:2]:
        levels[series.samples[series.times == series.times[7]], 2] = np.nan
    problem = gj.Problem.of(replace(data, levels=levels))
    given, tabulate = [], tabulating.tabulate
    spy = lambda *arguments: tabulate(*(given.extend(arguments) or arguments))  # noqa: E731
    monkeypatch.setattr("grnjax.methods.bayes.method.tabulate", spy)
    tables = gj.Bayes().prepare(replace(problem, hardware=Hardware(wide=wide)))[0].tables
    grid, columns, targets = given[:3]
    points, law = len(grid.points), list(grid.laws())[20]
    precision, response = (each @ np.eye(points) for each in (law.precision, law.response))
    assert len(law.precision.blocks) > 1 and columns.values.shape[1] > points

    weighted = columns.values[:, :points] @ response.T @ precision @ response
    weighted = np.c_[weighted, law.gain**2 * columns.values[:, points:]]
    np.testing.assert_allclose(tables.weighted[20], weighted, atol=1e-4)
    norms = (weighted * columns.values).sum(1)
    np.testing.assert_allclose(tables.norms[:, 20].sum(0), norms, rtol=1e-3, atol=1e-4)
    seen = ~targets.missing[:, 2]
    assert not seen.all()
    marginal = np.linalg.inv(np.linalg.inv(precision)[np.ix_(seen, seen)])
    expected = targets.means[seen, 2] @ marginal @ response[seen]
    np.testing.assert_allclose(tables.levels[20, 2, :points], expected, atol=1e-4)
