"""From a problem to DPLSQ's search, refusing what cannot be done."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from grnjax.errors import InputError, listing, require
from grnjax.methods.linear.dplsq.settings import AbstractSettings
from grnjax.methods.linear.subset_fits import Regression, select_greedily
from grnjax.methods.linear.subset_loss import Loss
from grnjax.methods.linear.subset_search import Start, SubsetSearch
from grnjax.methods.linear.transitions import Transitions
from grnjax.methods.problem import Problem

_QUICK_SECONDS = 20


class Plan(NamedTuple):
    """The search, and the numbers of deletions and additions: None where they are free."""

    transitions: Transitions
    search: SubsetSearch
    totals: tuple[int | None, int | None]
    warnings: tuple[str, ...]


def make_plan(method: AbstractSettings, problem: Problem) -> Plan:
    transitions = Transitions.of(problem.data, fewest=3 + method.decay)
    given, warnings = _given_edges(problem)
    totals = _totals(method, bool(given.any()))
    most_added = 3 if method.max_additions is None else method.max_additions

    def search_with(products: bool, most_added: int) -> SubsetSearch:
        return _search(method, problem, transitions, given, totals, products, most_added)

    may_narrow = method.max_additions is None and given.any()
    search = search_with(bool(method.products), most_added)
    # Products only add to the work, so the greedy trial is not needed to refuse.
    if method.products is None and (may_narrow or search.seconds < 3600 * method.max_hours):
        products = _products_help(search.regression, search.addable | given, transitions.series)
        search = search_with(products, most_added)
    if may_narrow and search.seconds > _QUICK_SECONDS:
        narrower = search_with(search.regression.products, 2)
        if (totals[1] or 0) <= sum(start.most_added for start in narrower.starts):
            warnings.append(
                f"At most 2 edges were added per target. With 3 the search takes about "
                f"{search.seconds:,.0f} s of one core: set max_additions=3 for that."
            )
            search = narrower
    _check_totals(method, search, totals)
    _check_size(method, problem, search)
    return Plan(transitions, search, totals, (*warnings, *_crowded(problem, search.loss)))


def _given_edges(problem: Problem) -> tuple[Bool[np.ndarray, "regulator target"], list[str]]:
    given = np.zeros((len(problem.regulators), len(problem.targets)), bool)
    if problem.prior is None:
        return given, []
    known = problem.prior.locate(problem.regulator_names, problem.target_names)
    given[known["row"], known["column"]] = True
    given &= problem.allowed(self_edges=False)
    listed = int((~problem.prior.table["forbidden"]).sum())
    if listed == given.sum():
        return given, []
    return given, [
        f"{listed - given.sum():,} of the {listed:,} given edges were left out: self-edges, and "
        "those whose genes are not among the measured regulators and targets."
    ]


def _totals(method: AbstractSettings, completing: bool) -> tuple[int | None, int | None]:
    if method.criterion == "bic" or not completing:
        return method.deletions, method.additions
    require(
        (method.deletions, method.additions) != (None, None),
        "The squared error cannot choose how many edges to change, as it falls with every edge. "
        "Set deletions and additions, or criterion='bic'.",
    )
    return method.deletions or 0, method.additions or 0


def _search(
    method: AbstractSettings,
    problem: Problem,
    transitions: Transitions,
    given: Bool[np.ndarray, "regulator target"],
    totals: tuple[int | None, int | None],
    products: bool,
    most_added: int,
) -> SubsetSearch:
    standard, targets = transitions.standard, problem.targets
    raw = method.criterion == "squares"
    changes = transitions if raw else standard
    regression = Regression(
        standard.levels[:, problem.regulators],
        standard.intervals,
        changes.slopes[:, targets] * changes.intervals[:, None],
        standard.levels[:, targets] if method.decay else None,
        products,
    )
    addable = problem.allowed(self_edges=False) & ~given
    rows, sizes, candidates = transitions.measured[targets], given.sum(0), addable.sum(0)
    price = 2 * np.log(method.trust / (1 - method.trust)) if given.any() else 0.0
    loss = Loss(regression, "squares" if raw else "extended-bic", rows, sizes, candidates, price)
    deletions, additions = (np.inf if total is None else total for total in totals)
    # The largest set of regulators that cannot fit every row exactly.
    room = np.searchsorted(regression.terms(np.arange(len(given) + 1)), rows) - 1
    # Flat genes are no evidence against an edge, so only a set number of deletions can take one.
    judged = ~transitions.flat | (totals[0] is not None)
    starts = []
    for j, target in enumerate(targets):
        members = np.flatnonzero(given[:, j])
        droppable = members[judged[problem.regulators[members]] & judged[target]]
        dropped = min(method.max_deletions, deletions, len(droppable)) * (sizes[j] <= room[j])
        added = max(min(most_added, additions, candidates[j], room[j] - sizes[j]), 0)
        sets = tuple(members.tolist()), tuple(droppable.tolist())
        starts.append(Start(*sets, int(dropped), int(added)))
    return SubsetSearch(loss, starts, addable, problem.hardware)


def _products_help(
    plain: Regression,
    allowed: Bool[np.ndarray, "regulator target"],
    series: Int[np.ndarray, " row"],
) -> bool:
    """Whether products predict held-out series better for a third of the targets.

    Each target takes three regulators by forward selection. The fit to the same rows would not
    tell, as products also mimic whatever sets one series apart, such as a hidden stimulus.
    """
    curved, rows = replace(plain, products=True), len(series)
    if rows < 5 * curved.terms(3):
        return False
    folds = series if len(np.unique(series)) > 2 else np.arange(rows) * 6 // rows
    picks, totals = select_greedily(plain, allowed, 3).picks.T, np.sum(plain.responses**2, 0)
    helped = 0
    for j, (picked, count) in enumerate(zip(picks, allowed.sum(0), strict=True)):
        without, within = (
            fits.held_out_error(picked[:count], j, folds) for fits in (plain, curved)
        )
        helped += without - within > 1e-9 * totals[j]
    return bool(helped > np.count_nonzero(totals) / 3)


def _check_totals(
    method: AbstractSettings, search: SubsetSearch, totals: tuple[int | None, int | None]
) -> None:
    starts, rows = search.starts, len(search.regression.weights)
    limit = f"and no target's fit may have as many coefficients as its {rows} rows of data"
    most = sum(start.most_dropped for start in starts)
    require(
        (totals[0] or 0) <= most,
        f"Cannot make {totals[0]} deletions: at most {most:,} are possible. The network has "
        f"{search.loss.sizes.sum():,} edges, a target may lose {method.max_deletions}, {limit}. "
        "Ask for fewer deletions, or raise max_deletions.",
    )
    most = sum(start.most_added for start in starts)
    require(
        (totals[1] or 0) <= most,
        f"Cannot make {totals[1]} additions: at most {most:,} are possible. There are "
        f"{search.addable.sum():,} pairs without an edge, a target may gain "
        f"{3 if method.max_additions is None else method.max_additions}, {limit}. "
        "Ask for fewer additions, or raise max_additions.",
    )


def _check_size(method: AbstractSettings, problem: Problem, search: SubsetSearch) -> None:
    hours = search.seconds / 3600
    if hours > method.max_hours:
        most_added = max(start.most_added for start in search.starts)
        lower = "max_deletions or max_additions" if search.loss.sizes.any() else "max_additions"
        raise InputError(
            f"DPLSQ's search is too large: {len(problem.regulators):,} regulators and "
            f"{len(problem.targets):,} targets, each gaining up to {most_added} edges, need "
            f"{search.fits:.2g} fits, about {hours:,.2g} hours of one CPU core. Lower {lower}, "
            f"choose fewer genes with --regulators or --top, or raise max_hours (now "
            f"{method.max_hours:g}).",
        )


def _crowded(problem: Problem, loss: Loss) -> list[str]:
    crowded = np.flatnonzero(loss.regression.terms(loss.sizes) >= loss.rows)
    if not len(crowded):
        return []
    return [
        f"The edges into {listing(problem.target_names[j] for j in crowded)} were left as they "
        "were: there are too few measured time points to judge them."
    ]
