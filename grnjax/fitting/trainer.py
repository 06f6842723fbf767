"""The settings of a fit, and its steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd
from jaxtyping import Bool, PRNGKeyArray

from grnjax.data.expression import Expression
from grnjax.errors import require, unknown_name
from grnjax.fitting import training
from grnjax.fitting.checks import Forecast, doubts, error_table
from grnjax.fitting.courses import arrange, conditions_of, held_out, in_model_units
from grnjax.fitting.descent import Setup
from grnjax.fitting.families import Kind, Wiring, first_guess, vague_prior
from grnjax.fitting.scaling import in_user_units, working_units
from grnjax.fitting.shooting import Points, Rows
from grnjax.fitting.training import Estimate
from grnjax.models.base import AbstractModel
from grnjax.models.units import Units
from grnjax.preprocess.slopes import pooled_slopes
from grnjax.solvers.computation import AbstractComputation, Cost, host_seed
from grnjax.solvers.hardware import Hardware

SLOPES, TRAINING_ROWS, ALL_ROWS, DONE = range(4)
# Slope matching starts from each of these factors on the decay rates and on the edges' strengths.
_GUESSES = ((1, 1), (0.4, 5), (2.5, 3))
# Gains are chosen afresh in the first rounds of a stage only, or two choices could alternate.
_ADAPTING_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class TrainingProblem:
    """What a model is trained on."""

    data: Expression
    seed: int
    hardware: Hardware

    remedy = "fit fewer edges, a smaller ensemble or a hill model"

    @property
    def size(self) -> str:
        return f"{len(self.data.genes):,} genes and {len(self.data.samples):,} samples"


class Fit(NamedTuple):
    """The trained model, with each gene's errors and what to know before trusting it."""

    model: AbstractModel
    ensemble: tuple[AbstractModel, ...]
    errors: pd.DataFrame
    warnings: tuple[str, ...]


class Shared(NamedTuple):
    """A setup for each model to be trained: the fit itself, then the members of its ensemble.

    The fit has the setup `blind` until it has forecast the held-out rows. That one lacks the
    wiring's effects, which were estimated from those rows too.
    """

    setups: list[Setup]
    blind: Setup
    units: Units
    held: Bool[np.ndarray, " row"]
    slopes: list[tuple[Points, Rows]]


class State(NamedTuple):
    """`forecast` is what the model predicted before it was shown the held-out rows."""

    member: int
    seed: int
    estimate: Estimate
    stage: int = SLOPES
    round: int = 0
    converged: bool = True
    forecast: Forecast | None = None


