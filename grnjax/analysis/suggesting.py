"""Which strains to make next.

An edge of probability p holds p(1 - p) of *doubt*, its expected squared error. A strain shifts some
regulators, and each of their targets then either moves or does not. That settles a share of the
doubt in each edge, which is smaller if several of the shifted regulators could explain the move.
Strains are picked one by one for the doubt that they settle of what the earlier picks have left.
"""

from collections.abc import Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.analysis.posterior import Push, cascade, rivals, sensitivity
from grnjax.analysis.reproducibility import out_degree
from grnjax.data.network import Network
from grnjax.errors import listing

Strain = tuple[int, ...]
"""The perturbed genes, as places in `Network.regulators`."""

COLUMNS = ("genes", "factor", "gain", "untested", "settles")
_SHORTLIST, _PAIRED = 100, 15
_MOST_SHIFTED, _LEAST_SHIFT = 8, 0.3
_MOST_LISTED, _LEAST_LISTED = 10, 0.03
_LOG_ODDS, _SIGNALS = np.linspace(-12, 12, 49), np.linspace(0, 16, 65)


class Trial(NamedTuple):
    """The regulators that a strain shifts, and the share of doubt that each alone would settle."""

    strain: Strain
    rows: Int[np.ndarray, " shifted"]
    shares: Float[np.ndarray, "shifted target"]

    def settling(
        self, doubt: Float[np.ndarray, "row target"]
    ) -> Float[np.ndarray, "shifted target"]:
        """The shares that are settled when the regulators compete to explain each target."""
        alone = doubt[self.rows] * self.shares
        return self.shares * alone / (alone.sum(axis=0) + 1e-20)


def suggestions(
    network: Network, strains: Sequence[Strain], count: int, factor: float, doubles: bool
) -> pd.DataFrame:
    """The best `count` of `strains`, and with `doubles` of the pairs of the best single ones."""
    push = Push.of(network, factor)
    degree = out_degree(network).to_numpy()
    # A site that is saturated at every level seen so far leaves no trace in the data, so the
    # posterior cannot know of it. Hubs have more such edges, and so do steady regulators.
    hidden = push.untested**2 * (2 * degree + degree.mean())
    strains = _shortlist(network, strains, push, hidden, count, doubles)
    if not strains:
        return pd.DataFrame(columns=pd.Index(COLUMNS))

    pinned = np.zeros((len(strains), len(degree)))
    for row, strain in zip(pinned, strains, strict=True):
        row[list(strain)] = push.shift[list(strain)]
    shifts = np.abs(cascade(network, pinned))
    shifted = [_most_shifted(row, strain) for row, strain in zip(shifts, strains, strict=True)]
    used = np.unique(np.concatenate(shifted))
    known, inclusion = _inclusion_probabilities(network, used, hidden)
    responsiveness = sensitivity(network)
    trials = []
    for strain, row, regulators in zip(strains, shifts, shifted, strict=True):
        rows = np.searchsorted(used, regulators)
        signals = np.outer(row[regulators], responsiveness)
        trials.append(Trial(strain, rows, settled_share(inclusion[rows], signals)))

    doubt, table = inclusion * (1 - inclusion), []
    while trials and len(table) < count:
        gains = [float(np.vdot(trial.settling(doubt), doubt[trial.rows])) for trial in trials]
        trial = trials.pop(int(np.argmax(gains)))
        stated = known[trial.rows] * (1 - known[trial.rows])
        listed = trial.settling(doubt) * np.minimum(stated, doubt[trial.rows])
        table.append(
            (
                " + ".join(network.regulators[gene] for gene in trial.strain),
                factor,
                max(gains),
                push.untested[list(trial.strain)].mean(),
                _edge_names(network, used[trial.rows], listed),
            )
        )
        doubt = _left(network, used, doubt, trial)
    return pd.DataFrame(table, columns=pd.Index(COLUMNS))


