"""A layer on two devices. Their number is fixed when JAX starts, so this has its own process."""

import subprocess
import sys

PROGRAM = """
import equinox as eqx, jax, numpy as np, pytest
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
import grnjax as gj

model = gj.Linear.from_edges([(0, 0)], -1.0)
grid, steady = gj.Layer(model, (0, 1), steps=16), gj.Layer(model)


def mapped(layer, starts):
    return jax.vmap(layer)(starts).levels[:, -1]


def by_hand(layer, starts):
    return jax.shard_map(mapped, in_specs=(P(), P("cell")), out_specs=P("cell"))(layer, starts)


with jax.set_mesh(jax.make_mesh((2,), ("cell",))):
    starts = jax.device_put(np.array([[1], [2], [3], [4]], "f4"), P("cell"))
    gradient = eqx.filter_jit(eqx.filter_grad(lambda layer: by_hand(layer, starts).sum()))(grid)
    np.testing.assert_allclose(gradient.model.free_weight, 10 / np.e, rtol=1e-4)
    assert jax.jit(mapped).trace(steady, starts).out_info.sharding.spec == P("cell")
    with pytest.raises(gj.InputError, match="Give steps="):
        jax.jit(by_hand).trace(steady, starts)
"""


def test_a_sharded_batch_has_the_whole_gradient_or_says_why_not():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
