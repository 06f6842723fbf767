"""How the work is shaped, and what it will cost. All of it follows from the sizes alone."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Shaped

from grnjax.data.network import MOST_EDGES
from grnjax.methods.bayes.columns import MOST_STIMULI, padded
from grnjax.methods.bayes.priors import Priors
from grnjax.methods.bayes.witnesses import FOLDS
from grnjax.methods.problem import Problem
from grnjax.preprocess.noise import DECAYS
from grnjax.preprocess.points import BLOCK, MOST_TIMES
from grnjax.solvers.computation import Cost

STEP_SECONDS, LONGEST_CHAIN_SECONDS = 3.0, 120.0
PART_SECONDS, MOST_PARTS = 0.015, 64
"""A shorter task would not repay its round."""
BLOCK_OFFERS, WIDE_BLOCK_OFFERS = 100_000, 4_000_000
"""Of all targets in a block: as many as stay in a CPU's cache, and as keep a GPU busy."""


class Plan(NamedTuple):
    """How long to sample.

    Attributes:
        width: the targets in a block, which are swept at once.
        blocks: how many of those a part holds.
        parts: into how many a chain's targets are split. With several, each sweep is a round of
            tasks. With one, each chain is a task, or on a GPU all of them are.
        kept: for how many regulators a target keeps sums.
        blind_chains: further chains that ignore the prior network.
        most_sweeps: how far chains that disagree may run on.
        stride: the sweeps in one step.
    """

    regulators: int
    targets: int
    slots: int
    width: int
    blocks: int
    parts: int
    kept: int
    offers: int
    chains: int
    blind_chains: int
    sweeps: int
    most_sweeps: int
    stride: int
    cost: Cost

    @classmethod
    def of(cls, problem: Problem, priors: Priors, slots: int, *asked: int | None) -> "Plan":
        """`asked` is the user's offers, chains and sweeps."""
        data, targets, (offers, chains, sweeps) = problem.data, len(problem.targets), asked
        times = [min(len(np.unique(series.times)), MOST_TIMES) for series in data.series]
        points, kinds = sum(times) + len(data.steady), int(np.prod(priors.kinds))
        rows = points + len(data.samples) * (len(data.samples) > points)
        genes = min(len(problem.regulators) + priors.witnesses, len(data.genes))
        genes, stimuli = genes + FOLDS * priors.patterns, min(len(times), MOST_STIMULI)
        causes = padded(genes + stimuli + len(data.stimulus_names))
        offers = offers or (2 if causes <= 64 else 1)
        regulators, hardware = len(problem.regulators), problem.hardware

        # In seconds on one CPU core.
        each = 1.5e-6 + 5e-9 * rows + offers * causes * (6e-9 + 4e-11 * rows)
        seconds = 1e-3 + targets * slots * each
        # What few targets share may settle in several ways, and what many share settles slowly.
        usual, longest = (4, 140) if seconds < 4e-3 else (2, 240)
        chains, blind = chains or usual, 2 * problem.lists_prior_edges
        affordable = max(30 / seconds, np.clip(180 / seconds, 36, 120))  # a genome takes minutes
        sweeps = sweeps or int(min(longest, affordable))
        most = sweeps * int(np.clip(LONGEST_CHAIN_SECONDS / (sweeps * seconds), 1, 4))

        room = (WIDE_BLOCK_OFFERS if hardware.wide else BLOCK_OFFERS) // (offers * causes)
        held = 4 * (offers * causes * (4 * slots + 20) + 6 * slots * rows)
        width = hardware.batch_size(min(targets, max(room, 32)), chains * held, 128)
        blocks = -(-targets // width)
        parts = int(np.clip(seconds / PART_SECONDS, 1, min(blocks, MOST_PARTS)))
        blocks = -(-blocks // parts)
        kept = min(regulators, max(2 * MOST_EDGES // targets, 2 * slots))
        shape = regulators, targets, slots, -(-targets // (blocks * parts)), blocks, parts, kept

        columns = genes * kinds + stimuli * min(max(times, default=0), kinds)
        tables = DECAYS * len(priors.noises) * (columns + targets) * rows
        measuring = 2e-8 * len(data.genes) * points * (max(times, default=0) + BLOCK)
        preparing = measuring + 1e-10 * tables * (max(times, default=0) + BLOCK)
        memory = 4e8 + 4 * tables + 16 * columns * rows + 128 * rows * len(data.genes)
        memory += targets * (50 * causes + (chains + blind) * (40 * kept + 1500 * slots))
        sampling = (chains + blind) * sweeps * seconds
        on_gpu = measuring + sampling / 100 + sweeps * (chains + blind) * 1.5e-3
        cost = Cost(preparing + sampling, memory, (chains + blind) * parts, on_gpu)
        stride = max(int(STEP_SECONDS / seconds), 1)
        return cls(*shape, offers, chains, blind, sweeps, most, stride, cost)

    def in_blocks(self, rows: Shaped[np.ndarray, "target ..."]) -> Shaped[np.ndarray, "block ..."]:
        """Filled up with zeros."""
        shape = self.parts * self.blocks, self.width, *rows.shape[1:]
        whole = np.zeros(shape, rows.dtype)
        whole.reshape(-1, *shape[2:])[: self.targets] = rows
        return whole

    @property
    def warm_up(self) -> int:
        return max(min(self.sweeps // 3, 50), self.sweeps // 5)

    @property
    def draws(self) -> int:
        return min(self.sweeps - self.warm_up, 25)

    @property
    def thinning(self) -> int:
        return (self.sweeps - self.warm_up) // self.draws
