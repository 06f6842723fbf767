from functools import partial

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from grnjax import l1_solve
from grnjax.solvers.hardware import Hardware
from grnjax.solvers.l1.basis import Basis, Design, Program
from grnjax.solvers.l1.reweighted import reweighted_basis
from grnjax.solvers.l1.simplex import few_pivots
from grnjax.solvers.l1.solve import L1Status

pytestmark = pytest.mark.usefixtures("x64")

KINDS = ["plain", "ties", "duplicates", "collinear", "exact", "huge", "clipped", "few rows", "free"]


def program(kind, seed, rows=40, genes=8):
    """Levels with an unpenalised intercept, as Kimura's method poses them."""
    rng = np.random.default_rng(seed)
    levels, y = rng.uniform(0, 3, (rows, genes)), rng.normal(0, 3, rows)
    over, under = rng.uniform(0, 1, (2, rows)) * rng.choice([20, 2000]) / rows
    penalty = np.append(np.ones(genes), 0)
    sparse = rng.normal(0, 5, genes) * (rng.random(genes) < 0.3)
    if kind == "ties":
        levels, y, over, under = levels.round(), y.round(), np.ceil(over), np.ceil(over)
    elif kind in ("duplicates", "free"):
        levels[:, 1], levels[:, 2], levels[:, 3] = levels[:, 0], 2, 0
        levels[: rows // 4], y[: rows // 4] = levels[-1], y[-1]
        penalty *= kind != "free"
    elif kind == "collinear":
        levels = 1 + np.exp(-np.outer(np.linspace(0, 3, rows), rng.uniform(0.5, 3, genes)))
        y = levels @ sparse + 1
    elif kind == "exact":
        y = levels @ sparse - 2
    elif kind == "huge":
        levels *= 1e6
        levels[1] = levels[0]
    elif kind == "clipped":
        y = np.where(rng.random(rows) < rng.choice([0, 0.2, 0.5]), 23.03, -23.03)
        over, under = np.where(y < 0, [over, 2e-5 * over], [2e-5 * over, over])
    elif kind == "few rows":
        over[5:] = under[5:] = 0
    return np.c_[levels, np.ones(rows)], y, over, under, penalty


def highs(matrix, y, over, under, penalty):
    identity, scale = np.eye(len(y)), np.maximum(np.abs(matrix).max(0), 1)
    costs = np.r_[penalty / scale, penalty / scale, over, under]
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    equalities = np.c_[matrix / scale, -matrix / scale, -identity, identity]
    return linprog(costs, A_eq=equalities, b_eq=y, options=tight).fun


def solve(matrix, y, over, under, penalty, basis=None, wide=False, **options):
    basis = basis or Basis.empty(*matrix.shape)
    return l1_solve(
        matrix, y, over, under, penalty=penalty, basis=basis, hardware=Hardware(wide), **options
    )


def assert_optimal(solution, matrix, y, over, under, penalty):
    value = np.asarray(solution.value)
    residual = matrix @ value - y
    objective = np.maximum(over * residual, -under * residual).sum() + penalty @ np.abs(value)
    assert solution.status == L1Status.OPTIMAL
    assert objective == pytest.approx(highs(matrix, y, over, under, penalty), rel=1e-7, abs=1e-9)
    assert solution.objective == pytest.approx(objective, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 10**6), wide=st.booleans())
def test_the_objective_equals_highs_from_a_cold_or_a_foreign_start(kind, seed, wide):
    posed = program(kind, seed)
    foreign = solve(*program("plain", seed + 1), wide=wide).basis if seed % 2 else None
    assert_optimal(solve(*posed, foreign, wide), *posed)


@pytest.mark.parametrize("kind", KINDS)
def test_admm_with_its_simplex_finish_equals_highs(kind):
    for seed in range(4):
        posed = program(kind, seed)
        foreign = solve(*program("plain", seed + 1)).basis if seed % 2 else None
        assert_optimal(solve(*posed, foreign, algorithm="admm"), *posed)


def test_admm_leaves_the_simplex_little_to_do_and_keeps_an_optimal_start():
    cases = [program("plain", seed) for seed in range(6)]
    alone = [solve(*posed) for posed in cases]
    helped = sum(solve(*posed, algorithm="admm").pivots for posed in cases)
    assert helped < sum(solution.pivots for solution in alone) / 2
    assert solve(*cases[0], alone[0].basis, algorithm="admm").pivots == 0


