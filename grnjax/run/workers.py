"""Where steps run: a thread for each core or GPU of this machine."""

from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, ClassVar, NamedTuple, Protocol

import jax

from grnjax.data.expression import Expression
from grnjax.errors import require
from grnjax.solvers.computation import AbstractComputation
from grnjax.solvers.hardware import Hardware, usable_cores


class Runnable(Protocol):
    """What the runner needs of a problem. `size` and `remedy` word the refusal of a large one."""

    __dataclass_fields__: ClassVar[dict[str, Any]]
    remedy: str

    @property
    def data(self) -> Expression: ...
    @property
    def seed(self) -> int: ...
    @property
    def hardware(self) -> Hardware: ...
    @property
    def size(self) -> str: ...


class Job(NamedTuple):
    """A task, or its state once it has started. `done` is None until then."""

    number: int
    value: Any
    done: float | None = None

    @property
    def finished(self) -> bool:
        return self.done is not None and self.done >= 1


class Work(NamedTuple):
    """All that a worker needs besides the job."""

    method: AbstractComputation
    shared: Any
    seed: int

    def advance(self, job: Job) -> Job:
        """Start the job, or take one step of it."""
        with jax.enable_x64(True):
            if job.done is None:
                key = jax.random.fold_in(jax.random.key(self.seed), job.number)
                state = self.method.init(self.shared, job.value, key)
            else:
                state = self.method.step(self.shared, job.value)
            return self.started(job.number, jax.block_until_ready(state))

    def started(self, number: int, state: Any) -> Job:
        return Job(number, state, float(self.method.progress(self.shared, state)))


class Pool(Protocol):
    def size(self) -> int:
        """How many jobs to keep in flight."""
        ...

    def submit(self, job: Job) -> Any:
        """Advance the job in the background. The result is a future with `add_done_callback`."""
        ...

    def collect(self, future: Any) -> Job: ...


def hardware_within(memory: float | None) -> Hardware:
    """This machine, with a budget in GB if the user gave one."""
    require(memory is None or memory > 0, f"memory must be a positive number of GB, not {memory}.")
    return Hardware.detect(int(memory * 1e9) if memory else None)


def local_workers() -> int:
    """One for each GPU, or else for each core that this process may use."""
    if jax.default_backend() != "cpu":
        return jax.local_device_count()
    return usable_cores()


class _Threads:
    """JAX releases the interpreter's lock while it computes, so threads run side by side."""

    def __init__(self, work: Work, count: int) -> None:
        devices = jax.local_devices()[:count]
        self.count, self.several = count, len(devices) > 1
        copies = [work._replace(shared=self._moved(work.shared, device)) for device in devices]
        self.idle = SimpleQueue()
        for slot in range(count):
            self.idle.put((devices[slot % len(devices)], copies[slot % len(devices)]))
        self.executor = futures.ThreadPoolExecutor(count, "grnjax")

    def _moved(self, tree: Any, device: Any) -> Any:
        if not self.several:
            return tree
        with jax.enable_x64(True):
            return jax.tree.map(
                lambda leaf: jax.device_put(leaf, device) if isinstance(leaf, jax.Array) else leaf,
                tree,
            )

    def _advance(self, job: Job) -> Job:
        device, work = slot = self.idle.get()
        try:
            with jax.default_device(device if self.several else None):
                job = work.advance(self._moved(job, device))
            # `finish` and the next round mix the states of all devices.
            return self._moved(job, jax.local_devices()[0]) if job.finished else job
        finally:
            self.idle.put(slot)

    def size(self) -> int:
        return self.count

    def submit(self, job: Job) -> futures.Future[Job]:
        return self.executor.submit(self._advance, job)

    def collect(self, future: futures.Future[Job]) -> Job:
        return future.result()


@contextmanager
def local_pool(work: Work, count: int) -> Iterator[Pool]:
    pool = _Threads(work, count)
    try:
        yield pool
    finally:
        pool.executor.shutdown(wait=False, cancel_futures=True)
