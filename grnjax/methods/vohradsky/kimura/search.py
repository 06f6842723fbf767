"""Trials of (α, β), and a CPU's jitted loop over a gene's trials and generations of them.

The records hold NumPy arrays on the host, and JAX arrays inside `jit`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from grnjax.methods.vohradsky.kimura.single_kernel import single_kernel
from grnjax.solvers import rex
from grnjax.solvers.l1.basis import Basis, Design, Program
from grnjax.solvers.l1.simplex import Outcome, simplex
from grnjax.solvers.slots import argmax, at

CLIP = 1e-10
REMEMBERED = 64


class Gene(NamedTuple):
    """One target's data. `known` is 1 where its slope is, and `penalty` is inf where forbidden."""

    level: Float[Any, " point"]
    slope: Float[Any, " point"]
    known: Float[Any, " point"]
    penalty: Float[Any, " column"]


class Rules(NamedTuple):
    """What all genes share.

    A trial is four numbers: a point of the box, ln C, and the row of `subsets` to fit to.

    Attributes:
        subsets: weights of 0 or 1 on the points. The first row is all ones.
        relative: whether a point is (ln α/peak, ln β), where the peak is the largest production
            that β implies, or else (ln α, ln β).
        tolerance: a search ends when half its members are this near the best; never if 0.
    """

    design: Design
    subsets: Float[Any, "subset point"]
    box: rex.Box
    relative: Bool[Any, ""]
    tolerance: Float[Any, ""]


class TrialResult(NamedTuple):
    """The answer to a trial: S on the subset's points and on the others, and the weights."""

    error: Float[Any, ""]
    held_out: Float[Any, ""]
    alpha: Float[Any, ""]
    weights: Float[Any, " column"]


class Memory(NamedTuple):
    """The latest trials with their bases, as warm starts, and counts of all so far."""

    trials: Float[Any, "trial 4"]
    bases: Basis
    solved: Int[Any, ""]
    unsolved: Int[Any, ""]

    @classmethod
    def empty(cls, design: Design) -> "Memory":
        basis = Basis.empty(*design.rows.shape)
        count = 0 if design.wide else REMEMBERED  # a GPU's ADMM gains nothing from a warm start
        bases = jax.tree.map(lambda index: np.tile(index, (count, 1)), basis)
        return cls(np.full((count, 4), 1e3), bases, np.int32(0), np.int32(0))


class Search(NamedTuple):
    population: rex.Population
    log_c: Float[Any, ""]
    memory: Memory


class Orders(NamedTuple):
    """One call's work for a gene: first some batches of trials, then some generations."""

    trials: Float[Any, "batch member 4"]
    batches: Int[Any, ""]
    draws: rex.Draws
    generations: Int[Any, ""]


def peak_production(gene: Gene, beta: Float[Array, "*batch"]) -> Float[Array, "*batch"]:
    """The least α that clips no point from above. It takes host arrays too."""
    production = gene.known * (gene.slope + beta[..., None] * gene.level)
    return production.max(-1).clip(0.01 * beta)


def negligible_error(gene: Gene) -> Float[Array, ""]:
    """An S that is an exact fit for all purposes. It takes host arrays too."""
    return 1e-12 * (gene.slope**2).sum(-1) + 1e-24 * (gene.level**2).sum(-1) + 1e-300


def converged(population: rex.Population, gene: Gene, tolerance: Array | float) -> Bool[Array, ""]:
    """Whether half the members are as good as the best. It takes host arrays too."""
    margin = population.least + tolerance * (population.least + negligible_error(gene))
    near = population.values <= margin[..., None]
    return (2 * near.sum(-1) >= near.shape[-1]) & (tolerance > 0)


def pose(
    rules: Rules, gene: Gene, trial: Float[Array, "4"]
) -> tuple[Program, Callable[[Outcome], TrialResult]]:
    """The inner L1 program for the weights, and what judges its solution."""
    beta, weight = jnp.exp(trial[1]), gene.known * at(rules.subsets, trial[3].astype(jnp.int32))
    alpha = jnp.exp(trial[0]) * jnp.where(rules.relative, peak_production(gene, beta), 1)
    production = gene.slope + beta * gene.level
    share = jnp.clip(production / alpha, CLIP, 1 - CLIP)
    trust = 4 * share * (1 - share)
    over = weight * jnp.where(share <= 0.5, jnp.sqrt(trust), trust)
    under = weight * jnp.where(share <= 0.5, trust, jnp.sqrt(trust))
    factor = 2 * jnp.exp(trial[2]) / jnp.maximum((over + under).sum(), CLIP)
    logit, penalty = jnp.log(share / (1 - share)), gene.penalty / rules.design.scale

    def judge(outcome: Outcome) -> TrialResult:
        squares = (production - alpha * jax.nn.sigmoid(outcome.residual + logit)) ** 2
        errors = (weight * squares).sum(), ((gene.known - weight) * squares).sum()
        return TrialResult(*errors, alpha, outcome.value / rules.design.scale)

    return Program(logit, factor * over, factor * under, penalty), judge


