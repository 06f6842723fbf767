"""The libraries' forms of our factorisations, and real calls of the functions that use them."""

from functools import partial

import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import solve_triangular

import grnjax as gj
from experiments.numerics.race import compiled, first_call, inferring
from grnjax.methods.bayes import gibbs, parts
from grnjax.methods.bayes.regression import Solution
from grnjax.methods.linear import subset_fits, subset_search


def _inverse_factor(matrices):
    factor = jnp.linalg.cholesky(matrices, symmetrize_input=False)
    identity = jnp.broadcast_to(jnp.eye(factor.shape[-1]), factor.shape)
    return solve_triangular(factor, identity, lower=True)


def _ridge_regression(gram, cross, squares, ridge):
    half = _inverse_factor(gram + ridge[..., None, None] * jnp.eye(cross.shape[-1]))
    along = jnp.sum(half * cross[..., None, :], -1)
    volume = -jnp.log(jnp.prod(jnp.diagonal(half, 0, -2, -1) * jnp.sqrt(ridge)[..., None], -1))
    residual = jnp.maximum(squares - jnp.sum(along**2, -1), 1e-6 * squares)
    return Solution(half.mT @ half, jnp.sum(half * along[..., None], -2), residual, volume)


def _whitening(gram, original, tolerance):
    """LAPACK cannot drop a dependent column, so a faint ridge stands in."""
    gram, original = (jnp.moveaxis(part, (0, 1), (-2, -1)) for part in (gram, original))
    ridge = jnp.eye(gram.shape[-1]) * jnp.where(original > 0, tolerance * original, 1)
    return jnp.moveaxis(_inverse_factor(gram + ridge), (-2, -1), (0, 1))


BAYES_ON_LAPACK = gibbs, "solve", _ridge_regression
DPLSQ_ON_LAPACK = subset_fits, "inverse_cholesky", _whitening


def bayes_sweeps():
    """What compiles the sweep of a block of full width."""
    run = inferring(gj.synthetic.realistic(128).data, gj.Bayes())
    return partial(compiled, parts.sweep_part, *first_call(parts, "sweep_part", run))


def dplsq_batch(genes, additions):
    """What compiles a batch of the largest subsets."""
    run = inferring(gj.synthetic.quadratic(genes).data, gj.DPLSQ.published(max_additions=additions))

    def largest(block, stems, *_):
        return np.all(stems[:, : additions - 1] < genes) and stems.shape[1] >= additions - 1

    given = first_call(subset_search, "extend_stems", run, largest)
    extend = partial(subset_fits.extend_stems, products=True, tile=subset_search._TILE)
    return partial(compiled, extend, *given)
