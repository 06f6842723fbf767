"""What the chains drew, in terms of the network."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.data.draws import Draws
from grnjax.data.network import EDGE_COLUMNS, Network
from grnjax.methods.bayes.chain import Chain, Draw
from grnjax.methods.bayes.columns import Columns
from grnjax.methods.bayes.credence import credence
from grnjax.methods.bayes.plan import Plan
from grnjax.methods.bayes.priors import Priors
from grnjax.methods.problem import Problem
from grnjax.preprocess.noise import Grid


class Estimate(NamedTuple):
    """Each edge's probability and mean sign, with the prior network as far as it is believed.

    Attributes:
        chains: those of the model that counts more, and `error` is theirs.
        belief: the probability that the prior network is better than a random one.
        columns: what the edge table gains from a prior network.
    """

    probability: Float[np.ndarray, "regulator target"]
    signs: Float[np.ndarray, "regulator target"]
    chains: list[Chain]
    error: float
    belief: float
    columns: dict[str, np.ndarray]

    @classmethod
    def of(cls, problem: Problem, everyone: list[Chain], plan: Plan) -> "Estimate":
        chains, blind = everyone[: plan.chains], everyone[plan.chains :]
        (means, error), belief, columns = averages(chains, plan), 0, {}
        if blind:
            unaided, its_error = averages(blind, plan)
            columns = {"in_prior": problem.listed(), "data_score": unaided[0].astype(float)}
            belief = credence(unaided[0], columns["in_prior"])
            means = belief * means + (1 - belief) * unaided
            if belief < 0.5:
                chains, error = blind, its_error
        return cls(means[0], means[1], chains, error, belief, columns)


def averages(
    chains: Sequence[Chain], plan: Plan
) -> tuple[Float[np.ndarray, "2 regulator target"], float]:
    """Each edge's probability and mean sign, and the standard error of the likely ones."""
    sums, sweeps = [chain.sums(plan) for chain in chains], chains[0].done - plan.warm_up
    mean = (sum(sums[1:], sums[0]) / (sweeps * len(sums))).clip(-1, 1)
    likely = mean[0] > 0.3
    variance = np.var([each[0][likely] / sweeps for each in sums], 0, ddof=1)
    return mean.transpose(0, 2, 1), np.sqrt(variance.sum() / max(len(variance), 1) / len(sums))


class Sample(NamedTuple):
    """The kept draws of all chains, with the column that each slot holds."""

    kept: Draw
    held: Int[np.ndarray, "draw target slot"]
    grid: Grid
    columns: Columns

    @classmethod
    def of(cls, chains: Sequence[Chain], grid: Grid, columns: Columns) -> "Sample":
        kept = jax.tree.map(lambda *parts: np.stack(parts), *(d for c in chains for d in c.draws))
        return cls(kept, columns.lookup[kept.active.cause, kept.active.kind], grid, columns)

    def draws(self, priors: Priors) -> Draws:
        (kept, held, grid, columns), points = self, self.grid.points
        decay, on = np.asarray(kept.active.setting[..., 0]), kept.edge
        scale = on * columns.slope[held] * grid.gains.astype(np.float32)[decay, None]
        lags = np.pad(priors.lags, (0, len(priors.lifetimes))) * points.short_step * points.step
        return Draws(
            np.where(on, kept.active.cause, -1),
            kept.weights * scale,
            kept.errors * np.abs(scale),
            on * lags.repeat(priors.kinds[1]).astype(np.float32)[kept.active.kind],
            grid.decays[decay] / points.step,
            np.sqrt(kept.variance),
        )

    def predicted(
        self, course: Float[np.ndarray, "point target"]
    ) -> Float[np.ndarray, "2 point target"]:
        """What the causes, the offsets and the initial values explain, without process noise.

        The second lacks the regulators' part.
        """
        (kept, held, grid, columns), points = self, self.grid.points
        chosen = np.unique(np.linspace(0, len(held) - 1, 12).astype(int))
        total = np.zeros((len(course), 2, course.shape[1]))
        for number, (decay, gain) in enumerate(zip(grid.decays, grid.gains, strict=True)):
            draws, targets = np.nonzero(kept.active.setting[chosen, :, 0] == number)
            own, caused = np.unique(targets), np.zeros(total.shape)
            for draw in np.unique(draws):
                at = chosen[draw], targets[draws == draw]
                weights = np.stack([kept.weights[at], kept.weights[at] * ~kept.edge[at]], 1)
                caused[..., at[1]] += (weights @ columns.values[held[at], : len(points)]).T
            level = points.relaxation(decay, gain) @ caused[..., own].reshape(len(course), -1)
            left = np.tile(np.bincount(targets)[own] * course[:, own], 2) - level
            total[..., own] += (grid.unexplained(decay) @ left).reshape(len(course), 2, -1)
        return course - total.swapaxes(0, 1) / len(chosen)


def with_effects(
    network: Network, draws: Draws, led: Bool[np.ndarray, "target cause"]
) -> pd.DataFrame:
    """The edges, with each pair's effect and lag if it is one. NaN for a pair that no draw holds.

    An effect is given only beside its own sign, and not for an edge that `led` in a strain: the
    regression may credit most of that one to the genes which move with its target.
    """
    rows, columns = network.positions()
    active, targets = draws.regulators >= 0, draws.regulators.shape[1]
    pairs = draws.regulators[active].astype(int) * targets + np.nonzero(active)[1]
    distinct, of_entry, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    wanted = rows.astype(int) * targets + columns
    place = np.searchsorted(distinct, wanted)
    place[np.r_[distinct, -1][place] != wanted] = len(distinct)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.r_[np.bincount(of_entry, values[active], len(distinct)) / counts, np.nan][place]

    effect, square = mean(draws.effects), mean(draws.effects**2 + draws.errors**2)
    effect[network.edges["sign"].to_numpy() != np.where(effect > 0, "+", "-")] = np.nan
    effect[led[columns, rows]] = np.nan
    margin = 1.96 * np.sqrt(np.maximum(square - effect**2, 0))
    ends = {"effect_low": effect - margin, "effect_high": effect + margin}
    known = {name: network.edges[name] for name in network.edges.columns[len(EDGE_COLUMNS) :]}
    edges = network.edges.drop(columns=list(known))
    return edges.assign(effect=effect, **ends, lag=mean(draws.lags), **known)
