"""The processors that JAX finds, and the rule that gives a job to the CPU or the GPU."""

import os
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal, NamedTuple, get_args

import jax

from grnjax.errors import require, unknown_name
from grnjax.solvers.computation import Cost

Device = Literal["auto", "cpu", "gpu"]

GPU_START_SECONDS = 20.0
"""What a GPU must win back: waking it, and compiling for it."""
_UNREPORTED_MEMORY = 4 * 2**30


def usable_cores() -> int:
    """The cores that this process may use, which on a cluster are few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def gpus() -> list[Any]:
    return [device for device in jax.local_devices() if device.platform != "cpu"]


def cpus() -> list[Any]:
    try:
        return jax.local_devices(backend="cpu")
    except RuntimeError:  # JAX_PLATFORMS leaves it out
        return jax.local_devices()[:1]


def default_device() -> Any:
    chosen = jax.default_device.value
    return jax.local_devices(backend=chosen)[0] if isinstance(chosen, str | None) else chosen


def using(device: Any) -> AbstractContextManager[Any]:
    """Compute on `device` in this thread. Naming the default would only compile all anew."""
    return nullcontext() if device == default_device() else jax.default_device(device)


def host_memory() -> int:
    """Three quarters of the machine's memory."""
    if not hasattr(os, "sysconf"):
        return 6 * 2**30
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") * 3 // 4


def gpu_memory(device: Any) -> int:
    """JAX's own limit, which is three quarters of the card. Some allocators report none."""
    return (device.memory_stats() or {}).get("bytes_limit") or _UNREPORTED_MEMORY


class Machine(NamedTuple):
    """What can work on a job: this machine, or a cluster. `gpu_memory` is that of one GPU."""

    cores: int
    gpus: int = 0
    gpu_name: str = ""
    gpu_memory: int = 0

    @classmethod
    def here(cls, workers: int | None = None) -> "Machine":
        cores, cards = workers or usable_cores(), gpus()[:workers]
        if not cards:
            return cls(cores)
        return cls(cores, len(cards), cards[0].device_kind, min(map(gpu_memory, cards)))

    def takes_gpu(self, device: Device, cost: Cost | None) -> bool:
        """Whether a job goes to the GPU: if asked, or else if it fits and should end sooner."""
        if device not in get_args(Device):
            raise unknown_name("device", str(device), get_args(Device))
        require(
            device != "gpu" or self.gpus,
            "JAX finds no GPU. Install grnjax[cuda], or grnjax[cuda12] for an NVIDIA driver before "
            "580, where the run takes place; or leave out --device (in Python, device=).",
        )
        if device != "auto" or cost is None or not self.gpus:
            return device == "gpu"
        on_cpu = cost.seconds / min(self.cores, cost.tasks)
        on_gpu = GPU_START_SECONDS + cost.gpu_seconds / min(self.gpus, cost.tasks)
        return on_gpu < on_cpu and cost.memory <= self.gpu_memory
