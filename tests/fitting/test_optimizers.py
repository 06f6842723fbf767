"""Training with optax, its record, and the public loss."""

import json
from dataclasses import replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy.integrate import solve_ivp
from scipy.special import expit, huber
from typer.testing import CliRunner

import grnjax as gj
from grnjax.cli.app import app
from grnjax.fitting.optimizers import digest
from grnjax.fitting.penalties import influence, penalty
from grnjax.fitting.trainer import Trainer
from tests.fitting.circuit import BIAS, DECAY, GENES, RATE, WEIGHT

ADAM = {"optimizer": "adam", "learning_rate": 0.05, "updates": 600, "batch": 3, "holdout": 0}
BOUNDS = {"decay[G3]": (None, 1.2)}


def test_adam_on_minibatches_resumes_keeps_bounds_and_is_recorded_and_repeated(
    network, tmp_path, interrupt
):
    source = gj.fit_network(network.data, "vohradsky", edges=network.called, bounds=BOUNDS, **ADAM)
    model = source.fitted
    np.testing.assert_allclose(model.decay[:2], DECAY[:2], rtol=0.15)
    np.testing.assert_allclose(model.decay[2], 1.2, rtol=0.02)
    assert model.decay[2] <= 1.2 + 1e-9 and ((model.weight != 0) == (WEIGHT != 0)).all()
    source.save(tmp_path / "first")
    assert eqx.tree_equal(gj.repeat(tmp_path / "first").fitted, model)

    network.save(run := tmp_path / "run")
    lines = [f"{key} = {value!r}" for key, value in (ADAM | {"model": "vohradsky"}).items()]
    (config := tmp_path / "fit.toml").write_text(
        "\n".join([*lines, "[bounds]", "'decay[G3]' = [-inf, 1.2]"])
    )
    command = ["fit", str(run), "--config", str(config), "--workers", "1"]
    begun = interrupt(Trainer, 6)
    assert CliRunner().invoke(app, command).exit_code == 130
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert begun[6].moments is not None
    np.testing.assert_allclose(gj.load(run).fitted.weight, model.weight, rtol=0.05)
    events = [json.loads(line) for line in result.stderr.splitlines()]
    assert any(event["event"] == "progress" and event.get("loss", 0) > 0 for event in events)
    record = json.loads((run / "run.json").read_bytes())["fit"]
    assert record.items() >= (ADAM | {"bounds": {"decay[G3]": [None, 1.2]}}).items()


def test_a_checkpoint_tells_optimisers_apart_by_what_they_compute():
    model = gj.Vohradsky(WEIGHT)
    made = [optax.adam(0.1), optax.adam(0.1), optax.adam(0.2), optax.sgd(0.1)]
    first, *others = (digest(optimizer, model) for optimizer in made)
    assert [other == first for other in others] == [True, False, False]
    with pytest.raises(gj.InputError, match="optimizer='lbfgs'"):
        digest(optax.lbfgs(), model)


def test_the_loss_and_its_gradient_match_scipy_and_minibatches_average_to_it(network, x64):
    levels = network.data.levels.copy()
    levels[[3, 17], [0, 2]] = np.nan
    data = replace(network.data, levels=levels)

    def by_scipy(decay):
        def field(t, x):
            return RATE * expit(x @ WEIGHT + BIAS) - decay * x

        runs = [
            solve_ivp(field, (0, 3.5), levels[s.samples[0]], t_eval=s.times, rtol=1e-10, atol=1e-12)
            for s in data.series
        ]
        return np.nansum(huber(3, (np.hstack([run.y for run in runs]).T - levels) / 0.02))

    def model(decay):
        return gj.Vohradsky(WEIGHT, BIAS, RATE, decay, genes=GENES)

    loss, decay, move = gj.Loss(data, model(DECAY), noise=0.02, steps=16), 1.1 * DECAY, 1e-5 * DECAY
    on = jax.jit(jax.value_and_grad(lambda decay, series: loss(model(decay), series)))
    values, gradients = zip(*(on(decay, jnp.array([number])) for number in range(5)), strict=True)
    np.testing.assert_allclose(np.mean(values), by_scipy(decay), rtol=1e-4)
    difference = (by_scipy(decay + move) - by_scipy(decay - move)) / 2
    np.testing.assert_allclose(np.mean(gradients, 0) @ move, difference, rtol=1e-4)


def test_the_default_noise_is_that_of_the_measurements():
    times, noise = np.arange(400.0) ** 1.1, np.array([0.1, 0.3])
    levels = (
        3 + np.sin(times / 60)[:, None] + noise * np.random.default_rng(0).normal(size=(400, 2))
    )
    data, model = gj.Expression.from_series([(times, levels)]), gj.Vohradsky(np.eye(2))
    expected = gj.Loss(data, model, noise=noise).deviation
    np.testing.assert_allclose(gj.Loss(data, model).deviation, expected, rtol=0.15)


@pytest.mark.parametrize("loss", ["robust", "squared", "absolute"])
def test_an_errors_weight_is_the_slope_of_its_penalty(loss):
    squares = np.array([0.001, 0.5, 8, 10, 400])
    slope = (penalty(loss, squares + 1e-6) - penalty(loss, squares - 1e-6)) / 2e-6
    np.testing.assert_allclose(influence(loss, squares), slope, rtol=1e-5)
