"""What the chains drew, in terms of the network."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.data.draws import Draws
from grnjax.data.network import Network
from grnjax.methods.bayes.chain import ChainState, Kept
from grnjax.methods.bayes.columns import Columns
from grnjax.methods.bayes.credit import Doubts
from grnjax.preprocess.noise import Grid

PREDICTING_DRAWS = 12
GOLDEN_RATIO = 1.618034  # its multiples fill the unit interval evenly
Z_95 = 1.96


class Sample(NamedTuple):
    """The kept draws of all chains, by target, with the column that each slot holds."""

    kept: Kept
    columns: Int[np.ndarray, "draw target slot"]

    @classmethod
    def of(
        cls,
        chains: Sequence[ChainState],
        rows: Int[np.ndarray, " target"],
        index: Int[np.ndarray, "view cause kind"],
        views: Int[np.ndarray, " target"],
    ) -> "Sample":
        def gather(*rings: np.ndarray) -> np.ndarray:
            return np.concatenate(rings)[:, rows]

        kept = jax.tree.map(gather, *(chain_state.kept for chain_state in chains))
        return cls(kept, index[views[:, None], kept.active.cause, kept.active.kind])

    def draws(self, regulators: int, grid: Grid, columns: Columns, doubts: Doubts) -> Draws:
        """An active regulator is an edge in as many of the draws as it has credit for."""
        kept, step = jax.device_get(self.kept), grid.points.step
        on = (kept.active.cause >= 0) & (kept.active.cause < regulators)
        decay = kept.active.grid // len(grid.noises)
        for draw, turn in enumerate(np.arange(len(on)) * GOLDEN_RATIO % 1):
            on[draw] &= turn < doubts.credit(kept.active.kind[draw], decay[draw, :, None])
        scale = on * columns.slope[self.columns] * grid.gains.astype(np.float32)[decay, None]
        effects, errors = kept.weights * scale, kept.errors * np.abs(scale)
        oriented = columns.oriented[self.columns]
        return Draws(
            np.where(on, kept.active.cause, -1),
            effects * oriented,
            np.where(oriented, errors, np.hypot(effects, errors)),
            on * (step * columns.lag).astype(np.float32)[self.columns],
            grid.decays[decay] / step,
            np.sqrt(kept.variance),
        )

    def predicted(
        self, course: Float[np.ndarray, "point target"], grid: Grid, columns: Columns
    ) -> Float[np.ndarray, "point target"]:
        """What the causes, the offsets and the initial values explain, without process noise."""
        kept, points = self.kept, grid.points
        chosen = np.unique(np.linspace(0, len(self.columns) - 1, PREDICTING_DRAWS).astype(int))
        total = np.zeros(course.shape)
        for number, (decay, gain) in enumerate(zip(grid.decays, grid.gains, strict=True)):
            response = gain * points.relaxation(decay)
            baseline = np.c_[grid.offsets, grid.starts(decay)]
            fit_baseline = np.linalg.pinv(baseline)
            for draw in chosen:
                targets = np.flatnonzero(kept.active.grid[draw] // len(grid.noises) == number)
                active = columns.values[self.columns[draw, targets], : len(points)]
                caused = response @ np.einsum("ts,tsp->pt", kept.weights[draw, targets], active)
                total[:, targets] += caused + baseline @ (
                    fit_baseline @ (course[:, targets] - caused)
                )
        return total / len(chosen)


def with_effects(
    network: Network, draws: Draws, unoriented: Bool[np.ndarray, " regulator"]
) -> pd.DataFrame:
    """The edges, with each pair's effect and lag if it is one. NaN for a pair that no draw holds.

    The activity of an `unoriented` regulator says nothing of signs, so its edge has a sign only if
    it rests mostly on the regulator's mRNA. An effect is given only beside its own sign.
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

    signed = draws.effects != 0
    share = mean(signed)
    effect, square = (
        mean(values) / np.where(share > 0, share, np.nan)
        for values in (draws.effects, (draws.effects**2 + draws.errors**2) * signed)
    )
    signs, drawn = network.edges["sign"].to_numpy(), np.where(effect > 0, "+", "-").astype(object)
    signs = np.where(unoriented[rows], np.where(share > 0.5, drawn, ""), signs)
    effect[signs != drawn] = np.nan
    margin = Z_95 * np.sqrt(np.maximum(square - effect**2, 0))
    return network.edges.assign(
        sign=signs,
        effect=effect,
        effect_low=effect - margin,
        effect_high=effect + margin,
        lag=mean(draws.lags),
    )
