"""How chains become tasks.

A small problem's chain is one task, which sweeps on its own. A large one's stays behind as a
finished task, and each round sends its parts out on errands for one sweep. Only the hierarchy is
shared between rounds.
"""

from collections.abc import Sequence
from typing import NamedTuple

from grnjax.methods.bayes import parts
from grnjax.methods.bayes.active import Block
from grnjax.methods.bayes.chain import Chain
from grnjax.methods.bayes.columns import Columns
from grnjax.methods.bayes.hierarchy import Model
from grnjax.methods.bayes.parts import Errand, Swept
from grnjax.methods.bayes.plan import Plan
from grnjax.methods.bayes.regression import Regression
from grnjax.preprocess.levels import Levels
from grnjax.preprocess.noise import Grid


class Shared(NamedTuple):
    """`models` and `blocks` hold those with the prior network, then any without."""

    tables: Regression
    blocks: tuple[Block, ...]
    models: tuple[Model, ...]
    plan: Plan
    grid: Grid
    levels: Levels
    columns: Columns
    patterns: int

    def run(self, errands: Sequence[Errand]) -> list[Swept]:
        blocks = self.blocks[errands[0].blind]
        return parts.run(self.tables, blocks, errands, self.plan)


class Batch(NamedTuple):
    """Chains of one model, which advance together."""

    chains: tuple[Chain, ...]

    def advanced(self, shared: Shared) -> "Batch":
        chains, plan = self.chains, shared.plan
        model = shared.models[chains[0].blind]
        for _ in range(min(plan.stride, chains[0].goal - chains[0].done)):
            swept = shared.run([chain.errands(model, plan)[0] for chain in chains])
            chains = tuple(c.after([e], model, plan) for c, e in zip(chains, swept, strict=True))
        return Batch(chains)

    def lengthened(self, blind: bool, goal: int) -> "Batch":
        return Batch(tuple(c._replace(goal=goal) if c.blind == blind else c for c in self.chains))


State = Batch | Errand | Swept


def gathered(shared: Shared, states: list[State]) -> list[Batch]:
    """The chains, with their parts back from any errands."""
    swept, plan = (state for state in states if isinstance(state, Swept)), shared.plan

    def whole(chain: Chain) -> Chain:
        if chain.parts:
            return chain
        return chain.after(
            [next(swept) for _ in range(plan.parts)], shared.models[chain.blind], plan
        )

    return [Batch(tuple(map(whole, state.chains))) for state in states if isinstance(state, Batch)]


def sent(shared: Shared, batches: list[Batch]) -> list[State]:
    """The states of the next round."""
    if shared.plan.parts == 1:
        return list(batches)
    errands = []

    def away(chain: Chain) -> Chain:
        if chain.done == chain.goal:
            return chain
        errands.extend(chain.errands(shared.models[chain.blind], shared.plan))
        return chain._replace(parts=())

    return [*(Batch(tuple(map(away, batch.chains))) for batch in batches), *errands]
