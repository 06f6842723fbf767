"""Mutations chosen by their gain, which the gradient and curvature of the misfit foretell."""

import numpy as np
from jaxtyping import Bool, Float

from grnjax.methods.s_system.levenberg import Quadratic
from grnjax.methods.s_system.stree.trees import Rules, packed, with_rates
from grnjax.methods.s_system.system import Leaves, Terms


def promising_structures(
    terms: Terms,
    leaves: Leaves,
    model: Quadratic,
    prices: Float[np.ndarray, "gene 2 regulator"],
    rules: Rules,
    tried: Leaves,
) -> Leaves:
    """The untried legal neighbours of a fitted tree, best first by misfit plus prices.

    The first changes every equation that promises a gain; the others change one equation.
    """
    candidates, changes, combined = [], [], leaves
    for gene in range(len(leaves)):
        equations = _neighbours(leaves[gene])
        trees = np.repeat(leaves[None], len(equations), 0)
        trees[:, gene] = equations
        trees = trees[rules.permit(trees)]
        change = _misfit_changes(terms, leaves, model, gene, trees[:, gene])
        change += np.sum((1.0 * trees[:, gene] - leaves[gene]) * prices[gene], (1, 2))
        candidates.append(trees)
        changes.append(change)
        if (change < 0).any():
            joint = combined ^ leaves ^ trees[np.nanargmin(change)]
            combined = joint if rules.permit(joint[None])[0] else combined
    ranked = np.concatenate(candidates)[np.argsort(np.concatenate(changes), kind="stable")]
    ranked = np.concatenate([combined[None], ranked])
    codes = packed(np.concatenate([tried, ranked]))
    firsts = np.sort(np.unique(codes, axis=0, return_index=True)[1]) - len(tried)
    return ranked[firsts[firsts >= 0]]


def restructured(terms: Terms, leaves: Leaves) -> Terms:
    """One tree's terms for each new set of leaves, as a start for their fit.

    A lost order passes, negated, to its regulator's leaf in the other term, if there is one. That
    keeps the steady state where it was.
    """
    terms = np.repeat(terms[None], len(leaves), 0)
    terms[..., 1:] -= np.flip(terms[..., 1:] * ~leaves, -2)
    return terms


def _neighbours(equation: Bool[np.ndarray, "2 regulator"]) -> Bool[np.ndarray, "move 2 regulator"]:
    """Add a leaf, drop one, or both. A regulator's two leaves may also come or go together."""
    single = np.eye(equation.size, dtype=bool).reshape(-1, *equation.shape)
    units = np.concatenate(
        [np.zeros_like(single[:1]), single, single.reshape(2, -1, *equation.shape).any(0)]
    )
    added = units[~(units & equation).any((1, 2))]
    dropped = units[~(units & ~equation).any((1, 2))]
    return ((equation & ~dropped[:, None]) | added).reshape(-1, *equation.shape)[1:]


def _misfit_changes(
    terms: Terms, leaves: Leaves, model: Quadratic, gene: int, equations: np.ndarray
) -> Float[np.ndarray, " move"]:
    """The change for each new set of one gene's leaves, with all other parameters refitted."""
    place = np.arange(terms.size).reshape(terms.shape)
    own = place[gene, :, 1:].ravel()
    others = np.concatenate([place[with_rates(leaves)], np.arange(terms.size, len(model.gradient))])
    others = np.setdiff1d(others, own)
    curvature = np.asarray(model.curvature) + 1e-6 * np.eye(len(model.gradient))
    across = curvature[np.ix_(others, own)]
    made_up = across.T @ np.linalg.solve(curvature[np.ix_(others, others)], across)
    curvature = curvature[np.ix_(own, own)] - made_up
    gradient = np.asarray(model.gradient)[own] * ~leaves[gene].ravel()

    kept = equations.reshape(len(equations), len(own))
    forced = np.where(kept, 0, -terms[gene, :, 1:].ravel())
    matrices = np.where(kept[:, :, None] & kept[:, None], curvature, np.eye(len(own)))
    pull = kept * (gradient + forced @ curvature)
    step = forced - np.linalg.solve(matrices, pull[..., None])[..., 0]
    return np.sum(step * (2 * gradient + step @ curvature), 1)
