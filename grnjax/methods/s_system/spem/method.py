"""SPEM's settings and steps."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import jax
import numpy as np
import pandas as pd
from jaxtyping import Float, Int, PRNGKeyArray

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractMethod
from grnjax.methods.problem import Problem
from grnjax.methods.s_system import elimination, evidence
from grnjax.methods.s_system.slope_rows import SlopeRows
from grnjax.methods.s_system.spem import pruning, transient
from grnjax.methods.s_system.system import (
    System,
    Terms,
    checked_size,
    noise_levels,
    poor_fit_warnings,
)
from grnjax.solvers.computation import Cost
from grnjax.solvers.hardware import Hardware

Pruning = Literal["evidence", "threshold"]
Spline = Literal["smoothing-spline", "spline", "natural-spline"]


@dataclass(frozen=True, eq=False)
class SPEMDetails:
    """What SPEM found, in the user's units. Orders are indexed `[regulator, target]`.

    Attributes:
        slope_error: the root mean square error of each gene's slopes, relative to their size.
        condition: the condition number of the log levels. Above about 1e4, orders are ill defined.
        transient: for each series, how many points came before the steady state.
    """

    genes: tuple[str, ...]
    alpha: Float[np.ndarray, " gene"]
    g: Float[np.ndarray, "gene gene"]
    beta: Float[np.ndarray, " gene"]
    h: Float[np.ndarray, "gene gene"]
    slope_error: Float[np.ndarray, " gene"]
    condition: float
    transient: pd.DataFrame


class _Shared(NamedTuple):
    system: System
    rows: SlopeRows
    starting_rates: Float[np.ndarray, " start"]
    hardware: Hardware


class _Block(NamedTuple):
    """A block of genes, and once it is solved, the fits of each with their scores."""

    genes: Int[np.ndarray, " block"]
    fits: Float[np.ndarray, "block fit 2 1+regulator"] | None = None
    scores: Float[np.ndarray, "block fit"] | None = None


class SPEM(AbstractMethod[_Shared, _Block]):
    """Fit an S-system to slopes, a gene at a time (Yang, Dent and Nardini 2012).

    Only the degradation term is searched; regression on log levels gives the production term.

    It suits up to a few dozen genes that were sampled densely, with little noise. Its edges gain
    `production_order` and `degradation_order`, and its `model` is an `SSystem`.
    `tables["transient"]` counts each series' points before the steady state.

    Attributes:
        pruning: "evidence" refits both terms and sheds orders one by one, keeping the equation with
            the best information criterion, in any units. "threshold" is the paper's loop.
        slopes: how slopes are estimated, unless the data carry exact ones.
        starts: the starting degradation rates for each gene. Each gives two searches.
        max_order: the largest size of a searched kinetic order.
        max_regulators: for "evidence", the most regulators that a gene may have, besides itself.
        tolerance: for "evidence", the relative error of the slopes below which the simpler equation
            wins. By default 1e-5 for exact slopes and 0.02 for estimated ones.
        threshold: for "threshold", degradation orders of a smaller size are pruned.
        max_rate: for "threshold", the largest degradation rate, in the units of the data.
        clean_up: keep each regulator in one term only, as the authors' package does.
        max_genes: larger systems are refused, as they would take too long.
    """

    pruning: Pruning = "evidence"
    slopes: Spline = "smoothing-spline"
    starts: int = 3
    max_order: float = 4.0
    max_regulators: int = 5
    tolerance: float | None = None
    threshold: float = 0.2
    max_rate: float = 10.0
    clean_up: bool = False
    max_genes: int = 50

    def __check_init__(self) -> None:
        for name in ("starts", "max_order", "max_regulators", "max_rate", "max_genes"):
            require(getattr(self, name) > 0, f"{name} must be positive, not {getattr(self, name)}.")
        require(self.threshold >= 0, f"threshold must be 0 or more, not {self.threshold}.")
        require(
            self.tolerance is None or self.tolerance > 0,
            f"tolerance must be positive, not {self.tolerance}. Try 0.02.",
        )

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """The paper's procedure, with the constants of the authors' R package and any `changes`.

        They are pruning="threshold", slopes="natural-spline" and max_order=3.
        """
        paper = {"pruning": "threshold", "slopes": "natural-spline", "max_order": 3.0}
        return cls._of(paper | changes)

    def cost(self, problem: Problem) -> Cost:
        genes = checked_size(problem, "SPEM", self.max_genes)
        rows = sum(len(series.times) for series in problem.data.series)
        width = 2 * genes + 2
        step = 1e-5 + 1e-10 * width**2 * (rows + 5 * width)
        refits = len(elimination.leaf_counts(2 * genes)) if self.pruning == "evidence" else 4
        seconds = 2 + 2 * self.starts * genes * refits * 20 * step
        return Cost(seconds, 1e8 + 400 * self.starts * genes * width * (rows + width), genes)

    def prepare(self, problem: Problem) -> tuple[_Shared, list[np.ndarray]]:
        robust = self.pruning == "evidence"
        system = System.of(problem, "SPEM", rescale=robust)
        rows = SlopeRows.of(system, self.slopes, weighted=robust)
        # All genes start from the same rates, so that their order cannot matter.
        rates = self.max_rate * (1 - np.random.default_rng(problem.seed).random(self.starts))
        width = problem.hardware.batch_size(system.size, 128 * self.starts * rows.design.size)
        blocks = np.array_split(np.arange(system.size), -(-system.size // width))
        return _Shared(system, rows, rates, problem.hardware), blocks

    def init(self, shared: _Shared, task: np.ndarray, key: PRNGKeyArray) -> _Block:
        return _Block(task)

    def step(self, shared: _Shared, state: _Block) -> _Block:
        system, rows, rates, hardware = shared
        genes = state.genes
        if self.pruning == "threshold":
            box = pruning.Box(*map(np.float64, (self.max_rate, self.max_order, self.threshold)))
            fits, scores = pruning.prune(rows, system.allowed_leaves, genes, rates, box, hardware)
            return _Block(genes, fits, scores)
        tolerance = self.tolerance or (0.02 if system.data.slopes is None else 1e-5)
        upper = self.max_order * system.allowed_leaves
        prices = evidence.leaf_prices(system, max(rows.counts.max(), 2))
        limits = elimination.Limits(-upper * ~system.self_degradation, upper, prices)
        fits = elimination.eliminate(rows, limits, genes, self.starts, tolerance, hardware)
        scores = [
            elimination.criteria(rows, gene, own, prices[gene], tolerance, self.max_regulators)
            for gene, own in zip(genes, fits, strict=True)
        ]
        return _Block(genes, fits, np.array(scores))

    def progress(self, shared: _Shared, state: _Block) -> float:
        return float(state.fits is not None)

    def finish(self, problem: Problem, shared: _Shared, states: list[_Block]) -> Network:
        system = shared.system
        _, fits, scores = jax.tree.map(lambda *blocks: np.concatenate(blocks), *states)
        terms = fits[np.arange(system.size), scores.argmin(1)]
        if self.clean_up:
            terms = pruning.cleaned_up(terms, self.max_order)
        if self.pruning == "threshold":
            g, h = terms[:, 0, 1:], terms[:, 1, 1:]
            effects = np.where(np.abs(g) >= np.abs(h), g, -h)
            ranks, called = np.abs(effects), effects != 0
        else:
            fits = fits.swapaxes(0, 1)
            edges = evidence.edges_of(fits[..., 1:] != 0, system)
            ranks, effects = evidence.edge_scores(scores.T, edges, system.effects(fits))
            called = evidence.edges_of(terms[..., 1:] != 0, system)
        details = _details(problem, system, shared.rows, terms)
        return system.network(
            problem,
            terms,
            ranks,
            effects,
            called,
            details=details,
            tables={"transient": details.transient},
            warnings=(
                *transient.sampling_warnings(details.transient, system.allowed.sum(1).max()),
                *transient.coarseness_warnings(system.data, noise_levels(system.data)),
                *poor_fit_warnings(details.genes, details.slope_error**2, "slopes"),
            ),
        )


def _details(problem: Problem, system: System, rows: SlopeRows, terms: Terms) -> SPEMDetails:
    flows = np.exp(terms @ rows.design.T)
    errors = rows.weights * (flows[:, 0] - flows[:, 1] - rows.slopes)
    error = np.sqrt(np.sum(errors**2, 1) / np.maximum(rows.counts, 1)) / rows.typical_slope
    data = problem.data.select(system.data.genes)
    production, degradation = system.in_user_units(terms).transpose(1, 2, 0)
    return SPEMDetails(
        data.genes,
        np.exp(production[0]),
        production[1:],
        np.exp(degradation[0]),
        degradation[1:],
        error,
        float(np.linalg.cond(rows.design[:, np.append(True, system.allowed.any(0))])),
        transient.transient_table(data, noise_levels(data)),
    )
