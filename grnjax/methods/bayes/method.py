"""The method's settings, and its steps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

import jax
import numpy as np
from jaxtyping import PRNGKeyArray

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractMethod, Evidence
from grnjax.methods.bayes import diagnostics, posterior, rounds
from grnjax.methods.bayes.calls import call_edges, call_groups
from grnjax.methods.bayes.cascades import head_starts
from grnjax.methods.bayes.chain import Chain, blocks_of
from grnjax.methods.bayes.columns import build_columns
from grnjax.methods.bayes.hierarchy import Model
from grnjax.methods.bayes.pairs import classify
from grnjax.methods.bayes.parts import Errand
from grnjax.methods.bayes.plan import Plan
from grnjax.methods.bayes.priors import Priors
from grnjax.methods.bayes.rounds import Batch, Shared, State
from grnjax.methods.bayes.strains import responses
from grnjax.methods.bayes.tabulating import tabulate
from grnjax.methods.bayes.witnesses import Witnesses
from grnjax.methods.problem import Problem
from grnjax.preprocess.alone import Pooled
from grnjax.preprocess.levels import standardise, untouched
from grnjax.preprocess.noise import Grid
from grnjax.preprocess.points import Points
from grnjax.preprocess.subjects import pooled_subjects
from grnjax.solvers.computation import Cost, host_seed


class Bayes(AbstractMethod[Shared, State]):
    """The default method: each edge's probability, under a sparse differential equation per target.

    It needs no tuning. `docs/methods/bayes.md` describes the model.

    The `score` is a probability, and self-regulation is not tested. Its edges gain these columns:

    - `effect`, `effect_low`, `effect_high`: the target's lasting change per change in the
      regulator, both in standard deviations, with a 95% interval.
    - `lag`: the mean delay from the regulator's mRNA to its effect, in the data's unit of time.
    - `in_prior`, `data_score`, `regulon_score`: with a prior, whether it lists the edge, and the
      probabilities from the dynamics alone and by likeness to the known targets.
    - `basis`, `support`: with a prior, whether the edge is known or new, and whether the "dynamics"
      or the "regulon" speak for it.

    Its `details` are `Draws`. Where they have rows, its tables are `groups` (regulators that look
    alike, of which one acts), `not_assessable` (those that vary too little) and, with a prior,
    `self_check`.

    Attributes:
        false_share: the expected share of false edges among those called.
        max_regulators: the most causes that a target may have, stimuli included.
        chains: how many Markov chains run: by default 4 for up to about 70 genes, and else 2.
        sweeps: the length of each, its warm-up included: by default 140 for a small problem, 240
            for a larger one, and down to 36 for a huge one.
        tolerance: the standard error of the likely edges' probabilities above which the chains run
            up to four times as long.
        offers: the size of the working set, in timings and shapes per cause: by default 1 or 2. It
            changes how fast the chains mix, and not what they converge to.
        priors: what the model assumes before it sees the data.
    """

    false_share: float = 0.1
    max_regulators: int = 10
    chains: int | None = None
    sweeps: int | None = None
    tolerance: float = 0.1
    offers: int | None = None
    priors: Priors = Priors()

    gives_probabilities: ClassVar[bool] = True
    uses: ClassVar[frozenset[Evidence]] = frozenset(
        ("steady states", "perturbations", "stimuli", "prior", "regulator signs")
    )

    def __check_init__(self) -> None:
        require(
            0 < self.false_share < 1,
            f"false_share must lie between 0 and 1, got {self.false_share}. Try 0.1.",
        )
        require(self.tolerance > 0, f"tolerance must be positive, got {self.tolerance}. Try 0.1.")
        for name, least in {"max_regulators": 1, "chains": 2, "sweeps": 5, "offers": 1}.items():
            value = getattr(self, name)
            require(
                value is None or (isinstance(value, int) and value >= least),
                f"{name} must be a whole number, {least} or more, got {value}.",
            )
        require(isinstance(self.priors, Priors), "priors must be a value such as gj.Priors().")

    def _plan(self, problem: Problem) -> Plan:
        asked = self.offers, self.chains, self.sweeps
        return Plan.of(problem, self.priors, self.max_regulators, *asked)

    def cost(self, problem: Problem) -> Cost:
        return self._plan(replace(problem, data=pooled_subjects(problem.data))).cost

    def prepare(self, problem: Problem) -> tuple[Shared, Sequence[tuple[bool, int]]]:
        problem = replace(problem, data=(data := pooled_subjects(problem.data)))
        plan, points, priors = self._plan(problem), Points.of(data), self.priors
        require(
            len(points) > 2,
            f"Bayes needs 3 or more distinct times or steady states, and the data have "
            f"{len(points)}. Add samples.",
        )
        levels = standardise(data, points)
        moved = responses(problem, points, levels)
        witnesses = Witnesses.of(problem, points, levels, priors)
        columns = build_columns(problem, points, levels, witnesses, priors)
        grid = Grid(
            points, levels.offsets, levels.alike, priors.noises, unrest=levels.unrest(points)
        )
        targets = Pooled.of(grid, untouched(data, levels.standard)[:, problem.targets])
        # Strains count twice in part: as rows of the regression, and through their z-scores.
        repeats = levels.repetition(points) + float(np.isfinite(moved[:, 0]).mean()) / 5
        questions, strains = [problem], (moved, head_starts(problem, points, levels))
        if plan.blind_chains:
            questions.append(problem.without_known_edges())
        pairs = (classify(each, levels, columns, witnesses, *strains, priors) for each in questions)
        sizes = len(grid.decays), len(points), repeats
        models = tuple(Model.of(priors, each, columns, *sizes) for each in pairs)
        tables = tabulate(grid, columns, targets, witnesses.damping, priors, problem.hardware)
        blocks = jax.device_put(tuple(blocks_of(model, plan) for model in models))
        shared = Shared(tables, blocks, models, plan, grid, levels, columns, len(witnesses.serves))
        counts = [(False, plan.chains), (True, plan.blind_chains)][: len(models)]
        if problem.hardware.wide:
            return shared, counts
        return shared, [(blind, 1) for blind, count in counts for _ in range(count)]

    def init(self, shared: Shared, task: tuple[bool, int], key: PRNGKeyArray) -> State:
        (blind, count), seed = task, host_seed(key)
        start = partial(Chain.start, shared.models[blind], shared.plan, shared.patterns)
        return Batch(tuple(start(seed + number, blind) for number in range(count)))

    def step(self, shared: Shared, state: State) -> State:
        if isinstance(state, Batch):
            return state.advanced(shared)
        return shared.run([state])[0] if isinstance(state, Errand) else state

    def progress(self, shared: Shared, state: State) -> float:
        if not isinstance(state, Batch):
            return float(not isinstance(state, Errand))
        return 1.0 if shared.plan.parts > 1 else state.chains[0].done / state.chains[0].goal

    def stage(self, states: list[State], round_: int, done: float) -> tuple[int, float]:
        """A round of errands is one sweep, so all of them are shown as the first round."""
        if all(isinstance(state, Batch) for state in states):
            return round_, done
        chains = [chain for state in states if isinstance(state, Batch) for chain in state.chains]
        return 1, sum(chain.done for chain in chains) / sum(chain.goal for chain in chains)

    def finish(
        self, problem: Problem, shared: Shared, states: list[State]
    ) -> Network | list[State]:
        batches = rounds.gathered(shared, states)
        chains = [chain for batch in batches for chain in batch.chains]
        if any(chain.done < chain.goal for chain in chains):
            return rounds.sent(shared, batches)
        estimate = posterior.Estimate.of(problem, chains, shared.plan)
        first, most = estimate.chains[0], shared.plan.most_sweeps
        if estimate.error > self.tolerance and first.goal < most:
            goal = min(int(first.goal * max((estimate.error / self.tolerance) ** 2, 1.25)), most)
            return rounds.sent(shared, [each.lengthened(first.blind, goal) for each in batches])
        return self._network(problem, shared, estimate)

    def _network(self, problem: Problem, shared: Shared, estimate: posterior.Estimate) -> Network:
        (probability, signs, chains, error, belief, alone), data = estimate, problem.data
        model, grid, levels = shared.models[0], shared.grid, shared.levels
        sample = posterior.Sample.of(chains, grid, shared.columns)
        draws, called = sample.draws(self.priors), call_edges(probability, self.false_share)
        names = problem.regulator_names, problem.target_names
        course = levels.course[:, problem.regulators]
        groups = call_groups(probability, called, draws, course, names, self.false_share)
        silent = diagnostics.unassessable(problem, levels, probability.max(1) > 0.5)
        fitted = np.zeros((2, *levels.course.shape))
        fitted[..., problem.targets] = sample.predicted(levels.course[:, problem.targets])
        predicted, unregulated = (
            untouched(data, levels.restore(grid.points.spread(fitted[part])))[:, problem.targets]
            for part in range(2)
        )
        tables = {"groups": groups, "not_assessable": silent}
        network = problem.network(
            probability,
            called=called,
            signs=signs,
            columns=alone,
            details=draws,
            predicted=predicted,
            unregulated=unregulated,
            discounted=np.argwhere(levels.outlier),
            tables={name: table for name, table in tables.items() if len(table)},
            warnings=(
                *diagnostics.about_result(probability, called, silent),
                *diagnostics.about_fit(
                    model, chains, error if error > self.tolerance else 0, belief
                ),
                *diagnostics.about_data(problem, grid.points, levels),
            ),
        )
        return replace(network, edges=posterior.with_effects(network, draws, model.pairs.led))
