"""How the work is shaped, and what it will cost. All of it follows from the sizes alone."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from grnjax.methods.bayes.columns import CENTRES, KINDS, MRNA_KINDS, padded
from grnjax.methods.bayes.proxies import PRIOR_FOLDS
from grnjax.methods.problem import Problem
from grnjax.preprocess import alone, noise
from grnjax.preprocess.points import MOST_TIMES
from grnjax.solvers.computation import Cost

MOST_DRAWS = 25
STEP_SECONDS = 3.0
LONGEST_RUN_SECONDS = 120.0
"""Chains that disagree run on, unless that takes one of them beyond this."""


class Sizes(NamedTuple):
    genes: int
    targets: int
    causes: int
    columns: int
    points: int
    rows: int
    slots: int

    @classmethod
    def of(cls, problem: Problem, slots: int) -> "Sizes":
        data, regulators = problem.data, len(problem.regulators)
        times = [min(len(np.unique(series.times)), MOST_TIMES) for series in data.series]
        points = sum(times) + len(data.steady)
        replicates = len(data.samples) * (len(data.samples) > points)
        folds = 0 if problem.prior is None else PRIOR_FOLDS + 1
        columns = regulators * (MRNA_KINDS + folds * len(CENTRES)) + KINDS * len(times)
        causes = padded(regulators + len(times) + len(data.stimulus_names))
        rows = points + replicates
        return cls(len(data.genes), len(problem.targets), causes, columns, points, rows, slots)

    def sweep_seconds(self, offers: int) -> float:
        """On one CPU core."""
        each = 4e-6 + 6e-9 * self.rows + offers * self.causes * (1e-8 + 4e-11 * self.rows)
        each *= 1 + max(self.causes - 300, 0) / 3500  # as a block outgrows the cache
        return 5e-4 + self.targets * self.slots * each

    def target_bytes(self, offers: int) -> int:
        """What a target needs while its block is swept."""
        return 4 * (offers * self.causes * (3 * self.slots + 12) + 6 * self.slots * self.rows)


class Plan(NamedTuple):
    """How long to sample.

    Attributes:
        blind_chains: further chains that ignore the prior network.
        stride: the sweeps in one step.
    """

    offers: int
    chains: int
    blind_chains: int
    sweeps: int
    most_sweeps: int
    stride: int

    @classmethod
    def of(
        cls, sizes: Sizes, offers: int | None, chains: int | None, sweeps: int | None, prior: bool
    ) -> "Plan":
        offers = offers or (2 if sizes.causes <= 64 else 1)
        seconds = sizes.sweep_seconds(offers)
        chains = chains or (4 if seconds < 0.25 else 2)
        # A tiny problem can afford steadier figures, and a genome must end within minutes.
        affordable = np.clip(0.3 / seconds, 100, 300) if seconds < 4 else max(400 / seconds, 30)
        sweeps = sweeps or int(affordable)
        most = sweeps * int(np.clip(LONGEST_RUN_SECONDS / (sweeps * seconds), 1, 4))
        return cls(offers, chains, 2 * prior, sweeps, most, max(int(STEP_SECONDS / seconds), 1))

    @property
    def warm_up(self) -> int:
        return self.sweeps // 5

    @property
    def draws(self) -> int:
        return min(self.sweeps - self.warm_up, MOST_DRAWS)

    @property
    def thinning(self) -> int:
        return (self.sweeps - self.warm_up) // self.draws

    def cost(self, sizes: Sizes) -> Cost:
        grid = noise.DECAYS * len(noise.NOISES + noise.BACKGROUND_NOISES)
        chains = self.chains + self.blind_chains
        tables = grid * (sizes.columns + sizes.targets) * sizes.rows
        lone = 10 * alone.DECAYS * len(alone.NOISES) * sizes.genes * sizes.points**2
        preparing = 5e-11 * (tables * sizes.points + lone + 3 * grid * sizes.points**3)
        sampling = chains * self.sweeps * sizes.sweep_seconds(self.offers)
        pairs = sizes.targets * sizes.causes
        draws = chains * self.draws * sizes.targets * sizes.slots
        host = 8 * (40 * sizes.points**2 + 16 * sizes.rows * sizes.genes)
        memory = 4e8 + 4 * tables + (40 + 16 * chains) * pairs + 60 * draws + host
        return Cost(preparing + sampling, memory)


class Layout(NamedTuple):
    """The targets in equal blocks, each of which has one view of the data.

    Attributes:
        order: the target in each row, or -1 for padding.
        rows: the row of each target.
    """

    order: Int[np.ndarray, " row"]
    rows: Int[np.ndarray, " target"]
    views: Int[np.ndarray, " block"]

    @classmethod
    def of(cls, views: Int[np.ndarray, " target"], widest: int) -> "Layout":
        labels, counts = np.unique(views, return_counts=True)
        widths = np.arange(1, min(widest, counts.max()) + 1)
        blocks = -(-counts[:, None] // widths)
        # A block costs about as much as a quarter of the widest, before its first target.
        best = np.argmin(blocks.sum(0) * (widths + widest / 4))
        parts = [
            np.pad(np.flatnonzero(views == label), (0, -count % widths[best]), constant_values=-1)
            for label, count in zip(labels, counts, strict=True)
        ]
        order = np.concatenate(parts)
        rows = np.argsort(order)[-len(views) :]
        return cls(order, rows, np.repeat(labels, blocks[:, best]))
