"""A tree's parameters, by the paper's hill climb or by Levenberg-Marquardt."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from grnjax.methods.s_system.levenberg import Quadratic, levenberg_marquardt
from grnjax.methods.s_system.stree.courses import Courses
from grnjax.methods.s_system.stree.integration import Stepping, errors, sensitivities, simulate
from grnjax.methods.s_system.stree.trees import Rules, Trees, with_rates
from grnjax.methods.s_system.system import Terms
from grnjax.solvers.hardware import Hardware


class Objective(NamedTuple):
    """The misfit: for each group of genes, count * ln(mean squared error + floor), plus priors.

    Attributes:
        stepping: how finely trees are integrated for a polish.
        together: which genes share one variance.
        floor: the mean squared error below which fits count as equally good.
        centre, precision: a normal prior on the terms.
        start_range: how far the log of a starting level may move from the measured one.
    """

    courses: Courses
    stepping: Stepping
    together: Float[np.ndarray, "gene gene"]
    floor: Float[np.ndarray, ""]
    centre: Terms
    precision: Terms
    start_range: Float[np.ndarray, ""]


def evaluate(objective: Objective, stepping: Stepping, trees: Trees) -> Trees:
    """The trees with their errors, as the hill climb finds them."""
    arguments = _single((objective.courses, stepping, *_batch_last(trees)))
    return _with_error(objective, trees, _errors(*arguments))


def levels(objective: Objective, trees: Trees) -> Float[np.ndarray, "time gene series tree"]:
    return np.exp(_simulate(objective.courses, objective.stepping, *_batch_last(trees))[0])


def hill_climb(
    objective: Objective,
    stepping: Stepping,
    trees: Trees,
    rules: Rules,
    factors: Float[np.ndarray, "gene 2"],
    step_size: float,
    rng: np.random.Generator,
) -> Trees:
    """Give each parameter in turn one normal step, and keep it if the error falls."""
    slots, used = _slots(trees, rules)
    steps = step_size * rng.normal(size=used.shape) * used
    # A step is in the rate itself, not in its log, and before any known factor.
    units = np.concatenate([factors[..., None], np.zeros(rules.allowed.shape)], -1).ravel()
    box = rules.lower.ravel()[slots.T], rules.upper.ravel()[slots.T]
    moves = (slots.T, steps.T, units[slots.T], *box)
    arguments = _single((objective.courses, stepping, *_batch_last(trees), moves))
    terms, error = _climb(*arguments, used.sum(1).max())
    terms = np.clip(np.moveaxis(np.array(terms), -1, 0), rules.lower, rules.upper)
    return _with_error(objective, trees._replace(terms=terms), error)


def polish(
    objective: Objective, trees: Trees, rules: Rules, max_steps: int, hardware: Hardware
) -> Trees:
    """Fit each tree's parameters, and its starting levels if they may move."""
    slots, used = _slots(trees, rules)
    batch = (trees.terms, trees.starts, slots, *(b.ravel()[slots] * used for b in rules[-2:]))
    fits = _polish_all(objective, batch, np.int64(max_steps), hardware)
    terms, starts, misfit = map(np.array, fits)
    trees = trees._replace(terms=terms, starts=starts)
    error = np.array(_errors(objective.courses, objective.stepping, *_batch_last(trees)))
    return trees._replace(error=error, misfit=np.where(np.isfinite(error), misfit, np.inf))


def expand_all(objective: Objective, terms: Terms, starts: np.ndarray) -> Quadratic:
    """The misfit near a tree: in every entry of its terms, present or not, then in its starts."""
    model = _expand_jit(objective, terms, starts, np.arange(terms.size))
    return jax.tree.map(np.asarray, model)


def _with_error(objective: Objective, trees: Trees, error: Array) -> Trees:
    count, values = objective.courses.value_count, np.array(error, float)
    return trees._replace(error=values, misfit=count * np.log(values / count + objective.floor))


def _single(arguments: tuple) -> tuple:
    """In single precision, which is ample for a coarse search and takes half of the time."""
    return jax.tree.map(lambda x: x.astype(np.float32) if x.dtype == float else x, arguments)


def _batch_last(trees: Trees) -> tuple[np.ndarray, np.ndarray]:
    return np.moveaxis(trees.terms, 0, -1), np.moveaxis(trees.starts, 0, -1)


def _slots(trees: Trees, rules: Rules) -> tuple[Int[np.ndarray, "tree slot"], np.ndarray]:
    """Where each tree's parameters lie in its flattened terms, padded with absent leaves."""
    present = with_rates(trees.leaves).reshape(trees.size, -1)
    slots = np.argsort(~present, axis=1, kind="stable")[:, : rules.most.size + rules.max_leaves]
    return slots, np.take_along_axis(present, slots, 1)


