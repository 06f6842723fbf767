"""The loop over the steps of an inference method, a fit or any other computation."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import jax

from grnjax.errors import InputError, import_extra, require
from grnjax.run.checkpoint import Checkpoint, Snapshot, identity
from grnjax.run.placement import Placement, affordable_cost
from grnjax.run.progress import Report, Style, reporting, resolve, tell
from grnjax.run.workers import Job, Pool, Runnable, ThisMachine, Work
from grnjax.solvers.computation import AbstractComputation, Result
from grnjax.solvers.devices import Device
from grnjax.solvers.hardware import computing


def run(
    method: AbstractComputation[Any, Any, Any, Result],
    problem: Runnable,
    *,
    checkpoint: Path | None = None,
    workers: int | None = None,
    client: Any = None,
    device: Device = "auto",
    progress: Style = "auto",
    on_device: Callable[[str], Any] | None = None,
) -> Result:
    """Run a computation to its end. The result does not depend on the workers or on interruptions.

    Args:
        checkpoint: a file to resume from and save to. The caller deletes it afterwards.
        workers: how many local threads to use; by default one per core or GPU.
        client: a Dask client, or a scheduler's address, to use instead.
        device: "cpu" or "gpu"; by default whichever the method's `cost` favours.
        on_device: is given the name of the device, for the run's record.
    """
    require(workers is None or workers >= 1, f"workers must be 1 or more, not {workers}.")
    style = resolve(progress)
    store = Checkpoint(checkpoint, identity(method, problem)) if checkpoint else None
    with _explaining_a_stop(style, checkpoint), ExitStack() as stack:
        site = stack.enter_context(_site(workers, client, style))
        stack.enter_context(computing(on_gpu=False))
        snapshot = store.restore() if store else None
        if resumed := snapshot.hardware if snapshot else None:
            tell(style, f"Resuming from {checkpoint}.", "resume")
        cost = affordable_cost(method, problem, resumed)
        placement = Placement.of(problem, cost, site.machine, device, resumed)
        placement.forecast(problem, cost, style)
        problem = replace(problem, hardware=placement.hardware)
        if placement.on_gpu:
            stack.enter_context(_explaining_a_full_gpu(problem))
            # A cluster's client leaves the card to any worker on its node.
            stack.enter_context(computing(on_gpu=client is None))
        report = stack.enter_context(reporting(style, type(method).__name__))
        shared, tasks = method.prepare(problem)
        jobs = [Job(number, task) for number, task in enumerate(tasks)]
        snapshot = snapshot or Snapshot(1, jobs, problem.hardware)
        work = Work(method, shared, problem.seed, problem.hardware.wide)
        pool = stack.enter_context(site.pool(work, placement.on_gpu))
        result = method.completed(_run_rounds(work, problem, snapshot, pool, store, report))
    placement.sign_off(device, bool(resumed), style)
    if on_device:
        on_device(placement.name)
    return result


def _run_rounds(
    work: Work,
    problem: Runnable,
    snapshot: Snapshot,
    pool: Pool,
    store: Checkpoint | None,
    report: Report,
) -> Any:
    try:
        while True:
            for done in _advance_all(snapshot.jobs, pool):
                started = [job.value for job in snapshot.jobs if job.done is not None]
                stage = work.method.stage(started, snapshot.round, done)
                report(*stage, work.method.figures(started))
                if store:
                    store.save_if_due(snapshot)
            result = work.method.finish(problem, work.shared, [job.value for job in snapshot.jobs])
            if not isinstance(result, list):
                return result
            require(
                len(result) and len(snapshot.jobs),
                f"{type(work.method).__name__} gave a list as its result, but has no states to run "
                "further. Return problem.network(...).",
            )
            jobs = [work.started(number, state) for number, state in enumerate(result)]
            snapshot = snapshot._replace(round=snapshot.round + 1, jobs=jobs)
    except (KeyboardInterrupt, SystemExit):
        if store:
            store.save(snapshot)
        raise


@contextmanager
def _explaining_a_stop(style: Style, checkpoint: Path | None) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        text = "Stopped. Nothing was saved."
        if checkpoint and checkpoint.exists():
            text = f"Stopped. The progress is in {checkpoint.parent}: repeat the command to resume."
        tell(style, text, "stopped")
        raise


@contextmanager
def _explaining_a_full_gpu(problem: Runnable) -> Iterator[None]:
    try:
        yield
    except jax.errors.JaxRuntimeError as error:
        if "RESOURCE_EXHAUSTED" not in str(error):
            raise
        raise InputError(
            "The GPU ran out of memory. Close other programs that use it, or start afresh with "
            f"--device cpu or a --memory below {problem.hardware.memory / 1e9:.2g}."
        ) from error


def _advance_all(jobs: list[Job], pool: Pool) -> Iterator[float]:
    """Advance `jobs` in place until all have finished, yielding the share done on the way."""
    # The next job is at the end. A started one goes on first, so few unfinished states are held.
    waiting = [job for job in reversed(jobs) if not job.finished]
    pending, ready = set(), SimpleQueue()
    while waiting or pending:
        for _ in range(min(len(waiting), pool.size() - len(pending))):
            pending.add(future := pool.submit(waiting.pop()))
            future.add_done_callback(ready.put)
        yield sum(min(job.done or 0, 1) for job in jobs) / len(jobs)
        try:
            future = ready.get(timeout=1)  # wake to show progress and to find new workers
        except Empty:
            continue
        pending.remove(future)
        job = pool.collect(future)
        jobs[job.number] = job
        if not job.finished:
            waiting.append(job)


def _site(workers: int | None, client: Any, style: Style) -> AbstractContextManager[Any]:
    if client is None:
        return nullcontext(ThisMachine(workers))
    import_extra("distributed", "dask", "Running on a cluster")
    from grnjax.run.cluster import connected

    return connected(client, style)
