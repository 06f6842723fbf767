"""DPLSQ's steps."""

from collections.abc import Sequence
from typing import ClassVar, Self

from jaxtyping import PRNGKeyArray

from grnjax.data.aliases import Setting
from grnjax.data.network import Network
from grnjax.methods.base import AbstractMethod, Evidence
from grnjax.methods.linear.dplsq.plan import Plan, make_plan
from grnjax.methods.linear.dplsq.result import completed_network
from grnjax.methods.linear.dplsq.settings import AbstractSettings
from grnjax.methods.linear.subset_search import Progress, Task
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import Cost


class DPLSQ(AbstractSettings, AbstractMethod[Plan, Progress]):
    """The exact best deletions from, and additions to, a network (Nakajima et al. 2012).

    The network is the `prior`; without one it is empty. A target with the regulators S is fitted by

        x(t + Δt) - x(t) = Δt (a + Σ_p a_p x_p + Σ_{p<q} a_pq x_p x_q - d x),    p, q in S

    Its edges gain `gain`, by how much the criterion favours the pair, and with a prior `given`. Its
    `model` is a `Polynomial`. See `complete`.

    Attributes:
        deletions: how many edges to drop in all (h). None lets the criterion choose.
        additions: how many edges to add in all (k). None lets the criterion choose.
        max_deletions: the most edges that one target may lose (H).
        max_additions: the most that it may gain (K). None is 3, or 2 where completing a network
            with 3 would take more than 20 seconds.
        decay: whether to fit d, which counts as no edge.
        products: whether to fit the a_pq. None does so if they predict held-out series better.
        criterion: "bic" is an extended Bayesian information criterion, which no gene's scale can
            sway. "squares" is the total squared error, which cannot choose the counts: it gives
            each target of an empty network `max_additions` regulators, and otherwise takes a count
            of None as 0.
        trust: how likely the given network is to be right about any one edge. Under "bic", an edit
            must outweigh those odds.
        max_hours: a search that is forecast to need more hours of one CPU core is refused.
    """

    uses: ClassVar[frozenset[Evidence]] = frozenset({"prior"})

    @classmethod
    def published(cls, **changes: Setting) -> Self:
        """The paper's settings, with any `changes`.

        They are max_additions=3, decay=False, products=True and criterion="squares".
        """
        paper = {"max_additions": 3, "decay": False, "products": True, "criterion": "squares"}
        return cls._of(paper | changes)

    def cost(self, problem: Problem) -> Cost:
        plan = make_plan(self, problem)
        # The dynamic programme keeps a byte per target and pair of counts; the model is dense.
        table = len(problem.targets) * ((self.deletions or 0) + 1) * ((self.additions or 0) + 1)
        model = 26 * len(problem.data.genes) ** 2
        search, rest = plan.search, table * 3e-8
        memory, tasks = search.memory + table + model, len(search.tasks())
        return Cost(search.seconds + rest, memory, tasks, search.seconds / 30 + rest)

    def prepare(self, problem: Problem) -> tuple[Plan, Sequence[Task]]:
        plan = make_plan(self, problem)
        return plan, plan.search.tasks()

    def init(self, shared: Plan, task: Task, key: PRNGKeyArray) -> Progress:
        return shared.search.begin(task)

    def step(self, shared: Plan, state: Progress) -> Progress:
        return shared.search.advance(state)

    def progress(self, shared: Plan, state: Progress) -> float:
        return shared.search.share_done(state)

    def finish(self, problem: Problem, shared: Plan, states: list[Progress]) -> Network:
        return completed_network(problem, shared, shared.search.merge(states))
