"""How the work is shaped, and what it will cost. All of it follows from the sizes alone."""

from typing import NamedTuple

import numpy as np

from grnjax.methods.bayes.columns import MOST_STIMULI, padded
from grnjax.methods.bayes.priors import Priors
from grnjax.methods.bayes.witnesses import FOLDS
from grnjax.methods.problem import Problem
from grnjax.preprocess.noise import DECAYS
from grnjax.preprocess.points import BLOCK, MOST_TIMES
from grnjax.solvers.computation import Cost

STEP_SECONDS, LONGEST_CHAIN_SECONDS = 3.0, 120.0


class Plan(NamedTuple):
    """How long to sample.

    Attributes:
        width: the targets in a block.
        blind_chains: further chains that ignore the prior network.
        most_sweeps: how far chains that disagree may run on.
        stride: the sweeps in one step.
    """

    width: int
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
        each = 4 * (offers * causes * (3 * slots + 16) + 6 * slots * rows)
        blocks = -(-targets // problem.hardware.batch_size(targets, each, 64))

        # In seconds on one CPU core. A long block outgrows the cache.
        each = (3e-6 + 6e-9 * rows + offers * causes * (1e-8 + 4e-11 * rows)) * (1 + causes / 3500)
        seconds = 1e-3 * (1 + blocks) + targets * slots * each
        chains, blind = chains or (4 if seconds < 0.25 else 2), 2 * problem.lists_prior_edges
        # What many targets share is slow to settle, but a genome must end within minutes.
        affordable = max(3 / seconds, np.clip(200 / seconds, 36, 120))
        sweeps = sweeps or int(min(120 + targets, 220, affordable))
        most = sweeps * int(np.clip(LONGEST_CHAIN_SECONDS / (sweeps * seconds), 1, 4))
        columns = genes * kinds + stimuli * min(max(times, default=0), kinds)
        tables = DECAYS * len(priors.noises) * (columns + targets) * rows
        preparing = (
            1e-10 * (tables + 200 * len(data.genes) * points) * (max(times, default=0) + BLOCK)
        )
        memory = 4e8 + 4 * tables + 16 * columns * rows + 128 * rows * len(data.genes)
        memory += targets * (40 * causes + (chains + blind) * (16 * causes + 1500 * slots))
        sampling = (chains + blind) * sweeps * seconds
        cost = Cost(preparing + sampling, memory, chains + blind, preparing + sampling / 100)
        stride = max(int(STEP_SECONDS / seconds), 1)
        return cls(-(-targets // blocks), offers, chains, blind, sweeps, most, stride, cost)

    @property
    def warm_up(self) -> int:
        return self.sweeps // 3

    @property
    def draws(self) -> int:
        return min(self.sweeps - self.warm_up, 25)

    @property
    def thinning(self) -> int:
        return (self.sweeps - self.warm_up) // self.draws
