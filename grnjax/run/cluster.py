"""Where steps run: the workers of a Dask cluster.

The scheduler keeps the pieces of large arrays, and a worker fetches those that it lacks. So workers
may join or die at any time, and only what a step changed travels again.
"""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any
from uuid import uuid4

import distributed

from grnjax.errors import InputError
from grnjax.run.parcels import Parcel, pack
from grnjax.run.progress import Style, tell
from grnjax.run.workers import Job, Pool, Slots, Work
from grnjax.solvers.devices import Machine
from grnjax.solvers.hardware import computing


def _share_the_gpus() -> None:
    """JAX would take three quarters of a card in each process on its node."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def _describe_worker() -> Machine:
    _share_the_gpus()
    return Machine.here(distributed.get_worker().state.nthreads)


class _Bench(distributed.WorkerPlugin):
    """A run's place on a worker. The scheduler hands it to each, also to one that joins later."""

    def __init__(self, name: str, work: Parcel, on_gpu: bool) -> None:
        self.name, self.work, self.on_gpu = name, work, on_gpu

    def setup(self, worker: Any) -> None:
        _share_the_gpus()
        self.threads, self.lock = worker.state.nthreads, threading.Lock()
        self.slots: Slots | None = None
        self.held: dict[int, Mapping[str, bytes]] = {}  # by job, the pieces of its latest state

    def _fetch(self, piece: str) -> bytes:
        return distributed.get_client().get_dataset(f"{self.name}/{piece}")  # pyright: ignore

    def advance(self, number: int, job: Parcel) -> tuple[Parcel, dict[str, bytes]]:
        """The job after a step, with only its new pieces."""
        held = self.held.get(number, {})
        given = {name: held.get(name) or self._fetch(name) for name in job.names()}
        with computing(self.on_gpu):
            with self.lock:
                if self.slots is None:
                    self.slots = Slots(self.work.open(self._fetch), self.threads, self.on_gpu)
            parcel, pieces = pack(self.slots.advance(job.open(given.__getitem__)))
        held = self.held[number] = {n: given.get(n) or bytes(piece) for n, piece in pieces.items()}
        return parcel, {name: piece for name, piece in held.items() if name not in given}


def _advance(name: str, number: int, job: Parcel) -> tuple[Parcel, dict[str, bytes]]:
    bench: Any = distributed.get_worker().plugins[name]
    return bench.advance(number, job)


class _Pool:
    def __init__(self, client: Any, name: str, each: int | None) -> None:
        """`each` is the most jobs that one worker can run at once."""
        self.client, self.name, self.each = client, name, each
        self.published: dict[int | None, set[str]] = {}  # by job, and None for the shared work
        self.sent: dict[str, dict[str, memoryview]] = {}  # by future

    def publish(self, owner: int | None, pieces: Mapping[str, memoryview]) -> None:
        """Put these on the scheduler, in place of the owner's earlier pieces."""
        before = set().union(*self.published.values())
        self.published[owner] = set(pieces)
        for name in pieces.keys() - before:
            self.client.publish_dataset(bytes(pieces[name]), name=f"{self.name}/{name}")
        for name in before.difference(*self.published.values()):
            self.client.unpublish_dataset(f"{self.name}/{name}")

    def close(self) -> None:
        for name in self.client.list_datasets():
            if str(name).startswith(f"{self.name}/"):
                self.client.unpublish_dataset(name)

    def size(self) -> int:
        return max(sum(min(n, self.each or n) for n in self.client.nthreads().values()), 1)

    def submit(self, job: Job) -> distributed.Future:
        parcel, pieces = pack(job)
        self.publish(job.number, pieces)
        future = self.client.submit(_advance, self.name, job.number, parcel, pure=False)
        self.sent[future.key] = pieces
        return future

    def collect(self, future: Any) -> Job:
        parcel, new = future.result()
        return parcel.open((self.sent.pop(future.key) | new).__getitem__)


class Cluster:
    """Its workers are taken to be like the first that answers."""

    def __init__(self, client: Any, style: Style) -> None:
        if not client.nthreads():
            tell(style, "Waiting for a Dask worker.")
        # A task, unlike a question to the workers, also wakes a cluster that scales from none.
        self.client, self.worker = client, client.submit(_describe_worker, pure=False).result()
        threads = list(client.nthreads().values()) or [self.worker.cores]
        self.machine = self.worker._replace(
            cores=sum(threads), gpus=sum(min(count, self.worker.gpus) for count in threads)
        )

    @contextmanager
    def pool(self, work: Work, on_gpu: bool) -> Iterator[Pool]:
        name, (parcel, pieces) = f"grnjax-{uuid4()}", pack(work)
        pool = _Pool(self.client, name, self.worker.gpus if on_gpu else None)
        with ExitStack() as stack:
            stack.callback(pool.close)
            pool.publish(None, pieces)
            self.client.register_plugin(_Bench(name, parcel, on_gpu), name=name)
            stack.callback(self.client.unregister_worker_plugin, name)
            yield pool


@contextmanager
def connected(client: Any, style: Style) -> Iterator[Cluster]:
    """The cluster of a `distributed.Client`, or of the scheduler at an address."""
    _share_the_gpus()
    with ExitStack() as stack:
        if isinstance(client, str):
            try:
                client = stack.enter_context(distributed.Client(client, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {client} ({error}). Start one with "
                    "`dask scheduler`, and give the address that it prints."
                ) from error
        yield Cluster(client, style)
