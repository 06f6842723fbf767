"""Solves whose inputs are spread over several devices."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import equinox as eqx
import jax
from jax.sharding import AbstractMesh, PartitionSpec

from grnjax.errors import InputError

Result = TypeVar("Result")


def on_mesh(solve: Callable[[Any], Result], inputs: Any) -> Result:
    """`solve(inputs)`, on whatever mesh the inputs lie."""
    arrays, rest = eqx.partition(inputs, eqx.is_array)
    types = [jax.typeof(leaf) for leaf in jax.tree.leaves(arrays) if isinstance(leaf, jax.Array)]
    meshes = jax.sharding.get_abstract_mesh(), *(kind.sharding.mesh for kind in types)
    mesh: AbstractMesh = next((mesh for mesh in meshes if not mesh.empty), meshes[0])
    varying = {axis for kind in types for axis in kind.manual_axis_type.varying}

    def varied(leaf: Any) -> Any:
        # Inside shard_map, a loop's state must vary from the first step, as all that it meets does.
        missing = varying - jax.typeof(leaf).manual_axis_type.varying
        return jax.lax.pcast(leaf, tuple(sorted(missing)), to="varying")

    def solved(arrays: Any) -> Result:
        return solve(eqx.combine(jax.tree.map(varied, arrays) if varying else arrays, rest))

    if not mesh.explicit_axes:
        return solved(arrays)
    # diffrax's loops cannot carry explicit shardings, so the compiler infers them in here.
    with jax.sharding.use_abstract_mesh(mesh):
        options = {"axes": mesh.explicit_axes, "out_sharding": PartitionSpec()}
        inferred: Any = jax.sharding.auto_axes(solved, **options)
        return inferred(arrays)


@contextmanager
def explaining_shard_map() -> Iterator[None]:
    """Gives the remedy when diffrax fails there. Some forward passes work, so none is refused."""
    try:
        yield
    except (AssertionError, TypeError, ValueError) as error:
        if isinstance(error, InputError) or not jax.sharding.get_abstract_mesh().manual_axes:
            raise
        raise InputError(
            "Adaptive steps and steady states run on diffrax, whose loops do not work inside "
            "shard_map or pmap. Give steps= for a fixed grid, or shard the batch and use jax.vmap."
        ) from error
