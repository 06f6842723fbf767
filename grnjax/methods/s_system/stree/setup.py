"""From the settings and the data to the rules, the objective and the first trees."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.errors import InputError, require
from grnjax.methods.problem import Problem
from grnjax.methods.s_system import elimination, evidence
from grnjax.methods.s_system.slope_rows import SlopeRows
from grnjax.methods.s_system.stree.courses import Courses
from grnjax.methods.s_system.stree.integration import Stepping
from grnjax.methods.s_system.stree.settings import AbstractSettings
from grnjax.methods.s_system.stree.trees import Rules, Trees
from grnjax.methods.s_system.stree.tuning import Objective
from grnjax.methods.s_system.system import TERMS, System, Terms, noise_levels
from grnjax.solvers.hardware import Hardware

EXTRA_LEAVES_PER_GENE = 4
_SEEDS_PER_GENE = 4
_SLOPE_TOLERANCE = 0.02


class Setup(NamedTuple):
    """What all searches share.

    Attributes:
        factors: the known factor on each rate.
        equations: for a gradient search, each gene's best equations by their slopes.
    """

    system: System
    rules: Rules
    objective: Objective
    prices: Float[np.ndarray, "gene 2 regulator"]
    factors: Float[np.ndarray, "gene 2"]
    equations: Terms | None
    hardware: Hardware

    @classmethod
    def of(cls, method: AbstractSettings, problem: Problem) -> "Setup":
        scaled = method.fitness == "likelihood"
        system = System.of(problem, "STree", rescale=scaled)
        courses = Courses.of(system, scaled=scaled)
        rows = SlopeRows.of(system, "smoothing-spline", weighted=True)
        factors = np.ones((system.size, 2))
        for gene, term, factor in method.factors:
            factors[system.data.index([gene]), TERMS.index(term)] *= factor
        usual = np.log(rows.typical_slope)[:, None] + np.ones(2)
        if scaled:
            rates = usual - 8, usual + 8
        else:
            rates = np.log(1e-7 * method.max_rate * factors), np.log(method.max_rate * factors)
        rules = _rules(method, problem, system, *rates)

        centre = _terms(usual, 1.0 * (rules.required & system.self_degradation))
        spread = _terms(
            0 * usual + evidence.RATE_SPREAD, 0.0 * rules.allowed + evidence.ORDER_SPREAD
        )
        size = np.sum((courses.weights * courses.levels) ** 2) / courses.value_count
        objective = Objective(
            courses,
            _stepping(system),
            together=np.eye(system.size) if scaled else np.ones((system.size, system.size)),
            floor=np.asarray(method.tolerance**2 * max(size, 1e-100)),
            centre=centre,
            precision=scaled / spread**2,
            start_range=np.asarray(3.0 * scaled),
        )
        prices = evidence.leaf_prices(system, max(courses.value_count // system.size, 2))
        equations = None
        if method.search == "gradient":
            equations = _slope_equations(rows, rules, prices, problem.hardware)
        return cls(system, rules, objective, prices, factors, equations, problem.hardware)

    def seeds(self, count: int, rng: np.random.Generator) -> Trees:
        """Trees put together from the slopes' equations, and one in which genes only relax."""
        assert self.equations is not None
        genes = self.system.size
        choice = rng.integers(_SEEDS_PER_GENE, size=(count, genes))
        choice[0] = 0
        terms = self.equations[np.arange(genes), choice]
        # A single equation that explodes would spoil a tree, so some seeds use only a few.
        relaxing = rng.random((count, genes)) < np.linspace(-1, 1, count)[:, None]
        terms[relaxing] = np.broadcast_to(self.objective.centre, terms.shape)[relaxing]
        sizes = np.abs(terms[..., 1:])
        leaves = self.rules.grow(sizes, np.sum((sizes > 0) & ~self.rules.base, (1, 2, 3)))
        return Trees.untried(terms, leaves, self.objective.courses.starts)


