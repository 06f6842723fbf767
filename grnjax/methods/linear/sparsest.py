"""Searches for the member of least L1 norm, its mass, in a batch of parallel affine families.

Row b's family is `start[b]` plus any vector orthogonal to `basis`. The rows share their random
numbers, so a step along the family is drawn once and costs each row only elementwise work. NumPy
draws them: JAX's generator would take longer to compile than most searches take to run.
Members are in single precision and in units of their start's length until `lightest` picks one.
"""

from functools import partial
from typing import Any, Literal, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from grnjax.solvers.hardware import Hardware

Heuristic = Literal["gfa", "ga", "sa"]
Rows = Float[Array, "row entry"]
Members = Float[Array, "member row entry"]

# The generations of one compiled call.
STRETCH = 50
REGROUP_EVERY = 10
_CROSSOVER = 0.8


class Families(NamedTuple):
    """A batch of families.

    Attributes:
        start: each row's member of least length.
        basis: orthonormal columns, or zero ones as padding.
        free: false for the entries that are held at 0.
    """

    start: Float[np.ndarray, "row entry"]
    basis: Float[np.ndarray, "entry rank"]
    free: Bool[np.ndarray, " entry"]

    @property
    def dimension(self) -> int:
        return int(self.free.sum() - self.basis.any(0).sum())

    def along(self, vectors: Any) -> Any:
        """The part of each vector that stays in the family."""
        flat = vectors.reshape(-1, vectors.shape[-1])
        return (flat * self.free - flat @ self.basis @ self.basis.T).reshape(vectors.shape)

    def single(self) -> "Families":
        """The same directions in single precision, without the rows."""
        return Families(self.start[:0], self.basis.astype(np.float32), self.free)

    def directions(self) -> Float[np.ndarray, "entry entry"]:
        """Orthonormal rows that span the family, padded with zero ones."""
        values, vectors = np.linalg.eigh(self.along(np.eye(len(self.free))))
        return (vectors * (values > 0.5)).T


class Tuning(NamedTuple):
    """A generation weighs `population` members of each row. The last four are the GFA's."""

    search: Heuristic
    generations: int
    population: int
    groups: int
    pace: float
    rotation: float
    descent: float


class Draws(NamedTuple):
    """The GFA's random numbers for a stretch. A kick is `pool[pick] * size`."""

    pool: Float[np.ndarray, "kick entry"]
    picks: Int[np.ndarray, "generation member"]
    sizes: Float[np.ndarray, "generation member"]
    orders: Int[np.ndarray, "regrouping member"]


def scatter(families: Families, tuning: Tuning, random: np.random.Generator) -> Any:
    """The first members, which include the start. An annealing chain's are its best and last."""
    offsets = families.along(random.uniform(-1, 1, (tuning.population, len(families.free))))
    offsets[0] = 0
    offsets = offsets[[0, 0]] if tuning.search == "sa" else offsets * _crowding(families)
    return (families.start / _lengths(families) + offsets[:, None]).astype(np.float32)


def evolve(
    families: Families, members: Any, done: int, tuning: Tuning, random: np.random.Generator
) -> Members:
    """The members after the `STRETCH` generations that follow the first `done`."""
    count, spreads = min(STRETCH, tuning.generations - done), schedule(families, done, tuning)
    shape = STRETCH, tuning.population, len(families.free)
    # A GPU's default precision would let the members drift out of the family.
    with jax.default_matmul_precision("highest"):
        if tuning.search == "gfa":
            draws, single = draw_kicks(families, tuning, random), families.single()
            settings = tuning.pace, tuning.descent or None, tuning.groups
            return _attract(single, members, spreads, draws, count, *settings)
        normal = random.standard_normal(shape, np.float32)
        if tuning.search == "sa":
            allowances = random.standard_exponential(shape[:2], np.float32)
            return _anneal(members, spreads, families.single().along(normal), allowances, count)
        entrants = random.integers(tuning.population, size=(STRETCH, 2, 2, tuning.population))
        blends = 2 * random.random(shape, np.float32) - 0.5
        blends *= random.random((*shape[:2], 1)) < _CROSSOVER
        mutations = normal * (random.random(shape, np.float32) < 1 / families.dimension)
        directions = families.directions().astype(np.float32)
        return _breed(directions, members, spreads, entrants, blends, mutations, count)


def lightest(families: Families, members: Any) -> Float[np.ndarray, "row entry"]:
    """Each row's member of least mass, at its true scale and exactly in the family."""
    members = np.asarray(members)
    best = members[_mass(members).argmin(0), np.arange(members.shape[1])] * _lengths(families)
    return (families.start + families.along(best)) * families.start.any(1, keepdims=True)


def schedule(families: Families, done: int, tuning: Tuning) -> Any:
    """The size of each generation's steps, which falls a thousandfold over the search."""
    times = (done + np.arange(STRETCH)) / tuning.generations
    return (0.3 * 0.001**times * _crowding(families)).astype(np.float32)


