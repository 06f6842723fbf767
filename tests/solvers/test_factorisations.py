import jax.numpy as jnp
import numpy as np
import pytest

from grnjax.solvers.factorisations import inverse_cholesky, invert_independent, sweep

pytestmark = pytest.mark.usefixtures("x64")


def batch_last(matrices):
    return jnp.asarray(np.moveaxis(matrices, 0, -1))


def test_a_sweep_gives_the_regression_that_numpy_does():
    columns, floors = np.random.default_rng(0).normal(size=(3, 20, 5)), np.array([0.01, 0.1, 1.0])
    tables, determinants = sweep(batch_last(columns.mT @ columns), 4, jnp.asarray(floors))
    for member, table in enumerate(np.moveaxis(tables, -1, 0)):
        design, wanted = columns[member, :, :4], columns[member, :, 4]
        weights, residual, *_ = np.linalg.lstsq(design, wanted)
        gram = design.T @ design
        expected = np.block([[-np.linalg.inv(gram), weights[:, None]], [weights, residual]])
        np.testing.assert_allclose(table, expected, rtol=1e-10)
        np.testing.assert_allclose(determinants[member], np.linalg.det(gram / floors[member]))


def test_a_sweep_raises_a_vanishing_pivot_to_the_floor():
    table, determinant = sweep(jnp.diag(jnp.array([2.0, 0.0])), 2, jnp.array(0.5))
    np.testing.assert_allclose(table, np.diag([-0.5, -2]))
    assert determinant == 4


def test_the_inverse_cholesky_factor_is_that_of_the_independent_columns():
    columns = np.random.default_rng(0).normal(size=(3, 20, 5))
    columns[1, :, 2] = columns[1, :, 0] - 3 * columns[1, :, 1]
    columns[2, :, 0] = 0
    grams = columns.mT @ columns
    factors = np.moveaxis(inverse_cholesky(batch_last(grams), batch_last(grams), 1e-11), -1, 0)
    for gram, factor, dependent in zip(grams, factors, ([], [2], [0]), strict=True):
        kept, expected = np.ix_(*[np.delete(np.arange(5), dependent)] * 2), np.zeros((5, 5))
        expected[kept] = np.linalg.inv(np.linalg.cholesky(gram[kept]))
        np.testing.assert_allclose(factor, expected, atol=1e-13)


def test_dependence_is_judged_by_a_column_s_original_norm():
    factor = inverse_cholesky(jnp.diag(jnp.array([4.0, 1e-14])), 4 * jnp.eye(2), 1e-11)
    np.testing.assert_allclose(factor, np.diag([0.5, 0]))


def test_elimination_inverts_the_independent_block_as_numpy_does():
    square = np.random.default_rng(0).normal(size=(7, 7))
    square[0, 0], square[:, 2] = 0, square[:, 1] / 2
    barred = jnp.arange(7) == 3
    source, inverse = map(np.asarray, invert_independent(jnp.asarray(square), barred, jnp.int32(6)))
    kept, expected = np.flatnonzero(source >= 0), np.zeros((7, 7))
    assert kept.tolist() == [0, 1, 3, 4, 5]
    assert 3 not in source
    expected[np.ix_(kept, kept)] = np.linalg.inv(square[np.ix_(source[kept], kept)])
    np.testing.assert_allclose(inverse, expected, atol=1e-12)