def _stepping(system: System) -> Stepping:
    """Steps whose error is about 1% of the noise, so that no false leaf gains by mending it."""
    noise = noise_levels(system.data) / np.maximum(np.nanmean(system.data.levels, 0), 1e-300)
    reach = np.clip(2.2 * np.quantile(noise, 0.25) ** 0.25, 0.4, 1.4)
    return Stepping(reach, np.int64(13 / reach))


def _terms(rates: np.ndarray, orders: np.ndarray) -> Terms:
    return np.concatenate([rates[..., None], orders], -1)


def _rules(
    method: AbstractSettings,
    problem: Problem,
    system: System,
    slowest: np.ndarray,
    fastest: np.ndarray,
) -> Rules:
    genes = system.data.genes
    allowed, required = system.allowed_leaves, system.self_degradation & method.self_degradation
    for regulator, target, term in method.forbidden:
        allowed[_place(system, regulator, target, term)] = False
    for regulator, target, term in method.required:
        required[_place(system, regulator, target, term)] = True
    for gene, term, regulator in np.argwhere(required & ~allowed)[:1]:
        raise InputError(
            f"{genes[regulator]} is required in the {TERMS[term]} of {genes[gene]}, but that leaf "
            "is forbidden, or its gene is constant or no candidate regulator. Drop one of the two."
        )

    known, signs = np.zeros_like(system.allowed), np.zeros(system.allowed.shape)
    signs[:] = [problem.regulator_signs.get(gene, 0) for gene in genes]
    if problem.prior is not None:
        edges = problem.prior.locate(genes, genes).query("~forbidden")
        known[edges["column"], edges["row"]] = True
        signed = edges.query("sign != 0")
        signs[signed["column"], signed["row"]] = signed["sign"]
    known &= allowed[:, 0]
    # Activation is a positive order in production and a negative one in degradation.
    direction = np.where(system.self_degradation, 0, signs[:, None] * np.array([[1], [-1]]))
    decays = system.self_degradation & (method.fitness == "likelihood")
    lower = -method.max_order * (allowed & (direction <= 0) & ~decays)
    upper = method.max_order * (allowed & (direction >= 0))

    fewest, most = np.transpose([method.production_leaves, method.degradation_leaves])
    rules = Rules(
        allowed, required, known, 0, fewest, most, _terms(slowest, lower), _terms(fastest, upper)
    )
    counts = rules.base.sum(-1)
    fewest = np.minimum(fewest, allowed.sum(-1))
    most = np.clip(most, counts, allowed.sum(-1))
    wanted = EXTRA_LEAVES_PER_GENE * system.size if method.max_extra is None else method.max_extra
    needed = np.maximum(fewest - counts, 0).sum()
    require(
        needed <= wanted,
        f"production_leaves and degradation_leaves ask for at least {needed} extra leaves, but "
        f"max_extra allows {wanted}. Raise max_extra.",
    )
    return rules._replace(
        fewest=fewest, most=most, max_extra=int(min(wanted, (most - counts).sum()))
    )


def _place(system: System, regulator: str, target: str, term: str) -> tuple[int, int, int]:
    column, row = system.data.index([regulator, target])
    return row, TERMS.index(term), column


def _slope_equations(
    rows: SlopeRows, rules: Rules, prices: np.ndarray, hardware: Hardware
) -> Float[np.ndarray, "gene seed 2 1+regulator"]:
    """Each gene's best few structures, as SPEM finds them."""
    genes = np.arange(len(prices))
    prices = np.where(rules.base, 0, prices)
    limits = elimination.Limits(
        rules.lower[..., 1:], rules.upper[..., 1:], prices - 1e6 * rules.base
    )
    fits = elimination.eliminate(rows, limits, genes, 2, _SLOPE_TOLERANCE, hardware)
    best = []
    for gene, own in enumerate(fits):
        values = elimination.criteria(rows, gene, own, prices[gene], _SLOPE_TOLERANCE, len(genes))
        own = own[np.argsort(values)]
        firsts = np.sort(np.unique(own != 0, axis=0, return_index=True)[1])
        best.append(own[np.resize(firsts, _SEEDS_PER_GENE)])
    return np.array(best)
