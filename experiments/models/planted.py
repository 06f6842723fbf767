"""Train an encoder, a network layer and a decoder end to end, and read the network off the layer.

Cell features set the genes' starting levels through an unknown linear map. Each gene is read out
at later times with an unknown gain and offset, and with noise.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

import grnjax as gj
from experiments.common import show
from experiments.models.systems import course, parameters_of, random_model

GENES, FEATURES, CELLS, BATCH, STEPS = 8, 16, 512, 32, 3000
TIMES = np.array([0, 0.5, 1, 2, 3])


class Pipeline(eqx.Module):
    encoder: eqx.nn.Linear
    layer: gj.Layer
    gain: jax.Array
    offset: jax.Array

    def __call__(self, features):
        levels = self.layer(jax.nn.sigmoid(self.encoder(features))).levels
        return self.gain * levels[1:] + self.offset


def loss(pipeline, features, readings):
    error = jnp.mean((jax.vmap(pipeline)(features) - readings) ** 2)
    return error + 1e-5 * jnp.abs(pipeline.layer.model.weight).sum()


OPTIMISER = optax.adam(optax.cosine_decay_schedule(0.03, STEPS))


@eqx.filter_jit
def update(pipeline, state, features, readings):
    gradient = eqx.filter_grad(loss)(pipeline, features, readings)
    change, state = OPTIMISER.update(gradient, state)
    return eqx.apply_updates(pipeline, change), state


def trial(seed):
    rng, truth = np.random.default_rng(seed), random_model(GENES, seed)
    features = rng.normal(size=(CELLS, FEATURES))
    starts = 1 / (1 + np.exp(-features @ rng.normal(0, 0.5, (FEATURES, GENES))))
    levels = np.array([course(parameters_of(truth), x, TIMES, rtol=1e-6)[1:] for x in starts])
    readings = levels * rng.uniform(0.5, 2, GENES) + rng.normal(0, 0.3, GENES)
    readings += 0.02 * rng.normal(size=readings.shape)

    others = ~np.eye(GENES, dtype=bool)
    layer = gj.Layer(gj.Vohradsky(np.zeros((GENES, GENES)), mask=others), TIMES, steps=2)
    encoder = eqx.nn.Linear(FEATURES, GENES, key=jax.random.key(seed))
    pipeline = Pipeline(encoder, layer, jnp.ones(GENES), jnp.zeros(GENES))
    state = OPTIMISER.init(eqx.filter(pipeline, eqx.is_inexact_array))
    for batch in rng.integers(CELLS, size=(STEPS, BATCH)):
        pipeline, state = update(pipeline, state, features[batch], readings[batch])

    found, planted = np.asarray(pipeline.layer.model.weight)[others], truth.weight[others]
    count = np.count_nonzero(planted)
    strongest = np.argsort(-np.abs(found))[:count]
    return {
        "seed": seed,
        "planted edges": count,
        "among as many strongest, with the right sign": np.sum((found * planted)[strongest] > 0),
        "correlation of weights": np.corrcoef(found, planted)[0, 1],
    }


if __name__ == "__main__":
    show("A planted network, recovered through a layer", [trial(seed) for seed in range(3)])
