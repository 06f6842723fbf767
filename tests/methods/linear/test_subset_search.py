from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grnjax.methods.linear import subset_search
from grnjax.methods.linear.dplsq.allocation import allocate
from grnjax.methods.linear.subset_fits import Regression, select_greedily
from grnjax.methods.linear.subset_loss import Loss
from grnjax.methods.linear.subset_search import Start, SubsetSearch, Task
from grnjax.solvers.hardware import Hardware


def regression(products, inputs=19, responses=9):
    random = np.random.default_rng(0)
    wanted, own = random.normal(size=(2, 40, responses))
    return Regression(
        random.normal(size=(40, inputs)), random.uniform(1, 2, 40), wanted, own, products
    )


@pytest.mark.parametrize(
    ("products", "start"), [(False, Start((), (), 0, 3)), (True, Start((4,), (4,), 1, 2))]
)
def test_search_in_parts_and_steps_equals_one_fit_per_subset(x64, monkeypatch, products, start):
    monkeypatch.setattr(subset_search, "_STEP_SECONDS", 1e-4)
    fits, counts = regression(products), np.full(9, 40)
    addable = np.random.default_rng(1).random((19, 9)) < 0.6
    addable[4] = False
    loss = Loss(fits, "squares", counts, 0 * counts, addable.sum(0))
    search, finished = SubsetSearch(loss, [start] * 9, addable, Hardware()), []
    for part in range(2):
        progress = search.advance(search.begin(Task(tuple(range(9)), part, 2)))
        assert search.share_done(progress) < 1
        while search.share_done(progress) < 1:
            progress = search.advance(progress)
        finished.append(progress)
    best = search.merge(finished)
    for j, dropped, added in np.ndindex(best.losses.shape):
        sets = [
            (*start.members[dropped:], *new)
            for new in combinations(np.flatnonzero(addable[:, j]), added)
        ]
        error, subset = min((fits.fit(subset, j).error, subset) for subset in sets)
        assert best.losses[j, dropped, added] == pytest.approx(error)
        assert {*best.subsets[j, dropped, added]} - {-1} == {*subset}


def test_forward_selection_equals_refitting_at_each_step():
    fits = regression(False)
    picks, errors = select_greedily(fits, np.ones((19, 9), bool), 3)
    for step, j in np.ndindex(picks.shape):
        chosen = picks[:step, j].tolist()
        others = np.delete(range(19), chosen)
        refitted = [fits.fit([*chosen, other], j).error for other in others]
        np.testing.assert_allclose(errors[step, others, j], refitted)
        np.testing.assert_allclose(fits.errors_with_each(chosen, j)[others], refitted)
        assert picks[step, j] == others[np.argmin(refitted)]


def test_held_out_error_equals_refitting_without_each_fold():
    fits, folds, expected = regression(False), np.repeat([0, 2, 5], [10, 13, 17]), 0
    design = (
        np.column_stack([np.ones(40), fits.inputs[:, :2], fits.own[:, 0]]) * fits.weights[:, None]
    )
    wanted = fits.responses[:, 0]
    for out in folds == np.unique(folds)[:, None]:
        coefficients = np.linalg.lstsq(design[~out], wanted[~out])[0]
        expected += np.sum((wanted[out] - design[out] @ coefficients) ** 2)
    assert fits.held_out_error([0, 1], 0, folds) == pytest.approx(expected)


@given(st.integers(0, 1000), st.none() | st.integers(0, 3), st.none() | st.integers(0, 6))
def test_allocation_equals_brute_force(seed, first, second):
    losses = np.random.default_rng(seed).normal(size=(4, 2, 3))
    losses[0, 1:] = np.inf

    def total(cells):
        sums = np.sum(cells, 0)
        fits = first in (None, sums[0]) and second in (None, sums[1])
        return losses[range(4), *np.transpose(cells)].sum() if fits else np.inf

    least = min(map(total, product(np.ndindex(2, 3), repeat=4)))
    assert total(allocate(losses, (first, second))) == pytest.approx(least)