@jax.jit
def _climb(
    courses: Courses, stepping: Stepping, terms: Array, starts: Array, moves: tuple, count: Array
) -> tuple[Array, Array]:
    flat = terms.reshape(-1, terms.shape[-1])

    def attempt(number: Array, carry: tuple[Array, Array]) -> tuple[Array, Array]:
        best, best_error = carry
        slot, step, unit, lower, upper = (array[number] for array in moves)
        # Attempt -1 changes nothing: it finds the error to beat.
        chosen = (jnp.arange(len(flat))[:, None] == slot) & (step != 0) & (number >= 0)
        old = jnp.sum(chosen * best, 0)
        new = jnp.where(unit > 0, jnp.log(jnp.maximum(jnp.exp(old) + unit * step, 0)), old + step)
        trial = jnp.where(chosen, jnp.clip(new, lower, upper), best)
        error = errors(courses, stepping, trial.reshape(terms.shape), starts)
        return jnp.where(error < best_error, trial, best), jnp.minimum(error, best_error)

    flat, error = jax.lax.fori_loop(-1, count, attempt, (flat, jnp.full_like(flat[0], jnp.inf)))
    return flat.reshape(terms.shape), error


@eqx.filter_jit
def _polish_all(
    objective: Objective, batch: tuple, max_steps: Any, hardware: Hardware
) -> tuple[Array, Array, Array]:
    measured = objective.courses.starts.T.ravel()

    def polish_one(tree: tuple[Array, ...]) -> tuple[Array, Array, Array]:
        terms, starts, slots, lower, upper = tree

        def unpack(point: Array) -> tuple[Array, Array]:
            filled = terms.ravel().at[slots].set(point[: len(slots)]).reshape(terms.shape)
            return filled, point[len(slots) :].reshape(starts.T.shape).T

        fit = levenberg_marquardt(
            lambda point: _expand(objective, *unpack(point), slots),
            jnp.concatenate([terms.ravel()[slots], starts.T.ravel()]),
            jnp.concatenate([lower, measured - objective.start_range]),
            jnp.concatenate([upper, measured + objective.start_range]),
            max_steps=max_steps,
            rtol=0,
            atol=0.1,
        )
        return *unpack(fit.point), fit.model.cost

    width = batch[2].shape[1] + len(measured)
    return hardware.map(polish_one, batch, 32 * width * (objective.courses.levels.size + width))


def _expand(objective: Objective, terms: Array, starts: Array, slots: Array) -> Quadratic:
    courses, count = objective.courses, len(slots)
    logs, tangents, ok = sensitivities(courses, objective.stepping, terms, starts, slots)
    residuals = courses.weights * (jnp.exp(logs) - courses.levels)
    counts = jnp.sum(courses.weights > 0, (0, 2))
    squares = objective.together @ jnp.sum(residuals**2, (0, 2))
    variance = squares / jnp.maximum(objective.together @ counts, 1) + objective.floor
    scale = variance[:, None] ** -0.5
    jacobian = (scale * courses.weights * jnp.exp(logs))[..., None] * tangents

    def of_series(residuals: Array, jacobian: Array) -> Quadratic:
        return Quadratic.of_squares(residuals.ravel(), jacobian.reshape(residuals.size, -1))

    _, gradients, curvatures = jax.vmap(of_series, (2, 2))(scale * residuals, jacobian)
    # All series share the terms, and each has its own start.
    mixed = curvatures[:, count:, :count].reshape(starts.size, count)
    own = jnp.einsum("sij,st->sitj", curvatures[:, count:, count:], jnp.eye(len(curvatures)))
    shared = curvatures[:, :count, :count].sum(0)
    model = Quadratic(
        jnp.where(ok, jnp.sum(counts * jnp.log(variance)), jnp.inf),
        jnp.concatenate([gradients[:, :count].sum(0), gradients[:, count:].ravel()]),
        jnp.block([[shared, mixed.T], [mixed, own.reshape(starts.size, -1)]]),
    )
    offset = (terms - objective.centre).ravel()[slots], (starts - courses.starts).T.ravel()
    precision = objective.precision.ravel()[slots], jnp.ones(starts.size)
    return model.with_ridge(jnp.concatenate(offset), jnp.concatenate(precision))


_errors, _simulate, _expand_jit = jax.jit(errors), jax.jit(simulate), jax.jit(_expand)