def draw_kicks(families: Families, tuning: Tuning, random: np.random.Generator) -> Draws:
    """A new direction for every kick would cost as much as the search, so they share a pool."""
    shape, count = (STRETCH, tuning.population), 4 * tuning.population
    pool = families.single().along(random.standard_normal((count, len(families.free)), np.float32))
    sizes = (random.random(shape) < tuning.rotation) * random.choice([-1, 1], shape)
    # In many dimensions a random kick rarely helps, and would drown the descent.
    sizes = sizes * (_crowding(families) if tuning.descent else 1)
    order = np.tile(np.arange(tuning.population), (STRETCH // REGROUP_EVERY, 1))
    picks, orders = random.integers(count, size=shape), random.permuted(order, axis=1)
    return Draws(pool, picks, sizes.astype(np.float32), orders)


def _crowding(families: Families) -> float:
    """Keeps a step's whole length from growing beyond eight dimensions."""
    return (8 / max(families.dimension, 8)) ** 0.5


def _lengths(families: Families) -> Float[np.ndarray, "row 1"]:
    return np.maximum(np.linalg.norm(families.start, axis=1, keepdims=True), 1e-300)


def _mass(members: Any) -> Any:
    return abs(members).sum(-1)


@partial(jax.jit, static_argnames="groups")
def _attract(
    families: Families,
    dusts: Members,
    spreads: Float[Array, " generation"],
    draws: Draws,
    count: int,
    pace: float,
    descent: float | None,
    groups: int,
) -> Members:
    """The gravitation field: each dust moves towards the lightest of its group, which stays."""
    size, shape = len(dusts) // groups, dusts.shape

    def generation(number: Array, dusts: Float[Array, "group dust row entry"]) -> Array:
        winners = _mass(dusts).argmin(1, keepdims=True)[..., None]
        centres = jnp.take_along_axis(dusts, winners, 1, mode="promise_in_bounds")
        kicks = draws.pool[draws.picks[number]] * draws.sizes[number, :, None]
        steps = kicks.reshape(groups, size, 1, -1)
        if descent is not None:
            # A group straddles the kinks of the mass, so its mean slope points along the valley.
            slope = jnp.copysign(1, dusts).mean(1)
            steps = steps - descent * families.along(slope)[:, None]
        moves = jnp.arange(size)[:, None, None] != winners
        return dusts + pace * (centres - dusts) + steps * (spreads[number] * moves)

    def regroup(number: Array, dusts: Members) -> Members:
        first, grouped = number * REGROUP_EVERY, dusts[draws.orders[number]]
        grouped = grouped.reshape(groups, size, *shape[1:])
        last = jnp.minimum(first + REGROUP_EVERY, count)
        return jax.lax.fori_loop(first, last, generation, grouped).reshape(shape)

    return jax.lax.fori_loop(0, len(draws.orders), regroup, dusts)


@jax.jit
def _breed(
    directions: Float[Array, "direction entry"],
    members: Members,
    spreads: Float[Array, " generation"],
    entrants: Int[Array, "generation parent rival member"],
    blends: Float[Array, "generation member direction"],
    mutations: Float[Array, "generation member direction"],
    count: int,
) -> Members:
    """The genetic algorithm: tournaments, blended and mutated coordinates, and one survivor."""
    rows = jnp.arange(members.shape[1])

    def generation(number: Array, members: Members) -> Members:
        masses = _mass(members)
        a, b = (
            members[jnp.where(masses[one] <= masses[other], one[:, None], other[:, None]), rows]
            for one, other in entrants[number]
        )
        change = blends[number, :, None] * ((b - a) @ directions.T)
        change += spreads[number] * mutations[number, :, None]
        return (a + change @ directions).at[0].set(members[masses.argmin(0), rows])

    return jax.lax.fori_loop(0, count, generation, members)


@jax.jit
def _anneal(
    chain: Members,
    spreads: Float[Array, " generation"],
    kicks: Float[Array, "generation member entry"],
    allowances: Float[Array, "generation member"],
    count: int,
) -> Members:
    """Simulated annealing: Metropolis steps, whose size is also the temperature."""

    def propose(number: Array, state: tuple[Rows, Rows]) -> tuple[Rows, Rows]:
        (best, point), place = state, jnp.divmod(number, kicks.shape[1])
        proposal = point + spreads[place[0]] * kicks[place]
        mass = _mass(proposal)[:, None]
        accepted = mass <= _mass(point)[:, None] + spreads[place[0]] * allowances[place]
        best = jnp.where(mass < _mass(best)[:, None], proposal, best)
        return best, jnp.where(accepted, proposal, point)

    return jnp.stack(jax.lax.fori_loop(0, count * kicks.shape[1], propose, (chain[0], chain[1])))


@partial(jax.jit, static_argnames="hardware")
def solve_exactly(families: Families, hardware: Hardware) -> tuple[Rows, Bool[Array, " row"]]:
    """The optimum of each row as a linear programme, and whether it was reached."""
    from grnjax.solvers.l1.solve import l1_solve

    entries, rank = families.basis.shape
    # No multiplier of an orthonormal constraint exceeds √entries, so this price enforces them.
    price = 2 * entries**0.5

    def solve(start: Float[Array, " entry"]) -> tuple[Array, Array]:
        length = jnp.maximum(jnp.linalg.norm(start), 1e-300)
        wanted = start @ families.basis / length
        found = l1_solve(families.basis.T, wanted, price, price, penalty=1.0, hardware=hardware)
        return found.value * length, found.ok

    return hardware.map(solve, families.start, 64 * rank * (rank + entries))