def _solve_batch(
    rules: Rules, gene: Gene, trials: Float[Array, "member 4"], count: Array, memory: Memory
) -> tuple[TrialResult, Memory]:
    """The first `count` trials in turn, each from the basis of the nearest one solved."""

    def solve(i: Array, state: tuple[TrialResult, Memory]) -> tuple[TrialResult, Memory]:
        (fits, memory), trial = state, at(trials, i)
        program, judge = pose(rules, gene, trial)
        offset = memory.trials - trial
        nearest = argmax(1 / ((offset[:, :3] ** 2).sum(1) + (offset[:, 3] != 0) + 1e-300))
        outcome = simplex(rules.design, program, _get(memory.bases, nearest))
        latest, bases = _put(memory[:2], (trial, outcome.basis), memory.solved % REMEMBERED)
        memory = Memory(latest, bases, memory.solved + 1, memory.unsolved + ~outcome.optimal)
        return _put(fits, judge(outcome), i), memory

    return lax.fori_loop(0, count, solve, (_blank_fits(gene, trials), memory))


def _advance_gene(
    rules: Rules, gene: Gene, search: Search, orders: Orders, keep_parents: bool
) -> tuple[Search, TrialResult]:
    """Carry out the orders. Each turn solves one batch, so that the solver is compiled once."""
    members, parents = orders.trials.shape[1], orders.draws.parents.shape[1]

    def turn(state: tuple) -> tuple:
        clock, population, memory, previous, answers = state
        listed, breeding = clock < 0, (clock >= 0) & (clock % 2 == 1)
        draws = _get(orders.draws, clock // 2)
        mirrored = jnp.resize(rex.reflections(population, draws), (members, 2))
        brood = rex.children(population, draws, previous[:parents], rules.box)
        rest = jnp.broadcast_to(jnp.stack([search.log_c, 0.0]), (members, 2))
        trials = jnp.hstack([jnp.where(breeding, brood, mirrored), rest])
        trials = jnp.where(listed, at(orders.trials, clock + orders.batches), trials)
        count = jnp.where(listed | breeding, members, parents)
        fits, memory = _solve_batch(rules, gene, trials, count, memory)
        following = rex.survivors(population, draws, brood, fits.error, keep_parents)
        population = jax.tree.map(partial(jnp.where, breeding), following, population)
        answers = _put(answers, fits, jnp.minimum(clock, 0) + orders.batches)
        return clock + 1, population, memory, fits.error, answers

    def busy(state: tuple) -> Bool[Array, ""]:
        clock, population = state[:2]
        searching = (clock < 2 * orders.generations) & ~converged(population, gene, rules.tolerance)
        return (clock < 0) | searching

    # The generations write their answers to a spare batch, after those that were asked for.
    answers = _blank_fits(gene, jnp.pad(orders.trials, ((0, 1), (0, 0), (0, 0))))
    start = -orders.batches, search.population, search.memory, jnp.zeros(members), answers
    _, population, memory, _, answers = lax.while_loop(busy, turn, start)
    return Search(population, search.log_c, memory), answers


def _advance(
    rules: Rules, genes: Gene, searches: Search, orders: Orders, *, keep_parents: bool
) -> tuple[Search, TrialResult]:
    def one(member: tuple[Gene, Search, Orders]) -> tuple[Search, TrialResult]:
        return _advance_gene(rules, *member, keep_parents)

    return lax.map(one, (genes, searches, orders))


_advance_narrow = single_kernel(_advance, static_argnames=("keep_parents",))


def advance(
    rules: Rules, genes: Gene, searches: Search, orders: Orders, keep_parents: bool
) -> tuple[Search, TrialResult]:
    """Carry out the orders for a block of genes, in one jitted call."""
    return jax.device_get(
        _advance_narrow(rules, genes, searches, orders, keep_parents=keep_parents)
    )


def _blank_fits(gene: Gene, trials: Float[Array, "*batch 4"]) -> TrialResult:
    zeros = jnp.zeros(trials.shape[:-1])
    return TrialResult(zeros, zeros, zeros, jnp.zeros((*zeros.shape, len(gene.penalty))))


def _get(tree: Any, index: Int[Array, ""]) -> Any:
    return jax.tree.map(partial(at, index=index), tree)


def _put(tree: Any, entry: Any, index: Int[Array, ""]) -> Any:
    return jax.tree.map(partial(lax.dynamic_update_index_in_dim, index=index, axis=0), tree, entry)
