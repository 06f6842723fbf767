"""The loop over the steps of an inference method, a fit or any other computation."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import jax

from grnjax.errors import import_extra, require
from grnjax.run.checkpoint import Checkpoint, Snapshot, identity
from grnjax.run.progress import Report, Style, duration, reporting, resolve, tell
from grnjax.run.workers import Job, Pool, Runnable, Work, local_pool, local_workers
from grnjax.solvers.computation import AbstractComputation, Result

_LONG_RUN_SECONDS = 10
_VERY_LONG_RUN_SECONDS = 120


def run(
    method: AbstractComputation[Any, Any, Any, Result],
    problem: Runnable,
    *,
    checkpoint: Path | None = None,
    workers: int | None = None,
    client: Any = None,
    progress: Style = "auto",
) -> Result:
    """Run a computation to its end. The result does not depend on the workers or on interruptions.

    Args:
        checkpoint: a file to resume from and save to. The caller deletes it afterwards.
        workers: how many local threads to use; by default one per core or GPU.
        client: a Dask client, or a scheduler's address, to use instead.
    """
    require(workers is None or workers >= 1, f"workers must be 1 or more, not {workers}.")
    style, workers = resolve(progress), workers or local_workers()
    store = Checkpoint(checkpoint, identity(method, problem)) if checkpoint else None
    with jax.enable_x64(True), _explaining_a_stop(style, checkpoint):
        snapshot = store.restore() if store else None
        if snapshot:
            problem = replace(problem, hardware=snapshot.hardware)
            tell(style, f"Resuming from {checkpoint}.", "resume")
        _forecast(method, problem, style, workers)
        with reporting(style, type(method).__name__) as report:
            shared, tasks = method.prepare(problem)
            jobs = [Job(number, task) for number, task in enumerate(tasks)]
            snapshot = snapshot or Snapshot(1, jobs, problem.hardware)
            work = Work(method, shared, problem.seed)
            with _pool(work, workers, client) as pool:
                return method.completed(_run_rounds(work, problem, snapshot, pool, store, report))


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
                report(snapshot.round, done, work.method.figures(started))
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


def _pool(work: Work, workers: int, client: Any) -> AbstractContextManager[Pool]:
    if client is None:
        return local_pool(work, workers)
    import_extra("distributed", "dask", "Running on a cluster")
    from grnjax.run.cluster import cluster_pool

    return cluster_pool(work, client)


def _forecast(method: AbstractComputation, problem: Runnable, style: Style, workers: int) -> None:
    """Refuse a run that cannot fit, and announce a long one."""
    cost = method.cost(problem)
    if cost is None:
        return
    needed, budget = cost.memory / 1e9, problem.hardware.memory / 1e9
    require(
        needed <= budget,
        f"{type(method).__name__} needs about {needed:.2g} GB for {problem.size}, but the budget "
        f"is {budget:.2g} GB. Raise --memory to {1.1 * needed:.2g} if the machine has it. "
        f"Otherwise {problem.remedy}.",
    )
    cores = 1 if problem.hardware.wide else workers
    if (seconds := cost.seconds / cores) >= _LONG_RUN_SECONDS:
        where = "on one CPU core" if cores == 1 else f"on {cores} CPU cores"
        text = f"Expect about {duration(seconds)} {where}, and {needed:.2g} GB of memory."
        if seconds >= _VERY_LONG_RUN_SECONDS:
            text += f" For a quicker look, stop with Ctrl-C and {problem.remedy}."
        for note in problem.data.notes:  # a misread should not come to light only afterwards
            tell(style, note)
        tell(style, text, "estimate", seconds=round(seconds), gigabytes=round(needed, 2))
