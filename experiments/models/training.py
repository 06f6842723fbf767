"""Train a neural vector field with optax, and predict series that it never saw."""

import equinox as eqx
import jax
import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.models.systems import measure, random_model
from grnjax.fitting.prediction import predict


class Neural(gj.AbstractModel):
    network: eqx.nn.MLP

    def vector_field(self, t, x, stimuli):
        return self.network(x) - x


if __name__ == "__main__":
    truth = random_model(5, 0)
    data, unseen = measure(truth, 40, 0.02, 0), measure(truth, 10, 0, 1)
    guess = Neural(eqx.nn.MLP(5, 5, 64, 1, jax.nn.tanh, key=jax.random.key(0)), genes=truth.genes)
    predictions = {
        "each gene's mean": data.levels.mean(0),
        "linear, every edge": predict(
            gj.fit(data, gj.Linear(-np.eye(5)), holdout=0, progress="off"), unseen
        ),
        "neural, by Adam": predict(gj.fit(data, guess, holdout=0, progress="off"), unseen),
    }
    rows = [
        {"model": name, "error": np.sqrt(np.mean((levels - unseen.levels) ** 2))}
        for name, levels in predictions.items()
    ]
    show("Root mean square error on 10 unseen series", rows)
