"""Loops of many tiny operations, compiled for a CPU as one piece of machine code."""

from collections.abc import Callable
from typing import Any

import jax
from jax.experimental.xla_metadata import set_xla_metadata

# The hints below are XLA's own, with no promise of stability. Later releases get a plain `jit`.
_FIRST_UNTESTED_JAX = (0, 13)


def single_kernel(function: Callable[..., Any], static_argnames: tuple[str, ...]) -> Any:
    """`jax.jit` for the top level of a CPU computation that has no sort, scatter or LAPACK call.

    XLA normally schedules each operation on a thread pool, which for a simplex pivot costs three
    times the arithmetic. It avoids that only for the smallest loops; this asks for the same.
    """
    compiled = jax.jit(function, static_argnames=static_argnames)
    if jax.__version_info__ >= _FIRST_UNTESTED_JAX:
        return compiled

    def kernel(*args: Any, **static: Any) -> Any:
        results = compiled(*args, **static)
        return set_xla_metadata(results, xla_cpu_small_call="true", inlineable="false")

    no_library_calls = {"xla_cpu_experimental_ynn_fusion_type": ""}
    return jax.jit(kernel, static_argnames=static_argnames, compiler_options=no_library_calls)
