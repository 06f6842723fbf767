"""What the guided runs take from the shape of the data: a resting start, and a protein's life."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import grnjax as gj
from grnjax.fitting import choosing
from grnjax.fitting.courses import arrange
from grnjax.fitting.entries import flattened
from grnjax.fitting.families import Wiring
from grnjax.fitting.plan import Plan, Setups
from grnjax.fitting.regression import regress
from grnjax.fitting.resting import with_rest
from grnjax.fitting.settings import Settings
from grnjax.fitting.trainer import Trainer, TrainingProblem
from grnjax.fitting.training import unsettles
from grnjax.solvers.hardware import Hardware
from tests.fitting.circuit import measured

TIMES, REST = np.linspace(0, 6, 21), np.array([1.0, 2.0])
RISE = -np.expm1(-TIMES)[:, None]
LOOP = np.array([[0, 1.0], [-1, 0]])
PUSHES = np.array([[0.6, -0.9], [-0.5, 1.2], [0.9, 0.7], [-0.4, -0.8], [0.3, -0.2], [-0.6, 0.4]])


def series(courses):
    return measured(gj.Expression.from_series((TIMES, course) for course in courses))


def setups(data, kind, signs):
    wiring = Wiring(np.abs(signs), signs, None, signs)
    plan = Plan((kind,), data.genes, (), (), (wiring,))
    prepared = Setups.of(plan, Settings(holdout=0), data, 0)
    return [candidate[0] for candidate in prepared.setups], prepared.units, ~prepared.held


@pytest.mark.parametrize(
    ("courses", "rests"),
    [
        (REST + PUSHES[:, None] * RISE, True),
        ((REST + PUSHES[:, None] * RISE)[:3], False),
        (REST + (PUSHES[:, None] + 2) * RISE, False),
        (REST + PUSHES[:, None] * (1 - RISE), False),
        (REST + PUSHES[:, None] * np.c_[RISE, np.ones_like(RISE)], False),
    ],
    ids=["parting", "too few", "common drift", "own starts", "morphogen"],
)
def test_only_a_shared_start_without_a_common_drift_is_at_rest(courses, rests):
    found = with_rest(arrange(series(courses), gj.Units())[0])
    assert found.rests == rests and len(found.levels) == found.timed + rests


def test_a_model_rests_at_the_shared_start_though_its_edges_are_wrong(x64):
    data = series(REST + (PUSHES[:, None] + 0.2) * RISE)
    (setup, _), units, used = setups(data, "hill", LOOP)
    model = setup.unknowns(regress(setup, setup.first_estimate(), used, used, False).estimate).model
    start = units.to_model(data.levels[:: len(TIMES)].mean(0))
    np.testing.assert_allclose(model(0, start) / model.decay / start, 0, atol=0.02)


@pytest.mark.parametrize(("drift", "rests"), [(0, True), (0.3, False)])
def test_the_inner_split_frees_a_start_that_is_not_at_rest(drift, rests, x64):
    # The pushes end halfway, and the genes then return to where they truly rest.
    fall = np.exp(-np.maximum(TIMES - 3, 0))[:, None]
    data = series(REST + drift * (1 - RISE) + PUSHES[:, None] * np.minimum(RISE, RISE[10]) * fall)
    plan = Plan(("hill",), data.genes, (), (), (Wiring(np.abs(LOOP), LOOP),))
    trainer = Trainer(plan, Settings(holdout=0))
    problem = TrainingProblem(data, 0, Hardware())
    shared, (task,) = trainer.prepare(problem)
    held, rival = trainer.finish(
        problem, shared, [trainer.step(shared, trainer.init(shared, task, None))]
    )
    (member,) = trainer.finish(problem, shared, [held, trainer.step(shared, rival)])
    assert shared.prepared.setups[member.candidate][0].courses.rests == rests


@pytest.mark.parametrize(("cooperativity", "tips"), [(1.5, False), (4, True)])
def test_a_round_whose_feedback_tips_the_resting_cell_over_is_noticed(cooperativity, tips, x64):
    (setup, _), *_ = setups(series(REST + PUSHES[:, None] * RISE), "hill", np.abs(LOOP))
    before, rest = setup.first_estimate(), setup.courses.levels[-1]
    # At its threshold, each edge has an elasticity of 0.4 times its cooperativity.
    shape = 1 + 8 * np.abs(LOOP), np.c_[rest, rest], cooperativity
    entries = flattened(gj.Hill(*shape, rest / 5, 1, mask=setup.model.mask))
    after = before._replace(vector=np.append(entries, setup.split(before.vector)[1]))
    assert unsettles(setup, before, after) == tips


def test_a_pulse_that_a_slow_repressor_ends_selects_a_long_lived_protein(x64):
    def field(t, x):
        return [*(REST * 4 / (1 + (x[2] / 0.2) ** 3) - 4 * x[:2]), 0.4 * (x[0] - x[2])]

    data = series([solve_ivp(field, (0, 6), [0, 0, 0], t_eval=TIMES, rtol=1e-8).y[:2].T] * 2)
    candidates, units, used = setups(data, "hill-protein", np.array([[-1.0, -1], [0, 0]]))
    winner = choosing.best([choosing.trial(setup, used, False).cost for setup in candidates])
    np.testing.assert_allclose(candidates[winner].model.protein_decay / units.time, 0.4, rtol=0.5)
