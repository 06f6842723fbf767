"""Our Runge-Kutta step and its loops against diffrax, in the functions that call them.

diffrax is given the classical tableau, so that both sides do the same arithmetic. It replaces
the whole loop (`diffeqsolve`), or only the step (`solver.step`). Importing it is not timed.
"""

import sys
from functools import partial
from typing import ClassVar

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.models.systems import TIMES, edges_of, measure, random_model
from experiments.numerics.race import compiled, first_call, inferring, race
from grnjax.fitting import shooting
from grnjax.methods.s_system.stree import integration as stree
from grnjax.methods.s_system.stree import tuning
from grnjax.methods.s_system.stree.setup import Setup
from grnjax.models import grid, integration
from grnjax.synthetic.s_systems import SPECIMENS


class RK4(diffrax.AbstractERK):
    tableau: ClassVar = diffrax.ButcherTableau(
        c=np.array([1 / 2, 1 / 2, 1]),
        b_sol=np.array([1, 2, 2, 1]) / 6,
        b_error=np.zeros(4),
        a_lower=(np.array([1 / 2]), np.array([0, 1 / 2]), np.array([0, 0, 1.0])),
    )
    interpolation_cls: ClassVar = diffrax.ThirdOrderHermitePolynomialInterpolation.from_k

    def order(self, terms):
        return 4


def solver_step(field, t, state, size, unroll):
    """In a time that runs from 0 to 1, since diffrax has one step size for a whole state."""

    def scaled(share, state, _):
        return jax.tree.map(lambda slope: size * slope, field(t + share * size, state))

    ends = jnp.arange(2, dtype=size.dtype)
    return RK4(scan_kind="bounded").step(diffrax.ODETerm(scaled), *ends, state, None, None, False)[
        0
    ]


def solver_trial(field, t, state, size, unroll):
    """With a last slope that shows no error, since diffrax does not give its stages."""
    moved = solver_step(field, t, state, size, unroll)
    return moved, field(t + size, moved)


def solve_on_grid(field, state, times, args, steps, adjoint=None):
    """The states at `times`. A checkpoint for every step is diffrax's quickest gradient."""
    count = steps * (len(times) - 1)
    fine = times[:-1, None] + jnp.diff(times)[:, None] * jnp.arange(steps) / steps
    return diffrax.diffeqsolve(
        diffrax.ODETerm(field),
        RK4(),
        times[0],
        times[-1],
        None,
        state,
        args,
        saveat=diffrax.SaveAt(t0=True, steps=steps),
        stepsize_controller=diffrax.StepTo(jnp.append(fine, times[-1])),
        adjoint=adjoint or diffrax.RecursiveCheckpointAdjoint(count),
        max_steps=count,
        throw=False,
    ).ys


def diffrax_states(model, state, times, conditions, steps, noise, key):
    """`integrate` differentiates a grid in both modes, which only the direct adjoint allows."""
    return solve_on_grid(model, state, times, conditions, steps, diffrax.DirectAdjoint()), True


def diffrax_advance(model, state, t0, t1, conditions, steps):
    return solve_on_grid(model, state, jnp.stack([t0, t1]), conditions, steps)[-1]


def diffrax_errors(courses, stepping, terms, starts):
    """Four equal steps for a similar error, on plain levels since their logs are too stiff."""

    def field(t, levels, _):
        return levels * jnp.subtract(*stree._flows(courses, terms, jnp.log(levels)))

    times = jnp.cumulative_sum(courses.intervals[:, 0], include_initial=True)
    levels = solve_on_grid(field, jnp.exp(starts), times, None, 4)
    residuals = courses.weights[..., None] * (levels - courses.levels[..., None])
    return jnp.sum(residuals**2, (0, 1, 2))


def fixed_grid():
    model, starts = random_model(30, 0), np.random.default_rng(0).uniform(0, 1.2, (10, 30))

    def loss(model, starts):
        return jnp.sum(jax.vmap(lambda x: gj.integrate(model, x, TIMES, steps=4).levels)(starts))

    forms = {
        "diffeqsolve": (integration, "grid_states", diffrax_states),
        "solver.step": (grid, "rk4_trial", solver_trial),
    }
    for job, function in (("`integrate`", loss), ("Its gradient", eqx.filter_grad(loss))):
        build = partial(compiled, function, model, starts)
        yield from race(f"{job}, 30 genes × 10 series", build, forms, tolerance=1e-12)


def fitting():
    model = random_model(30, 0)
    fit = partial(gj.fit, measure(model, 10, 0.02, 0), "vohradsky", edges=edges_of(model))
    given = first_call(shooting, "pull_back", fit)
    forms = {
        "diffeqsolve": (shooting, "advance", diffrax_advance),
        "solver.step": (grid, "rk4_trial", solver_trial),
    }
    build = partial(compiled, shooting.pull_back, *given)
    yield from race("`fit`'s gradient, 30 genes × 10 series", build, forms, tolerance=1e-10)


def trees():
    data, method = gj.synthetic.s_system_benchmark("five").data, gj.STree.published()
    courses, true = Setup.of(method, gj.Problem.of(data)).objective.courses, SPECIMENS["five"].terms
    terms = true + 0.1 * np.random.default_rng(0).normal(size=(200, *true.shape)) * (true != 0)
    starts = np.repeat(courses.starts[..., None], len(terms), -1)
    given = tuning._single((courses, method.stepping, np.moveaxis(terms, 0, -1), starts))
    step = {"solver.step": (stree, "rk4_step", solver_step)}
    yield from race(
        "S-tree's fitness, 200 trees",
        lambda: compiled(tuning.errors, *given),
        {"diffeqsolve": (tuning, "errors", diffrax_errors), **step},
        outcome=np.median,
        tolerance=0.02,
    )
    data = gj.synthetic.s_system_benchmark("five", series=5).data
    objective, batch, _, hardware = first_call(tuning, "_polish_all", inferring(data, gj.STree()))
    build = partial(compiled, tuning._polish_all, objective, batch, np.int64(3), hardware)
    yield from race("S-tree's tuning, 12 trees", build, step, tolerance=1e-8)


JOBS = {job.__name__: job for job in (fixed_grid, fitting, trees)}
with jax.enable_x64(True):
    show("Runge-Kutta steps", [row for name in sys.argv[1:] or JOBS for row in JOBS[name]()])
