"""Where steps run: a thread for each core or GPU of this machine."""

from collections.abc import Iterator
from concurrent import futures
from contextlib import contextmanager
from itertools import cycle, islice
from queue import SimpleQueue
from typing import Any, ClassVar, NamedTuple, Protocol

import jax

from grnjax.data.expression import Expression
from grnjax.solvers import devices
from grnjax.solvers.computation import AbstractComputation
from grnjax.solvers.hardware import Hardware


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
    wide: bool = False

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


class Slots:
    """The devices of this process, each with its copy of the work, lent to one step at a time."""

    def __init__(self, work: Work, threads: int, on_gpu: bool) -> None:
        self.devices = ((on_gpu and devices.gpus()) or devices.cpus())[:threads]
        # A GPU's batches fill it. On a CPU, their LAPACK calls would deadlock from two threads.
        self.count = len(self.devices) if work.wide else threads
        copies = [work._replace(shared=self._moved(work.shared, one)) for one in self.devices]
        self.idle = SimpleQueue()
        for slot in islice(cycle(zip(self.devices, copies, strict=True)), self.count):
            self.idle.put(slot)

    def _moved(self, tree: Any, device: Any) -> Any:
        if len(self.devices) == 1:
            return tree
        with jax.enable_x64(True):
            return jax.tree.map(
                lambda leaf: jax.device_put(leaf, device) if isinstance(leaf, jax.Array) else leaf,
                tree,
            )

    def advance(self, job: Job) -> Job:
        device, work = slot = self.idle.get()
        try:
            with devices.using(device):
                job = work.advance(self._moved(job, device))
            # `finish` and the next round mix the states of all devices.
            return self._moved(job, self.devices[0]) if job.finished else job
        finally:
            self.idle.put(slot)


class _Threads:
    """JAX releases the interpreter's lock while it computes, so threads run side by side."""

    def __init__(self, slots: Slots) -> None:
        self.slots, self.executor = slots, futures.ThreadPoolExecutor(slots.count, "grnjax")

    def size(self) -> int:
        return self.slots.count

    def submit(self, job: Job) -> futures.Future[Job]:
        return self.executor.submit(self.slots.advance, job)

    def collect(self, future: futures.Future[Job]) -> Job:
        return future.result()


class ThisMachine:
    """All its cores or GPUs, or only so many `workers`."""

    def __init__(self, workers: int | None) -> None:
        self.machine = devices.Machine.here(workers)

    @contextmanager
    def pool(self, work: Work, on_gpu: bool) -> Iterator[Pool]:
        pool = _Threads(Slots(work, self.machine.gpus if on_gpu else self.machine.cores, on_gpu))
        try:
            yield pool
        finally:
            pool.executor.shutdown(wait=False, cancel_futures=True)
