"""The one place that chooses how wide a batch is."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import jax

from grnjax.solvers import devices


@contextmanager
def computing(on_gpu: bool) -> Iterator[None]:
    """Work in float64 in this thread: on a GPU if one is wanted and there, or else on the CPU."""
    suitable = (on_gpu and devices.gpus()) or devices.cpus()
    default = devices.default_device()
    with jax.enable_x64(True), devices.using(default if default in suitable else suitable[0]):
        yield


@dataclass(frozen=True)
class Hardware:
    """What batches are shaped for. It is hashable, so it can be a static argument of `jit`.

    Attributes:
        wide: whether to `vmap` over as much as fits, as a GPU wants. A vmapped loop waits for its
            slowest member, so a CPU does better with small batches.
        memory: the bytes that a run may use on its device.
    """

    wide: bool = False
    memory: int = 4 * 2**30

    @classmethod
    def detect(cls, memory: int | None = None) -> "Hardware":
        """The default device, with a budget of three quarters of its memory unless one is given."""
        device = devices.default_device()
        wide = device.platform != "cpu"
        return cls(wide, memory or (devices.gpu_memory(device) if wide else devices.host_memory()))

    def batch_size(self, count: int, bytes_each: int, narrow: int = 1) -> int:
        """How many of `count` items to take at once: `narrow` on a CPU, all that fit on a GPU."""
        # XLA's temporaries and the other tasks need room too.
        fitting = self.memory // (4 * max(bytes_each, 1))
        return max(1, min(count, fitting, count if self.wide else narrow))

    def map(self, function: Callable[[Any], Any], xs: Any, bytes_each: int, narrow: int = 1) -> Any:
        """`function` over the leading axis of the pytree `xs`, in batches of `batch_size`."""
        count = len(jax.tree.leaves(xs)[0])
        size = self.batch_size(count, bytes_each, narrow)
        if size == count and (self.wide or count > 1):
            return jax.vmap(function)(xs)
        return jax.lax.map(function, xs, batch_size=size if size > 1 else None)