def settled_share(inclusion: np.ndarray, signal: np.ndarray) -> np.ndarray:
    """The expected share of an edge's doubt that one measurement of its target settles.

    The measurement is a standard normal, plus a normal of spread `signal` if the edge is there.
    """

    def nearest(grid: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.rint((values.clip(grid[0], grid[-1]) - grid[0]) / (grid[1] - grid[0])).astype(int)

    log_odds = np.log(inclusion + 1e-9) - np.log(1 - inclusion + 1e-9)
    return _settled_shares()[nearest(_LOG_ODDS, log_odds), nearest(_SIGNALS, signal)]


@cache
def _settled_shares() -> Float[np.ndarray, "odds signal"]:
    """The share is (E[posterior | edge] - p) / (1 - p); the mean is by the midpoint rule."""
    squares = np.arange(0.025, 5, 0.05) ** 2
    signals = _SIGNALS[:, None] ** 2
    evidence = (squares * signals - np.log1p(signals)) / 2
    posterior = 1 / (1 + np.exp(-_LOG_ODDS[:, None, None] - evidence))
    prior = 1 / (1 + np.exp(-_LOG_ODDS[:, None]))
    mean = np.average(posterior, axis=2, weights=np.exp(-squares / 2))
    return np.clip((mean - prior) / (1 - prior), 0, 1).astype(np.float32)


def _left(
    network: Network,
    used: Int[np.ndarray, " row"],
    doubt: Float[np.ndarray, "row target"],
    trial: Trial,
) -> Float[np.ndarray, "row target"]:
    """The doubt that another strain could still settle."""
    shares, left = trial.settling(doubt), doubt.copy()
    left[trial.rows] *= 1 - shares
    for gene, row, share, alone in zip(
        trial.strain, trial.rows, shares, trial.shares, strict=False
    ):
        # An edge that is too weak to show once will not show twice: only confusion can be mended.
        left[row] = doubt[row] * (1 - share / (alone + 1e-20))
        other, target, linked = rivals(network, gene)
        kept = np.isin(other, used)
        other, target = np.searchsorted(used, other[kept]), target[kept]
        left[other, target] *= 1 - linked[kept] * share[target]
    return left


def _shortlist(
    network: Network,
    strains: Sequence[Strain],
    push: Push,
    hidden: Float[np.ndarray, " regulator"],
    count: int,
    doubles: bool,
) -> list[Strain]:
    """The strains with most doubt in their own edges, since the full account is costly."""
    inclusion = network.edges["score"].to_numpy()
    doubt = np.bincount(network.positions()[0], inclusion * (1 - inclusion), len(hidden))
    promise = (doubt + hidden) * np.abs(push.shift)
    best = sorted(strains, key=lambda strain: -promise[list(strain)].sum())
    best = best[: max(_SHORTLIST, 2 * count)]
    singles = sorted([strain[0] for strain in best if len(strain) == 1][: _PAIRED * doubles])
    return list(dict.fromkeys([*best, *combinations(singles, 2)]))


def _most_shifted(shifts: Float[np.ndarray, " regulator"], strain: Strain) -> np.ndarray:
    """The perturbed genes, then the regulators that follow them furthest."""
    furthest = np.argsort(-shifts)[:_MOST_SHIFTED]
    following = [gene for gene in furthest if gene not in strain and shifts[gene] > _LEAST_SHIFT]
    return np.array([*strain, *following])


def _inclusion_probabilities(
    network: Network, used: Int[np.ndarray, " row"], hidden: Float[np.ndarray, " regulator"]
) -> tuple[Float[np.ndarray, "row target"], Float[np.ndarray, "row target"]]:
    """The probabilities of the `used` regulators' edges, without and with the `hidden` ones."""
    regulator, target = network.positions()
    kept = np.isin(regulator, used)
    pairs = np.searchsorted(used, regulator[kept]), target[kept]
    known, unseen = np.zeros((2, len(used), len(network.targets)), np.float32)
    known[pairs] = network.edges["score"].to_numpy()[kept]
    unseen[pairs] = np.minimum(hidden[regulator[kept]] / len(network.targets), 0.25)
    return known, known + (1 - known) * unseen


def _edge_names(
    network: Network, regulators: np.ndarray, settled: Float[np.ndarray, "shifted target"]
) -> str:
    rows, targets = np.nonzero(settled >= _LEAST_LISTED)
    best = np.argsort(-settled[rows, targets], kind="stable")
    names = [
        f"{network.regulators[regulators[rows[edge]]]} -> {network.targets[targets[edge]]}"
        for edge in best
    ]
    return listing(names, _MOST_LISTED)