@pytest.mark.parametrize("kind", ["plain", "ties", "exact", "clipped"])
def test_more_genes_than_samples_outgrow_the_small_basis_and_turn_to_admm(kind):
    for seed in range(3):
        posed = program(kind, seed, rows=70, genes=150)
        solution = l1_solve(*posed[:4], penalty=posed[4], hardware=Hardware(wide=True))
        assert_optimal(solution, *posed)


def test_a_warm_start_from_the_optimum_needs_no_pivot():
    posed = program("plain", 0)
    cold = solve(*posed)
    assert cold.pivots > 0 and solve(*posed, cold.basis).pivots == 0


def test_an_infinite_penalty_forbids_a_column_that_the_warm_start_used():
    matrix, y, over, under, penalty = program("plain", 0)
    free = solve(matrix, y, over, under, penalty)
    column = np.abs(np.asarray(free.value)[:-1]).argmax()
    barred = np.where(np.arange(len(penalty)) == column, np.inf, penalty)
    solution = solve(matrix, y, over, under, barred, free.basis)
    oracle = highs(np.delete(matrix, column, 1), y, over, under, np.delete(penalty, column))
    assert solution.value[column] == 0 and solution.objective == pytest.approx(oracle, rel=1e-9)


def test_one_very_heavy_row_does_not_hide_the_others():
    matrix, y, over, under, penalty = program("plain", 3)
    over[0] = under[0] = 1e4
    oracle = solve(matrix, y, over, under, penalty).value
    over[0] = under[0] = 1e13
    np.testing.assert_allclose(solve(matrix, y, over, under, penalty).value, oracle, atol=1e-9)


@pytest.mark.parametrize(("part", "bad"), [(0, np.nan), (1, np.inf), (2, np.nan), (3, -1), (4, -1)])
def test_bad_input_is_reported(part, bad):
    posed = program("plain", 0)
    posed[part][0] = bad
    solution = solve(*posed)
    assert solution.status == L1Status.INVALID and not np.any(solution.value)


def test_derivatives_match_finite_differences():
    rng = np.random.default_rng(0)
    posed, mixture = program("plain", 0), rng.normal(size=9)
    posed[4][-1] = 0.1

    def loss(*posed):
        solution = solve(*posed)
        return solution.value @ mixture + solution.objective

    for part, gradient in enumerate(jax.jit(jax.grad(loss, range(5)))(*posed)):
        nudge = 1e-7 * rng.normal(size=gradient.shape)
        ends = [
            loss(*posed[:part], posed[part] + way * nudge, *posed[part + 1 :]) for way in (1, -1)
        ]
        np.testing.assert_allclose((gradient * nudge).sum(), (ends[0] - ends[1]) / 2, rtol=1e-5)


def test_the_pivot_limit_is_reported():
    solution = solve(*program("plain", 0), wide=True, max_pivots=2)
    assert solution.status == L1Status.PIVOT_LIMIT and solution.pivots == 2


def test_a_float32_batch_follows_the_callers_dtype():
    matrix, *_, penalty = program("plain", 0)
    batch = np.array([program("plain", seed)[1:4] for seed in range(6)]).swapaxes(0, 1)
    with jax.enable_x64(False):
        solutions = jax.vmap(partial(solve, matrix, penalty=penalty, wide=True))(*batch)
    assert solutions.value.dtype == np.float32 and solutions.ok.all()
    oracle = [highs(matrix, *member, penalty) for member in batch.swapaxes(0, 1)]
    np.testing.assert_allclose(solutions.objective, oracle, rtol=1e-4)


@jax.jit
def in_fixed_calls(matrix, y, over, under, penalty):
    design = Design.of(matrix, wide=True)
    posed = Program(y, over, under, penalty / design.scale)
    outcome = few_pivots(design, posed, reweighted_basis(design, posed), 4)
    return outcome.value / design.scale, outcome.optimal


@pytest.mark.parametrize("kind", KINDS)
def test_admm_and_four_pivots_call_only_an_optimum_optimal(kind):
    solved = 0
    for seed in range(8):
        matrix, y, over, under, penalty = posed = program(kind, seed)
        value, optimal = jax.device_get(in_fixed_calls(*posed))
        residual, solved = matrix @ value - y, solved + optimal
        objective = np.maximum(over * residual, -under * residual).sum() + penalty @ np.abs(value)
        assert not optimal or objective == pytest.approx(highs(*posed), rel=1e-7, abs=1e-9)
    assert solved == 8 or kind != "plain"  # ties and dependent rows may need the whole simplex