class Trainer(AbstractComputation[TrainingProblem, Shared, State, Fit]):
    """Trains a model by slope matching, then multiple shooting. `grnjax.fit` sets it up.

    Attributes:
        model: a built-in kind, or a model whose own parameters are the first guess.
        genes: those of the data that the model describes. `stimuli` likewise.
        wirings: the edges of the fit, then of each member of an ensemble.
        holdout: the share of the data on which the error is measured before they are trained on.
        tolerance: training ends when a round lowers the cost by less than this share.
        rounds: the most rounds in each stage.
    """

    model: Kind | AbstractModel
    genes: tuple[str, ...]
    stimuli: tuple[str, ...]
    wirings: tuple[Wiring | None, ...]
    holdout: float = 0.2
    tolerance: float = 2e-3
    rounds: int = 30

    def __check_init__(self) -> None:
        if not isinstance(self.model, AbstractModel) and self.model not in get_args(Kind):
            raise unknown_name("model", str(self.model), get_args(Kind))
        require(0 <= self.holdout <= 0.5, f"holdout must be from 0 to 0.5, not {self.holdout}.")
        require(self.tolerance > 0, f"tolerance must be positive, not {self.tolerance}.")
        require(self.rounds >= 1, f"rounds must be 1 or more, not {self.rounds}.")

    def cost(self, problem: TrainingProblem) -> Cost:
        genes, series = len(self.genes), problem.data.series
        points = len(series) * max((len(np.unique(s.times)) for s in series), default=0)
        wiring = self.wirings[0]
        sparse = wiring is not None and str(self.model).startswith("hill")
        entries = np.count_nonzero(wiring.prior_scale) if wiring and sparse else genes**2 / 20
        seconds = 3 + 1e-4 * points * (genes + entries) * (1 + len(self.wirings)) / 2
        memory = 8 * (60 * points * genes + 1000 * entries + 4 * len(self.wirings) * genes**2)
        return Cost(float(seconds), float(memory))

    def prepare(self, problem: TrainingProblem) -> tuple[Shared, Sequence[int]]:
        model = self.model
        chosen = problem.data.select(self.genes)
        units = model.units if isinstance(model, AbstractModel) else working_units(chosen, model)
        data = in_model_units(problem.data, self.genes, self.stimuli, units)
        courses, rows = arrange(data, units)
        held = held_out(courses, self.holdout, problem.seed)
        slopes = [_slopes(data, held[rows]), _slopes(data, np.zeros(len(rows), bool))]
        if isinstance(model, AbstractModel):
            prior = vague_prior(model)
            require(
                prior.spread.any(),
                "The model has no parameters to fit. Hold them as float arrays, such as "
                "jnp.array(1.0): a Python number counts as a constant.",
            )
            setups = [blind := Setup.of([prior], courses)] * len(self.wirings)
        else:
            wirings, pace = [wiring for wiring in self.wirings if wiring], _pace(*slopes[0])
            counts = [int(np.count_nonzero(wiring.prior_scale)) for wiring in wirings]

            def setup(wiring: Wiring, edges: int) -> Setup:
                guess = partial(first_guess, model, wiring, courses, edges)
                return Setup.of([guess(pace * a, b) for a, b in _GUESSES], courses)

            setups = [setup(wirings[0], counts[0]), *(setup(w, max(counts)) for w in wirings[1:])]
            informed = held.any() and wirings[0].effects is not None
            blind = setup(wirings[0]._replace(effects=None), counts[0]) if informed else setups[0]
        return Shared(setups, blind, units, held, slopes), range(len(setups))

    def init(self, shared: Shared, task: int, key: PRNGKeyArray) -> State:
        seed = host_seed(key)
        setup = shared.setups[task] if task else shared.blind
        estimate = Estimate(setup.guesses[0], setup.guesses[0], np.zeros(0))
        if task:
            # The optimum for a jittered prior and jittered data is a rough draw from the posterior.
            shift = setup.spread * np.random.default_rng(seed).normal(size=len(setup.spread))
            estimate = estimate._replace(centre=estimate.centre + shift + setup.led(shift))
        return State(task, seed, estimate)

    @np.errstate(all="ignore")  # a trial step may blow up, and is then refused
    def step(self, shared: Shared, state: State) -> State:
        drawn = state.member > 0
        setup = shared.setups[state.member] if drawn or state.stage == ALL_ROWS else shared.blind
        rng = np.random.default_rng([state.seed, state.stage, state.round])
        used = ~shared.held | (state.stage == ALL_ROWS)
        if state.stage == SLOPES:
            slopes = shared.slopes[drawn]
            estimate, done = training.match_slopes(setup, state.estimate.centre, *slopes, rng), True
        else:
            shape = setup.courses.levels.shape
            jitter = np.random.default_rng([state.seed, DONE]).normal(size=shape) if drawn else None
            tolerance = self.tolerance * (3 if drawn or state.stage == TRAINING_ROWS else 1)
            # The first round of all keeps the highest gain, as the slopes give a rough model.
            rough = state.round == 0 and state.forecast is None
            adapt = not rough and state.round <= _ADAPTING_ROUNDS
            estimate, done = training.shoot(
                setup, state.estimate, used, jitter, rng, tolerance, adapt
            )
            done &= not rough
        state = state._replace(estimate=estimate, round=state.round + 1)
        if not done and state.round < self.rounds:
            return state
        if state.stage == TRAINING_ROWS:
            forecast = Forecast.of(setup, estimate, shared.held, self.genes)
            centre = estimate.centre + shared.setups[0].guesses[0] - setup.guesses[0]
            state = state._replace(estimate=estimate._replace(centre=centre), forecast=forecast)
        skip = state.stage == SLOPES and (drawn or not shared.held.any())
        return state._replace(stage=state.stage + 1 + skip, round=0, converged=done)

    def progress(self, shared: Shared, state: State) -> float:
        begin, end = (0, 0.3, 0.8, 1, 1)[state.stage : state.stage + 2]
        return begin + (end - begin) * state.round / (state.round + 3)

    @np.errstate(all="ignore")
    def finish(self, problem: TrainingProblem, shared: Shared, states: list[State]) -> Fit:
        models = []
        for setup, state, wiring in zip(shared.setups, states, self.wirings, strict=True):
            model = setup.like.filled(state.estimate.vector).model
            if wiring is not None:
                names = self.genes, self.stimuli
                model = in_user_units(model, wiring.prior_scale > 0, shared.units, *names)
            models.append(model)
        main, setup = states[0], shared.setups[0]
        table = error_table(
            self.genes, setup, main.estimate, shared.units, shared.held, main.forecast
        )
        return Fit(models[0], tuple(models[1:]), table, tuple(doubts(table, main.converged)))


def _slopes(data: Expression, hidden: Bool[np.ndarray, " sample"]) -> tuple[Points, Rows]:
    shown = replace(data, levels=np.where(hidden[:, None], np.nan, data.levels))
    pooled = pooled_slopes(shown, "smoothing-spline", fewest=1)
    # A series' first sample was taken before its treatment began.
    follows = np.append(pooled.series[1:] == pooled.series[:-1], False)
    first = follows & np.append(True, ~follows[:-1])
    samples = pooled.samples[np.arange(len(first)) + first]
    return Points(pooled.times, pooled.levels, conditions_of(data, samples)), pooled.slopes


def _pace(points: Points, slopes: Rows) -> float:
    """A first guess at the decay rate: how fast the genes move, for how far they move."""
    ratios = np.sqrt((pd.DataFrame(slopes) ** 2).mean()) / pd.DataFrame(points.levels).std()
    return float(np.clip(np.median(ratios[ratios > 0]) if (ratios > 0).any() else 0.5, 0.01, 1))
