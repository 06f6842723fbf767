"""The one place that chooses how wide a batch is."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax


def usable_cores() -> int:
    """The cores that this process may use, which on a cluster are few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Hardware:
    """What batches are shaped for. It is hashable, so it can be a static argument of `jit`.

    Attributes:
        wide: whether to `vmap` over as much as fits, as a GPU wants. A vmapped loop waits for its
            slowest member, so a CPU does better with small batches.
        memory: the bytes that a run may use.
    """

    wide: bool = False
    memory: int = 4 * 2**30

    @classmethod
    def detect(cls, memory: int | None = None) -> "Hardware":
        """The default device, with a budget of three quarters of its memory unless one is given."""
        device = jax.local_devices()[0]
        wide = device.platform != "cpu"
        if wide:
            total = device.memory_stats()["bytes_limit"]
        elif hasattr(os, "sysconf"):
            total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        else:
            total = 8 * 2**30
        return cls(wide, memory or total * 3 // 4)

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
