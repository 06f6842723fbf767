"""Keeping two runs out of one folder."""

import os
import socket
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from os import PathLike
from pathlib import Path
from uuid import uuid4

from grnjax.errors import InputError, require

_LOCK = ".grnjax-lock"
_MARKER = ".grnjax-running"
_SECONDS_BETWEEN_BEATS = 10
_SECONDS_TO_EXPIRE = 120


@contextmanager
def locked(folder: str | PathLike[str]) -> Iterator[Path]:
    """Keep other runs out of `folder`. It is made if need be, and removed again if left empty."""
    folder = Path(folder).expanduser()
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file. Name a folder.")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with ExitStack() as held:
            if not _has_locks(folder):
                held.enter_context(_marked(folder / _MARKER))
            elif lock := _lock(folder / _LOCK):
                held.callback(_remove, folder / _LOCK)
                held.callback(lock.close)
            else:
                raise _in_use(folder)
            yield folder
    finally:
        with suppress(OSError):
            for path in made:
                path.rmdir()


def _lock(path: Path) -> sqlite3.Connection | None:
    """SQLite's lock is the standard library's one that is portable and dies with its process."""
    path.touch()
    with ExitStack() as failed:
        try:
            lock = failed.enter_context(closing(sqlite3.connect(path, timeout=0)))
            lock.execute("PRAGMA journal_mode=OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            return None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{path} is damaged ({error}). Delete it.") from None
        failed.pop_all()
    return lock


def _has_locks(folder: Path) -> bool:
    """Without them, locking fails as if the lock were held, so try one that nobody can hold."""
    trial = folder / f"{_LOCK}-{uuid4().hex}"
    if lock := _lock(trial):
        lock.close()
    _remove(trial)
    return lock is not None


@contextmanager
def _marked(marker: Path) -> Iterator[None]:
    """A lock for file systems without any, such as Lustre: a file that its run keeps touching."""
    with suppress(FileNotFoundError):
        if _is_abandoned(marker):
            marker.unlink()
    try:
        with marker.open("x", encoding="utf-8") as file:
            file.write(f"{socket.gethostname()} {os.getpid()}")
    except FileExistsError:
        raise _in_use(marker.parent, f" If it was killed, delete {marker}.") from None
    done = threading.Event()

    def beat() -> None:
        while not done.wait(_SECONDS_BETWEEN_BEATS):
            with suppress(OSError):
                os.utime(marker)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
        _remove(marker)


def _is_abandoned(marker: Path) -> bool:
    host, _, process = marker.read_text("utf-8", "replace").rpartition(" ")
    if os.name == "posix" and host == socket.gethostname() and process.isdecimal():
        try:
            os.kill(int(process), 0)  # sends nothing
        except ProcessLookupError:
            return True
        except PermissionError:
            pass
    return time.time() - marker.stat().st_mtime > _SECONDS_TO_EXPIRE


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def _in_use(folder: Path, more: str = "") -> InputError:
    return InputError(f"Another run is using {folder}. Wait for it, or name another folder.{more}")
