"""A Markov chain over the whole network: a sweep of each part, then a new hierarchy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Bool, Float32

from grnjax.methods.bayes.active import ActiveSet, Block
from grnjax.methods.bayes.columns import WITNESS
from grnjax.methods.bayes.hierarchy import Hierarchy, Model
from grnjax.methods.bayes.moves import DECAY, RIDGE
from grnjax.methods.bayes.parts import Errand, Part, Sums, Swept
from grnjax.methods.bayes.plan import Plan


class Draw(NamedTuple):
    """A whole network. `edge` tells the slots that hold a regulator from those of its rivals."""

    active: ActiveSet
    edge: Bool[np.ndarray, "... target slot"]
    weights: Float32[np.ndarray, "... target slot"]
    errors: Float32[np.ndarray, "... target slot"]
    variance: Float32[np.ndarray, "... target"]


class Chain(NamedTuple):
    """A chain's state.

    Attributes:
        parts: none while they are away on errands.
        blind: whether it ignores the prior network.
    """

    parts: tuple[Part, ...]
    hierarchy: Hierarchy
    draws: tuple[Draw, ...]
    seed: int
    blind: bool
    done: int
    goal: int

    @classmethod
    def start(cls, model: Model, plan: Plan, patterns: int, seed: int, blind: bool) -> "Chain":
        """No edges: each target holds the patterns that serve it, which an edge must displace."""
        end, classes = (model.family <= WITNESS).sum(), model.pairs.classes
        served = np.where(
            classes[:, end - patterns : end], np.arange(1 + end - patterns, 1 + end), 0
        )
        cause = np.pad(-np.sort(-served), ((0, 0), (0, plan.slots)))[:, : plan.slots]
        cause = plan.in_blocks(cause.astype(np.int32)) - 1
        kind = np.full_like(cause, len(model.priors.lags) * model.priors.kinds[1])
        # Fast decay makes a target follow its causes closely, so they are soon found.
        setting = np.zeros((*cause.shape[:2], len(model.settings)), np.int32)
        setting[..., DECAY], setting[..., RIDGE] = (
            model.settings[DECAY] // 4,
            model.settings[RIDGE] // 2,
        )
        active = cause, kind, setting
        values = np.zeros((len(cause) // plan.parts, 2, plan.width, plan.kept), np.float32)
        places = np.zeros(values[:, 0].shape, np.min_scalar_type(-plan.regulators))
        sums = Sums._make((values, places if plan.kept < plan.regulators else None))
        parts = tuple(
            Part(blocks, ActiveSet._make(each[blocks] for each in active), sums)
            for blocks in np.split(np.arange(len(cause)), plan.parts)
        )
        return cls(parts, model.start(), (), seed, blind, 0, plan.sweeps)

    def errands(self, model: Model, plan: Plan) -> list[Errand]:
        """The next sweep."""
        shared = *model.odds(self.hierarchy), (self.seed, self.done), self.done >= plan.warm_up
        return [Errand(part, *shared, self.blind) for part in self.parts]

    def after(self, swept: Sequence[Swept], model: Model, plan: Plan) -> "Chain":
        """With that sweep done."""

        def whole(parts: Sequence[Array | np.ndarray]) -> np.ndarray:
            joined = np.concatenate(parts)
            return joined.reshape(-1, *joined.shape[2:])[: plan.targets]

        parts, reports = tuple(each.part for each in swept), [each.report for each in swept]
        active = ActiveSet._make(map(whole, zip(*(part.active for part in parts), strict=True)))
        edge, weights, errors = (whole([r.estimates[:, i] for r in reports]) for i in range(3))
        variance, inflation = (whole([r.scalars[:, i] for r in reports]) for i in range(2))
        signs = np.concatenate([report.signs for report in reports]).sum(0)
        rng, draws = np.random.default_rng([self.seed, self.done, 0]), self.draws
        if self.done >= plan.warm_up and self.done % plan.thinning == 0:
            # One number for all slots, or several doubtful markers would add up to a sure edge.
            is_edge = rng.random((len(edge), 1)) < edge
            draws = (*draws, Draw(active, is_edge, weights, errors, variance))[-plan.draws :]
        hierarchy = model.redraw(self.hierarchy, model.tally(active, edge, signs, inflation), rng)
        return self._replace(parts=parts, hierarchy=hierarchy, draws=draws, done=self.done + 1)

    def sums(self, plan: Plan) -> Float32[np.ndarray, "2 target regulator"]:
        values = np.concatenate([part.sums.values for part in self.parts]).swapaxes(0, 1)
        values = values.reshape(2, -1, plan.kept)
        if plan.kept < plan.regulators:
            places = np.concatenate([np.asarray(part.sums.regulators) for part in self.parts])
            values, kept = np.zeros((*values.shape[:2], plan.regulators), np.float32), values
            np.put_along_axis(values, places.reshape(1, -1, plan.kept), kept, 2)
        return values[:, : plan.targets]


def blocks_of(model: Model, plan: Plan) -> Block:
    """The last block is filled up with targets that no cause may explain."""
    pairs = np.arange(plan.targets), model.pairs.classes, model.pairs.lean
    return Block._make(map(plan.in_blocks, pairs))
