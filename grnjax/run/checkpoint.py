"""The jobs of an unfinished run, on disk."""

import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grnjax import __version__
from grnjax.io.saved.file import fingerprint, read_header, read_tree, write_tree
from grnjax.run.workers import Job, Runnable
from grnjax.solvers.computation import AbstractComputation
from grnjax.solvers.hardware import Hardware

SECONDS_BETWEEN_SAVES = 3.0


class Snapshot(NamedTuple):
    round: int
    jobs: list[Job]
    hardware: Hardware  # it shaped the tasks, so a resumed run keeps it


def identity(method: AbstractComputation, problem: Runnable) -> str:
    """What two runs share if and only if they have the same data, settings and seed."""
    method = method.identified(problem)
    # Notes and sources name files, and a file that has moved is still the same data.
    data = replace(problem.data, notes=(), files=())
    # No step reads these.
    data = replace(
        data, replicates=(), size_factors=None, symbols={}, snapshots=(), simulated=False
    )
    problem = replace(problem, data=data, hardware=Hardware())
    if prior := getattr(problem, "prior", None):
        problem = replace(problem, prior=replace(prior, source=""))
    return fingerprint((method, problem))


class Checkpoint:
    """One run's file. It never resumes from the file of another run or version."""

    def __init__(self, path: Path, identity: str) -> None:
        self.path, self.identity = path, identity
        self.due = time.monotonic() + SECONDS_BETWEEN_SAVES

    def restore(self) -> Snapshot | None:
        header = read_header(self.path) if self.path.exists() else None
        usable = header and (header.label, header.writer) == (self.identity, __version__)
        return read_tree(self.path) if usable else None

    def save(self, snapshot: Snapshot) -> None:
        start = time.monotonic()
        write_tree(snapshot, self.path, self.identity)
        end = time.monotonic()
        self.due = end + max(SECONDS_BETWEEN_SAVES, 30 * (end - start))  # 3% of the run at most

    def save_if_due(self, snapshot: Snapshot) -> None:
        if time.monotonic() >= self.due:
            self.save(snapshot)
