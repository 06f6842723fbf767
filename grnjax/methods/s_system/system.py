"""A problem as a closed system of positive levels, and the way back to the user's terms."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, listing, require
from grnjax.methods.problem import Problem
from grnjax.models.s_system import SSystem
from grnjax.models.units import Units
from grnjax.preprocess.dynamics import in_units, intervals, require_dynamics, varies

Terms = Float[np.ndarray, "*batch gene 2 1+regulator"]
Leaves = Bool[np.ndarray, "*batch gene 2 regulator"]

TERMS = ("production", "degradation")
_PUBLISHED_FLOOR = 1e-7


@dataclass(frozen=True, eq=False)
class System:
    """The measured regulators and targets. Each gets an equation, so that the model can be run.

    Attributes:
        data: in working units, which `units` makes from the user's.
        columns: each gene's column in the problem's data.
        floor: the level that stands in for a lower one wherever a logarithm is taken.
        allowed: the pairs that may be edges.
    """

    data: Expression
    columns: Int[np.ndarray, " gene"]
    units: Units
    floor: Float[np.ndarray, " gene"]
    allowed: Bool[np.ndarray, "gene regulator"]

    @classmethod
    def of(cls, problem: Problem, method: str, *, rescale: bool) -> "System":
        """With `rescale`, levels are near 1 and a time step is 1, whatever the user's units."""
        columns = equation_genes(problem)
        data = problem.data.select(problem.data.genes[column] for column in columns)
        _check_levels(data, method)
        require_dynamics(data, method)
        closed = replace(problem, regulators=columns, targets=columns).allowed(self_edges=True)
        # A constant gene cannot be told from a rate, and its own equation says nothing.
        moving = varies(data.levels)
        allowed = closed.T & np.isin(columns, problem.regulators) & moving & moving[:, None]
        ones = np.ones(len(columns))
        if not rescale:
            return cls(data, columns, Units(ones, 0 * ones), _PUBLISHED_FLOOR * ones, allowed)
        mean = np.nanmean(data.levels, 0)
        scale, step = np.where(mean > 0, mean, 1), float(np.median(intervals(data)))
        # Lift a gene clear of zero and of its noise, where a logarithm would mean nothing.
        lowest = np.nanmin(data.levels, 0)
        clearance = np.maximum(noise_levels(data), 0.02 * scale * (lowest == 0))
        units = Units(scale, np.minimum(lowest - clearance, 0), step)
        data = in_units(data, units)
        return cls(data, columns, units, np.nanmin(data.levels, 0), allowed)

    @property
    def size(self) -> int:
        return len(self.columns)

    @property
    def self_degradation(self) -> Leaves:
        """The leaves by which each gene's degradation depends on its own level."""
        return np.stack([np.zeros_like(self.allowed), np.eye(self.size, dtype=bool)], axis=1)

    @property
    def allowed_leaves(self) -> Leaves:
        return self.allowed[:, None] | self.self_degradation

    def effects(self, terms: Terms) -> Float[np.ndarray, "*batch gene regulator"]:
        """Positive for activation, that is faster production or slower degradation.

        It is zero where both terms change alike, which moves a gene's pace and not its level.
        """
        g, h = np.moveaxis(terms[..., 1:] * ~self.self_degradation, -2, 0)
        return np.where(np.abs(g - h) > 0.05 * np.abs(g), g - h, 0)

    def in_user_units(self, terms: Terms, scale: np.ndarray | float = 1.0) -> Terms:
        """The same equations for the user's times, and levels in multiples of `scale`."""
        shift = np.log(np.array(self.units.scale) / scale)
        terms = terms.copy()
        terms[..., 0] += shift[:, None] - np.log(self.units.time) - terms[..., 1:] @ shift
        return terms

    def model(self, terms: Terms) -> SSystem:
        """The equations in the user's own numbers, unless those are too extreme to compute with."""
        decades = np.round(np.log10(self.units.scale))
        scale = 10 ** np.where(np.abs(decades) > 4, decades, 0)
        plain = (scale == 1).all() and not np.any(self.units.offset)
        return s_system(
            self.in_user_units(terms, scale),
            self.data.genes,
            Units() if plain else Units(scale, self.units.offset),
        )

    def network(
        self,
        problem: Problem,
        terms: Terms,
        scores: Float[np.ndarray, "gene regulator"],
        effects: Float[np.ndarray, "gene regulator"],
        called: Bool[np.ndarray, "gene regulator"],
        **fields: Any,
    ) -> Network:
        """The answer, for the equations `terms` in working units."""

        def pairs(matrix: np.ndarray) -> np.ndarray:
            rows = pd.Index(self.columns).get_indexer(pd.Index(problem.regulators))
            columns = pd.Index(self.columns).get_indexer(pd.Index(problem.targets))
            # An unmeasured gene has index -1, which the padding answers with zero.
            return np.pad(np.where(self.allowed, matrix, False).T, (0, 1))[np.ix_(rows, columns)]

        return problem.network(
            pairs(scores),
            called=pairs(called),
            signs=pairs(effects),
            self_edges=True,
            columns={f"{name}_order": pairs(terms[:, k, 1:]) for k, name in enumerate(TERMS)},
            model=self.model(terms),
            **fields,
        )


