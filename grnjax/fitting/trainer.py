"""The steps of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Float, PRNGKeyArray

from grnjax.data.expression import Expression
from grnjax.fitting import checks, choosing, minibatches, optimizers, training
from grnjax.fitting.courses import Rows
from grnjax.fitting.minibatches import UPDATES_PER_ROUND, Moments
from grnjax.fitting.plan import BLIND, Plan, Setups
from grnjax.fitting.prediction import in_data
from grnjax.fitting.prior import built_in
from grnjax.fitting.regression import MOST_SLOTS, regress, slots_of
from grnjax.fitting.scaling import in_user_units
from grnjax.fitting.settings import Settings
from grnjax.fitting.setup import Estimate, Setup
from grnjax.fitting.shooting import decays_simply
from grnjax.fitting.training import GAINS, Used
from grnjax.models.base import AbstractModel
from grnjax.solvers.computation import AbstractComputation, Cost
from grnjax.solvers.hardware import Hardware

TRIAL, GUIDED, BROKEN, UNBROKEN, DONE = range(5)
# Beyond this many trained parameters, the default is Adam: in the user's model, and in any.
_MOST_OWN, _MOST_PARAMETERS = 500, 100_000
# The shares of an optimiser's updates after which the gain may fall, and after which it must.
_ADAPTING_SHARE, _UNBROKEN_SHARE = 0.3, 0.5


@dataclass(frozen=True, eq=False)
class TrainingProblem:
    """What a model is trained on."""

    data: Expression
    seed: int
    hardware: Hardware

    remedy = "fit fewer edges or a smaller ensemble, or name one kind of model"

    @property
    def size(self) -> str:
        return f"{len(self.data.genes):,} genes and {len(self.data.samples):,} samples"


class Fit(NamedTuple):
    """The trained model, with its tables by name and what to know before trusting it."""

    model: AbstractModel
    ensemble: tuple[AbstractModel, ...]
    tables: dict[str, pd.DataFrame]
    warnings: tuple[str, ...]
    stimulated: Float[np.ndarray, "sample gene"] | None


class Shared(NamedTuple):
    """`optimizer` is None for L-BFGS."""

    prepared: Setups
    optimizer: Any
    seed: int


class Task(NamedTuple):
    """What a state begins with.

    Attributes:
        member: 0 for the fit itself, then its ensemble, or `BLIND`.
        seek: look for unreported stimuli.
    """

    candidate: int
    member: int
    stage: int
    seek: bool


class State(NamedTuple):
    """One candidate on trial, or else one model in training. It begins with a `Task`.

    Attributes:
        trial: the candidate's cost on the rows that its trial hid.
        loss: after the last round.
    """

    candidate: int
    member: int
    stage: int
    seek: bool
    estimate: Estimate
    round: int = 0
    converged: bool = True
    trial: float = np.inf
    loss: float | None = None
    moments: Moments | None = None


class Trainer(AbstractComputation[TrainingProblem, Shared, State, Fit]):
    """Chooses a kind, and trains it on guided, broken and unbroken runs. `fit` sets it up."""

    plan: Plan
    settings: Settings

    def identified(self, problem: TrainingProblem) -> "Trainer":
        if isinstance(self.settings.optimizer, str):
            return self
        with jax.enable_x64(True):
            shared = self.prepare(problem)[0]
            digest = optimizers.digest(shared.optimizer, shared.prepared.setups[0][0].model)
        return replace(self, settings=replace(self.settings, optimizer=digest))

    def cost(self, problem: TrainingProblem) -> Cost:
        genes, series, wiring = len(self.plan.genes), problem.data.series, self.plan.wirings[0]
        rows = len(series) * max((len(np.unique(s.times)) for s in series), default=0)
        rows += len(problem.data.steady)
        inputs = np.count_nonzero(wiring.prior_scale, axis=0) if wiring else np.full(genes, 4)
        models, kinds = 1 + len(self.plan.wirings), len(self.plan.candidates)
        seconds = 3 * kinds + 6e-5 * rows * (genes + inputs.sum()) * (models + kinds / 3)
        floats = rows * genes * (12 * inputs.max() + 120) + (20 * rows + 1000) * inputs.sum()
        memory = 8.0 * (floats + (8 + 4 * models) * genes**2 * bool(wiring))
        return Cost(float(seconds), memory, tasks=models)

    def prepare(self, problem: TrainingProblem) -> tuple[Shared, Sequence[Task]]:
        settings = self.settings
        prepared = Setups.of(self.plan, settings, problem.data, problem.seed)
        first, optimizer = prepared.setups[0][0], settings.optimizer
        if optimizer == "auto":
            most = _MOST_PARAMETERS if built_in(first.model) else _MOST_OWN
            optimizer = "adam" if np.count_nonzero(first.prior.spread) > most else "lbfgs"
        if optimizer == "lbfgs":
            optimizer = None
        else:
            optimizer = optimizers.transformation(
                optimizer, settings.learning_rate, settings.updates
            )
            if not isinstance(settings.optimizer, str):
                optimizers.digest(optimizer, first.model)  # which refuses one that cannot serve
        shared, count = Shared(prepared, optimizer, problem.seed), len(prepared.setups)
        if count == 1 and not (settings.unreported_stimuli and self._guides(first)):
            return shared, self._members(prepared, 0, False)
        seek = settings.unreported_stimuli
        return shared, [
            Task(number, BLIND, TRIAL, seek) for number in range(prepared.resting or count)
        ]

    def _members(self, prepared: Setups, candidate: int, seek: bool) -> list[Task]:
        members = [*range(len(self.plan.wirings)), *[BLIND] * bool(prepared.held.any())]
        return [Task(candidate, member, GUIDED, seek) for member in members]

    def _guides(self, setup: Setup) -> bool:
        return self.plan.wirings[0] is not None or slots_of(setup).shape[1] <= MOST_SLOTS

    def init(self, shared: Shared, task: Task, key: PRNGKeyArray | None) -> State:
        candidate, member = task[:2]
        setup = shared.prepared.setups[candidate][member]
        estimate, prior = setup.first_estimate(), setup.prior
        if member > 0:
            # The optimum for a jittered prior and jittered data is a rough draw from the posterior.
            shift = prior.spread * _generator(shared, member, TRIAL).normal(size=len(prior.spread))
            estimate = estimate._replace(centre=estimate.centre + shift + prior.led(shift))
        return State(*task, estimate)

    @np.errstate(all="ignore")  # a trial step may blow up, and is then refused
    def step(self, shared: Shared, state: State) -> State:
        setup, estimate = shared.prepared.setups[state.candidate][state.member], state.estimate
        used, drawn = ~shared.prepared.held | (state.member != BLIND), state.member > 0
        if state.stage == TRIAL:
            cost, seek = choosing.trial(setup, used, state.seek)
            return state._replace(stage=DONE, trial=cost, seek=seek)
        if state.stage == GUIDED:
            if self._guides(setup):
                estimate = regress(setup, estimate, used, used, state.seek, drawn).estimate
            estimate = training.solvable(setup, estimate._replace(gain=GAINS[-1]), used)
            if setup.unsure and not self.settings.priors:
                estimate = training.anchored(setup, estimate, used)
            return state._replace(estimate=estimate, stage=BROKEN)
        rng = _generator(shared, state.member, state.stage, state.round)
        shape = setup.courses.levels.shape
        jitter = _generator(shared, state.member, DONE).normal(size=shape) if drawn else None
        if shared.optimizer is None:
            state = self._descended(setup, state, used, jitter, rng)
        else:
            state = self._updated(setup, state, used, jitter, rng, shared.optimizer)
        if training.unsettles(setup, estimate, state.estimate):
            kept = estimate._replace(gain=state.estimate.gain, steps=state.estimate.steps)
            stage = DONE if state.stage == UNBROKEN else state.stage
            state = state._replace(estimate=kept, stage=stage, converged=True)
        return state._replace(loss=training.loss(setup, state.estimate, used))

    def _descended(
        self, setup: Setup, state: State, used: Used, jitter: Rows | None, rng: np.random.Generator
    ) -> State:
        estimate, stage, count = state.estimate, state.stage, state.round
        # Only where decay is simple do guided runs leave more than a rough model.
        if stage == BROKEN and (count or decays_simply(setup.model)):
            estimate = training.loosened(setup, estimate, used, count > 0 and state.converged)
        if stage == BROKEN and (not estimate.gain or count >= self.settings.rounds):
            stage, count = UNBROKEN, 0
            for _ in GAINS:
                estimate = training.loosened(setup, estimate, used, True)
        looseness = 10 if stage == BROKEN else 3 if state.member else 1
        tolerance = self.settings.tolerance * looseness
        estimate, done = training.shoot(setup, estimate, used, jitter, rng, tolerance)
        ends = stage == UNBROKEN and (done or count + 1 >= self.settings.rounds)
        return state._replace(
            estimate=estimate, stage=stage + ends, round=count + 1, converged=done
        )

    def _updated(
        self,
        setup: Setup,
        state: State,
        used: Used,
        jitter: Rows | None,
        rng: np.random.Generator,
        optimizer: Any,
    ) -> State:
        estimate, total, done = state.estimate, self.settings.updates, self._updates(state)
        count = min(UPDATES_PER_ROUND, total - done)
        if done >= _ADAPTING_SHARE * total or decays_simply(setup.model):
            estimate = training.loosened(setup, estimate, used, done >= _UNBROKEN_SHARE * total)
        for _ in GAINS if done + count == total else ():
            estimate = training.loosened(setup, estimate, used, True)
        options = optimizer, state.moments, count, self.settings.batch
        estimate, moments = minibatches.train(setup, estimate, used, jitter, rng, *options)
        state = state._replace(estimate=estimate, round=state.round + 1, moments=moments)
        return state if done + count < total else state._replace(stage=DONE, moments=None)

    def _updates(self, state: State) -> int:
        return min(state.round * UPDATES_PER_ROUND, self.settings.updates)

    def progress(self, shared: Shared, state: State) -> float:
        if shared.optimizer is not None and state.stage == BROKEN:
            return 0.1 + 0.9 * self._updates(state) / self.settings.updates
        begin, end = (0, 0, 0.2, 0.5, 1, 1)[state.stage : state.stage + 2]
        return begin + (end - begin) * state.round / (state.round + 3)

    def figures(self, states: list[State]) -> dict[str, float]:
        """The loss of the model that is in training, or else was last."""
        losses = {s.stage == DONE: s.loss for s in states[::-1] if s.loss is not None}
        loss = losses.get(False, losses.get(True))
        return {"loss": loss} if loss is not None and np.isfinite(loss) else {}

    def _after_trials(self, shared: Shared, states: list[State]) -> list[State]:
        """The winner's members; or first, if it is held at rest, a trial of it without that."""
        winner, resting = states[choosing.best([s.trial for s in states])], shared.prepared.resting
        if states[-1].candidate < resting:
            rival = Task(winner.candidate + resting, BLIND, TRIAL, self.settings.unreported_stimuli)
            return [winner, self.init(shared, rival, None)]
        tasks = self._members(shared.prepared, winner.candidate, winner.seek)
        return [self.init(shared, task, None) for task in tasks]

    @np.errstate(all="ignore")
    def finish(
        self, problem: TrainingProblem, shared: Shared, states: list[State]
    ) -> Fit | list[State]:
        prepared, plan, main = shared.prepared, self.plan, states[0]
        if main.member == BLIND:
            return self._after_trials(shared, states)
        setups, models = prepared.setups[main.candidate], []
        for setup, state, wiring in zip(setups, states, plan.wirings, strict=False):
            model = setup.unknowns(state.estimate).model
            if wiring is not None:
                names = plan.genes, plan.stimuli
                model = in_user_units(model, wiring.prior_scale > 0, prepared.units, names)
            models.append(model)
        setup, estimate = setups[0], main.estimate
        blind = states[-1].estimate if states[-1].member == BLIND else None
        unbroken = training.run(setup, estimate, np.zeros_like(prepared.held))
        errors = checks.error_table(
            plan.genes, setup, estimate, unbroken, blind, prepared.units, prepared.held
        )
        tables, stimulated = {"fit": errors}, None
        if estimate.stimuli.ends.any():
            series = [series.name for series in problem.data.series]
            tables[checks.STIMULI] = checks.stimulus_table(
                plan.genes, series, setup, estimate, prepared.units
            )
            timed = np.delete(prepared.rows, problem.data.steady)
            stimulated = in_data(problem.data, plan.genes, prepared.units.to_user(unbroken[timed]))
        doubts = (
            *checks.about_edges(plan, setup, estimate),
            *checks.doubts(errors, main.converged),
        )
        return Fit(models[0], tuple(models[1:]), tables, doubts, stimulated)


def _generator(shared: Shared, member: int, *purpose: int) -> np.random.Generator:
    return np.random.default_rng([shared.seed, member - BLIND, *purpose])
