"""The method's settings, and its steps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import jax
import numpy as np
from jaxtyping import Float, PRNGKeyArray

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.methods.base import AbstractMethod, Evidence
from grnjax.methods.bayes import chain, diagnostics
from grnjax.methods.bayes.calls import call_edges, call_groups
from grnjax.methods.bayes.columns import DRIVER, Columns, build_columns
from grnjax.methods.bayes.credit import Doubts
from grnjax.methods.bayes.plan import Layout, Plan, Sizes
from grnjax.methods.bayes.posterior import Sample, with_effects
from grnjax.methods.bayes.prior import Prior, build_prior, prior_weight
from grnjax.methods.bayes.proxies import activities, hidden_drivers
from grnjax.methods.bayes.regression import Regression, tabulate
from grnjax.methods.bayes.strains import responses
from grnjax.methods.problem import Problem
from grnjax.preprocess import noise
from grnjax.preprocess.alone import Pooled
from grnjax.preprocess.levels import Levels, standardise, untouched
from grnjax.preprocess.points import Points
from grnjax.solvers.computation import Cost

NARROW_BLOCK = 64


class Shared(NamedTuple):
    """`priors` holds the one with the prior network, then one without if there is one."""

    tables: Regression
    priors: tuple[Prior, ...]
    plan: Plan
    layout: Layout
    grid: noise.Grid
    levels: Levels
    columns: Columns


class State(NamedTuple):
    chain_state: chain.ChainState
    key: PRNGKeyArray
    blind: bool
    done: int
    goal: int


class Bayes(AbstractMethod[Shared, State]):
    """The probability of each edge, under a sparse differential equation for each target.

    It needs no tuning. `docs/methods/bayes.md` describes the model.

    Attributes:
        false_share: the expected share of false edges among those called.
        max_regulators: the most causes that a target may have, stimuli included.
        chains: how many Markov chains run: by default 4, or 2 for a large problem.
        sweeps: the length of each, a fifth of which is warm-up: by default 100, more for a small
            problem and fewer for a huge one.
        tolerance: the standard error of the likely edges' probabilities above which the chains
            run up to four times as long.
        offers: the size of the working set, in lags and shapes per regulator: by default 1 or 2
            of the 12. It changes how fast the chains mix, and not what they converge to.
    """

    false_share: float = 0.1
    max_regulators: int = 10
    chains: int | None = None
    sweeps: int | None = None
    tolerance: float = 0.1
    offers: int | None = None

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

    def _plan(self, problem: Problem) -> tuple[Plan, Sizes]:
        sizes = Sizes.of(problem, self.max_regulators)
        return Plan.of(
            sizes, self.offers, self.chains, self.sweeps, problem.lists_prior_edges
        ), sizes

    def cost(self, problem: Problem) -> Cost:
        plan, sizes = self._plan(problem)
        return plan.cost(sizes)

    def prepare(self, problem: Problem) -> tuple[Shared, Sequence[bool]]:
        (plan, sizes), data = self._plan(problem), problem.data
        points = Points.of(data)
        require(
            len(points) > 2,
            f"Bayes needs 3 or more distinct times or steady states, and the data have "
            f"{len(points)}. Add samples.",
        )
        levels = standardise(data, points)
        moved = responses(problem, points, levels)
        proxies = hidden_drivers(problem, levels), activities(problem, levels, moved)
        columns = build_columns(problem, points, levels, *proxies)
        widest = problem.hardware.batch_size(
            sizes.targets, sizes.target_bytes(plan.offers), NARROW_BLOCK
        )
        layout = Layout.of(columns.views[problem.targets], widest)
        background = levels.background
        noises = noise.NOISES + noise.BACKGROUND_NOISES * bool(background.size)
        unrest = levels.unrest(points)
        grid = noise.Grid(points, levels.offsets, levels.alike, unrest, background, noises)
        standard = untouched(data, levels.standard)[:, problem.targets[layout.order]]
        tables = tabulate(grid, columns, Pooled.of(grid, standard), layout.views)
        tasks = [False] * plan.chains + [True] * plan.blind_chains
        priors = tuple(
            build_prior(problem, points, levels, columns, moved, layout.order, use_prior=not blind)
            for blind in sorted(set(tasks))
        )
        return Shared(tables, jax.device_put(priors), plan, layout, grid, levels, columns), tasks

    def init(self, shared: Shared, task: bool, key: PRNGKeyArray) -> State:
        prior, plan = shared.priors[task], shared.plan
        chain_state = chain.start(
            shared.tables, prior, self.max_regulators, plan.draws, shared.grid.middle
        )
        return State(chain_state, key, task, 0, plan.sweeps)

    def step(self, shared: Shared, state: State) -> State:
        plan = shared.plan
        end = min(state.done + plan.stride, state.goal)
        chain_state = chain.advance(
            shared.tables,
            shared.priors[state.blind],
            state.chain_state,
            state.key,
            np.array([state.done, end, plan.warm_up, plan.thinning]),
            chain.Shape(plan.offers, len(shared.grid.noises)),
        )
        return state._replace(chain_state=chain_state, done=end)

    def progress(self, shared: Shared, state: State) -> float:
        return state.done / state.goal

    def finish(
        self, problem: Problem, shared: Shared, states: list[State]
    ) -> Network | list[State]:
        plan = shared.plan
        seeing, blind = states[: plan.chains], states[plan.chains :]
        by_chain = [_mean(problem, shared, [state], "inclusion") for state in seeing]
        probability = _mean(problem, shared, seeing, "inclusion")
        likely = probability > 0.3
        variance = np.var([inclusion[likely] for inclusion in by_chain], 0, ddof=1)
        error = np.sqrt(variance.sum() / max(len(variance), 1) / len(by_chain))
        del by_chain
        if error > self.tolerance and seeing[0].goal < plan.most_sweeps:
            return [s._replace(goal=min(2 * s.goal, plan.most_sweeps)) for s in seeing] + blind

        network = self._network(problem, shared, seeing, probability)
        if blind:
            network = _with_prior(network, problem, shared, seeing, blind)
        if error > self.tolerance:
            unsettled = (
                f"The chains still disagree: a likely edge's probability is uncertain by "
                f"{error:.2f}. Raise chains or sweeps for steadier figures."
            )
            network = replace(network, warnings=(*network.warnings, unsettled))
        return network

    def _network(
        self,
        problem: Problem,
        shared: Shared,
        states: list[State],
        probability: Float[np.ndarray, "regulator target"],
    ) -> Network:
        *_, layout, grid, levels, columns = shared
        data, chains = problem.data, [state.chain_state for state in states]
        sample = Sample.of(chains, layout.rows, columns.index, columns.views[problem.targets])
        running = jax.device_get(
            [(chain_state.inflation, *chain_state.doubts) for chain_state in chains]
        )
        inflation, *shares = np.mean(running, 0)
        doubts = Doubts(*shares)
        draws = sample.draws(len(problem.regulators), grid, columns, doubts)
        called = call_edges(probability, self.false_share)
        names = problem.regulator_names, problem.target_names
        course = levels.course[:, problem.regulators]
        groups = call_groups(probability, called, draws, course, names, self.false_share)
        silent = diagnostics.unassessable(problem, levels, probability.max(1) > 0.5)
        fitted = np.zeros(levels.course.shape)
        fitted[:, problem.targets] = sample.predicted(
            levels.course[:, problem.targets], grid, columns
        )
        predicted = untouched(data, levels.restore(grid.points.spread(fitted)))
        crowded = float((sample.kept.active.cause >= 0).all(2).mean())
        tables = {"groups": groups, "not_assessable": silent}
        network = problem.network(
            probability,
            called=called,
            signs=_mean(problem, shared, states, "signed"),
            details=draws,
            predicted=predicted[:, problem.targets],
            tables={name: table for name, table in tables.items() if len(table)},
            warnings=(
                *diagnostics.about_result(probability, called, silent),
                *diagnostics.about_misfit(inflation, crowded, doubts),
                *diagnostics.about_data(data, levels, (columns.family == DRIVER).sum()),
            ),
        )
        oriented = columns.oriented[columns.index[:, : len(problem.regulators)]].min((0, 2))
        edges = with_effects(network, draws, ~oriented)
        warnings = (*network.warnings, *diagnostics.about_signs(edges))
        return replace(network, edges=edges, warnings=warnings)


def _mean(
    problem: Problem, shared: Shared, states: list[State], name: str
) -> Float[np.ndarray, "regulator target"]:
    """One of the chains' sums, over the sweeps that it counts."""
    total = np.zeros(states[0].chain_state.inclusion.shape, np.float32)
    for state in states:
        total += np.asarray(getattr(state.chain_state, name))
    total /= sum(state.done - shared.plan.warm_up for state in states)
    total.clip(-1, 1, out=total)
    return total[shared.layout.rows, : len(problem.regulators)].T


def _with_prior(
    network: Network, problem: Problem, shared: Shared, seeing: list[State], blind: list[State]
) -> Network:
    """Show what the prior network did."""
    assert problem.prior is not None
    known = problem.prior.locate(network.regulators, network.targets)
    listed = np.zeros((len(network.regulators), len(network.targets)), bool)
    listed[known["row"], known["column"]] = ~known["forbidden"].to_numpy()
    pairs = network.positions()
    alone = _mean(problem, shared, blind, "inclusion")[pairs].astype(float)
    edges = network.edges.assign(in_prior=listed[pairs], data_score=alone)
    weights = [np.asarray(state.chain_state.hierarchy.weight) for state in seeing]
    weight = prior_weight(shared.priors[0], np.mean(weights, 0))
    notes = () if weight is None else (diagnostics.about_prior(weight),)
    return replace(network, edges=edges, warnings=(*network.warnings, *notes))
