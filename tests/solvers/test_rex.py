import jax
import jax.numpy as jnp
import numpy as np
import pytest

from grnjax.solvers import rex

pytestmark = pytest.mark.usefixtures("x64")


def minimise(objective, box, generations, keep_parents=True):
    rng, dimension = np.random.default_rng(0), len(box.lower)
    points = box.sample(rng, 20 * dimension)
    draws = rex.Draws.sample(rng, generations, len(points), 3 * dimension, dimension)

    def advance(population, draw):
        return rex.generation(objective, population, draw, box, keep_parents), population.least

    return jax.lax.scan(advance, rex.Population.of(points, np.array(objective(points))), draws)


@pytest.mark.parametrize("keep_parents", [True, False])
def test_it_follows_rosenbrocks_valley_and_never_loses_its_best(keep_parents):
    def rosenbrock(x):
        return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(1)

    box = rex.Box(np.full(5, -2.0), np.full(5, 2.0))
    population, history = minimise(rosenbrock, box, 3000, keep_parents)
    np.testing.assert_allclose(population.best, 1, atol=1e-5)
    assert (np.diff(history) <= 0).all()


def test_it_stays_in_the_box_and_avoids_nan():
    def slope(x):
        return jnp.where(x[:, 0] < 0.2, jnp.nan, -x[:, 0])

    population, _ = minimise(slope, rex.Box(np.zeros(1), np.ones(1)), 200)
    assert population.best == 1 and population.least == -1
