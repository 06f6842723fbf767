"""Where steps run: the workers of a Dask cluster.

Values travel as bytes and are unpickled in float64, because JAX rounds an array to float32 when it
arrives in a thread that has not asked for more.
"""

import pickle
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any
from uuid import uuid4

import cloudpickle
import distributed
import jax

from grnjax.errors import InputError
from grnjax.run.workers import Job, Pool, Work


def _unpickle(payload: bytes) -> Any:
    with jax.enable_x64(True):
        return pickle.loads(payload)


class _Delivery(distributed.WorkerPlugin):
    """The scheduler hands a plugin once to each worker, also to one that joins later."""

    def __init__(self, work: Work) -> None:
        self.payload = cloudpickle.dumps(work)

    @cached_property
    def work(self) -> Work:
        return _unpickle(self.payload)


def _advance(name: str, job: bytes) -> bytes:
    delivery: Any = distributed.get_worker().plugins[name]
    return cloudpickle.dumps(delivery.work.advance(_unpickle(job)))


class _Cluster:
    def __init__(self, client: distributed.Client, name: str) -> None:
        self.client, self.name = client, name

    def size(self) -> int:
        threads: Any = self.client.nthreads()
        return max(sum(threads.values()), 1)

    def submit(self, job: Job) -> distributed.Future:
        return self.client.submit(_advance, self.name, cloudpickle.dumps(job), pure=False)

    def collect(self, future: Any) -> Job:
        return _unpickle(future.result())


@contextmanager
def cluster_pool(work: Work, client: Any) -> Iterator[Pool]:
    """Work on a `distributed.Client`, or on the scheduler at an address."""
    with ExitStack() as stack:
        if isinstance(client, str):
            try:
                client = stack.enter_context(distributed.Client(client, set_as_default=False))
            except (OSError, ValueError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {client} ({error}). Start one with "
                    "`dask scheduler`, and give the address that it prints."
                ) from error
        name = f"grnjax-{uuid4()}"
        client.register_plugin(_Delivery(work), name=name)
        stack.callback(client.unregister_worker_plugin, name)
        yield _Cluster(client, name)
