"""A random gene circuit and its stochastic dynamics.

It shares no code with the models that grnjax fits, so that it can test them. For gene i, with mRNA
m and protein p relative to their typical levels, and time in hours:

    dm_i/dt = mrna_decay_i * (factor_i(t) * promoter_i(p) - m_i) + noise
    dp_i/dt = protein_decay_i * (m_i - p_i)
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

STEP = 0.1  # hours
SETTLING_TIME = 24.0

Factors = Float[np.ndarray, "culture gene"]


class Cultures(NamedTuple):
    mrna: Float[np.ndarray, "culture gene"]
    protein: Float[np.ndarray, "culture regulator"]


class Sites(NamedTuple):
    """The binding sites, one per edge, sorted by target.

    A protein p occupies its site with probability p^hill / (p^hill + threshold^hill). An occupied
    activator's site, or a free repressor's site, favours transcription as far as its `strength`.
    """

    regulator: Int[np.ndarray, " edge"]
    target: Int[np.ndarray, " edge"]
    sign: Int[np.ndarray, " edge"]
    threshold: Float[np.ndarray, " edge"]
    hill: Float[np.ndarray, " edge"]
    strength: Float[np.ndarray, " edge"]


@dataclass(frozen=True, eq=False)
class Circuit:
    """Genes whose first few, one for each `protein_decay`, are the regulators.

    Attributes:
        needs_all: whether a promoter joins its sites by AND, rather than by OR.
        leak: a promoter's lowest activity, as a share of its highest.
        abundance: the mean number of reads at level 1.
        noise: the standard deviation of log mRNA that process noise alone would cause.
    """

    sites: Sites
    needs_all: Bool[np.ndarray, " gene"]
    leak: Float[np.ndarray, " gene"]
    mrna_decay: Float[np.ndarray, " gene"]
    protein_decay: Float[np.ndarray, " regulator"]
    abundance: Float[np.ndarray, " gene"]
    noise: float

    @classmethod
    def random(
        cls, genes: int, regulators: int, inputs: float, noise: float, rng: np.random.Generator
    ) -> "Circuit":
        """A circuit with hubs, in which a gene has `inputs` regulators on average."""
        regulator, target = _wire(genes, regulators, inputs, rng)
        # Most regulators mainly activate or mainly repress.
        activates = np.where(rng.random(regulators) < 0.6, 0.85, 0.15)
        sign = np.where(rng.random(len(target)) < activates[regulator], 1, -1)
        return cls.wired(regulator, target, sign, (regulators, genes), noise, rng)

    @classmethod
    def wired(
        cls,
        regulator: Int[np.ndarray, " edge"],
        target: Int[np.ndarray, " edge"],
        sign: Int[np.ndarray, " edge"],
        shape: tuple[int, int],
        noise: float,
        rng: np.random.Generator,
    ) -> "Circuit":
        """Random kinetics for edges that are sorted by target."""
        (regulators, genes), edges = shape, len(target)
        hill = rng.uniform(1.5, 4, edges)
        needs_all = rng.random(genes) < 0.5
        # A promoter that is saturated in the wild type would hide its edges from any method.
        log_odds = rng.normal(np.where(needs_all[target], 0, -1.2), 0.6)
        threshold = np.exp(-sign * log_odds / hill)
        return cls(
            Sites(regulator, target, sign, threshold, hill, rng.uniform(0.85, 1, edges)),
            needs_all,
            leak=rng.uniform(0.01, 0.05, genes),
            mrna_decay=rng.lognormal(0, 0.5, genes),
            protein_decay=rng.lognormal(0.7, 0.6, regulators),
            abundance=rng.lognormal(np.log(400), 1.1, genes),
            noise=noise,
        )

    @property
    def genes(self) -> int:
        return len(self.leak)

    @property
    def regulators(self) -> int:
        return len(self.protein_decay)

    def promoter(self, protein: Float[np.ndarray, "culture regulator"]) -> Factors:
        """Each gene's transcription, relative to that when all proteins are at 1."""
        return self._activity(protein) / self._reference_activity

    def advance(
        self,
        cultures: Cultures,
        start: float,
        end: float,
        factor: Callable[[float], Factors],
        rng: np.random.Generator,
    ) -> Cultures:
        """The cultures at time `end`, by a splitting that is of second order without noise."""
        steps = int(np.ceil((end - start) / STEP - 1e-9))
        step = (end - start) / max(steps, 1)
        mrna_kept = np.exp(-self.mrna_decay * step)
        protein_kept = np.exp(-self.protein_decay * step / 2)
        jolt = self.noise * np.sqrt(1 - mrna_kept**2)

        def translate(mrna: np.ndarray, protein: np.ndarray) -> np.ndarray:
            goal = mrna[:, : self.regulators]
            return goal + (protein - goal) * protein_kept

        mrna, protein = cultures
        for middle in start + step * (np.arange(steps) + 0.5):
            protein = translate(mrna, protein)
            goal = factor(middle) * self.promoter(protein)
            mrna = _jolted(goal + (mrna - goal) * mrna_kept, jolt, rng)
            protein = translate(mrna, protein)
        return Cultures(mrna, protein)

    def settle(self, factor: Factors, rng: np.random.Generator) -> Cultures:
        """Cultures that have grown under constant conditions for a day."""
        # Only regulators feed back, so the other genes need no integration.
        count = self.regulators
        wild = np.tile(self._core._resting_levels, (len(factor), 1))
        core = self._core.advance(
            Cultures(wild * (factor[:, :count] > 0), wild),
            0,
            SETTLING_TIME,
            lambda _: factor[:, :count],
            rng,
        )
        mrna = _jolted(factor * self.promoter(core.protein), self.noise, rng)
        mrna[:, :count] = core.mrna
        return Cultures(mrna, core.protein)

    @cached_property
    def _core(self) -> "Circuit":
        count = self.regulators
        inside = self.sites.target < count
        names = ("needs_all", "leak", "mrna_decay", "abundance")
        return replace(
            self,
            sites=Sites(*(column[inside] for column in self.sites)),
            **{name: getattr(self, name)[:count] for name in names},
        )

    @cached_property
    def _resting_levels(self) -> Factors:
        """Where the wild type rests. Cultures that began on a tipping point would part ways."""
        nudged = 1 + 0.2 * np.cos(np.arange(self.genes))[None]
        quiet, start = replace(self, noise=0), Cultures(nudged, nudged)
        rng = np.random.default_rng(0)
        return quiet.advance(start, 0, SETTLING_TIME, lambda _: np.ones(nudged.shape), rng).mrna

    @cached_property
    def _reference_activity(self) -> Factors:
        return self._activity(np.ones((1, self.regulators)))

    @cached_property
    def _first_sites(self) -> tuple[Int[np.ndarray, " regulated"], Int[np.ndarray, " regulated"]]:
        return np.unique(self.sites.target, return_index=True)

    def _activity(self, protein: Float[np.ndarray, "culture regulator"]) -> Factors:
        sites = self.sites
        level = np.log(np.maximum(protein, 1e-12))[:, sites.regulator] - np.log(sites.threshold)
        favourable = 1 / (1 + np.exp(-sites.sign * sites.hill * level))
        # AND is the chance that no site objects; OR, that not all sites stay silent.
        absent = np.where(self.needs_all[sites.target], 1 - favourable, favourable)
        regulated, first = self._first_sites
        product = np.multiply.reduceat(1 - sites.strength * absent, first, axis=1)
        active = np.ones((len(protein), self.genes))
        active[:, regulated] = np.where(self.needs_all[regulated], product, 1 - product)
        return self.leak + (1 - self.leak) * active


def _jolted(levels: Factors, spread: np.ndarray | float, rng: np.random.Generator) -> Factors:
    return levels * np.exp(spread * rng.standard_normal(levels.shape) - spread**2 / 2)


def _wire(
    genes: int, regulators: int, inputs: float, rng: np.random.Generator
) -> tuple[Int[np.ndarray, " edge"], Int[np.ndarray, " edge"]]:
    """Distinct edges without self-edges. Out-degrees follow Zipf's law."""
    regulated_share = min(inputs, 0.9)
    extra = rng.poisson(max(inputs / 0.9 - 1, 0), genes)
    degree = (rng.random(genes) < regulated_share) * (1 + extra)
    degree = np.minimum(degree, regulators - (np.arange(genes) < regulators))
    target = np.repeat(np.arange(genes), degree)
    popularity = rng.permutation(np.arange(1, regulators + 1) ** -0.8)
    regulator = np.zeros_like(target)
    redraw = np.ones(len(target), bool)
    while redraw.any():
        regulator[redraw] = rng.choice(regulators, redraw.sum(), p=popularity / popularity.sum())
        first = np.unique(target * regulators + regulator, return_index=True)[1]
        redraw[:] = True
        redraw[first] = regulator[first] == target[first]
    return regulator, target
