"""The linear models that fit the slopes equally well, from a singular value decomposition."""

from dataclasses import dataclass
from typing import NamedTuple

import equinox as eqx
import numpy as np
from jaxtyping import Bool, Float, Int

from grnjax.errors import require
from grnjax.methods.linear.sparsest import Families
from grnjax.methods.linear.subset_fits import Regression
from grnjax.methods.linear.transitions import Transitions
from grnjax.methods.problem import Problem
from grnjax.models.units import Units

PUBLISHED = {"normalise": False, "basal": False, "threshold": 0.5}


class AbstractFamilySettings(eqx.Module):
    """The settings that `GFA` and `MinNorm` share, and describe."""

    normalise: bool = True
    basal: bool = True
    rank: int | None = None
    tolerance: float = 1e-8
    threshold: float | None = None
    top: int | None = None

    def __check_init__(self) -> None:
        require(self.rank is None or self.rank >= 1, f"rank must be 1 or more, not {self.rank}.")
        require(
            0 < self.tolerance < 1, f"tolerance must lie between 0 and 1, not {self.tolerance}."
        )
        require(
            self.threshold is None or self.threshold > 0,
            f"threshold must be positive, not {self.threshold}.",
        )
        require(self.top is None or self.top >= 0, f"top must be 0 or more, not {self.top}.")


class Group(NamedTuple):
    """Targets with the same allowed regulators, and the decomposition of those levels.

    Attributes:
        ranks: how many singular values each family keeps, ascending.
    """

    targets: Int[np.ndarray, " member"]
    free: Bool[np.ndarray, " regulator"]
    left: Float[np.ndarray, "row rank"]
    values: Float[np.ndarray, " rank"]
    right: Float[np.ndarray, "regulator rank"]
    ranks: tuple[int, ...]


class Particular(NamedTuple):
    """Some targets' families, with the decay and the noise that were taken out of their slopes."""

    families: Families
    decay: Float[np.ndarray, " target"]
    noise: Float[np.ndarray, " target"]


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The regression of slopes on levels, in the model's `units`, and its groups of targets."""

    settings: AbstractFamilySettings
    regression: Regression
    measured: Int[np.ndarray, " target"]
    units: Units
    groups: tuple[Group, ...]

    @classmethod
    def of(
        cls, settings: AbstractFamilySettings, problem: Problem, families: int
    ) -> "Decomposition":
        """`families` is how many ranks to try, unless the settings name one."""
        rows = Transitions.of(problem.data, fewest=2 + 2 * settings.normalise)
        units, weights = Units(), np.ones(len(rows.levels))
        if settings.normalise:
            rows, units = rows.standard, rows.units
            weights = rows.intervals
        regression = Regression(
            rows.levels[:, problem.regulators],
            weights,
            rows.slopes[:, problem.targets] * weights[:, None],
            rows.levels[:, problem.targets],
        )
        levels = _centred(regression.inputs * weights[:, None], weights, settings.basal)
        groups = []
        for targets, free in allowed_groups(problem):
            left, values, right = np.linalg.svd(levels * free, full_matrices=False)
            full = min(int(np.sum(values > settings.tolerance * values[0])), settings.rank or 10**9)
            ranks = _ladder(full, len(levels), 1 if settings.rank else families)
            right = right[:full].T * free[:, None]
            groups.append(Group(targets, free, left[:, :full], values[:full], right, ranks))
        return cls(settings, regression, rows.measured[problem.targets], units, tuple(groups))

    def particular(
        self, group: Group, rank: int, targets: Int[np.ndarray, " target"]
    ) -> Particular:
        """The least-squares solutions of least length, on the first `rank` singular values."""
        weights, left, basal = self.regression.weights, group.left[:, :rank], self.settings.basal
        assert self.regression.own is not None
        slopes = _centred(self.regression.responses[:, targets], weights, basal)
        own = _centred(self.regression.own[:, targets] * weights[:, None], weights, basal)
        total, decay = np.sum(slopes**2, 0), np.zeros(len(targets))
        if self.settings.normalise:
            # The discarded directions still show how fast a gene follows its own level.
            unseen = own - left @ (left.T @ own)
            size = np.sum(unseen**2, 0)
            decay = np.sum(unseen * slopes, 0) / np.where(size > 1e-8 * len(own), size, np.inf)
            slopes = slopes - decay * own
        coordinates = left.T @ slopes
        error, spare = np.sum((slopes - left @ coordinates) ** 2, 0), max(len(own) - rank - 2, 0)
        noise = np.sqrt((error + total / len(own)) / (spare + 1))
        basis = np.zeros((len(group.free), max(1, *(g.ranks[-1] for g in self.groups))))
        basis[:, :rank] = group.right[:, :rank]
        start = (coordinates / group.values[:rank, None]).T @ group.right[:, :rank].T
        return Particular(Families(start, basis, group.free), decay, np.where(noise, noise, 1))


def allowed_groups(
    problem: Problem,
) -> list[tuple[Int[np.ndarray, " member"], Bool[np.ndarray, " regulator"]]]:
    """The targets that have the same forbidden regulators, with those that are allowed."""
    allowed, groups = problem.allowed(self_edges=True), {}
    itself = problem.regulators[:, None] == problem.targets
    # A gene's effect on itself is its decay, which is no edge and so cannot be forbidden.
    for target, free in enumerate((allowed | itself).T):
        groups.setdefault(free.tobytes(), ([], free))[0].append(target)
    return [(np.array(targets), free) for targets, free in groups.values()]


def _ladder(full: int, rows: int, families: int) -> tuple[int, ...]:
    """Ranks up to half the rows, since the smallest singular values are noise, and the full one."""
    if families == 1 or not full:
        return (full,)
    ranks = np.ceil(np.geomspace(0.1, 1, families) * min(full, rows // 2) - 1e-9)
    return tuple(sorted({*ranks.astype(int).tolist(), full}))


def _centred(
    columns: Float[np.ndarray, "row column"], weights: Float[np.ndarray, " row"], basal: bool
) -> Float[np.ndarray, "row column"]:
    """Weighted columns without the part that a constant rate explains."""
    if not basal:
        return columns
    centred = columns - np.outer(weights, weights @ columns / (weights @ weights))
    return centred * (np.abs(centred).max(0) > 1e-13 * np.abs(columns).max(0))