def s_system(terms: Terms, genes: tuple[str, ...], units: Units) -> SSystem:
    (alpha, beta), (g, h) = np.exp(terms[..., 0].T), terms[..., 1:].transpose(1, 2, 0)
    return SSystem(alpha, g, beta, h, genes=genes, mask=(g != 0, h != 0), units=units)


def equation_genes(problem: Problem) -> Int[np.ndarray, " gene"]:
    """The regulators and targets that have any measurement."""
    return problem.involved[~np.isnan(problem.data.levels[:, problem.involved]).all(0)]


def checked_size(problem: Problem, method: str, max_genes: int) -> int:
    """The number of equations, unless it is more than the method should be asked for."""
    count = len(equation_genes(problem))
    require(count, f"{method} found no measurement of any regulator or target. Check the table.")
    require(
        count <= max_genes,
        f"{method} is for small systems, and {count:,} genes are more than its limit of "
        f"{max_genes}. Use the default method (gj.Bayes, --method bayes), or name fewer genes with "
        "--regulators and --targets. To wait for it anyway, raise the setting max_genes.",
    )
    return count


def poor_fit_warnings(
    genes: tuple[str, ...], unexplained: Float[np.ndarray, " gene"], what: str
) -> list[str]:
    poor = np.array(genes)[unexplained > 0.5]
    if not len(poor):
        return []
    return [
        f"The equations explain less than half of the variation in the {what} of {listing(poor)}. "
        "Noise or an unmeasured input may drive these genes, so do not trust their edges. The "
        "default method (gj.Bayes) allows for both."
    ]


def _check_levels(data: Expression, method: str) -> None:
    negative = data.levels < 0
    for sample, gene in np.argwhere(negative)[:1]:
        raise InputError(
            f"{method} raises levels to powers, so it cannot use negative ones, as in "
            f"{listing(np.array(data.genes)[negative.any(0)])} ({data.genes[gene]} is "
            f"{data.levels[sample, gene]:.3g} in sample {data.samples[sample]!r}). Use the default "
            "method (gj.Bayes, --method bayes), which takes them. Or undo the logarithm if these "
            "are log ratios, or set them to zero if they come from subtracting a background."
        )


def noise_levels(data: Expression) -> Float[np.ndarray, " gene"]:
    """A low estimate of each gene's noise, as a standard deviation. Exact slopes imply none."""
    none = np.zeros(len(data.genes))
    if data.slopes is not None:
        return none
    courses = [course.levels for course in data.trajectories()]
    levels = pd.DataFrame(np.vstack([course[2:-2] for course in courses]))
    # For white noise, the median size of a fourth difference is 5.64 standard deviations.
    noise = pd.DataFrame(np.vstack([np.abs(np.diff(course, 4, 0)) for course in courses])) / 5.64
    # Noise may grow with the level, and a fast rise from a low level is no noise at all.
    low = noise.where(levels <= levels.quantile(0.25))
    return np.fmax(none, np.fmin(np.asarray(low.median()), np.asarray(noise.median())))
